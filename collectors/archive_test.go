package collectors_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/fixture"
	"hudidoctor/internal/storage"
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
