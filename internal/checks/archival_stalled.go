package checks

import (
	"cmp"
	"maps"
	"slices"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var archivalStalled = Check{
	ID:    "archival-stalled",
	Title: "The active timeline keeps growing",
	Needs: NeedsTable,
	Signal: `The active timeline, of the table or of its metadata table, has too many completed writes or too many files.
		The finding names the earliest thing that archival cannot pass: a pending instant, a savepoint, the metadata table's
		last compaction, or a replace commit that has not been cleaned.`,
	Quiet: `A length that the cleaner's long retention explains, or that running archival leaves with no pin, is only info. A copy
		does not show whether archival still runs, so with an archive and no pin it may be twice as long.`,
	Remedy: `Clear what pins it. With no pin, have one writer archive.`,
	Causes: []string{
		"metadata-compaction-stalled", "stale-pending-write", "compaction-stuck", "clustering-stuck", "rollback-loop",
		"replaced-files-not-cleaned", "cleaner-behind", "corrupt-instant-file",
	},
	Thresholds: withStale(
		count("writes", "150", "More completed writes than this are too many; three times hoodie.keep.max.commits, if that is given and more. With no pin, the metadata table may have twice as many."),
		count("files", "1000", "So are more files than this in the timeline's folder, scaled up as the writes are."),
		count("critical_files", "5000", "More than this many are critical."),
	),
	run: findArchivalStalled,
}

// metadataPin stands for the metadata table's last compaction among the instants that a finding is about.
const metadataPin = "metadata"

// pin is something that archival cannot pass.
type pin struct {
	instant  string
	what     safe.Text // what follows "archival"
	blames   string
	remedy   steps
	harmless bool // it is alive, and will go by itself
}

func findArchivalStalled(t table) result {
	keep, given := t.Writer.Int(facts.KeepMaxCommits)
	limit := t.unless("writes", max(3*keep, t.int64("writes")), given)
	fileLimit := t.unless("files", t.int64("files")*limit/max(1, t.int64("writes")), given)
	commits := active(t.Timeline.Commits())
	timeline, actions, writes, files := safe.Text("active timeline"), t.Timeline.Active, len(commits), t.Timeline.Files
	tooLong := func() bool { return int64(writes) > limit || int64(files) > fileLimit }
	pins := t.pins(commits, int(keep))
	if m := t.Metadata; !tooLong() && m != nil && t.usesMetadataTable() {
		if len(pins) == 0 || pins[0].harmless { // each clean is a delta commit there too, so a healthy one is twice as long
			limit *= 2
		}
		timeline, actions, files = "metadata table's timeline", m.Actions, m.TimelineFiles
		writes = len(where(actions, func(a *facts.Action) bool { return a.Action.WritesData() && !a.Pending() }))
	}
	if !tooLong() && t.usesMetadataTable() {
		return notChecked(t.needMetadataTable())
	} else if !tooLong() || len(actions) == 0 {
		return result{}
	}
	f := finding{alone: true}
	f.Severity = criticalIf(files > t.int("critical_files"))
	f.Summary = safe.Sprintf("The %s holds %s in %s", timeline, safe.Plural(writes, "completed write"), safe.Plural(files, "file"))
	f.Evidence = t.timelineEvidence(actions, writes, files)
	f.Consequence = "Every write and every query lists and loads the whole active timeline, so both get slower with each commit."
	switch {
	case len(pins) > 0:
		p := pins[0]
		f.Subject, f.alone, f.blames = safe.Instant(p.instant), false, each(pins, func(p pin) string { return p.blames })
		f.Summary += safe.Sprintf(", because archival %s.", p.what)
		f.Evidence["pinned_by"], f.Remedy = safe.Instant(p.instant), p.remedy
		if p.harmless && f.Severity != critical {
			f.Severity = info
		}
	case t.retentionExplains(commits, int(keep)):
		f.Severity, f.Summary = info, f.Summary+", as the cleaner's long retention requires."
		f.Remedy = steps{remedy.Note("Nothing is stuck. The timeline is as long as the cleaner's retention.")}
	case t.archivedLately(commits) && f.Severity != critical:
		f.Severity, f.Summary = info, f.Summary+", although archival runs."
		f.Remedy = steps{remedy.Note("Nothing is stuck. `hoodie.keep.min.commits` and `hoodie.keep.max.commits` set its length.")}
	case t.Clock.Copy && len(t.Timeline.Archived) > 0 && int64(writes) <= 2*limit && f.Severity != critical:
		f.Severity, f.Summary = info, f.Summary+". Archival has run, but this copy does not show when."
		f.Remedy = steps{remedy.Note("Report on the table itself, or pass the writer's config with `--props`.")}
		return found(f).or(copied)
	default:
		if g := cmp.Or(t.needMetadataTable(), t.needStorage()); g != nil { // either can show a pin
			f.Confidence, f.Summary = likely, f.Summary+", and what could be read does not show why."
			f.Remedy = steps{remedy.Note("Report again with the metadata table and a listing of storage, which can show why.")}
			return found(f).or(g)
		}
		f.Summary += ", and nothing on it holds archival back."
		f.Remedy = steps{t.cure().ArchiveInline()}
		if !t.Writer.Known() {
			f.Confidence = likely
			f.Summary += " If the writer is set to keep that many, pass its config with `--props`."
		}
	}
	return found(f)
}

func (t table) timelineEvidence(actions []*facts.Action, writes, files int) evidence {
	byAction := map[hudi.Action]int{}
	for _, a := range actions {
		byAction[a.Action]++
	}
	e := evidence{"completed_writes": writes, "timeline_files": files, "oldest_instant": safe.Instant(actions[0].Time)}
	e["actions"] = each(slices.Sorted(maps.Keys(byAction)), func(a hudi.Action) evidence { return evidence{"action": safe.Word(string(a)), "count": byAction[a]} })
	if at := t.Timeline.LastArchived; !at.IsZero() && !t.Clock.Copy {
		e["last_archived_seconds"] = seconds(t.Clock.FileAge(at))
	}
	return e
}

// pins returns what holds archival back, earliest first. Something with many commits still in front of it does not.
func (t table) pins(commits []*facts.Action, keep int) []pin {
	var pins []pin
	blockers := t.metadataBlockers()
	for _, p := range t.pendingOf() {
		if p.Action.Action.WritesData() || len(blockers) > 0 {
			pins = append(pins, pin{p.Time, "cannot pass the pending " + safe.Of(p.Kind) + " " + safe.Instant(p.Time), p.Time,
				steps{remedy.Note("Once " + safe.Instant(p.Time) + " has finished or been rolled back, the next write archives.")}, !p.stale()})
		}
	}
	if savepoints := active(t.Timeline.Completed(facts.KindSavepoint)); len(savepoints) > 0 && !t.archivesBeyond(savepoints[0]) {
		pins = append(pins, t.savepointPin(savepoints[0].Time))
	}
	if m := t.Metadata; m != nil && t.usesMetadataTable() && len(m.Uncompacted()) > max(keep, 0) {
		p := pin{m.Actions[0].Time, "waits for the metadata table's first compaction", metadataPin, steps{remedy.Note("Once the metadata table has been compacted, the next write archives.")}, false}
		if done := m.LastCompaction(); done != nil {
			p.instant, p.what = done.Time, "cannot pass the metadata table's last compaction, "+safe.Instant(done.Time)
		}
		p.harmless = len(blockers) > 0 && !slices.ContainsFunc(blockers, pending.stale)
		pins = append(pins, p)
	}
	if t.Files != nil {
		for instant, left := range t.Files.Replaced {
			if !left.Archived && instant < t.Retention.Horizon {
				pins = append(pins, pin{instant, "cannot pass the uncleaned replace commit " + safe.Instant(instant), instant,
					append(t.cure().Clean(), t.cure().CleanInline()), false})
			}
		}
	}
	slices.SortFunc(pins, func(a, b pin) int { return cmp.Compare(a.instant, b.instant) })
	if len(pins) == 0 || len(commits)-len(after(commits, pins[0].instant)) > 2*keep {
		return nil
	}
	// A later pin is not to blame for what the first one does, unless it is what holds the metadata table back.
	if pins[0].blames != metadataPin {
		return pins[:1]
	}
	return pins
}

func (t table) archivesBeyond(savepoint *facts.Action) bool {
	passed := slices.ContainsFunc(t.Timeline.Archived, func(a *facts.Action) bool { return a.Action.WritesData() && a.Time > savepoint.Time })
	return passed || t.Writer.Is("true", remedy.ArchiveBeyondSavepoint)
}

// archivedLately reports whether the archive was written during the newest third of the active commits.
func (t table) archivedLately(commits []*facts.Action) bool {
	return !t.Clock.Copy && len(commits) > 0 && t.Timeline.LastArchived.After(commits[len(commits)*2/3].Started)
}

func (t table) savepointPin(instant string) pin {
	then := remedy.Note("The next write then archives. Do not set `" + remedy.ArchiveBeyondSavepoint +
		"` instead: queries can then silently miss rows that were written after the savepoint.")
	return pin{instant: instant, what: "cannot pass the savepoint " + safe.Instant(instant), blames: instant,
		remedy: append(t.cure().DeleteSavepoint(instant), then)}
}

// retentionExplains reports whether most of the active commits are ones that the cleaner has to keep.
func (t table) retentionExplains(commits []*facts.Action, keep int) bool {
	retained := len(after(commits, t.Retention.Horizon))
	return t.Retention.Policy != facts.KeepVersions && retained > 2*keep && 2*retained >= len(commits)
}
