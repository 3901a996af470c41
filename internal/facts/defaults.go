package facts

import (
	"strconv"

	"hudidoctor/internal/hudi/options"
)

// Options returns Hudi's options as the writer's release and engine have them. If those are not given, they are the newest and Spark.
func (w Writer) Options() options.View {
	engine := options.Spark
	switch w.Engine {
	case FlinkEngine:
		engine = options.Flink
	case HudiStreamer:
		engine = options.Streamer
	default:
	}
	return options.In(w.HudiVersion, engine)
}

// Options is Writer.Options, with the release and the engine that the table shows in place of those not given.
func (t *Table) Options() options.View {
	w := t.Writer
	if release, source := t.Release(); source != Given && !t.JobOnly {
		w.HudiVersion = release.String()
	}
	if w.Engine == UnknownEngine && t.Flink() {
		w.Engine = FlinkEngine
	}
	return w.Options()
}

// Default returns what the job uses if it does not set the option.
func (t *Table) Default(o Option) string {
	value, _ := t.Options().Default(o.Key)
	return value
}

// Text returns an option's value, or else its default for the job's release and engine, and whether it was given.
func (t *Table) Text(o Option) (string, bool) { return t.Writer.text(o, t.Options()) }

// Number is Text for a number. A value that is not a number counts as not given.
func (t *Table) Number(o Option) (int64, bool) { return t.Writer.number(o, t.Options()) }

func (w Writer) text(o Option, hudi options.View) (string, bool) {
	for _, key := range []string{o.Key1x, o.Key} {
		if value, given := w.Get(key); given && (o.Key1x == "" || w.reads(key)) {
			return value, true
		}
	}
	value, _ := hudi.Default(o.Key)
	return value, false
}

// reads reports whether the writer's release takes this spelling of a renamed option, or may do.
func (w Writer) reads(key string) bool {
	_, found := options.In(w.HudiVersion, options.Spark).Find(key)
	return found
}

func (w Writer) number(o Option, hudi options.View) (int64, bool) {
	text, given := w.text(o, hudi)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, given
	}
	text, _ = hudi.Default(o.Key)
	n, _ := strconv.ParseInt(text, 10, 64)
	return n, false
}
