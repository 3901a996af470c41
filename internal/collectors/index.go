package collectors

import (
	"context"
	"errors"
	"slices"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/filesindex"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

const filesPartition = "files"

var (
	errNoIndex     = safe.NewError("the table has no metadata table with a files index")
	errIndexLost   = safe.NewError("the metadata table's files index is not on storage")
	errIndexBehind = safe.NewError("the metadata table lacks some completed writes")
)

// readIndex calls visit for each partition in the metadata table's files index.
func (p *pass) readIndex(ctx context.Context, visit func(partition string, files []storage.File) error) error {
	if p.replaying {
		return p.replayIndex(ctx, visit)
	}
	if !slices.Contains(p.table.Config.MetadataPartitions(), filesPartition) {
		return errNoIndex
	}
	if p.table.Metadata == nil {
		return errIndexLost
	}
	// Listed again, after the metadata table's timeline, so that no compaction on that timeline lacks its base file.
	const path = hudi.MetadataTable + "/" + filesPartition
	folder, err := p.Store.List(ctx, path)
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		return err
	}
	var buffer fileBuffer
	for g := range p.metadata.view.Groups(buffer.parse(folder.Files, nil), noGroups) {
		if !g.Live() {
			continue
		}
		var slice filesindex.Slice
		if g.Base != nil {
			slice.Base = storage.Join(path, g.Base.Name)
		}
		fresh := false
		for _, log := range g.Logs {
			slice.Logs = append(slice.Logs, storage.Join(path, log.Name))
			fresh = fresh || time.Since(log.ModTime) < updateWindow
		}
		// The index has one file group. A file system shows a block while it is appended, and it then looks corrupt.
		for retry := 0; ; retry++ {
			err := filesindex.Read(ctx, p.Store, slice, p.validInstants(), visit)
			if !errors.Is(err, filesindex.ErrCorrupt) || !fresh || retry == updateRetries {
				return err
			}
			pause(ctx, updatePause<<retry)
		}
	}
	return errIndexLost
}

// validInstants accepts the log blocks that are committed on the metadata table and not pending on the data table, which
// commits second (HoodieTableMetadataUtil.getValidInstantTimestamps).
func (p *pass) validInstants() func(string) bool {
	valid, start := map[string]bool{}, ""
	for _, i := range p.metadata.instants {
		valid[i.Time] = !i.Pending()
		if start == "" && i.Action.WritesData() {
			start = i.Time
		}
	}
	for _, a := range p.table.Timeline.Pending() {
		if a.Kind != facts.KindSavepoint {
			valid[a.Time] = false
		}
	}
	return func(instant string) bool {
		ok, known := valid[instant]
		return ok || !known && instant < start
	}
}
