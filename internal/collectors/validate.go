package collectors

import (
	"context"
	"errors"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

// indexedFiles is the live files by the metadata table's index: sizes by name, by partition.
type indexedFiles map[string]map[string]int64

// liveInIndex reads the live files from the metadata table's index.
func (p *pass) liveInIndex(ctx context.Context) (indexedFiles, error) {
	indexed := indexedFiles{}
	var buffer fileBuffer
	return indexed, p.readIndex(ctx, func(partition string, files []storage.File) error {
		live := map[string]int64{}
		for g := range p.view.Groups(buffer.parse(files, nil), p.recorded.groupsOf(partition, p.view)) {
			for _, f := range g.Files {
				if f.Class.Live() {
					live[strings.Clone(f.Name)] = f.Size
				}
			}
		}
		indexed[strings.Clone(partition)] = live
		return nil
	})
}

// loadIndex returns nil if there is nothing to compare storage with.
func (p *pass) loadIndex(ctx context.Context) indexedFiles {
	indexed, err := p.liveInIndex(ctx)
	switch {
	case err == nil:
		return indexed
	case errors.Is(err, errNoIndex):
		p.note("There is no metadata table with a files index to validate.")
	default:
		p.problems.add(facts.SourceMetadata, hudi.MetadataTable, err)
	}
	return nil
}

// compareWithIndex takes the group's files off the list of the index's live files, and records where the two differ.
func (p *partitionJoin) compareWithIndex(g *hudi.FileGroup, entry *groupEntry, indexed map[string]int64) {
	lostBase := entry.Base.Name != "" && (g.Base == nil || g.Base.Instant < entry.Base.By)
	for _, f := range g.Files {
		size, known := indexed[f.Name]
		delete(indexed, f.Name)
		if !f.Class.Live() {
			continue
		}
		p.compared++
		switch {
		case known && (f.Kind == hudi.LogFile || size == f.Size): // logs grow where storage can append
		case known && entry.Base.Name == f.Name && entry.Base.Size == size: // the file is at fault, not the index
		case known:
			p.differ(&p.validation.OtherSize, f.Name)
		case lostBase: // an older slice shows through a missing file
		case p.rules.pending[f.Instant] && p.view.NamesCommit(f), p.rules.undone[f.Instant]:
		case p.view.NamesCommit(f) || entry.namedBy(f.Name) != "": // an old-style log may be a failed write's
			p.differ(&p.validation.OnlyStored, f.Name)
		}
	}
}

func (p *partitionJoin) findOnlyIndexed(indexed map[string]int64) {
	for name := range indexed {
		p.differ(&p.validation.OnlyIndexed, name)
	}
	clear(indexed)
}

func (p *partitionJoin) differ(examples *facts.Examples, name string) {
	p.record(func(*facts.Files) { examples.Add(p.path(name)) })
}
