package checks_test

import (
	"strings"
	"testing"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
)

// changing adds a write with so many inserts, or deletes if that is negative, and counts the table's rows again.
func (l *lake) changing(operation string, rows int64, changes ...func(*facts.Action)) {
	a := l.writes(1, writing(facts.Write{
		Inserts: max(rows, 0), Deletes: max(-rows, 0), Files: 1, Partitions: 1, Added: facts.Exactly(rows), Replaced: facts.Exactly(0),
	}))
	a.Operation = operation
	for _, change := range changes {
		change(a)
	}
	l.Timeline.MarkUndone()
	l.CountRows()
}

func replacing(rows int64) func(*facts.Action) {
	return func(a *facts.Action) {
		a.Action, a.Write.Replaced, a.Write.ReplacedGroups = hudi.ActionReplaceCommit, facts.Exactly(rows), 4
	}
}

func withoutFiles(a *facts.Action) { a.Write.Files = 0 }

// growing loads 1,000 rows, and adds ten with each further write.
func growing(writes int) func(*lake) {
	return func(l *lake) {
		l.Config["hoodie.table.keygenerator.class"] = "org.apache.hudi.keygen.SimpleKeyGenerator"
		l.changing("UPSERT", 1000)
		for range writes - 1 {
			l.changing("UPSERT", 10)
		}
	}
}

func doing(operation string, rows int64, changes ...func(*facts.Action)) func(*lake) {
	return func(l *lake) { l.changing(operation, rows, changes...) }
}

func steps(all ...func(*lake)) func(*lake) {
	return func(l *lake) {
		for _, step := range all {
			step(l)
		}
	}
}

func aWeekLater(l *lake) { l.wait(8 * day); l.changing("UPSERT", 1) }

func undoLastWrite(l *lake) {
	writes := l.Timeline.Completed(facts.KindWrite)
	l.done(facts.KindRollback).Undoes = []string{writes[len(writes)-1].Time}
	l.changing("UPSERT", 10)
}

func restoreUndoing(commits int) func(*lake) {
	return func(l *lake) {
		var undone []string
		for range commits {
			undone = append(undone, l.action(facts.KindWrite, hudi.Completed).Time)
		}
		l.done(facts.KindRestore).Undoes = undone
	}
}

func seenBefore(writes, rows int64) func(*lake) {
	return func(l *lake) {
		l.Timeline.Earlier = &facts.Sighting{LastCommit: "20260301000000000", Writes: writes, Rows: facts.Exactly(rows)}
	}
}

func overwrittenDaily(l *lake) {
	l.changing("INSERT_OVERWRITE_TABLE", 1000)
	for range 3 {
		l.changing("INSERT_OVERWRITE_TABLE", 1000, replacing(1000))
	}
}

func merging(a *facts.Action) { a.Write.Updates = 7 }

func changesInLogs(l *lake) {
	l.mergeOnRead()
	oldest := l.writes(1)
	l.writes(2)
	l.Files.LiveRows = facts.LiveRows{Rows: facts.Exactly(1000), BaseRows: facts.Exactly(1000), InLogs: 300, OldestLog: oldest.Time}
}

var (
	backfill     = steps(growing(4), doing("UPSERT", 74))
	mostDeleted  = steps(growing(4), doing("DELETE", -600))
	weeklyExpiry = steps(growing(2), doing("DELETE", -400), doing("UPSERT", 400))
)

