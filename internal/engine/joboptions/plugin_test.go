package joboptions

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/facts"
)

// scripts/fixtures/WriteConfigs.java has the jobs that these write configs are of.
func TestOfAWriteConfigOnlyWhatTheUserSetIsKept(t *testing.T) {
	paths, _ := filepath.Glob("testdata/plugin/*.txt")
	if len(paths) == 0 {
		t.Fatal("no write configs")
	}
	for _, path := range paths {
		config := map[string]string{}
		for line := range strings.Lines(sample(t, "plugin/"+filepath.Base(path))) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			config[key] = value
		}
		w := FromWriteConfig(config)
		var got, want []string
		for _, e := range w.Set {
			got = append(got, strings.TrimPrefix(strings.TrimPrefix(e.Key, "hoodie."), "datasource.write."))
		}
		bySQL := strings.Contains(path, "sql")
		if !bySQL {
			want = []string{"cleaner.commits.retained", "compact.inlin", "partitionpath.field", "precombine.field", "recordkey.field", "table.type"}
		}
		if strings.Contains(path, "bulk_insert") {
			want = slices.Insert(want, 2, "operation")
		}
		if !slices.Equal(got, want) || (w.Engine == facts.SparkSQL) != bySQL || len(w.Config) != len(config) || !w.Known() {
			t.Errorf("%s, of %q:\n got %q\nwant %q", path, w.Engine, got, want)
		}
	}
}

func TestWhatAFileSetsBeatsWhatTheEngineShows(t *testing.T) {
	engine := FromEngine(&facts.Engine{Kind: facts.EngineSpark, EngineText: facts.EngineText{
		Config:        map[string]string{"spark.master": "yarn", "spark.hoodie.e.f": "3"},
		WriterOptions: map[string]string{"hoodie.a.b": "1", "hoodie.c.d": "*********(redacted)"},
	}})
	const want = "0:spark.hoodie.e.f=3 | 0:c.d=? | 1:a.b=2 | whole | Spark"
	if got := brief(read(t, "", "hoodie.a.b=2").Over(engine)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
