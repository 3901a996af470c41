package diff

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/reporter/report"
)

func TestFindings(t *testing.T) {
	unread := &report.NotChecked{ID: "check", Reason: "the listing failed"}
	unsampled := &report.NotChecked{ID: "check", Reason: "keys were not sampled", Flag: "--sample-keys"}
	with := func(severity report.Severity, gap *report.NotChecked) *report.Report {
		r := &report.Report{NotChecked: []report.NotChecked{{ID: "another"}}}
		if severity != "" {
			r.Findings = []report.Finding{{ID: "check", Severity: severity}}
		}
		if gap != nil {
			r.NotChecked = append(r.NotChecked, *gap)
		}
		return r
	}
	for name, c := range map[string]struct {
		before, after *report.Report
		want          Change
		gap           *report.NotChecked
	}{
		"appears":                     {with("", nil), with("info", nil), New, nil},
		"appears once it is checked":  {with("", unsampled), with("critical", nil), New, unsampled},
		"rises":                       {with("warning", nil), with("critical", nil), Worse, nil},
		"stays":                       {with("warning", nil), with("warning", unread), Same, nil},
		"falls":                       {with("critical", nil), with("info", nil), Better, nil},
		"falls for want of proof":     {with("critical", nil), with("info", unsampled), Unknown, unsampled},
		"goes":                        {with("warning", nil), with("", nil), Gone, nil},
		"goes unchecked":              {with("warning", nil), with("", unread), Unknown, unread},
		"goes with both unreadable":   {with("warning", unread), with("", unread), Unknown, unread},
		"goes with both not sampling": {with("info", unsampled), with("", unsampled), Gone, nil},
	} {
		got := Reports(c.before, c.after).Findings
		if len(got) != 1 || got[0].Change != c.want || !cmp.Equal(got[0].NotChecked, c.gap) {
			t.Errorf("%s: %+v, want %s and %v", name, got, c.want, c.gap)
		}
	}
}

func TestWarnings(t *testing.T) {
	for want, change := range map[string]func(*report.Report){
		"":                  func(r *report.Report) { r.Table.BasePath = "s3a://lake/trips/" },
		"different tables.": func(r *report.Report) { r.Table.Name = "fares" },
		"different paths":   func(r *report.Report) { r.Table.BasePath = "s3://test/trips" },
		"stand-ins":         func(r *report.Report) { r.Anonymized, r.Table.Name = true, "table_a2b3" },
		"NEW is older":      func(r *report.Report) { r.AsOf = r.AsOf.Add(-time.Hour) },
		"NEW could not":     func(r *report.Report) { r.Complete = false },
		"figures for files": func(r *report.Report) { r.DataInfo = &report.DataInfo{} },
	} {
		before := report.Report{Complete: true, AsOf: time.Unix(1e9, 0), Table: report.Table{Name: "trips", BasePath: "s3://lake/trips"}}
		after := before
		change(&after)
		if got := Reports(&before, &after).Warnings; len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%q, want just %q", got, want)
		}
	}
}

func TestWritesCompareOnlyNewOnes(t *testing.T) {
	var actions []report.Action
	add := func(n int, kind string, state report.State, ms int64) {
		for range n {
			actions = append(actions, report.Action{
				Instant: fmt.Sprint(len(actions)), Kind: kind, State: state, DurationMS: &ms, Counts: report.Counts{Updates: 7, BytesWritten: ms},
			})
		}
	}
	add(50, "write", report.StateCompleted, 9000)
	add(20, "write", report.StateCompleted, 100)
	before := &report.Report{MetaInfo: &report.MetaInfo{Actions: actions}}
	add(2, "write", report.StateCompleted, 400)
	add(1, "write", report.StateCompleted, 800)
	add(5, "compaction", report.StateCompleted, 9000)
	add(1, "write", report.StateInflight, 9000)
	want := []Measure{
		{"writes_compared", Count, 20, 3}, {"median_time", Millis, 100, 400}, {"longest_time", Millis, 100, 800},
		{"median_bytes_written", Bytes, 100, 400}, {"median_rows_changed", Count, 7, 7},
	}
	if d := cmp.Diff(want, Reports(before, &report.Report{MetaInfo: &report.MetaInfo{Actions: actions}}).Writes); d != "" {
		t.Error(d)
	}
}

