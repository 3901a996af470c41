package failures

import (
	"path"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const restoreFile = "Restore the file, under the same name, from an earlier object version or a backup."

var missingFile = []Sign{{Kind: facts.FailureMissingFile}}

var _ = catalogue(Area{"Base and log files", facts.DoingRead}, []Entry{
	{
		ID: "data-file-damaged",
		Signs: []Sign{
			{Text: "{file} is not a Parquet file"}, {Class: "CorruptedLogFileException"}, {Class: "ChecksumException"},
			{Text: "can not read class org.apache.parquet.format."}, {Text: "could not decompress page"},
			{Text: "corrupted file: the footer index is not within the file"}, {Text: "could not verify page integrity"},
			{Text: "Invalid block byte type found"}, {Class: "ZipException", Frame: "org.apache.parquet."},
			{Class: "EOFException", Frame: "ParquetFileReader"},
		},
		Confirm: func(s *Scene) bool {
			return !s.inMetadata() && !s.storeFailed() && !s.Through("ActiveTimeline") && !s.Through("HoodieTableConfig")
		},
		Cause:   "A data file[[, {file},]] is damaged: its bytes are not what Hudi writes.",
		Cure:    restoreFile + " Failing that, load its rows again. Do not just delete it: that silently exposes an older version of them.",
		Explain: explainDamagedFile,
		Causes:  []string{"invalid-data-file"},
		Case:    "base_file_cut_short base_file_page_damaged log_file_damaged",
	},
	{
		ID:      "reader-left-behind",
		Signs:   missingFile,
		Confirm: func(s *Scene) bool { return s.takenBy(facts.TakenByClean) || s.superseded() },
		Cause:   "The job had chosen its files, and the cleaner deleted one of them before the job came to read it.",
		Cure:    "Have the writer keep older files for longer than the slowest query runs, and run the query again.",
		Explain: explainLeftBehind,
		Causes:  []string{"retention-too-short"},
		Case:    "reader_left_behind",
	},
	{
		ID:      "file-rolled-back",
		Signs:   missingFile,
		Confirm: func(s *Scene) bool { return s.takenBy(facts.TakenByRollback) || s.takenBy(facts.TakenByRestore) },
		Cause:   "The job had chosen a file of a write that has been undone since.",
		Cure:    "Run it again, with a new DataFrame or after `refresh table`.",
		Explain: func(s *Scene) {
			if s.File().Live {
				s.Cause = "A rollback deleted a file that a completed commit needs. It took a live write for dead."
				s.instead(restoreFile + " Failing that, load its rows again. Then give every writer the same lock.")
			}
		},
		Causes: []string{"missing-data-file", "multi-writer-without-lock"},
		Case:   "reader_of_restored_table",
	},
	{
		ID:    "data-file-gone",
		Signs: missingFile,
		Confirm: func(s *Scene) bool {
			file := s.File()
			return isAbsentData(file) && file.Live && file.TakenBy == ""
		},
		Cause:   "Something other than Hudi, such as a rule of the bucket or a person, has deleted a file of the table.",
		Cure:    restoreFile + " Failing that, load its rows again.",
		Explain: explainGoneFile,
		Causes:  []string{"missing-data-file"},
		Case:    "base_file_deleted",
	},
	{
		ID:      "data-file-not-found",
		Signs:   missingFile,
		General: true,
		Confirm: func(s *Scene) bool {
			reading := s.Through("HoodieMergeOnReadRDD") || s.Through("HoodieLogFileReader") || s.Through("ParquetUtils")
			return (len(s.Failure.MissedFiles()) > 0 || reading || s.File() != nil && s.File().Role == facts.FileBase) && !s.inMetadata()
		},
		Cause: "The data file[[ {file}]] was gone when the job came to read it. Most often the cleaner has deleted it, " +
			"while the job held on to an older list of files.",
		Cure: "Run it again, with a new DataFrame or after `refresh table`. If that works, raise `hoodie.cleaner.commits.retained` " +
			"in the writer to cover the slowest query.",
		Explain: explainUnfoundFile,
		Causes:  []string{"retention-too-short", "missing-data-file", "multi-writer-without-lock"},
		Composed: thrownAt("java.io.FileNotFoundException: No such file or directory: "+
			"s3a://b/t/p/7a41bae9-0ee9-4415-acff-974ad33d943c-0_1-22-19_20260101000000000.parquet", "HoodieMergeOnReadRDD.compute"),
	},
})

func isAbsentData(file *facts.TracedFile) bool {
	return file != nil && !file.Metadata && file.State == facts.FileAbsent && (file.Role == facts.FileBase || file.Role == facts.FileLog)
}

// takenBy reports whether the table's own history accounts for the absence of the data file that the trace names.
func (s *Scene) takenBy(taker facts.FileTaker) bool {
	file := s.File()
	return isAbsentData(file) && file.TakenKind == taker
}

// superseded reports whether that file is absent and no longer needed, as after a clean that has been archived.
func (s *Scene) superseded() bool {
	file := s.File()
	return file != nil && file.SupersededBy != "" && !file.Live && (s.takenBy("") || s.takenBy(facts.TakenByReplace))
}

// explainOtherFormat is for a reader that took for Parquet a file which never was. It reports whether that is so.
func explainOtherFormat(s *Scene) bool {
	before, _, said := strings.Cut(s.Link.Message, " is not a Parquet file")
	location := before[strings.LastIndexByte(before, ' ')+1:]
	switch name := path.Base(location); {
	case !said || !strings.Contains(location, "/"):
		return false
	case strings.Contains(location, "/.hoodie/"), strings.Contains(name, ".log."), strings.HasPrefix(name, ".hoodie"):
		s.Cause = "The job read one of Hudi's log or timeline files as Parquet, which those never are. Nothing shows that it is damaged."
		s.instead("Read the table through Hudi, and not as plain Parquet. In Hive, use Hudi's input format.")
	case s.File() == nil && !facts.IsDataFileName(name):
		s.Cause = "A file that the job read as Parquet is not, and does not have the name of one of Hudi's data files."
		s.instead("Look at the file that the exception names. It is most likely the job's input, in another format or still being written.")
		s.Guess = true
	default:
		return false
	}
	return true
}

func explainDamagedFile(s *Scene) {
	if explainOtherFormat(s) {
		return
	}
	file := s.File()
	if file == nil {
		if !s.Says("while reading file {file}") {
			s.Says("pathStr={file}")
		}
		return
	}
	s.Set("file", "")
	switch {
	case file.WrittenBy != "" && !file.Committed && file.State != facts.FileNotRead:
		s.Cause = "The job read a file that a write which never committed has left unfinished. Hudi's own readers pass over it."
		s.instead("Read the table through Hudi, and not as plain Parquet. The rollback of that write deletes the file.")
	case file.SupersededBy != "" && !file.Live:
		s.Cause = "An older version of a data file is damaged. Only time travel, incremental queries and readers of plain Parquet reach it."
		s.instead("Query from a later instant, and through Hudi. The cleaner will remove the file.")
	case !file.Faulty():
		s.Set("file", path.Base(file.Path))
		s.Cause = "The job could not decode the data file {file}[[, which {instant} wrote]]. The damage is not in what this report opens, " +
			"so it lies inside the file's pages, or the file has been put back since."
		s.Set("instant", file.WrittenBy)
	default:
		s.Cause = "A data file is not what Hudi wrote."
	}
}

func explainLeftBehind(s *Scene) {
	t := s.Table
	if commits, given := t.Writer.Int(facts.CommitsRetained); given {
		s.Cause += safe.Sprintf(" `%s` is %d.", safe.Key(t.Key(facts.CommitsRetained)), commits)
	}
	s.Cure = "Have the writer keep older files for longer than the slowest query runs, with `" + safe.Key(t.Key(facts.HoursRetained)) +
		"` under the policy KEEP_LATEST_BY_HOURS. Then run the query again, with a new DataFrame or after `refresh table`."
	s.Warning = "Choose more hours than the table keeps now, or the next clean deletes the rest for good."
	if clean := s.action(s.File().TakenBy); clean != nil && clean.Clean != nil && len(clean.Clean.Missed) > 0 {
		s.Otherwise = append(s.Otherwise, remedy.Note("The finding retention-too-short has the values."))
	}
}

func explainGoneFile(s *Scene) {
	s.Otherwise = check.Steps{remedy.Note("Do not turn the metadata table off to get past it: a listing silently gives older rows, or none.")}
}

func explainUnfoundFile(s *Scene) {
	if names := s.Failure.MissedFiles(); len(names) > 0 && s.File() == nil {
		s.Set("file", names[0])
	}
	s.Guess = true
	if file := s.File(); file != nil && file.State == facts.FileSound {
		s.Set("file", path.Base(file.Path))
		s.Cause = "The job could not find the data file {file}, which is on storage now."
		s.Cure = "Run it again."
	}
}
