package history

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
)

// TriggerKind is what asked for a run.
type TriggerKind string

// The kinds of trigger.
const (
	BySchedule TriggerKind = "schedule"
	ByLoad     TriggerKind = "load"
	ByHand     TriggerKind = "manual"
	ByCallback TriggerKind = "callback"
	ByEvent    TriggerKind = "event"
)

// The properties of a run that say what triggered it: the kinds with commas between, and the causes, one a line.
const (
	PropertyKinds  = "trigger.kinds"
	PropertyCauses = "trigger.causes"
)

// Trigger asks for a run. It stays in the queue until the transaction that records that run as successful.
type Trigger struct {
	ID   int64 // made when it is queued
	Job  string
	Kind TriggerKind // ByEvent if empty
	// Table is empty for all of the job's tables.
	Table string
	Cause string
}

// enqueue replaces an equal trigger. The id is new, so a run that has already begun does not remove it.
func enqueue(ctx context.Context, db session, t Trigger) error {
	kind := cmp.Or(t.Kind, ByEvent)
	key := digest(strings.Join([]string{t.Job, string(kind), t.Table, t.Cause}, "\x00"))
	result, err := db.ExecContext(ctx, `INSERT INTO doctor_queue (job_name, kind, trigger_key, table_path, cause) VALUES (?, ?, ?, ?, ?)`,
		t.Job, kind, key, t.Table, clip(t.Cause, 1000))
	if err != nil {
		return err
	}
	id, err := result.LastInsertId()
	if err == nil {
		_, err = db.ExecContext(ctx, `DELETE FROM doctor_queue WHERE trigger_key = ? AND id < ?`, key, id)
	}
	return err
}

// Enqueue queues triggers, all of them or none.
func (s *Store) Enqueue(ctx context.Context, triggers ...Trigger) error {
	return s.failure("write to", s.write(ctx, func(db session) error {
		for _, t := range triggers {
			if err := enqueue(ctx, db, t); err != nil {
				return err
			}
		}
		return nil
	}))
}

// Queue returns the triggers that no run has handled, oldest first.
func (s *Store) Queue(ctx context.Context) (queue []Trigger, err error) {
	err = each(ctx, s.db, `SELECT id, job_name, kind, table_path, cause FROM doctor_queue ORDER BY id`, nil, func(rows *sql.Rows) error {
		var t Trigger
		err := rows.Scan(&t.ID, &t.Job, &t.Kind, &t.Table, &t.Cause)
		queue = append(queue, t)
		return err
	})
	return queue, s.failure("read", err)
}

// Dequeue drops triggers that no run will handle.
func (s *Store) Dequeue(ctx context.Context, triggers []Trigger) error {
	return s.failure("write to", s.write(ctx, func(db session) error { return dequeue(ctx, db, triggers) }))
}

func dequeue(ctx context.Context, db session, triggers []Trigger) error {
	for _, t := range triggers {
		if _, err := db.ExecContext(ctx, `DELETE FROM doctor_queue WHERE id = ? AND job_name = ?`, t.ID, t.Job); err != nil {
			return err
		}
	}
	return nil
}

// Batch is the triggers that one run handles. They leave the queue when it succeeds.
type Batch struct {
	Triggers []Trigger
	// Final marks the job's Firing as done.
	Final bool
}

// Properties returns the run's PropertyKinds and PropertyCauses, where it has any.
func (a Batch) Properties() map[string]string {
	var kinds, causes []string
	for _, t := range a.Triggers {
		if !slices.Contains(kinds, string(t.Kind)) {
			kinds = append(kinds, string(t.Kind))
		}
		if t.Cause != "" {
			causes = append(causes, t.Cause)
		}
	}
	properties := map[string]string{}
	if kinds != nil {
		properties[PropertyKinds] = strings.Join(kinds, ",")
	}
	if causes != nil {
		properties[PropertyCauses] = strings.Join(causes, "\n")
	}
	return properties
}

func (a Batch) record(ctx context.Context, db session, job string) error {
	if a.Final {
		if _, err := db.ExecContext(ctx, `UPDATE doctor_firings SET done = 1 WHERE job_name = ?`, job); err != nil {
			return err
		}
	}
	return dequeue(ctx, db, a.Triggers)
}
