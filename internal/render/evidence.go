package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"hudidoctor/internal/format/human"
)

// line is a labelled value.
type line struct{ Label, Value string }

// grid is a small table of text.
type grid struct {
	Title string
	Head  []string
	// Right says which columns hold numbers.
	Right []bool
	Rows  [][]string
	// More counts the rows that were left out.
	More int
}

func (g grid) first(rows int) grid {
	if len(g.Rows) > rows {
		g.Rows, g.More = g.Rows[:rows], g.More+len(g.Rows)-rows
	}
	return g
}

// lines labels the cells of a row that are not empty.
func (g grid) lines(row []string) []line {
	var lines []line
	for i, cell := range row {
		if cell != "" {
			lines = append(lines, line{g.Head[i], cell})
		}
	}
	return lines
}

// evidence is a finding's evidence in words: single values, a grid for each list of objects, and an exception.
type evidence struct {
	Values []line
	Grids  []grid
	// Thrown is the exception's class and message.
	Thrown string
	Frames []string
}

// Trace writes the exception as Java does.
func (e evidence) Trace() string {
	return strings.TrimSpace(strings.Join(append([]string{e.Thrown}, e.Frames...), "\n    at "))
}

// takeException moves an exception out of the raw evidence, since it is too long to stand among single values.
func (e *evidence) takeException(raw map[string]any) {
	const longestMessage = 600
	message, _ := raw["message"].(string)
	frames, _ := decoded(raw["frames"]).([]any)
	if message == "" && len(frames) == 0 {
		return
	}
	class, _ := raw["exception"].(string)
	if class != "" && message != "" {
		class += ": "
	}
	e.Thrown = class + Cut(strings.Join(strings.Fields(message), " "), longestMessage)
	for _, frame := range frames {
		e.Frames = append(e.Frames, valueText("", frame, briefItems))
	}
	for _, key := range []string{"exception", "message", "frames"} {
		delete(raw, key)
	}
}

// readEvidence words a finding's evidence, with at most limit items of each list.
func readEvidence(raw map[string]any, limit int) evidence {
	var e evidence
	raw = maps.Clone(raw)
	e.takeException(raw)
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		value := decoded(raw[key])
		if g, ok := objectGrid(key, value); ok {
			e.Grids = append(e.Grids, g.first(limit))
		} else if text := valueText(key, value, limit); text != "" {
			e.Values = append(e.Values, line{labelAmong(key, raw), text})
		}
	}
	return e
}

// briefEvidence has the start of each list, and leaves out the instants and paths that the summary has just named.
func (c cause) briefEvidence() evidence {
	const shortestName = 12
	e := readEvidence(c.Evidence, briefItems)
	e.Values = slices.DeleteFunc(e.Values, func(l line) bool { return len(l.Value) >= shortestName && strings.Contains(c.Summary, l.Value) })
	return e
}

// inPairs words the lines as the parts of one sentence.
func inPairs(lines []line) []string {
	parts := make([]string, len(lines))
	for i, l := range lines {
		parts[i] = l.Label + ": " + l.Value
		if i < len(lines)-1 {
			parts[i] += ";"
		}
	}
	return parts
}

// decoded gives a value the types that it has in a saved report, so that both are rendered alike.
func decoded(value any) any {
	data, err := json.Marshal(value)
	if err != nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var out any
	if decoder.Decode(&out) != nil {
		return nil
	}
	return out
}

// objectGrid lays out a list of objects, with the columns that name a row before those that measure it.
func objectGrid(key string, value any) (grid, bool) {
	list, _ := value.([]any)
	numeric := map[string]bool{}
	var objects []map[string]any
	for _, item := range list {
		object, ok := item.(map[string]any)
		if !ok {
			return grid{}, false
		}
		objects = append(objects, object)
		for column, cell := range object {
			_, isNumber := cell.(json.Number)
			numeric[column] = numeric[column] || isNumber
		}
	}
	rank := func(column string) int {
		if numeric[column] {
			return 1
		}
		return -1 - slices.Index([]string{"file", "path", "name", "partition", "instant"}, column)
	}
	columns := slices.SortedFunc(maps.Keys(numeric), func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
	g := grid{Title: keyLabel(key)}
	for _, column := range columns {
		g.Head, g.Right = append(g.Head, labelAmong(column, numeric)), append(g.Right, numeric[column])
	}
	for _, object := range objects {
		row := make([]string, len(columns))
		for i, column := range columns {
			row[i] = valueText(column, object[column], 3)
		}
		g.Rows = append(g.Rows, row)
	}
	return g, len(columns) > 0
}

// keyLabel drops a unit that the value shows by itself.
func keyLabel(key string) string {
	if key == "seconds" {
		return "time"
	}
	return strings.ReplaceAll(strings.TrimSuffix(key, "_seconds"), "_", " ")
}

// labelAmong is keyLabel, but keeps "stage_seconds" apart from a "stage" beside it.
func labelAmong[V any](key string, keys map[string]V) string {
	if short, cut := strings.CutSuffix(key, "_seconds"); cut {
		if _, taken := keys[short]; taken {
			return keyLabel(key) + " time"
		}
	}
	return keyLabel(key)
}

func valueText(key string, value any, limit int) string {
	var items []string
	switch v := value.(type) {
	case string:
		if at, err := time.Parse(time.RFC3339, v); err == nil {
			return ClockTime(at)
		}
		return v
	case bool:
		if v {
			return "yes"
		}
		return "no"
	case json.Number:
		n, _ := v.Float64()
		return numberText(key, n)
	case []any:
		for _, item := range v {
			items = append(items, valueText(key, item, limit))
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			items = append(items, keyLabel(name)+" "+valueText(name, v[name], limit))
		}
	}
	return firstOf(items, limit)
}

func numberText(key string, n float64) string {
	switch {
	case math.Abs(n) >= math.MaxInt64:
		return strconv.FormatFloat(n, 'g', 3, 64)
	case strings.HasSuffix(key, "bytes"):
		return human.Bytes(int64(n))
	case strings.HasSuffix(key, "seconds"):
		return Seconds(n)
	case strings.HasSuffix(key, "share"):
		return share(n)
	case n == math.Trunc(n) || math.Abs(n) >= 100:
		return human.Count(int64(math.Round(n)))
	}
	return strconv.FormatFloat(n, 'g', 3, 64)
}

// share writes a part of 1, and never rounds something to nothing.
func share(part float64) string {
	if part > 0 && part < 0.005 {
		return "<1%"
	}
	return human.Percent(part)
}

// Seconds writes a duration that is given in seconds.
func Seconds(n float64) string {
	const longest = 9e9 // About as many seconds as a time.Duration holds.
	if n < 0 {
		return "-" + Seconds(-n)
	}
	return human.Duration(time.Duration(min(n, longest) * float64(time.Second)))
}

func millis(n int64) string { return Seconds(float64(n) / 1000) }

// ClockTime writes a time as every view does: to the minute, in UTC.
func ClockTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
