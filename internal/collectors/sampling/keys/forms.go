package keys

import (
	"context"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/parquet"
	"hudidoctor/internal/hudi"
)

// form is the kinds of character in a key, as a set of bits. Keys of one source share a few forms, whatever their length.
type form uint64

const punctuation = " -_.:,/|#+=@{}()[]\"'"

func formOf(key []byte) (f form) {
	const upper, lower, digit, padded, other, firstMark = 1, 2, 4, 8, 16, 32
	inNumber := false
	for i, c := range key {
		isDigit := '0' <= c && c <= '9'
		switch mark := strings.IndexByte(punctuation, c); {
		case isDigit && c == '0' && !inNumber && i+1 < len(key) && '0' <= key[i+1] && key[i+1] <= '9':
			f |= digit | padded
		case isDigit:
			f |= digit
		case 'A' <= c && c <= 'Z':
			f |= upper
		case 'a' <= c && c <= 'z':
			f |= lower
		case mark >= 0:
			f |= firstMark << mark
		default:
			f |= other
		}
		inNumber = isDigit
	}
	return f
}

type formCount struct {
	rows    int64
	example facts.MaskedKey
}

// eachRow reads two columns side by side, within the file's share of the sample, until either ends or fails.
func (f *sampledFile) eachRow(ctx context.Context, column *parquet.Column, visit func(value, commit []byte)) {
	rows := int64(len(f.rows))
	values := keyReader{columns: []*parquet.Reader{column.Read(rows, f.byteBudget)}}
	commits := keyReader{columns: []*parquet.Reader{f.commits.Read(rows, f.byteBudget)}}
	for n := range rows {
		value, err := values.next()
		if err != nil || n%4096 == 0 && ctx.Err() != nil {
			return
		}
		commit, err := commits.next()
		if err != nil {
			return
		}
		visit(value, commit)
	}
}

// compareForms sets the keys that a run of commits wrote against those from before it. It returns nil without both.
func compareForms(ctx context.Context, files []*sampledFile, run []*facts.Action) *facts.FormChange {
	first, last := run[0].Time, run[len(run)-1].Time
	each(ctx, files, concurrency/2, func(f *sampledFile) {
		if f.commits == nil {
			return
		}
		f.forms = [2]map[form]formCount{{}, {}}
		f.eachRow(ctx, f.columns[0], func(key, commit []byte) {
			side := f.forms[0]
			if string(commit) > last {
				return
			} else if string(commit) >= first {
				side = f.forms[1]
			}
			kind := formOf(key)
			count := side[kind]
			if count.rows == 0 {
				count.example = f.table.mask(string(key))
			}
			count.rows++
			side[kind] = count
		})
	})
	var change facts.FormChange
	var commonest [2]struct {
		rows int64
		form form
	}
	note := func(side int, kind form, count formCount, example *facts.MaskedKey) {
		if best := &commonest[side]; count.rows > best.rows || count.rows == best.rows && kind < best.form {
			best.rows, best.form, *example = count.rows, kind, count.example
		}
	}
	known := map[form]bool{}
	for _, f := range files {
		for kind, count := range f.forms[0] {
			known[kind] = true
			note(0, kind, count, &change.Before)
		}
	}
	for _, f := range files {
		for kind, count := range f.forms[1] {
			change.Rows += count.rows
			if !known[kind] {
				change.InNewForm += count.rows
				note(1, kind, count, &change.After)
			}
		}
	}
	if len(known) == 0 || change.Rows == 0 {
		return nil
	}
	return &change
}

// countTimeForm notes whether a key spells its timestamp as a number or as text.
func (f *sampledFile) countTimeForm(key []byte) {
	field := slices.Index(f.types, "timestamp")
	if field < 0 || f.computed {
		return
	}
	values, _ := f.table.split(string(key))
	switch {
	case len(values) != len(f.types):
	case hudi.Digits(strings.TrimPrefix(values[field], "-")):
		f.times.AsNumber++
	case strings.Contains(values[field], ":"):
		f.times.AsText++
	}
}

// countMarked counts the stored rows that their own column marks as deletes.
func countMarked(ctx context.Context, files []*sampledFile, column string) facts.Marked {
	all, mark := facts.Marked{Column: column}, "D"
	if column == facts.DeletedColumn {
		mark = "true"
	}
	each(ctx, files, concurrency/2, func(f *sampledFile) {
		if f.marker == nil || f.commits == nil {
			return
		}
		f.eachRow(ctx, f.marker, func(value, commit []byte) {
			if !strings.EqualFold(string(value), mark) {
				return
			}
			f.marked.Rows++
			if (f.marked.First == "" || string(commit) < f.marked.First) && hudi.Digits(string(commit)) {
				f.marked.First = string(commit)
			}
		})
	})
	for _, f := range files {
		if len(f.Logs) > 0 {
			all.UnderLogs += f.marked.Rows
		} else {
			all.Rows += f.marked.Rows
		}
		if f.marked.First != "" && (all.First == "" || f.marked.First < all.First) {
			all.First = f.marked.First
		}
	}
	return all
}
