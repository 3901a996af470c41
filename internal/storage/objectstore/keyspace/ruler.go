package keyspace

import (
	"math"
	"strings"
	"time"
)

// ruler places the names in one folder on a line, to guess where the names that follow a page will fall.
//
//	day=2026-10-01/.3fa85f64-5717-…      20261101093000123.commit      00000417-9c1e-…
//	└──── head ────┘└ run ┘              └─── run ───┘                 └ run ┘
//	a random id, in hex                  a time                        a counter
type ruler struct {
	head    string // what the names share before the run, folder included
	scale   scale
	origin  float64 // where the last name is
	spacing float64 // between one name and the next, on average
}

// scale turns the run at the start of a text into a number and back, keeping their order.
type scale interface {
	value(text string) float64
	text(value float64) string
	// end returns the value that names cannot pass, and whether they are likely to go on until there.
	end(from float64) (float64, bool)
}

const (
	minNames = 4 // fewer show no spacing
	// maxRandomNames is the most names that a run is believed to hold. Beyond it, the run is taken for a counter.
	maxRandomNames = 20e6
)

// measure fits a ruler to the end of some sorted names. A page can hold several kinds, such as logs and then base
// files, so shorter and shorter ends are tried, and plain words come last.
func measure(folder string, names []string) (ruler, bool) {
	for _, alphabets := range [][]string{{decimal, lowerHex, upperHex}, {lowerWords, upperWords, mixedWords}} {
		for n := len(names); n >= max(minNames, len(names)/16); n /= 2 {
			if r, ok := fit(folder, names[len(names)-n:], alphabets); ok {
				return r, true
			}
		}
	}
	return ruler{}, false
}

func fit(folder string, names []string, alphabets []string) (ruler, bool) {
	first, last := names[0], names[len(names)-1]
	differ := len(commonPrefix(first, last))
	start, sc := fitTime(len(folder), differ, first, last)
	for i := 0; sc == nil && i < len(alphabets); i++ {
		start, sc = fitDigits(len(folder), differ, names, alphabets[i])
	}
	if sc == nil {
		return ruler{}, false
	}
	r := ruler{head: last[:start], scale: sc, origin: sc.value(last[start:])}
	r.spacing = (r.origin - sc.value(first[start:])) / float64(len(names)-1)
	return r, r.spacing > 0
}

// name returns a name at some distance after the last one seen. Its "~" keeps it from being that of a folder: asked
// to start after "id=7", SeaweedFS leaves out "id=7/" too.
func (r ruler) name(distance float64) string { return r.head + r.scale.text(r.origin+distance) + "~" }

// reaches reports whether a bound lies on the ruler, and not after all of it.
func (r ruler) reaches(bound string) bool {
	return strings.HasPrefix(bound, r.head) && !strings.HasSuffix(bound, top)
}

// distanceTo returns how far names can go on before a bound, and whether they are likely to go that far.
func (r ruler) distanceTo(bound string) (float64, bool) {
	if r.reaches(bound) {
		return r.scale.value(bound[len(r.head):]) - r.origin, true
	}
	end, likely := r.scale.end(r.origin)
	return end - r.origin, likely && (end-r.origin)/r.spacing < maxRandomNames
}

// Alphabets, each in byte order.
const (
	decimal    = "0123456789"
	lowerHex   = decimal + "abcdef"
	upperHex   = decimal + "ABCDEF"
	lowerWords = lowerHex + "ghijklmnopqrstuvwxyz"
	upperWords = upperHex + "GHIJKLMNOPQRSTUVWXYZ"
	mixedWords = upperWords + "abcdefghijklmnopqrstuvwxyz"
)

// digits is a scale of numbers with a fixed width. Shorter ones count as padded on the right, which is how they sort.
type digits struct {
	alphabet string
	width    int
}

// fitDigits finds the run of an alphabet's characters around the position at which names start to differ.
func fitDigits(from, differ int, names []string, alphabet string) (int, scale) {
	widest := int(52 / math.Log2(float64(len(alphabet)))) // that a float64 holds exactly
	start, last := differ, names[len(names)-1]
	for start > max(from, differ-widest+4) && strings.IndexByte(alphabet, last[start-1]) >= 0 {
		start--
	}
	width := 0
	for _, name := range names {
		end := differ
		for end < min(len(name), start+widest) && strings.IndexByte(alphabet, name[end]) >= 0 {
			end++
		}
		// A run that stops at once on some other letter is not of this alphabet.
		if end < min(len(name), differ+3) && strings.IndexByte(mixedWords, name[end]) >= 0 {
			return 0, nil
		}
		width = max(width, end-start)
	}
	if start+width == differ || strings.IndexByte(alphabet, last[differ]) < 0 ||
		len(alphabet) <= len(lowerHex) && !startsRun(names[0], start, alphabet) {
		return 0, nil
	}
	return start, digits{alphabet, width}
}

func startsRun(name string, start int, alphabet string) bool {
	return start < len(name) && strings.IndexByte(alphabet, name[start]) >= 0
}

func (d digits) value(text string) float64 {
	value, ended := 0.0, false
	for i := range d.width {
		digit := -1
		if !ended && i < len(text) {
			digit = strings.IndexByte(d.alphabet, text[i])
		}
		ended = digit < 0
		value = value*float64(len(d.alphabet)) + float64(max(digit, 0))
	}
	return value
}

func (d digits) text(value float64) string {
	end, _ := d.end(0)
	n, base := uint64(min(math.Round(value), end)), uint64(len(d.alphabet))
	text := make([]byte, d.width)
	for i := d.width - 1; i >= 0; i-- {
		text[i], n = d.alphabet[n%base], n/base
	}
	return string(text)
}

// end takes ids with letters to be random, and decimal ones to be counters, which stop anywhere.
func (d digits) end(float64) (float64, bool) {
	return math.Pow(float64(len(d.alphabet)), float64(d.width)) - 1, d.alphabet != decimal
}

// clock is a scale of seconds, written in a time layout. Read as digits, times would crowd into a small part of the line.
type clock string

var clocks = []clock{
	"20060102150405", "2006-01-02-15", "2006-01-02T15", "2006-01-02 15", "2006010215", "2006-01-02", "20060102",
}

// fitTime finds a time around the position at which two names start to differ.
func fitTime(from, differ int, first, last string) (int, scale) {
	for _, c := range clocks {
		for start := max(from, differ-len(c)+1); start <= differ; start++ {
			if start > from && strings.IndexByte(decimal, last[start-1]) >= 0 {
				continue
			}
			if c.value(last[start:]) > 0 && c.value(first[start:]) > 0 {
				return start, c
			}
		}
	}
	return 0, nil
}

func (c clock) value(text string) float64 {
	t, err := time.Parse(string(c), text[:min(len(c), len(text))])
	if err != nil || t.Year() > 2200 {
		return 0
	}
	return float64(t.Unix())
}

func (c clock) text(value float64) string { return time.Unix(int64(value), 0).UTC().Format(string(c)) }

// end is today in any time zone, unless the names are past that already. Writing may have stopped long before.
func (c clock) end(from float64) (float64, bool) {
	if today := float64(time.Now().Add(14 * time.Hour).Unix()); from < today {
		return today, false
	}
	return from + 100*365*24*3600, false
}
