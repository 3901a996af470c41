package collectors

import (
	"context"
	"errors"
	"slices"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

var (
	errEmpty = safe.NewError("the file is empty")
	errShort = safe.NewError("less of the file was read than is listed, so a reply or a copy was cut short")
)

// readAction reads the one file that matters for an instant: the result of a completed one, the plan of a pending one.
func (r *timelineReader) readAction(ctx context.Context, a *facts.Action, c *content) {
	switch {
	case !a.Pending():
		if !r.streamCommit(ctx, a, c) {
			r.decodeFile(ctx, a, hudi.Completed, func(data []byte) error { return r.decodeResult(a, data, c) })
		}
		if a.Kind == facts.KindRollback && a.Damage != nil && a.Files[hudi.Requested].Size > 0 {
			r.decodeFile(ctx, a, hudi.Requested, func(data []byte) error { return r.decodePlan(a, data) })
		}
		if a.Action == hudi.ActionReplaceCommit && (a.Unread || a.Damage != nil) {
			r.recorded.noteUnreadReplace(a.Time)
		}
	case hasPlan(a):
		r.decodeFile(ctx, a, hudi.Requested, func(data []byte) error { return r.decodePlan(a, data) })
	}
}

func hasPlan(a *facts.Action) bool {
	request := a.Files[hudi.Requested]
	switch a.Began {
	case hudi.ActionCompaction, hudi.ActionLogCompaction, hudi.ActionClustering, hudi.ActionClean, hudi.ActionRollback:
		return request.Name != ""
	case hudi.ActionReplaceCommit: // an overwrite's request may be empty
		return request.Size > 0
	}
	return false
}

func (r *timelineReader) decodeFile(ctx context.Context, a *facts.Action, state hudi.State, decode func([]byte) error) {
	file := a.Files[state]
	path := storage.Join(r.snapshot.folder.Path, file.Name)
	var damage error
	var short bool // a bundle has less of a damaged file on purpose
	err := r.withFile(ctx, path, file.Size, func(data []byte) { damage, short = decode(data), int64(len(data)) < file.Size && !r.replaying })
	if damage != nil && short && !errors.Is(damage, avro.ErrCodec) {
		err, damage = errShort, nil
	}
	r.noteReading(a, file, err, damage)
}

// noteReading records why an action's file could not be read, or what is wrong with its content, if anything.
func (r *timelineReader) noteReading(a *facts.Action, file storage.File, err, damage error) {
	path := storage.Join(r.snapshot.folder.Path, file.Name)
	switch {
	case err == nil && damage == nil:
		return
	case errors.Is(damage, avro.ErrCodec):
		err = damage
	case damage != nil:
		a.Damage = &facts.Damage{Path: path, Size: file.Size, Reason: safe.ErrorText(damage)}
		if errors.Is(damage, errEmpty) {
			return // there is nothing more to be read
		}
		err = damage
		r.damaged(file)
	}
	a.Unread = true
	r.problems.add(facts.SourceTimeline, path, err)
}

// decodeResult reads the completed file of an instant, or the copy of it in a history row.
func (r *timelineReader) decodeResult(a *facts.Action, data []byte, c *content) error {
	if a.Action.WritesData() {
		sum := newCommitSum(a, c)
		commit, err := hudi.ReadCommit(data, sum.add)
		if err != nil {
			return err
		}
		r.finishCommit(sum, commit)
	}
	if len(data) == 0 {
		return errEmpty
	}
	switch a.Action {
	case hudi.ActionClean:
		return decodeInto(data, func(m *hudi.CleanMetadata) { r.setClean(a, m) })
	case hudi.ActionRollback:
		return decodeInto(data, func(m *hudi.RollbackMetadata) { setRollback(a, m) })
	case hudi.ActionRestore:
		return decodeInto(data, func(m *hudi.RestoreMetadata) { setUndone(a, m.Millis, m.Targets) })
	case hudi.ActionSavepoint, hudi.ActionIndexing:
		return decodeInto(data, func(*struct{}) {})
	}
	return nil
}

func (r *timelineReader) decodePlan(a *facts.Action, data []byte) error {
	if len(data) == 0 {
		return errEmpty
	}
	switch a.Began {
	case hudi.ActionClean:
		return decodeInto(data, func(*hudi.CleanPlan) {})
	case hudi.ActionRollback:
		return decodeInto(data, func(p *hudi.RollbackPlan) { setUndone(a, 0, []string{p.Target.Instant}) })
	case hudi.ActionCompaction, hudi.ActionLogCompaction:
		return decodeInto(data, func(p *hudi.CompactionPlan) { r.setPlan(a, p.Slices) })
	}
	return decodeInto(data, func(request *hudi.ReplaceRequest) {
		a.Operation = operationName(request.Operation)
		if request.Clustering == nil {
			return
		}
		var planned []hudi.PlannedSlice
		for _, group := range request.Clustering.Groups {
			planned = append(planned, group.Slices...)
		}
		a.Kind = facts.KindClustering
		r.setPlan(a, planned)
	})
}

func decodeInto[T any](data []byte, use func(*T)) error {
	var payload T
	err := avro.Decode(data, &payload)
	if err == nil {
		use(&payload)
	}
	return err
}

func (r *timelineReader) setPlan(a *facts.Action, planned []hudi.PlannedSlice) {
	a.Plan = &facts.Plan{Groups: len(planned)}
	partitions := map[string]bool{}
	for _, s := range planned {
		partitions[s.Partition] = true
		a.Plan.Logs.Add(facts.Usage{Files: int64(len(s.LogFiles)), Bytes: int64(s.Metrics["TOTAL_LOG_FILES_SIZE"])})
	}
	a.Plan.Partitions = len(partitions)
	r.recorded.addPlan(a, planned)
}

func (r *timelineReader) setClean(a *facts.Action, m *hudi.CleanMetadata) {
	a.Took = time.Duration(m.Millis) * time.Millisecond
	a.Clean = &facts.Clean{FilesDeleted: m.FilesDeleted, Partitions: len(m.Partitions)}
	if hudi.Digits(m.Retain) {
		a.Clean.Retain = m.Retain
	}
	for _, deleted := range m.Partitions {
		if slices.Contains([]string{facts.KeepCommits, facts.KeepHours, facts.KeepVersions}, deleted.Policy) {
			a.Clean.Policy = deleted.Policy
		}
		for _, path := range deleted.Files {
			if name := hudi.FileName(path); r.engine.missed[name] {
				a.Clean.Missed = append(a.Clean.Missed, name)
			}
			if f, ok := hudi.ParseDataFile(hudi.FileName(path)); ok && f.Kind == hudi.BaseFile {
				a.Clean.NewestDeleted = max(a.Clean.NewestDeleted, f.Instant)
			}
		}
	}
}

func setRollback(a *facts.Action, m *hudi.RollbackMetadata) {
	a.MayRunAgain = m.MayRunAgain()
	setUndone(a, m.Millis, m.Targets)
}

func setUndone(a *facts.Action, millis int64, targets []string) {
	a.Took = time.Duration(millis) * time.Millisecond
	a.Undoes = slices.DeleteFunc(targets, func(instant string) bool { return !hudi.Digits(instant) })
}
