package remedy

import (
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/privacy/safe"
)

// setting is one option of a session.
type setting struct {
	key   string
	value safe.Text
	plain bool // SQL's SET takes it without quotes
	asked bool // the value says what to fill in
}

// settings are in the order in which they are printed.
type settings []setting

var (
	plainValue = regexp.MustCompile(`^[\w.,:/@+=$-]+$`)
	// The form of a switch or a number.
	keyword = regexp.MustCompile(`^(?i:true|false)$|^\d{1,12}$`)
)

// fixed sets a value that this package chose.
func (s *settings) fixed(key string, value safe.Text) {
	s.put(setting{key: key, value: value, plain: true})
}

func (s *settings) ask(key string, what safe.Text) {
	s.put(setting{key: key, value: ask(what), asked: true})
}

// copy sets a value from the table or the writer, unless it is empty. One that a saved report has masked is asked for.
func (s *settings) copy(key, value string, as func(string) safe.Text) {
	switch {
	case value == "":
	case value == "<masked>":
		s.ask(key, "value in the writers' options")
	case as != nil:
		s.put(setting{key: key, value: as(value), plain: plainValue.MatchString(value)})
	case keyword.MatchString(value), strings.HasPrefix(value, "org.apache.hudi."):
		s.copy(key, value, func(string) safe.Text { return safe.Setting(key, value) })
	default:
		s.copy(key, value, safe.Name)
	}
}

// choice sets one of Hudi's constants, if the value is among them.
func (s *settings) choice(key, value string, choices ...string) {
	value = strings.ToUpper(value)
	if slices.Contains(choices, value) {
		s.fixed(key, safe.Word(value))
	}
}

func (s *settings) put(next setting) {
	if at := slices.IndexFunc(*s, func(other setting) bool { return other.key == next.key }); at >= 0 {
		(*s)[at] = next
	} else {
		*s = append(*s, next)
	}
}

func (s *settings) drop(prefixes ...string) {
	*s = slices.DeleteFunc(*s, func(one setting) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(one.key, prefix) })
	})
}

func columnList(names string) safe.Text {
	return safe.Join(safe.Each(splitList(names), safe.Column), ",")
}
