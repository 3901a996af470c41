package collectors_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/testutil/fixture"
)

func TestAnArchiveFileThatOutlastsTheTimeoutLeavesTimeForTheListing(t *testing.T) {
	store := open(t, fixture.Table(t, "mor_v6"))
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		table, _, err := tryCollect(ctx, t, endlessArchive{store}, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		if table.Files == nil || table.Files.Partial || table.Files.Live.Groups == 0 || !table.Collection.Failed(facts.SourceArchive) {
			t.Errorf("the files are %+v, with %v", table.Files, table.Collection.Problems)
		}
	})
}

type endlessArchive struct{ storage.Store }

func (s endlessArchive) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	if !strings.HasPrefix(path, ".hoodie/archived/") {
		return s.Store.Open(ctx, path)
	}
	<-ctx.Done()
	return nil, 0, storage.Stopped(ctx, "open", path)
}

func TestAnArchiveFileThatIsBeingWrittenIsNoLoss(t *testing.T) {
	store := open(t, fixture.Table(t, "mor_v6"))
	for emptyListings, lost := range map[int32]bool{1: false, 3: false, maxPasses: true} {
		synctest.Test(t, func(t *testing.T) {
			archiving := &archivalUnderWay{Store: store}
			archiving.emptyListings.Store(emptyListings)
			table, _ := collect(t, archiving)
			if table.Collection.Failed(facts.SourceArchive) != lost {
				t.Errorf("after %d listings with an empty file, the problems are %v", emptyListings, table.Collection.Problems)
			}
		})
	}
}

const maxPasses = 4

// archivalUnderWay shows the newest archive file as just created, for some listings.
type archivalUnderWay struct {
	storage.Store
	emptyListings atomic.Int32
}

func (s *archivalUnderWay) List(ctx context.Context, dir string) (storage.Folder, error) {
	folder, err := s.Store.List(ctx, dir)
	if dir != ".hoodie/archived" || s.emptyListings.Add(-1) < 0 {
		return folder, err
	}
	number := func(f storage.File) int { n, _ := hudi.ArchiveNumber(f.Name); return n }
	slices.SortFunc(folder.Files, func(a, b storage.File) int { return number(b) - number(a) })
	folder.Files[0].Size, folder.Files[0].ModTime = 0, time.Now()
	return folder, err
}
