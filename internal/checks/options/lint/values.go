package lint

import (
	"cmp"
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
)

// Values finds the values that Hudi cannot read, or reads as something else.
func Values(t check.Table) check.Result {
	return run(t, func(j job) (all []mistake) {
		for _, e := range j.values() {
			o, found := j.option(name(e))
			if m, found := typeInSQL(e); found {
				all = append(all, m)
			}
			if !found || e.Unknown || isAlias(e) && e.Form != facts.FormCommand || strings.HasPrefix(e.Key, "spark.") {
				continue
			}
			if m, found := j.valueMistake(e, o); found {
				m.entry, m.unsure = e, m.unsure || o.Has(options.Unbundled)
				if m.value != "" {
					m.key = cmp.Or(facts.StreamerFlags[e.Key], e.Key)
				}
				if !j.matters(o.Key) && (m.harm == misread || j.copyOnWrite() && strings.Contains(o.Key, "compact")) {
					m.harm = ""
				}
				all = append(all, m)
			}
		}
		return all
	})
}

// values is entries, with each of the values among which a program chooses.
func (j job) values() (all []facts.Entry) {
	for _, e := range j.entries() {
		if !e.Unknown {
			all = append(all, e)
			continue
		}
		all = append(all, measure.Where(j.Writer.Set, func(other facts.Entry) bool { return other.Key == e.Key })...)
	}
	return all
}

// typeInSQL finds a table's type in other words than the two that CREATE TABLE takes.
func typeInSQL(e facts.Entry) (mistake, bool) {
	value := letters(e.Value)
	meant := map[string]string{"copyonwrite": "cow", "mergeonread": "mor"}[value]
	says := written(e) + " is " + word(e.Value) + ", but Spark SQL takes only `cow` or `mor`."
	return mistake{entry: e, kind: notAChoice, says: says, harm: fails, key: e.Name(), value: meant},
		e.Form == facts.FormTable && e.Key == "type" && meant != "" && !slices.Contains([]string{"COPY_ON_WRITE", "MERGE_ON_READ"}, e.Value)
}

func (j job) valueMistake(e facts.Entry, o options.Option) (mistake, bool) {
	value := bare(e.Value)
	if placeholder().MatchString(value) || value == "" && (e.From != facts.FromFile || e.Form == facts.FormCommand) {
		return mistake{}, false
	}
	var m mistake
	var found bool
	switch choices := j.choices(o, name(e)); {
	case e.Key == "--op" && len(choices) > 0: // which names a constant of WriteOperationType
		o.Traits |= options.ExactCase
		m, found = choice(e, o, measure.Each(choices, strings.ToUpper))
	case len(choices) > 0:
		m, found = choice(e, o, choices)
	case o.Type == options.Boolean:
		m, found = boolean(e, o)
	case o.Type == options.Integer, o.Type == options.Number:
		m, found = number(e, o)
	case o.Type == options.Class, namesClasses().MatchString(o.Key):
		m, found = j.class(e)
	case strings.HasSuffix(o.Key, "dateformat"):
		m, found = dateFormat(e)
	case !plainText().MatchString(o.Key):
		return m, false
	}
	if found {
		return m, true
	}
	return stray(e, o)
}

var (
	placeholder = text.Pattern(`\$\{|\{\{|^\$\w|^<.*>$|^\{\w*\}$|^%\w$|^\*+|^\.\.\.$`)
	// plainText matches the options whose text is a name or a format, and so has no quotes or comment of its own.
	plainText = text.Pattern(`(?i)(fields?|columns?|column\.list|format|name|table|database|db|timezone|mode|type|codec|topic|url|uris|` +
		`root|path|file|unit|instanttime)$`)
	comment  = text.Pattern(`\s+(#.*|(//|--)(\s.*)?)$`)
	inQuotes = text.Pattern(`^(?:"([^"]*)"|'([^']*)'|[“‘]([^“”‘’]*)[”’])[,;]?$`)
)

