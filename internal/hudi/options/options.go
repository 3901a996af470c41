// Package options is the table of the options that Hudi declares in each release, and of those that Spark, Flink and
// Hadoop declare. scripts/known/update.sh generates it from their jars, and from Hudi's source for the modules that are
// not in its Spark bundle. A table is indexed when it is first asked.
//
// A few keys are read without being declared. Package known has those too, without their types.
package options

import (
	_ "embed"
	"iter"
	"strings"
	"sync"
)

// Option is one declaration of a key. A key has several if it changed between releases, if Flink has its own, or if two
// classes disagree on it.
type Option struct {
	Key     string
	Engine  Engine
	Type    Type
	Older   []string // other spellings that are still read
	Choices []string // for the type Choice

	// The rest is known only for Hudi's options.

	Default    string
	HasDefault bool // false too if it is worked out when the job runs
	// First and Last are the oldest and newest releases that have this declaration. Both are the version of Hudi's source
	// for an option that is in no jar.
	First, Last string
	// Since and DeprecatedAfter are the releases that Hudi itself names, if it does.
	Since, DeprecatedAfter string
	Class                  string // that declares it, as HoodieTableConfig for a property of the table
}

// Engine is who reads an option.
type Engine string

// The engines.
const (
	AnyEngine Engine = "any"
	Spark     Engine = "spark"
	Flink     Engine = "flink"
	Streamer  Engine = "streamer"
	Connect   Engine = "connect" // Kafka Connect
	Hadoop    Engine = "hadoop"
)

// Type is the declared type of a value. Where a string is declared, it is the type of the default.
type Type string

// The types.
const (
	Boolean  Type = "boolean"
	Integer  Type = "integer"
	Number   Type = "number"
	Duration Type = "duration"
	Size     Type = "size"
	Choice   Type = "choice"
	Class    Type = "class"
	List     Type = "list"
	Text     Type = "text"
)

var (
	//go:embed hudi.tsv
	hudiRows string
	//go:embed engines.tsv
	engineRows string
)

// The tables.
var (
	Hudi    = newTable(hudiRows)
	Engines = newTable(engineRows) // Spark's, Flink's and Hadoop's own, in one release of each
)

// Table is a list of options.
type Table struct {
	text  string
	byKey func() map[string][]string
}

func newTable(text string) *Table {
	t := &Table{text: text}
	t.byKey = sync.OnceValue(t.index)
	return t
}

func (t *Table) rows(yield func(string) bool) {
	for line := range strings.Lines(t.text) {
		if line[0] != '#' && !yield(strings.TrimRight(line, "\r\n")) {
			return
		}
	}
}

const columns = 11

func cells(row string) (all [columns]string) {
	for i := 0; row != ""; i++ {
		all[i], row, _ = strings.Cut(row, "\t")
	}
	return all
}

func (t *Table) index() map[string][]string {
	byKey := make(map[string][]string, strings.Count(t.text, "\n"))
	for row := range t.rows {
		c := cells(row)
		byKey[c[0]] = append(byKey[c[0]], row)
		for _, older := range list(c[3]) {
			byKey[older] = append(byKey[older], row)
		}
	}
	return byKey
}

func list(cell string) []string {
	if cell == "" {
		return nil
	}
	return strings.Split(cell, ",")
}

func parse(row string) Option {
	c := cells(row)
	o := Option{
		Key: c[0], Engine: Engine(c[1]), Type: Type(c[2]), Older: list(c[3]), Choices: list(c[4]),
		First: c[6], Last: c[7], Since: c[8], DeprecatedAfter: c[9], Class: c[10],
	}
	if value, ok := strings.CutPrefix(c[5], "="); ok {
		o.Default, o.HasDefault = value, true
	}
	return o
}

// Find returns the options that have the key as their own or as an older spelling.
func (t *Table) Find(key string) (found []Option) {
	for _, row := range t.byKey()[key] {
		found = append(found, parse(row))
	}
	return found
}

// All yields the options by key, and those of one key oldest first.
func (t *Table) All() iter.Seq[Option] {
	return func(yield func(Option) bool) {
		t.rows(func(row string) bool { return yield(parse(row)) })
	}
}
