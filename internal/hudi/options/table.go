package options

import (
	_ "embed"
	"iter"
	"slices"
	"sort"
	"strings"
)

var (
	//go:embed hudi.tsv
	hudiRows string
	//go:embed engines.tsv
	engineRows string
	//go:embed classes.tsv
	classRows string
)

// The tables.
var (
	Hudi    = &Table{hudiRows}
	Engines = &Table{engineRows} // Spark's, Flink's and Hadoop's own, in one release of each
)

// Table is a list of options. Its lines are sorted by key, and are searched where they lie in the binary.
type Table struct{ text string }

// SeeKey stands in place of the engine in the row of an older spelling. The option's key follows it.
const SeeKey = ">"

const columns = 15

func cells(row string) (all [columns]string) {
	for i := 0; row != ""; i++ {
		all[i], row, _ = strings.Cut(row, "\t")
	}
	return all
}

func rows(text string) iter.Seq[[columns]string] {
	return func(yield func([columns]string) bool) {
		for line := range strings.Lines(text) {
			if line[0] != '#' && !yield(cells(strings.TrimRight(line, "\r\n"))) {
				return
			}
		}
	}
}

// rowsOf returns the rows that start with a key.
func (t *Table) rowsOf(key string) (found [][columns]string) {
	from := func(at int) string { return t.text[strings.LastIndexByte(t.text[:at], '\n')+1:] }
	at := sort.Search(len(t.text), func(at int) bool {
		first, _, _ := strings.Cut(from(at), "\t")
		return first[0] != '#' && first >= key
	})
	for c := range rows(t.text[at:]) {
		if c[0] != key {
			break
		}
		found = append(found, c)
	}
	return found
}

func list(cell string) []string {
	if cell == "" {
		return nil
	}
	return strings.Split(cell, ",")
}

func parse(c [columns]string) Option {
	o := Option{
		Key: c[0], Engine: Engine(c[1]), Type: Type(c[2]), Older: list(c[3]), Choices: list(c[4]), First: c[6], Last: c[7], Since: c[8],
		DeprecatedAfter: c[9], Class: c[10], Unit: Unit(c[11]), Traits: parseTraits(c[12]), Successor: c[14],
	}
	if value, ok := strings.CutPrefix(c[5], "="); ok {
		o.Default, o.HasDefault = value, true
	}
	o.SparkDefault = strings.TrimPrefix(c[13], "=")
	return o
}

// Find returns the options that have the key as an older spelling, and then those that have it as their own.
func (t *Table) Find(key string) (found []Option) {
	for _, c := range t.rowsOf(key) {
		if c[1] != SeeKey {
			found = append(found, parse(c))
			continue
		}
		for _, newer := range t.rowsOf(c[2]) {
			if slices.Contains(list(newer[3]), key) {
				found = append(found, parse(newer))
			}
		}
	}
	return found
}

// All yields the options by key, and those of one key oldest first.
func (t *Table) All() iter.Seq[Option] {
	return func(yield func(Option) bool) {
		for c := range rows(t.text) {
			if c[1] != SeeKey && !yield(parse(c)) {
				return
			}
		}
	}
}

// Keys returns every spelling of every option, in order.
func (t *Table) Keys() (keys []string) {
	for line := range strings.Lines(t.text) {
		if line[0] != '#' {
			keys = append(keys, line[:strings.IndexByte(line, '\t')])
		}
	}
	return slices.Compact(keys)
}

// Classes returns those of Hudi's classes in one of Releases that an option may name: key generators, payloads, lock providers
// and their like.
func Classes(release string) (names []string) {
	for c := range rows(classRows) {
		if (Option{First: c[1], Last: c[2]}).IsIn(release) {
			names = append(names, c[0])
		}
	}
	return names
}
