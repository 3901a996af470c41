package reporter

import (
	"context"
	"slices"
	"strings"

	"hudidoctor/internal/settings"
)

// checkFolder leaves a table with no report folder if that would be among Hudi's own files. So nothing is ever written
// there: no report, no key and no cache.
func (r *run) checkFolder(ctx context.Context) error {
	o := r.origin
	if len(o.Table.InMetaFolder()) > 0 { // a metadata table
		o.Folder = nil
		return nil
	}
	if *o.Folder == o.Table.Join(".hoodie/report") {
		if slices.ContainsFunc(o.Folder.InMetaFolder(), isHudisOwn) { // by a link
			o.Folder = nil
		}
		return nil
	}
	ctx, stop := r.withTimeout(ctx)
	defer stop()
	var taken bool
	if o.Folder.Within(o.Table) {
		taken = slices.ContainsFunc(o.Folder.InMetaFolder(), isHudisOwn) || o.Opener.InPartition(ctx, *o.Folder, o.Table)
	} else {
		taken = o.Opener.InTable(ctx, *o.Folder)
	}
	if !taken {
		return nil
	}
	o.Folder = nil
	if r.settings.Save && o.Out == nil {
		return settings.Errorf("base_path is inside a partition, one of Hudi's own folders or another table, which are never written")
	}
	return nil
}

// isHudisOwn takes the name of an entry of .hoodie.
func isHudisOwn(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"metadata", "timeline", "archived"}, strings.ToLower(name))
}
