package audit

import (
	"context"
	"strings"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/storage/drivers"
)

// Audience is who sees a run's changes, besides the job's webhook.
type Audience struct {
	// OnlyNew says that only new and worse findings affect the exit code.
	OnlyNew bool
	// Interactive says that someone is at the terminal.
	Interactive bool
}

// ReadRetention returns what a job folder says of how long its jobs' runs are kept.
func ReadRetention(root jobfile.Values) (history.Retention, error) {
	v := root[jobfile.KeyHistoryRetention]
	days, err := v.Number(history.DefaultRetentionDays)
	return history.Retention{Given: v.Text != "", Days: days}, err
}

// series returns the runs that a run of the plan is compared with. The audience is part of its key, so that one audit
// cannot use up the alert of another.
func (a *Auditor) series(p *Plan) history.Series {
	s := history.Series{Job: p.job.Name, Retention: p.retention}
	if p.job.File == "" {
		for _, root := range p.roots {
			s.Roots = append(s.Roots, root.String())
		}
	}
	if p.job.File == "" && !p.settings.Anonymize {
		coverage := (&Plan{roots: p.roots}).Coverage()
		s.Covers = func(path string) bool {
			at, err := drivers.Parse(path)
			_, covered := coverage.Covers(at)
			return err != nil || covered
		}
	}
	audiences := []string{p.job.Webhook}
	gate := p.audience.OnlyNew && p.Fails()
	if gate {
		audiences = append(audiences, "exit code on "+p.settings.FailOn)
	}
	if a.Baseline != nil {
		audiences = append(audiences, "baseline")
	}
	switch {
	case p.job.Webhook != "" && !gate: // the webhook is notified whoever starts the run
	case p.audience.Interactive:
		audiences = append(audiences, "terminal")
	case p.serviceRun.Publish != nil:
		audiences = append(audiences, "catalog")
	}
	s.Audience, s.Alerts = strings.Join(audiences, "\n"), gate || p.job.Webhook != ""
	return s
}

// For returns the plan for an audience, with a retention for its runs.
func (p *Plan) For(audience Audience, retention history.Retention) *Plan {
	own := *p
	own.audience, own.retention = audience, retention
	return &own
}

// Prune removes those runs of the plans' jobs that are past their retention.
func (a *Auditor) Prune(ctx context.Context, plans []*Plan) error {
	var names []string
	for _, p := range plans {
		if err := a.History.Retain(ctx, a.series(p)); err != nil {
			return err
		}
		names = append(names, p.job.Name)
	}
	return a.History.Prune(ctx, names...)
}
