package pipeline

import (
	"context"
	"errors"
	"slices"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// errTableNotCreated is how a trigger says that the run should go on without a table.
var errTableNotCreated = errors.New("the write failed before it created its table")

// noTable reads only the job: its options and its engine. It takes the place of a reader that found no table.
type noTable struct {
	reader
	run *run
}

func (n noTable) read(ctx context.Context) (*facts.Table, error) {
	reading, stop := n.run.withTimeout(ctx)
	defer stop()
	table := collectors.WithoutTable(reading, n.run.request)
	if table.Config.Name() == "" {
		table.Config["hoodie.table.name"] = n.run.plan.Table.Base()
	}
	table.Location = n.location()
	return table, ctx.Err()
}

// narrow keeps only the failure of the write, since every other check needs a table.
func (noTable) narrow(v checks.Verdict) checks.Verdict {
	const kept = "write-failed"
	only := checks.Verdict{Findings: slices.DeleteFunc(v.Findings, func(f report.Finding) bool { return f.ID != kept })}
	for i := range only.Findings {
		only.Findings[i].CausedBy = nil
	}
	for _, id := range checks.IDs() {
		if id != kept {
			only.NotChecked = append(only.NotChecked, report.NotChecked{ID: id, Reason: safe.Text("there is no table yet").Sealed()})
		}
	}
	return only
}
