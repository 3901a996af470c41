package facts

import (
	"strings"
)

// Writer is what has been given of the writer's configuration. A table does not store it.
type Writer struct {
	// Config has the keys of Hudi, Spark and Flink, with the values that were meant. The plugin's has Hudi's defaults too.
	Config      map[string]string `json:"config" privacy:"config"`
	HudiVersion string            `json:"hudi_version" privacy:"version"` // "" if not given
	// Partial is true if Config is only some of the writer's options. One that it lacks is then unknown, not at its default.
	Partial bool `json:"partial,omitempty"`

	// Set is what the user set, in order and with repeats. It may have keys of no library.
	Set []Entry `json:"set,omitempty"`
	// Unread is the lines that could not be read with certainty.
	Unread []UnreadLine `json:"unread,omitempty"`
	// Whole is true if the job sets no key but those in Set and Config. Some of their values may still be unknown.
	Whole  bool      `json:"whole,omitempty"`
	Engine JobEngine `json:"engine,omitempty"` // that the form of the options, or the application, shows
	// TablePath is where the options say that the table is, or "".
	TablePath string `json:"table_path,omitempty" privacy:"location"`
}

// Source says how a setting is known.
type Source string

// The sources, most certain first.
const (
	Given    Source = "given"
	Inferred Source = "inferred"
	Assumed  Source = "assumed"
)

// Option is a writer option, which Hudi 1.0 may have renamed. Its default is in the table of options.
type Option struct {
	Key, Key1x string
}

// The options that checks compare with or advise on.
var (
	IndexType         = Option{Key: "hoodie.index.type"}
	BucketCount       = Option{Key: "hoodie.bucket.index.num.buckets"}
	SmallFileLimit    = Option{Key: "hoodie.parquet.small.file.limit"}
	MaxFileSize       = Option{Key: "hoodie.parquet.max.file.size"}
	CleanAutomatic    = Option{Key: "hoodie.clean.automatic"}
	CleanAsync        = Option{"hoodie.clean.async", "hoodie.clean.async.enabled"}
	CleanPolicy       = Option{"hoodie.cleaner.policy", "hoodie.clean.policy"}
	CleanIncremental  = Option{"hoodie.cleaner.incremental.mode", "hoodie.clean.incremental.enabled"}
	CleanEvery        = Option{"hoodie.clean.max.commits", "hoodie.clean.trigger.max.commits"}
	CommitsRetained   = Option{"hoodie.cleaner.commits.retained", "hoodie.clean.commits.retained"}
	HoursRetained     = Option{"hoodie.cleaner.hours.retained", "hoodie.clean.hours.retained"}
	VersionsRetained  = Option{"hoodie.cleaner.fileversions.retained", "hoodie.clean.fileversions.retained"}
	FailedWrites      = Option{"hoodie.cleaner.policy.failed.writes", "hoodie.clean.failed.writes.policy"}
	KeepMaxCommits    = Option{Key: "hoodie.keep.max.commits"}
	CompactionTrigger = Option{Key: "hoodie.compact.inline.trigger.strategy"}
	CompactionCommits = Option{Key: "hoodie.compact.inline.max.delta.commits"}
	CompactionSeconds = Option{Key: "hoodie.compact.inline.max.delta.seconds"}
	MetadataEnabled   = Option{Key: "hoodie.metadata.enable"}
	MetadataCompact   = Option{Key: "hoodie.metadata.compact.max.delta.commits"}
	LockProvider      = Option{Key: "hoodie.write.lock.provider"}
	ConcurrencyMode   = Option{Key: "hoodie.write.concurrency.mode"}
)

// Get returns the value of the first of the keys that was given.
func (w Writer) Get(keys ...string) (string, bool) {
	for _, key := range keys {
		if value := strings.TrimSpace(w.Config[key]); value != "" {
			return value, true
		}
	}
	return "", false
}

// Text returns an option's value, or else its default, and whether it was given. Table.Text knows the job's release and
// engine where they were not given.
func (w Writer) Text(o Option) (string, bool) { return w.text(o, w.Options()) }

// Int is Text for a number. A value that is not a number counts as not given.
func (w Writer) Int(o Option) (int64, bool) { return w.number(o, w.Options()) }

// Is reports whether any of the keys was given with the value, in any letter case.
func (w Writer) Is(value string, keys ...string) bool {
	given, _ := w.Get(keys...)
	return strings.EqualFold(given, value)
}

// Known reports whether all of the writer's Hudi options were given, so that a missing one is at its default.
func (w Writer) Known() bool {
	for key := range w.Config {
		if strings.HasPrefix(key, "hoodie.") {
			return !w.Partial
		}
	}
	return false
}
