package main

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/hudi/options"
)

// declaration is a row that Row.java printed.
type declaration struct{ owner, key, kind, fallback, choices, older, since, deprecated string }

func (in inputs) declarations(file string, text entries) (all []declaration) {
	for _, r := range in.rows(file, "option") {
		d := declaration{r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]}
		if d.key == "" { // it is named by a constant of Flink's
			continue
		}
		d.kind = string(typeOf(d))
		all = append(all, d)
		for key := range strings.SplitSeq(strings.TrimSuffix(d.key+","+d.older, ","), ",") {
			text.addKey(key)
		}
	}
	return all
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

func typeOf(d declaration) options.Type {
	if d.choices != "" {
		return options.Choice
	}
	if kind, ok := declaredTypes[strings.ToLower(d.kind)]; ok {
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

// releaseRange is a declaration and the releases, one after the other, that have it.
type releaseRange struct {
	declaration
	first, last string
}

// distinct keeps one of the declarations that differ only in their class, since many classes refer to another's option.
func distinct(all []declaration) []declaration {
	rank := func(d declaration) int {
		return slices.Index([]options.Engine{options.AnyEngine, options.Spark, options.Streamer, options.Connect}, engineOf(d.owner))
	}
	slices.SortFunc(all, func(a, b declaration) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a.owner, b.owner)) })
	seen := map[declaration]bool{}
	return slices.DeleteFunc(all, func(d declaration) bool {
		if engineOf(d.owner) == options.Flink {
			d.owner = string(options.Flink)
		} else {
			d.owner = ""
		}
		repeated := seen[d]
		seen[d] = true
		return repeated
	})
}

func hudiOptions(in inputs, text entries) []byte {
	var all []releaseRange
	inJars := map[string]bool{}
	for i, release := range in.releases {
		for _, d := range distinct(in.declarations("hudi-"+release, text)) {
			inJars[d.key] = true
			at := slices.IndexFunc(all, func(s releaseRange) bool { return s.declaration == d && i > 0 && s.last == in.releases[i-1] })
			if at < 0 {
				at, all = len(all), append(all, releaseRange{declaration: d, first: release})
			}
			all[at].last = release
		}
	}
	for _, d := range distinct(in.declarations("source", text)) {
		if !inJars[d.key] || engineOf(d.owner) == options.Flink {
			all = append(all, releaseRange{d, in.sourceRelease, in.sourceRelease})
		}
	}
	slices.SortStableFunc(all, func(a, b releaseRange) int { return strings.Compare(a.key, b.key) })
	out := bytes.NewBufferString(generated)
	fmt.Fprintf(out, "# releases %s\n# source %s\n", strings.Join(in.releases, " "), in.sourceRelease)
	out.WriteString("# key, engine, type, older spellings, choices, =default, " +
		"first release, last release, since, deprecated after, class\n")
	for _, s := range all {
		class := strings.TrimSuffix(path.Ext(s.owner)[1:], "$")
		writeRow(out, s.key, string(engineOf(s.owner)), s.kind, s.older, s.choices, s.fallback,
			s.first, s.last, s.since, s.deprecated, class)
	}
	return out.Bytes()
}

func engineOptions(in inputs, text entries) []byte {
	var rows [][]string
	for _, engine := range []options.Engine{options.Spark, options.Flink, options.Hadoop} {
		for _, d := range in.declarations(string(engine), text) {
			rows = append(rows, []string{d.key, string(engine), d.kind, d.older, d.choices})
		}
	}
	slices.SortFunc(rows, slices.Compare)
	out := bytes.NewBufferString(generated + "# key, engine, type, older spellings, choices\n")
	for _, row := range slices.CompactFunc(rows, slices.Equal) {
		writeRow(out, row...)
	}
	return out.Bytes()
}

const generated = "# Generated by scripts/known/update.sh. Do not edit.\n"

func writeRow(out *bytes.Buffer, cells ...string) {
	for _, cell := range cells {
		if strings.ContainsAny(cell, "\t\n") {
			check(fmt.Errorf("the option %s has a tab or a line break in %q", cells[0], cell))
		}
	}
	out.WriteString(strings.TrimRight(strings.Join(cells, "\t"), "\t") + "\n")
}
