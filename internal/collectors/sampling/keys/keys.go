// Package keys samples a table's record keys from the footers and the key column of some of its live base files.
// No key leaves it: only counts and shapes do.
package keys

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/collectors/sampling"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/parquet"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

const concurrency = 16

// keyFormat is how a table makes its keys.
type keyFormat struct {
	Fields     []string // the record key fields; none if keys are generated
	MetaFields bool     // rows carry _hoodie_record_key
	Complex    bool     // the key generator is the complex one

	Marker string      // the column that marks deletes, if there is one
	Turn   *facts.Turn // the upserts whose keys may have another form
}

// sample reads the first keys of each file, which in small files is all of them. A file that cannot be read is
// reported in the result: the only error is the end of ctx.
func sample(ctx context.Context, in sampling.Input, table keyFormat) (facts.Keys, error) {
	result := facts.Keys{Composite: len(table.Fields) > 1}
	var files []*sampledFile
	for _, partition := range in.Partitions {
		for _, file := range partition.Files {
			if reason := table.skipReason(file); reason == "" {
				files = append(files, &sampledFile{File: file, partition: partition.Path, table: &table})
			} else if result.Skipped == nil {
				result.Skipped = map[safe.Text]int{reason: 1}
			} else {
				result.Skipped[reason]++
			}
		}
	}
	slices.SortFunc(files, func(a, b *sampledFile) int {
		return cmp.Or(strings.Compare(a.partition, b.partition), strings.Compare(a.Instant, b.Instant), strings.Compare(a.Path, b.Path))
	})

	each(ctx, files, concurrency, func(f *sampledFile) { f.err = f.open(ctx, in.Store) })
	rows := share(files, in.Budget)
	each(ctx, files, concurrency/2, func(f *sampledFile) {
		if f.err == nil {
			f.err = f.read(ctx)
		}
	})

	var read []*sampledFile
	whole := int64(0)
	for _, f := range files {
		if f.err != nil {
			clear(f.rows)
			addProblem(&result, f)
			continue
		}
		if len(read) == 0 || read[len(read)-1].partition != f.partition {
			result.Partitions++
		}
		read = append(read, f)
		if f.whole {
			whole++
		}
	}
	result.Files, result.Complete = len(read), whole > 0 && whole == in.LiveFiles
	profile(&result, read, &table)
	order(&result, read)
	result.Marked = countMarked(ctx, read, table.Marker)
	if table.Turn != nil {
		result.Form = compareForms(ctx, read, table.Turn.Run)
	}
	result.Duplicates = findDuplicates(ctx, in.Store, files, rows)
	if err := storage.Stopped(ctx, "read", ""); err != nil {
		return facts.Keys{}, err
	}
	return result, nil
}

func (t *keyFormat) skipReason(f sampling.File) safe.Text {
	if !t.MetaFields && len(t.Fields) == 0 {
		return "the table has neither meta fields nor key fields"
	}
	if format, ok := map[string]safe.Text{".orc": "ORC", ".lance": "Lance", ".hfile": "HFile"}[path.Ext(f.Path)]; ok {
		return format + " base files are not supported"
	}
	return ""
}

func addProblem(result *facts.Keys, f *sampledFile) {
	problem := facts.KeyFileProblem{File: f.identity(), Reason: safe.ErrorText(f.err)}
	if _, damaged := errors.AsType[parquet.Damage](f.err); damaged {
		result.Damaged = append(result.Damaged, problem)
	} else {
		result.Unread = append(result.Unread, problem)
	}
}

func each[T any](ctx context.Context, items []T, limit int, do func(T)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error {
			if ctx.Err() == nil {
				do(item)
			}
			return nil
		})
	}
	_ = group.Wait() // do returns no error
}

// share divides the budgets evenly, passing on what small files leave, and returns the rows that the files will fill.
func share(files []*sampledFile, budget sampling.Budget) []row {
	bySize := slices.SortedStableFunc(slices.Values(files), func(a, b *sampledFile) int { return cmp.Compare(a.stored, b.stored) })
	allowed, total := map[*sampledFile]int64{}, int64(0)
	for i, f := range bySize {
		allowed[f] = min(f.stored, (budget.Rows-total)/int64(len(files)-i))
		total += allowed[f]
	}
	rows := make([]row, total)
	start := int64(0)
	for _, f := range files {
		f.first, f.rows = uint32(start), rows[start:start+allowed[f]]
		f.byteBudget = 1<<16 + budget.Bytes*allowed[f]/max(total, 1)
		start += allowed[f]
	}
	return rows
}
