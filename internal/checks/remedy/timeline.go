package remedy

import (
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var (
	previewRollback   = declare("preview-rollback", Proven)
	rollBack          = declare("roll-back", Proven)
	rollBackByClient  = declare("roll-back-by-client", Proven)
	rollBackLazily    = declare("roll-back-lazily", Proven)
	rollBackByListing = declare("roll-back-by-listing", Proven)
	showSavepoints    = declare("show-savepoints", Proven)
	deleteSavepoint   = declare("delete-savepoint", Proven)
	previewRestore    = declare("preview-restore", Proven)
	restore           = declare("restore", Proven)
	archivePastHole   = declare("archive-past-hole", Proven)
	stopAtSavepoints  = declare("archive-up-to-savepoints", Proven)
)

const lazy safe.Text = "LAZY"

const neverByHand = "Never delete a write's timeline files by hand: its rows then pass as committed."

// RollBack undoes writes that died. If visible, readers take their files for committed, so rows will go.
//
// It does not call rollback_to_instant, which as readily undoes a write that has completed since the report. The cleaner
// takes only what is pending, and has no live heartbeat, at the moment that it runs.
func (t Table) RollBack(instants []string, visible bool) Steps {
	if !t.proven() {
		return Steps{t.options(rollBackLazily, "Have one writer's cleaner roll back writes whose heartbeat has expired. "+neverByHand,
			t.pair(facts.FailedWrites, lazy), t.pair(facts.CleanAutomatic, true))}
	}
	instants = instants[:min(len(instants), maxInstants)]
	settings := t.settings()
	settings.fixed("hoodie.rollback.using.markers", "false") // with its markers gone, the write's files would stay
	how := byName
	if t.facts.Flink() { // whose newest pending write is not dead: the job commits it when it starts again
		how = asFrames
	}
	s := t.open(how, settings)
	var step Step
	if s.python {
		lines := []safe.Text{"table = jvm.org.apache.hudi.table.HoodieSparkTable.create(client.getConfig(), client.getEngineContext())"}
		for _, instant := range slices.Backward(safe.Each(instants, safe.Instant)) {
			lines = append(lines, `assert not table.getActiveTimeline().filterCompletedInstants().containsInstant("`+instant+
				`"), "It has completed. Report again."; client.rollback("`+instant+`")`)
		}
		step = warn(s.step(rollBackByClient, "Roll it back. Later writes stay. "+neverByHand, s.withClient(lines...)...),
			"This deletes the files of that write, which never committed.")
	} else {
		s.settings.fixed(t.facts.Key(facts.FailedWrites), "LAZY")
		step = warn(s.step(rollBack, "Have the cleaner roll it back. It plans no clean, and later writes stay. "+neverByHand,
			s.callByName("run_clean", "schedule_in_line => false")),
			"This deletes the files of every write that is pending and has no live heartbeat, and finishes a clean that is pending.")
	}

	preview := s.step(previewRollback, "Note the number of rows and their checksum, and see that none of them is from that write.",
		append(s.fingerprint(), s.query("select count(*) as rows_of_the_write from "+s.view()+
			" where _hoodie_commit_time in ('"+safe.Join(safe.Each(instants, safe.Instant), "', '")+"')"))...)
	check := s.check()
	check.Action = "Check that both figures are as before, and that a new report no longer has the write."
	if visible {
		preview.Action = "Count the rows that readers take from the write although it never committed."
		check.Action = "Check that only those rows have changed."
		step.Warning += " Its rows go, and those that it updated return to their committed values."
	}
	return s.around(preview, step, check)
}

// RetryRollback is for a rollback that does not finish although its target has left the timeline.
func (t Table) RetryRollback() Step {
	return t.options(rollBackByListing, "The next write that cleans tries it again. If it fails on markers, have it list the files instead.",
		"hoodie.rollback.using.markers=false")
}

// DeleteSavepoint lets archival pass a savepoint.
func (t Table) DeleteSavepoint(instant string) Steps {
	if !t.proven() {
		return Steps{Note("Archival goes on once the savepoint " + safe.Instant(instant) + " has been deleted, with the writers' own Hudi release.")}
	}
	s := t.open(byPath, t.settings())
	return s.around(s.deleteSavepoint("Delete the savepoint if it is no longer needed.", instant)...)
}

func (s *session) deleteSavepoint(action safe.Text, instant string) Steps {
	drop := s.step(deleteSavepoint, action, s.call("delete_savepoint", "instant_time => '"+safe.Instant(instant)+"'"))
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
			"They count again once " + safe.Instant(lone) + " has no savepoint and has been archived.")}
	}
	s := t.open(byPath, t.settings())
	steps := Steps{s.count()}
	if slices.Contains(t.savepoints(), lone) {
		steps = append(steps, s.deleteSavepoint("Delete the savepoint. Keep the files: they are committed data.", lone)[:2]...)
	}
	archive := s.step(archivePastHole, "Archive "+safe.Instant(lone)+", before any update builds on the older versions.", s.call("archive_commits",
		safe.Sprintf("min_commits => %v", later-1), safe.Sprintf("max_commits => %v", later), "retain_commits => 1",
		safe.Sprintf("enable_metadata => %v", len(t.facts.Config.MetadataPartitions()) > 0)))
	check := s.check()
	check.Action = "Count again, and report again. The rows of the archived commits should be back."
	return append(s.around(append(steps, warn(archive, safe.Sprintf("This moves all but the newest %d commits to the archive.", later-1)), check)...), off)
}

// Restore goes back to a savepoint, for the reason given. With no instant it asks for one.
func (t Table) Restore(why safe.Text, instant string) Steps {
	if !t.proven() {
		return nil
	}
	target := "'" + safe.Instant(instant) + "'"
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
func (t Table) UseMetadata(action safe.Text) Step {
	return t.options(useMetadata, action, t.pair(facts.MetadataEnabled, true))
}
