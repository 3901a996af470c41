package audit

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// ServiceRun is what the service adds to a plan for one run.
type ServiceRun struct {
	// Batch has the triggers. If each names a table, as Coverage.Covers spells it, only those tables are read.
	history.Batch
	// Publish is called when the tables are in the history, before the run is marked. If it fails, so does the run.
	Publish func(context.Context, *Result) error
}

// AllTables reports whether all of the job's tables are read.
func (o ServiceRun) AllTables() bool {
	return len(o.Triggers) == 0 || slices.ContainsFunc(o.Triggers, func(t history.Trigger) bool { return t.Table == "" })
}

// With returns the plan for one run of the service.
func (p *Plan) With(o ServiceRun) *Plan {
	run := *p
	run.serviceRun = o
	return &run
}

// Anonymized reports whether the tables have stand-ins for names.
func (r *Result) Anonymized() bool { return r.plan.settings.Anonymize }

// Recorded reports whether the history has the run as successful.
func (r *Result) Recorded() bool { return r.run != nil && !r.Interrupted }

// targets returns what a run reads. A trigger's table counts only if a search of the whole job would find it.
func (p *Plan) targets(ctx context.Context, f *finder) []target {
	if p.serviceRun.AllTables() {
		return f.find(ctx, p.tables, p.roots)
	}
	f.seen = map[string]bool{}
	probed := map[storage.Location]folder{}
	for _, trigger := range p.serviceRun.Triggers {
		table, err := drivers.Parse(trigger.Table)
		if err != nil {
			continue
		}
		if slices.Contains(p.tables, table) {
			f.add(target{location: table})
			continue
		}
		for _, root := range p.roots {
			f.descend(ctx, root, table, probed)
		}
	}
	return f.found
}

// descend goes from a root straight down to a table, by the rules of search.
func (f *finder) descend(ctx context.Context, root, table storage.Location, probed map[storage.Location]folder) {
	names, inside := namesBelow(root.String(), table.String())
	f.searched = map[string]bool{realPath(root): true}
	for t := (target{location: root}); inside && ctx.Err() == nil; names = names[1:] {
		here, known := probed[t.location]
		if !known {
			here = probe(ctx, f.opener, t.location)
			probed[t.location] = here
		}
		t.err = here.err
		if t.err != nil || here.isTable && len(names) == 0 {
			f.add(t)
		}
		if len(names) == 0 || !slices.Contains(here.children, names[0]) {
			return
		}
		t = target{location: t.location.Join(names[0]), depth: t.depth + 1}
		if isLink(t.location) && !f.leadsElsewhere(t.location) {
			// Another name for a folder under the root, or else a way out that a search does not take.
			if own, ok := namesBelow(realPath(root), realPath(table)); ok && root.Join(strings.Join(own, "/")) != table {
				f.descend(ctx, root, root.Join(strings.Join(own, "/")), probed)
			}
			return
		}
	}
}

func namesBelow(folder, path string) ([]string, bool) {
	rest, ok := strings.CutPrefix(filepath.ToSlash(path)+"/", strings.TrimSuffix(filepath.ToSlash(folder), "/")+"/")
	return elements(rest), ok
}
