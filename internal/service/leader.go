package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"hudidoctor/internal/audit/history"
)

const (
	sweepInterval = 30 * time.Second
	pruneInterval = time.Hour
)

// lead does the leader's work until ctx ends or the lease is lost. A stop lets the runs finish, and a loss does not.
func (s *Service) lead(ctx context.Context, lease *history.Lease) {
	defer evenAfterStop(ctx, lease.Release)
	firings, err := lease.Store.Firings(ctx)
	if err == nil {
		err = errors.Join(lease.Store.FailCrashed(ctx), s.options.Catalog.Refresh(ctx))
	}
	s.tracker.report("lease", err)
	if err != nil {
		return
	}
	s.tracker.setRole(true, s.options.Name)
	defer s.tracker.stepDown()

	held, lose := context.WithCancel(context.WithoutCancel(ctx))
	active, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(held, stop)

	var helpers sync.WaitGroup
	helpers.Go(func() {
		if err := s.renew(held, lease); err != nil {
			s.log.Warn("lost the lease", "error", err)
			lose()
		}
	})
	helpers.Go(func() { s.followMetastore(active, lease.Store) })
	helpers.Go(func() {
		every(active, sweepInterval, func() { s.tracker.report("crashed runs", lease.Store.FailCrashed(active)) })
	})
	helpers.Go(func() {
		every(active, pruneInterval, func() {
			if err := prune(active, lease.Store, s.options.Folder.current.Load()); err != nil && active.Err() == nil {
				s.log.Error("old runs were not removed", "error", err)
			}
		})
	})
	newScheduler(s, lease.Store, firings).run(active, held)
	lose()
	helpers.Wait()
}

// prune gives the folder's retention to its jobs' runs. Those of any other job, such as a removed one, go by their own.
func prune(ctx context.Context, store *history.Store, set *jobSet) error {
	names := slices.Collect(maps.Keys(set.jobs))
	for _, j := range set.idle {
		names = append(names, j.Name)
	}
	for _, name := range names {
		if err := store.Retain(ctx, history.Series{Job: name, Retention: set.retention}); err != nil {
			return err
		}
	}
	return store.Prune(ctx)
}

// renew keeps the lease until ctx ends, or says why it could not.
func (s *Service) renew(ctx context.Context, lease *history.Lease) error {
	ticker := time.NewTicker(s.options.Lease / 4)
	defer ticker.Stop()
	for renewed := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		switch err := lease.Renew(ctx); {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, history.ErrLeaseLost):
			return history.ErrLeaseLost
		case err != nil && time.Since(renewed) > s.options.Lease:
			return fmt.Errorf("it could not be renewed in time: %w", err)
		case err == nil:
			renewed = time.Now()
			fallthrough
		default:
			s.tracker.report("lease", err)
		}
	}
}
