package joboptions

import (
	"cmp"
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
	callee string // the last part of the name before it
	group  *group // of the pairs directly in it
	words  []word // its items, in case they are a command's arguments
}

// spread is a variable or a call whose options a group takes in.
type spread struct {
	token
	into *group
}

// The methods whose first two arguments are a key and its value.
var (
	chainSetters   = []string{"option", "tableProperty"}
	sessionSetters = []string{"config", "setConf"}
	mapSetters     = []string{"put", "set", "setProperty", "setString", "setBoolean", "setInteger", "setLong", "setValue", "setdefault"}
	pairMakers     = []string{"", "of", "entry"}
)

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
	for _, s := range c.spreads {
		if s.last() == "getQuickstartWriteConfigs" { // it sets only parallelism
			r.more = true
		} else if g := c.maps[strings.TrimSuffix(s.text, ".asJava")]; g == nil || len(g.entries)+len(g.doubts) == 0 {
			s.into.hudi = s.into.hudi || strings.Contains(strings.ToLower(s.text), "hudi")
			s.into.doubts = append(s.into.doubts, p.unread(s.line, notInFile))
		}
	}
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
	case t.is("**", "++") && c.at(i+1).kind == nameToken && !c.at(i+2).is("(", "[") && c.at(i-2).text != "def":
		into := c.top().group
		if c.top().callee == "options" {
			into = c.chainGroup()
		} else if into == nil || t.is("++") {
			into = cmp.Or(c.lastMap(), c.bracketGroup(facts.FormCode))
		}
		c.spreads = append(c.spreads, spread{c.at(i + 1), into})
	case t.kind != markToken && !c.used[i]:
		if b := c.top(); c.at(i-1).is("(", "[", "{", ",") {
			b.words = append(b.words, word{c.evaluate(c.expression(i), facts.FormCode), t.line})
		}
		c.noteName(i)
		c.readPair(i)
	}
}

// lastMap returns the newest group that has options, to which Scala's ++ adds.
func (c *codeReader) lastMap() *group {
	if n := len(c.groups); n > 0 && c.top().group == nil && len(c.groups[n-1].entries) > 0 {
		return c.groups[n-1]
	}
	return c.top().group
}

