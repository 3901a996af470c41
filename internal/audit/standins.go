package audit

import (
	"context"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/settings"
)

// standInSync lets an anonymized audit run on a cluster. If each executor kept its own stand-ins, no run could be compared
// with the last and no name looked up. So the driver sends each table's stand-ins along, and saves the new ones.
type standInSync struct {
	policies []*policy.Policy // by target; nil where none were sent
	saving   errgroup.Group
}

// attachStandIns loads the stand-ins of each target, if the job is anonymized. If that fails, the target gets the error.
func attachStandIns(ctx context.Context, a *pipeline.Audit, targets []target) *standInSync {
	l := &standInSync{policies: make([]*policy.Policy, len(targets))}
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
					t.standIns = l.policies[i].Names().Seed()
				}
				return nil
			})
		}
	}
	l.wait()
	return l
}

// saveAndForward saves the new stand-ins of an outcome, and passes it on without them.
func (l *standInSync) saveAndForward(o outcome, out chan<- outcome) {
	policy, made := l.policies[o.Index], o.StandIns
	o.StandIns = nil
	if policy == nil {
		out <- o
		return
	}
	l.saving.Go(func() error {
		policy.Names().Add(made)
		if err := policy.SaveNames(); err != nil {
			o.Warnings = append(o.Warnings, "The stand-ins cannot be looked up, and may differ in the next run: "+err.Error()+".")
		}
		out <- o
		return nil
	})
}

func (l *standInSync) wait() { _ = l.saving.Wait() } // each failure goes with its table
