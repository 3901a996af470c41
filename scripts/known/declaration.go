package main

import (
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/hudi/options"
)

// declaration is an option as one class of one release declares it.
type declaration struct {
	row
	owner, field string
}

// row is what the table keeps of a declaration. Defaults start with "=", and one that source does not show is "?".
type row struct {
	key, older, choices, fallback, built, since, deprecated, class, successor string

	engine options.Engine
	kind   options.Type
	unit   options.Unit
	traits options.Traits
}

func (r row) spellings() []string {
	return strings.Split(strings.TrimSuffix(r.key+","+r.older, ","), ",")
}

// declarations reads what Row.java printed.
func (in inputs) declarations(file string) (all []declaration) {
	for _, c := range in.rows(file, "option") {
		d := declaration{row{key: c[1], fallback: c[3], choices: c[4], older: c[5], since: c[6], deprecated: c[7]}, c[0], c[8]}
		if d.key == "" { // it is named by a constant of Flink's
			continue
		}
		d.choices = strings.Join(slices.Sorted(strings.SplitSeq(d.choices, ",")), ",")
		d.engine, d.class, d.kind = engineOf(d.owner), shortName(d.owner), typeOf(d, c[2])
		d.unit = unitOf(d.row, c[9])
		if c[10] != d.fallback {
			d.built = c[10]
		}
		all = append(all, d)
	}
	return all
}

func shortName(class string) string {
	return strings.TrimSuffix(class[strings.LastIndexByte(class, '.')+1:], "$")
}

var declaredTypes = map[string]options.Type{
	"boolean": options.Boolean, "int": options.Integer, "integer": options.Integer, "long": options.Integer,
	"double": options.Number, "float": options.Number, "duration": options.Duration, "memorysize": options.Size, "list": options.List,
}

// defaultTypes tell the type of an option that is declared as a string, as most of Hudi's and all of Hadoop's are.
var defaultTypes = []struct {
	form *regexp.Regexp
	kind options.Type
}{
	{regexp.MustCompile(`^=(?i:true|false)$`), options.Boolean},
	{regexp.MustCompile(`^=-?\d+$`), options.Integer},
	{regexp.MustCompile(`^=-?\d*\.\d+(E-?\d+)?f?$`), options.Number},
	{regexp.MustCompile(`^=\d+(ms|s|m|h|d)$`), options.Duration},
	{regexp.MustCompile(`^=\d+(?i:[kmg]b?)$`), options.Size},
	{regexp.MustCompile(`^=([a-z]\w*\.){2,}[A-Z][\w$]*$`), options.Class},
}

func typeOf(d declaration, declared string) options.Type {
	if d.choices != "" {
		return options.Choice
	}
	if kind, ok := declaredTypes[strings.ToLower(declared)]; ok {
		return kind
	}
	for _, t := range defaultTypes {
		if t.form.MatchString(d.fallback) {
			return t.kind
		}
	}
	return options.Text
}

// engineOf tells by the class that declares an option who reads it.
func engineOf(owner string) options.Engine {
	switch inHudi := strings.TrimPrefix(owner, "org.apache.hudi."); strings.Split(inHudi, ".")[0] {
	case inHudi:
		return options.Spark
	case "configuration", "schema":
		return options.Flink
	case "utilities":
		return options.Streamer
	case "connect":
		return options.Connect
	}
	if strings.HasPrefix(owner, "org.apache.hudi.table.catalog.") {
		return options.Flink
	}
	return options.AnyEngine
}

// unitWords tell a unit by the key, or failing that by the description. The first that matches counts.
var unitWords = []struct {
	key, description *regexp.Regexp
	unit             options.Unit
}{
	{regexp.MustCompile(`(?i)[._]mb$|inmb$`), regexp.MustCompile(`(?i)\bin (MB|megabytes)\b`), options.Megabytes},
	{regexp.MustCompile(`(?i)bytes$`), regexp.MustCompile(`(?i)\bin bytes\b`), options.Bytes},
	{regexp.MustCompile(`[._]ms($|[._])|Ms$|millis$`), regexp.MustCompile(`(?i)\bin (ms|millis\w*)\b`), options.Milliseconds},
	{regexp.MustCompile(`(?i)[._]sec(ond)?s$|seconds$`), regexp.MustCompile(`(?i)\bin seconds\b`), options.Seconds},
	{regexp.MustCompile(`[._]min(ute)?s$`), regexp.MustCompile(`(?i)\bin minutes\b`), options.Minutes},
	{regexp.MustCompile(`[._]hours($|\.)`), regexp.MustCompile(`(?i)\bin hours\b`), options.Hours},
}

var (
	sizeKey     = regexp.MustCompile(`(size|limit|memory)$`)
	sevenDigits = regexp.MustCompile(`^=\d{7,}$`)
	megabytes   = regexp.MustCompile(`\d ?[MG]B`)
)

func unitOf(r row, description string) options.Unit {
	for _, w := range unitWords {
		if w.key.MatchString(r.key) {
			return w.unit
		}
	}
	if sizeKey.MatchString(r.key) && sevenDigits.MatchString(r.fallback) && r.fallback != "=2147483647" {
		return options.Bytes
	}
	for _, w := range unitWords {
		if w.description.MatchString(description) {
			return w.unit
		}
	}
	if r.engine == options.Flink && sizeKey.MatchString(r.key) && megabytes.MatchString(description) {
		return options.Megabytes
	}
	return ""
}
