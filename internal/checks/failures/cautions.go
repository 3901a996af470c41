package failures

import (
	"slices"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// What a cure can do to rows, where several entries share it.
const (
	castWarning = "A value that does not fit the type becomes null or another number, with no error. Compare the values before and " +
		"after the cast first."
	fillKeyWarning = "Rows that get the same key become one row, so do not fill it with a constant. Keep any rows that you filter out."
	newTableOnly   = "This is for a new table. On one that has rows, it can double them."
	oneLockWarning = "Stop every writer before you change the lock. Two that hold different locks can overwrite each other's rows."
	upgradeWarning = "A newer writer may upgrade the table for good, and some releases spell keys differently. Report with " +
		"`--upgrade-to` first."
	noStateWarning = "A job that starts without its state has lost its place in the source. Start that at or before the last commit, " +
		"or rows are skipped. Those that it reads twice are doubled unless it upserts."
	hidesLossWarning = "If data files are missing too, a listing of storage hides that, and silently gives older rows or none."
)

// taken reports whether the entry's case speaks for this job. Cases run in Spark, and Hudi before 0.14 lacks many of their options.
func (s *Scene) taken() bool {
	release, source := s.Table.Release()
	old := !release.AtLeast(0, 14) && (source == facts.Given || s.Table.Config.Version() > 0)
	return s.Entry.Case != "" && !s.Untried && !old && !s.Table.Flink() && !s.onFlink() && !s.Through("hudi.utilities.")
}

// seemsNew reports whether there is a table, and it shows no commit.
func (s *Scene) seemsNew() bool {
	return s.Table.Config.Version() > 0 && !s.hasCommits() && s.Table.NeedHistory() == nil
}

// warnUnlessNew is for a cure that changes where rows go. It reports false if the table has commits, so that the cure must give way.
func (s *Scene) warnUnlessNew() bool {
	if !s.hasCommits() && !s.seemsNew() {
		s.Warning = newTableOnly
	}
	return !s.hasCommits()
}

// startOver is for a first write that failed after it had put its options into hoodie.properties, where they cannot be changed.
// It never offers the save mode overwrite: that deletes the folder, with whatever a listing missed or another job has written
// since, and does so again on each run of a job that keeps it.
func startOver(s *Scene, stored bool) {
	if stored && s.seemsNew() {
		s.Otherwise = append(s.Otherwise, remedy.Advice("hoodie.properties has the old value, and Hudi refuses another. The table has no "+
			"commit yet, so write to a new path."))
	}
}

// listedStorage reports whether all of the table's own storage was listed, so that a file which was not seen is not there.
func (s *Scene) listedStorage() bool {
	return s.Table.NeedStorage() == nil && s.Table.Files.Source == facts.ListedStorage
}

func (s *Scene) lostFiles() bool { return s.Table.Files != nil && s.Table.Files.Missing.Count > 0 }

func (s *Scene) hasRecordIndex() bool {
	return slices.Contains(s.Table.Config.MetadataPartitions(), "record_index")
}

// otherwiseAtRisk is otherwise for a way that has a warning.
func (s *Scene) otherwiseAtRisk(words, warning safe.Text) {
	s.Otherwise = append(s.Otherwise, remedy.Cure(false, s.Fill(words), warning, ""))
}
