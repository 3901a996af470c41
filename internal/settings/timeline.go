package settings

import (
	"time"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/human"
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

// SetSince reads an instant or the start of one, a time or a day, in UTC unless it has a zone, or an age.
func (q *TimelineQuery) SetSince(text string) error {
	// An instant starts with its year. A shorter number is an age that lacks its unit.
	if hudi.Digits(text) && len(text) >= len("2006") {
		q.SinceInstant = text
		return nil
	}
	if t, ok := parseTime(text, append([]string{time.DateOnly, "2006-01-02Z", "2006-01-02T15:04:05", "2006-01-02T15:04"}, zonedLayouts...)...); ok {
		q.Since = t
		return nil
	}
	var err error
	if q.Within, err = human.ParseDuration(text); err != nil {
		return Errorf("--since cannot be %q: give an instant, a day such as 2026-11-05, an RFC 3339 time, or an age such as 6h", text)
	}
	return nil
}
