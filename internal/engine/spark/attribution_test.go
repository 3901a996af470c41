package spark

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/engine/attribution"
	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/storage/disk"
)

var (
	instantFile = regexp.MustCompile(`^(\d{17})(?:_(\d{17}))?\.(?:delta)?commit(\.requested)?$`)
	// A write token is <partition>-<stage>-<task attempt>.
	dataFile = regexp.MustCompile(`_\d+-(\d+)-\d+_(\d{17})\.parquet$`)
)

// tableAt reads a recorded table's name, and its writes. They were made in UTC, and each is taken to last until the next.
func tableAt(t *testing.T, dir, folder string) attribution.Table {
	t.Helper()
	table := attribution.Table{Path: filepath.Join(dir, folder)}
	config := string(onlyFile(t, table.Path, ".hoodie", "hoodie.properties"))
	table.Name = regexp.MustCompile(`hoodie.table.name=(.*)`).FindStringSubmatch(config)[1]
	files := must(filepath.Glob(filepath.Join(table.Path, ".hoodie", "2*")))(t)
	files = append(files, must(filepath.Glob(filepath.Join(table.Path, ".hoodie", "timeline", "2*")))(t)...)
	for _, file := range files {
		m := instantFile.FindStringSubmatch(filepath.Base(file))
		if m == nil || m[3] == "" {
			continue
		}
		w := attribution.Window{Instant: m[1], Phase: facts.PhaseWrite, Start: must(time.Parse("20060102150405.000", m[1][:14]+"."+m[1][14:]))(t)}
		if slices.ContainsFunc(files, func(f string) bool { return strings.Contains(f, m[1]) && strings.HasSuffix(f, "commit") }) {
			w.End = w.Start.Add(time.Hour)
		}
		if n := len(table.Windows); n > 0 && !table.Windows[n-1].End.IsZero() {
			table.Windows[n-1].End = w.Start
		}
		table.Windows = append(table.Windows, w)
	}
	return table
}

// wantWritersInWritePhases takes its truth from the table: each data file's name holds the stage that wrote it.
func wantWritersInWritePhases(t *testing.T, e *facts.Engine, dir, folder string) {
	t.Helper()
	checked := 0
	must(0, filepath.WalkDir(filepath.Join(dir, folder), func(path string, _ fs.DirEntry, err error) error {
		m := dataFile.FindStringSubmatch(path)
		if m == nil {
			return err
		}
		id := must(strconv.Atoi(m[1]))(t)
		stage := e.FindStage(id, 0)
		// The row writer's token has the task's id in place of the stage's.
		if stage == nil || strings.HasSuffix(path, "-0_"+m[2]+".parquet") {
			return err
		}
		checked++
		written := stage.Phase == facts.PhaseWrite && stage.Instant == m[2] || stage.Phase == facts.PhaseCompaction
		if stage.Owner != facts.OwnerThisTable || !written {
			t.Errorf("stage %d wrote %s, but is %s, %s, %s", id, filepath.Base(path), stage.Owner, stage.Phase, stage.Instant)
		}
		return err
	}))(t)
	if checked == 0 {
		t.Error("no data file names its stage")
	}
}

func failedWrites(e *facts.Engine) []facts.Failure {
	return slices.DeleteFunc(slices.Clone(e.Failures), func(f facts.Failure) bool { return !f.EndedWrite })
}

func phaseNames(e *facts.Engine) (names []facts.WritePhase) {
	for _, p := range e.Table.Phases {
		names = append(names, p.Phase)
	}
	return names
}

