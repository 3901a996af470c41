package metastore

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// unit is a field of a time.
type unit int

const (
	year unit = iota
	month
	day
	hour
	minute
	second
)

var (
	// letters are those of Java's date patterns, as Hudi's key generators take them.
	letters = map[string]unit{
		"yyyy": year, "uuuu": year, "yy": year, "MM": month, "M": month, "dd": day, "d": day,
		"HH": hour, "H": hour, "mm": minute, "m": minute, "ss": second, "s": second,
	}
	formatToken = regexp.MustCompile(`(?s)(?:^|/)(\w+)=|'([^']*)'|y+|u+|M+|d+|H+|m+|s+|.`)
)

// format says how a partition's values spell the time at which it starts.
type format struct {
	keys     []string // whose values it reads; nil for all
	pattern  *regexp.Regexp
	units    []unit // of the pattern's groups
	smallest unit
	length   time.Duration // of a partition; 0 for one of the smallest unit
}

// parseFormat reads yyyy-MM-dd/HH, which is looked for in all the values joined by slashes, or dt=yyyy-MM-dd/hr=HH.
func parseFormat(text string) (f format, err error) {
	tokens := formatToken.FindAllStringSubmatch(text, -1)
	digitsAt := func(i int) bool {
		if i < 0 || i >= len(tokens) {
			return false
		}
		_, field := letters[tokens[i][0]]
		return field || strings.Trim(tokens[i][0], "0123456789") == ""
	}
	var pattern strings.Builder
	for i, token := range tokens {
		whole, key := token[0], token[1]
		switch u, field := letters[whole]; {
		case key != "" && i > 0 && f.keys == nil:
			return f, errors.New("name every partition key in it, as in dt=yyyy-MM-dd/hr=HH, or none")
		case key != "":
			f.keys = append(f.keys, key)
			if i > 0 {
				pattern.WriteString("/")
			}
		case field:
			f.units = append(f.units, u)
			if u == year || len(whole) == 2 && (digitsAt(i-1) || digitsAt(i+1)) {
				fmt.Fprintf(&pattern, `(\d{%d})`, len(whole))
			} else {
				pattern.WriteString(`(\d\d?)`) // Hive drops the zero of an int key
			}
		case len(whole) > 1 && whole[0] == '\'':
			pattern.WriteString(regexp.QuoteMeta(token[2]))
		case strings.ContainsAny(strings.ToLower(whole), "abcdefghijklmnopqrstuvwxyz'%"):
			return f, errors.New("a time is spelt with yyyy, MM, dd, HH, mm and ss, in that letter case; put other letters in " +
				"quotes, as in yyyy-MM-dd'T'HH")
		default:
			pattern.WriteString(regexp.QuoteMeta(whole))
		}
	}
	wanted := []unit{year, month, day, hour, minute, second}[:min(len(f.units), 6)]
	if len(f.units) == 0 || !slices.Equal(slices.Sorted(slices.Values(f.units)), wanted) {
		return f, errors.New("it needs each of yyyy, MM (month), dd, HH and mm (minute) once, down to the smallest that it has")
	}
	f.smallest = min(slices.Max(f.units), minute)
	if f.keys == nil {
		f.pattern, err = regexp.Compile(`(?:^|/)` + pattern.String() + `(?:/|$)`)
	} else {
		f.pattern, err = regexp.Compile(`^` + pattern.String() + `$`)
	}
	return f, err
}

// read returns the time that a partition covers.
func (f format) read(p partition) (span, bool) {
	match := f.pattern.FindStringSubmatch(strings.Join(f.values(p), "/"))
	if match == nil {
		return span{}, false
	}
	n := [...]int{month: 1, day: 1, second: 0}
	for i, u := range f.units {
		n[u], _ = strconv.Atoi(match[i+1]) // they are digits
		if u == year && len(match[i+1]) == 2 {
			n[u] += 2000
		}
	}
	t := time.Date(n[year], time.Month(n[month]), n[day], n[hour], n[minute], n[second], 0, time.UTC)
	valid := n == [...]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()}
	return f.from(t), valid
}

func (f format) values(p partition) (values []string) {
	if f.keys == nil {
		for _, kv := range p {
			values = append(values, strings.TrimSpace(kv.value))
		}
	}
	for _, key := range f.keys {
		at := slices.IndexFunc(p, func(kv keyValue) bool { return strings.EqualFold(kv.key, key) })
		if at < 0 {
			return nil
		}
		values = append(values, strings.TrimSpace(p[at].value))
	}
	return values
}

// from returns the span of the partition that starts at t.
func (f format) from(t time.Time) span {
	end := t.Add(f.length)
	if f.length == 0 {
		end = [...]time.Time{t.AddDate(1, 0, 0), t.AddDate(0, 1, 0), t.AddDate(0, 0, 1), t.Add(time.Hour), t.Add(time.Minute)}[f.smallest]
	}
	return span{t.Unix(), end.Unix()}
}
