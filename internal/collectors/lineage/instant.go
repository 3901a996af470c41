package lineage

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/facts/story"
	"hudidoctor/internal/hudi"
	"hudidoctor/reporter/report"
)

// Instant takes the time at which an action was requested or completed. It returns nil if neither the timeline nor the name
// of a file has it.
func Instant(ctx context.Context, o *collectors.Opened, instant string) (*story.Instant, []*story.File) {
	t := newTracer(o)
	if t.actions[instant] == nil && len(t.undoers[instant]) == 0 {
		for a := range o.Table.Timeline.All() {
			if a.Completion == instant {
				instant = a.Time
				break
			}
		}
	}
	told, payloads := &story.Instant{Time: instant, Actions: []*story.Action{}}, map[hudi.Action]*collectors.Payload{}
	var places []place
	t.Payloads(ctx, instant, instant, func(p *collectors.Payload) {
		payloads[p.Action] = p
		for partition, stats := range p.Stats {
			for _, s := range stats {
				places = append(places, place{partition, hudi.FileName(s.Path)})
			}
		}
		for _, r := range p.Removals {
			places = append(places, place{r.Partition, r.Name})
		}
	})
	for a := range o.Table.Timeline.All() {
		if a.Time == instant {
			told.Actions = append(told.Actions, tellAction(a, cmp.Or(payloads[a.Action], &collectors.Payload{})))
		}
	}
	if by := t.undoer(instant); by != "" {
		told.UndoneBy = append(told.UndoneBy, *t.event(by))
	}
	if a := t.actions[instant]; a == nil || a.Pending() && a.Action.WritesData() {
		places = t.leftBy(ctx, instant)
	}
	if len(told.Actions)+len(told.UndoneBy)+len(places) == 0 {
		return nil, nil
	}
	t.gather(ctx, places)
	files := t.tell(ctx, places)
	if a := t.actions[instant]; a != nil && a.Write != nil {
		for _, file := range files {
			if file.SupersededBy != nil && !slices.Contains(told.ReplacedBy, *file.SupersededBy) {
				told.ReplacedBy = append(told.ReplacedBy, *file.SupersededBy)
			}
		}
		slices.SortFunc(told.ReplacedBy, func(a, b story.Event) int { return cmp.Compare(a.Instant, b.Instant) })
	}
	return told, files
}

// leftBy finds the files of a write that has no commit: those that carry its instant, and those that its rollback names.
func (t *tracer) leftBy(ctx context.Context, instant string) []place {
	places := t.onStorage(ctx, func(name string) bool {
		f, ok := hudi.ParseDataFile(name)
		return ok && f.Instant == instant && t.View.NamesCommit(&f)
	})
	for _, by := range t.undoers[instant] {
		t.Payloads(ctx, by, by, func(p *collectors.Payload) {
			for _, r := range p.Removals {
				if r.Undone == instant {
					places = append(places, place{r.Partition, r.Name})
				}
			}
		})
	}
	return places
}

func tellAction(a *facts.Action, p *collectors.Payload) *story.Action {
	extras := p.ExtraMetadata
	told := &story.Action{
		Action: string(a.Action), Kind: string(a.Kind), State: a.State.String(), Archived: a.Archived, Operation: a.Operation,
		RequestedAt: moment(a.Started), CompletedAt: moment(a.Ended), User: cmp.Or(p.User, extras["spark.user"]),
		HudiVersion: extras["hudi.version"], RowChange: rows(a.RowChange), RowsAfter: rows(a.RowsAfter),
		ReplacedGroups: replacedGroups(p), Undid: slices.Sorted(slices.Values(a.Undoes)),
	}
	told.Engine, told.Checkpoint = engineOf(extras)
	if w := a.Write; w != nil {
		told.Counts = &report.Counts{Inserts: w.Inserts, Updates: w.Updates, Deletes: w.Deletes, Errors: w.Errors, BytesWritten: w.Bytes}
	}
	if a.Plan != nil {
		told.PlannedGroups = a.Plan.Groups
	}
	if a.Clean != nil {
		told.RetainsFrom = a.Clean.Retain
	}
	return told
}

// engineOf knows a writer by the key under which it keeps its checkpoint.
func engineOf(extras map[string]string) (engine, checkpoint string) {
	for _, writer := range []struct {
		name string
		keys []string
	}{
		{"Hudi Streamer", hudi.StreamerCheckpointKeys},
		{"Spark Structured Streaming", []string{"_hudi_streaming_sink_checkpoint"}},
		{"Flink", []string{"flink_checkpoint_id", "HoodieMetadataKey"}},
		{"Kafka Connect", []string{"kafka.commit.offsets"}},
	} {
		for _, key := range writer.keys {
			if value, ok := extras[key]; ok {
				return writer.name, value
			}
		}
	}
	return strings.TrimSpace(extras["engine"]), ""
}

func moment(t time.Time) *time.Time {
	if t.IsZero() || t.Year() > 9999 {
		return nil
	}
	return new(t.UTC().Truncate(time.Millisecond))
}

func rows(r facts.Rows) *report.Rows {
	if !r.Known() {
		return nil
	}
	return &report.Rows{Count: r.Count, Exact: r.Exact()}
}
