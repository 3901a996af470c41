package safe

import (
	"strings"
	"time"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/privacy/shape"
)

// Undeclared is a string of which nothing is known. The table's owner sees it, and what is posted has a stand-in.
func Undeclared(text string) Text { return As(KindUndeclared, text) }

// Name is that of a table, database, host or user.
func Name(name string) Text { return As(KindName, name) }

// Title is an application's name, which is free text.
func Title(name string) Text { return As(KindTitle, name) }

// ID is that of an application, an attempt or an executor, which the engine made up or the job chose.
func ID(id string) Text { return As(KindID, id) }

// Column is a column's name, or a dotted path to a nested one.
func Column(name string) Text { return As(KindColumn, name) }

// Partition is a partition's path.
func Partition(path string) Text { return As(KindPartition, path) }

// FileID is a file group's id.
func FileID(id string) Text { return As(KindFileID, id) }

// Path is a path inside the table.
func Path(path string) Text { return As(KindPath, path) }

// Location is an absolute path or a URL.
func Location(url string) Text { return As(KindLocation, url) }

// Checkpoint is a place in a streaming source.
func Checkpoint(value string) Text { return As(KindCheckpoint, value) }

// Index is a partition of the metadata table.
func Index(name string) Text { return As(KindIndex, name) }

// Key is the key of an option, which is posted if a library knows it.
func Key(key string) Text { return As(KindKey, key) }

// Setting is the value of an option, which is masked by the rules for its key.
func Setting(key, value string) Text { return As(KindSetting, key+"="+value) }

// Word is what should be one of a library's constants, such as an operation or a state. It is posted if it is.
func Word(word string) Text { return As(KindWord, word) }

// Version is that of a library, in which a vendor or a user may have put a name.
func Version(version string) Text { return As(KindVersion, version) }

// Artifact is the name of a jar, without its version.
func Artifact(name string) Text { return As(KindArtifact, name) }

// Message is the text of an exception, which may quote anything.
func Message(text string) Text { return As(KindMessage, text) }

// Class is the full name of a class.
func Class(name string) Text { return As(KindClass, name) }

// ShortClass is Class, shown without its package.
func ShortClass(name string) Text { return As(KindShortClass, name) }

// ShortFrame is a line of a stack trace, as "a.b.C.method(C.java:12)". It is shown without its package.
func ShortFrame(frame string) Text { return As(KindShortFrame, frame) }

// CallSite is the name of a Spark stage, as "collect at Job.scala:12".
func CallSite(name string) Text { return As(KindCallSite, name) }

// Instant is the time of an instant, or empty. One that is not a time may be any number from the name of a foreign file.
func Instant(text string) Text {
	const seconds, longest = "20060102150405", 26 // with two of the metadata table's suffixes, and room for a third
	_, err := time.Parse(seconds, text[:min(len(text), len(seconds))])
	if text == "" || err == nil && len(text) <= longest && strings.HasPrefix(text, "20") && strings.Trim(text, "0123456789") == "" {
		return Text(text)
	}
	return As(KindInstant, text)
}

// Shape is a value by its shape alone.
func Shape(value string) Text { return Text(shape.Of(value)) }

// Bytes is human.Bytes.
func Bytes(n int64) Text { return Text(human.Bytes(n)) }

// Count is human.Count.
func Count[N int | int64](n N) Text { return Text(human.Count(n)) }

// Plural is human.Plural.
func Plural[N int | int64](n N, noun Text) Text { return Text(human.Plural(n, string(noun))) }

// Percent is human.Percent.
func Percent(share float64) Text { return Text(human.Percent(share)) }

// Duration is human.Duration.
func Duration(d time.Duration) Text { return Text(human.Duration(d)) }

// Time writes a time in UTC, as RFC 3339 does.
func Time(t time.Time) Text { return Text(t.UTC().Format(time.RFC3339)) }
