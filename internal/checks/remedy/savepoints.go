package remedy

import (
	"slices"

	"hudidoctor/internal/privacy/safe"
)

var (
	showSavepoints   = declare("show-savepoints", Proven)
	deleteSavepoint  = declare("delete-savepoint", Proven)
	previewRestore   = declare("preview-restore", Proven)
	restore          = declare("restore", Proven)
	archivePastHole  = declare("archive-past-hole", Proven)
	stopAtSavepoints = declare("archive-up-to-savepoints", Proven)
)

// DeleteSavepoint lets archival pass a savepoint.
func (t Table) DeleteSavepoint(instant string) Steps {
	if !t.proven() {
		return Steps{
			Note("Archival goes on once the savepoint " + safe.Instant(instant) + " has been deleted, with the writers' own Hudi release."),
		}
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
	archive := s.step(
		archivePastHole,
		"Archive "+safe.Instant(lone)+", before any update builds on the older versions.",
		s.call("archive_commits",
			safe.Sprintf("min_commits => %v", later-1), safe.Sprintf("max_commits => %v", later), "retain_commits => 1",
			safe.Sprintf("enable_metadata => %v", len(t.facts.Config.MetadataPartitions()) > 0)),
	)
	check := s.check()
	check.Action = "Count again, and report again. The rows of the archived commits should be back."
	return append(
		s.around(append(steps, warn(archive, safe.Sprintf("This moves all but the newest %d commits to the archive.", later-1)), check)...),
		off,
	)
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
	preview := s.step(
		previewRestore,
		"See the savepoints, and count the rows that the table will have.",
		s.call("show_savepoints"),
		s.sql(
			"create or replace temporary view "+s.view()+" using hudi options (path "+s.sqlPath()+", `as.of.instant` "+target+")",
		),
		s.query(then),
	)
	step := s.step(restore, why, s.call("rollback_to_savepoint", "instant_time => "+target))
	return s.around(
		preview,
		warn(
			step,
			"This deletes every write after the savepoint for good. Load them again from the source, and reset each stream to that point.",
		),
		s.step(checkRows, "Check that the table has that many rows.", s.openView(), s.query(then)),
	)
}

// FinishRestore runs a restore again. Hudi does not say where it was going, unless there is only one savepoint.
func (t Table) FinishRestore() Steps {
	instant := ""
	if all := t.savepoints(); len(all) == 1 {
		instant = all[0]
	}
	return append(Steps{Note("Find why the restore failed.")}, t.Restore("Run the restore again, to the same savepoint.", instant)...)
}
