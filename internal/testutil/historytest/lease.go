package historytest

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
)

func init() {
	register("one candidate gets the lease, and a former holder cannot write", testLease)
	register("a trigger stays queued until its run succeeds", testQueue)
}

func testLease(t *testing.T, d Database) {
	ctx := t.Context()
	var winners atomic.Int32
	var lease *history.Lease
	var campaigns sync.WaitGroup
	for range 4 {
		candidate := &history.Candidate{Store: d.open(t), Name: "first", Term: time.Hour}
		campaigns.Go(func() {
			if won, err := candidate.TryAcquire(ctx); err != nil {
				t.Error(err)
			} else if won != nil && winners.Add(1) == 1 {
				lease = won
			}
		})
	}
	campaigns.Wait()
	if winners.Load() != 1 {
		t.Fatalf("%d candidates have the lease", winners.Load())
	}
	run := begin(t, lease.Store, "lake", time.Now())

	// The holder lives, but is silent for longer than its term. Only a renewal since the last look saves it.
	d.exec(t, `UPDATE doctor_lease SET millis = 1`)
	standby := &history.Candidate{Store: d.open(t), Name: "second", Term: time.Hour}
	for range 2 {
		must(t, lease.Renew(ctx))
		if won, err := standby.TryAcquire(ctx); won != nil || err != nil || standby.Holder() != "first" {
			t.Fatalf("a renewed lease of %q is taken: %v", standby.Holder(), err)
		}
		time.Sleep(5 * time.Millisecond)
	}
	successor, err := standby.TryAcquire(ctx)
	if successor == nil {
		t.Fatalf("a lease that has run out is not taken: %v", err)
	}
	for what, err := range map[string]error{
		"renew":   lease.Renew(ctx),
		"add":     run.Add(ctx, 1, []history.Task{task("sales", "orders", time.Now())}),
		"finish":  run.Finish(ctx, execution.Successful, nil),
		"enqueue": lease.Store.Enqueue(ctx, history.Trigger{Job: "lake"}),
	} {
		if !errors.Is(err, history.ErrLeaseLost) {
			t.Errorf("a former holder's %s gives %v", what, err)
		}
	}
	lease.Release(ctx)
	must(t, successor.Renew(ctx))
	must(t, successor.Store.FailCrashed(ctx))
	if left := runs(t, successor.Store, history.Query{Tasks: true}); left[0].State != execution.Failed || len(left[0].Tasks) > 0 {
		t.Errorf("the former holder's run is %+v", left[0])
	}
	successor.Release(ctx)
	if d.count(t, `doctor_lease WHERE holder = ''`) != 1 {
		t.Error("a released lease has a holder")
	}
}

func testQueue(t *testing.T, d Database) {
	ctx, store := t.Context(), d.open(t)
	commit := history.Trigger{Job: "lake", Kind: history.ByCallback, Table: "/lake/örders"}
	firing := history.Firing{Schedule: "@daily", Since: 1_800_000_000_123}
	must(t, store.Fire(ctx, map[string]history.Firing{"lake": firing, "gone": firing},
		[]history.Trigger{commit, {Job: "lake", Cause: "window"}, commit}))
	must(t, store.Fire(ctx, map[string]history.Firing{"gone": {}}, nil))
	queue, err := store.Queue(ctx)
	if err != nil || len(queue) != 2 || queue[0].Kind != history.ByEvent || queue[1].Table != commit.Table {
		t.Fatalf("the queue is %+v: %v", queue, err)
	}
	for _, c := range []struct {
		state execution.State
		left  int
	}{{execution.Cancelled, 2}, {execution.Failed, 2}, {execution.Successful, 1}} {
		run := begin(t, store, "lake", time.Now())
		run.Batch = history.Batch{Triggers: queue, Final: true}
		must(t, store.Enqueue(ctx, commit)) // which comes too late for this run
		must(t, run.Finish(ctx, c.state, nil))
		if left := d.count(t, `doctor_queue`); left != c.left {
			t.Errorf("a %s run leaves %d triggers, want %d", c.state, left, c.left)
		}
		firing.Done = c.state == execution.Successful
		firings, err := store.Firings(ctx)
		if diff := cmp.Diff(map[string]history.Firing{"lake": firing}, firings); err != nil || diff != "" {
			t.Errorf("the firings after a %s run: %v\n%s", c.state, err, diff)
		}
	}
}
