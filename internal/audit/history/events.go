package history

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

// eventTables hold the digests of the newest events, and for each job what its events add up to.
var eventTables = []string{
	`CREATE TABLE IF NOT EXISTS doctor_events (
		event_number {serial}, event_key CHAR(32) NOT NULL, received_time {time} NOT NULL, UNIQUE (event_key)) {options}`,
	`CREATE TABLE IF NOT EXISTS doctor_arrivals (
		job_name VARCHAR(128) NOT NULL PRIMARY KEY, last_modified_ts {time} NOT NULL, state MEDIUMTEXT NOT NULL) {options}`,
}

// rememberedEvents is how many events later a duplicate is still known.
const rememberedEvents = 100_000

// Event is a notification that some jobs wait for.
type Event struct {
	// Identity is the same in a duplicate. Only its digest is kept.
	Identity string
	Jobs     []string
}

// Advance is given a job's state, which is empty at first, and the indexes of the job's new events in the batch. It returns
// the next state, and a cause for each trigger to queue. It must have no other effect, since a transaction may be repeated.
type Advance func(job, state string, indexes []int) (next string, causes []string)

// Receive stores the events that are no duplicates, the states that they lead to and the triggers that they fire, all in
// one transaction. Only the holder of the lease calls it, so calls do not overlap.
func (s *Store) Receive(ctx context.Context, events []Event, advance Advance) (fresh int, queued []Trigger, err error) {
	if len(events) == 0 {
		return 0, nil, nil
	}
	err = s.write(ctx, func(db session) error {
		indexes, err := insertEvents(ctx, db, events)
		if err != nil {
			return err
		}
		fresh, queued = len(indexes), nil
		byJob := map[string][]int{}
		for _, at := range indexes {
			for _, job := range events[at].Jobs {
				byJob[job] = append(byJob[job], at)
			}
		}
		for _, job := range slices.Sorted(maps.Keys(byJob)) {
			triggers, err := advanceJob(ctx, db, job, byJob[job], advance)
			if err != nil {
				return err
			}
			queued = append(queued, triggers...)
		}
		return nil
	})
	if err != nil {
		return 0, nil, s.failure("write to", err)
	}
	return fresh, queued, nil
}

// insertEvents returns the indexes of those that are new.
func insertEvents(ctx context.Context, db session, events []Event) (indexes []int, err error) {
	keys := make([]any, len(events))
	for i, e := range events {
		keys[i] = digest(e.Identity)
	}
	known, err := column(ctx, db, `SELECT event_key FROM doctor_events WHERE event_key IN `+placeholders(len(keys)), keys...)
	if err != nil {
		return nil, err
	}
	rows := newRows()
	for i, key := range keys {
		if key := key.(string); !slices.Contains(known, key) {
			known, indexes = append(known, key), append(indexes, i)
			rows.add("doctor_events (event_key, received_time)", key, rows.now)
		}
	}
	var newest int64
	if err = rows.insert(ctx, db); err == nil {
		err = db.QueryRowContext(ctx, `SELECT MAX(event_number) FROM doctor_events`).Scan(&newest)
	}
	if err == nil && newest > rememberedEvents {
		_, err = db.ExecContext(ctx, `DELETE FROM doctor_events WHERE event_number <= ?`, newest-rememberedEvents)
	}
	return indexes, err
}

func advanceJob(ctx context.Context, db session, job string, indexes []int, advance Advance) (queued []Trigger, err error) {
	stored, err := column(ctx, db, `SELECT state FROM doctor_arrivals WHERE job_name = ?`, job)
	if err == nil && len(stored) == 0 { // the table grows, so drop the jobs that are long gone
		_, err = db.ExecContext(ctx, `DELETE FROM doctor_arrivals WHERE last_modified_ts < ?`,
			stamp(time.Now().AddDate(0, 0, -DefaultRetentionDays).UnixMilli()))
	}
	if err != nil {
		return nil, err
	}
	state, causes := advance(job, strings.Join(stored, ""), indexes)
	const replace = `REPLACE INTO doctor_arrivals (job_name, last_modified_ts, state) VALUES (?, ?, ?)`
	if _, err := db.ExecContext(ctx, replace, job, now(), state); err != nil {
		return nil, err
	}
	for _, cause := range causes {
		trigger := Trigger{Job: job, Cause: cause}
		if err := enqueue(ctx, db, trigger); err != nil {
			return nil, err
		}
		queued = append(queued, trigger)
	}
	return queued, nil
}
