package failures_test

import (
	"cmp"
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
func (strangers) Class(name string) string  { return name }
func (strangers) Key(key string) string     { return key }

func (strangers) Column(name string) string {
	if strings.HasPrefix(name, "_hoodie_") {
		return name
	}
	return "col_1"
}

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
	text, _ := safe.Unseal(all)
	return text.Resolve(func(kind safe.Kind, part string) string {
		if _, value, _ := strings.Cut(part, "="); kind == safe.KindSetting {
			return value
		}
		return part
	})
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
			t.Errorf("%s: masking hides its sign, so add that to signs.txt: %+v", e.ID, hidden.Chain)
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

// notWords matches a part of a class's name, which is masked as a whole, and a query's plan, which masking never shows.
var notWords = regexp.MustCompile(`…\w+\.[A-Z]|^'`)

// A bundle has only masked messages, and must give the same answer for each release's wording.
func TestMaskingKeepsEverySign(t *testing.T) {
	samples := map[string]safe.Text{"n": "7", "instant": "20260101000000000"}
	for _, e := range failures.Entries() {
		for _, sign := range e.Signs {
			for _, text := range []safe.Text{sign.Text, sign.With} {
				said := failures.Fill(text, func(name string) safe.Text { return cmp.Or(samples[name], "zqv") })
				sentence := strings.ReplaceAll(string(said), "…", " zqv ")
				if !strings.Contains(strings.TrimSpace(sentence), " ") || notWords.MatchString(string(text)) {
					continue
				}
				if hidden := message.Mask(sentence, strangers{}); !failures.Shows(text, hidden) {
					t.Errorf("%s: %q is masked as %q, so add its words to signs.txt", e.ID, text, hidden)
				}
			}
		}
	}
}

// These are the ways in which traces from public threads differ from those that the cases have.
func TestTheCauseIsChosenByTheEvidence(t *testing.T) {
	const (
		conflict = "org.apache.hudi.exception.HoodieException: Config conflict(key\tcurrent value\texisting value):\n"
		changed  = "a.b.SomeException: Schema validation backwards compatibility check failed: " +
			"{MISSING_UNION_BRANCH: reader union lacking writer type: LONG for field: 't_record.amount'}\n"
		inHudi = "\n\tat org.apache.hudi.DefaultSource.createRelation(DefaultSource.scala:1)"
	)
	amountAs := func(kind string) string {
		return `{"type":"record","name":"t","fields":[{"name":"amount","type":"` + kind + `"}]}`
	}
	for trace, want := range map[string]string{
		"a.b.CompletionException: java.lang.NoSuchMethodError: 'void org.apache.hudi.A.b(scala.Option)'": "Two of Hudi's jars",
		"java.lang.NoSuchMethodError: org.apache.spark.sql.A.b(Lscala/Option;)V" + inHudi:                "another Spark",
		"java.lang.NoSuchMethodError: 'scala.Option scala.Predef$.b(org.apache.spark.A)'" + inHudi:       "another Scala",
		"java.lang.NoClassDefFoundError: org/apache/hadoop/hive/conf/HiveConf" + inHudi:                  "spark-hive",
		"java.lang.ClassNotFoundException: org.apache.hudi.aws.sync.AwsGlueCatalogSyncTool":              "hudi-aws-bundle",
		"java.lang.IllegalArgumentException: Partition path  is not in the form partition_key=value":     "NonPartitionedExtractor",
		"a.b.SomeException: Unable to parse input partition field: 2026-10-03T09:10:00Z":                 "=yyyy-MM-dd'T'HH:mm:ssZ",

		changed + "writerSchema: " + amountAs("long") + "\ntableSchema: " + amountAs("boolean"): "batch, boolean, than in the table, long",
		changed + "writerSchema: " + amountAs("boolean") + "\ntableSchema: " + amountAs("long"): "batch, boolean, than in the table, long",

		"a.b.SomeException: Field 't_record.AMOUNT' has no default value\nwriterSchema: " + amountAs("long"): "batch only `amount`",

		conflict + "hoodie.database.name:\tsales":      "to `sales`, and the table was made without it",
		conflict + "RecordKey:   a,b   c":              "recordkey.field=c",
		conflict + "PartitionPath:\tday:SIMPLE\tday":   "Do not take the types off",
		conflict + "PreCombineKey:\t{column}\t[[old]]": "to `{column}`, and the table was made with `[[old]]`",
	} {
		f := logs.Parse(trace)
		if said := words(alone(t, f)); !strings.Contains(said, want) {
			t.Errorf("%s: no %q in: %s", trace, want, said)
		}
	}
}
