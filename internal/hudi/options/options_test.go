package options_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/known"
)

func TestARenamedOptionIsFoundUnderItsOlderSpelling(t *testing.T) {
	policy := options.Option{
		Engine: options.AnyEngine, Type: options.Choice, Default: "KEEP_LATEST_COMMITS", HasDefault: true, Class: "HoodieCleanConfig",
		Choices: []string{"KEEP_LATEST_BY_HOURS", "KEEP_LATEST_COMMITS", "KEEP_LATEST_FILE_VERSIONS"},
	}
	older, newer, releases := policy, policy, options.Releases()
	older.Key, older.First, older.Last = "hoodie.cleaner.policy", "0.15.0", "0.15.0"
	newer.Key, newer.First, newer.Last, newer.Older = "hoodie.clean.policy", "1.0.1", releases[len(releases)-1], []string{older.Key}
	if diff := cmp.Diff([]options.Option{newer, older}, options.Hudi.Find(older.Key)); diff != "" {
		t.Error(diff)
	}
}

func TestEachSourceIsRead(t *testing.T) {
	for _, c := range []struct {
		table    *options.Table
		key      string
		engine   options.Engine
		kind     options.Type
		fallback string
	}{
		{options.Hudi, "hoodie.parquet.max.file.size", options.AnyEngine, options.Integer, "125829120"},
		{options.Hudi, "hoodie.table.version", options.AnyEngine, options.Integer, "0"},
		{options.Hudi, "hoodie.datasource.write.operation", options.Spark, options.Choice, "upsert"},
		{options.Hudi, "compaction.delta_commits", options.Flink, options.Integer, "5"},
		{options.Hudi, "table.type", options.Flink, options.Text, "COPY_ON_WRITE"},
		{options.Hudi, "hoodie.deltastreamer.kafka.source.maxEvents", options.Streamer, options.Integer, "5000000"},
		{options.Engines, "spark.executor.memory", options.Spark, options.Size, ""},
		{options.Engines, "spark.sql.adaptive.enabled", options.Spark, options.Boolean, ""},
		{options.Engines, "execution.checkpointing.interval", options.Flink, options.Duration, ""},
		{options.Engines, "fs.s3a.connection.maximum", options.Hadoop, options.Integer, ""},
	} {
		found := c.table.Find(c.key)
		if len(found) == 0 || found[0].Engine != c.engine || found[0].Type != c.kind || found[0].Default != c.fallback {
			t.Errorf("%s is %+v", c.key, found)
		}
	}
}

// The two tables are written together, and masking asks one before the other.
func TestTheTablesAgree(t *testing.T) {
	releases := append(options.Releases(), options.SourceRelease())
	for _, table := range []*options.Table{options.Hudi, options.Engines} {
		for o := range table.All() {
			head, isHead := strings.CutSuffix(o.Key, ".")
			if !known.Key.Has(o.Key) && (!isHead || !known.KeyHead.Has(head)) || (o.Type == options.Choice) != (len(o.Choices) > 0) {
				t.Errorf("%+v", o)
			}
			if first := slices.Index(releases, o.First); table == options.Hudi && (first < 0 || slices.Index(releases, o.Last) < first) {
				t.Errorf("%s is from %s to %s", o.Key, o.First, o.Last)
			}
		}
	}
}
