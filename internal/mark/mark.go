// Package mark labels the names inside a text, so that masking can later keep each or put a stand-in in its place.
//
// Searching a finished sentence for names cannot be exact: a column may be called "table", and a partition "1". So
// whoever puts a name into a report's text marks it, and only package masking turns marked text into plain text.
package mark

import "strings"

// Kind is the sort of name.
type Kind byte

// The kinds.
const (
	KindName       Kind = 'n' // of a table, database, host or user
	KindTitle      Kind = 't' // an application's name, which is free text
	KindColumn     Kind = 'c'
	KindPartition  Kind = 'p'
	KindFileID     Kind = 'i'
	KindPath       Kind = 'f' // relative to the table
	KindLocation   Kind = 'l' // an absolute path or a URL
	KindCheckpoint Kind = 'k'
	KindIndex      Kind = 'x' // a partition of the metadata table
	KindSetting    Kind = 's' // the value of a config key; see Setting
	KindMessage    Kind = 'm' // of an exception
)

// A marked name is open, its kind, its text and shut. Both are noncharacters, which Unicode keeps for such use.
const (
	open = "\uFDD0"
	shut = "\uFDD1"
)

var defuse = strings.NewReplacer(open, "\uFFFD", shut, "\uFFFD")

// As marks a name of the given kind.
func As(kind Kind, name string) string {
	if strings.Contains(name, open[:2]) {
		name = defuse.Replace(name)
	}
	return open + string(rune(kind)) + name + shut
}

// Name marks the name of a table, database, host or user.
func Name(name string) string { return As(KindName, name) }

// Title marks an application's name.
func Title(name string) string { return As(KindTitle, name) }

// Column marks a column's name.
func Column(name string) string { return As(KindColumn, name) }

// Partition marks a partition's path.
func Partition(path string) string { return As(KindPartition, path) }

// FileID marks a file group's id.
func FileID(id string) string { return As(KindFileID, id) }

// Path marks a path inside the table.
func Path(path string) string { return As(KindPath, path) }

// Location marks an absolute path or a URL.
func Location(url string) string { return As(KindLocation, url) }

// Checkpoint marks a place in a streaming source.
func Checkpoint(value string) string { return As(KindCheckpoint, value) }

// Index marks a partition of the metadata table.
func Index(name string) string { return As(KindIndex, name) }

// Setting marks a config value, which is masked by the rules for its key. The text is "key=value".
func Setting(key, value string) string { return As(KindSetting, key+"="+value) }

// Message marks the text of an exception, which may quote anything.
func Message(text string) string { return As(KindMessage, text) }

// Each marks every name of a list. The result is never nil.
func Each(names []string, as func(string) string) []string {
	marked := make([]string, len(names))
	for i, name := range names {
		marked[i] = as(name)
	}
	return marked
}

// Resolve replaces each marked name in text with what replace makes of it.
func Resolve(text string, replace func(Kind, string) string) string {
	var plain strings.Builder
	for {
		before, rest, found := strings.Cut(text, open)
		if !found && plain.Len() == 0 {
			return text
		}
		plain.WriteString(before)
		name, after, _ := strings.Cut(rest, shut)
		if name == "" {
			return plain.String()
		}
		plain.WriteString(replace(Kind(name[0]), name[1:]))
		text = after
	}
}
