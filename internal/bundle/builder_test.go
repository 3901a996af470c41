package bundle

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
)

func TestACommitThatWasArchivedBeforeTheListingCanBeRead(t *testing.T) {
	const file = ".hoodie/20261105080000000.commit"
	commit := `{"partitionToWriteStats":{"p":[` + strings.Repeat(`{"numWrites":1},`, 10_000) + `{}]}}`
	s := &settings.Settings{KeepNames: true, Concurrency: 1}
	b := NewBuilder(s, func() *policy.Bundler { return (&policy.Policy{Settings: s}).Bundler("/t") })
	b.Restart()
	defer b.Discard()
	b.Keep(file, []byte(commit), nil)
	made, err := b.Finish(t.Context(), Contents{
		Table:   &facts.Table{Config: hudi.TableConfig{"hoodie.table.version": "6"}},
		Carried: facts.Carried{AsOf: time.Unix(1e9, 0)}, Report: func(io.Writer) error { return nil },
	})
	var saved bytes.Buffer
	if err != nil || made.Write(t.Context(), &saved) != nil {
		t.Fatal("cannot make the bundle:", err)
	}
	source, err := openZip(t.Context(), bytes.NewReader(saved.Bytes()), int64(saved.Len()), nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := storage.ReadFile(t.Context(), source.Store, file, maxFileBytes); string(got) != commit {
		t.Errorf("read %d of %d bytes: %v", len(got), len(commit), err)
	}
}
