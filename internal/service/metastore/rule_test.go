package metastore

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/service/cron"
)

// valuesOf reads "key=value; key=value", with keys that lack their "trigger.".
func valuesOf(settings string) jobfile.Values {
	values := jobfile.Values{}
	for i, line := range strings.Split(settings, "; ") {
		key, text, _ := strings.Cut("trigger."+line, "=")
		values[key] = jobfile.Value{Key: key, Text: text, File: "a.job", Line: i + 1}
	}
	return values
}

type fataler interface{ Fatal(...any) }

func ruleOf(t fataler, job, settings string) *Rule {
	values := valuesOf("zone=UTC; " + settings)
	zone, err := cron.Zone(values["trigger.zone"].Text)
	if err != nil {
		t.Fatal(err)
	}
	rule, err := ParseRule(&jobfile.Job{Name: job, Values: values}, zone)
	if err != nil {
		t.Fatal(err)
	}
	return rule
}

// partitionOf reads "key=value key=value".
func partitionOf(text string) (p partition) {
	for field := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(field, "=")
		p = append(p, keyValue{key, strings.ReplaceAll(value, "+", " ")})
	}
	return p
}

// Each line of a story is a notification, as a dataset with perhaps a partition, and after "=>" what it fires.
var stories = map[string]struct{ rule, story string }{
	"any change": {"datasets=Db.A, `db`.`b`", `
		db.a => metastore change
		db.other
		db.b dt=1 => metastore change
		db.a_rt => metastore change
		db.a_old`},
	"all must change": {"datasets=db.a, db.b, db.a; mode=ALL", `
		db.a
		db.a
		db.b => metastore change
		db.b
		db.a => metastore change`},
	"late, out of order and repeated": {"datasets=db.a; interval=0 */2 * * *; partition.format=yyyy-MM-dd/HH", `
		db.a dt=2026-01-01 hr=01
		db.a dt=2026-01-01 hr=02
		db.a dt=2026-01-01 hr=02
		db.a
		db.a dt=2026-01-01 hr=03 => window 2026-01-01T02:00 to 2026-01-01T04:00
		db.a dt=2026-01-01 hr=03
		db.a dt=9999-12-31 hr=23
		db.a dt=2026-01-01 hr=00 => window 2026-01-01T00:00 to 2026-01-01T02:00`},
	"any needs one dataset whole": {"datasets=db.a,db.b; interval=0 */2 * * *; partition.format=yyyyMMddHH", `
		db.a t=2026010100
		db.b t=2026010101
		db.b t=2026010100 => window 2026-01-01T00:00 to 2026-01-01T02:00
		db.a t=2026010101`},
	"each time is a window": {"datasets=db.a,db.b; mode=all; partition.format=yyyy-MM", `
		db.a month=2024-02 region=eu
		db.b month=2024-03
		db.b region=us month=2024-02 => window 2024-02-01T00:00 to 2024-03-01T00:00
		db.a month=2024-02 region=us`},
	"days and half days": {"datasets=db.a,db.b; mode=all; interval=@daily; partition.format=yyyy-MM-dd, yyyy-MM-dd/HH; partition.length=12h", `
		db.a dt=2026-01-01
		db.b dt=2026-01-01 hr=00
		db.b dt=2026-01-01 hr=12 => window 2026-01-01T00:00 to 2026-01-02T00:00`},
	"one partition fills two windows": {"datasets=db.a; interval=0 0,12 * * *; partition.format=yyyy-MM-dd", `
		db.a dt=2026-01-01 => window 2026-01-01T00:00 to 2026-01-01T12:00, window 2026-01-01T12:00 to 2026-01-02T00:00`},
	"a window inside two partitions": {"datasets=db.a; interval=0 6 * * *; partition.format=yyyy-MM-dd", `
		db.a dt=2026-01-01
		db.a dt=2026-01-02 => window 2026-01-01T06:00 to 2026-01-02T06:00`},
	"Quartz, by the month": {"datasets=db.a; interval=0 0 0 1 1/3 ?; partition.format=yyyy/M", `
		db.a y=2026 m=3
		db.a y=2026 m=1
		db.a y=2026 m=2 => window 2026-01-01T00:00 to 2026-04-01T00:00`},
	"a skipped hour is not awaited": {"datasets=db.a; zone=Europe/Berlin; interval=0 */2 * * *; partition.format=yyyy-MM-dd/HH", `
		db.a dt=2026-03-29 hr=00
		db.a dt=2026-03-29 hr=01 => window 2026-03-29T00:00 to 2026-03-29T02:00
		db.a dt=2026-03-29 hr=03 => window 2026-03-29T02:00 to 2026-03-29T04:00
		db.a dt=2026-03-29 hr=02
		db.a dt=2026-03-30 hr=03`},
	"a repeated hour is one partition": {"datasets=db.a; zone=America/New_York; interval=@hourly; partition.format=yyyy-MM-dd/HH", `
		db.a dt=2026-11-01 hr=01 => window 2026-11-01T01:00 to 2026-11-01T02:00
		db.a dt=2026-11-01 hr=01`},
	"half of an hour is skipped": {"datasets=db.a; zone=Australia/Lord_Howe; interval=0 */2 * * *; partition.format=yyyy-MM-dd/HH", `
		db.a dt=2026-10-04 hr=03
		db.a dt=2026-10-04 hr=02 => window 2026-10-04T02:00 to 2026-10-04T04:00`},
}

