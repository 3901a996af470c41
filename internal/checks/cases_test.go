package checks_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// story is a table's history with all that the checks must find in it, in the report's order. Findings are separated by
// "; ", and each reads "id", "id critical" or "id info", followed by " < cause" if it has one.
type story struct {
	name, finds string
	tell        func(*lake)
}

const quiet = ""

var stories []story

// tell adds stories to those that every test of the checks goes through. A test file calls it in a package-level declaration.
func tell(more []story) []story {
	stories = append(stories, more...)
	return more
}

func (s story) facts() *facts.Table {
	l := newLake()
	s.tell(l)
	return l.facts()
}

func judge(t *testing.T, table *facts.Table) checks.Verdict {
	t.Helper()
	j, err := checks.New(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return j.Judge(table)
}

func spell(findings []report.Finding) string {
	var all []string
	for _, f := range findings {
		text := f.ID
		if f.Severity != report.SeverityWarning {
			text += " " + string(f.Severity)
		}
		if f.CausedBy != nil {
			text += " < " + *f.CausedBy
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

func TestStories(t *testing.T) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			findings := judge(t, s.facts()).Findings
			if got := spell(findings); got != s.finds {
				t.Errorf("found %q, want %q", got, s.finds)
			}
			for _, f := range findings {
				if !strings.HasSuffix(f.Summary, ".") || strings.Contains(f.Summary, "%!") || f.Consequence == "" || len(f.Evidence) == 0 ||
					len(f.Remedy) == 0 {
					t.Errorf("a part is missing or garbled: %+v", f)
				}
			}
		})
	}
}

func TestEveryCheckHasAStory(t *testing.T) {
	for _, c := range checks.All {
		if !slices.ContainsFunc(stories, func(s story) bool {
			return strings.HasPrefix(s.finds+" ", c.ID+" ") || strings.HasPrefix(s.finds, c.ID+";")
		}) {
			t.Errorf("no story trips %s", c.ID)
		}
	}
}