func TestTwoTablesWrittenAndOneRead(t *testing.T) {
	for _, version := range hudiVersions {
		bothWays(t, "two_tables_"+version, func(t *testing.T, dir string, e *facts.Engine) {
			orders, payments, rates := attributeCopy(e, tableAt(t, dir, "orders")), attributeCopy(e, tableAt(t, dir, "payments")),
				attributeCopy(e, tableAt(t, dir, "rates"))
			attribution.Join(e, tableAt(t, dir, "payments"))
			again := attribution.Join(e, tableAt(t, dir, "orders"))
			if string(must(json.Marshal(again))(t)) != string(must(json.Marshal(orders))(t)) {
				t.Error("an earlier call has changed the result")
			}
			wantWritersInWritePhases(t, orders, dir, "orders")
			wantWritersInWritePhases(t, payments, dir, "payments")
			own := 0
			for i, s := range orders.Stages {
				pair := []facts.WorkOwner{s.Owner, payments.Stages[i].Owner}
				slices.Sort(pair)
				switch {
				case s.Status == facts.SparkSkipped:
				case strings.Contains(s.Name, "spark_apps.py"): // under a stale label on 0.15
					own++
					if s.Owner != facts.OwnerApplication || pair[0] != pair[1] {
						t.Errorf("the job's own stage %d is %v", s.StageID, pair)
					}
				case pair[1] != facts.OwnerApplication && !slices.Equal(pair, []facts.WorkOwner{facts.OwnerOtherTable, facts.OwnerThisTable}):
					t.Errorf("stage %d (%s) is %v", s.StageID, s.Name, pair)
				}
			}
			if own == 0 || e.HudiVersion != version {
				t.Errorf("%d stages of the job's own, Hudi %q", own, e.HudiVersion)
			}
			for _, phase := range []facts.WritePhase{
				facts.PhaseSource, facts.PhaseLookup, facts.PhaseProfile, facts.PhaseWrite, facts.PhaseMarkers, facts.PhaseMetadata,
			} {
				if !slices.Contains(phaseNames(orders), phase) {
					t.Errorf("no %s in %v", phase, phaseNames(orders))
				}
			}
			if slices.Contains(phaseNames(orders), facts.PhaseUnattributed) || slices.Contains(phaseNames(payments), facts.PhaseMetadata) {
				t.Errorf("phases %v and %v", phaseNames(orders), phaseNames(payments))
			}
			if orders.Table.Index != "BLOOM" || payments.Table.Index != "GLOBAL_SIMPLE" || len(orders.Table.Commits) != 2 {
				t.Errorf("indexes %q and %q, commits %+v", orders.Table.Index, payments.Table.Index, orders.Table.Commits)
			}
			if orders.WriterOptions["hoodie.datasource.write.operation"] != "upsert" || payments.WriterOptions != nil {
				t.Errorf("options %v and %v", orders.WriterOptions, payments.WriterOptions)
			}
			if work := rates.Table; work.MatchedBy != "" || len(work.Phases) > 0 || work.LongestReadMs == 0 || orders.Table.LongestReadMs > 0 {
				t.Errorf("the table that was only read has %+v", work)
			}
			if text := string(must(json.Marshal(payments))(t)); strings.Contains(text, "CNRYvalue") || strings.Contains(text, "api.key") {
				t.Error("SQL text or another table's options were kept")
			}
		})
	}
}

func TestPathBeatsName(t *testing.T) {
	e := readLog(t, recorded(t, "two_tables_1.2.0"), "eventlog")
	byPath := attributeCopy(e, attribution.Table{Name: "orders", Path: "file:///tmp/etl/lake/orders/"})
	e.Executions[0].Path = "/staging/orders"
	withTwin := attributeCopy(e, attribution.Table{Name: "orders", Path: "/tmp/etl/lake/orders"})
	if byPath.Table.MatchedBy != "path" || withTwin.Executions[0].Owner != facts.OwnerOtherTable ||
		withTwin.Table.Owners[0].Stages >= byPath.Table.Owners[0].Stages {
		t.Errorf("%+v, and with a table of the same name %+v", byPath.Table.Owners, withTwin.Table.Owners)
	}
}

