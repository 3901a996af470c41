package audit

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// known returns the paths that earlier runs had, each with whether it is known to be a table. Call it before the search:
// otherwise a table that another audit records meanwhile would look gone.
func (r *recorder) known(ctx context.Context) map[string]bool {
	switch a := r.auditor; {
	case !r.plan.serviceRun.AllTables():
		return nil
	case a.Baseline != nil:
		return a.Baseline.Paths()
	case a.History != nil:
		paths, err := a.History.Paths(ctx, r.series)
		r.historyErr = cmp.Or(r.historyErr, err)
		return paths
	}
	return nil
}

// absent returns the known paths that the job still covers but that have no result now. Tables are gone. Folders that
// could not be read last time have recovered, and must be forgotten so that their next failure is reported.
//
// Paths below an unreadable folder are left out, and so are the tables of an anonymized job, whose real paths are unknown.
func (p *Plan) absent(known map[string]bool, tables []ranking.Table) (gone, recovered []string) {
	met, unread := map[string]bool{}, map[string]bool{}
	for _, t := range tables {
		met[t.Path], unread[t.Path] = true, t.Status == ranking.StatusError
	}
	coverage := p.Coverage()
	lookedAt := func(path string) bool {
		at, err := drivers.Parse(path)
		if err != nil || slices.ContainsFunc(foldersAbove(at), func(folder string) bool { return unread[folder] }) {
			return false
		}
		own, covered := coverage.Covers(at)
		return covered && !met[own.String()] && !leadsToTable(at)
	}
	for path, isTable := range known {
		switch {
		case met[path]:
		case isTable && !p.settings.Anonymize && lookedAt(path):
			gone = append(gone, path)
		case !isTable && (p.settings.Anonymize || lookedAt(path)):
			recovered = append(recovered, path)
		}
	}
	slices.Sort(gone)
	return gone, recovered
}

func foldersAbove(at storage.Location) (folders []string) {
	for above, more := at.Parent(); more; above, more = above.Parent() {
		folders = append(folders, above.String())
	}
	return folders
}

// leadsToTable reports whether a path on disk still has a table, which a link has given another name in this run.
func leadsToTable(at storage.Location) bool {
	if !at.IsLocal() {
		return false
	}
	_, err := os.Stat(filepath.Join(at.String(), hudi.MetaFolder, "hoodie.properties"))
	return err == nil
}
