package options

import "strings"

// Releases returns the releases of Hudi whose jars were read, oldest first.
func Releases() []string { return strings.Fields(header("releases")) }

// SourceRelease returns the version of the source that the options of Flink, Hudi Streamer and the clouds were read from.
func SourceRelease() string { return header("source") }

func header(name string) string {
	_, rest, _ := strings.Cut(hudiRows, "\n# "+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}