func TestStories(t *testing.T) {
	for name, c := range stories {
		rule, state := ruleOf(t, "job", c.rule), ""
		for line := range strings.Lines(strings.TrimSpace(c.story)) {
			given, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
			dataset, values, _ := strings.Cut(given, " ")
			var causes []string
			if a, counts, _ := rule.match(notification{dataset: dataset, arrived: []partition{partitionOf(values)}}); counts {
				state, causes = rule.advance(state, []arrival{a})
			}
			if got := strings.Join(causes, ", "); got != want {
				t.Errorf("%s: %s fires %q, want %q", name, given, got, want)
			}
		}
	}
}

func TestAnEditedRuleKeepsWhatHasArrived(t *testing.T) {
	state, fired := "", []string(nil)
	for hour, settings := range []string{"datasets=db.a,db.b; interval=0 */4 * * *", "datasets=db.c,db.a; interval=0 */2 * * *"} {
		rule := ruleOf(t, "job", settings+"; partition.format=yyyyMMddHH")
		a, _, _ := rule.match(notification{dataset: "db.a", arrived: []partition{partitionOf(fmt.Sprint("t=202601010", hour))}})
		state, fired = rule.advance(state, []arrival{a})
	}
	if want := []string{"window 2026-01-01T00:00 to 2026-01-01T02:00"}; !slices.Equal(fired, want) || strings.Contains(state, "db.") {
		t.Errorf("it fires %q, and keeps %s", fired, state)
	}
}

func TestMistakesNameTheirKey(t *testing.T) {
	for settings, want := range map[string]string{
		"datasets=orders":           `line 1: trigger.datasets: "orders" is not a comma list of database.table`,
		"datasets=db.a db.b":        "trigger.datasets",
		"datasets=db.*":             "trigger.datasets",
		"datasets=db.a; mode=every": `line 2: trigger.mode: it is any or all, not "every"`,

		"datasets=db.a; interval=0 * * * *":                                   "trigger.interval: it needs trigger.partition.format",
		"datasets=db.a; partition.format=yyyyMMdd; interval=2h":               "trigger.interval",
		"datasets=db.a; partition.format=yyyyMMdd; interval=0 0 0 1 1 ? 2030": "trigger.interval: it does not fire twice",
		"datasets=db.a; partition.format=yyyyMMdd; interval=* * * * *":        "trigger.interval: one partition would fill more than 100 windows",

		"datasets=db.a; partition.format=yyyyMMdd,yyyyMMddHH": "trigger.partition.format: partitions of different lengths need",
		"datasets=db.a; partition.format=YYYY-MM-DD":          "trigger.partition.format: a time is spelt with",
		"datasets=db.a; partition.format=%Y-%m-%d":            "trigger.partition.format: a time is spelt with",
		"datasets=db.a; partition.format=yyyy-mm-dd":          "trigger.partition.format: it needs each of",
		"datasets=db.a; partition.format=yyyy-MM-dd/hr=HH":    "trigger.partition.format: name every partition key",

		"datasets=db.a; partition.format=yyyyMMddHH; partition.length=15m": "trigger.partition.length: it is a whole number",
		"datasets=db.a; partition.format=yyyyMM; partition.length=31d":     "trigger.partition.length: it is a whole number",
	} {
		if _, err := ParseRule(&jobfile.Job{Values: valuesOf(settings)}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", settings, err, want)
		}
	}
	if rule, err := ParseRule(&jobfile.Job{Values: valuesOf("mode=all; interval=@daily")}, nil); rule != nil || err != nil {
		t.Errorf("a job that only inherits parts of a rule has %v, %v", rule, err)
	}
}

func TestRulesDescribeThemselves(t *testing.T) {
	for settings, want := range map[string]string{
		"datasets=db.a": "when its dataset has changed",
		"datasets=db.a,db.b; partition.format=yyyyMMdd":                            "when any of its 2 datasets has the partitions of a new time",
		"datasets=db.a,db.b; mode=all; partition.format=yyyyMMdd; interval=@daily": "when each of its 2 datasets fills a window of @daily",
	} {
		if got := ruleOf(t, "job", settings).String(); got != want {
			t.Errorf("%s: %q", settings, got)
		}
	}
}
