package integrity

import (
	"path"
	"slices"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "corrupt-instant-file",
	Title: "A timeline file is empty or does not parse",
	Needs: check.NeedsTable,
	Signal: `The plan of a pending compaction, clustering, clean or rollback is empty or does not parse, or a completed
		instant does not parse. An empty completed file is a warning, since Hudi reads it as having no content.`,
	Quiet: `Files that are normally empty; files that may still be being written; a commit with no writes; an unknown Avro codec.`,
	Remedy: `Move the plan of a clean, or of a rollback that never started, out of the timeline. Restore any other file from
		an object version, and never delete it.`,
	Thresholds: []check.Threshold{check.TimeLimit("age", "5m", "A younger file may still be being written.")},
	Run:        findCorruptInstantFile,
})

func findCorruptInstantFile(t check.Table) check.Result {
	all := measure.Where(t.Timeline.Active, func(a *facts.Action) bool { return a.Damage != nil })
	damaged := measure.Where(all, func(a *facts.Action) bool {
		if t.Clock.Copy {
			return a.Last().IsZero() || t.Clock.LeastAge(a.Last()) >= t.Duration("age")
		}
		written := a.Files[a.State].ModTime
		return written.IsZero() || t.Clock.FileAge(written) >= t.Duration("age")
	})
	var unread *check.Gap
	if slices.ContainsFunc(t.Timeline.Active, func(a *facts.Action) bool { return a.Unread && a.Damage == nil }) {
		unread = check.NoContent
	} else if len(damaged) < len(all) {
		unread = t.NeedAges()
	}
	if len(damaged) == 0 {
		return check.NotChecked(unread)
	}
	fatal := func(a *facts.Action) bool { return a.Pending() || a.Damage.Size > 0 }
	a := damaged[max(0, slices.IndexFunc(damaged, fatal))]
	f := check.Finding{Since: a.Started, Instants: measure.Instants(damaged)}
	f.Subject, f.Severity = safe.Instant(a.Time), check.CriticalIf(fatal(a))
	f.Summary = safe.Sprintf("%s cannot be used: %s.%s", safe.Path(a.Damage.Path), a.Damage.Reason, check.InAll(len(damaged), "files"))
	f.Evidence = check.Evidence{"file_count": len(damaged),
		"files": measure.Each(measure.Examples(damaged), func(a *facts.Action) check.Evidence {
			return check.Evidence{"path": safe.Path(a.Damage.Path), "bytes": check.Bytes(a.Damage.Size), "error": a.Damage.Reason}
		})}
	f.Remedy = check.Steps{remedy.RestoreFile("Do not delete a commit or a plan: data files depend on it.")}
	switch {
	case a.Pending() && a.Kind == facts.KindClean:
		f.Consequence = "The cleaner retries pending cleans first, so it can fail on this one and clean nothing."
		f.Remedy = t.Cure().MoveOut("Move the clean out of the timeline. The next one is planned afresh.", "", instantPaths(a)...)
	case a.State == hudi.Requested && a.Kind == facts.KindRollback:
		f.Consequence = "Writers retry pending rollbacks first, so they can fail on this one."
		f.Remedy = t.Cure().MoveOut("Move the rollback, which never started, out of the timeline. The next one is planned afresh.", "",
			instantPaths(a)...)
	case a.Pending():
		f.Consequence = "The plan cannot run, and every reader and writer that loads pending plans can fail on it."
	case fatal(a):
		f.Consequence = "Archival, incremental queries and whatever else reads this instant fail on it."
	default:
		f.Consequence = "What it did is unknown to the cleaner and to incremental queries, and older releases fail when they archive it."
	}
	return check.Found(f).Or(unread)
}

// instantPaths returns the files of a damaged instant, the latest state first.
func instantPaths(a *facts.Action) (paths []string) {
	for _, file := range slices.Backward(a.Files[:]) {
		if file.Name != "" {
			paths = append(paths, path.Join(path.Dir(a.Damage.Path), file.Name))
		}
	}
	return paths
}
