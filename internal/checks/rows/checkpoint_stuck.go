package rows

import (
	"slices"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "checkpoint-stuck",
	Title: "Hudi Streamer's place in its source does not advance",
	Needs: check.NeedsTable,
	Signal: `On the active timeline the checkpoint went backwards, which is critical; or the latest commits wrote rows and
		kept the same one; or it is empty; or only archived commits have one.`,
	Quiet:       `Empty commits from an idle source; table services; an explicit reset; tables that Streamer does not write.`,
	Remedy:      `Restart Streamer once with an explicit checkpoint, and have backfills carry the checkpoint forward.`,
	Thresholds:  []check.Threshold{check.CountLimit("commits", "5", "This many commits that wrote rows under one checkpoint are a finding.")},
	NeedsToPass: check.Inputs{check.Content(facts.KindWrite)},
	Run:         findCheckpointStuck,
})

func findCheckpointStuck(t check.Table) check.Result {
	all := measure.Where(t.Writes(), func(a *facts.Action) bool { return a.Write.Checkpoint != nil })
	if len(all) == 0 {
		return check.Result{}
	}
	streamed, latest := measure.Active(all), *measure.Last(all).Write.Checkpoint
	var f check.Finding
	f.Evidence = check.Evidence{"checkpoints": measure.Each(measure.Newest(all, facts.MaxExamples), func(a *facts.Action) check.Evidence {
		return check.Evidence{"instant": safe.Instant(a.Time), "checkpoint": safe.Checkpoint(*a.Write.Checkpoint), "rows": a.Write.Changed()}
	})}
	f.Consequence = "Streamer reads the same part of its source again, which wastes the work and, without upserts, doubles rows."
	switch at, behind, same := lastRewind(streamed); {
	case at > 0:
		from, to := safe.Checkpoint(*streamed[at-1].Write.Checkpoint), safe.Checkpoint(*streamed[at].Write.Checkpoint)
		f.Severity, f.Subject = check.Critical, safe.Instant(streamed[at].Time)
		f.Summary = safe.Sprintf("Streamer's checkpoint went backwards in commit %s, with no reset asked for.", f.Subject)
		f.Evidence["from"], f.Evidence["to"], f.Evidence["source_partitions_behind"] = from, to, behind
	case unreadAfter(t, measure.Last(all)): // it may have moved the checkpoint on
		return check.NotChecked(check.NoContent)
	case len(streamed) == 0 && len(measure.Active(t.Writes())) >= t.Int("commits"):
		f.Subject, f.Confidence = safe.Instant(measure.Last(all).Time), check.Possible
		f.Summary = safe.Sprintf("The last commit with a checkpoint, %s, has been archived.", f.Subject)
		f.Consequence = "If Streamer is started again, it does not find its place, and either fails or starts from its source's default."
	case latest == "" && slices.ContainsFunc(all, func(a *facts.Action) bool { return *a.Write.Checkpoint != "" }):
		f.Subject = safe.Instant(measure.Last(all).Time)
		f.Summary = safe.Sprintf("Commit %s has an empty checkpoint, where earlier ones had a value.", f.Subject)
	case latest != "" && latest != "null" && len(same) >= max(2, t.Int("commits")):
		f.Subject = safe.Instant(same[0].Time)
		f.Summary = safe.Sprintf("The last %s that wrote rows, from %s on, all have the same Streamer checkpoint.",
			safe.Plural(len(same), "commit"), f.Subject)
	default:
		return check.Result{}
	}
	f.Remedy = check.Steps{
		remedy.Advice("Restart Streamer once with the upsert operation and `--checkpoint`, at a place up to which the table is known to " +
			"have every row; " +
			"for Kafka that is topic,0:offset,1:offset. Have backfills copy the checkpoint into their commits."),
		t.Cure().FailOnLostOffsets(),
	}
	return check.Found(f)
}

func unreadAfter(t check.Table, write *facts.Action) bool {
	return slices.ContainsFunc(measure.After(t.Timeline.Completed(facts.KindWrite), write.Time),
		func(a *facts.Action) bool { return a.Unread })
}

// lastRewind returns the index of the newest commit whose checkpoint is before the previous one's, or 0, with the number
// of source partitions in which it is. It also returns the commits that wrote rows under the newest checkpoint.
func lastRewind(streamed []*facts.Action) (at, behind int, same []*facts.Action) {
	for i, a := range streamed {
		if i > 0 && *a.Write.Checkpoint != *streamed[i-1].Write.Checkpoint {
			same = nil
			before, ok1 := hudi.ParseCheckpoint(*streamed[i-1].Write.Checkpoint)
			now, ok2 := hudi.ParseCheckpoint(*a.Write.Checkpoint)
			reset := a.Write.CheckpointReset != "" && a.Write.CheckpointReset != streamed[i-1].Write.CheckpointReset
			if back := len(now.Behind(before)); ok1 && ok2 && back > 0 && !reset {
				at, behind = i, back
			} else if reset {
				at = 0 // someone has put it right
			}
		}
		if a.Write.Changed() > 0 {
			same = append(same, a)
		}
	}
	return at, behind, same
}
