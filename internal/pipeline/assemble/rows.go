package assemble

import (
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/reporter/report"
)

func rowCount(r facts.Rows) *report.Rows {
	if !r.Known() {
		return nil
	}
	return &report.Rows{Count: r.Count, Exact: r.Exact()}
}

func readOptimized(t *facts.Table) *report.ReadOptimized {
	live := t.Files.LiveRows
	if t.Config.Type() != hudi.MergeOnRead || !live.BaseRows.Known() {
		return nil
	}
	r := &report.ReadOptimized{Rows: *rowCount(live.BaseRows), ChangesMissed: live.InLogs}
	if live.OldestLog != "" {
		r.MissedSince = &live.OldestLog
	}
	return r
}

func reach(t *facts.Timeline) *report.Reach {
	oldest := t.OldestReadable()
	if oldest == nil {
		return nil
	}
	r := &report.Reach{Queries: report.PastCommit{Instant: oldest.Time, At: moment(oldest.Started)}}
	if savepoints := t.Savepoints(); len(savepoints) > 0 {
		r.Restore = &report.PastCommit{Instant: savepoints[0].Time, At: moment(savepoints[0].Started)}
	}
	return r
}
