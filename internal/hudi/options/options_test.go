package options_test

import (
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/known"
)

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
		if !slices.ContainsFunc(found, func(o options.Option) bool {
			return o.Engine == c.engine && o.Type == c.kind && o.Default == c.fallback
		}) {
			t.Errorf("%s is %+v", c.key, found)
		}
	}
}

// The two tables are written together, and masking asks one before the other.
func TestTheTablesAgree(t *testing.T) {
	releases := options.Releases()
	for _, table := range []*options.Table{options.Hudi, options.Engines} {
		for o := range table.All() {
			head, isHead := strings.CutSuffix(o.Key, ".")
			if !known.Key.Has(o.Key) && (!isHead || !known.KeyHead.Has(head)) || (o.Type == options.Choice) != (len(o.Choices) > 0) {
				t.Errorf("%+v", o)
			}
			for _, key := range o.Spellings() {
				if !slices.ContainsFunc(table.Find(key), func(found options.Option) bool { return found.Key == o.Key }) {
					t.Errorf("%s is not found as %s", o.Key, key)
				}
			}
			if first := slices.Index(releases, o.First); table == options.Hudi && (first < 0 || slices.Index(releases, o.Last) < first) {
				t.Errorf("%s is from %s to %s", o.Key, o.First, o.Last)
			}
		}
	}
}

func TestNothingIsFoundBeyondTheEndsOfTheTable(t *testing.T) {
	for _, key := range []string{"", "#", "# jars 0.15.0", "!", "hoodie", "hoodie.index.type\t", "zzz", "\xff"} {
		if found := options.Hudi.Find(key); found != nil {
			t.Errorf("%q finds %+v", key, found)
		}
	}
}

func TestTheCodeTellsHowAValueIsParsed(t *testing.T) {
	for _, c := range []struct {
		key    string
		kind   options.Type
		unit   options.Unit
		traits options.Traits
	}{
		{"hoodie.parquet.max.file.size", options.Integer, options.Bytes, options.Parsed},
		{"hoodie.clean.hours.retained", options.Integer, options.Hours, options.Parsed | options.Int32},
		{"hoodie.combine.before.insert", options.Boolean, "", options.Parsed | options.StrictBoolean},
		{"hoodie.index.type", options.Choice, "", options.Parsed | options.ExactCase},
		{"hoodie.write.concurrency.mode", options.Choice, "", options.Parsed},
		{"hoodie.table.recordkey.fields", options.Text, "", options.Stored | options.OnlyStored},
		{"hoodie.payload.delete.marker", options.Text, "", options.Undeclared},
		{"write.parquet.max.file.size", options.Integer, options.Megabytes, options.Unbundled},
	} {
		if o, _ := options.In("1.2.0", options.AnyEngine).Find(c.key); o.Type != c.kind || o.Unit != c.unit || o.Traits != c.traits {
			t.Errorf("%s is %+v", c.key, o)
		}
	}
}
