package checks_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

const (
	kb = int64(1) << (10 * (iota + 1))
	mb
	gb

	minute, hour, day = time.Minute, time.Hour, 24 * time.Hour

	// secret is in every name that the builder or a case makes up.
	secret = "zq"
)

// lake builds the facts of a table by telling its history. It starts healthy: copy-on-write, version 6, no metadata
// table, four partitions of two 100MB files, and no instant yet. The table is judged at the time that the story ends.
type lake struct {
	*facts.Table
	now time.Time
	gap time.Duration // between writes
}

func newLake() *lake {
	l := &lake{now: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), gap: 30 * minute, Table: &facts.Table{
		Location: "/zq-lake/zq_orders",
		Stores:   collectors.Stores(),
		Config: hudi.TableConfig{
			"hoodie.table.name": "zq_orders", "hoodie.table.version": "6",
			"hoodie.table.recordkey.fields": "zq_id", "hoodie.table.partition.fields": "zq_shop",
		},
		Writer:     facts.Writer{Config: map[string]string{}},
		Timeline:   facts.Timeline{WholeArchive: true, History: facts.History{Covered: true}},
		Traces:     &facts.Traces{Heartbeats: map[string]time.Time{}, Markers: map[string]facts.Activity{}},
		Collection: facts.Collection{FilesAsked: true},
		Files: &facts.Files{
			Source: facts.ListedStorage, MostSlices: 11,
			Pending: map[string]facts.Activity{}, Visible: map[string]facts.Activity{}, Hidden: map[string]facts.Activity{},
			Orphans: map[string]facts.Orphans{}, Replaced: map[string]facts.Replacement{},
		},
	}}
	l.partitions(4, 2, 100*mb)
	return l
}

// facts ends the story.
func (l *lake) facts() *facts.Table {
	l.Clock.AsOf, l.Clock.Now = l.now, l.now
	l.Timeline.Files += 3 * len(l.Timeline.Active)
	l.Retention = facts.NewRetention(&l.Timeline, l.Writer)
	return l.Table
}

// Configuration

func (l *lake) mergeOnRead()  { l.Config["hoodie.table.type"] = hudi.MergeOnRead }
func (l *lake) version(v int) { l.Config["hoodie.table.version"] = strconv.Itoa(v) }

// given adds "key=value" options of the writer.
func (l *lake) given(pairs ...string) {
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		l.Writer.Config[key] = value
	}
}

// withMetadata gives the table a metadata table, which records each later commit and is never compacted by itself.
func (l *lake) withMetadata() {
	l.Config["hoodie.table.metadata.partitions"] = "files"
	l.Metadata = &facts.MetadataTable{Partitions: map[string]facts.MetadataPartition{"files": {}}}
}

func (l *lake) record(a *facts.Action) {
	if l.Metadata != nil {
		twin := &facts.Action{Instant: a.Instant, Kind: facts.KindWrite, Started: a.Started}
		twin.Action, twin.State = hudi.ActionDeltaCommit, hudi.Completed
		l.Metadata.Actions = append(l.Metadata.Actions, twin)
	}
}

func (l *lake) compactMetadata(state hudi.State) {
	a := l.action(facts.KindCompaction, state)
	l.Metadata.Actions = append(l.Metadata.Actions, a)
}

// The timeline

func (l *lake) wait(d time.Duration) { l.now = l.now.Add(d) }

func (l *lake) action(kind facts.Kind, state hudi.State) *facts.Action {
	l.wait(time.Second)
	a := &facts.Action{Kind: kind, Started: l.now}
	a.Time, a.State, a.Began = l.now.Format("20060102150405")+"000", state, hudi.Action(kind)
	if kind == facts.KindWrite {
		a.Began = hudi.ActionCommit
		if l.Config.Type() == hudi.MergeOnRead {
			a.Began = hudi.ActionDeltaCommit
		}
	}
	a.Action = a.Began
	if state == hudi.Completed {
		a.Action, a.Ended = a.Began.Completed(), l.now.Add(time.Second)
	}
	a.Files[state] = storage.File{Name: a.Time, ModTime: l.now}
	return a
}

// begin adds a pending instant.
func (l *lake) begin(kind facts.Kind, state hudi.State) *facts.Action {
	a := l.action(kind, state)
	l.Timeline.Active = append(l.Timeline.Active, a)
	return a
}

// done adds a completed instant.
func (l *lake) done(kind facts.Kind) *facts.Action {
	a := l.begin(kind, hudi.Completed)
	if a.Action.WritesData() {
		a.Write = &facts.Write{Files: 1}
		l.record(a)
	}
	return a
}

