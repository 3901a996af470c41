package failures

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/known"
	"hudidoctor/internal/privacy/safe"
)

// causesByKind holds the findings that can explain each kind of failure.
var causesByKind = map[facts.FailureKind][]string{
	facts.FailureHeap:           {"executor-memory-pressure"},
	facts.FailureContainer:      {"executor-memory-pressure"},
	facts.FailureFetch:          {"executor-memory-pressure"},
	facts.FailureKilled:         {"executor-memory-pressure"},
	facts.FailureExecutorLost:   {"executor-memory-pressure"},
	facts.FailureTableVersion:   {"table-version-mismatch"},
	facts.FailureMissingClass:   {"table-version-mismatch"},
	facts.FailureSchema:         {"schema-incompatible-change"},
	facts.FailureLock:           {"stale-lock"},
	facts.FailureMissingFile:    {"retention-too-short", "missing-data-file", "multi-writer-without-lock"},
	facts.FailureCorruptFile:    {"invalid-data-file", "corrupt-instant-file"},
	facts.FailureCheckpoint:     {"flink-checkpoints-failing"},
	facts.FailureInstantTimeout: {"flink-checkpoints-failing"},
}

var adviceByKind = map[facts.FailureKind]safe.Text{
	facts.FailureConflict: "Another writer changed the same file groups first. Retry the write, and keep writers on different " +
		"partitions or at different times.",
	facts.FailureMissingFile: "Find who deleted the file: a cleaner with too short a retention, a second writer without a lock, or a " +
		"bucket's expiry rule.",
	facts.FailureCorruptFile:  "Report again with `--sample-keys` to find the files that do not parse, and what to do about each.",
	facts.FailureExecutorLost: "An executor went away. Its own log, and the cluster manager's, say why.",
	facts.FailurePreempted:    "The cluster took executors back. Run it again, on nodes that stay or with a higher `spark.task.maxFailures`.",
	facts.FailureCancelled: "The job was cancelled or its context was stopped. If nobody asked for that, the driver's log has the " +
		"earlier cause: give it with `--logs`.",
}

// explainByKind is for a failure that no entry knows. It gives the best facts at hand, and blames nothing without a sign of it.
func explainByKind(s *Scene) {
	t, f := s.Table, s.Failure
	s.Causes = causesByKind[f.Kind]
	own, root := ownFrame(f), f.Root()
	if frame := hudiFrame(f); frame != "" {
		s.Cause = "The innermost frame of Hudi is `" + safe.ShortFrame(frame) + "`."
		s.Evidence["hudi_frame"] = safe.ShortFrame(frame)
	}
	switch kind := f.Kind; {
	case slices.Contains(memoryKinds, kind):
		s.Steps = memoryRemedy(t, kind, f.Origin == facts.OriginExecution && len(f.Chain) == 1)
	case kind == facts.FailureCheckpoint, kind == facts.FailureInstantTimeout:
		s.Steps = checkpointRemedy(t)
	case kind == facts.FailureTableVersion:
		s.Steps = newerReleaseRemedy(t)
	case kind == facts.FailureLock:
		s.Steps = check.Steps{t.Cure().WaitForLock()}
	case adviceByKind[kind] != "":
		s.Steps = check.Steps{remedy.Advice(adviceByKind[kind])}
	case own != "":
		s.Cause = "The job's own code threw it, in `" + safe.ShortFrame(own) + "`."
		s.Steps = check.Steps{remedy.Advice("Mend that code, or the row that it could not take, and run the job again.")}
	case root.Class == "" && root.Message == "":
		s.Steps = check.Steps{
			remedy.Note("Spark's UI does not say why it failed. Report again with `--event-log`, or with `--logs` and the driver's log."),
		}
	default:
		s.Steps = check.Steps{remedy.Note("This failure is not in the catalogue. Search Hudi's issues for " + searchWords(f) +
			". `--keep-messages` shows all of its text, which may quote rows.")}
	}
}

// hudiFrame returns the innermost frame of Hudi that does more than check a condition or pass an exception on.
func hudiFrame(f *facts.Failure) string {
	passers := []string{".ValidationUtils.", ".common.util.Option.", ".FunctionWrapper.", ".hudi.exception."}
	for _, e := range slices.Backward(f.Chain) {
		for _, frame := range e.Frames {
			if isHudis(frame) && !slices.ContainsFunc(passers, func(p string) bool { return strings.Contains(frame, p) }) {
				return frame
			}
		}
	}
	return ""
}

// isHudis reports whether a class or a frame is Hudi's, and not that of a library which its bundle has shaded.
func isHudis(name string) bool {
	rest, ours := strings.CutPrefix(name, "org.apache.hudi.")
	return ours && !startsWithAny(rest, "org.", "com.", "io.javalin.", "javax.", "software.") ||
		startsWithAny(name, "org.apache.spark.sql.hudi.")
}

func startsWithAny(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// ownFrame returns the frame in which the job's own code threw the innermost exception, or "".
func ownFrame(f *facts.Failure) string {
	frames := f.Root().Frames
	at := slices.IndexFunc(frames, func(frame string) bool {
		return !startsWithAny(frame, "java.", "javax.", "jdk.", "sun.", "com.sun.", "scala.")
	})
	if f.Kind != facts.FailureJobCode || at < 0 || startsWithAny(frames[at], "org.apache.", "py4j.") {
		return ""
	}
	// The reader marks a Python file that is not PySpark's.
	if python := strings.Contains(frames[at], ".py:"); python && !strings.Contains(frames[at], "(./") {
		return ""
	}
	return frames[at]
}

// searchWords are the innermost exception, the longest run of a library's own words in its message, and Hudi's method.
func searchWords(f *facts.Failure) safe.Text {
	words := []safe.Text{"`" + app.Thrown(f) + "`"}
	line, _, _ := strings.Cut(f.Root().Message, "\n")
	if runs := known.Find(line, func(run known.Fixed) bool { return run.Words > 2 }); len(runs) > 0 {
		longest := slices.MaxFunc(runs, func(a, b known.Fixed) int { return a.Words - b.Words })
		words = append(words, "`"+safe.Message(line[longest.Start:longest.End])+"`")
	}
	if method, _, found := strings.Cut(hudiFrame(f), "("); found {
		class, _, _ := strings.Cut(method[:strings.LastIndexByte(method, '.')], "$")
		words = append(words, "`"+safe.ShortClass(class)+"`")
	}
	return safe.Join(words, ", ")
}
