package joboptions

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
)

var (
	commandStart = text.Pattern(`^--[a-z]|^-D ?\w+\.|^[^"'(]*(\b(spark[23]?-(submit|shell|sql)|flink run\S*)(\s|$)|\s--(hoodie-)?conf[\s=])|` +
		`^(\S*[/$] ?)?pyspark\s+(--|\\)`)
	blankToFill = text.Pattern(`<[\w .-]+>`)
)

// word is one argument of a command.
type word struct {
	text string
	line int
}

// takeCommand reads a command to its end. A line that starts with a flag continues it, with or without a backslash.
func (l *lineReader) takeCommand(i int, line string) int {
	if !commandStart().MatchString(line) {
		return 0
	}
	parts := []string{strings.TrimPrefix(line, "$ ")}
	for next := i + 1; next < len(l.lines); next++ {
		following := strings.TrimSpace(l.lines[next])
		if !continues(parts[len(parts)-1]) && (!strings.HasPrefix(following, "--") || !saysSomething(following)) {
			break
		}
		parts = append(parts, following)
	}
	source := blankToFill().ReplaceAllLiteralString(strings.Join(parts, "\n"), "${BLANK}")
	words, ok := shellWords(source, l.line+i)
	if !ok {
		for n, part := range strings.Split(source, "\n") { // one line's mistake does not hide the others
			more, ok := shellWords(strings.TrimSuffix(part, `\`), l.line+i+n)
			words = append(words, more...)
			if !ok && strings.Contains(part, "--") {
				l.skip(l.piece, l.line+i+n, badCommand)
			}
		}
	}
	l.readCommand(l.piece, words)
	return len(parts)
}

// maxBrackets bounds how deep the shell's parser recurses.
const maxBrackets = 1000

// shellWords returns the words of all the commands in a script. What the shell would expand is unknown.
func shellWords(source string, line int) (words []word, ok bool) {
	if len(source) > maxCodeBytes || strings.Count(source, "(")+strings.Count(source, "{") > maxBrackets {
		return nil, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return nil, false
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		w, isWord := node.(*syntax.Word)
		if isWord {
			words = append(words, word{literal(w.Parts, false), line + int(w.Pos().Line()) - 1})
		}
		return !isWord
	})
	return words, true
}

var (
	bareEscape   = text.Pattern(`\\(.)`)
	quotedEscape = text.Pattern("\\\\([\"$`\\\\])")
)

func literal(parts []syntax.WordPart, quoted bool) string {
	var all strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			escape := bareEscape
			if quoted {
				escape = quotedEscape
			}
			all.WriteString(escape().ReplaceAllString(strings.ReplaceAll(part.Value, "\\\n", ""), "$1"))
		case *syntax.SglQuoted:
			all.WriteString(part.Value)
		case *syntax.DblQuoted:
			all.WriteString(literal(part.Parts, true))
		default:
			all.WriteString(unknownPart)
		}
	}
	return all.String()
}

// The flags of Hudi Streamer that say how it writes, beside facts.StreamerFlags.
var (
	streamerSwitches = []string{
		"--continuous", "--disable-compaction", "--filter-dupes", "--enable-sync", "--enable-hive-sync", "--commit-on-errors",
		"--allow-commit-on-no-checkpoint-change", "--run-bootstrap", "--retry-on-source-failures",
	}
	streamerValues = []string{
		"--source-class", "--schemaprovider-class", "--transformer-class", "--source-limit", "--checkpoint", "--min-sync-interval-seconds",
		"--max-pending-compactions", "--max-pending-clustering",
	}
)

// commandEngine tells from a command's program, class and flags what it runs.
func commandEngine(words []word) facts.JobEngine {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(words, func(w word) bool {
			return slices.ContainsFunc(parts, func(part string) bool { return strings.HasSuffix(w.text, part) })
		})
	}
	switch {
	case has("HoodieFlinkStreamer", "HoodieFlinkCompactor", "/flink") || len(words) > 0 && words[0].text == "flink":
		return facts.FlinkEngine
	case has("HoodieStreamer", "DeltaStreamer", "HoodieMultiTableStreamer", "--target-base-path", "--source-class", "--table-type", "--op"):
		return facts.HudiStreamer
	case has("spark-sql"):
		return facts.SparkSQL
	case has("spark-submit", "spark-shell", "pyspark", "--conf"):
		return facts.SomeSpark
	}
	return facts.UnknownEngine
}

func (r *reader) readCommand(p piece, words []word) {
	engine := commandEngine(words)
	session, own := r.newGroup(facts.FormSparkConf), r.newGroup(facts.FormCommand)
	session.partial, own.partial, own.hudi = true, engine != facts.HudiStreamer, true
	r.setEngine(engine)
	for i := 0; i < len(words); i++ {
		at := words[i]
		flag, value, joined := strings.Cut(strings.TrimSpace(at.text), "=")
		argument := func() string {
			if !joined && i+1 < len(words) {
				i++
				value = words[i].text
			}
			return value
		}
		switch _, isOption := facts.StreamerFlags[flag]; {
		case flag == "--conf" || flag == "-c" && engine.OnSpark():
			r.addPair(session, p, at.line, argument())
		case flag == "--hoodie-conf":
			r.addPair(own, p, at.line, argument())
		case flag == "-D" && engine != facts.SomeSpark:
			r.addPair(session, p, at.line, argument())
		case strings.HasPrefix(flag, "-D") && isEngineKey(flag[2:]):
			r.addPair(session, p, at.line, at.text[2:])
		case flag == "--props" || flag == "--config-folder":
			r.more = true
		case at.text == unknownPart && i > 0 && !strings.HasPrefix(words[i-1].text, "-"):
			r.more = r.more || engine == facts.HudiStreamer
		case engine == facts.HudiStreamer && slices.Contains(streamerSwitches, flag):
			r.add(own, p, at.line, flag, "true")
		case engine == facts.HudiStreamer && (isOption || slices.Contains(streamerValues, flag)):
			r.add(own, p, at.line, flag, argument())
		case !mention().MatchString(at.text):
		case i > 0 && words[i-1].text == "-e": // the statements of spark-sql
			r.readPiece(p.inner(at.text, at.line))
		default:
			r.skip(p, at.line, noForm)
		}
	}
}

// namedKey matches the keys of Spark's that have a name in them, and no bearing on a write.
var namedKey = text.Pattern(`^spark\.(hadoop\.fs|kubernetes|executorEnv|yarn)\.`)

// addPair takes a KEY=VALUE, which Spark and Hudi both trim.
func (r *reader) addPair(g *group, p piece, line int, pair string) {
	key, value, ok := strings.Cut(pair, "=")
	switch key = strings.TrimSpace(key); {
	case namedKey().MatchString(key) && !dottedKey().MatchString(key):
	case strings.Contains(key, unknownPart):
		r.skip(p, line, keyUnknown)
	case !ok || !dottedKey().MatchString(key):
		r.skip(p, line, "its flag is not followed by KEY=VALUE")
	default:
		r.add(g, p, line, key, strings.TrimSpace(value))
	}
}
