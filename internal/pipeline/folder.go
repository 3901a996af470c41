package pipeline

import (
	"context"
	"slices"
	"strings"

	"hudidoctor/internal/hudi/locate"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

var errFolderInTable = settings.Errorf("base_path is inside a partition, one of Hudi's own folders or another table, " +
	"which are never written")

// setTable gives the run its table, the table's report folder and its stand-ins.
func (r *run) setTable(ctx context.Context, table storage.Location) error {
	base := table.Join(r.settings.BasePath)
	if path := r.settings.BasePath; strings.HasPrefix(path, "/") || strings.Contains(path, ":/") {
		var err error
		if base, err = drivers.Parse(path); err != nil {
			return settings.Errorf("base_path: %w", err)
		}
	}
	r.plan.Table, r.plan.Folder = table, new(base.Join(storage.ReportFolder))
	r.useStandIns(ctx)
	return r.checkFolder(ctx)
}

// checkFolder takes the report folder away if it would be among Hudi's own files, so that no report, key or cache is
// ever written there.
func (r *run) checkFolder(ctx context.Context) error {
	plan := r.plan
	if len(plan.Table.InMetaFolder()) > 0 { // a metadata table
		plan.Folder = nil
		return nil
	}
	if *plan.Folder == plan.Table.Join(".hoodie/report") {
		if slices.ContainsFunc(plan.Folder.InMetaFolder(), belongsToHudi) { // by a link
			plan.Folder = nil
		}
		return nil
	}
	ctx, stop := r.withTimeout(ctx)
	defer stop()
	var taken bool
	if plan.Folder.Within(plan.Table) {
		taken = slices.ContainsFunc(plan.Folder.InMetaFolder(), belongsToHudi) || locate.InPartition(ctx, r.opener, *plan.Folder, plan.Table)
	} else {
		taken = locate.InTable(ctx, r.opener, *plan.Folder)
	}
	if !taken {
		return nil
	}
	plan.Folder = nil
	if r.settings.Save && plan.Out == nil {
		return errFolderInTable
	}
	return nil
}

// belongsToHudi reports whether Hudi itself uses an entry of .hoodie.
func belongsToHudi(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"metadata", "timeline", "archived"}, strings.ToLower(name))
}
