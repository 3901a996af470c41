package collectors

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

var maxFiles int64 = 50_000_000 // a test lowers it

var (
	errTooManyFiles = safe.Errorf("the table has more files than the limit of %d", maxFiles)
	errExternal     = safe.NewError("a listing cannot tell which files of another format's writer are live, " +
		"and the metadata table cannot be used")
)

func (p *pass) walkStorage(ctx context.Context, join *joiner) error {
	return p.Store.Walk(ctx, "", []string{hudi.MetaFolder}, func(folder storage.Folder) error {
		select {
		case <-join.ready:
		case <-ctx.Done():
			return ctx.Err()
		}
		if folder.Err != nil {
			p.problems.add(facts.SourceListing, folder.Path, folder.Err)
			join.skip(folder.Path)
			return nil //nolint:nilerr // it is recorded, and the other folders are still listed
		}
		return p.take(join, folder, p.isPartition(folder))
	})
}

func (p *pass) walkIndex(ctx context.Context, join *joiner) error {
	if m := p.table.Metadata; m != nil && len(m.Unmatched(&p.table.Timeline)) > 0 {
		return errIndexBehind
	}
	return p.readIndex(ctx, func(partition string, files []storage.File) error {
		return p.take(join, storage.Folder{Path: partition, Files: files}, true)
	})
}

func (p *pass) take(join *joiner, folder storage.Folder, partition bool) error {
	p.Progress.AddFiles(len(folder.Files))
	if join.seen.Add(int64(len(folder.Files))) > maxFiles {
		return errTooManyFiles
	}
	if p.Spool != nil {
		p.Spool.Add(folder)
	}
	if !partition {
		p.recorded.noteUnmarked(folder.Path)
	}
	join.add(folder, partition)
	return nil
}

// isPartition follows FileSystemBackedTableMetadata: a partition is a folder with a marker, outside any .hoodie and
// outside any other partition.
func (p *pass) isPartition(folder storage.Folder) bool {
	marked := slices.ContainsFunc(folder.Files, func(f storage.File) bool { return hudi.IsPartitionMarker(f.Name) })
	return marked && !p.nested[folder.Path] && !strings.Contains(folder.Path+"/", "/"+hudi.MetaFolder+"/")
}

// finishListing decides whether the listing can be used, or another is needed.
func (p *pass) finishListing(ctx context.Context, join *joiner, err error) error {
	if err != nil && p.source == facts.ListedMetadata && ctx.Err() == nil {
		if p.switched {
			p.problems.add(facts.SourceMetadata, hudi.MetadataTable, err)
			return nil
		}
		return p.switchListing(facts.ListedStorage, "Storage was listed instead of the metadata table: "+safe.ErrorText(err)+".")
	}
	if p.source == facts.ListedStorage && p.recorded.external {
		p.problems.add(facts.SourceListing, "", errExternal)
		return nil
	}
	if err != nil {
		p.problems.add(facts.SourceListing, "", err)
	}
	slices.Sort(join.partitions)
	if nested := nestedPartitions(join.partitions); len(nested) > 0 && p.source == facts.ListedStorage && p.nested == nil && ctx.Err() == nil {
		p.nested = nested
		return errAgain
	}
	p.recorded.addUnlisted(join.partitions)
	files := join.finish(err == nil)
	files.Source = cmp.Or(p.Listed, p.source)
	if join.dataFiles == 0 && (files.Partial || files.Missing.Count > 0) {
		return p.withoutFiles(files)
	}
	p.finishHistory(files)
	p.table.Files = files
	if join.inner {
		p.note("Commits wrote to a partition that lies inside another. Like Hudi's listing of storage, the figures leave it out; " +
			"--listing metadata counts it.")
	}
	if join.indexed != nil && !files.Partial {
		p.table.Metadata.Validation = &join.validation
	}
	return nil
}

// withoutFiles handles a listing that found no data file although commits name some.
func (p *pass) withoutFiles(files *facts.Files) error {
	if files.Partial {
		return nil
	}
	p.sharedState.problems = append(p.sharedState.problems, facts.Problem{
		Source: facts.SourceListing, Code: facts.ProblemNoDataFiles,
		Reason: "there are no data files beside .hoodie; if this is a copy of that folder alone, add --listing-file",
	})
	if m := p.table.Metadata; m != nil && m.Partitions[filesPartition] != (facts.MetadataPartition{}) && !p.switched {
		return p.switchListing(facts.ListedMetadata, "The figures are those of the metadata table's files index.")
	}
	return nil
}

// nestedPartitions returns those of the sorted, marked folders that lie inside another. Hudi lists the table's own folder
// in any case, so a marker there hides nothing.
func nestedPartitions(marked []string) map[string]bool {
	nested := map[string]bool{}
	for _, path := range marked {
		for end := strings.LastIndexByte(path, '/'); end > 0; end = strings.LastIndexByte(path[:end], '/') {
			if _, found := slices.BinarySearch(marked, path[:end]); found {
				nested[path] = true
			}
		}
	}
	return nested
}
