package settings

import (
	"strconv"
	"strings"
	"time"

	"hudidoctor/internal/format/text"
)

var zonedLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00"}

// parseTime also takes a time as reports print it, 2026-11-05 08:30 UTC, and one that is counted from 1970.
func parseTime(text string, layouts ...string) (time.Time, bool) {
	if t, ok := parseEpoch(text); ok {
		return t, true
	}
	text = strings.NewReplacer(" UTC", "Z", " ", "T").Replace(strings.ToUpper(text))
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}

// epochTime is seconds, or their thousandths, millionths or billionths. From 2001 to 2033 they start with 1, and an instant
// with 2. Other seconds need the @ that date(1) takes.
var epochTime = text.Pattern(`^(?:@(\d{1,10})|(1\d{9}))(?:\.(\d{1,9})|((?:\d{3}){0,3}))$`)

func parseEpoch(text string) (time.Time, bool) {
	found := epochTime().FindStringSubmatch(text)
	if found == nil {
		return time.Time{}, false
	}
	seconds, _ := strconv.ParseInt(found[1]+found[2], 10, 64) // both are digits, and few enough
	nanoseconds, _ := strconv.ParseInt((found[3] + found[4] + "000000000")[:9], 10, 64)
	return time.Unix(seconds, nanoseconds).UTC(), true
}

// startsInstant reports whether digits can be an instant, or its start from the year on.
func startsInstant(digits string) bool {
	const minute, longest = "200601021504", len("20060102150405000001") // the metadata table adds three digits
	if len(digits) < len("2006") || len(digits) > longest {
		return false
	}
	if strings.HasPrefix(digits, "0000") { // as those of a bootstrap do
		return true
	}
	whole := min(len(digits)-len(digits)%2, len(minute))
	t, err := time.Parse(minute[:whole], digits[:whole])
	return err == nil && (t.Year() >= 2000 && t.Year() < 2100 || t.Unix() == 0)
}
