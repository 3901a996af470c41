package assemble

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// shownOptions are the writer options that checks rely on.
var shownOptions = []facts.Option{
	facts.IndexType, facts.SmallFileLimit, facts.MaxFileSize, facts.CleanPolicy, facts.CommitsRetained, facts.HoursRetained,
	facts.FailedWrites, facts.KeepMaxCommits, facts.CompactionCommits, facts.MetadataEnabled, facts.MetadataCompact,
	facts.ConcurrencyMode, facts.LockProvider,
}

func metaInfo(t *facts.Table, lifetime bool) *report.MetaInfo {
	m := &report.MetaInfo{Configs: configs(t), Actions: actions(t.Timeline.Active), MetadataTable: metadataTable(t), Reach: reach(&t.Timeline)}
	for _, option := range shownOptions {
		value, source := t.Setting(option)
		if kept := t.Retention; option == facts.CommitsRetained && source == facts.Assumed && kept.Source == facts.Assumed && kept.Commits > 0 {
			value = strconv.Itoa(kept.Commits) // what the checks assumed, which is more than Hudi's default
		}
		m.WriterSettings = append(m.WriterSettings, report.WriterSetting{
			Key: t.Key(option), Value: safe.Setting(option.Key, value).Sealed(), Source: report.Source(source),
		})
	}
	for _, a := range t.Timeline.Active {
		if a.Write != nil && a.Write.Detail != nil {
			name := safe.Instant(a.Time) + "." + safe.Word(string(a.Action))
			m.Commits = append(m.Commits, map[string]report.Commit{name.Sealed(): commit(a.Write.Detail)})
		}
	}
	history := &t.Timeline.History
	m.Totals = totals(t.Timeline.Active)
	if lifetime {
		m.Totals = totals(slices.Collect(t.Timeline.All()))
		addOlder(&m.Totals, history)
	}
	m.Totals.Lifetime = history.Covered && !history.StartLost && (lifetime || len(t.Timeline.Archived) == 0)
	return m
}

// addOlder counts the archived actions of which only sums are kept.
func addOlder(t *report.Totals, history *facts.History) {
	for action, older := range history.Older {
		sum := t.ByAction[string(action)]
		sum.Completed, sum.Inserts, sum.Updates = sum.Completed+older.Count, sum.Inserts+older.Inserts, sum.Updates+older.Updates
		sum.Deletes, sum.Errors, sum.BytesWritten = sum.Deletes+older.Deletes, sum.Errors+older.Errors, sum.BytesWritten+older.Bytes
		t.ByAction[string(action)], t.FirstInstant = sum, min(t.FirstInstant, history.OlderFirst)
	}
}

// configs returns the raw values. Masking has the rules for them.
func configs(t *facts.Table) report.Configs {
	c := report.Configs{Engine: map[string]string{}, Hoodie: map[string]string{}}
	if t.Engine != nil {
		maps.Copy(c.Engine, t.Engine.Config)
	}
	for key, value := range t.Writer.Config {
		if strings.HasPrefix(key, "hoodie.") {
			c.Hoodie[key] = value
		} else {
			c.Engine[key] = value
		}
	}
	maps.Copy(c.Hoodie, t.Config)
	return c
}

func commit(d *facts.Detail) report.Commit {
	c := report.Commit{
		WriteStats: make(map[string][]report.WriteStat, len(d.Stats)), WriteStatsLeftOut: d.StatsLeftOut,
		ReplacedFileIDs: d.ReplacedIDs, ReplacedLeftOut: d.ReplacedLeftOut,
		Compacted: d.Compacted, ExtraMetadata: d.ExtraMetadata, OperationType: d.Operation,
	}
	for partition, stats := range d.Stats {
		rows := make([]report.WriteStat, len(stats))
		for i := range stats {
			rows[i] = writeStat(partition, &stats[i])
		}
		c.WriteStats[partition] = rows
	}
	return c
}

func writeStat(partition string, s *hudi.WriteStat) report.WriteStat {
	previous := "null"
	if hudi.Digits(s.PrevCommit) {
		previous = s.PrevCommit
	}
	return report.WriteStat{
		FileID: s.FileID, Path: s.Path, PartitionPath: partition, PrevCommit: previous,
		NumWrites: s.Writes, NumInserts: s.Inserts, NumUpdateWrites: s.Updates, NumDeletes: s.Deletes,
		TotalWriteBytes: s.BytesWritten, TotalWriteErrors: s.Errors, FileSizeInBytes: s.FileSize,
		TotalLogRecords: s.LogRecords, TotalLogBlocks: s.LogBlocks, TotalLogFilesCompacted: s.LogsCompacted,
		TotalLogSizeCompacted: s.LogBytes, TotalUpdatedRecordsCompacted: s.UpdatesMerged,
		TotalCorruptLogBlock: s.CorruptBlocks, TotalRollbackBlocks: s.RollbackBlocks,
		RuntimeStats: report.RuntimeStats{TotalScanTime: s.Runtime.Scan, TotalCreateTime: s.Runtime.Create, TotalUpsertTime: s.Runtime.Upsert},
	}
}

func metadataTable(t *facts.Table) *report.MetadataTable {
	m := t.Metadata
	if m == nil {
		return nil
	}
	table := &report.MetadataTable{Timeline: actions(m.Actions), DeltaCommitsSinceCompaction: len(m.Uncompacted())}
	if last := m.LastCompaction(); last != nil {
		table.LastCompaction = &last.Time
	}
	if v := m.Validation; v != nil {
		table.Validation = &report.Validation{
			FilesCompared: v.Compared, OnlyIndexed: v.OnlyIndexed.Count, OnlyStored: v.OnlyStored.Count, OtherSize: v.OtherSize.Count,
		}
	}
	ready, building := t.Config.MetadataPartitions(), t.Config.MetadataPartitionsInflight()
	names := slices.Concat(ready, building, slices.Collect(maps.Keys(m.Partitions)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		p, stored := m.Partitions[name]
		row := report.MetadataPartition{
			Name: name, State: "undeclared", BaseFiles: p.Base.Files, LogFiles: p.Logs.Files, Bytes: p.Base.Bytes + p.Logs.Bytes,
		}
		switch declared := slices.Contains(ready, name); {
		case declared && stored:
			row.State = "ready"
		case declared:
			row.State = "missing"
		case slices.Contains(building, name):
			row.State = "building"
		}
		table.Partitions = append(table.Partitions, row)
	}
	return table
}