// Hudi Streamer and the RDD client have no SQL executions, so labels and stacks are all there is.
func TestWithoutExecutions(t *testing.T) {
	for _, version := range hudiVersions {
		dir := recorded(t, "two_tables_"+version)
		e := readLog(t, dir, "eventlog")
		want := attributeCopy(e, tableAt(t, dir, "orders"))
		e.Executions = nil
		for i := range e.Jobs {
			e.Jobs[i].ExecutionID = -1
		}
		same := 0
		for i, s := range attributeCopy(e, tableAt(t, dir, "orders")).Stages {
			switch s.Owner {
			case want.Stages[i].Owner:
				same++
			case facts.OwnerThisTable:
				t.Errorf("%s: stage %d is %s, not this table's", version, s.StageID, want.Stages[i].Owner)
			}
		}
		if same < len(e.Stages)*9/10 {
			t.Errorf("%s: %d of %d stages kept their owner", version, same, len(e.Stages))
		}
	}
}

func TestStreamingWrite(t *testing.T) {
	for _, version := range hudiVersions {
		bothWays(t, "streaming_"+version, func(t *testing.T, dir string, e *facts.Engine) {
			e = attributeCopy(e, tableAt(t, dir, "clicks"))
			wantWritersInWritePhases(t, e, dir, "clicks")
			last := e.Jobs[len(e.Jobs)-1]
			if e.Jobs[0].Owner != facts.OwnerApplication || last.Owner != facts.OwnerApplication || len(e.Table.Commits) != 2 ||
				e.Table.LongestReadMs == 0 {
				t.Errorf("first job %s, last job %s, %+v", e.Jobs[0].Owner, last.Owner, e.Table)
			}
		})
	}
}

func TestFailedWrites(t *testing.T) {
	for _, version := range hudiVersions {
		bothWays(t, "failed_write_"+version, func(t *testing.T, dir string, e *facts.Engine) {
			table := tableAt(t, dir, "refunds")
			failed := failedWrites(attributeCopy(e, table))
			if len(failed) != 2 {
				t.Fatalf("%d failed writes: %+v", len(failed), failed)
			}
			refused, last, pending := failed[0], failed[1], table.Windows[len(table.Windows)-1].Instant
			if !refused.Recovered || strings.HasSuffix(t.Name(), "log") && refused.Kind != facts.FailureSchema {
				t.Errorf("the write refused on the driver: %+v", refused)
			}
			root := last.Chain[len(last.Chain)-1]
			if last.Recovered || last.Kind != facts.FailureJobCode || last.Phase != facts.PhaseSource || last.Instant != pending ||
				root.Class != "org.apache.spark.SparkNumberFormatException" || len(root.Frames) == 0 {
				t.Errorf("the write that failed in a task and left %s: %+v", pending, last)
			}
			if text := string(must(json.Marshal(e.Failures))(t)); strings.Contains(text, "id = 33") {
				t.Error("SQL text was kept")
			}
			if other := failedWrites(attributeCopy(e, attribution.Table{Name: "orders", Path: "/orders"})); len(other) > 0 {
				t.Errorf("another table has %+v", other)
			}
		})
	}
}

func TestFailedWriteFromDriverLogAlone(t *testing.T) {
	for _, version := range hudiVersions {
		dir := recorded(t, "failed_write_"+version)
		logs := must(logs.ReadLogs(t.Context(), disk.NewStore(dir), "driver.log"))(t)
		failed := failedWrites(attribution.Join(&facts.Engine{Failures: logs.Failures}, tableAt(t, dir, "refunds")))
		if n := len(failed); n == 0 || failed[n-1].Owner != facts.OwnerThisTable || failed[n-1].Recovered || failed[n-1].Instant == "" {
			t.Errorf("%s: %+v", version, failed)
		}
	}
}

// attributeCopy leaves e as it is, for comparing several results.
func attributeCopy(e *facts.Engine, table attribution.Table) *facts.Engine {
	copied := *e
	copied.Stages, copied.Jobs = nil, slices.Clone(e.Jobs)
	for _, stage := range e.Stages {
		copied.Stages = append(copied.Stages, new(*stage))
	}
	return attribution.Join(&copied, table)
}
