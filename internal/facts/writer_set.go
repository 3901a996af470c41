package facts

import (
	"cmp"
	"slices"
	"strings"

	"hudidoctor/internal/privacy/safe"
)

// Entry is one option that the user set, as it was written.
type Entry struct {
	// Key keeps its letter case and any "spark." in front. For a flag of Hudi Streamer it is the flag, as "--table-type".
	Key string `json:"key" privacy:"key"`
	// Value is what Hudi is given. In code, quotes and comments are syntax, and are gone. In a properties file they are part
	// of the value, and are here, while Writer.Config has the value that was meant.
	Value string `json:"value" privacy:"secret"` // a bundle's is masked by its key, as in Writer.Config
	// Unknown is true if the key is set, but to a variable, a placeholder or a masked value. Value is then empty.
	Unknown bool `json:"unknown,omitempty"`
	// A bundle has stand-ins for a misspelt key and for a misspelt class, so it carries the key and the class of Hudi's
	// that were meant. Both are empty anywhere else.
	Meant      string `json:"meant,omitempty" privacy:"key"`
	MeantClass string `json:"meant_class,omitempty" privacy:"class"`

	From Origin `json:"from"`
	Form Form   `json:"form,omitempty"`
	Line int    `json:"line,omitempty"`                // from 1; 0 if it has none
	File string `json:"file,omitempty" privacy:"name"` // the name of the included file that Line is in, or ""
	// Group is the same for the entries of one file, map, chain, statement or command. To set a key in two groups is to
	// override it, or to make another write, and not to repeat it.
	Group int `json:"group,omitempty"`
}

// Origin is where an entry was learned.
type Origin string

// The origins, of which a later one beats an earlier.
const (
	FromPlugin Origin = "plugin" // the write config, less Hudi's defaults and what Hudi works out itself
	FromEngine Origin = "engine"
	FromFile   Origin = "file" // --props, a job file or the Go API
)

// Form is the syntax that an entry was written in.
type Form string

// The forms.
const (
	FormProperties Form = "properties"
	FormCommand    Form = "command"          // --hoodie-conf, or a flag of Hudi Streamer
	FormSparkConf  Form = "spark conf"       // --conf, or .config(...) of a session
	FormCode       Form = "code"             // .option(...), or a map
	FormSet        Form = "set"              // SET in SQL
	FormTable      Form = "table properties" // TBLPROPERTIES or OPTIONS in Spark SQL
	FormWith       Form = "with"             // WITH or an OPTIONS hint in Flink SQL
	FormData       Form = "data"             // YAML or JSON
)

// JobEngine is what runs the write.
type JobEngine string

// The engines. SomeSpark is Spark by any of the three ways.
const (
	UnknownEngine  JobEngine = ""
	SomeSpark      JobEngine = "Spark"
	SparkDataFrame JobEngine = "Spark DataFrame"
	SparkSQL       JobEngine = "Spark SQL"
	HudiStreamer   JobEngine = "Hudi Streamer"
	FlinkEngine    JobEngine = "Flink"
)

// OnSpark reports whether Spark is known to run the write.
func (e JobEngine) OnSpark() bool {
	return e == SomeSpark || e == SparkDataFrame || e == SparkSQL || e == HudiStreamer
}

// SafeValue marks an origin as the program's own word.
func (Origin) SafeValue() {}

// SafeValue marks a form as the program's own word.
func (Form) SafeValue() {}

// SafeValue marks an engine as the program's own word.
func (JobEngine) SafeValue() {}

// UnreadLine is a line that may set options, and could not be read with certainty. Its text is not kept.
type UnreadLine struct {
	Line   int       `json:"line"`
	File   string    `json:"file,omitempty" privacy:"name"` // as in Entry
	Reason safe.Text `json:"reason"`
}

// StreamerFlags has the flags of Hudi Streamer that stand for an option, with that option.
var StreamerFlags = map[string]string{
	"--target-table":           "hoodie.table.name",
	"--target-base-path":       "hoodie.base.path",
	"--table-type":             "hoodie.datasource.write.table.type",
	"--op":                     "hoodie.datasource.write.operation",
	"--source-ordering-field":  "hoodie.datasource.write.precombine.field",
	"--source-ordering-fields": "hoodie.datasource.write.precombine.field",
	"--payload-class":          "hoodie.datasource.write.payload.class",
	"--merge-mode":             "hoodie.write.record.merge.mode",
	"--record-merge-mode":      "hoodie.write.record.merge.mode",
	"--merge-strategy-id":      "hoodie.write.record.merge.strategy.id",
	"--merge-impl-classes":     "hoodie.write.record.merge.custom.implementation.classes",
	"--base-file-format":       "hoodie.base.file.format",
	"--filter-dupes":           "hoodie.datasource.write.insert.drop.duplicates",
}

// tableWords has the short keys of Spark SQL's table properties (HoodieOptionConfig), in lower case.
var tableWords = map[string]string{
	"primarykey":            "hoodie.datasource.write.recordkey.field",
	"type":                  "hoodie.datasource.write.table.type",
	"precombinefield":       "hoodie.datasource.write.precombine.field",
	"orderingfields":        "hoodie.datasource.write.precombine.field",
	"payloadclass":          "hoodie.datasource.write.payload.class",
	"recordmergemode":       "hoodie.write.record.merge.mode",
	"recordmergestrategyid": "hoodie.write.record.merge.strategy.id",
}

// Name returns the key of the option that the entry is meant for: without "spark." before "hoodie.", in lower case if it
// starts with a capital, and Hudi's key for a flag of Hudi Streamer or a word such as primaryKey. Flink's keys stay.
func (e Entry) Name() string {
	key := strings.TrimSpace(e.Key)
	if option, ok := StreamerFlags[key]; ok {
		return option
	}
	if option, ok := tableWords[strings.ToLower(key)]; ok && e.Form == FormTable {
		return option
	}
	if first, _, dotted := strings.Cut(key, "."); dotted && first != strings.ToLower(first) {
		key = strings.ToLower(key)
	}
	if strings.HasPrefix(key, "spark.hoodie.") {
		return key[len("spark."):]
	}
	return key
}

// Entry returns the last entry whose name is one of the keys.
func (w Writer) Entry(keys ...string) (Entry, bool) {
	for _, e := range slices.Backward(w.Set) {
		if slices.Contains(keys, e.Name()) {
			return e, true
		}
	}
	return Entry{}, false
}

// Unset reports whether the job is known to set none of the keys, so that the engine's default holds.
func (w Writer) Unset(keys ...string) bool {
	_, set := w.Entry(keys...)
	_, given := w.Get(keys...)
	return w.Whole && !set && !given
}

// Over lays the writer over what a less certain source says of it. The other's entries stay unless this one sets their keys.
func (w Writer) Over(under Writer) Writer {
	names := map[string]bool{}
	for _, e := range w.Set {
		names[e.Name()] = true
	}
	kept := slices.DeleteFunc(slices.Clone(under.Set), func(e Entry) bool { return names[e.Name()] })
	merged := Writer{
		Config: Layered(under.Config, w.Config), Partial: !w.Known() && !under.Known(),
		Set: append(kept, w.Set...), Unread: slices.Concat(under.Unread, w.Unread), Engine: w.Engine,
		Whole: w.Whole || under.Whole, HudiVersion: cmp.Or(w.HudiVersion, under.HudiVersion), TablePath: cmp.Or(w.TablePath, under.TablePath),
	}
	if w.Engine == UnknownEngine || w.Engine == SomeSpark && under.Engine.OnSpark() {
		merged.Engine = under.Engine
	}
	return merged
}
