package lint

import (
	"cmp"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi/options"
)

// onlyFor reports whether no release has a key but for one engine.
func onlyFor(engine options.Engine, key string) bool {
	return !slices.ContainsFunc(options.Hudi.Find(key), func(o options.Option) bool { return o.Engine != engine })
}

func (j job) otherEngine(e facts.Entry) (mistake, bool) {
	key := name(e)
	newest, _ := options.In("", options.Streamer).Find(key)
	isStreamers := strings.Contains(key, "streamer.") && newest.Engine == options.Streamer
	switch {
	case e.From != facts.FromFile && strings.HasPrefix(key, "hoodie."):
	case j.engine == facts.FlinkEngine:
		return j.sparksOnFlink(e)
	case !strings.HasPrefix(key, "hoodie.") && onlyFor(options.Flink, key):
		return j.flinksOnSpark(e)
	case j.engine == facts.HudiStreamer && e.Key == operationKey:
		return j.operationOnStreamer(e)
	case isStreamers && (j.engine == facts.SparkDataFrame || j.engine == facts.SparkSQL):
		return mistake{entry: e, kind: "for Hudi Streamer", remove: true, says: "Only Hudi Streamer reads " + written(e) + "."}, true
	}
	return mistake{}, false
}

const operationKey = "hoodie.datasource.write.operation"

// operationOnStreamer finds the data source's operation where it differs from the flag's, by which StreamSync writes.
func (j job) operationOnStreamer(e facts.Entry) (mistake, bool) {
	flag := facts.Entry{Value: "UPSERT", Unknown: !j.Writer.Whole}
	if at := slices.IndexFunc(j.Writer.Set, func(other facts.Entry) bool { return other.Key == "--op" }); at >= 0 {
		flag = j.Writer.Set[at]
	}
	says := "Hudi Streamer ignores " + written(e) + ", and takes its operation from `--op` alone, which is " + word(flag.Value) + "."
	return mistake{entry: e, kind: "for a DataFrame", says: says, harm: notAsMeant, unsure: true, remove: true},
		!e.Unknown && !flag.Unknown && !strings.EqualFold(flag.Value, bare(e.Value))
}

func (j job) flinksOnSpark(e facts.Entry) (mistake, bool) {
	m := mistake{entry: e, kind: "for Flink", says: written(e) + " is Flink's option, and Spark ignores it."}
	if j.engine == facts.UnknownEngine {
		// Flink has its own keys for these two, so whoever sets them writes with Spark.
		if _, set := j.Writer.Entry("hoodie.datasource.write.operation", "hoodie.datasource.write.table.type"); !set {
			return m, false
		}
		m.unsure, j.view.Engine = true, options.Streamer
	}
	key, value, has := options.ForSpark(name(e), bare(e.Value))
	if !has {
		m.remove = true
		return m, true
	}
	if j.releaseKnown() {
		key = cmp.Or(j.view.Key(key), key)
	}
	m.says += " Spark's is " + keyText(key) + "."
	return j.ignored(m, key, value)
}

// sparksOnFlink finds the options of Spark's data source for which Flink has its own. It hands other keys to Hudi's writer.
func (j job) sparksOnFlink(e facts.Entry) (mistake, bool) {
	key, value, has := options.ForFlink(name(e), bare(e.Value))
	if here, _ := j.view.Find(name(e)); !has || here.Engine == options.Flink {
		return mistake{}, false
	}
	if slices.ContainsFunc(options.Hudi.Find(name(e)), func(o options.Option) bool { return o.Engine == options.Flink }) {
		_, both := j.Writer.Entry(key)
		says := "Flink may not read " + written(e) + " in " + j.hudi() + ", whose source has only " + keyText(key) + "."
		isLater := !strings.HasPrefix(name(e), "hoodie.clean") // the cleaner's go to Hudi's writer
		return mistake{entry: e, kind: "for Spark", says: says, unsure: true, key: key, value: value}, j.releaseGiven() && !both && isLater
	}
	if !strings.HasPrefix(name(e), "hoodie.datasource.") {
		return mistake{}, false
	}
	says := written(e) + " is Spark's option. Flink takes " + keyText(key) + " in its place."
	return j.ignored(mistake{entry: e, kind: "for Spark", says: says, unsure: true}, key, value)
}
