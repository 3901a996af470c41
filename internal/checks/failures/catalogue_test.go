package failures_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/checks/failures"
	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/message"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/testutil/cases"
	"hudidoctor/reporter/report"
)

// TestCases in cli/casetest holds each case to its entry, on the table and on its bundle.
func TestEveryEntryHasACaseOrIsMarked(t *testing.T) {
	played, ids := map[string]bool{}, map[string]bool{}
	for _, c := range cases.All(t) {
		played[c.Name] = true
	}
	for _, e := range failures.Entries() {
		if (e.Case == "") == (e.Composed == "") {
			t.Errorf("%s needs either a case or a composed trace", e.ID)
		}
		for name := range strings.FieldsSeq(e.Case) {
			if !played[name] {
				t.Errorf("%s: there is no case %s", e.ID, name)
			}
		}
		if ids[e.ID] || len(e.Signs) == 0 || slices.Contains(e.Signs, failures.Sign{}) {
			t.Errorf("%s is there twice, or has no sign", e.ID)
		}
		ids[e.ID] = true
		if !strings.HasSuffix(strings.TrimSuffix(string(e.Cause), "]]"), ".") || e.Cure == "" {
			t.Errorf("%s lacks a cause or a cure", e.ID)
		}
		failed, _ := checks.Find("write-failed")
		for _, id := range e.Causes {
			if !slices.Contains(failed.Causes, id) {
				t.Errorf("%s: add %s to the explainers", e.ID, id)
			}
		}
	}
}

// strangers masks a message as a bundle does when it knows none of the names.
type strangers struct{}

func (strangers) Own(string) (string, bool) { return "", false }
func (strangers) Column(string) string      { return "col_1" }
func (strangers) Class(name string) string  { return name }
func (strangers) Key(key string) string     { return key }

func masked(f facts.Failure) facts.Failure {
	f.Chain = slices.Clone(f.Chain)
	for i := range f.Chain {
		f.Chain[i].Message = message.Mask(f.Chain[i].Message, strangers{})
	}
	return f
}

func idOf(e *failures.Entry) string {
	if e == nil {
		return "no entry"
	}
	return e.ID
}

// alone returns the finding for a failure with no table and no options.
func alone(t *testing.T, f facts.Failure) report.Finding {
	t.Helper()
	f.Origin, f.Ended = facts.OriginLog, true
	judge, err := checks.New(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	found := judge.Judge(&facts.Table{Engine: &facts.Engine{Failures: []facts.Failure{f}}}).Findings
	at := slices.IndexFunc(found, func(f report.Finding) bool { return strings.HasSuffix(f.ID, "-failed") })
	if at < 0 {
		t.Fatalf("found only %v", found)
	}
	return found[at]
}

func words(f report.Finding) string {
	all := f.Summary + " " + f.Consequence
	for _, step := range f.Remedy {
		all += " " + step.Action + " " + step.Command + " " + step.Warning
	}
	return safe.Text(all).Unmasked()
}

var unfilled = regexp.MustCompile(`\{[a-z]+\d?\}|\[\[|\]\]|[ \x60=]\?|zqv`)

func TestAComposedTraceFindsItsEntry(t *testing.T) {
	for _, e := range failures.Entries() {
		if e.Composed == "" {
			continue
		}
		f := logs.Parse(e.Composed)
		if got := failures.Match(&facts.Table{}, &f); got != e {
			t.Errorf("%s: its trace matches %s", e.ID, idOf(got))
			continue
		}
		if hidden := masked(f); failures.Match(&facts.Table{}, &hidden) != e {
			t.Errorf("%s: masking hides its sign, so add that to phrases.txt: %+v", e.ID, hidden.Chain)
		}
		if text := words(alone(t, f)); unfilled.MatchString(text) {
			t.Errorf("%s: a slot is not filled, or holds a row's value: %s", e.ID, text)
		}
	}
}

func TestEveryOptionThatAnEntryNamesExists(t *testing.T) {
	named := regexp.MustCompile(`(?:^|[ \x60])((?:hoodie|spark)(?:\.[\w-]+){2,})[\x60=]`)
	for _, e := range failures.Entries() {
		text := safe.Join(append([]safe.Text{e.Cause, e.Cure, e.Warning}, e.Options...), " ")
		for _, m := range named.FindAllStringSubmatch(string(text), -1) {
			key := strings.TrimPrefix(m[1], "spark.hadoop.")
			if len(options.Hudi.Find(key))+len(options.Engines.Find(key)) == 0 && !strings.HasPrefix(key, "spark.sql.catalog.") {
				t.Errorf("%s: no release has the option %s", e.ID, key)
			}
		}
	}
}
