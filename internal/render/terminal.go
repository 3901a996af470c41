package render

import (
	"bufio"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"hudidoctor/internal/format/human"
)

// Style is what the terminal can show.
type Style struct {
	Color bool
	// Width is in columns, and 0 if the output is not a terminal.
	Width int
}

// Prose is hard to read outside these widths.
const (
	narrowest = 40
	widest    = 100
)

// ink is the parameters of an ANSI "select graphic rendition" sequence.
type ink string

const (
	plain  ink = ""
	bold   ink = "1"
	faint  ink = "2"
	red    ink = "1;31"
	green  ink = "1;32"
	yellow ink = "1;33"
	blue   ink = "1;34"
	cyan   ink = "36"
)

// inkOf gives a status or a severity its colour.
func inkOf[S ~string](level S) ink {
	return map[S]ink{"healthy": green, "info": blue, "warning": yellow, "incomplete": yellow, "critical": red}[level]
}

// span is text in one ink.
type span struct {
	ink  ink
	text string
}

// buffer keeps the first error of a write, and Flush returns it.
type buffer struct{ *bufio.Writer }

func (b buffer) put(text string) { _, _ = b.WriteString(text) }

// terminal lays out text. Everything that it is given passes through Safe.
type terminal struct {
	buffer
	color bool
	width int
}

func newTerminal(w io.Writer, style Style) *terminal {
	t := &terminal{buffer: buffer{bufio.NewWriter(w)}, color: style.Color, width: widest}
	if style.Width > 0 {
		t.width = min(max(style.Width, narrowest), widest)
	}
	return t
}

// cells measures text the same way in every locale.
var cells = (&runewidth.Condition{StrictEmojiNeutral: true}).StringWidth

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

func (t *terminal) paint(i ink, safe string) {
	if t.color && i != plain && safe != "" {
		safe = "\x1b[" + string(i) + "m" + safe + "\x1b[0m"
	}
	t.put(safe)
}

func (t *terminal) blank() { t.put("\n") }

// wrap writes a paragraph: the label at the indent, and the spans in a column that starts hang further in. A word is
// never broken, so that paths and option names can be copied.
func (t *terminal) wrap(indent int, label span, hang int, spans ...span) {
	var words []span
	for _, s := range spans {
		words = appendWords(words, s)
	}
	t.fill(indent, label, hang, words)
}

func appendWords(words []span, s span) []span {
	for word := range strings.FieldsSeq(Safe(s.text)) {
		words = append(words, span{s.ink, word})
	}
	return words
}

// pairs is wrap for labelled values, each of which stays on one line if it can.
func (t *terminal) pairs(indent int, label span, hang int, lines []line) {
	var words []span
	for _, pair := range inPairs(lines) {
		pair = Safe(pair)
		if indent+hang+cells(pair) <= t.width {
			words = append(words, span{plain, pair})
		} else {
			words = appendWords(words, span{plain, pair})
		}
	}
	t.fill(indent, label, hang, words)
}

func (t *terminal) fill(indent int, label span, hang int, safeWords []span) {
	t.put(spaces(indent))
	t.paint(label.ink, Safe(label.text))
	at, margin := indent+cells(Safe(label.text)), indent+hang
	gap := margin - at
	if label.text != "" {
		gap = max(gap, 1)
	}
	for _, word := range safeWords {
		if at > margin && at+gap+cells(word.text) > t.width {
			t.blank()
			at, gap = 0, margin
		}
		t.put(spaces(gap))
		t.paint(word.ink, word.text)
		at, gap = at+gap+cells(word.text), 1
	}
	t.blank()
}

func (t *terminal) paragraph(indent int, spans ...span) { t.wrap(indent, span{}, 0, spans...) }

// verbatim writes lines that must not be wrapped.
func (t *terminal) verbatim(indent int, i ink, text string) {
	for _, line := range safeLines(text) {
		t.put(spaces(indent))
		t.paint(i, line)
		t.blank()
	}
}

func (g grid) widths() []int {
	widths := make([]int, len(g.Head))
	for _, row := range append([][]string{g.Head}, g.Rows...) {
		for i, cell := range row {
			widths[i] = max(widths[i], cells(Safe(cell)))
		}
	}
	return widths
}

func (g grid) width() int {
	sum := 2 * (len(g.Head) - 1)
	for _, width := range g.widths() {
		sum += width
	}
	return sum
}

// grid writes aligned columns. Rows may be given an ink.
func (t *terminal) grid(indent int, g grid, inks map[int]ink) {
	widths := g.widths()
	write := func(i ink, row []string) {
		var out strings.Builder
		for column, cell := range row {
			cell = Safe(cell)
			if padding := spaces(widths[column] - cells(cell)); g.Right[column] {
				out.WriteString(padding + cell + "  ")
			} else {
				out.WriteString(cell + padding + "  ")
			}
		}
		t.verbatim(indent, i, strings.TrimRight(out.String(), " "))
	}
	write(faint, g.Head)
	for i, row := range g.Rows {
		write(inks[i], row)
	}
	t.more(indent, g.More)
}

func (t *terminal) more(indent, n int) {
	if n > 0 {
		t.paragraph(indent, span{faint, "and " + human.Count(n) + " more"})
	}
}
