// Package service implements hudi-doctor serve: it runs the jobs of a folder on schedules and events.
//
//	schedule, load ─┐
//	Start, Callback ├─> queue in the history ─> scheduler ─> audit ─> history, catalog, webhook
//	metastore ──────┘
//
// Every run handles triggers in the queue, which leave it in the transaction that records the run's success. So a
// process may die at any point. Several may share a history: all of them queue, and the one with the lease runs jobs.
package service

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"hudidoctor/internal/audit"
	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/service/catalog"
	"hudidoctor/internal/service/metastore"
)

// tick is how often the job folder, the queue and the lease are looked at.
const tick = time.Second

// Options are what a Service works with. All must be set.
type Options struct {
	Folder  *Folder
	History *history.Store
	Catalog *catalog.Catalog
	Log     *slog.Logger
	// Name identifies this process as the holder of the lease.
	Name string
	// Lease is how long a standby waits for a leader that hangs.
	Lease time.Duration
	// StopTimeout is how long runs may go on once the service is told to stop.
	StopTimeout time.Duration
	// MaxRuns is how many jobs run at once, and Parallel how many tables each reads at once; 0 leaves that to the audit.
	MaxRuns, Parallel int
}

// Service runs jobs. Its methods are safe for concurrent use.
type Service struct {
	options  Options
	log      *slog.Logger
	woken    chan struct{}
	inbox    *inbox
	refusals refusals
	tracker  *tracker
	listener atomic.Pointer[metastore.Listener]
	reader   audit.Auditor  // for bundles
	loaded   map[string]int // the revision of each job that has been queued at its load; only the leader uses it
}

// New returns a service that does nothing until Run.
func New(o Options) *Service {
	return &Service{
		options: o, log: o.Log, woken: make(chan struct{}, 1), inbox: newInbox(), tracker: newTracker(o.Log),
		refusals: refusals{logged: map[error]time.Time{}}, loaded: map[string]int{},
	}
}

// Run leads or stands by until ctx ends. Then it lets the runs finish, frees the lease and returns. Whatever fails
// meanwhile is logged, shown in Status, and tried again.
func (s *Service) Run(ctx context.Context) {
	var helpers sync.WaitGroup
	helpers.Go(func() { every(ctx, tick, s.reload) })
	helpers.Go(func() { s.emptyInbox(ctx) })

	candidate := &history.Candidate{Store: s.options.History, Name: s.options.Name, Term: s.options.Lease}
	every(ctx, min(tick, s.options.Lease/4), func() {
		lease, err := candidate.TryAcquire(ctx)
		if lease != nil {
			s.lead(ctx, lease)
			return
		}
		if err == nil {
			s.tracker.setRole(false, candidate.Holder())
			err = s.options.Catalog.Refresh(ctx)
		}
		s.tracker.report("lease", err)
	})
	helpers.Wait()
}

// evenAfterStop makes a write that a stop must not cancel. A timeout keeps it from delaying the stop for long.
func evenAfterStop(ctx context.Context, write func(context.Context)) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	write(ctx)
}

// every calls do at once, and then at each interval until ctx ends.
func every(ctx context.Context, interval time.Duration, do func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		do()
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

func (s *Service) wake() { signal(s.woken) }

// signal sends to a channel with a buffer of one, unless it is full.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *Service) reload() {
	if s.options.Folder.reload(s.log) {
		s.wake()
	}
}

// The reasons why a job cannot be started.
var (
	ErrNoJob       = errors.New("there is no job of that name")
	ErrNotRunnable = errors.New("the job is disabled, or its file is broken")
)

func (s *Service) job(name string) (*job, error) {
	set := s.options.Folder.current.Load()
	if j := set.jobs[name]; j != nil {
		return j, nil
	}
	for _, idle := range set.idle {
		if idle.Name == name && name != "" {
			return nil, ErrNotRunnable
		}
	}
	return nil, ErrNoJob
}

// Start queues a run of a job. It begins at once, or when the job's present run ends.
func (s *Service) Start(ctx context.Context, name string) error {
	if _, err := s.job(name); err != nil {
		return err
	}
	defer s.wake()
	return s.options.History.Enqueue(ctx, history.Trigger{Job: name, Kind: history.ByHand})
}

// Bundle reads one of a job's tables now, for its bundle.
func (s *Service) Bundle(ctx context.Context, name, path string) (*audit.Bundle, error) {
	j, err := s.job(name)
	if err != nil {
		return nil, err
	}
	return s.reader.Bundle(ctx, j.plan, path)
}
