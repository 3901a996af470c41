package joboptions

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// codeReader finds the pairs of key and value in a program or in SQL. It follows brackets and knows no grammar, since what
// people paste is seldom whole.
type codeReader struct {
	*reader
	piece
	tokens    []token
	used      []bool
	variables map[string]string
	maps      map[string]*group // by the name of their variable
	open      []bracket         // the first stands for the whole piece
	chain     *group            // of the .option(...) calls of the newest read or write
	session   *group
	statement *group // what CREATE TABLE says outside its list of options
	spreads   []spread
}

type bracket struct {
	start  int
	callee string // the last part of the name before it
	group  *group // of the pairs directly in it
	words  []word // its items, in case they are a command's arguments
}

func (r *reader) readCode(p piece) {
	if len(p.text) > maxCodeBytes {
		r.fail(safe.NewError("it has more than the limit of 1MB that is not properties"))
		return
	}
	c := &codeReader{reader: r, piece: p, tokens: joinStrings(tokenize(p.text, p.line)), variables: map[string]string{}}
	c.used, c.maps, c.open = make([]bool, len(c.tokens)), map[string]*group{}, []bracket{{}}
	c.statement = &group{implied: map[string]string{}}
	c.findVariables()
	for i := 0; i < len(c.tokens) && r.err == nil; i++ {
		c.visit(i)
	}
	c.followSpreads()
	r.forks = append(r.forks, findForks(p)...)
	c.readLeftovers()
}

func (c *codeReader) at(i int) token { return tokenAt(c.tokens, i) }

func (c *codeReader) top() *bracket { return &c.open[len(c.open)-1] }

func (c *codeReader) visit(i int) {
	switch t := c.tokens[i]; {
	case t.is("(", "{", "["):
		c.enter(i)
	case t.is(")", "}", "]"):
		if b := c.top(); len(c.open) > 1 {
			c.leave(b, i)
			c.open = c.open[:len(c.open)-1]
		}
	case t.is("**", "++") && c.at(i+1).kind == nameToken:
		c.noteSpread(i)
	case t.kind != markToken && !c.used[i]:
		if b := c.top(); c.at(i-1).is("(", "[", "{", ",") {
			b.words = append(b.words, word{c.evaluate(c.expression(i), facts.FormCode), t.line})
		}
		c.noteName(i)
		c.readPair(i)
	}
}

func (c *codeReader) enter(i int) {
	before := i - 1
	if c.at(before).is("]") { // as in Map[String, String](
		for before > max(i-10, 0) && !c.at(before).is("[") {
			before--
		}
		before--
	}
	b := bracket{start: i}
	if c.tokens[i].is("(") && c.at(before).kind == nameToken {
		b.callee = c.at(before).last()
	} else {
		before = i
	}
	switch first := c.at(i + 1); {
	case strings.EqualFold(b.callee, "with"), b.callee == "OPTIONS" && c.isHint(i):
		b.group = c.listGroup(facts.FormWith, facts.FlinkEngine)
	case strings.EqualFold(b.callee, "tblproperties"), strings.EqualFold(c.at(before).text, "options") && c.inSQL(before):
		b.group = c.listGroup(facts.FormTable, facts.SparkSQL)
	case b.callee == "options" && first.kind == nameToken && !c.at(i+2).is("=") && first.last() != "Map" && first.last() != "of":
		c.spreads = append(c.spreads, spread{i + 1, c.chainGroup()})
	case (b.callee == "putAll" || b.callee == "update") && first.kind == nameToken && c.maps[receiver(c.at(before))] != nil:
		c.spreads = append(c.spreads, spread{i + 1, c.maps[receiver(c.at(before))]})
	case c.at(before-1).is("=") && (b.callee == "" || strings.HasSuffix(b.callee, "Map") || b.callee == "of" || b.callee == "dict"):
		b.group = c.newGroup(facts.FormCode)
		b.group.literal = true
		c.maps[c.assigned(before-1)] = b.group
	}
	c.open = append(c.open, b)
	if len(c.open) > maxBrackets {
		c.fail(safe.NewError("its brackets nest deeper than the limit of 1,000"))
	}
}

// assigned returns the variable before an =, which may have a type after it.
func (c *codeReader) assigned(equals int) string {
	for i := equals - 1; i > max(equals-10, 0) && c.at(i).line == c.at(equals).line; i-- {
		if c.at(i).is(":") {
			return c.at(i - 1).text
		}
	}
	return c.at(equals - 1).text
}

func (c *codeReader) leave(b *bracket, end int) {
	if !slices.ContainsFunc(b.words, isOptionFlag) || b.group != nil && len(b.group.entries) > 0 {
		return
	}
	c.readCommand(c.piece, b.words)
	for i := b.start; i < min(end, b.start+maxEntries); i++ {
		c.used[i] = true
	}
}

// receiver returns the name of what a method is called on.
func receiver(t token) string { return strings.TrimSuffix(strings.TrimSuffix(t.text, t.last()), ".") }

func (c *codeReader) bracketGroup(form facts.Form) *group {
	b := c.top()
	if b.group == nil {
		b.group = c.newGroup(form)
	}
	return b.group
}

func (c *codeReader) chainGroup() *group {
	if c.chain == nil {
		c.chain = c.newGroup(facts.FormCode)
		c.chain.chain = true
	}
	return c.chain
}

// mapGroup returns the group of a variable that is given options one by one. A key that it has already starts another,
// since that is how a program overrides an option, or chooses between two values.
func (c *codeReader) mapGroup(name, key string) *group {
	g := c.maps[name]
	if g == nil || slices.ContainsFunc(g.entries, func(e facts.Entry) bool { return e.Key == key }) {
		g = c.newGroup(facts.FormCode)
		c.maps[name] = g
	}
	return g
}

func (c *codeReader) sessionGroup(key string) *group {
	if c.session == nil || slices.ContainsFunc(c.session.entries, func(e facts.Entry) bool { return e.Key == key }) {
		c.session = c.newGroup(facts.FormSparkConf)
		c.session.partial = true
	}
	return c.session
}

var printers = []string{"print", "println", "debug", "info", "warn", "warning", "error"}

// readLeftovers looks into the strings that set no option, and names the lines that still seem to.
func (c *codeReader) readLeftovers() {
	for i, t := range c.tokens {
		lookedUp := c.at(i-1).is("[") && c.at(i+1).is("]") || strings.HasPrefix(c.at(i-2).last(), "get") || c.at(i-1).text == "import"
		printed := slices.Contains(printers, c.at(i-2).last()) || strings.HasSuffix(c.at(i-2).text, "Error")
		_, isVariable := c.variables[c.at(i-2).text]
		switch {
		case c.used[i] || t.kind == markToken || lookedUp || printed:
		case t.kind == stringToken && dottedKey().MatchString(t.text):
			if isHudiKey(t.text) && mention().MatchString(t.text) && (!isVariable || !c.at(i-1).is("=")) {
				c.skip(c.piece, t.line, noForm)
			}
		case t.kind == stringToken:
			if mention().MatchString(t.source) || listOpener().MatchString(t.source) || setStatement().MatchString(t.source) ||
				commandStart().MatchString(t.source) {
				c.readPiece(c.inner(t.source, t.line))
			}
		case mention().MatchString(t.text) || hudiClass().MatchString(t.text) && !strings.HasSuffix(t.text, "_VAL"):
			c.skip(c.piece, t.line, noForm)
		}
	}
}
