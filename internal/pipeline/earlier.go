package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/cache"
	"hudidoctor/reporter/report"
)

// A table that is made anew takes its report folder with it. So what was there before is known only from elsewhere: the
// user's cache, an audit's history, or reports that were saved outside the table.
const (
	newTable        = 30 * 24 * time.Hour // the age up to which earlier reports are looked for
	maxEarlierTried = 3
	maxEarlierBytes = 64 << 20
)

// sightings is what the cache holds of the tables of one name that have been in one place.
type sightings struct {
	Name         string
	Last, Before facts.Sighting
}

// They are JSON in an S2 stream, whose checksum shows damage.
const sightingsBlock = 4 << 10

func (s *sightings) encode(w io.Writer) error {
	stream := s2.NewWriter(w, s2.WriterConcurrency(1), s2.WriterBlockSize(sightingsBlock))
	return errors.Join(json.NewEncoder(stream).Encode(s), stream.Close())
}

func (s *sightings) decode(r io.Reader) bool {
	return json.NewDecoder(io.LimitReader(s2.NewReader(r, s2.ReaderMaxBlockSize(sightingsBlock)), sightingsBlock)).Decode(s) == nil
}

// recall sets Timeline.Earlier if the table has taken the place of another. kept is nil without a cache. Nobody asked for
// these sources, so one that cannot be read is not a problem.
func (r *run) recall(ctx context.Context, t *facts.Table, kept *cache.Table) {
	if kept != nil {
		recallFromCache(t, kept)
	}
	first, known := t.FirstCommit()
	if t.Timeline.Earlier != nil || !known || first != nil && t.Clock.AsOf.Sub(first.Started) > newTable {
		return
	}
	ctx, stop := r.withTimeout(ctx)
	defer stop()
	began, instant := t.Clock.AsOf, ""
	if first != nil {
		began, instant = first.Started, first.Time
	}
	path := r.policy.Location(r.plan.Table.String())
	if r.inputs.earlier != nil && takeEarlier(t, r.inputs.earlier(ctx, path, instant), path) {
		return
	}
	for _, folder := range []*storage.Location{r.plan.Out, r.plan.Folder} {
		if folder != nil && !folder.Within(r.plan.Table) && r.recallFromFolder(ctx, t, *folder, began, path) {
			return
		}
	}
}

func recallFromCache(t *facts.Table, kept *cache.Table) {
	var stored sightings
	kept.FromUser(cache.Sightings, stored.decode)
	next := stored
	if stored.Name != t.Name() {
		next = sightings{Name: t.Name()}
	}
	if t.Replaces(next.Last) {
		next.Before = next.Last
	}
	if t.Replaces(next.Before) {
		t.Timeline.Earlier = &next.Before
	}
	// A report that lists no files cannot tell that the table is new, and must leave that to one that can.
	if now, hasCommit := t.Sighting(); hasCommit && t.Files != nil && !t.Files.Partial {
		next.Last = now
		kept.Keep(cache.Sightings, cache.Update{Encode: next.encode, Changed: next != stored})
	}
}

func (r *run) recallFromFolder(ctx context.Context, t *facts.Table, at storage.Location, began time.Time, path string) bool {
	folder, err := r.opener.Store(ctx, at)
	if err != nil {
		return false
	}
	listed, _ := folder.List(ctx, "")
	files := slices.DeleteFunc(listed.Files, func(f storage.File) bool {
		return !strings.HasPrefix(f.Name, t.Name()+"_") || !strings.HasSuffix(f.Name, ".json") || f.ModTime.After(began)
	})
	slices.SortFunc(files, func(a, b storage.File) int { return b.ModTime.Compare(a.ModTime) })
	return slices.ContainsFunc(files[:min(len(files), maxEarlierTried)], func(f storage.File) bool {
		text, err := storage.ReadFile(ctx, folder, f.Name, maxEarlierBytes)
		if err != nil {
			return false
		}
		saved, err := policy.Load(bytes.NewReader(text))
		return err == nil && takeEarlier(t, saved.Data(), path)
	})
}

// takeEarlier reports whether a report, which may be nil, is on a table that this one has replaced at a masked path.
func takeEarlier(t *facts.Table, saved *report.Report, path string) bool {
	if saved == nil || saved.MetaInfo == nil || saved.Table.BasePath != path {
		return false
	}
	var seen facts.Sighting
	for _, a := range saved.MetaInfo.Actions {
		if a.State == report.StateCompleted && a.Kind == string(facts.KindWrite) {
			seen.LastCommit, seen.Writes = a.Instant, seen.Writes+1
		}
	}
	if d := saved.DataInfo; d != nil && d.Rows != nil {
		seen.Rows = facts.Exactly(d.Rows.Count)
		if !d.Rows.Exact {
			seen.Rows = seen.Rows.AtBest(facts.Estimated)
		}
	}
	if t.Replaces(seen) {
		t.Timeline.Earlier = &seen
	}
	return t.Timeline.Earlier != nil
}
