package failures

import (
	"maps"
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
	case own == "" && inOwnQuery(f):
		s.Causes, s.Cause = nil, "It is the job's own query that threw, as Hudi asked it for the rows to write."
		s.Steps = check.Steps{remedy.Advice("Run the query without the write to Hudi, as with " +
			"`.write.format(\"noop\").mode(\"append\").save()`, and mend the expression or the source that fails.")}
	case adviceByKind[kind] != "":
		s.Steps = check.Steps{remedy.Advice(adviceByKind[kind])}
	case own != "":
		s.Cause = "The job's own code threw it, in `" + safe.ShortFrame(own) + "`."
		s.Steps = check.Steps{remedy.Advice("Mend that code, or the row that it could not take, and run the job again.")}
	case root.Class == "" && root.Message == "":
		s.Steps = check.Steps{
			remedy.Note("Spark's UI does not say why it failed. Report again with `--event-log`, or with `--logs` and the driver's log."),
		}
	case onlyWraps(root):
		s.Cause = "That only wraps the cause, and the trace ends before it."
		s.Steps = check.Steps{remedy.Note("Report again with the whole trace, down to its last `Caused by:`, or with the driver's log.")}
	default:
		s.Cause += namedOption(s)
		s.Steps = check.Steps{remedy.Note("This failure is not in the catalogue. Search Hudi's issues for " + searchWords(f) +
			". `--keep-messages` shows all of its text, which may quote rows.")}
	}
}

// wrappers start the messages that Hudi never throws without a cause.
var wrappers = []string{
	"Error upserting bucketType", "Failed to upsert for commit time", "Could not sync using the meta sync class",
	"Got runtime exception when hive syncing", "Could not compact", "Failed to instantiate Metadata table", "Failed to update metadata",
}

func onlyWraps(e *facts.Exception) bool {
	return isHudis(e.Class) && startsWithAny(e.Message, wrappers...) && !quotedException().MatchString(e.Message)
}

// inOwnQuery reports whether an expression or a source of the query that feeds a write threw, with no code of Hudi's in between.
func inOwnQuery(f *facts.Failure) bool {
	if f.Doing != facts.DoingWrite || len(f.Files) > 0 || f.Phase == facts.PhaseMetadata || passesThrough(f, "Validator") {
		return false
	}
	for _, frame := range f.Root().Frames {
		if strings.Contains(frame, ".hudi.") {
			break
		}
		if strings.Contains(frame, "GeneratedIteratorForCodegenStage") || strings.Contains(frame, "FileScanRDD") ||
			strings.Contains(frame, ".datasources.jdbc.") {
			return true
		}
	}
	return false
}

// namedOption tells which of the job's options the innermost message names, or else which one chose the class that threw.
func namedOption(s *Scene) safe.Text {
	config, root := s.Table.Writer.Config, s.Failure.Root()
	named := strings.FieldsFunc(root.Message, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`,:;=()[]", r) })
	for _, key := range slices.Sorted(maps.Keys(config)) {
		switch value := config[key]; {
		case !strings.HasPrefix(key, "hoodie."):
		case slices.Contains(named, key), slices.Contains(named, key+"."):
			return " The message names `" + safe.Key(key) + "`, which the job has as `" + safe.Setting(key, value) + "`."
		case strings.Contains(key, "class") && value != "" && strings.HasPrefix(hudiFrame(s.Failure), value+"."):
			return " The job chose that class with `" + safe.Key(key) + "`."
		}
	}
	return ""
}

// ownSentence quotes a short message that is mostly a library's own words, since a refusal often says all that there is to say.
// A longer one is not cut, because masking goes by how a phrase ends.
func ownSentence(f *facts.Failure) safe.Text {
	const longest = 300
	message := strings.TrimSpace(f.Root().Message)
	if len(message) > longest || strings.Contains(message, "\n") || onlyWraps(f.Root()) {
		return ""
	}
	fixed := 0
	for _, run := range known.Find(message, func(run known.Fixed) bool { return run.Words > 2 }) {
		fixed += run.End - run.Start
	}
	if 2*fixed <= len(message) {
		return ""
	}
	said := " It says: \"" + safe.Message(message) + "\""
	if !strings.HasSuffix(message, ".") {
		said += "."
	}
	return said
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