// writes adds small upserts, one each gap, and returns the last.
func (l *lake) writes(n int, changes ...func(*facts.Action)) (a *facts.Action) {
	for range n {
		l.wait(l.gap - time.Second)
		a = l.done(facts.KindWrite)
		a.Operation, a.Write = "UPSERT", &facts.Write{Updates: 100, Rows: 1000, Bytes: mb, Files: 1, UpdatedGroups: 1, Partitions: 1}
		if a.Action == hudi.ActionDeltaCommit {
			a.Write.Logs, l.Files.Live.Logs = 1, facts.Usage{Files: 4, Bytes: mb}
		}
		for _, change := range changes {
			change(a)
		}
	}
	return a
}

func taking(d time.Duration) func(*facts.Action) {
	return func(a *facts.Action) { a.Ended = a.Started.Add(d) }
}

func writing(w facts.Write) func(*facts.Action) {
	return func(a *facts.Action) { a.Write = new(w) }
}

func inserting(a *facts.Action) { a.Operation, a.Write.Inserts, a.Write.Updates = "INSERT", 100, 0 }

// failures adds writes that died and were rolled back, and returns the last one's instant.
func (l *lake) failures(n int) (instant string) {
	for range n {
		l.wait(l.gap)
		instant = l.action(facts.KindWrite, hudi.Inflight).Time
		l.done(facts.KindRollback).Undoes = []string{instant}
	}
	return instant
}

// clean adds a clean that keeps so many commits.
func (l *lake) clean(retained int) *facts.Action {
	commits := l.Timeline.Commits()
	a := l.done(facts.KindClean)
	a.Clean = &facts.Clean{Policy: facts.KeepCommits, Retain: commits[len(commits)-retained].Time, FilesDeleted: 1}
	return a
}

func (l *lake) savepoint(commit *facts.Action) {
	a := l.done(facts.KindSavepoint)
	a.Time = commit.Time
}

// archive moves completed instants to the archive, now.
func (l *lake) archive(actions ...*facts.Action) {
	for _, a := range slices.Clone(actions) {
		a.Archived, l.Timeline.Archived, l.Timeline.LastArchived = true, append(l.Timeline.Archived, a), l.now
	}
	l.Timeline.Active = slices.DeleteFunc(l.Timeline.Active, func(a *facts.Action) bool { return a.Archived })
}

func damage(a *facts.Action, size int64) {
	a.Damage = &facts.Damage{Path: ".hoodie/" + a.Time + "." + string(a.Action), Size: size, Reason: "it does not parse"}
}

// Files

// partitions replaces the live files with n partitions of so many base files of one size.
func (l *lake) partitions(n int, groups, size int64) {
	f := l.Files
	f.Partitions, f.Live, f.Sizes = nil, facts.Live{}, facts.Histogram{}
	for i := range n {
		p := facts.Partition{
			Name: fmt.Sprintf("zq_shop=zq%05d", i), Live: facts.Live{Groups: groups, Base: facts.Usage{Files: groups, Bytes: groups * size}},
		}
		if size < 25*mb {
			p.Small = p.Base
		}
		f.Partitions = append(f.Partitions, p)
		f.Live.Add(p.Live)
		f.Sizes.Add(size)
	}
	f.Storage.Classes[hudi.LiveBase] = f.Live.Base
}

// byDay names the partitions after consecutive days.
func (l *lake) byDay() {
	for i := range l.Files.Partitions {
		l.Files.Partitions[i].Name = time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC).Format("zq_shop=2006-01-02")
	}
}

func (l *lake) bucketed() {
	for i := range l.Files.Partitions {
		p := &l.Files.Partitions[i]
		p.Buckets, p.MaxBucket = p.Groups, int(p.Groups)-1
	}
}

func (l *lake) reclaimable(bytes int64) {
	l.Files.Reclaimable = facts.Usage{Files: 50, Bytes: bytes}
	l.Files.Storage.Classes[hudi.Superseded] = l.Files.Reclaimable
}

func (l *lake) replaced(by *facts.Action, groups int64) {
	l.Files.Replaced[by.Time] = facts.Replacement{Activity: l.files(groups), Groups: groups, Archived: by.Archived}
}

// files returns some data files that were written now.
func (l *lake) files(n int64) facts.Activity {
	return facts.Activity{Usage: facts.Usage{Files: n, Bytes: n * kb}, Newest: l.now, Example: somePath}
}

const somePartition, somePath = "zq_shop=zq00000", somePartition + "/zq-file.parquet"

func top[T any](count int64, first T) facts.Top[T] {
	return facts.Top[T]{Count: count, Items: []T{first}}
}

func fault(kind facts.FaultKind, by *facts.Action, live bool) facts.Top[facts.FileFault] {
	return top(1, facts.FileFault{Path: somePath, Instant: by.Time, Kind: kind, Live: live})
}

var someSlice = facts.Slice{Partition: somePartition, FileID: "zq-file", BaseBytes: 2 * gb, Logs: facts.Usage{Files: 30, Bytes: mb}}
