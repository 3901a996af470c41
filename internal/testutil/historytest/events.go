package historytest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/audit/history"
)

func init() { register("events queue their triggers once, or not at all", testEvents) }

func testEvents(t *testing.T, d Database) {
	// receive has each event of a job append its name to the state, and fire with that state for a cause.
	receive := func(store *history.Store, names ...string) (fresh int, err error) {
		var events []history.Event
		for _, name := range names {
			events = append(events, history.Event{Identity: name, Jobs: strings.Split(name[1:], "")})
		}
		fresh, _, err = store.Receive(t.Context(), events, func(_, state string, places []int) (_ string, causes []string) {
			for _, at := range places {
				state += names[at][:1]
				causes = append(causes, state)
			}
			return state, causes
		})
		return fresh, err
	}
	store := d.open(t)
	expect := func(names []string, wantFresh int, want ...string) {
		t.Helper()
		fresh, err := receive(store, names...)
		must(t, err)
		queue, err := store.Queue(t.Context())
		must(t, err)
		var got []string
		for _, trigger := range queue {
			got = append(got, fmt.Sprint(trigger.Job, " ", trigger.Cause))
		}
		if fresh != wantFresh || !slices.Equal(got, want) {
			t.Fatalf("%v: %d are fresh and queue %q; want %d and %q", names, fresh, got, wantFresh, want)
		}
		must(t, store.Dequeue(t.Context(), queue))
	}
	expect([]string{"1a", "2ab", "1a"}, 2, "a 1", "a 12", "b 2")
	store = d.open(t)
	expect([]string{"2ab", "3b"}, 1, "b 23")
	expect([]string{"3b"}, 0)

	// The last write of the transaction fails, so none of it may stay.
	d.exec(t, `ALTER TABLE doctor_queue RENAME COLUMN cause TO broken`)
	if _, err := receive(store, "4a"); err == nil {
		t.Fatal("an event is stored although its trigger cannot be")
	}
	d.exec(t, `ALTER TABLE doctor_queue RENAME COLUMN broken TO cause`)
	expect([]string{"4a"}, 1, "a 124")

	lease, err := (&history.Candidate{Store: store}).TryAcquire(t.Context())
	must(t, err)
	defer lease.Release(t.Context())
	d.exec(t, `UPDATE doctor_lease SET token = 'successor'`)
	if _, err := receive(lease.Store, "5a"); !errors.Is(err, history.ErrLeaseLost) {
		t.Errorf("a former leader receives with %v", err)
	}

	// Old digests and the state of a job that is long gone are removed.
	d.exec(t, `INSERT INTO doctor_events VALUES (200000, 'much later', '2026-01-01 00:00:00.000')`)
	d.exec(t, `UPDATE doctor_arrivals SET last_modified_ts = '2001-01-01 00:00:00.000' WHERE job_name = 'b'`)
	expect([]string{"5ac"}, 1, "a 1245", "c 5")
	if events, jobs := d.count(t, "doctor_events"), d.count(t, "doctor_arrivals"); events != 2 || jobs != 2 {
		t.Errorf("%d events and %d jobs are kept, want 2 and 2", events, jobs)
	}
}