func TestPhases(t *testing.T) {
	with := func(commits int, phases ...report.Phase) *report.Report {
		e := &report.EngineInfo{Phases: phases, Commits: []report.CommitWork{{Instant: "a clean"}}}
		for range commits {
			e.Commits = append(e.Commits, report.CommitWork{BytesWritten: new(int64(1))})
		}
		return &report.Report{EngineInfo: e}
	}
	write, lookup := report.Phase{Phase: "write", Work: report.Work{WallMS: 600}},
		report.Phase{Phase: "index lookup", Work: report.Work{WallMS: 900}}
	got := Reports(with(6, write), with(2, lookup, write))
	if d := cmp.Diff([]Measure{{"index lookup", Millis, 0, 450}, {"write", Millis, 100, 300}}, got.Phases); d != "" ||
		got.PhasesPer != "commit" {
		t.Errorf("per %s: %s", got.PhasesPer, d)
	}
	got = Reports(with(6, write), with(0, write))
	if d := cmp.Diff([]Measure{{"write", Millis, 600, 600}}, got.Phases); d != "" || got.PhasesPer != "application" {
		t.Errorf("per %s: %s", got.PhasesPer, d)
	}
}

func TestPhasesOfAStreamThatOutlastsTheTimeline(t *testing.T) {
	write := func(commits int) []report.Phase {
		return []report.Phase{{Phase: "write", Work: report.Work{Stages: 2 * commits, WallMS: 100 * int64(commits)}}}
	}
	stream := func(made, onTimeline int) *report.Report {
		commits := slices.Repeat([]report.CommitWork{{BytesWritten: new(int64(1)), Phases: write(1)}}, onTimeline)
		return &report.Report{EngineInfo: &report.EngineInfo{Phases: write(made), Commits: commits}}
	}
	if d := cmp.Diff([]Measure{{"write", Millis, 100, 100}}, Reports(stream(20, 20), stream(1000, 30)).Phases); d != "" {
		t.Error(d)
	}
}

func TestLogsAreNoEngine(t *testing.T) {
	with := func(engine string) *report.Report {
		return &report.Report{Complete: true, EngineInfo: &report.EngineInfo{Engine: engine}}
	}
	if got := Reports(with("spark"), with("")).Warnings; len(got) != 1 || !strings.Contains(got[0], "engine data") {
		t.Errorf("%q", got)
	}
}

func TestConfigs(t *testing.T) {
	type config = map[string]string
	with := func(hoodie, engine config, settings ...report.WriterSetting) *report.Report {
		return &report.Report{MetaInfo: &report.MetaInfo{Configs: report.Configs{Hoodie: hoodie, Engine: engine}, WriterSettings: settings}}
	}
	setting := func(value string, source report.Source) report.WriterSetting {
		return report.WriterSetting{Key: "k", Value: value, Source: source}
	}
	for name, c := range map[string]struct {
		before, after *report.Report
		want          []Config
	}{
		"changed, dropped and added": {
			with(config{"a": "1", "b": "1", "same": "1"}, nil), with(config{"a": "2", "c": "", "same": "1"}, nil),
			[]Config{{Key: "a", Old: new("1"), New: new("2")}, {Key: "b", Old: new("1")}, {Key: "c", New: new("")}},
		},
		"another run of one job": {with(nil, config{"spark.app.id": "1"}), with(nil, config{"spark.app.id": "2"}), []Config{}},
		"one without an engine":  {with(nil, config{"spark.master": "yarn"}), with(nil, nil), []Config{}},
		"one without the writer": {with(config{"k": "1"}, nil, setting("1", "given")), with(nil, nil, setting("2", "assumed")), []Config{}},
		"inferred": {
			with(nil, nil, setting("10", "inferred")), with(nil, nil, setting("2", "inferred")),
			[]Config{{Key: "k", Old: new("10"), New: new("2"), Inferred: true}},
		},
	} {
		if d := cmp.Diff(c.want, Reports(c.before, c.after).Configs); d != "" {
			t.Errorf("%s: %s", name, d)
		}
	}
}

func TestListsAreNeverNull(t *testing.T) {
	data, err := json.Marshal(Reports(&report.Report{Complete: true}, &report.Report{Complete: true}))
	if err != nil || strings.Contains(string(data), "null") {
		t.Errorf("%s, %v", data, err)
	}
}
