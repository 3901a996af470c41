package attribution

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage/disk"
)

// The table's instants, all on 2 January 2026.
const (
	first    = "20260102070000000"
	undone   = "20260102080000000"
	rollback = "20260102090000000"
	second   = "20260102090001000"
	pending  = "20260102100000000"
	winner   = "20260102100005000"
)

// orders is written in a zone nine hours east of UTC. Each of its commits took 20 s.
func orders() Table {
	t := Table{Name: "orders", Path: "s3://lake/clean/orders", Undone: map[string]string{undone: rollback}, OldestActive: first, Live: true}
	for _, instant := range []string{first, rollback, second, pending, winner} {
		wall, _ := hudi.WallClock(instant)
		w := Window{Instant: instant, Phase: facts.PhaseWrite, Start: wall.Add(-9 * time.Hour)}
		if instant != pending {
			w.End = w.Start.Add(20 * time.Second)
		}
		if instant == rollback {
			w.Phase = facts.PhaseRollback
		}
		t.Windows, t.AsOf = append(t.Windows, w), w.Start.Add(time.Hour)
	}
	return t
}

func thrown(message string, frames ...string) string {
	text := "org.apache.hudi.exception.HoodieException: " + message + "\n"
	for _, frame := range frames {
		text += "\tat org.apache.hudi." + frame + "(Source.java:1)\n"
	}
	return text
}

func logged(clock, trace string) string { return "26/01/02 " + clock + " ERROR Job: failed\n" + trace }

func joinLog(t *testing.T, table Table, log string) []facts.Failure {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "log"), []byte(log), 0o600); err != nil {
		t.Fatal(err)
	}
	read, err := logs.ReadLogs(t.Context(), disk.NewStore(dir), "log")
	if err != nil {
		t.Fatal(err)
	}
	var e facts.Engine
	read.AddTo(&e)
	return slices.DeleteFunc(Join(&e, table).Failures, func(f facts.Failure) bool { return !f.Ended })
}

func TestOutcomes(t *testing.T) {
	const writer, upsert = "HoodieSparkSqlWriterInternal.writeInternal", "client.SparkRDDWriteClient.upsert"
	refused, inWrite := thrown("no", "HoodieWriterUtils$.validateTableConfig", writer), thrown("no", upsert, writer)
	naming := func(instant string) string {
		return thrown("Failed to upsert for commit time "+instant, upsert, writer)
	}
	sync := func(table string) string {
		return thrown("when hive syncing "+table, "hive.HiveSyncTool.syncHoodieTable", writer)
	}
	opened := func(table string) string {
		return "26/01/02 10:30:00 INFO HoodieTableConfig: Loading table properties from s3a://lake/clean/" + table +
			"/.hoodie/hoodie.properties\n"
	}
	const ours, others, unknown = "this table", "other table", "unknown table"
	for name, c := range map[string]struct{ log, owner, instant, rows, recoveredBy string }{
		"refused after a write was left pending": {logged("10:00:30", refused), unknown, "", "never begun", ""},
		"refused, and got over":                  {logged("08:30:00", refused), unknown, "", "never begun", second},
		"another writer committed first":         {logged("10:00:30", inWrite), ours, pending, "pending", ""},
		"in UTC, by its own word":                {"2026-01-02T01:00:30Z ERROR Job: failed\n" + inWrite, ours, pending, "pending", ""},
		"in UTC, without saying so":              {logged("01:00:30", naming(pending)), ours, pending, "pending", ""},
		"rolled back":                            {logged("08:00:10", inWrite), ours, undone, "rolled back", second},
		"a paste with an instant":                {naming(undone), ours, undone, "rolled back", second},
		"a paste with none":                      {inWrite, unknown, "", "unknown", ""},
		"a sync":                                 {logged("07:00:25", sync("orders_rt")), ours, first, "committed", ""},
		"a clean after the commit": {
			logged("09:00:25", thrown("no", "table.action.clean.CleanActionExecutor.execute", "client.BaseHoodieWriteClient.mayBeCleanAndArchive",
				writer)),
			unknown, second, "committed", "",
		},
		"a read": {
			logged("08:30:00", thrown("at s3a://lake/clean/orders/x", "HoodieFileIndex.listFiles")), ours, "", "", "",
		},
		"another table's instant": {logged("10:00:30", naming("20260102100026000")), others, "", "", ""},
		"another table's sync":    {logged("08:30:00", sync("refunds")), others, "", "", ""},
		"another table's file": {
			logged("10:00:30", thrown("at s3a://lake/clean/refunds/.hoodie/lock", upsert, writer)), others, "", "", "",
		},
		"its namesake in a raw layer": {logged("10:00:30", thrown("at s3a://lake/raw/orders/.hoodie/lock", upsert, writer)), others, "", "", ""},
		"another table was opened":    {opened("orders") + opened("refunds") + logged("10:30:01", refused), others, "", "", ""},
		"this table was opened":       {opened("refunds") + opened("orders") + logged("10:30:01", refused), ours, "", "never begun", ""},
		"both tables fail alike": {
			logged("08:00:10", naming(undone)) + logged("08:00:30", naming("20260102080020000")), ours, undone, "rolled back", second,
		},
		"from before the timeline": {naming("20250102080000000"), unknown, "20250102080000000", "unknown", ""},
	} {
		got := joinLog(t, orders(), c.log)
		if len(got) != 1 {
			t.Errorf("%s: %+v", name, got)
			continue
		}
		f := got[0]
		have, want := fmt.Sprintln(f.Owner, f.Instant, f.Rows, f.RecoveredBy), fmt.Sprintln(c.owner, c.instant, c.rows, c.recoveredBy)
		if have != want || f.Recovered != (c.recoveredBy != "") || (f.RolledBackBy == rollback) != (c.rows == "rolled back") {
			t.Errorf("%s: %swant %s", name, have, want)
		}
	}
}

func TestAnUnknownZoneShowsNoRecovery(t *testing.T) {
	table := orders()
	table.UTC = true
	if got := joinLog(t, table, logged("08:30:00", thrown("no", "HoodieSparkSqlWriter$.write"))); len(got) != 1 || got[0].Recovered {
		t.Errorf("%+v", got)
	}
}

func TestRepeatsAreOneFailure(t *testing.T) {
	task := thrown("bad row", "keygen.KeyGenUtils.getRecordKey") + "\tat org.apache.spark.executor.Executor$TaskRunner.run(Executor.scala:1)\n"
	var log string
	for _, instant := range []string{undone, pending} {
		at := "26/01/02 " + instant[8:10] + ":00:09 "
		driver := thrown("Failed to upsert for commit time "+instant, "client.SparkRDDWriteClient.upsert") + "Caused by: " + task
		log += strings.Repeat(at+"ERROR Executor: Exception in task 0.0 in stage 1.0 (TID 1)\n"+task, 4) +
			at + "ERROR Job: it failed with org.apache.hudi.exception.HoodieException: bad row\n" + at + "INFO Job: stopping\n" +
			at + "ERROR Job: failed\n" + driver + `Exception in thread "main" ` + driver +
			"Traceback (most recent call last):\n  File \"/job.py\", line 1, in <module>\nRuntimeError: giving up\n"
	}
	if got := joinLog(t, orders(), log); len(got) != 1 || got[0].Repeats != 2 || got[0].Instant != pending || got[0].Recovered {
		t.Errorf("%+v", got)
	}
}