var _ = tell([]story{
	{"a commit that was rolled back", "lost-commit critical", steps(backfill, undoLastWrite)},
	{"in the metadata table too", "lost-commit critical", steps((*lake).withMetadata, backfill, func(l *lake) {
		l.Metadata.Actions = l.Metadata.Actions[:4]
	}, undoLastWrite)},
	{"and run again", "lost-commit info", steps(backfill, undoLastWrite, doing("UPSERT", 74))},
	{"among writes that are all alike", "lost-commit critical", steps(growing(4), undoLastWrite)},
	{"a commit that was lost long ago", "lost-commit info", steps(backfill, undoLastWrite, aWeekLater)},
	{"a write that ran again under its instant", quiet, steps(growing(4), doing("UPSERT", 74, func(a *facts.Action) {
		a.Files[hudi.Requested].Name, a.Files[hudi.Inflight].Name = "requested", "inflight"
	}), undoLastWrite)},

	{"most rows deleted", "mass-delete", mostDeleted},
	{"and the usual inserts since", "mass-delete", steps(mostDeleted, doing("UPSERT", 10), doing("UPSERT", 12))},
	{"and loaded again in two parts", quiet, steps(mostDeleted, doing("UPSERT", 300), doing("UPSERT", 310))},
	{"a growing table that is written back", quiet, steps(doing("INSERT", 5), doing("INSERT", 6), doing("INSERT", 7),
		doing("INSERT_OVERWRITE_TABLE", 1, replacing(18)), doing("INSERT", 18))},
	{"most rows deleted long ago", quiet, steps(mostDeleted, aWeekLater)},
	{"most rows deleted before a savepoint's commits were cleaned", "mass-delete", func(l *lake) {
		growing(4)(l)
		l.savepoint(l.Timeline.Active[1])
		steps(doing("DELETE", -600), doing("UPSERT", 1), doing("UPSERT", 2))(l)
		l.clean(3)
	}},
	{"a delete from a young table", "mass-delete info", steps(growing(2), doing("DELETE", -1000))},
	{"a delete that takes back a load", "mass-delete info", steps(growing(4), doing("UPSERT", 900), doing("DELETE", -900))},
	{"a purge that has become a habit", "mass-delete info",
		steps(growing(4), doing("DELETE", -300), doing("DELETE", -200), doing("DELETE", -200))},
	{"a table that expires rows", quiet, steps(weeklyExpiry, doing("DELETE", -450))},
	{"and is then emptied", "mass-delete critical", steps(weeklyExpiry, doing("DELETE", -1000))},
	{"a tenth of a settled table", "mass-delete", steps(doing("UPSERT", 20_000), func(l *lake) {
		for range 30 {
			l.changing("UPSERT", 10)
		}
	}, doing("DELETE", -2000))},
	{"a first drop of one partition in three", "mass-delete info", steps(growing(4), doing("DELETE_PARTITION", 0, replacing(400)))},
	{"a drop of most partitions", "mass-delete", steps(growing(4), doing("DELETE_PARTITION", 0, replacing(800)))},
	{"a partition overwritten by its changes", "mass-delete", steps(growing(4), doing("INSERT_OVERWRITE", 3, replacing(100)))},
	{"a table overwritten daily", quiet, steps(overwrittenDaily, doing("INSERT_OVERWRITE_TABLE", 700, replacing(1000)))},
	{"and once with nothing", "mass-delete critical", steps(overwrittenDaily, doing("INSERT_OVERWRITE_TABLE", 0, replacing(1000)))},
	{"an overwrite that removes doubled keys", "mass-delete info; duplicate-key-risk info",
		steps(growing(3), doing("BULK_INSERT", 500), doing("BULK_INSERT", 520), doing("INSERT_OVERWRITE", 1020, replacing(2040)))},

	{"a restore to the first load", "restore-undid-writes", steps(growing(1), restoreUndoing(8))},
	{"long ago", quiet, steps(growing(1), restoreUndoing(8), aWeekLater)},
	{"a restore of two commits", "restore-undid-writes info", steps(growing(6), restoreUndoing(2))},
	{"that as many have followed", quiet, steps(growing(6), restoreUndoing(2), doing("UPSERT", 10), doing("UPSERT", 10))},
	{"a table that is often restored", "restore-undid-writes info", steps(growing(1), restoreUndoing(6), restoreUndoing(8))},

	{"a table made anew from one batch", "table-recreated critical", steps(seenBefore(20, 50_000), growing(1))},
	{"and left empty", "table-recreated critical", seenBefore(20, 50_000)},
	{"a table made anew with half of its rows", "table-recreated", steps(seenBefore(20, 2000), growing(1))},
	{"a table that was made anew long ago", quiet, steps(seenBefore(20, 2000), growing(1), aWeekLater)},
	{"a table made anew with all of its rows", "table-recreated info", steps(seenBefore(20, 1000), growing(1))},
	{"a table that each run makes anew", quiet, steps(seenBefore(1, 1200), growing(1))},

	{"an insert that merges", "insert-merged-rows", steps(doing("INSERT", 20), doing("INSERT", 6, merging))},
	{"an insert that stores fewer rows than it was given", "insert-merged-rows",
		steps(doing("INSERT", 20), doing("INSERT", 6, func(a *facts.Action) { a.Write.Offered = 9 }))},
	{"an insert that merged long ago", quiet, steps(doing("INSERT", 6, merging), func(l *lake) { l.wait(8 * day) }, doing("INSERT", 1))},
	{"an insert that is asked to drop duplicates", quiet, func(l *lake) {
		l.given("hoodie.combine.before.insert=true")
		l.changing("INSERT", 6, merging)
	}},

	{"a delete that finds no key", "write-changed-nothing", steps(growing(2), doing("DELETE", 0, withoutFiles))},
	{"a SQL delete that matches nothing", "write-changed-nothing info", steps(growing(2), doing("DELETE_PREPPED", 0, withoutFiles))},
	{"an upsert whose rows all come too late", "write-changed-nothing info", steps(growing(2), doing("UPSERT", 0))},
	{"and another", "write-changed-nothing", steps(growing(2), doing("UPSERT", 0), doing("UPSERT", 0))},
	{"a delete that found no key long ago", quiet, steps(growing(2), doing("DELETE", 0, withoutFiles), aWeekLater)},
	{"an upsert with no input", quiet, steps(growing(2), doing("UPSERT", 0, withoutFiles))},
	{"a job whose deletes are often empty", quiet,
		steps(growing(2), doing("DELETE", 0, withoutFiles), doing("DELETE", -2), doing("DELETE", 0, withoutFiles))},

	{"changes that wait for a first compaction", "read-optimized-stale info", changesInLogs},
	{"changes that wait for the next of regular compactions", quiet, func(l *lake) {
		l.mergeOnRead()
		l.writes(5)
		l.done(facts.KindCompaction)
		changesInLogs(l)
	}},
})

