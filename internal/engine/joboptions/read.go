package joboptions

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/safe"
)

const (
	maxEntries   = 10_000
	maxCodeBytes = 1 << 20 // of anything but properties
	maxNesting   = 4       // of SQL in a string in a script in YAML
)

// Input is the content of a file of options, in any form.
type Input struct {
	Path string // "" for a stream, which can include no file
	Data []byte
	// OwnPrefix starts the keys that are the program's own settings.
	OwnPrefix string
}

// Read returns what the input says of the writer, and the program's own settings among it. Those are taken only from
// properties, YAML and JSON, and never from Markdown, which a stranger may have written. An error quotes nothing.
func Read(in Input) (w facts.Writer, own []facts.Entry, err error) {
	r := &reader{ownPrefix: in.OwnPrefix}
	content := lineEnds.Replace(text.Decode(in.Data))
	if strings.Contains(content, "\x1b") { // as copied from a terminal
		content = colourCode().ReplaceAllString(content, "")
	}
	if strings.ContainsRune(content, 0) {
		return w, nil, safe.NewError("it is not text in UTF-8 or UTF-16")
	}
	whole := piece{text: content, line: 1, path: in.Path}
	if r.pasted = fence().MatchString(content); r.pasted {
		r.readMarkdown(whole)
	} else {
		r.readPiece(whole)
	}
	if r.err != nil {
		return w, nil, r.err
	}
	r.defaults = strings.HasSuffix(strings.ToLower(in.Path), "-defaults.conf")
	r.version = statedVersion(content)
	w = r.writer()
	if len(w.Set)+len(w.Unread)+len(r.own) == 0 && slices.ContainsFunc(strings.Split(content, "\n"), saysSomething) {
		return w, nil, safe.NewError("it sets no option of Hudi, Spark or Flink: no key starts with hoodie. or spark., or is one of Flink's")
	}
	return w, r.own, nil
}

var colourCode = text.Pattern(`\x1b\[[0-9;]*m`)

// reader gathers what the readers of each form find.
type reader struct {
	ownPrefix string
	pasted    bool // the input is Markdown
	defaults  bool // it is a file of defaults, to which the job adds

	groups  []*group
	own     []facts.Entry
	unread  []facts.UnreadLine
	entries int
	forks   []fork
	err     error

	engine  facts.JobEngine
	more    bool // the job sets options that are not in the input
	version string

	including     []string // the files being read, outermost first
	includeLine   int      // of the outermost include
	includedFiles int
	includedBytes int
}

// piece is some whole lines of the input, or the content of one of its strings.
type piece struct {
	text  string
	line  int    // of the text's start
	path  string // of the file, if the piece is all of it
	file  string // the name of an included file
	depth int    // how many strings it is in
	code  bool   // quotes are known to be syntax
}

func (p piece) inner(text string, line int) piece {
	return piece{text: text, line: line, file: p.file, depth: p.depth + 1}
}

// group is the options of one file, map, chain, statement or command.
type group struct {
	form    facts.Form
	line    int // where it starts, or is included
	entries []facts.Entry
	implied map[string]string  // what is said without an option, as by PARTITIONED BY
	doubts  []facts.UnreadLine // they count only if the group is for Hudi
	engine  facts.JobEngine    // likewise
	path    string
	hudi    bool // it names Hudi as its format
	other   bool // it names another format or connector
	chain   bool // it is the options of a write, which beat the maps that it is given
	literal bool // it is a map that is written out and given a name
	reads   bool // it is the options of a query
	partial bool // the job adds to it
}

func (r *reader) newGroup(form facts.Form) *group {
	g := &group{form: form, implied: map[string]string{}}
	r.groups = append(r.groups, g)
	return g
}

// unknownPart stands in a value for what only the running job knows.
const unknownPart = "${}"

// placeholder matches a value that a template, a shell or whoever posted it has yet to fill in.
var placeholder = text.Pattern(`\$\{|\{\{.*\}\}|^["']?(<[\w .-]+>|\{\w+\}|\$[A-Z_]+|\*{3,}|\.{3})["']?$`)

