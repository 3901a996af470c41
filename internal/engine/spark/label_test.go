package spark

import (
	"strings"
	"testing"

	"hudidoctor/internal/facts"
)

func TestLabels(t *testing.T) {
	for description, want := range map[string][3]string{
		"Tagging":                          {"Tagging"},
		"Building workload profile:t":      {"Building workload profile", "t"},
		"a.b.HoodieWriteHelper:Tagging: t": {"Tagging", "t"},
		"X step 1:Listing all partitions on t_metadata with prefix p": {"Listing all partitions on", "t_metadata"},
		"Compaction: generating compaction plan":                      {"Compaction: generating compaction plan"},
		"X:Creating 2 file groups for partition files with base":      {"Creating # file groups for partition"},
		"X:Upserting at 2024 into metadata table t_metadata":          {"Upserting at # into metadata table", "t_metadata"},
		"Parallel listing paths s3://b/t/.hoodie/.temp/1/p=x,s3://b":  {"Parallel listing paths", "", "s3://b/t"},
		"Parallel listing paths s3://b/t/p=x":                         {"Parallel listing paths"},
		"Deleting marker directory: /t":                               {"Deleting marker directory", "", "/t"},
		"select * from t where a = ':x'":                              {},
		"Taggings":                                                    {}, ":": {},
	} {
		var s facts.SparkStage
		readLabel(&s, description)
		if [3]string{s.Description, s.LabelTable, s.LabelPath} != want {
			t.Errorf("%q gave %q, %q, %q", description, s.Description, s.LabelTable, s.LabelPath)
		}
	}
}

func FuzzPlanAndLabel(f *testing.F) {
	f.Add("(2) SaveIntoDataSourceCommand\nArguments: org.apache.hudi.DefaultSource@1, [path=/t, hoodie.a=b], Append\n")
	f.Add("(1) Execute InsertIntoHoodieTableCommand\nArguments: Relation a.b[c#1]\nLocation: HoodieFileIndex [/t]")
	f.Add("X:Parallel listing paths /t/.hoodie/metadata/x")
	f.Fuzz(func(t *testing.T, text string) {
		x, _ := readPlan(text)
		var s facts.SparkStage
		readLabel(&s, text)
		if s.Description != "" && s.LabelPhase == "" || !strings.Contains(text, x.Path) {
			t.Errorf("activity %q, path %q", s.Description, x.Path)
		}
	})
}