var _ = nearly([]nearMiss{
	{"lost-commit", "a rollback of a write that failed",
		steps(growing(4), func(l *lake) { l.failures(1) }, doing("UPSERT", 74)), undoLastWrite},
	{"mass-delete", "a delete of a fifth", steps(growing(4), doing("DELETE", -200)), doing("DELETE", -800)},
	{"restore-undid-writes", "a restore that has been caught up with",
		steps(growing(3), restoreUndoing(1), doing("UPSERT", 10)), restoreUndoing(9)},
	{"table-recreated", "a table that each run makes anew", steps(seenBefore(1, 1200), growing(1)), seenBefore(3, 1200)},
	{"insert-merged-rows", "inserts of new keys", steps(doing("INSERT", 20), doing("INSERT", 6)), doing("INSERT", 6, merging)},
	{"write-changed-nothing", "a delete that works", steps(growing(2), doing("DELETE", -3)), doing("DELETE", 0, withoutFiles)},
	{"read-optimized-stale", "a few changes in logs", steps(changesInLogs, func(l *lake) { l.Files.InLogs = 50 }),
		func(l *lake) { l.Files.InLogs = 100 }},
})

func TestHowLongDeletedRowsCanBeRead(t *testing.T) {
	for want, option := range map[string]string{
		"after 9 more commits, around 2026-03-02T07:00:00Z at the usual pace, if it keeps 10.": "",
		"but the next write's clean may take them.":                                            "hoodie.cleaner.commits.retained=2",
		"until the first clean after 2026-03-02T14:00:00Z.":                                    "hoodie.cleaner.hours.retained=12",
		"counts file versions, and its next run may take them.":                                "hoodie.cleaner.fileversions.retained=3",
	} {
		table := story{tell: steps(func(l *lake) { l.given(strings.Fields(option)...) }, mostDeleted)}.facts()
		if got := plain(judge(t, table).Findings[0].Consequence); !strings.HasSuffix(got, want) {
			t.Errorf("with %q: %s", option, got)
		}
	}
}
