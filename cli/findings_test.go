package cli_test

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

// label is what a table is known to have wrong, from how it was made.
type label struct {
	AsOf          time.Time `json:"as_of"`
	Must, May     []string
	WithKeys      []string `json:"must_with_key_sampling"`
	WithArchive   []string `json:"must_with_archive"`
	Root, Culprit string
}

func TestFindingsMatchTheLabels(t *testing.T) {
	for _, c := range fixture.Cases[label](t, "labels.json") {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			r := reportOn(t, fixture.Unzip(t, c.Zip), "--as-of", c.Want.AsOf.Format(time.RFC3339),
				"--sample-keys", "--validate-metadata", "--archive")
			found := expectAlarms(t, r, slices.Concat(c.Want.Must, c.Want.WithKeys, c.Want.WithArchive), c.Want.May)
			for _, id := range c.Want.Must {
				if isRoot := found[id].CausedBy == nil; isRoot != (id == c.Want.Root) {
					t.Errorf("%s is a root: %t; the root is %s", id, isRoot, c.Want.Root)
				}
			}
			if text, _ := json.Marshal(found); c.Want.Culprit != "" && !strings.Contains(string(text), path.Base(c.Want.Culprit)) {
				t.Errorf("no finding names %s", c.Want.Culprit)
			}
			if healthy := r.Status == report.StatusHealthy; healthy != (len(found) == 0) {
				t.Errorf("status %s with %d alarms; problems: %+v", r.Status, len(found), r.Collection.Problems)
			}
		})
	}
}

func expectAlarms(t *testing.T, r *report.Report, must, may []string) map[string]report.Finding {
	t.Helper()
	found := alarms(r)
	for _, id := range must {
		if _, ok := found[id]; !ok {
			t.Errorf("missed %s", id)
		}
	}
	for id, f := range found {
		if !slices.Contains(must, id) && !slices.Contains(may, id) {
			t.Errorf("false alarm %s: %s", id, f.Summary)
		}
	}
	return found
}

func touchAll(t *testing.T, table string, to func(time.Time) time.Time) {
	t.Helper()
	for name, file := range stored(t, table) {
		if err := os.Chtimes(filepath.Join(table, name), time.Time{}, to(file.ModTime())); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAgesSurviveOtherZonesAndCopies(t *testing.T) {
	for _, c := range fixture.Cases[label](t, "labels.json") {
		if !slices.Contains([]string{"", "stale-pending-write", "compaction-stuck", "clustering-stuck"}, c.Want.Root) ||
			strings.Contains(c.Name, "zone_") {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			table, root := fixture.Unzip(t, c.Zip), c.Want.Must[:min(1, len(c.Want.Must))]
			allowed := slices.Concat(c.Want.Must, c.Want.May)

			const west = 8 * time.Hour
			touchAll(t, table, func(was time.Time) time.Time { return was.Add(west) })
			r := reportOn(t, table, "--as-of", c.Want.AsOf.Add(west).Format(time.RFC3339))
			if offset := r.Collection.Clock.UTCOffsetMinutes; offset == nil || *offset != -480 {
				t.Errorf("the clock is %+v, want UTC-8", r.Collection.Clock)
			}
			expectAlarms(t, r, root, allowed)

			copied := c.Want.AsOf.Add(40 * 24 * time.Hour)
			touchAll(t, table, func(time.Time) time.Time { return copied })
			r = reportOn(t, table, "--as-of", copied.Format(time.RFC3339))
			if !r.Collection.Clock.Copy {
				t.Error("the copy was taken for a live table")
			}
			if len(root) == 0 { // a copy cannot tell a running write from a dead one
				allowed = append(allowed, "stale-pending-write")
			}
			expectAlarms(t, r, root, allowed)
		})
	}
}

func TestDemoShowsAChainOfCauses(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	o := succeed(t, "demo")
	contains(t, "stdout", o.stdout, "CRITICAL", "stale-pending-write", "caused by stale-pending-write",
		"caused by metadata-compaction-stalled", "schedule_in_line => false")
	if strings.Contains(o.stdout, "\x1b") {
		t.Error("colour, although stdout is no terminal")
	}
	if saved := strings.Split(o.stderr, "\n")[0]; !strings.Contains(saved, filepath.Join(".hoodie", "report")) {
		t.Errorf("saved %q", saved)
	}
}

func TestHealthyTextFitsAScreen(t *testing.T) {
	for _, c := range fixture.Cases[label](t, "labels.json") {
		if strings.HasSuffix(c.Name, "/mor_v9") {
			o := succeed(t, "report", fixture.Unzip(t, c.Zip), "--no-save", "--as-of", c.Want.AsOf.Format(time.RFC3339))
			if lines := strings.Count(o.stdout, "\n"); !strings.HasPrefix(o.stdout, "HEALTHY") || lines > 24 {
				t.Errorf("%d lines:\n%s", lines, o.stdout)
			}
			return
		}
	}
	t.Fatal("there is no table mor_v9")
}

func TestChecksCanBeSkippedTunedAndFailedOn(t *testing.T) {
	demo := []string{"demo", "--no-save", "--format", "json"}
	for _, c := range []struct {
		flags []string
		code  int
	}{
		{nil, 0},
		{[]string{"--fail-on", "critical"}, 3},
		{[]string{"--fail-on", "CRITICAL", "--skip", "stale-pending-write"}, 0},
		{[]string{"--fail-on", "warning", "--skip", "stale-pending-write"}, 3},
		{[]string{"--fail-on", "warning", "--skip", "stale-pending-write,archival-stalled", "--skip", "metadata-compaction-stalled"}, 0},
		{[]string{"--fail-on", "critical", "--threshold", "stale-pending-write.stale_after=30d"}, 0},
	} {
		o := run(t, append(demo, c.flags...)...)
		if o.code != c.code {
			t.Errorf("%q: exit %d, want %d: %s", c.flags, o.code, c.code, o.err)
		}
		if skipped := slices.Contains(c.flags, "--skip"); notChecked(parseReport(t, o.stdout), "stale-pending-write") != skipped {
			t.Errorf("%q: a skipped check, and no other, is listed as not checked", c.flags)
		}
	}
}

func TestChecksCommand(t *testing.T) {
	contains(t, "the list", succeed(t, "checks").stdout, "small-files", "stale-pending-write")
	contains(t, "the explanation", succeed(t, "checks", "Small-Files").stdout, "Fires when", "small_size = 25MB")
	if text := succeed(t, "checks", "--format", "json").stdout; strings.Contains(text, `\n`) || strings.Contains(text, `\t`) {
		t.Error("the JSON has the line breaks of the source")
	}
}
