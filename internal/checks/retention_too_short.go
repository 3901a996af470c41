package checks

import (
	"slices"
	"time"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var retentionTooShort = Check{
	ID:    "retention-too-short",
	Title: "The cleaner deletes files that readers may still need",
	Needs: NeedsBoth,
	Signal: `At the latest clean that deleted anything, the oldest readable commit was too recent, or more recent than
		the longest query is long, or only one commit or file version was kept. It is critical when a job failed on a file that a clean deleted.`,
	Quiet:      `Tables where no clean has deleted anything; few commits that are far apart; tables with fewer than 10 writes.`,
	Remedy:     `Keep enough hours to cover the slowest query and the longest pause of an incremental reader. The step says what that will store.`,
	Thresholds: []Threshold{span("window", "1h", "A shorter history than this is too short.")},
	run:        findRetentionTooShort,
}

// retained is what one clean left readable.
type retained struct {
	clean   *facts.Action
	window  time.Duration // at most
	commits int           // under the policy that counts them
	single  bool          // only the newest commit or version
}

// lastRetained reports false if no clean shows it, or if the cleaner has not run for so long that it says nothing of today.
func (t table) lastRetained() (retained, bool) {
	cleans := where(t.Timeline.Completed(facts.KindClean), func(a *facts.Action) bool { return a.Clean != nil && a.Clean.FilesDeleted > 0 })
	r, commits := retained{clean: last(cleans)}, t.Timeline.Commits()
	if r.clean == nil || len(after(commits, r.clean.Time)) > 30 {
		return r, false
	}
	c := r.clean.Clean
	from := c.Retain
	switch older := where(commits, func(a *facts.Action) bool { return a.Time < c.Retain }); c.Policy {
	case facts.KeepVersions:
		from, r.single = c.NewestDeleted, t.needStorage() == nil && t.Files.MostSlices == 1
	case facts.KeepHours: // after a pause, the only commit inside a long window is a new one
		from = ""
		if len(older) > 0 {
			from = last(older).Time
		}
		// The policy counts whole hours. With no more of them than the limit, its oldest commit is always inside the limit.
		if from != "" && r.clean.Started.Sub(t.Clock.Time(from)).Truncate(time.Hour) <= t.duration("window") {
			from = c.Retain
		}
	default:
		r.commits = len(commits) - len(older) - len(after(commits, r.clean.Time))
		r.single = r.commits == 1 && len(older) > 0
	}
	start := t.Clock.Time(from)
	r.window = r.clean.Started.Sub(start)
	return r, !start.IsZero() && !r.clean.Started.IsZero()
}

func findRetentionTooShort(t table) result {
	var read time.Duration
	if t.Engine != nil {
		read = millis(t.Engine.Table.LongestReadMs)
	}
	r, known := t.lastRetained()
	if clean := last(where(t.Timeline.Completed(facts.KindClean), func(a *facts.Action) bool { return a.Clean != nil && len(a.Clean.Missed) > 0 })); clean != nil {
		return t.readLostFile(clean, max(t.duration("window"), read, r.window))
	}
	if !known || t.young() || r.window >= max(t.duration("window"), read) && !r.single {
		if known && r.clean.Clean.Policy == facts.KeepVersions { // only storage shows how many it keeps
			return notChecked(t.needContent(facts.KindClean)).or(t.needStorage())
		}
		return notChecked(t.needContent(facts.KindClean))
	}
	c := r.clean.Clean
	var f finding
	f.Subject = safe.Instant(r.clean.Time)
	f.Summary = safe.Sprintf("Clean %s left only %s of history readable", safe.Instant(r.clean.Time), safe.Duration(r.window))
	f.Evidence = evidence{"window_seconds": seconds(r.window), "policy": safe.Word(c.Policy), "files_deleted": c.FilesDeleted}
	switch {
	case r.commits > 0:
		f.Summary, f.Evidence["commits_retained"] = f.Summary+", in "+safe.Plural(r.commits, "commit"), r.commits
	case r.single:
		f.Summary = safe.Sprintf("Clean %s left only the newest version of each file", safe.Instant(r.clean.Time))
	}
	f.Summary += "."
	if c.Retain != "" {
		f.Evidence["earliest_incremental_start"] = safe.Instant(c.Retain)
	}
	if read > r.window {
		f.Summary, f.Evidence["longest_read_seconds"] = f.Summary+" A query of the table ran for "+safe.Duration(read)+".", seconds(read)
	}
	f.Consequence = "A query that runs for longer, or an incremental reader that pauses for longer, fails with a missing file."
	f.Remedy = steps{t.cure().KeepLonger(max(t.duration("window"), read, r.window))}
	return found(f)
}

func (t table) readLostFile(clean *facts.Action, window time.Duration) result {
	files := safe.Each(slices.Sorted(slices.Values(clean.Clean.Missed)), safe.Path)
	var f finding
	f.Severity, f.Subject = critical, safe.Instant(clean.Time)
	f.Summary = safe.Sprintf("A job failed on the file %s, which clean %s had deleted.", files[0], safe.Instant(clean.Time))
	f.Evidence = evidence{"files": examples(files), "policy": safe.Word(clean.Clean.Policy)}
	if clean.Clean.Retain != "" {
		f.Evidence["earliest_incremental_start"] = safe.Instant(clean.Clean.Retain)
	}
	f.Consequence = "Any job that holds on to a list of files for as long will fail in the same way."
	f.Remedy = steps{t.cure().KeepLonger(window), remedy.Advice("If the job caches the table across writes, run `refresh table` before each use.")}
	return found(f)
}
