package remedy

import (
	"fmt"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/reporter/report"
)

var (
	previewRollback   = declare("preview-rollback", Proven)
	rollBack          = declare("roll-back", Proven)
	rollBackByClient  = declare("roll-back-by-client", Proven)
	rollBackByCleaner = declare("roll-back-by-cleaner", Proven)
	rollBackLazily    = declare("roll-back-lazily", Proven)
	rollBackByListing = declare("roll-back-by-listing", Proven)
	showSavepoints    = declare("show-savepoints", Proven)
	deleteSavepoint   = declare("delete-savepoint", Proven)
	previewRestore    = declare("preview-restore", Proven)
	restore           = declare("restore", Proven)
	archivePastHole   = declare("archive-past-hole", Proven)
	stopAtSavepoints  = declare("archive-up-to-savepoints", Proven)
)

const neverByHand = "Never delete a write's timeline files by hand: its rows then pass as committed."

// RollBack undoes writes that died. If visible, readers take their files for committed, so rows will go.
func (t Table) RollBack(instants []string, visible bool) Steps {
	if !t.proven() {
		return Steps{t.options(rollBackLazily, "Have one writer's cleaner roll back writes whose heartbeat has expired. "+neverByHand,
			t.pair(facts.FailedWrites, "LAZY"), t.pair(facts.CleanAutomatic, true))}
	}
	instants = slices.Clone(instants[:min(len(instants), maxInstants)])
	slices.Reverse(instants)
	s := t.open(byName, t.settings())

	// Hudi would as readily roll back a write that has completed since the report.
	theirs := "from " + s.view() + " where _hoodie_commit_time in ('" + strings.Join(instants, "', '") + "')"
	preview := s.step(previewRollback, "Note the number of rows and their checksum. The last query fails if the write has completed after all: then stop here.",
		append(s.fingerprint(), s.query("select assert_true(count(*) = 0, 'The write has rows in the table. Report again.') "+theirs))...)
	check, rowsGo := s.check(), ""
	if visible {
		preview = s.step(previewRollback, "See the rows that readers take from the write although it never committed.",
			append(s.fingerprint(), s.query("select count(*) as uncommitted_rows "+theirs))...)
		check.Action = "Check that only those rows have changed."
		rowsGo = " Its rows go, and those that it updated return to their committed values."
	}
	return s.around(slices.Concat(Steps{preview}, s.rollBack(instants, rowsGo), Steps{check})...)
}

// rollBack has a way round Hudi 1.x's procedure, which looks for a table's timeline only where version 8 keeps it.
func (s *session) rollBack(instants []string, rowsGo string) Steps {
	var calls, clientCalls []string
	for _, instant := range instants {
		calls = append(calls, s.callByName("rollback_to_instant", "instant_time => '"+instant+"'"))
		clientCalls = append(clientCalls, `client.rollback("`+instant+`")`)
	}
	action, warning := "Roll it back. Later writes stay. "+neverByHand, "This deletes the files of that write, which never committed."+rowsGo
	if s.python {
		return Steps{warn(s.step(rollBackByClient, action, s.withClient(clientCalls...)...), warning)}
	}
	byProcedure := warn(s.step(rollBack, action, calls...), warning)
	byCleaner := warn(s.step(rollBackByCleaner, "Have the cleaner roll it back, and clean nothing. "+neverByHand,
		s.sql("set "+s.pair(facts.FailedWrites, "LAZY")), s.callByName("run_clean", "schedule_in_line => false")),
		"This deletes the files of every pending write that has no live heartbeat, and finishes a pending clean."+rowsGo)
	_, source := s.facts.Release()
	madeBy1x := s.stored("hoodie.timeline.path") != ""
	switch {
	case s.facts.Config.Version() > 6 || source == facts.Given && !s.atLeast(1, 0):
		return Steps{byProcedure}
	case source == facts.Given || madeBy1x:
		return Steps{byCleaner}
	}
	byCleaner.Action = "Or, under Hudi 1.x, where that fails on this table version, have the cleaner roll it back."
	return Steps{byProcedure, byCleaner}
}

// RetryRollback is for a rollback that does not finish although its target has left the timeline.
func (t Table) RetryRollback() report.Step {
	return t.options(rollBackByListing, "The next write that cleans tries it again. If it fails on markers, have it list the files instead.",
		"hoodie.rollback.using.markers=false")
}

// DeleteSavepoint lets archival pass a savepoint.
func (t Table) DeleteSavepoint(instant string) Steps {
	if !t.proven() {
		return Steps{Note("Archival goes on once the savepoint " + instant + " has been deleted, with the writers' own Hudi release.")}
	}
	s := t.open(byPath, t.settings())
	return s.around(s.deleteSavepoint("Delete the savepoint if it is no longer needed.", instant)...)
}

func (s *session) deleteSavepoint(action, instant string) Steps {
	drop := s.step(deleteSavepoint, action, s.call("delete_savepoint", "instant_time => '"+instant+"'"))
	return Steps{
		s.step(showSavepoints, "See the table's savepoints.", s.call("show_savepoints")),
		warn(drop, "The table can no longer be restored to this savepoint, and the cleaner will delete the files that it kept."),
		s.step(showSavepoints, "Check that it is gone.", s.call("show_savepoints")),
	}
}

