package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hudidoctor/reporter/report"
)

func TestACopyWithoutTimesIsNotHealthy(t *testing.T) {
	for _, name := range []string{"cow_v6", "mor_v9", "upgraded_v9"} {
		c := healthyCopy(t, name)
		touchAll(t, c.dir, func(time.Time) time.Time { return c.label.AsOf.Add(48 * time.Hour) })
		r := reportOn(t, c.dir)
		problems := r.Collection.Problems
		if r.Status != report.StatusIncomplete || len(problems) != 1 || problems[0].Source != "file_times" {
			t.Errorf("%s is %s, with %+v", name, r.Status, problems)
		}
		if o := run(t, "report", c.dir, "--no-save", "--fail-on", "critical"); o.code != 4 {
			t.Errorf("%s: exit %d", name, o.code)
		}
		expectSameFromBundle(t, c.dir, "--anonymize")
	}
}

func TestAStoreWhoseClockIsOff(t *testing.T) {
	for _, name := range []string{"cow_v6", "mor_v9", "compaction_died_v6"} {
		c := healthyCopy(t, name)
		lock, touched := write(t, filepath.Join(c.dir, ".hoodie", "lock"), ""), c.label.AsOf
		if err := os.Chtimes(lock, touched, touched); err != nil {
			t.Fatal(err)
		}
		c.label.AsOf = touched.Add(50 * time.Minute)
		want := verdicts(c.report(t, c.dir))
		contains(t, "the findings", strings.Join(want, " "), "stale-lock")
		var was time.Duration
		for _, off := range []time.Duration{-12 * time.Minute, -2 * time.Minute, 7 * time.Minute, 11 * time.Minute} {
			touchAll(t, c.dir, func(at time.Time) time.Time { return at.Add(off - was) })
			was = off
			if r := c.report(t, c.dir); !slices.Equal(verdicts(r), want) || !r.Complete {
				t.Errorf("%s, %v off: %q, want %q; %+v", name, off, verdicts(r), want, r.Collection)
			}
		}
	}
}

func TestAnUpgradedTableIsNotTakenForACopy(t *testing.T) {
	c := healthyCopy(t, "upgraded_v9")
	var instants []string
	for _, a := range c.report(t, c.dir).MetaInfo.Actions {
		instants = append(instants, a.Instant)
	}
	// Take the table back to the upgrade, and to what it would be had it needed no compaction.
	for _, instant := range slices.Backward(instants[1:]) {
		for _, name := range c.names {
			if strings.Contains(name, instant) {
				_ = os.Remove(filepath.Join(c.dir, name)) // it may name two of them
			}
		}
		if r := c.report(t, c.dir); r.Collection.Clock.Copy || notChecked(r, "ingestion-stalled") {
			t.Errorf("before %s: %+v", instant, r.Collection)
		}
	}
	if r := reportOn(t, bundleOf(t, c.dir)); r.Collection.Clock.Copy {
		t.Errorf("its bundle: %+v", r.Collection)
	}
}
