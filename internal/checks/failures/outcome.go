package failures

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// whatFailed opens a sentence, as "Write 20261005070000277 failed in the commit phase".
func whatFailed(s *Scene) safe.Text {
	f, instant := s.Failure, safe.Instant(s.Failure.Instant)
	switch doing := s.doing(); {
	case doing == facts.DoingWrite && f.Rows == facts.RowsCommitted && instant != "":
		return "Write " + instant + " committed, and then failed" + app.InPhase(f.Phase)
	case doing == facts.DoingWrite && instant != "":
		return "Write " + instant + " failed" + app.InPhase(f.Phase)
	case doing == facts.DoingWrite:
		return "A write failed" + app.InPhase(f.Phase)
	case doing == facts.DoingRead:
		return "A read failed"
	case doing == facts.DoingSync:
		return "The sync to the catalog failed"
	case doing == facts.DoingStatement:
		return "A statement failed"
	case doing == facts.DoingService && f.Rows == "" && instant != "":
		return "The table service " + instant + " failed" + app.InPhase(f.Phase)
	case doing == facts.DoingService:
		return "A table service failed" + app.InPhase(f.Phase)
	case f.InStream:
		return "A batch of the stream failed"
	}
	return "The job failed"
}

func recovery(s *Scene) safe.Text {
	switch f := s.Failure; {
	case !f.Recovered:
		return ""
	case f.RecoveredBy != "" && s.doing() == facts.DoingWrite:
		return " The job has got over it: write " + safe.Instant(f.RecoveredBy) + " succeeded later."
	case f.RecoveredBy != "":
		return " The job has got over it, as instant " + safe.Instant(f.RecoveredBy) + " shows."
	case s.doing() == facts.DoingWrite:
		return " A later write succeeded."
	}
	return " The same work succeeded later."
}

const noRerun = " It need not be run again, and to repeat an insert doubles its rows."

// rowsFate says what became of the rows.
func rowsFate(s *Scene) safe.Text {
	if s.Consequence != "" {
		return s.Fill(s.Consequence)
	}
	f := s.Failure
	committed := safe.Text("The rows are in the table: the write")
	if f.Instant != "" {
		committed = "The rows are in the table: write " + safe.Instant(f.Instant)
	}
	switch doing := s.doing(); {
	case doing == facts.DoingSync:
		return syncFate(f, committed)
	case f.Rows == facts.RowsCommitted:
		return committed + " committed before the exception." + noRerun
	case s.Through("RestoreActionExecutor"):
		return "A restore that stops half way may have undone some of the later writes. Queries can see a mixture until it has finished."
	case doing == facts.DoingWrite:
		return writeFate(s)
	case doing == facts.DoingRead && slices.ContainsFunc(f.Files, lostToReaders):
		return "The read changed nothing, but the table still needs that file. Its rows are unreadable until it is mended."
	case doing == facts.DoingRead:
		return "A read changes nothing, so the failure has cost no row. This query did not get its result."
	case doing == facts.DoingStatement:
		return "The statement did not reach Hudi's writer, so it changed no row."
	case doing == facts.DoingService:
		return "A table service that fails leaves the committed rows as they were. Its work is still to do."
	}
	return "The trace shows no write to the table, so the committed rows are as they were. What the job was to write next is not there."
}

func lostToReaders(file facts.TracedFile) bool {
	return file.Live && !file.Metadata && (file.Faulty() || file.State == facts.FileAbsent)
}

func syncFate(f *facts.Failure, committed safe.Text) safe.Text {
	fate := safe.Text("A sync changes no row, and runs only after its write has committed.")
	if f.Rows == facts.RowsCommitted {
		fate = committed + " committed before the sync." + noRerun
	}
	if f.Recovered {
		return fate
	}
	return fate + " Queries through the catalog miss new partitions and columns until a sync succeeds."
}

func writeFate(s *Scene) safe.Text {
	f := s.Failure
	var why safe.Text
	switch {
	case f.Rows == facts.RowsNeverBegun:
		why = "It failed before it began a commit."
	case f.Rows == facts.RowsPending:
		why = "It never committed, and readers do not see its files."
	case f.Rows == facts.RowsRolledBack && f.RolledBackBy != "":
		why = "It never committed, and rollback " + safe.Instant(f.RolledBackBy) + " has removed its files."
	case f.Rows == facts.RowsRolledBack:
		why = "It never committed, and has been rolled back."
	case f.Recovered:
		return "Its rows are in the table only if a later write brought them again."
	case len(s.Table.Timeline.Active) == 0:
		return "There is no timeline at hand to show what became of its rows. A write that has not committed leaves none in the table."
	default:
		return "The timeline shows no commit of this write and none after it, so its rows are most likely not in the table."
	}
	if f.Recovered {
		return why + " Its rows are in the table only if a later write brought them again."
	}
	return why + " Its rows are not in the table, and no write has succeeded since."
}

// fileStory tells what is wrong with the file that a trace names, which commit wrote it, and what has happened to it since.
func fileStory(file *facts.TracedFile) safe.Text {
	if file == nil || !file.Faulty() && file.State != facts.FileAbsent {
		return ""
	}
	story := " The " + safe.Of(file.Role) + " " + safe.Path(file.Path)
	if file.WrittenBy != "" && file.Role != facts.FileInstant {
		story += ", which " + safe.Instant(file.WrittenBy) + " wrote,"
	}
	switch {
	case file.State == facts.FileAbsent:
		story += " is not on storage."
	case file.State == facts.FileEmpty:
		story += " is empty."
	case file.State == facts.FileOtherSize:
		story += safe.Sprintf(" has %s bytes, where its commit recorded %s.", safe.Count(file.Size), safe.Count(file.Recorded))
	case file.How != "":
		story += " is damaged: " + file.How + "."
	default:
		story += " is damaged."
	}
	switch {
	case file.TakenBy != "":
		return story + " The " + safe.Of(file.TakenKind) + " " + safe.Instant(file.TakenBy) + " took it out of the table."
	case file.TakenKind == facts.TakenByArchival:
		return story + " Its instant has been archived."
	case file.SupersededBy != "":
		return story + " No snapshot has needed it since " + safe.Instant(file.SupersededBy) + "."
	case file.Live:
		return story + " The table still needs it."
	}
	return story
}

func pendingAdvice(t check.Table, instant string) check.Steps {
	if !slices.Contains(measure.Instants(t.Timeline.Pending(facts.KindWrite)), instant) {
		return nil
	}
	who := safe.Text("The next write rolls it back.")
	switch policy, _ := t.Setting(facts.FailedWrites); strings.ToUpper(policy) {
	case "LAZY":
		who = "Under the LAZY policy the cleaner rolls it back, once its heartbeat has expired."
	case "NEVER":
		who = "Under the NEVER policy nothing rolls it back. A later report gives the steps, once it is surely dead."
	}
	return check.Steps{remedy.Note("Leave the pending instant " + safe.Instant(instant) + " alone. " + who)}
}
