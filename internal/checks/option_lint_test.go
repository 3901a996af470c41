package checks_test

import (
	"strings"

	"hudidoctor/internal/facts"
)

// typed adds lines of a properties file to what the user set.
func typed(lines ...string) func(*lake) {
	return func(l *lake) {
		for _, line := range lines {
			key, value, _ := strings.Cut(line, "=")
			entry := facts.Entry{Key: key, Value: value, From: facts.FromFile, Form: facts.FormProperties, Line: len(l.Writer.Set) + 1}
			l.Writer.Set = append(l.Writer.Set, entry)
		}
	}
}

var _ = tell([]story{
	{"a misspelt key", "option-ignored", typed("hoodie.clean.automatik=false")},
	{"a misspelt key that only tunes the job", "option-ignored info", typed("hoodie.upsert.shuffle.paralelism=8")},
	{"a size with its unit", "option-value-wrong", typed("hoodie.parquet.max.file.size=128MB")},
	{"a switch that is turned on and off", "option-set-twice", typed("hoodie.archive.automatic=false", "hoodie.archive.automatic=true")},
})

var _ = nearly([]nearMiss{
	{"option-ignored", "a key for the user's own source", typed("hoodie.streamer.source.shop.region=eu"),
		typed("hoodie.clean.automatik=false")},
	{"option-value-wrong", "a size in bytes", typed("hoodie.parquet.max.file.size=134217728"), typed("hoodie.logfile.max.size=512")},
	{"option-set-twice", "the same value twice", typed("hoodie.archive.automatic=true", "hoodie.archive.automatic=TRUE"),
		typed("hoodie.archive.automatic=false")},
})
