package service

import (
	"context"
	"errors"
	"sync"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/service/metastore"
)

var errNoBroker = errors.New("it needs trigger.stomp.url, in the .properties file of the top folder")

// followMetastore keeps up the subscription that the job folder names until ctx ends.
func (s *Service) followMetastore(ctx context.Context, store *history.Store) {
	var following metastore.Broker
	stop := func() {}
	every(ctx, tick, func() {
		if wanted := s.options.Folder.current.Load().broker; wanted != following {
			stop()
			following, stop = wanted, s.listen(ctx, wanted, store)
		}
	})
	stop()
}

// listen starts a listener, if there is a broker, and returns what stops it and waits for it.
func (s *Service) listen(ctx context.Context, broker metastore.Broker, store *history.Store) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	if broker != (metastore.Broker{}) {
		listener := &metastore.Listener{Broker: broker, Store: store, Wake: s.wake, Log: s.log}
		listener.Rules = func() []*metastore.Rule { return s.options.Folder.current.Load().rules() }
		s.listener.Store(listener)
		running.Go(func() { listener.Run(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
		s.listener.Store(nil)
	}
}

func (set *jobSet) rules() (rules []*metastore.Rule) {
	for _, j := range set.jobs {
		if j.rule != nil {
			rules = append(rules, j.rule)
		}
	}
	return rules
}
