package jobfile

import (
	"maps"
	"os"
	"slices"
	"strings"

	"hudidoctor/internal/audit/jasypt"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/format/text"
)

// The limits on what ${} can grow to.
const (
	maxValueBytes = 4 << 20
	maxNesting    = 200
)

// scope is the merged files of one job.
type scope struct {
	raw, expanded Values
	masters       []string
	strength      jasypt.Strength
}

// merge lets the nearest file win. Within one file a list adds up, as in Gobblin, and otherwise the last line wins.
func merge(layers []layer) *scope {
	s := &scope{raw: Values{}, expanded: Values{}}
	for _, l := range layers {
		for _, e := range l.entries {
			v := Value{Key: normalKey(trim(e.Key)), Text: trim(e.Value), File: l.path, Line: e.Line, inRoot: l.root}
			if earlier := s.raw[v.Key]; earlier.File == v.File && slices.Contains(listKeys, v.Key) {
				v.Text = earlier.Text + "," + v.Text
			}
			if v.Key != "" || v.Text != "" {
				s.raw[v.Key] = v
			}
		}
	}
	return s
}

// resolve expands and decrypts the values of the chosen keys.
func (s *scope) resolve(chosen func(key string) bool) (Values, error) {
	values := Values{}
	for _, key := range slices.Sorted(maps.Keys(s.raw)) {
		if !chosen(key) {
			continue
		}
		v, err := s.expand(key, nil)
		if err == nil {
			values[key], err = s.decrypt(v)
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// expand replaces each ${name} and ${env:NAME} in a key's value. $${ stands for the text ${.
func (s *scope) expand(key string, through []string) (Value, error) {
	if v, done := s.expanded[key]; done {
		return v, nil
	}
	v := s.raw[key]
	if at := slices.Index(through, key); at >= 0 {
		return v, v.errorf("it refers to itself: %s -> %s", strings.Join(through[at:], " -> "), key)
	}
	var out strings.Builder
	for rest := v.Text; ; {
		before, after, found := strings.Cut(rest, "${")
		name, after, closed := strings.Cut(after, "}")
		switch {
		case out.Len() > maxValueBytes || len(through) > maxNesting:
			return v, v.errorf("it grows past the limit of 4MB, or of 200 names inside each other")
		case !found:
			v.Text = out.String() + before
			s.expanded[key] = v
			return v, nil
		case strings.HasSuffix(before, "$"):
			out.WriteString(before + "{")
			rest = rest[len(before)+len("${"):]
		case !closed:
			return v, v.errorf("a ${ has no }; write $${ for the text ${")
		default:
			inner, err := s.lookUp(v, trim(name), append(through, key))
			if err != nil {
				return v, err
			}
			out.WriteString(before + inner.Text)
			v.Secret, rest = v.Secret || inner.Secret, after
		}
	}
}

// holdsSecret matches the keys in whose value a "${" may be a part of a password.
var holdsSecret = text.Pattern(`(?i)passw|pwd|secret|token|credential|[._-]key$`)

func (s *scope) lookUp(from Value, name string, through []string) (Value, error) {
	if prefix, variable, ok := strings.Cut(name, ":"); ok && strings.EqualFold(prefix, "env") {
		text, set := os.LookupEnv(trim(variable))
		if !set {
			return from, from.errorf("the environment variable %s is not set", trim(variable))
		}
		return Value{Text: strings.TrimRight(text, "\r\n"), Secret: true}, nil
	}
	if _, defined := s.raw[normalKey(name)]; !defined {
		if holdsSecret().MatchString(from.Key) && from.Text != "${"+name+"}" {
			return from, from.errorf("a ${} in it is not defined; write $${ for the text ${")
		}
		return from, from.errorf("${%s} is not defined%s", name, human.DidYouMean(name, slices.Sorted(maps.Keys(s.raw))))
	}
	return s.expand(normalKey(name), through)
}
