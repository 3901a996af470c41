package facts

import (
	"strconv"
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

// Option is a writer option with its default. Hudi 1.0 renamed some, and still accepts the old names.
type Option struct {
	Key, Key1x, Default string
}

// The options that checks compare with or advise on.
var (
	IndexType         = Option{Key: "hoodie.index.type", Default: "SIMPLE"}
	BucketCount       = Option{Key: "hoodie.bucket.index.num.buckets", Default: "256"}
	SmallFileLimit    = Option{Key: "hoodie.parquet.small.file.limit", Default: "104857600"}
	MaxFileSize       = Option{Key: "hoodie.parquet.max.file.size", Default: "125829120"}
	CleanAutomatic    = Option{Key: "hoodie.clean.automatic", Default: "true"}
	CleanAsync        = Option{"hoodie.clean.async", "hoodie.clean.async.enabled", "false"}
	CleanPolicy       = Option{"hoodie.cleaner.policy", "hoodie.clean.policy", KeepCommits}
	CleanIncremental  = Option{"hoodie.cleaner.incremental.mode", "hoodie.clean.incremental.enabled", "true"}
	CleanEvery        = Option{"hoodie.clean.max.commits", "hoodie.clean.trigger.max.commits", "1"}
	CommitsRetained   = Option{"hoodie.cleaner.commits.retained", "hoodie.clean.commits.retained", "10"}
	HoursRetained     = Option{"hoodie.cleaner.hours.retained", "hoodie.clean.hours.retained", "24"}
	VersionsRetained  = Option{"hoodie.cleaner.fileversions.retained", "hoodie.clean.fileversions.retained", "3"}
	FailedWrites      = Option{"hoodie.cleaner.policy.failed.writes", "hoodie.clean.failed.writes.policy", "EAGER"}
	KeepMaxCommits    = Option{Key: "hoodie.keep.max.commits", Default: "30"}
	CompactionTrigger = Option{Key: "hoodie.compact.inline.trigger.strategy", Default: "NUM_COMMITS"}
	CompactionCommits = Option{Key: "hoodie.compact.inline.max.delta.commits", Default: "5"}
	CompactionSeconds = Option{Key: "hoodie.compact.inline.max.delta.seconds", Default: "3600"}
	MetadataEnabled   = Option{Key: "hoodie.metadata.enable", Default: "true"}
	MetadataCompact   = Option{Key: "hoodie.metadata.compact.max.delta.commits", Default: "10"}
	LockProvider      = Option{Key: "hoodie.write.lock.provider"}
	ConcurrencyMode   = Option{Key: "hoodie.write.concurrency.mode", Default: "SINGLE_WRITER"}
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

// Text returns an option's value, or else its default, and whether it was given.
func (w Writer) Text(o Option) (string, bool) {
	if value, ok := w.Get(o.Key1x, o.Key); ok {
		return value, true
	}
	return o.Default, false
}

// Int is Text for a number. A value that is not a number counts as not given.
func (w Writer) Int(o Option) (int64, bool) {
	text, given := w.Text(o)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, given
	}
	n, _ := strconv.ParseInt(o.Default, 10, 64)
	return n, false
}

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
