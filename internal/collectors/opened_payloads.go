package collectors

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/logfile"
	"hudidoctor/internal/storage"
)

// Payload is what a completed instant says of files.
type Payload struct {
	Time   string
	Action hudi.Action
	hudi.Commit
	Removals []Removal
	User     string // who made a savepoint
}

// Removal is a file that a clean, a rollback or a restore deleted, or a log whose blocks a rollback voided.
type Removal struct {
	Partition, Name string
	Undone          string // the write that was rolled back
	Kept            bool
}

// servicePayload has the fields of a clean, a rollback, a restore and a savepoint that name files or people.
type servicePayload struct {
	undoing
	Restored map[string][]undoing `avro:"hoodieRestoreMetadata"`
	User     string               `avro:"savepointedBy"`
}

type undoing struct {
	Targets    []string `avro:"commitsRollback"`
	Partitions map[string]struct {
		Deleted []string         `avro:"successDeleteFiles"`
		Voided  map[string]int64 `avro:"logFilesFromFailedCommit"`
	} `avro:"partitionMetadata"`
}

func (p *Payload) addStat(partition string, s *hudi.WriteStat) {
	kept := *s
	kept.FileID, kept.Path, kept.PrevCommit = strings.Clone(s.FileID), strings.Clone(s.Path), ""
	partition = strings.Clone(partition)
	p.Stats[partition] = append(p.Stats[partition], kept)
}

func (p *Payload) setCommit(read func(each func(string, *hudi.WriteStat)) (*hudi.Commit, error)) error {
	p.Stats = map[string][]hudi.WriteStat{}
	commit, err := read(p.addStat)
	if commit != nil {
		commit.Stats = p.Stats
		p.Commit = *commit
	}
	return err
}

func (p *Payload) addRemovals(partition string, paths, targets []string) {
	for _, path := range paths {
		p.Removals = append(p.Removals, Removal{Partition: partition, Name: hudi.FileName(path), Undone: cmp.Or(targets...)})
	}
}

func (p *Payload) decode(data []byte) error {
	if p.Action.WritesData() {
		return p.setCommit(func(each func(string, *hudi.WriteStat)) (*hudi.Commit, error) { return hudi.ReadCommit(data, each) })
	} else if len(data) == 0 {
		return nil
	}
	var service servicePayload
	err := avro.Decode(data, &service)
	p.User = service.User
	all := []undoing{service.undoing}
	for _, rollbacks := range service.Restored {
		all = append(all, rollbacks...)
	}
	for _, u := range all {
		for partition, files := range u.Partitions {
			p.addRemovals(partition, files.Deleted, u.Targets)
			for path := range files.Voided {
				p.Removals = append(p.Removals, Removal{partition, hudi.FileName(path), cmp.Or(u.Targets...), true})
			}
		}
	}
	return err
}

func (p *Payload) decodeEntry(e *hudi.ArchiveEntry) error {
	if p.Action.WritesData() {
		return p.setCommit(e.ReadCommit)
	}
	clean, rollback, err := e.ReadService()
	if clean != nil {
		rollback = &hudi.RollbackMetadata{Partitions: clean.Partitions}
	}
	if rollback != nil {
		for partition, deleted := range rollback.Partitions {
			p.addRemovals(partition, deleted.Files, rollback.Targets)
		}
	}
	return err
}

func (o *Opened) readActive(ctx context.Context, a *facts.Action) *Payload {
	p, path := &Payload{Time: a.Time, Action: a.Action}, storage.Join(o.pass.snapshot.folder.Path, a.Files[hudi.Completed].Name)
	data, err := storage.ReadFile(ctx, o.Store, path, hudi.MaxTimelineFile)
	if err == nil {
		err = p.decode(data)
	}
	if err != nil {
		o.Fail(path, err)
	}
	return p
}

// Payloads visits the completed instants between two times, active and archived, one at a time and in no order. until may be "".
func (o *Opened) Payloads(ctx context.Context, from, until string, visit func(*Payload)) {
	var mu sync.Mutex
	seen := map[archiveKey]bool{} // archival writes its copy before it deletes the original
	take := func(p *Payload) {
		mu.Lock()
		defer mu.Unlock()
		if key := (archiveKey{p.Time, p.Action}); !seen[key] {
			seen[key] = true
			visit(p)
		}
	}
	wanted := func(time string) bool { return time >= from && (until == "" || time <= until) }
	var readers errgroup.Group
	readers.SetLimit(min(o.Concurrency, 16)) // each holds a whole commit
	for _, a := range o.Table.Timeline.Active {
		if !a.Pending() && wanted(a.Time) {
			readers.Go(func() error { take(o.readActive(ctx, a)); return nil })
		}
	}
	timeline, config := &o.Table.Timeline, o.Table.Config
	if slices.ContainsFunc(timeline.Archived, func(a *facts.Action) bool { return a.Time >= from }) {
		reader := &timelineReader{pass: o.pass, memory: semaphore.NewWeighted(bytesInFlight)}
		ar := &archiveReader{timelineReader: reader, folder: config.ArchiveFolder(), lsm: config.Layout() >= 2}
		for _, file := range ar.list(ctx) {
			if oldest, newest, ranged := hudi.HistoryRange(file.Name); ranged && (newest < from || until != "" && oldest > until) {
				continue
			}
			readers.Go(func() error {
				if err := ar.eachPayload(ctx, file, wanted, take); err != nil {
					o.Fail(storage.Join(ar.folder, file.Name), err)
				}
				return nil
			})
		}
	}
	_ = readers.Wait() // failures are noted
}

func (ar *archiveReader) eachPayload(ctx context.Context, file storage.File, wanted func(string) bool, take func(*Payload)) error {
	release, err := reserveFor(ctx, file, ar.lsm)
	if err != nil {
		return err
	}
	defer release()
	var undecoded error
	offer := func(time string, action hudi.Action, decode func(*Payload) error) {
		if p := (&Payload{Time: time, Action: action.Completed()}); wanted(time) {
			undecoded = cmp.Or(decode(p), undecoded)
			take(p)
		}
	}
	path := storage.Join(ar.folder, file.Name)
	if ar.lsm {
		damage, err := ar.readHistory(ctx, path, file.Size, hudi.HistoryResults, func(row *hudi.HistoryRow) {
			offer(row.Time, hudi.Action(row.Action), func(p *Payload) error { return p.decode(bytes.Clone(row.Metadata)) })
		})
		return cmp.Or(err, damage, undecoded)
	}
	body, size, err := ar.Store.Open(ctx, path)
	if err != nil {
		return err
	}
	defer body.Close()
	err = logfile.StreamRecords(body, size, func(schema string, size int, fill func([]byte) error) error {
		if err := storage.CheckFits(path, int64(size)); err != nil {
			return err
		}
		record := make([]byte, size)
		if err := fill(record); err != nil {
			return err
		}
		e, err := hudi.ReadArchiveEntry(schema, record)
		undecoded = cmp.Or(undecoded, err)
		if err == nil && e.Completed {
			offer(e.Time, e.Action, func(p *Payload) error { return p.decodeEntry(e) })
		}
		return nil
	})
	return cmp.Or(err, undecoded)
}
