package spark

import (
	"github.com/google/go-cmp/cmp"

	"maps"
	"testing"

	"hudidoctor/internal/facts"
)

func TestOptionsThatAPlanLeavesOut(t *testing.T) {
	const formatted, extended = "Arguments: org.apache.hudi.DefaultSource@1f, [",
		"SaveIntoDataSourceCommand org.apache.hudi.DefaultSource@1f, Map("
	for plan, cut := range map[string]bool{
		formatted + "path=/t, hoodie.index.type=BLOOM], Append":                                                       false,
		formatted + "hoodie.write.lock.zookeeper.url=*********(redacted), path=/t, hoodie.index.type=BLOOM], Append":  false,
		formatted + "hoodie.write.lock.provider=*********(redacted), path=/t, hoodie.index.type=BLOOM], Append":       true,
		formatted + "path=/t, hoodie.index.type=BLOOM, ... 10 more fields], Append":                                   true,
		formatted + "hoodie.index.type=BLOOM, path=/t, ... 2 more fields], Overwrite":                                 true,
		extended + "path -> /t, hoodie.index.type -> BLOOM, ... 110 more fields), Append":                             true,
		formatted + "path=/t, hoodie.index.type=BLOOM, hoodie.cleaner.commits.retained=5... 4096 more characters":     true,
		formatted + "path=/t, hoodie.index.type=BLOOM, hoodie.avro.schema={\n}, hoodie.keep.max.commits=900], Append": true,
	} {
		x, _ := readPlan(plan)
		if x.OptionsCut != cut || x.Path != "/t" || !maps.Equal(x.Options, map[string]string{"hoodie.index.type": "BLOOM"}) {
			t.Errorf("%s: %+v", plan, x)
		}
	}
}

func TestPlanBeforeSpark31(t *testing.T) {
	x, _ := readPlan("== Parsed Logical Plan ==\nSaveIntoDataSourceCommand org.apache.hudi.DefaultSource@1f, Map(hoodie.table.name -> t, " +
		"hoodie.datasource.write.recordkey.field -> a, b, hoodie.precommit.validators.equality.sql.queries -> select 1, path -> " +
		"s3://b/t), Append\n")
	want := facts.ExecutionText{
		Table: "t", Path: "s3://b/t", Options: map[string]string{"hoodie.table.name": "t", "hoodie.datasource.write.recordkey.field": "a, b"},
	}
	if diff := cmp.Diff(want, x.ExecutionText); diff != "" || !x.Writes {
		t.Error(diff)
	}
}
