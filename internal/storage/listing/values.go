package listing

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"hudidoctor/internal/privacy/safe"
)

var (
	errSize = safe.NewError("the size is not a whole number of bytes (list without -h, and keep spreadsheets from rounding it)")
	errTime = safe.NewError("the time is not understood: write it as 2024-01-15T10:30:00Z, or in seconds since 1970")
	errDays = safe.NewError("the dates do not show whether the day or the month comes first: write them as 2024-01-15")
)

var sizeForms = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(\d+)[.,]00?|([1-9]\d{0,2}(?:[.,' \x{a0}\x{202f}’]\d{3})+)(?:[.,]00?)?)$`)
})

// parseSize also takes what spreadsheets make of a whole number: 1234.0 and 1,234.
func parseSize(text string) (int64, error) {
	size, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		m := sizeForms().FindStringSubmatch(text)
		if m == nil {
			return 0, errSize
		}
		digits := strings.FieldsFunc(m[1]+m[2], func(r rune) bool { return r < '0' || r > '9' })
		if size, err = strconv.ParseUint(strings.Join(digits, ""), 10, 63); err != nil {
			return 0, errSize
		}
	}
	return int64(size), nil
}

type layout struct {
	text      string
	precision time.Duration
	zoned     bool
	slashes   int // monthFirst or dayFirst, in a date such as 1/2/2024
}

const monthFirst, dayFirst = 1, 2

var layouts = sync.OnceValue(func() (all []layout) {
	dates := []layout{
		{text: "2006-1-2"}, {text: "2006/1/2"}, {text: "2.1.2006"}, {text: "2-Jan-2006"}, {text: "2-Jan-06"},
		{text: "2 Jan 2006"}, {text: "Mon, 2 Jan 2006"}, {text: "Jan 2, 2006"}, {text: "January 2, 2006"}, {text: "2 January 2006"},
		{text: "1/2/2006", slashes: monthFirst}, {text: "1/2/06", slashes: monthFirst},
		{text: "2/1/2006", slashes: dayFirst}, {text: "2/1/06", slashes: dayFirst},
	}
	clocks := []layout{
		{text: " 15:04", precision: time.Minute}, {text: "T15:04:05", precision: time.Second}, {text: " 15:04:05", precision: time.Second},
		{text: "T15:04", precision: time.Minute}, {text: "+15:04:05", precision: time.Second}, // find's %T+
		{text: " 3:04:05 PM", precision: time.Second}, {text: " 3:04 PM", precision: time.Minute}, {precision: 24 * time.Hour},
	}
	for _, date := range dates {
		for _, clock := range clocks {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"} {
				all = append(all, layout{date.text + clock.text + zone, clock.precision, zone != "", date.slashes})
			}
		}
	}
	return append(all, layout{"20060102150405", time.Second, false, 0}, layout{"20060102", 24 * time.Hour, false, 0})
})

// clock reads the times of one listing, and learns how good they are.
type clock struct {
	precision time.Duration // the finest seen
	local     bool          // some have no zone

	last layout
	// Dates with slashes are read month first until all have been seen.
	ambiguous bool
	shifted   bool // by a zone, so that they cannot be swapped
	evidence  [dayFirst + 1]bool
}

func (c *clock) saw(precision time.Duration, t time.Time) {
	if t.Nanosecond() != 0 {
		precision = time.Millisecond
	}
	if c.precision == 0 || precision < c.precision {
		c.precision = precision
	}
}

func (c *clock) parse(text string) (time.Time, error) {
	switch text {
	case "", "0", "-", "null", "NULL", "None", "NA", "N/A", `\N`:
		return time.Time{}, nil
	}
	if t, ok := epoch(text); ok {
		c.saw(time.Second, t)
		return t, nil
	}
	t, err := time.Parse(c.last.text, text)
	if err != nil || c.last.slashes == dayFirst && t.Day() <= 12 {
		for _, c.last = range layouts() {
			if t, err = time.Parse(c.last.text, text); err == nil {
				break
			}
		}
		if err != nil {
			return time.Time{}, errTime
		}
	}
	c.saw(c.last.precision, t)
	c.local = c.local || !c.last.zoned
	if c.last.slashes != 0 {
		c.evidence[c.last.slashes] = c.evidence[c.last.slashes] || t.Day() > 12
		c.ambiguous = c.ambiguous || t.Day() <= 12 && t.Day() != int(t.Month())
		c.shifted = c.shifted || c.last.zoned
	}
	return t, nil
}

// epoch reads seconds since 1970, with or without a fraction, or milli-, micro- or nanoseconds, from 2001 on.
func epoch(text string) (time.Time, bool) {
	whole, fraction, _ := strings.Cut(strings.Replace(text, ",", ".", 1), ".")
	if n := len(whole); n < 10 || n > 19 || n%3 != 1 || !fits(whole, "9999999999") {
		return time.Time{}, false
	}
	seconds, _ := strconv.ParseInt(whole[:10], 10, 64)
	below := whole[10:] + fraction
	if strings.Trim(below, "0123456789") != "" {
		return time.Time{}, false
	}
	nanos, _ := strconv.ParseInt((below + "000000000")[:9], 10, 64)
	return time.Unix(seconds, nanos), true
}

// settle swaps day and month if the listing turned out to put the day first.
func (c *clock) settle(tree *Tree) error {
	if !c.ambiguous {
		return nil
	}
	if c.evidence[monthFirst] == c.evidence[dayFirst] || c.evidence[dayFirst] && c.shifted {
		return errDays
	}
	if c.evidence[monthFirst] {
		return nil
	}
	for _, f := range tree.folders {
		for i, e := range f.files {
			if t := e.file().ModTime; e.nano != noTime && t.Day() <= 12 {
				swapped := time.Date(t.Year(), time.Month(t.Day()), int(t.Month()), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
				f.files[i].nano = swapped.UnixNano()
			}
		}
	}
	return nil
}
