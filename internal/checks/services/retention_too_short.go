package services

import (
	"slices"
	"time"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "retention-too-short",
	Title: "The cleaner deletes files that readers may still need",
	Needs: check.NeedsBoth,
	Signal: `At the latest clean that deleted anything, the oldest readable commit was too recent, or more recent than
		the longest query is long, or only one commit or file version was kept. It is critical when a job failed on a file that a clean deleted.`,
	Quiet: `Tables where no clean has deleted anything; few commits that are far apart; tables with fewer than 10 writes.`,
	Remedy: `Keep enough hours to cover the slowest query and the longest pause of an incremental reader. The step says what
		that will store.`,
	Thresholds:  []check.Threshold{check.TimeLimit("window", "1h", "A shorter history than this is too short.")},
	NeedsToPass: check.Inputs{check.Content(facts.KindClean)},
	Run:         findRetentionTooShort,
})

// retained is what one clean left readable.
type retained struct {
	clean   *facts.Action
	window  time.Duration // at most
	commits int           // under the policy that counts them
	single  bool          // only the newest commit or version
}

// lastRetained reports false if no clean shows it, or if the cleaner has not run for so long that it says nothing of today.
func lastRetained(t check.Table) (retained, bool) {
	cleans := measure.Where(t.Timeline.Completed(facts.KindClean), func(a *facts.Action) bool {
		return a.Clean != nil && a.Clean.FilesDeleted > 0
	})
	r, commits := retained{clean: measure.Last(cleans)}, t.Timeline.Commits()
	if r.clean == nil || len(measure.After(commits, r.clean.Time)) > 30 {
		return r, false
	}
	c := r.clean.Clean
	from := c.Retain
	switch older := measure.Where(commits, func(a *facts.Action) bool { return a.Time < c.Retain }); c.Policy {
	case facts.KeepVersions:
		from, r.single = c.NewestDeleted, t.NeedStorage() == nil && t.Files.MostSlices == 1
	case facts.KeepHours: // after a pause, the only commit inside a long window is a new one
		from = ""
		if len(older) > 0 {
			from = measure.Last(older).Time
		}
		// The policy counts whole hours. With no more of them than the limit, its oldest commit is always inside the limit.
		if from != "" && r.clean.Started.Sub(t.Clock.Time(from)).Truncate(time.Hour) <= t.Duration("window") {
			from = c.Retain
		}
	default:
		r.commits = len(commits) - len(older) - len(measure.After(commits, r.clean.Time))
		r.single = r.commits == 1 && len(older) > 0
	}
	start := t.Clock.Time(from)
	r.window = r.clean.Started.Sub(start)
	return r, !start.IsZero() && !r.clean.Started.IsZero()
}

func findRetentionTooShort(t check.Table) check.Result {
	var read time.Duration
	if t.Engine != nil {
		read = measure.Millis(t.Engine.Table.LongestReadMs)
	}
	r, known := lastRetained(t)
	if clean := measure.Last(measure.Where(t.Timeline.Completed(facts.KindClean), func(a *facts.Action) bool {
		return a.Clean != nil && len(a.Clean.Missed) > 0
	})); clean != nil {
		return readLostFile(t, clean, max(t.Duration("window"), read, r.window))
	}
	if !known || t.Young() || r.window >= max(t.Duration("window"), read) && !r.single {
		if known && r.clean.Clean.Policy == facts.KeepVersions { // only storage shows how many it keeps
			return check.NotChecked(t.NeedContent(facts.KindClean)).Or(t.NeedStorage())
		}
		return check.Result{}
	}
	c := r.clean.Clean
	var f check.Finding
	f.Subject = safe.Instant(r.clean.Time)
	f.Summary = safe.Sprintf("Clean %s left only %s of history readable", safe.Instant(r.clean.Time), safe.Duration(r.window))
	f.Evidence = check.Evidence{"window_seconds": r.window, "policy": safe.Word(c.Policy), "files_deleted": c.FilesDeleted}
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
		f.Summary, f.Evidence["longest_read_seconds"] = f.Summary+" A query of the table ran for "+safe.Duration(read)+".", read
	}
	f.Consequence = "A query that runs for longer, or an incremental reader that pauses for longer, fails with a missing file."
	f.Remedy = check.Steps{t.Cure().KeepLonger(max(t.Duration("window"), read, r.window))}
	return check.Found(f)
}

func readLostFile(t check.Table, clean *facts.Action, window time.Duration) check.Result {
	files := safe.Each(slices.Sorted(slices.Values(clean.Clean.Missed)), safe.Path)
	var f check.Finding
	f.Severity, f.Subject = check.Critical, safe.Instant(clean.Time)
	f.Summary = safe.Sprintf("A job failed on the file %s, which clean %s had deleted.", files[0], safe.Instant(clean.Time))
	f.Evidence = check.Evidence{"files": measure.Examples(files), "policy": safe.Word(clean.Clean.Policy)}
	if clean.Clean.Retain != "" {
		f.Evidence["earliest_incremental_start"] = safe.Instant(clean.Clean.Retain)
	}
	f.Consequence = "Any job that holds on to a list of files for as long will fail in the same way."
	f.Remedy = check.Steps{
		t.Cure().KeepLonger(window), remedy.Advice("If the job caches the table across writes, run `refresh table` before each use."),
	}
	return check.Found(f)
}