// undeclared returns the strings in a value of evidence that masking would not know what to do with.
func undeclared(v reflect.Value) (found []string) {
	switch v.Kind() {
	case reflect.String:
		if text, ok := v.Interface().(safe.Text); ok {
			return undeclaredParts(text)
		}
		if _, ok := v.Interface().(safe.Value); !ok {
			return []string{v.String()}
		}
	case reflect.Interface, reflect.Pointer:
		return undeclared(v.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		for key, item := range v.Seq2() {
			found = slices.Concat(found, undeclared(key), undeclared(item))
		}
	case reflect.Struct:
		found = []string{v.Type().String()}
	}
	return found
}

// undeclaredParts also returns a name of the stories' that was declared safe.
func undeclaredParts(text safe.Text) (found []string) {
	rest := text.Resolve(func(kind safe.Kind, part string) string {
		if kind == safe.KindUndeclared {
			found = append(found, part)
		}
		return ""
	})
	if strings.Contains(rest, secret) {
		found = append(found, rest)
	}
	return found
}

func TestEveryStringOfAFindingIsDeclared(t *testing.T) {
	names := 0
	for _, s := range stories {
		v := judge(t, s.facts())
		fields := []string{v.Advice.Index, v.Advice.Reason, v.Advice.Caveat, v.Advice.Current.Value}
		var found []string
		for _, f := range v.Findings {
			fields = append(fields, f.Subject, f.Summary, f.Consequence)
			for _, step := range f.Remedy {
				fields = append(fields, step.Action, step.Command, step.Warning)
			}
			for _, value := range f.Evidence {
				found = append(found, undeclared(reflect.ValueOf(value))...)
			}
		}
		for _, gap := range v.NotChecked {
			fields = append(fields, gap.Reason, gap.Flag)
		}
		for _, field := range fields {
			text, sealed := safe.Unseal(field)
			if !sealed {
				text = safe.Undeclared(field)
			}
			found, names = append(found, undeclaredParts(text)...), names+strings.Count(field, secret)
		}
		found = slices.DeleteFunc(found, func(text string) bool { return text == "" })
		if len(found) > 0 {
			t.Errorf("%s: declare %q with package safe", s.name, found)
		}
	}
	if names == 0 {
		t.Error("no name reached any finding, so this proves nothing")
	}
}

// A fault that is found with every input must, without one, be found still or be listed as not checked. Nor may
// the lack of one make a fault certain.
func TestAMissingInputIsNeverHealthy(t *testing.T) {
	for input, lose := range map[string]func(*facts.Table){
		"the listing":         func(t *facts.Table) { t.Files, t.Keys = nil, nil },
		"part of the listing": func(t *facts.Table) { t.Files, t.Keys = &facts.Files{Source: facts.ListedStorage, Partial: true}, nil },
		"the rest of .hoodie": func(t *facts.Table) { t.Traces, t.Metadata = nil, nil },
		"the keys":            func(t *facts.Table) { t.Keys = nil },
		"the file times":      func(t *facts.Table) { t.Clock.Copy = true },
		"the time of the copy": func(t *facts.Table) {
			t.Clock.Undated = true
			if len(t.Timeline.Active) > 0 {
				t.Clock.Now = t.Timeline.Active[len(t.Timeline.Active)-1].Last()
				t.Clock.AsOf = t.Clock.Now
			}
		},
		"hoodie.properties": func(t *facts.Table) {
			t.Properties.Inferred = true
			maps.DeleteFunc(t.Config, func(key, _ string) bool { return !strings.HasSuffix(key, ".version") && key != "hoodie.table.type" })
		},
		"the instants' content": func(t *facts.Table) {
			for a := range t.Timeline.All() {
				*a = facts.Action{Instant: a.Instant, Kind: a.Kind, Started: a.Started, Ended: a.Ended, Archived: a.Archived, Unread: true}
			}
		},
	} {
		for _, s := range stories {
			table := s.facts()
			whole := judge(t, table)
			lose(table)
			less := judge(t, table)
			for _, f := range less.Findings {
				known := slices.ContainsFunc(whole.Findings, func(other report.Finding) bool { return other.ID == f.ID })
				if !known && f.Severity != report.SeverityInfo && f.Confidence == report.ConfidenceCertain {
					t.Errorf("%s: without %s, %s is certain", s.name, input, f.ID)
				}
			}
			for _, f := range whole.Findings {
				found := slices.ContainsFunc(less.Findings, func(other report.Finding) bool { return other.ID == f.ID })
				admitted := slices.ContainsFunc(less.NotChecked, func(n report.NotChecked) bool { return n.ID == f.ID })
				if !found && !admitted && f.Severity != report.SeverityInfo {
					t.Errorf("%s: without %s, %s passes", s.name, input, f.ID)
				}
			}
		}
	}
}

func TestNothingKnownFindsNothing(t *testing.T) {
	v := judge(t, &facts.Table{})
	if len(v.Findings) > 0 || len(v.NotChecked) == 0 {
		t.Errorf("found %q, and %d checks admit that they did not run", spell(v.Findings), len(v.NotChecked))
	}
}

func TestSkip(t *testing.T) {
	j, err := checks.New([]string{"stale-pending-write"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	v := j.Judge(story{tell: func(l *lake) { deadWrite(l, 10) }}.facts())
	if len(v.Findings) > 0 || !slices.ContainsFunc(v.NotChecked, func(n report.NotChecked) bool { return n.ID == "stale-pending-write" }) {
		t.Errorf("found %q; not checked: %v", spell(v.Findings), v.NotChecked)
	}
	if _, err := checks.New([]string{"small-file"}, nil); err == nil || !strings.Contains(err.Error(), "small-files") {
		t.Errorf("a misspelt id gives %v", err)
	}
}
