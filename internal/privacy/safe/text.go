// Package safe builds the text of reports and errors, in which nothing is safe to post until it is declared so.
//
// A Text is the program's own words, with every string that came from outside marked as what it is: a column, a path,
// an exception's message. Only package policy turns it into plain text, and gives each the form that the reader may
// see. Searching a finished sentence could not do that, since a column may be called "table" and a partition "1".
//
// A constant is a Text by itself, and two of them are joined with "+". A string in a variable becomes one only through
// a function of this package. Whatever is passed on undeclared is shown to the table's owner, and never posted. The
// design is that of github.com/cockroachdb/redact, with kinds in the place of its one sort of unsafe text.
package safe

import "strings"

// Text is text whose unsafe parts are marked. A test refuses the conversion of anything but a constant to it.
type Text string

// Kind is the sort of an unsafe part.
type Kind byte

// The kinds.
const (
	KindUndeclared Kind = 'u'
	KindName       Kind = 'n'
	KindTitle      Kind = 't'
	KindID         Kind = 'd'
	KindColumn     Kind = 'c'
	KindPartition  Kind = 'p'
	KindFileID     Kind = 'i'
	KindPath       Kind = 'f'
	KindLocation   Kind = 'l'
	KindCheckpoint Kind = 'k'
	KindIndex      Kind = 'x'
	KindKey        Kind = 'y'
	KindSetting    Kind = 's'
	KindWord       Kind = 'w'
	KindVersion    Kind = 'v'
	KindMessage    Kind = 'm'
	KindInstant    Kind = 'I'
	KindCallSite   Kind = 'a'
	KindArtifact   Kind = 'j'
	KindClass      Kind = 'C'
	KindShortClass Kind = 'S'
	KindShortFrame Kind = 'R'
)

// An unsafe part is open, its kind, its text and shut. All three marks are noncharacters, which Unicode keeps for such use.
const (
	open = "\uFDD0"
	shut = "\uFDD1"
	seal = "\uFDD2"
)

var defuse = strings.NewReplacer(open, "\uFFFD", shut, "\uFFFD", seal, "\uFFFD")

// As marks a string of the given kind.
func As(kind Kind, text string) Text {
	if strings.Contains(text, open[:2]) {
		text = defuse.Replace(text)
	}
	return Text(open + string(rune(kind)) + text + shut)
}

// Resolve returns the text with each unsafe part as replace gives it.
func (t Text) Resolve(replace func(Kind, string) string) string {
	var plain strings.Builder
	for text := string(t); ; {
		before, rest, found := strings.Cut(text, open)
		if !found && plain.Len() == 0 {
			return text
		}
		plain.WriteString(before)
		part, after, _ := strings.Cut(rest, shut)
		if part == "" {
			return plain.String()
		}
		plain.WriteString(replace(Kind(part[0]), part[1:]))
		text = after
	}
}

// Unmasked returns the text with its unsafe parts as they came.
func (t Text) Unmasked() string { return t.Resolve(func(_ Kind, part string) string { return part }) }

// Redacted returns the text without its unsafe parts, for where nothing can mask it later.
func (t Text) Redacted() Text {
	return Text(t.Resolve(func(Kind, string) string { return "<hidden>" }))
}

// Sealed returns the text for a field of a raw report, which the public API makes a plain string.
func (t Text) Sealed() string {
	if t == "" {
		return ""
	}
	return seal + string(t)
}

// SealEach returns each text sealed.
func SealEach(texts []Text) []string {
	sealed := make([]string, len(texts))
	for i, text := range texts {
		sealed[i] = text.Sealed()
	}
	return sealed
}

// Unseal undoes Sealed. It reports false for a string that never was a Text.
func Unseal(field string) (Text, bool) {
	text, ok := strings.CutPrefix(field, seal)
	if !ok {
		return "", false
	}
	return Text(text), true
}

// Escaped returns the text as a string of another language has to spell it. The marks stay, so escape is for punctuation alone.
func (t Text) Escaped(escape *strings.Replacer) Text { return Text(escape.Replace(string(t))) }

// AlreadyMasked declares text that masking has made before, such as a reason in a bundle.
func AlreadyMasked(text string) Text { return Text(defuse.Replace(text)) }

// Join is strings.Join.
func Join(texts []Text, separator Text) Text {
	var joined strings.Builder
	for i, text := range texts {
		if i > 0 {
			joined.WriteString(string(separator))
		}
		joined.WriteString(string(text))
	}
	return Text(joined.String())
}

// Each declares every string of a list. The result is never nil.
func Each(texts []string, as func(string) Text) []Text {
	declared := make([]Text, len(texts))
	for i, text := range texts {
		declared[i] = as(text)
	}
	return declared
}
