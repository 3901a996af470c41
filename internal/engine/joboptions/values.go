package joboptions

import (
	_ "embed"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
)

//go:embed constants.tsv
var constantRows string

// constants has the key or the value of each of Hudi's constants, by CLASS.NAME, and by NAME where that is enough.
var constants = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for row := range strings.Lines(constantRows) {
		if cells := strings.Split(strings.TrimSpace(row), "\t"); len(cells) > 1 {
			for _, name := range cells[1:] {
				all[name] = cells[0]
			}
		}
	}
	return all
})

var (
	capitals = text.Pattern(`^[A-Z][A-Z0-9_]+$`)
	number   = text.Pattern(`^\d[\d_]*(\.\d+)?L?$`)
	hudiEnum = text.Pattern(`^(IndexType|Hoodie\w+(Type|Policy)|WriteConcurrencyMode)$`)
	// hudiClass matches a name in a class of Hudi's options.
	hudiClass = text.Pattern(`\b(DataSource(Write|Read)Options|FlinkOptions|KeyGeneratorOptions|(Hoodie|Hive)\w*Config\w*)\.[A-Z]{2}`)
)

// findVariables records each name that is given one string or number, once, and is no parameter. The others are unknown.
func (c *codeReader) findVariables() {
	parameters, depth := 0, 0 // the depth of the list of parameters that is open
	for i, t := range c.tokens {
		before, after := c.at(i-1), c.at(i+1)
		switch {
		case t.is("("):
			if depth++; c.at(i-2).text == "def" {
				parameters = depth
			}
		case t.is(")"):
			if depth == parameters {
				parameters = 0
			}
			depth = max(depth-1, 0)
		case t.kind != nameToken:
		case parameters > 0 || before.text == "for" || before.text == "as" || before.kind == nameToken && after.is(",", ")", ":") && depth > 0:
			c.variables[t.text] = unknownPart
		case after.is("=", "+=", ":=") && (depth == 0 || before.kind == nameToken):
			_, again := c.variables[t.text]
			value, end := c.at(i+2), c.at(i+3)
			c.variables[t.text] = unknownPart
			isLiteral := value.kind == stringToken || number().MatchString(value.text)
			if !again && after.is("=") && isLiteral && (end.is(";", "") || end.line > value.end && !strings.HasPrefix(end.text, ".")) {
				c.variables[t.text] = value.text
			}
		}
	}
}

// evaluate returns what an expression comes to, or unknownPart.
func (c *codeReader) evaluate(tokens []token, form facts.Form) string {
	for n := len(tokens); n > 2 && tokens[n-2].is("(") && tokens[n-1].is(")"); n = len(tokens) {
		tokens = tokens[:n-2]                    // as in .key() and .toString()
		if n > 4 && tokens[n-3].text == ".key" { // Java calls Scala's constants, as in TABLE_TYPE().key()
			tokens = tokens[:n-3]
		}
	}
	if n := len(tokens); n == 4 && slices.Contains([]string{"str", "String.valueOf"}, tokens[0].text) && tokens[1].is("(") {
		tokens = tokens[2:3]
	}
	if len(tokens) == 2 && tokens[0].is("-") && number().MatchString(tokens[1].text) {
		return "-" + tokens[1].text
	}
	if n := len(tokens); n > 2 && tokens[n-2].is("*") {
		left, leftErr := strconv.ParseInt(c.evaluate(tokens[:n-2], form), 10, 32)
		right, rightErr := strconv.ParseInt(c.evaluate(tokens[n-1:], form), 10, 32)
		if product := left * right; leftErr == nil && rightErr == nil && product <= math.MaxInt32 { // past it, languages differ
			return strconv.FormatInt(product, 10)
		}
	}
	if len(tokens) != 1 || tokens[0].kind == markToken {
		return unknownPart
	}
	t := tokens[0]
	name := strings.TrimSuffix(t.text, ".toString")
	if value, ok := c.variables[name]; ok && t.kind == nameToken {
		return value
	}
	switch {
	case t.kind == stringToken, form == facts.FormTable || form == facts.FormWith:
		return t.text
	case strings.EqualFold(name, "true"), strings.EqualFold(name, "false"): // PySpark spells Python's in lower case
		return strings.ToLower(name)
	case number().MatchString(name):
		return strings.NewReplacer("_", "", "L", "").Replace(name)
	}
	return constantValue(t.text)
}

// constantValue returns the key or the value that one of Hudi's constants stands for, or unknownPart.
func constantValue(name string) string {
	parts := strings.Split(name, ".")
	method := parts[len(parts)-1]
	if method == "key" || method == "name" || method == "toString" {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 0 || !capitals().MatchString(parts[len(parts)-1]) {
		return unknownPart
	}
	if value, ok := constants()[strings.Join(parts[max(len(parts)-2, 0):], ".")]; ok {
		return oldestSpelling(value)
	}
	if len(parts) > 1 && (method == "name" || method == "toString" && hudiEnum().MatchString(parts[len(parts)-2])) {
		return parts[len(parts)-1]
	}
	return unknownPart
}
