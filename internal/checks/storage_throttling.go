package checks

import (
	"slices"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var storageThrottling = Check{
	ID:    "storage-throttling",
	Title: "The object store turns the writer's requests away",
	Needs: NeedsEngine,
	Signal: `SlowDown, a status of 503 or 429 from storage, or a timeout of the connection pool failed several tasks or a
		whole job, or shows several times in the logs.`,
	Quiet:      `One error that was retried; a 503 from another service; throttling of this report's own requests.`,
	Remedy:     `Cut the number of files and the length of the timeline first. Use the metadata table and timeline-server markers.`,
	Causes:     []string{"too-many-partitions", "archival-stalled", "small-files"},
	Thresholds: []Threshold{count("tasks", "3", "This many throttled tasks, or lines of a log, are more than bad luck.")},
	run:        findStorageThrottling,
}

func findStorageThrottling(t table) result {
	failures := t.failures(facts.FailureThrottling, facts.FailureConnectionPool)
	seen := map[facts.FailureOrigin]int{}
	for _, x := range failures {
		seen[x.Origin] += x.Count
	}
	// A log tells of the same tasks again. It also shows errors that were retried, so one alone must have ended the write.
	times := max(seen[facts.OriginTask], seen[facts.OriginLog])
	failed := where(failures, func(x *facts.Failure) bool { return x.EndedWrite || fatal(x) && x.Origin != facts.OriginLog })
	if len(failures) == 0 || times < t.int("tasks") && len(failed) == 0 {
		return notChecked(t.needEngine())
	}
	worst := slices.MaxFunc(failures, func(a, b *facts.Failure) int { return a.Count - b.Count })
	var f finding
	f.Evidence, f.Summary = failureEvidence(worst), "Storage throttled the writer"
	confidenceIn(worst, &f)
	pool := worst.Kind == facts.FailureConnectionPool
	if pool {
		f.Summary = "The writer ran out of connections to storage"
	}
	f.Summary += inPhase(worst.Phase)
	if times > 1 {
		f.Summary += safe.Sprintf(", %s times", safe.Count(times))
	}
	if len(failed) > 0 {
		f.Summary += ", and a job failed of it"
	}
	f.Summary += "."
	f.Evidence["times"], f.Evidence["timeline_files"] = max(times, 1), t.Timeline.Files
	if t.Files != nil {
		f.Evidence["partitions"], f.Evidence["live_files"] = len(t.Files.Partitions), t.Files.Live.Files()
	}
	if markers, given := t.conf(remedy.MarkersType); given {
		f.Evidence["markers"] = safe.Setting(remedy.MarkersType, markers)
	}
	f.Consequence = "Retries slow every write, and add requests of their own, until a task runs out of attempts."
	f.Remedy = t.throttlingRemedy(pool)
	return found(f)
}

func (t table) throttlingRemedy(pool bool) steps {
	cure := steps{remedy.Note("Requests grow with the files, the partitions and the timeline, so see the findings on those first."), t.cure().FewerRequests()}
	if pool {
		return slices.Insert(cure, 0, remedy.Advice("Raise `fs.s3a.connection.maximum`, or `fs.s3.maxConnections` on EMRFS, well above the tasks that one process runs."))
	}
	return append(cure, remedy.Advice("On EMRFS, raise `fs.s3.maxRetries`."))
}
