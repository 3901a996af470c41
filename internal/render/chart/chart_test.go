package chart

import (
	"html/template"
	"strings"
	"testing"
	"time"
)

func labels(ticks []tick) string {
	var texts []string
	for _, t := range ticks {
		texts = append(texts, t.Label)
	}
	return strings.Join(texts, "|")
}

func TestAxesAreRound(t *testing.T) {
	for _, c := range []struct {
		unit Unit
		peak float64
		want string
	}{
		{Count, 0, "0|1"},
		{Count, 7, "0|2|4|6|8"},
		{Count, 3.1e6, "0|1M|2M|3M|4M"},
		{Bytes, 3000, "0|1KB|2KB|3KB"},
		{Bytes, 130 << 20, "0|50MB|100MB|150MB"},
		{Millis, 350, "0|100ms|200ms|300ms|400ms"},
		{Millis, 50_000, "0|15s|30s|45s|1m"},
		{Millis, 5 * 3600e3, "0|2h|4h|6h"},
	} {
		if top, ticks := c.unit.axis(c.peak); labels(ticks) != c.want || top < c.peak {
			t.Errorf("up to %v: %s with the top at %v, want %s", c.peak, labels(ticks), top, c.want)
		}
	}
}

func TestTimeTicksAreRoundAndInUTC(t *testing.T) {
	from := time.Date(2026, 3, 14, 23, 10, 0, 0, time.FixedZone("", 3600))
	for span, want := range map[time.Duration]string{
		20 * time.Second: "22:10:00|22:10:05|22:10:10|22:10:15|22:10:20",
		4 * time.Hour:    "23:00|Mar 15|01:00|02:00",
		5 * day:          "Mar 15|Mar 16|Mar 17|Mar 18|Mar 19",
		300 * day:        "May 2026|Jul 2026|Sep 2026|Nov 2026|Jan 2027",
	} {
		if got := labels(timeTicks(from, from.Add(span))); got != want {
			t.Errorf("%v: %s, want %s", span, got, want)
		}
	}
}

func drawing(t *testing.T, c interface{ HTML() (template.HTML, error) }) string {
	t.Helper()
	html, err := c.HTML()
	if err != nil {
		t.Fatal(err)
	}
	return string(html)
}

func TestManyColumnsKeepTheirSpike(t *testing.T) {
	columns := make([]Column, 10_000)
	columns[4321] = Column{Value: 9, Look: Striped, Tip: "the spike"}
	if html := drawing(t, Columns{Columns: columns}); strings.Count(html, "<g>") > MostColumns || !strings.Contains(html, "the spike") {
		t.Errorf("%d columns, want at most %d and the spike among them", strings.Count(html, "<g>"), MostColumns)
	}
}

func TestManyEventsKeepTheOddOneOnTop(t *testing.T) {
	from := time.Date(2026, 3, 14, 0, 0, 0, 0, time.UTC)
	events := make([]Event, 10_000)
	for i := range events {
		at := from.Add(time.Duration(i) * time.Minute)
		events[i] = Event{From: at, To: at, Look: Solid}
	}
	events[5000].Look = Cross
	marks := laneMarks(events, from, from.Add(10_000*time.Minute))
	if last := marks[len(marks)-1]; len(marks) > 100/grain+2 || last.Look != Cross || last.X != 50 {
		t.Errorf("%d marks, of which the last is %+v", len(marks), last)
	}
}

func TestBarsStackToScale(t *testing.T) {
	html := drawing(t, Bars{Bars: []Bar{{Parts: []Part{{10, Solid}, {30, Striped}}}}, Keys: []Key{{Striped, "logs"}, {Muted, "unused"}}})
	if !strings.Contains(html, `class="striped" x="25%" y="5" width="75%"`) || !strings.Contains(html, "logs") ||
		strings.Contains(html, "unused") {
		t.Error(html)
	}
}
