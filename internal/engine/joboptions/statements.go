package joboptions

import (
	"maps"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
)

// noteName reads what a program or a statement says of its write outside the options: the format, the place, the table's
// name, and its key and partition columns.
func (c *codeReader) noteName(i int) {
	t := c.tokens[i]
	if t.kind != nameToken {
		return
	}
	parts := strings.Split(t.text, ".")
	has := func(names ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(names, part) })
	}
	writes := has("write", "writeStream", "writeTo")
	if (writes || has("read", "readStream")) && len(parts) > 1 && !isHudiKey(t.text) {
		c.chain = nil
		c.chainGroup().reads, c.chainGroup().engine = !writes, facts.SparkDataFrame
	}
	if has("HoodiePipeline") {
		c.chain = nil
		c.chainGroup().hudi, c.chainGroup().engine = true, facts.FlinkEngine
	}
	if c.chain != nil && c.at(i+1).is("(") && !has("Window") {
		c.noteCall(t.last(), i+2)
	}
	c.noteClause(i)
}

func (c *codeReader) noteCall(method string, argument int) {
	g, value := c.chain, c.evaluate(c.expression(argument), facts.FormCode)
	switch known := !strings.Contains(value, unknownPart); {
	case method == "format" && known && !g.hudi && !g.other && c.at(argument-3).kind != stringToken:
		g.hudi, g.other = isHudi(value), !isHudi(value)
	case slices.Contains([]string{"save", "start", "load", "saveAsTable"}, method):
		if known && method != "saveAsTable" {
			g.path = value
		}
		c.chain = nil
	case method == "partitionBy" || method == "partition":
		c.imply(g, partitionKey, argument, facts.FormCode)
	case method == "pk":
		c.imply(g, recordKey, argument, facts.FormCode)
	}
}

func isHudi(format string) bool { return strings.HasSuffix(strings.ToLower(format), "hudi") }

func (c *codeReader) noteClause(i int) {
	word := func(at int) string { return strings.ToLower(c.at(i + at).text) }
	s := c.statement
	switch {
	case word(0) == "table" && slices.Contains([]string{"create", "external", "temporary", "replace"}, word(-1)):
		name := c.at(i + 1)
		if word(1) == "if" {
			name = c.at(i + 4)
		}
		c.statement = &group{implied: map[string]string{}}
		if name.last() != "" {
			c.statement.implied[tableNameKey] = name.last()
		}
	case word(0) == "using" && c.at(i+1).kind == nameToken && s.implied[tableNameKey] != "" && !s.hudi:
		s.hudi, s.other = isHudi(word(1)), !isHudi(word(1))
	case word(0) == "location" && c.at(i+1).kind == stringToken && !strings.Contains(word(1), unknownPart):
		s.path = c.at(i + 1).text
	case word(0) == "partitioned" && word(1) == "by" && word(2) == "(":
		c.imply(s, partitionKey, i+3, facts.FormTable)
	case word(0) == "primary" && word(1) == "key" && word(2) == "(":
		c.imply(s, recordKey, i+3, facts.FormTable)
	case word(0) == "primary" && word(1) == "key":
		first := i
		for first > max(i-maxExpression, 0) && !c.at(first-1).is(",") && (!c.at(first-1).is("(") || c.at(first+1).is(")")) {
			first--
		}
		s.implied[recordKey] = c.at(first).text
	}
}

// imply takes the list of columns that starts at i as an option's value.
func (c *codeReader) imply(g *group, key string, i int, form facts.Form) {
	var columns []string
	for more := true; more && len(columns) < 100; i++ {
		item := c.expression(i)
		if i += len(item); form == facts.FormTable && len(item) > 0 {
			item = item[:1] // a type may follow the name
		}
		columns, more = append(columns, c.evaluate(item, form)), c.at(i).is(",")
	}
	g.implied[key] = strings.Join(columns, ",")
}

// listGroup returns the group of a list of options in SQL. In CREATE TABLE, it is the statement's.
func (c *codeReader) listGroup(form facts.Form, engine facts.JobEngine) *group {
	g := c.statement
	if g.form != "" { // a second list, or one of another statement
		g = &group{implied: maps.Clone(g.implied), hudi: g.hudi, other: g.other}
	}
	g.form, g.engine, g.partial = form, engine, g.implied[tableNameKey] == ""
	c.groups, c.statement = append(c.groups, g), g
	return g
}

// inSQL reports whether the word OPTIONS at i is a clause, and not a method.
func (c *codeReader) inSQL(i int) bool {
	return !strings.HasSuffix(c.at(i-1).text, ".") && (c.statement.implied[tableNameKey] != "" || c.at(i+3).is("="))
}

// isHint reports whether the list that opens at i ends a comment, as a hint of Flink's does.
func (c *codeReader) isHint(i int) bool {
	end := slices.IndexFunc(c.tokens[i:min(len(c.tokens), i+1000)], func(t token) bool { return t.is(")") })
	return end >= 0 && c.at(i+end+1).is("*")
}
