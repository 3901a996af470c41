package audit

import (
	"context"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/settings"
)

// loans lets an anonymized audit run on a cluster. Were each executor to keep stand-ins of its own, no run could be
// compared with the last and no name looked up. So the driver lends each table's, and saves those that come back.
type loans struct {
	policies []*policy.Policy // by target; nil where nothing was lent
	saving   errgroup.Group
}

// lend gives each target its loan, if the job is anonymized. One that cannot have it is not sent.
func lend(ctx context.Context, a *pipeline.Audit, targets []target) *loans {
	l := &loans{policies: make([]*policy.Policy, len(targets))}
	s, err := settings.Parse(a.Settings)
	if err != nil || !s.Anonymize {
		return l
	}
	l.saving.SetLimit(s.Concurrency)
	for i := range targets {
		if t := &targets[i]; t.err == nil {
			l.saving.Go(func() error {
				l.policies[i], t.err = a.Policy(ctx, t.location)
				if t.err == nil {
					t.loan = l.policies[i].Names().Lend()
				}
				return nil
			})
		}
	}
	l.wait()
	return l
}

// settle saves the stand-ins that an outcome brings back, and passes it on without them.
func (l *loans) settle(o outcome, out chan<- outcome) {
	policy, made := l.policies[o.Index], o.StandIns
	o.StandIns = nil
	if policy == nil {
		out <- o
		return
	}
	l.saving.Go(func() error {
		policy.Names().Add(made)
		if err := policy.Used(); err != nil {
			o.Warnings = append(o.Warnings, "The stand-ins cannot be looked up, and may differ in the next run: "+err.Error()+".")
		}
		out <- o
		return nil
	})
}

func (l *loans) wait() { _ = l.saving.Wait() } // each failure goes with its table
