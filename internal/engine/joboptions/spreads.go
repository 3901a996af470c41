package joboptions

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
)

// spread is a variable or a call whose options a group takes in.
type spread struct {
	at   int // its token
	into *group
}

// noteSpread reads Python's ** or Scala's ++.
func (c *codeReader) noteSpread(i int) {
	b, operator := c.top(), c.tokens[i]
	switch {
	case operator.is("**") && !c.at(i-1).is("(", "{", ","), c.at(i+1).last() == "Map":
	case b.callee == "options":
		c.spreads = append(c.spreads, spread{i + 1, c.chainGroup()})
	case operator.is("**"):
		c.spreads = append(c.spreads, spread{i + 1, c.bracketGroup(facts.FormCode)})
	case c.at(i-1).is(")") && len(c.groups) > 0:
		c.spreads = append(c.spreads, spread{i + 1, c.groups[len(c.groups)-1]})
	case c.maps[c.at(i-1).text] != nil:
		into := c.maps[c.at(i-1).text]
		c.spreads = append(c.spreads, spread{i + 1, into})
		if c.at(i - 2).is("=") {
			c.maps[c.assigned(i-2)] = into
		}
	}
}

// followSpreads doubts each that is neither a map nor a function of this file, whose options have been read where they stand.
func (c *codeReader) followSpreads() {
	functions := map[string]bool{}
	for i, t := range c.tokens {
		if t.text == "def" {
			functions[c.at(i+1).text] = true
		}
	}
	anyOptions := slices.ContainsFunc(c.groups, (*group).namesHudi)
	for _, s := range c.spreads {
		t := c.tokens[s.at]
		from := c.maps[strings.TrimSuffix(t.text, ".asJava")]
		switch {
		case t.last() == "getQuickstartWriteConfigs": // it sets only parallelism
			c.more = true
		case from != nil && from.hasOptions() && !c.at(s.at+1).is("["):
			s.into.hudi = s.into.hudi || from.namesHudi()
		case functions[t.last()] && anyOptions:
		default:
			s.into.hudi = s.into.hudi || strings.Contains(strings.ToLower(t.text), "hudi")
			s.into.doubts = append(s.into.doubts, c.piece.unread(t.line, notInFile))
		}
	}
}

func (g *group) hasOptions() bool { return g.hudi || len(g.entries)+len(g.doubts) > 0 }
