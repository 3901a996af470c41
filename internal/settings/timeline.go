package settings

import (
	"time"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi"
)

// TimelineQuery says which actions the timeline command shows. Zero values leave nothing out.
type TimelineQuery struct {
	SinceInstant  string
	Since         time.Time
	Within        time.Duration
	Limit         int // the newest
	MetadataTable bool
}

// Unbounded reports whether the query asks for every action.
func (q TimelineQuery) Unbounded() bool { return q == TimelineQuery{MetadataTable: q.MetadataTable} }

// months is an age that would be read as minutes.
var months = text.Pattern(`^[\d.]+ *M$`)

// SetSince reads an instant or the start of one, a time or a day, in UTC unless it has a zone, or an age.
func (q *TimelineQuery) SetSince(text string) error {
	if hudi.Digits(text) && startsInstant(text) {
		q.SinceInstant = text
		return nil
	}
	layouts := append([]string{time.DateOnly, "2006-01-02Z", "2006-01-02T15:04:05", "2006-01-02T15:04"}, zonedLayouts...)
	if t, ok := parseTime(text, layouts...); ok {
		q.Since = t
		return nil
	}
	if months().MatchString(text) {
		return Errorf("--since cannot be %q, which may be months or minutes: write 30d or 30m", text)
	}
	age, err := human.ParseDuration(text)
	if err != nil {
		return Errorf("--since cannot be %q: give an instant, a day such as 2026-11-05, an RFC 3339 time, "+
			"seconds since 1970, or an age such as 6h", text)
	}
	if text != "0" { // which is the start of time, where 0s is now
		q.Within = max(age, time.Nanosecond)
	}
	return nil
}