// peel returns a value as it was meant, and names what is around it.
func peel(value string) (meant string, around safe.Text) {
	meant = strings.Trim(value, " \t\r\n\u00a0\u200b\ufeff")
	if meant != value {
		around = space
	}
	if shorter := comment().ReplaceAllString(meant, ""); shorter != meant {
		meant, around = shorter, "the comment after"
	}
	if m := inQuotes().FindStringSubmatch(meant); m != nil {
		return strings.TrimSpace(m[1] + m[2] + m[3]), quotes
	}
	if shorter, ok := strings.CutSuffix(meant, ";"); ok && !strings.HasPrefix(meant, "jdbc:") { // whose settings may end so
		return shorter, "the semicolon after"
	}
	return meant, around
}

const space, quotes = "the space beside", "the quotes around"

func bare(value string) string {
	meant, _ := peel(value)
	return meant
}

// stray finds what Hudi takes for part of a value. It trims those of a properties file, and of Hudi Streamer's command.
func stray(e facts.Entry, o options.Option) (mistake, bool) {
	value := e.Value
	if slices.Contains([]facts.Form{facts.FormProperties, facts.FormCommand, facts.FormSparkConf, facts.FormSet}, e.Form) || e.Form == "" {
		value = strings.TrimSpace(value)
	}
	meant, around := peel(value)
	isList := strings.Contains(meant, ",") && around == space // whose items are trimmed
	if around == "" || isList || meant == "" && around != quotes {
		return mistake{}, false
	}
	m := mistake{kind: "stray characters", value: meant, harm: fails}
	m.says = "Hudi takes " + around + " the value of " + written(e) + " as part of it"
	switch {
	case o.Type == options.Boolean && !refusesJunk(o) && strings.EqualFold(meant, "true"):
		m.says, m.harm = m.says+", and so reads it as false", misread
	case o.Type == options.Boolean && !refusesJunk(o):
		m.harm = ""
	case o.Type == options.Number && around == space:
		return m, false // Java trims these
	case strings.HasSuffix(o.Key, "dateformat") && strings.Contains(o.Key, "input"):
		m.says += ", so no date fits the format"
	case strings.HasSuffix(o.Key, "dateformat"):
		m.says, m.harm = m.says+", and so of the name of each partition", misread
	case o.Type == options.Text && !strings.HasSuffix(o.Key, "field"), o.Type == options.Choice && !o.Has(options.Parsed):
		m.harm = failsOrMisread
	}
	m.says += "."
	return m, true
}

const failsOrMisread = "The job fails where Hudi reads the option, or does something other than was meant."

// switches has the words that people write for true and false.
var switches = map[string]string{
	"true": "true", "yes": "true", "y": "true", "on": "true", "1": "true", "enable": "true", "enabled": "true", "ture": "true",
	"false": "false", "no": "false", "n": "false", "off": "false", "0": "false", "disable": "false", "disabled": "false", "flase": "false",
	"fasle": "false",
}

// refusesJunk reports whether a switch is read by Scala or by Flink. Java takes all but "true" for false.
func refusesJunk(o options.Option) bool {
	return o.Has(options.StrictBoolean) || o.Engine == options.Flink
}

func boolean(e facts.Entry, o options.Option) (mistake, bool) {
	value := bare(e.Value)
	meant := switches[strings.ToLower(value)]
	if strings.EqualFold(value, meant) && value != "" {
		return mistake{}, false
	}
	m := mistake{kind: "not true or false", value: meant, says: written(e) + " is " + word(value) + ", "}
	switch {
	case refusesJunk(o):
		m.says, m.harm = m.says+"but Hudi takes only true or false.", fails
	case meant == "false":
		m.says += "which Hudi reads as false, as it does all but true."
	default:
		m.says, m.harm = m.says+"which Hudi reads as false, as it does all but true.", misread
	}
	return m, true
}

var shortWord = text.Pattern(`^[\w.,*+ -]{1,40}$`)

// word gives in a sentence a value that should have been a switch, a number or a constant.
func word(value string) safe.Text {
	switch {
	case value == "":
		return "empty"
	case !shortWord().MatchString(value):
		return "other text"
	}
	return "`" + safe.Word(value) + "`"
}
