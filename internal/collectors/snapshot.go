package collectors

import (
	"context"
	"errors"
	"sync"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

const (
	layout2Folder = hudi.MetaFolder + "/timeline"

	// Hudi updates hoodie.properties by writing a backup, deleting the file, writing it anew and deleting the backup.
	// A fault that is this fresh may be such an update, and is looked at again.
	updateWindow  = 30 * time.Second
	updateRetries = 4
	updatePause   = 100 * time.Millisecond

	snapshotGrace = time.Second
)

// snapshot is a table's properties and the names on its active timeline at one moment.
type snapshot struct {
	config     hudi.TableConfig
	properties facts.Properties
	unread     error          // why hoodie.properties could not be read, which is not a sign of damage
	folder     storage.Folder // of the active timeline
	instants   []hudi.Instant
	unsettled  bool
}

func takeSnapshot(ctx context.Context, store storage.Store) (*snapshot, error) {
	// Without a snapshot there is no report at all, so it gets a moment even when time has run out.
	lenient, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := func() { cancel(context.Cause(ctx)) }
	defer stop()
	defer time.AfterFunc(snapshotGrace, func() { context.AfterFunc(ctx, stop) }).Stop()
	for retry := 0; ; retry++ {
		s, err := trySnapshot(lenient, store)
		if err != nil || !s.unsettled || retry == updateRetries || ctx.Err() != nil {
			return s, err
		}
		pause(ctx, updatePause)
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func trySnapshot(ctx context.Context, store storage.Store) (*snapshot, error) {
	// The properties say where the timeline is. Asking for both usual places at once saves a round trip.
	var meta, layout2 storage.Folder
	var metaErr, layout2Err error
	var calls sync.WaitGroup
	calls.Go(func() { meta, metaErr = store.List(ctx, hudi.MetaFolder) })
	calls.Go(func() { layout2, layout2Err = store.List(ctx, layout2Folder) })
	text, configErr := storage.ReadFile(ctx, store, propertiesPath, maxPropertiesBytes)
	calls.Wait()
	switch {
	case errors.Is(metaErr, storage.ErrNotFound):
		return nil, facts.ErrNoTable
	case metaErr != nil:
		return nil, metaErr
	}
	older, newer := hudi.Timeline(meta.Files), hudi.Timeline(layout2.Files)

	s := &snapshot{}
	if err := s.resolveConfig(ctx, store, text, configErr, meta, older, newer); err != nil {
		return nil, err
	}
	var err error
	switch folder := s.config.TimelineFolder(); folder {
	case hudi.MetaFolder:
		s.folder, s.instants = meta, older
		s.properties.OtherLayout = len(older) == 0 && len(newer) > 0
	case layout2Folder:
		s.folder, s.instants, err = layout2, newer, layout2Err
		s.properties.OtherLayout = len(newer) == 0 && len(older) > 0
	default:
		s.folder, err = store.List(ctx, folder)
		s.instants = hudi.Timeline(s.folder.Files)
	}
	s.folder.Path = s.config.TimelineFolder()
	if errors.Is(err, storage.ErrNotFound) {
		err = nil
	}
	return s, err
}
