package joboptions

import (
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
)

// fork is the lines of an else, and of the branches before it.
type fork struct{ first, otherwise, end int }

var elseLine = text.Pattern(`^(\}\s*)?(else|elif)\b`)

// mostAlternatives bounds how many forks and maps are compared.
const mostAlternatives = 200

// findForks goes by indentation, which Python needs and the other languages have.
func findForks(p piece) (forks []fork) {
	lines := strings.Split(p.text, "\n")
	indent := func(i int) int { return len(lines[i]) - len(strings.TrimLeft(lines[i], " \t")) }
	for i, line := range lines {
		if len(forks) == mostAlternatives || !elseLine().MatchString(strings.TrimSpace(line)) {
			continue
		}
		inside := func(at int) bool {
			trimmed := strings.TrimSpace(lines[at])
			return !saysSomething(trimmed) || indent(at) > indent(i) || trimmed == "{" || trimmed == "}" && at < i
		}
		first, end := i-1, i+1
		for first > 0 && (inside(first) || elseLine().MatchString(strings.TrimSpace(lines[first]))) {
			first--
		}
		for end < len(lines) && inside(end) {
			end++
		}
		forks = append(forks, fork{p.line + first, p.line + i, p.line + end})
	}
	return forks
}

// alternatives returns the options that a program sets only in place of others, so that no write need have both: those of an
// else whose if sets options too, and those of a map that contradicts an earlier one.
func (r *reader) alternatives(groups []*group) map[string]bool {
	names := map[string]bool{}
	addOthers := func(earlier map[string]string, later []facts.Entry) {
		for _, e := range later {
			if value, both := earlier[e.Name()]; !both || value != e.Value {
				names[e.Name()] = true
			}
		}
	}
	for _, f := range r.forks[:min(len(r.forks), mostAlternatives)] {
		if earlier := valuesOf(inLines(groups, f.first, f.otherwise)); len(earlier) > 0 {
			addOthers(earlier, inLines(groups, f.otherwise, f.end))
		}
	}
	var literals []map[string]string
	for _, g := range groups {
		if !g.literal || len(literals) == mostAlternatives {
			continue
		}
		for _, earlier := range literals {
			if contradicts(earlier, g.entries) {
				addOthers(earlier, g.entries)
			}
		}
		literals = append(literals, valuesOf(g.entries))
	}
	return names
}

func inLines(groups []*group, first, end int) (found []facts.Entry) {
	for _, g := range groups {
		for _, e := range g.entries {
			if first <= e.Line && e.Line < end && e.Form == facts.FormCode {
				found = append(found, e)
			}
		}
	}
	return found
}

func valuesOf(entries []facts.Entry) map[string]string {
	values := map[string]string{}
	for _, e := range entries {
		values[e.Name()] = e.Value
	}
	return values
}

func contradicts(earlier map[string]string, later []facts.Entry) bool {
	for _, e := range later {
		if value, both := earlier[e.Name()]; both && value != e.Value {
			return true
		}
	}
	return false
}
