package collectors_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/testutil/fixture"
)

// A vanished instant has the table read again, and by then the store has died.
func TestFirstSnapshotIsReportedWhenThereIsNoSecond(t *testing.T) {
	var dead atomic.Bool
	store := hookedStore{Store: open(t, fixture.Table(t, "mor_v6")), before: func(op, path string) error {
		switch {
		case dead.Load():
			return &storage.Error{Op: op, Path: path, Reason: "stopped answering"}
		case op == "open" && strings.HasSuffix(path, ".deltacommit"):
			dead.Store(true)
			return &storage.Error{Op: op, Path: path, Reason: "does not exist", Err: storage.ErrNotFound}
		}
		return nil
	}}
	table, alarms, err := tryCollect(t.Context(), t, store, time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))
	if err != nil {
		t.Fatal(err)
	}
	if len(table.Timeline.Active) == 0 || !table.Collection.Failed(facts.SourceTimeline) || len(alarms) > 0 {
		t.Errorf("%d actions, the problems %v and the alarms %v", len(table.Timeline.Active), table.Collection.Problems, alarms)
	}
}
