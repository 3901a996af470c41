package options

import (
	"slices"
	"testing"
)

func TestTheNearestReleaseStandsForAVersion(t *testing.T) {
	newest := Releases()[len(Releases())-1]
	for version, want := range map[string]string{
		"0.14.1-amzn-0": "0.14.0", "0.9.0": "0.12.0", "0.15": "0.15.0", "1.0.0": "1.0.1", "1.0.1": "1.0.1", "1.0.x": "1.0.2",
		"1.1.0": "1.1.1", "1.2.0-SNAPSHOT": "1.2.0", "": newest, "9.0.0": newest,
	} {
		if got := In(version, Spark).Release; got != want {
			t.Errorf("%q is taken for %s, not %s", version, got, want)
		}
	}
}

func TestDefaultsDependOnTheReleaseAndTheEngine(t *testing.T) {
	for _, c := range []struct {
		version   string
		engine    Engine
		key, want string
	}{
		{"0.12.3", Spark, "hoodie.upsert.shuffle.parallelism", "200"},
		{"0.13.1", Spark, "hoodie.upsert.shuffle.parallelism", "0"},
		{"0.15.0", Spark, "hoodie.metadata.index.column.stats.enable", "false"},
		{"1.0.2", Spark, "hoodie.metadata.index.column.stats.enable", "true"},
		{"1.0.1", Spark, "hoodie.cleaner.commits.retained", "10"},
		{"1.2.0", Flink, "hoodie.clean.commits.retained", "30"},
		{"0.14.1", Flink, "hoodie.cleaner.fileversions.retained", "5"},
		{"0.14.1", Flink, "hoodie.parquet.max.file.size", "125829120"},
		{"0.14.1", Flink, "hoodie.compact.inline.trigger.strategy", "NUM_COMMITS"},
		{"0.14.1", Flink, "hoodie.bucket.index.num.buckets", "4"},
		{"0.14.1", Streamer, "hoodie.bucket.index.num.buckets", "256"},
		{"0.14.1", Spark, "hoodie.index.type", "SIMPLE"},
		{"0.14.1", Flink, "hoodie.index.type", "FLINK_STATE"},
	} {
		if got, _ := In(c.version, c.engine).Default(c.key); got != c.want {
			t.Errorf("%s defaults to %q on %s %s, not %q", c.key, got, c.engine, c.version, c.want)
		}
	}
}

func TestRenames(t *testing.T) {
	const old, now = "hoodie.cleaner.commits.retained", "hoodie.clean.commits.retained"
	for version, want := range map[string]Rename{"0.15.0": {}, "1.0.1": {now, "1.0.1", false}, "1.0.2": {now, "1.0.1", true}} {
		if got, _ := In(version, Spark).Renamed(old); got != want {
			t.Errorf("in %s it is %+v", version, got)
		}
	}
	if got := In("0.14.1", Spark).Key(now); got != old {
		t.Errorf("0.14 calls it %q", got)
	}
}

func TestEachPairIsOfFlinksKeyAndSparks(t *testing.T) {
	for _, pair := range twins {
		isFlinks := slices.ContainsFunc(Hudi.Find(pair.flink), func(o Option) bool { return o.Engine == Flink })
		if !isFlinks || In("", Spark).Key(pair.spark) == "" {
			t.Errorf("%s and %s", pair.flink, pair.spark)
		}
	}
	if key, value, _ := ForSpark("write.parquet.max.file.size", "256"); key != "hoodie.parquet.max.file.size" || value != "268435456" {
		t.Errorf("%s=%s", key, value)
	}
}