func (c *codeReader) enter(i int) {
	before := i - 1
	if c.at(before).is("]") { // as in Map[String, String](
		for before > max(i-10, 0) && !c.at(before).is("[") {
			before--
		}
		before--
	}
	b := bracket{}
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
		c.spreads = append(c.spreads, spread{first, c.chainGroup()})
	case (b.callee == "putAll" || b.callee == "update") && first.kind == nameToken && c.maps[receiver(c.at(before))] != nil:
		c.spreads = append(c.spreads, spread{first, c.maps[receiver(c.at(before))]})
	case c.at(before-1).is("=") && (b.callee == "" || strings.HasSuffix(b.callee, "Map") || b.callee == "of" || b.callee == "dict"):
		b.group = c.newGroup(facts.FormCode)
		c.maps[c.assigned(before-1)] = b.group
	}
	c.open = append(c.open, b)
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
	for i := end; i >= 0 && c.tokens[i].line >= b.words[0].line; i-- {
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

// maxExpression is how many tokens of a value are looked at. Only the shortest have a known value.
const maxExpression = 12

// expression returns the tokens from i to the next comma, closing bracket or separator, or to the end of the line.
func (c *codeReader) expression(i int) []token {
	end, depth := i, 0
	for ; end < min(len(c.tokens), i+maxExpression); end++ {
		t, before := c.tokens[end], c.at(end-1)
		goesOn := before.kind == markToken && !before.is(")", "]", "}") || t.is("+") || t.text == "if" && len(c.open) > 1
		if depth == 0 && (t.is(",", ")", "]", "}", ";", ":", "->", "=>", "=") || end > i && t.line > before.end && !goesOn) {
			break
		}
		if t.is("(", "[", "{") {
			depth++
		} else if t.is(")", "]", "}") {
			depth--
		}
	}
	return c.tokens[min(i, end):end]
}

// readPair reads the key that starts at i, if a separator and a value follow it.
func (c *codeReader) readPair(i int) {
	t, before, b := c.tokens[i], c.at(i-1), c.top()
	keyTokens := c.expression(i)
	sql := b.group != nil && (b.group.form == facts.FormTable || b.group.form == facts.FormWith)
	if sql && c.at(i+1).kind == stringToken { // the = may be left out
		keyTokens = c.tokens[i : i+1]
	}
	next := i + len(keyTokens)
	key, separator := c.evaluate(keyTokens, facts.FormCode), c.at(next)
	if len(keyTokens) == 1 && t.kind == nameToken && (sql || strings.HasPrefix(t.text, "hoodie.") || isFlinkKey(t.text)) {
		key = t.text
	} else if t.kind == nameToken && separator.is("=") {
		return // an assignment
	}
	first, caller := before.is("("), c.at(i-2)
	var g *group
	switch {
	case len(keyTokens) == 0 || before.kind != markToken && before.end == t.line && t.kind == nameToken && !isHudiKey(key):
		return
	case sql && separator.kind == stringToken:
		g, next = b.group, next-1
	case separator.is("]") && before.is("[") && c.at(next+1).is("="):
		g, next = c.mapGroup(caller.text, key), next+1
	case separator.is(",") && first && slices.Contains(chainSetters, b.callee):
		g = c.chainGroup()
	case separator.is(",") && first && isSessionSetter(caller, key):
		g = c.sessionGroup(key)
	case separator.is(",") && first && slices.Contains(mapSetters, b.callee):
		g = c.mapGroup(receiver(caller), key)
	case separator.is(",") && first && b.callee != "of" && slices.Contains(pairMakers, b.callee) && len(c.open) > 2 && isHudiKey(key) &&
		c.at(next+1+len(c.expression(next+1))).is(")") && !isHudiKey(c.at(next+1).text):
		outer := &c.open[len(c.open)-2]
		if outer.group == nil {
			outer.group = c.newGroup(facts.FormCode)
		}
		g = outer.group
	case separator.is(",") && b.callee == "of" && len(b.words)%2 == 1 && dottedKey().MatchString(key), separator.is(":", "->", "=>", "="):
		g = c.bracketGroup(facts.FormCode)
	default:
		return
	}
	c.addPairAt(g, i, next+1, key)
}

func isSessionSetter(caller token, key string) bool {
	return slices.Contains(sessionSetters, caller.last()) ||
		caller.last() == "set" && (strings.HasSuffix(caller.text, "spark.conf.set") || strings.HasPrefix(key, "spark."))
}

func (c *codeReader) addPairAt(g *group, i, valueAt int, key string) {
	t, valueTokens := c.tokens[i], c.expression(valueAt)
	if strings.Contains(t.text, "FlinkOptions.") {
		g.engine = facts.FlinkEngine
	}
	switch {
	case strings.Contains(key, unknownPart):
		ofHudi := hudiClass().MatchString(t.text) || mention().MatchString(key) || strings.HasPrefix(key, "hoodie.")
		if ofHudi || g.chain || c.at(i-1).is("(", "{", ",", "[") && t.kind == nameToken && len(g.entries) > 0 {
			g.doubts, g.hudi = append(g.doubts, c.piece.unread(t.line, keyUnknown)), g.hudi || ofHudi
			c.used[i] = true
		}
		return
	case !dottedKey().MatchString(key) && !isWord(key, g.form), c.at(valueAt).is("{", "[") && !isHudiKey(key):
		return
	}
	c.add(g, c.piece, t.line, key, c.evaluate(valueTokens, g.form))
	for at := i; at < valueAt+len(valueTokens); at++ {
		c.used[at] = c.tokens[at].kind != markToken
	}
	if b := c.top(); b.callee == "of" {
		b.words = append(b.words, word{})
	}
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