func (r *reader) add(g *group, p piece, line int, key, value string) {
	e := facts.Entry{Key: key, Value: value, From: facts.FromFile, Form: g.form, Line: line, File: p.file}
	if placeholder().MatchString(value) || !text.Valid(value) {
		e.Value, e.Unknown = "", true
	}
	if r.entries++; r.entries > maxEntries {
		r.fail(safe.NewError("it has more options than the limit of 10,000"))
		return
	}
	switch {
	case r.ownPrefix == "" || !strings.HasPrefix(strings.ToLower(e.Name()), r.ownPrefix):
		g.entries = append(g.entries, e)
		if p.file != "" {
			line = r.includeLine
		}
		g.line = cmp.Or(g.line, line)
	case !r.pasted && (g.form == facts.FormProperties || g.form == facts.FormData):
		e.Value = value
		r.own = append(r.own, e)
	}
}

func (r *reader) fail(err error) { r.err = cmp.Or(r.err, err) }

// The reasons why a line is not read.
const (
	noForm     safe.Text = "it names an option in no form that is known"
	keyUnknown safe.Text = "the key is a variable, or a constant that is not known"
	notInFile  safe.Text = "it takes options from a variable or a call that cannot be followed"
	badCommand safe.Text = "it is not a command that a shell would take"
	manyOnLine safe.Text = "it has several options, with no quotes to tell where each ends"
)

func (p piece) unread(line int, reason safe.Text) facts.UnreadLine {
	return facts.UnreadLine{Line: line, File: p.file, Reason: reason}
}

func (r *reader) skip(p piece, line int, reason safe.Text) {
	r.unread = append(r.unread, p.unread(line, reason))
}

// setEngine keeps the first engine that is named, unless this one is more exact.
func (r *reader) setEngine(engine facts.JobEngine) {
	if r.engine == facts.UnknownEngine || r.engine == facts.SomeSpark && engine != facts.UnknownEngine {
		r.engine = engine
	}
}

var fence = text.Pattern("(?m)^[ \t>]*(```|~~~)")

// readMarkdown reads each fenced block by itself, and the text between them too, since people leave the fences out.
func (r *reader) readMarkdown(p piece) {
	lines := strings.Split(p.text, "\n")
	start := 0
	for i := 0; i <= len(lines); i++ {
		if i < len(lines) && !fence().MatchString(lines[i]) {
			continue
		}
		r.readPiece(piece{text: strings.Join(lines[start:i], "\n"), line: start + 1})
		start = i + 1
		if i < len(lines) && mention().MatchString(lines[i]) { // a block that starts on its fence's line
			r.readPiece(piece{text: strings.ReplaceAll(lines[i], "```", ""), line: i + 1})
		}
	}
}

var codeFiles = []string{".py", ".scala", ".sc", ".java", ".kt", ".sql", ".toml", ".tf", ".hocon"}

func (r *reader) readPiece(p piece) {
	if r.err != nil || p.depth > maxNesting {
		return
	}
	name := strings.ToLower(filepath.Base(p.path))
	p.code = slices.Contains(codeFiles, filepath.Ext(name)) || name == "application.conf" || name == "reference.conf"
	if p.code || !r.readData(p) {
		r.readLines(p)
	}
}

var (
	bundleName  = text.Pattern(`hudi-[\w.-]*bundle(?:_2\.1\d)?[-:](\d\.\d{1,2}\.\d{1,2})`)
	versionLine = text.Pattern(`(?im)^[ *-]*hudi version[ *]*[:：][ *]*(\d\.\d{1,2}(?:\.\d{1,2})?)[ \t]*$`)
)

// statedVersion returns the release that the names of Hudi's bundles, or an issue's template, agree on.
func statedVersion(content string) (version string) {
	for line := range strings.Lines(content) {
		if !saysSomething(line) || len(line) > maxCodeBytes || !strings.Contains(strings.ToLower(line), "hudi") {
			continue
		}
		for _, found := range append(bundleName().FindAllStringSubmatch(line, -1), versionLine().FindAllStringSubmatch(line, -1)...) {
			if version != "" && version != found[1] {
				return ""
			}
			version = found[1]
		}
	}
	return version
}
