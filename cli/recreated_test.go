package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"hudidoctor/internal/testutil/cases"
	"hudidoctor/internal/testutil/fixture"
)

var nameAndChecksum = regexp.MustCompile(`(?m)^hoodie\.table\.(name|checksum)=.*\n`)

// remade is a place in which a table of many writes gives way to a later one of the same name, as under the save mode overwrite.
type remade struct {
	*testing.T
	table string
	later cases.State
}

func newRemade(t *testing.T) remade {
	r := remade{T: t, table: filepath.Join(t.TempDir(), "orders")}
	r.later, _ = cases.Open(t, "table_overwritten_by_small_batch", "0.15.0")
	r.put(fixture.Table(t, "cow_v6"))
	return r
}

func (r remade) put(table string) {
	properties := filepath.Join(table, ".hoodie", "hoodie.properties")
	text, err := os.ReadFile(properties)
	if err != nil || os.RemoveAll(r.table) != nil {
		r.Fatal(err)
	}
	write(r.T, properties, nameAndChecksum.ReplaceAllString(string(text), "")+"hoodie.table.name=orders\n")
	if err := os.Rename(table, r.table); err != nil {
		r.Fatal(err)
	}
}

func TestARecreatedTableIsKnownByTheCache(t *testing.T) {
	t.Setenv("HUDI_DOCTOR_CACHE", t.TempDir())
	r := newRemade(t)
	reportOn(t, r.table)
	r.put(r.later.Table)
	asOf := "--as-of=" + r.later.AsOf
	reportOn(t, r.table, asOf, "--data-info=false")
	for _, when := range []string{"at first", "at the next report"} {
		contains(t, when, alarms(reportOn(t, r.table, asOf))["table-recreated"].Summary, "made anew", "it now has 3.")
	}
	contains(t, "the bundle", alarms(reportOn(t, bundleOf(t, r.table, asOf)))["table-recreated"].Summary, "it now has 3.")
	if _, found := alarms(reportOn(t, r.table, asOf, "--no-cache"))["table-recreated"]; found {
		t.Error("--no-cache reads the cache")
	}
}

func TestARecreatedTableIsKnownBySavedReports(t *testing.T) {
	r, out := newRemade(t), t.TempDir()
	succeed(t, "report", r.table, "--out", out)
	touchAll(t, out, func(time.Time) time.Time { return time.Date(2026, 10, 2, 0, 0, 0, 0, time.UTC) })
	r.put(r.later.Table)
	saved := parseReport(t, succeed(t, "report", r.table, "--out", out, "--as-of", r.later.AsOf, "--format", "json").stdout)
	contains(t, "the finding", alarms(saved)["table-recreated"].Summary, "it now has 3.")
}

func TestARecreatedTableIsKnownByAnAuditsHistory(t *testing.T) {
	r := newRemade(t)
	audit := []string{"audit", r.table, "--history", filepath.Join(t.TempDir(), "history.db"), "--as-of", r.later.AsOf, "--format", "json"}
	run(t, audit...)
	r.put(r.later.Table)
	for _, when := range []string{"at first", "at the next audit"} {
		contains(t, when, run(t, audit...).stdout, `"table-recreated"`, "it now has 3.")
	}
}
