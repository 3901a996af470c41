package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/testutil/fixture"
)

func someEventLog(t *testing.T) string {
	t.Helper()
	return newestMatch(t, fixture.Unzip(t, fixture.Root("testdata", "spark", "lz4.zip")), "eventlog/*")
}

func TestTildeIsTheHomeFolderInEveryPath(t *testing.T) {
	home, here := newLake(t, "lake/t=unpartitioned_v6", "lake/left-out=unpartitioned_v6"), t.TempDir()
	events, err := os.ReadFile(someEventLog(t))
	if err != nil {
		t.Fatal(err)
	}
	listing := "path,size,time\n"
	for path, info := range stored(t, filepath.Join(home, "lake", "t")) {
		listing += fmt.Sprintf("/t/%s,%d,%s\n", path, info.Size(), info.ModTime().Format(time.RFC3339))
	}
	t.Setenv("HOME", home)
	t.Setenv("XDG_STATE_HOME", "~/state")
	t.Chdir(here)
	for name, content := range map[string]string{
		"p": "hoodie.write.diagnostic.reporter.base_path=~/base", "mutes": "~/lake/t * known",
		"key": "secret", "app.log": "26/01/01 00:00:00 INFO SparkContext: Running Spark version 3.5.6\n",
		"events.lz4": string(events), "files.csv": listing,
		"jobs/a.job":          "job.name=a\naudit.tables=~/lake/t\nhoodie.write.diagnostic.reporter.output=~",
		"jobs/top.properties": "job.history.store.url=sqlite:~/jobs.db",
	} {
		write(t, filepath.Join(home, name), content)
	}
	saved := succeed(t, "report", "~/lake/t", "--out=~/out", "--format=json", "--logs=~/app.log", "--event-log=~/events.lz4")
	write(t, filepath.Join(home, "saved"), saved.stdout)
	if r := parseReport(t, saved.stdout); !r.Complete {
		t.Errorf("not read: %+v", r.Collection.Problems)
	}
	succeed(t, "report", "~/lake/t", "--props=~/p")
	succeed(t, "report", "~/lake/t", "--listing-file=~/files.csv", "--no-save")
	succeed(t, "diff", "~/saved", "~/lake/t")
	succeed(t, "encrypt", "--key-file=~/key", "-p", "x")
	audited := succeed(t, "audit", "~/lake", "--exclude=~/lake/left-out", "--mutes=~/mutes", "--history=~/h.db", "--format=json").stdout
	if tables := parseAudit(t, audited); len(tables) != 1 || len(pastRuns(t, "--history=~/h.db", "--table=~/lake/t")) != 1 {
		t.Errorf("audited %+v", tables)
	}
	write(t, filepath.Join(home, "baseline"), audited)
	succeed(t, "audit", "~/lake/t", "--baseline=~/baseline")
	succeed(t, "audit", "--jobs=~/jobs")
	for _, pattern := range []string{"out/*.json", "base/report/*.json", "*.json", "h.db", "jobs.db", "state/hudi-doctor/history.db"} {
		newestMatch(t, home, pattern)
	}
	t.Setenv("HOME", "")
	for _, args := range [][]string{{"report", home + "/lake/t", "--out=~/x"}, {"audit", home + "/lake", "--history=~/x"}} {
		contains(t, "with no home", run(t, args...).err, "HOME is not set")
	}
	if left, _ := os.ReadDir(here); len(left) > 0 {
		t.Errorf("the current folder has %v", left)
	}
}

func TestASuggestedCommandIsQuoted(t *testing.T) {
	lake := filepath.Join(newLake(t, "it's $(x)/t=cow_v9"), "it's $(x)")
	table, quoted := filepath.Join(lake, "t"), "'"+strings.ReplaceAll(lake, "'", `'\''`)
	contains(t, "a partition", run(t, "report", filepath.Dir(newestMatch(t, table, "*/*.parquet"))).err, "hudi-doctor report "+quoted+"/t'")
	contains(t, "a lake", run(t, "report", lake).err, "hudi-doctor audit "+quoted+"' for", "hudi-doctor report "+quoted+"/t' for")
	contains(t, "no command", run(t, table).err, "report "+quoted+"/t'?")
}
