// Package mark labels the names inside a plain string, as package safe does inside a Text. Whatever is not marked is
// taken to be safe, so only the remedies use it.
package mark

import "hudidoctor/internal/privacy/safe"

// Name marks the name of a table, database, host or user.
func Name(name string) string { return string(safe.Name(name)) }

// Title marks an application's name.
func Title(name string) string { return string(safe.Title(name)) }

// Column marks a column's name.
func Column(name string) string { return string(safe.Column(name)) }

// Partition marks a partition's path.
func Partition(path string) string { return string(safe.Partition(path)) }

// FileID marks a file group's id.
func FileID(id string) string { return string(safe.FileID(id)) }

// Path marks a path inside the table.
func Path(path string) string { return string(safe.Path(path)) }

// Location marks an absolute path or a URL.
func Location(url string) string { return string(safe.Location(url)) }

// Checkpoint marks a place in a streaming source.
func Checkpoint(value string) string { return string(safe.Checkpoint(value)) }

// Index marks a partition of the metadata table.
func Index(name string) string { return string(safe.Index(name)) }

// Setting marks a config value, which is masked by the rules for its key.
func Setting(key, value string) string { return string(safe.Setting(key, value)) }

// Message marks the text of an exception, which may quote anything.
func Message(text string) string { return string(safe.Message(text)) }

// Each marks every name of a list. The result is never nil.
func Each(names []string, as func(string) string) []string {
	marked := make([]string, len(names))
	for i, name := range names {
		marked[i] = as(name)
	}
	return marked
}
