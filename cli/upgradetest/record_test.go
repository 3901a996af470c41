// Package upgradetest holds --upgrade-to to the upgrades that real Hudi was seen to make, with no JVM.
package upgradetest

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hudidoctor/cli"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/testutil/cases"
	"hudidoctor/reporter/report"
)

const asOf = "--as-of=2026-10-05T18:00:00Z"

func run(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	err := cli.Run(t.Context(), args, &stdout, &stderr)
	if strings.Contains(stdout.String(), "zqv") {
		t.Errorf("%q prints a row's value", args)
	}
	return stdout.String(), err
}

func mustRun(t *testing.T, args ...string) string {
	t.Helper()
	text, err := run(t, args...)
	if err != nil {
		t.Fatalf("%q: %v", args, err)
	}
	return text
}

func reportOf(t *testing.T, args ...string) (r report.Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(mustRun(t, slices.Concat([]string{"report", "--format=json", asOf}, args)...)), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func props(t *testing.T, options map[string]string) string {
	t.Helper()
	var text strings.Builder
	for key, value := range options {
		text.WriteString(key + "=" + value + "\n")
	}
	path := filepath.Join(t.TempDir(), "job.properties")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return "--props=" + path
}

func tableOf(t *testing.T, name string) string {
	return filepath.Join(cases.Unpack(t, "upgrades", name), "table")
}

func argumentsOf(t *testing.T, u cases.Upgrade) []string {
	return []string{tableOf(t, u.Table), props(t, u.Options), "--sample-keys", "--hudi-version=" + u.From, "--upgrade-to=" + u.To}
}

func TestPredictionsAreWhatHudiDid(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for _, u := range cases.Upgrades(t) {
		t.Run(u.Name+"-"+u.To, func(t *testing.T) {
			t.Parallel()
			r := reportOf(t, append(argumentsOf(t, u), "--no-save")...)
			expectReadiness(t, r, u.AsIs)
			if u.AsIs.Error == "" {
				expectOnDisk(t, r, u.AsIs)
			}
			if u.Followed != nil {
				expectFollowed(t, r, *u.Followed)
			}
		})
	}
}

func said(r report.Report, id string) string {
	for _, c := range r.Upgrade.Changes {
		if c.ID == id {
			return c.Text
		}
	}
	return ""
}

func findingsOf(r report.Report) []report.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return !slices.Contains(r.Upgrade.Findings, f.ID) })
}

// expectReadiness requires that each harm is foretold, and that each certain one happens.
func expectReadiness(t *testing.T, r report.Report, seen cases.Outcome) {
	t.Helper()
	var told string
	for _, f := range findingsOf(r) {
		told += f.Summary + " " + f.Consequence + " "
	}
	fails := strings.Contains(told, "commits no row") || strings.Contains(told, "commit no row")
	if fails != (seen.Error != "") || fails && r.Upgrade.Readiness != report.UpgradeBlocked || seen.ReadError != "" {
		t.Errorf("it is %s: %s\nHudi threw %q", r.Upgrade.Readiness, told, seen.Error+seen.ReadError)
	}
	if fails {
		return
	}
	if doubles := strings.Contains(told, "second row"); doubles || seen.Rows != seen.RowsWanted {
		if !doubles || seen.Rows <= seen.RowsWanted {
			t.Errorf("there are %d rows instead of %d, and it says: %s", seen.Rows, seen.RowsWanted, told)
		}
		return
	}
	foretold := map[string]bool{
		"late":                strings.Contains(told, "silently dropped"),
		"repeated":            strings.Contains(told, "one key in a batch"),
		"updated with a null": r.Upgrade.Readiness == report.UpgradeBlocked && strings.Contains(told, "replaces the whole row"),
	}
	for role, wanted := range foretold {
		if slices.Contains(seen.RowsDiffer, role) != wanted {
			t.Errorf("the rows that differ are %q, and it says: %s", seen.RowsDiffer, told)
		}
	}
	for _, role := range slices.Concat(seen.ReadDiffers, seen.RowsDiffer) {
		inLogs := strings.HasSuffix(role, " before") &&
			(slices.Contains(r.Upgrade.Findings, "upgrade-changes-rows") || slices.Contains(r.Upgrade.Findings, "upgrade-pending-compaction"))
		if !foretold[role] && !inLogs || r.Upgrade.Readiness == report.UpgradeReady && role != "late" {
			t.Errorf("the rows that are %s differ, and it is %s: %s", role, r.Upgrade.Readiness, told)
		}
	}
}

