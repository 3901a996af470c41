package joboptions

import (
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/safe"
)

var (
	// codeMark matches a line that only a program or a statement has.
	codeMark = text.Pattern(`(?im)^[^#=\n]*(\boptions?\s*\(|\btblproperties\b|\bcreate\s+table\b|["']hoodie\.\w)|` +
		`^\s*(import|from|def|val|var|package|public)\s+[\w{]|^\s*\w+\s*=\s*(\{|\w*Map\b|dict\()`)
	propertyLine = text.Pattern(`^([A-Za-z_][\w.*/-]*)(\s*[=:]\s*|\s+|$)(.*)`)
	setStatement = text.Pattern(`(?i)^(?:[\w -]{1,30}(?: \(\w+\))?> *)?set\s+(?:'([^']+)'|([\w.-]+))\s*=\s*('[^']*'|[^;]*)\s*(?:;\s*|$)`)
	listOpener   = text.Pattern(`(?i)\b(tblproperties|options|with)\s*(\(|$)`)
	decoration   = text.Pattern("^(>\\s*)*([-*+]\\s+|\\d{1,2}\\.\\s+)?")
	tableRow     = text.Pattern("^\\|?\\s*`?(hoodie\\.[\\w.-]+)`?\\s*\\|\\s*`?([^|`]*?)`?\\s*(\\||$)")
	nextOption   = text.Pattern(`[\s,;]hoodie\.[\w.]+\s*(=|->)`)
	listItem     = text.Pattern(`^(".*"|'.*')\s*[,)]`)
)

// saysSomething reports whether a line is neither blank nor a comment.
func saysSomething(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#' && line[0] != '!' && !strings.HasPrefix(line, "//") && !strings.HasPrefix(line+" ", "-- ")
}

// lineReader takes the lines that are properties, SET statements or commands, and leaves the rest to the reader of code.
type lineReader struct {
	*reader
	piece
	lines      []string
	properties *group
	inComment  bool
	quoted     bool // it has Markdown's backquotes, though it may have no fence
	parens     int  // how many are open in a list of SQL's
}

func (r *reader) readLines(p piece) {
	l := &lineReader{reader: r, piece: p, lines: strings.Split(p.text, "\n"), properties: r.newGroup(facts.FormProperties)}
	l.code = l.code || len(p.text) <= maxCodeBytes && codeMark().MatchString(p.text)
	rest := false
	for i := 0; i < len(l.lines) && r.err == nil; {
		taken := l.take(i)
		rest = rest || taken == 0 && saysSomething(l.lines[i])
		clear(l.lines[i : i+taken])
		i += max(taken, 1)
	}
	if rest {
		p.text = strings.Join(l.lines, "\n")
		r.readCode(p)
	}
}

// take reads what starts at a line, and returns how many lines that has. It returns 0 for code.
func (l *lineReader) take(i int) int {
	line := strings.TrimSpace(l.lines[i])
	if l.inComment || strings.HasPrefix(line, "/*") {
		l.inComment = !strings.Contains(line, "*/")
		return 0
	}
	if !saysSomething(line) {
		if l.code { // where it may end a string
			return 0
		}
		return 1
	}
	if len(line) > maxCodeBytes {
		l.fail(safe.Errorf("line %d is longer than the limit of 1MB", l.line+i))
		return 1
	}
	line = line[len(decoration().FindString(line)):]
	if (strings.HasPrefix(line, "`") || strings.Count(line, "`") == 1) && strings.Count(line, "`") <= 2 && !l.code {
		line, l.quoted = strings.Trim(line, "`"), true
	}
	switch {
	case line == "..." || line == "…":
		l.more = true
		return 1
	case l.parens > 0 || l.code && listOpener().MatchString(line):
		l.parens = max(0, l.parens+strings.Count(line, "(")-strings.Count(line, ")"))
		return 0
	case l.takeSet(i, line):
		return 1
	}
	if row := tableRow().FindStringSubmatch(line); row != nil {
		l.add(l.properties, l.piece, l.line+i, row[1], row[2])
		return 1
	}
	if taken := l.takeProperty(i, line); taken > 0 {
		return taken
	}
	return l.takeCommand(i, line)
}

// takeSet reads the SET statements of a line. Flink's have quotes as syntax. Spark keeps quotes in the value.
func (l *lineReader) takeSet(i int, line string) (taken bool) {
	for {
		found := setStatement().FindStringSubmatch(line)
		if found == nil || !isHudiKey(found[1]+found[2]) && !isEngineKey(found[1]+found[2]) {
			if taken && saysSomething(line) {
				l.readCode(l.inner(line, l.line+i))
			}
			return taken
		}
		g := l.newGroup(facts.FormSet) // each holds until the next, so none is a repeat
		value, _, _ := strings.Cut(found[3], " --")
		g.engine, g.partial = facts.SparkSQL, true
		if value = strings.TrimSpace(value); found[1] != "" {
			value, g.engine = strings.Trim(value, "'"), facts.FlinkEngine
		} else if l.depth > 0 { // a program may go on to write a DataFrame
			g.engine = facts.SomeSpark
		}
		l.add(g, l.piece, l.line+i, found[1]+found[2], value)
		line, taken = line[len(found[0]):], true
	}
}

// takeProperty reads an entry as java.util.Properties does, but drops the blanks after it, as Hudi's reader of such files
// (DFSPropertiesConfiguration) and Spark's do. All three keep quotes and a trailing comment in the value.
func (l *lineReader) takeProperty(i int, line string) int {
	found := propertyLine().FindStringSubmatch(line)
	if found == nil || !l.isProperty(found[1], strings.TrimSpace(found[2]), found[3]) {
		return 0
	}
	logical := []string{line}
	for end := i; end+1 < len(l.lines) && continues(strings.TrimSpace(l.lines[end])); end++ {
		logical = append(logical, strings.TrimSpace(l.lines[end+1]))
	}
	file, err := properties.ParseAt(strings.Join(logical, "\n"), l.line+i)
	if err != nil {
		l.fail(err)
		return len(logical)
	}
	for _, e := range file.Entries {
		value := strings.TrimSpace(e.Value)
		if l.pasted || l.quoted { // often from a map that was printed
			value = strings.TrimSuffix(value, ",")
		}
		switch {
		case e.Key == "include":
			l.include(l.piece, e.Line, value)
			l.properties = l.newGroup(facts.FormProperties) // what follows beats what was included
		case nextOption().MatchString(withoutComment(value)) && isHudiKey(e.Key):
			l.skip(l.piece, e.Line, manyOnLine)
		default:
			l.add(l.properties, l.piece, e.Line, e.Key, value)
		}
	}
	return len(logical)
}

func continues(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

func (l *lineReader) isProperty(key, separator, value string) bool {
	quoted := strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'")
	switch {
	case strings.HasPrefix(value, "->"), strings.HasPrefix(value, "=>"), listItem().MatchString(value), l.code && quoted:
		return false
	case separator == ":" && strings.HasSuffix(value, ","): // an item of a map
		return false
	case key == "include", isWord(key, facts.FormProperties):
		return separator == "=" && !l.code
	case !dottedKey().MatchString(key):
		return false
	case separator == "": // as in spark-defaults.conf, or in a sentence that starts with a key
		oneValue := len(strings.Fields(withoutComment(value))) == 1
		return !strings.HasPrefix(value, `\`) && !strings.HasPrefix(value, "(") && value != "" &&
			(isHudiKey(key) && (oneValue || !l.pasted) || isEngineKey(key) && (!l.code || oneValue))
	}
	return isHudiKey(key) || isEngineKey(key) || !l.code && (separator == "=" || !l.pasted)
}
