package upgradetest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/testutil/cases"
	"hudidoctor/reporter/report"
)

func recorded(t *testing.T, name string) cases.Upgrade {
	all := cases.Upgrades(t)
	return all[slices.IndexFunc(all, func(u cases.Upgrade) bool { return u.Name == name && u.To == "1.2.0" })]
}

func expectText(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, phrase := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

func TestEveryFormatHasTheSection(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	args := slices.Concat([]string{"report", "--no-save", asOf}, argumentsOf(t, recorded(t, "mor")))
	for _, format := range []string{"text", "markdown", "html"} {
		expectText(t, mustRun(t, append(args, "--format", format)...), "Upgrade to Hudi 1.2.0", "risk, see upgrade-changes-rows",
			"from version 6 to 9", "partition_stats", "older than Hudi 1.1.x", "hoodie.enable.data.skipping", "repeated_keys")
	}
	if text := mustRun(t, "report", "--no-save", asOf, "--format=json", args[3]); strings.Contains(text, `"upgrade`) {
		t.Error("a report speaks of an upgrade that nobody asked about")
	}
}

func TestFailOn(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for name, fails := range map[string]bool{"cow_event_time": false, "cow_custom_payload": true} {
		_, err := run(t, slices.Concat([]string{"report", "--no-save", asOf, "--fail-on=critical"}, argumentsOf(t, recorded(t, name)))...)
		if (err != nil) != fails {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestABundleGivesTheSamePlan(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for _, name := range []string{
		"mor", "bare_keys", "cow_custom_payload", "compaction_left", "layout_pinned", "spark_merger", "held", "cow_implied_ts",
	} {
		args, out := argumentsOf(t, recorded(t, name)), t.TempDir()
		whole := reportOf(t, append(args, "--no-save")...).Upgrade
		reportOf(t, append(args[:len(args)-1], "--out", out)...)
		zips, _ := filepath.Glob(filepath.Join(out, "*.zip"))
		again := reportOf(t, zips[0], "--no-save", "--upgrade-to=1.2.0").Upgrade
		if name == "cow_implied_ts" { // whose column has a stand-in
			whole = &report.Upgrade{Readiness: report.UpgradeUnknown, Changes: whole.Changes}
		}
		if again.Readiness != whole.Readiness || !slices.Equal(again.Findings, whole.Findings) || len(again.Changes) != len(whole.Changes) {
			t.Errorf("%s is %s for %q, and its bundle %s for %q", name, whole.Readiness, whole.Findings, again.Readiness, again.Findings)
		}
	}
}

func TestTheOptionsAlone(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	job := props(t, map[string]string{
		"hoodie.table.name": "orders", "hoodie.datasource.write.recordkey.field": "id", "hoodie.cleaner.commits.retained": "48",
		"hoodie.index.type": "HBASE", "hoodie.archive.merge.enable": "true", "hoodie.assume.date.partitioning": "false",
	})
	r := reportOf(t, job, "--hudi-version=0.15.0", "--upgrade-to=1.2.0")
	expectText(t, findingsOf(r)[0].Summary, "no longer takes `hoodie.index.type=HBASE`")
	var changes []string
	for _, o := range r.Upgrade.Options {
		if o.Change != report.OptionDefault {
			changes = append(changes, string(o.Change)+" "+o.Key)
		}
	}
	if want := []string{"ignored hoodie.archive.merge.enable", "renamed hoodie.cleaner.commits.retained"}; !slices.Equal(changes, want) {
		t.Errorf("the options that change are %q", changes)
	}
	r = reportOf(t, job, "--hudi-version=0.15.0", "--upgrade-to=1.0.1")
	expectText(t, findingsOf(r)[0].Summary, "ignores `hoodie.cleaner.commits.retained=48`")
	if r = reportOf(t, job, "--upgrade-to=1.0.2"); r.Upgrade.Readiness != report.UpgradeUnknown {
		t.Errorf("with no table, the upgrade is %s", r.Upgrade.Readiness)
	}
}

func TestABadRelease(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	table := tableOf(t, "mor_v8")
	for flags, wanted := range map[string]string{
		"--upgrade-to=latest":                     "not a release of Hudi",
		"--upgrade-to=7.0.0":                      "knows nothing of Hudi 7.0.x",
		"--upgrade-to=0.16.0":                     "knows nothing of Hudi 0.16.x",
		"--upgrade-to=1.0.1 --hudi-version=1.0.2": "older than --hudi-version 1.0.2",
	} {
		if _, err := run(t, append([]string{"report", table, "--no-save"}, strings.Fields(flags)...)...); err == nil {
			t.Errorf("%s is taken", flags)
		} else {
			expectText(t, err.Error(), wanted)
		}
	}
	r := reportOf(t, table, "--no-save", "--upgrade-to=0.15.0")
	if r.Upgrade.Readiness != report.UpgradeBlocked || len(r.Upgrade.Steps) > 0 {
		t.Errorf("a release that is older than the table gives %+v", r.Upgrade)
	}
	expectText(t, said(reportOf(t, table, "--no-save", "--upgrade-to=v1.1.0-amzn-1"), "nearest-release"), "Hudi 1.1.1")
}

func TestAnAuditShowsEachTablesReadiness(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	lake := t.TempDir()
	wanted := map[string]report.Readiness{"bare_keys": report.UpgradeBlocked, "mor": report.UpgradeAtRisk, "cow": report.UpgradeUnknown}
	for name := range wanted {
		if err := os.Rename(tableOf(t, name), filepath.Join(lake, name)); err != nil {
			t.Fatal(err)
		}
	}
	audit := func(format string) string {
		return mustRun(t, "audit", lake, asOf, "--upgrade-to=1.2.0", "--format", format)
	}
	var result struct {
		Tables []struct {
			Name    string
			Upgrade ranking.Upgrade
		}
	}
	if err := json.Unmarshal([]byte(audit("json")), &result); err != nil || len(result.Tables) != len(wanted) {
		t.Fatal(result, err)
	}
	for _, table := range result.Tables {
		if table.Upgrade.Readiness != wanted[table.Name] {
			t.Errorf("%s is %s", table.Name, table.Upgrade.Readiness)
		}
	}
	for _, format := range []string{"text", "html"} {
		expectText(t, audit(format), "1 blocked, 1 at risk, 1 not fully checked", "Hudi 1.2.0: not fully checked, add --props")
	}
	expectText(t, audit("csv"), "error,upgrade_to,readiness", ",1.2.0,at_risk")
}
