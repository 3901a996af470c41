package cron

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// quartzCases are the lines that scripts/quartz/record.sh recorded from real Quartz.
func quartzCases(t testing.TB) (cases [][]string) {
	text, err := os.ReadFile("testdata/quartz.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		cases = append(cases, strings.Split(strings.TrimSpace(line), "\t"))
	}
	if len(cases) < 700 {
		t.Fatalf("only %d cases are recorded", len(cases))
	}
	return cases
}

func timeIn(t testing.TB, zone, text string) time.Time {
	t.Helper()
	place, err := Zone(zone)
	if err != nil {
		t.Fatal(err)
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return at.In(place)
}

func TestFiresWhenQuartzDoes(t *testing.T) {
	for _, c := range quartzCases(t) {
		expression, at, gaps := c[0], timeIn(t, c[1], c[2]), strings.Fields(c[3])
		s, err := Parse(expression)
		if refused := gaps[0] == "refused"; refused != (err != nil) {
			t.Errorf("%s: the error is %v, and Quartz's answer begins with %s", expression, err, gaps[0])
		}
		for i := 0; err == nil && i < len(gaps); i++ {
			var want time.Time
			if seconds, err := strconv.Atoi(gaps[i]); err == nil {
				want = at.Add(time.Duration(seconds) * time.Second)
			}
			if got, ok := s.Next(at); !got.Equal(want) || ok == want.IsZero() {
				t.Errorf("%s in %s, after %s: %s, and Quartz has %s", expression, c[1], at, got, want)
				break
			}
			at = want
		}
	}
}

func TestFirings(t *testing.T) {
	for _, c := range []struct{ expression, zone, times string }{
		{"30 2 * * *", "UTC", "2026-01-01T02:30:00Z 2026-01-02T02:30:00Z"},
		{"0 */2 * * *", "UTC", "2026-01-01T21:59:59.999Z 2026-01-01T22:00:00Z 2026-01-02T00:00:00Z"},
		{"0 0 * * 0", "UTC", "2026-01-01T00:00:00Z 2026-01-04T00:00:00Z"},
		{"0 0 * * 7", "UTC", "2026-01-01T00:00:00Z 2026-01-04T00:00:00Z"},
		{"0 0 ? * 1", "UTC", "2026-01-01T00:00:00Z 2026-01-05T00:00:00Z"},
		{"0 0 * * sat-mon", "UTC", "2026-01-01T00:00:00Z 2026-01-03T00:00:00Z 2026-01-04T00:00:00Z 2026-01-05T00:00:00Z 2026-01-10T00:00:00Z"},
		{"0 0 * * 5-2/2", "UTC", "2026-01-01T00:00:00Z 2026-01-02T00:00:00Z 2026-01-04T00:00:00Z 2026-01-06T00:00:00Z 2026-01-09T00:00:00Z"},
		{"0 0 13 * fri", "UTC", "2026-01-03T00:00:00Z 2026-01-09T00:00:00Z 2026-01-13T00:00:00Z 2026-01-16T00:00:00Z"},
		{"0 0 */2 * fri", "UTC", "2026-01-01T00:00:00Z 2026-01-09T00:00:00Z 2026-01-23T00:00:00Z"},
		{"@Monthly", "asia/tokyo", "2026-01-15T00:00:00+09:00 2026-02-01T00:00:00+09:00"},
		{`"0  0 6 ? * 6#3"  # third Fridays`, "-03:30", "2026-01-01T00:00:00-03:30 2026-01-16T06:00:00-03:30"},
		// Quartz drops a step after a name, and the range after a long one.
		{"0 0 0 1 JAN/6 ?", "UTC", "2026-01-01T00:00:00Z 2026-07-01T00:00:00Z"},
		{"0 0 0 ? * Monday-Tuesday", "UTC", "2026-01-05T00:00:00Z 2026-01-06T00:00:00Z"},
		// A service that starts during the first pass of a repeated hour still fires in the second.
		{"0 30 2 * * ?", "Europe/Berlin", "2026-10-25T02:40:00+02:00 2026-10-25T02:30:00+01:00 2026-10-26T02:30:00+01:00"},
		{"30 2 * * *", "Europe/Berlin", "2026-03-28T02:30:00+01:00 2026-03-30T02:30:00+02:00"},
		{"0 12 * * *", "Pacific/Apia", "2011-12-29T12:00:00-10:00 2011-12-31T12:00:00+14:00"},
	} {
		s, err := Parse(c.expression)
		if err != nil {
			t.Fatalf("%s: %v", c.expression, err)
		}
		for times := strings.Fields(c.times); len(times) > 1; times = times[1:] {
			if got, _ := s.Next(timeIn(t, c.zone, times[0])); got.Format(time.RFC3339) != times[1] {
				t.Errorf("%s after %s: %s, want %s", c.expression, times[0], got, times[1])
			}
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for expression, want := range map[string]string{
		"":                   "such as 0 30 2 * * ?",
		"@reboot":            "such as 30 2 * * *",
		"0 0 0 * * ? * more": "such as 0 30 2 * * ?",
		"0 0 0 * * *":        "exactly one of the day of month and the day of week is ?",
		"0 0 0 ? * 0":        "the day of week is 1 (SUN) to 7",
		"0 24 * * *":         `the hour is 0 to 23, and cannot be "24"`,
		"*/90 * * * *":       "the step of the minute is 0 to 59",
		"0 0 L * *":          "the day of month is 1 to 31",
		", 0 * * *":          "the minute has no value",
	} {
		if _, err := Parse(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", expression, err, want)
		}
	}
	for _, zone := range []string{"Europe/Berlim", "GMT+19", "../../etc/passwd", "Europe"} {
		if _, err := Zone(zone); err == nil {
			t.Errorf("%s is taken for a zone", zone)
		}
	}
}

// FuzzParse checks that firings move forward, and that each is the same from wherever it is sought.
func FuzzParse(f *testing.F) {
	for _, c := range quartzCases(f)[:120] {
		f.Add(c[0], uint32(timeIn(f, "UTC", c[2]).Unix()))
	}
	f.Add("*/7 1-3 1,15 * sun", uint32(1792888200))
	zone := timeIn(f, "America/New_York", "2026-01-01T00:00:00Z").Location()
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		after := time.Unix(int64(seconds), 0).In(zone)
		next, ok := s.Next(after)
		if !ok {
			return
		}
		for _, from := range []time.Time{after.Add(next.Sub(after) / 2), next.Add(-time.Nanosecond)} {
			if again, _ := s.Next(from); !next.After(after) || !again.Equal(next) {
				t.Errorf("%q fires at %s after %s, and at %s after %s", text, next, after, again, from)
			}
		}
	})
}