func expectOnDisk(t *testing.T, r report.Report, seen cases.Outcome) {
	t.Helper()
	u := r.Upgrade
	indexes := slices.Concat(strings.FieldsFunc(r.MetaInfo.Configs.Hoodie["hoodie.table.metadata.partitions"],
		func(c rune) bool { return c == ',' }), u.NewIndexes)
	slices.Sort(indexes)
	if *u.TableVersion != seen.TableVersion || !slices.Equal(indexes, seen.Indexes) {
		t.Errorf("it foretells version %d with %q, and Hudi made version %d with %q", *u.TableVersion, indexes, seen.TableVersion, seen.Indexes)
	}
	if moved := seen.TimelineMoved && r.Table.TableVersion < 8; moved != (said(r, "timeline-layout") != "") {
		t.Errorf("the timeline moved: %v; it says %q", moved, said(r, "timeline-layout"))
	}
	if text := said(r, "full-compaction"); seen.Compacted != (text != "") && !strings.Contains(text, "pending plan") {
		t.Errorf("Hudi compacted: %v; it says %q", seen.Compacted, text)
	}
	if text := said(r, "merge-mode"); r.Table.TableVersion < 8 && !strings.Contains(text, seen.MergeMode) {
		t.Errorf("the merge mode is %s, and it says %q", seen.MergeMode, text)
	}
	oldest, _ := hudi.ParseRelease(*u.OldestReader)
	for name, reads := range seen.Readers {
		if reader, _ := hudi.ParseRelease(name); reader.AtLeast(oldest.Major, oldest.Minor) != reads {
			t.Errorf("the oldest reader is said to be %s, and Hudi %s reads it: %v", oldest, name, reads)
		}
	}
}

// expectFollowed requires that the steps got the job through, and that they are still the ones that are printed.
func expectFollowed(t *testing.T, r report.Report, seen cases.Outcome) {
	t.Helper()
	differ := slices.DeleteFunc(slices.Concat(seen.ReadDiffers, seen.RowsDiffer), func(role string) bool { return role == "late" })
	if seen.Error+seen.ReadError != "" || len(differ) > 0 || !seen.PassesChecks {
		t.Errorf("after the steps: %+v", seen)
	}
	steps := slices.Clone(r.Upgrade.Steps)
	for _, f := range findingsOf(r) {
		steps = append(steps, f.Remedy...)
	}
	for _, step := range steps {
		if step.NotRun || step.ID == "note" || strings.HasPrefix(step.Action, "Or") {
			continue
		}
		if !slices.Contains(seen.Steps, step.ID) {
			t.Errorf("the step %s was not among those followed, %q", step.ID, seen.Steps)
		}
		for line := range strings.Lines(step.Command) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			if given := seen.Options[key]; step.RunIn == remedy.InWriterOptions && (given == nil || *given != value) {
				t.Errorf("Hudi was not given %s", line)
			}
		}
	}
}

// Not every table with one of these findings suffers: a row has to have come late, or the plan has to stay pending.
func TestEveryReleaseChangedRowsThatWereInLogs(t *testing.T) {
	for _, names := range [][]string{{"mor", "mor_late_in_logs"}, {"compaction_left"}} {
		changed := map[string]bool{}
		for _, u := range cases.Upgrades(t) {
			if slices.Contains(names, u.Name) {
				stored := slices.ContainsFunc(u.AsIs.RowsDiffer, func(role string) bool { return strings.HasSuffix(role, " before") })
				changed[u.To] = changed[u.To] || stored
			}
		}
		if len(changed) == 0 || slices.Contains(slices.Collect(maps.Values(changed)), false) {
			t.Errorf("the releases that changed a stored row of %q are %v", names, changed)
		}
	}
}
