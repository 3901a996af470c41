package joboptions

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
)

// The methods whose first two arguments are a key and its value.
var (
	chainSetters   = []string{"option", "tableProperty"}
	sessionSetters = []string{"config", "setConf"}
	mapSetters     = []string{"put", "set", "setProperty", "setString", "setBoolean", "setInteger", "setLong", "setValue", "setdefault"}
	pairMakers     = []string{"", "of", "entry"}
)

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
