package audit

import (
	"context"
	"strings"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/storage/drivers"
)

// Reader says who learns of a run's changes, beside the job's webhook.
type Reader struct {
	// OnlyNew says that the exit code tells of new and worse findings alone.
	OnlyNew bool
	// Person says that someone is at the terminal.
	Person bool
}

// ReadRetention returns what a job folder says of how long its jobs' runs are kept.
func ReadRetention(root jobfile.Values) (history.Retention, error) {
	v := root[jobfile.KeyHistoryRetention]
	days, err := v.Number(history.DefaultRetentionDays)
	return history.Retention{Given: v.Text != "", Days: days}, err
}

// series returns the runs that a run of the plan is compared with. Whatever decides who is told is a part of it, so that
// no other audit can take an alarm.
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
	readers := []string{p.job.Webhook}
	gate := p.reader.OnlyNew && p.Fails()
	if gate {
		readers = append(readers, "exit code on "+p.settings.FailOn)
	}
	if a.Baseline != nil {
		readers = append(readers, "baseline")
	}
	switch {
	case p.job.Webhook != "" && !gate: // it is told, whoever starts the run
	case p.reader.Person:
		readers = append(readers, "terminal")
	case p.occasion.Publish != nil:
		readers = append(readers, "catalog")
	}
	s.Reader, s.Alarm = strings.Join(readers, "\n"), gate || p.job.Webhook != ""
	return s
}

// For returns the plan for a reader, with a retention for its runs.
func (p *Plan) For(reader Reader, retention history.Retention) *Plan {
	own := *p
	own.reader, own.retention = reader, retention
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
