package metastore

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/service/stomp"
)

// Listener turns the broker's notifications into queued runs.
type Listener struct {
	Broker Broker
	Store  *history.Store
	Rules  func() []*Rule // the current ones, one for a job at most
	Wake   func()         // called when a run has been queued
	Log    *slog.Logger

	mu    sync.Mutex
	state State
}

// State is how the subscription is doing. It holds no secret.
type State struct {
	Connected bool
	Broker    string // host:port
	Error     string // why it is not connected

	// Each message is counted in one of the first four.
	Stored      int64
	Duplicates  int64
	Ignored     int64 // no job waits for it
	Unreadable  int64 // it is no notification, or its partitions fit no format
	Firings     int64
	Connections int64
}

// Run follows the subscription until ctx ends. The broker allows one follower at a time.
func (l *Listener) Run(ctx context.Context) {
	l.Broker.subscription().Follow(ctx, &receiver{Listener: l, warned: map[string]time.Time{}})
	l.update(func(s *State) { s.Connected = false })
}

// State may be called at any time.
func (l *Listener) State() State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

func (l *Listener) update(change func(*State)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.state)
}

// receiver is a Listener for the time of one Run.
type receiver struct {
	*Listener
	warned map[string]time.Time // by kind of problem
}

const quietTime = 10 * time.Minute

// warn logs at most one message of a kind in each quietTime.
func (r *receiver) warn(kind, message string, args ...any) {
	if time.Since(r.warned[kind]) >= quietTime {
		r.warned[kind] = time.Now()
		r.Log.Warn(message, args...)
	}
}

func (r *receiver) Connected(address string) {
	r.update(func(s *State) {
		s.Connected, s.Broker, s.Error = true, address, ""
		s.Connections++
	})
	delete(r.warned, address)
	r.Log.Info("subscribed", "broker", address, "topic", r.Broker.topic)
}

func (r *receiver) Failed(address string, err error) {
	r.update(func(s *State) { s.Connected, s.Broker, s.Error = false, address, err.Error() })
	r.warn(address, "cannot follow the metastore's broker; trying again", "broker", address, "error", err)
}

// Receive fails only if the history does. A message that cannot be used is counted and passed over.
func (r *receiver) Receive(ctx context.Context, batch []stomp.Message) error {
	var (
		rules               = r.Rules()
		events              []history.Event
		arrivals            []map[string]arrival // of each event, by job
		ignored, unreadable int64
	)
	for _, m := range batch {
		switch event, byJob, readable := r.route(m, rules); {
		case len(byJob) > 0:
			events, arrivals = append(events, event), append(arrivals, byJob)
		case readable:
			ignored++
		default:
			unreadable++
		}
	}
	ruleOf := map[string]*Rule{}
	for _, rule := range rules {
		ruleOf[rule.job] = rule
	}
	fresh, queued, err := r.Store.Receive(ctx, events, func(job, state string, indexes []int) (string, []string) {
		own := make([]arrival, len(indexes))
		for i, at := range indexes {
			own[i] = arrivals[at][job]
		}
		return ruleOf[job].advance(state, own)
	})
	if err != nil {
		return err
	}
	r.update(func(s *State) {
		s.Stored, s.Duplicates = s.Stored+int64(fresh), s.Duplicates+int64(len(events)-fresh)
		s.Ignored, s.Unreadable, s.Firings = s.Ignored+ignored, s.Unreadable+unreadable, s.Firings+int64(len(queued))
	})
	for _, trigger := range queued {
		r.Log.Info("triggered", "job", trigger.Job, "cause", trigger.Cause)
	}
	if len(queued) > 0 {
		r.Wake()
	}
	return nil
}

// route finds the jobs that a message counts for.
func (r *receiver) route(m stomp.Message, rules []*Rule) (event history.Event, byJob map[string]arrival, readable bool) {
	n, err := parseNotification(m)
	if err != nil {
		r.warn(err.Error(), "passing over a message", "id", fmt.Sprintf("%.200s", m.Header["message-id"]), "error", err)
		return event, nil, false
	}
	event.Identity, byJob, readable = n.identity, map[string]arrival{}, true
	for _, rule := range rules {
		a, counts, unparsed := rule.match(n)
		if counts {
			event.Jobs, byJob[rule.job] = append(event.Jobs, rule.job), a
		}
		if unparsed != nil {
			readable = false
			r.warn("job "+rule.job, "a partition does not fit "+keyFormat, "job", rule.job, "shape", fmt.Sprintf("%.200s", unparsed.shape()))
		}
	}
	return event, byJob, readable
}