// ArchiveBeyondSavepoint is the option that leaves a hole in the timeline.
const ArchiveBeyondSavepoint = "hoodie.archive.beyond.savepoint"

// CloseHole archives the lone commit in front of the hole, so that the files of the commits in the hole count again.
func (t Table) CloseHole(lone string) Steps {
	off := t.options(stopAtSavepoints, "Turn this off in every writer.", ArchiveBeyondSavepoint+"=false")
	later := 0
	for _, a := range t.facts.Timeline.Commits() {
		if !a.Archived && a.Time > lone {
			later++
		}
	}
	// The procedure takes no settings, so it refuses a table that the release would upgrade.
	if release, _ := t.facts.Release(); !t.proven() || later < 3 || release.TableVersion() != t.facts.Config.Version() {
		return Steps{off, Note("Keep the files, which are committed data, and pause updates to their partitions. " +
			"They count again once " + lone + " has no savepoint and has been archived.")}
	}
	s := t.open(byPath, t.settings())
	steps := Steps{s.count()}
	if slices.Contains(t.savepoints(), lone) {
		steps = append(steps, s.deleteSavepoint("Delete the savepoint. Keep the files: they are committed data.", lone)[:2]...)
	}
	archive := s.step(archivePastHole, "Archive "+lone+", before any update builds on the older versions.", s.call("archive_commits",
		fmt.Sprint("min_commits => ", later-1), fmt.Sprint("max_commits => ", later), "retain_commits => 1",
		fmt.Sprint("enable_metadata => ", len(t.facts.Config.MetadataPartitions()) > 0)))
	check := s.check()
	check.Action = "Count again, and report again. The rows of the archived commits should be back."
	return append(s.around(append(steps, warn(archive, "This moves the two oldest commits to the archive."), check)...), off)
}

// Restore goes back to a savepoint, for the reason given. With no instant it asks for one.
func (t Table) Restore(why, instant string) Steps {
	if !t.proven() {
		return nil
	}
	target := "'" + instant + "'"
	if instant == "" {
		target = ask("instant of the savepoint")
	}
	s := t.open(byPath, t.settings())
	then := "select count(*) as row_count from " + s.view()
	preview := s.step(previewRestore, "See the savepoints, and count the rows that the table will have.", s.call("show_savepoints"),
		s.sql("create or replace temporary view "+s.view()+" using hudi options (path "+s.sqlPath()+", `as.of.instant` "+target+")"), s.query(then))
	step := s.step(restore, why, s.call("rollback_to_savepoint", "instant_time => "+target))
	return s.around(preview,
		warn(step, "This deletes every write after the savepoint for good. Load them again from the source, and reset each stream to that point."),
		s.step(checkRows, "Check that the table has that many rows.", s.openView(), s.query(then)))
}

// FinishRestore runs a restore again. Hudi does not say where it was going, unless there is only one savepoint.
func (t Table) FinishRestore() Steps {
	instant := ""
	if all := t.savepoints(); len(all) == 1 {
		instant = all[0]
	}
	return append(Steps{Note("Find why the restore failed.")}, t.Restore("Run the restore again, to the same savepoint.", instant)...)
}

var (
	dropMetadata         = declare("delete-metadata-table", Proven)
	dropMetadataByClient = declare("delete-metadata-table-by-client", Proven)
	useMetadata          = declare("use-metadata-table", Proven)
)

// RebuildMetadata deletes the metadata table, for the next write to build it from storage. It is left alone while files
// are missing: it is then all that makes queries fail, where a listing would silently give older rows.
func (t Table) RebuildMetadata() Steps {
	if files := t.facts.Files; files != nil && files.Missing.Count > 0 {
		return Steps{Note("Restore the missing files first, and report again. A metadata table that is built now would hide their loss.")}
	}
	if !t.proven() {
		return Steps{Advice("Turn the metadata table off in every writer for one write, and then on again, which builds it anew.")}
	}
	settings := t.settings()
	settings.drop("hoodie.metadata.")
	settings.fixed(facts.MetadataEnabled.Key, "false")
	s := t.open(byName, settings)
	const action = "Delete the metadata table. The next write builds it again, which is slow with a record index."
	step := s.step(dropMetadata, action, s.callByName("delete_metadata_table"))
	if s.python {
		step = s.step(dropMetadataByClient, action, s.withClient(
			"jvm.org.apache.hudi.metadata.HoodieTableMetadataUtil.deleteMetadataTable(client.getConfig().getBasePath(), client.getEngineContext())")...)
	}
	count := s.count()
	count.Action = "Note the number of rows and their checksum, as a listing of storage gives them."
	return s.around(count, warn(step, "This deletes .hoodie/metadata, which holds no rows. Indexes that were made with CREATE INDEX have to be made again."), s.check())
}

// UseMetadata turns the metadata table on.
func (t Table) UseMetadata(action string) report.Step {
	return t.options(useMetadata, action, t.pair(facts.MetadataEnabled, true))
}
