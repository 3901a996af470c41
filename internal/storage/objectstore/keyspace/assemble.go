package keyspace

import (
	"iter"
	"strings"

	"hudidoctor/internal/storage"
)

// assembler keeps the files of a folder until no span can add to it.
//
// A folder that a pending span overlaps either has one of the span's bounds inside it, or lies wholly within the span
// and so has no files yet. So each span holds the folders around its two bounds, and a folder that none holds is whole.
type assembler map[string]*openFolder

type openFolder struct {
	holds int
	files []storage.File
}

// batch is all the files of one folder.
type batch struct {
	folder string
	files  []storage.File
}

// advance replaces a span by its sorted objects and the spans that follow from it, and returns the folders that this
// makes whole. It takes over the memory of objects.
func (a assembler) advance(done span, objects []storage.File, next []span) []batch {
	for _, s := range next {
		a.hold(s)
	}
	var whole []batch
	var seen map[string]int // index in whole, of folders whose files may go on after a sub-folder's
	for len(objects) > 0 {
		folder, n := folderOf(objects[0].Name), 1
		for n < len(objects) && isDirectlyIn(folder, objects[n].Name) {
			n++
		}
		files := toFiles(folder, objects[:n:n])
		objects = objects[n:]
		if open := a[folder]; open != nil {
			open.files = append(open.files, files...)
		} else if i, ok := seen[folder]; ok {
			whole[i].files = append(whole[i].files, files...)
		} else if len(files) > 0 {
			if len(objects) > 0 && strings.HasPrefix(objects[0].Name, folder) {
				if seen == nil {
					seen = map[string]int{}
				}
				seen[folder] = len(whole)
			}
			whole = append(whole, batch{folder, files})
		}
	}
	for folder := range around(done) {
		open := a[folder]
		open.holds--
		if open.holds > 0 {
			continue
		}
		delete(a, folder)
		if len(open.files) > 0 {
			whole = append(whole, batch{folder, open.files})
		}
	}
	return whole
}

func (a assembler) hold(s span) {
	for folder := range around(s) {
		open := a[folder]
		if open == nil {
			open = &openFolder{}
			a[strings.Clone(folder)] = open
		}
		open.holds++
	}
}

// around yields the folders that each bound of a span is in.
func around(s span) iter.Seq[string] {
	after := s.after
	if passed, ok := strings.CutSuffix(after, top); ok {
		after = parentOf(passed)
	}
	return func(yield func(string) bool) {
		for _, bound := range [...]string{after, s.upTo} {
			for folder := folderOf(bound); ; folder = parentOf(folder) {
				if !yield(folder) {
					return
				}
				if folder == "" {
					break
				}
			}
		}
	}
}

func isDirectlyIn(folder, key string) bool {
	name, ok := strings.CutPrefix(key, folder)
	return ok && strings.IndexByte(name, '/') < 0
}
