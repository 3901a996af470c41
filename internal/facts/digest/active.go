package digest

import (
	"iter"
	"maps"
	"strings"
	"sync"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

// Stamp tells a file from another of the same name.
type Stamp struct{ Size, Modified int64 }

func stampOf(f storage.File) Stamp { return Stamp{f.Size, f.ModTime.UnixNano()} }

// Active is the digest of the completed instants of the active timeline. Add is safe for concurrent use.
type Active struct {
	Groups  Groups
	Changed bool // since it was decoded

	mu       sync.Mutex
	instants map[string]*activeInstant // by the name of the completed file
	names    []string                  // of partitions
	numbers  map[string]int32          // places in names; nil until the next commit is added
}

type activeInstant struct {
	Summary
	Stamp
	partitions []int32 // places in Active.names
	bytes      []int64 // written to each of them
}

// NewActive returns an empty digest.
func NewActive() *Active {
	return &Active{Groups: Groups{}, instants: map[string]*activeInstant{}}
}

// Add takes a completed action that was read, with its files and the bytes that it wrote to each partition.
func (d *Active) Add(a *facts.Action, files *Files, written map[string]int64) {
	file := a.Files[hudi.Completed]
	i := &activeInstant{Summary: Summarise(a).cacheable(), Stamp: stampOf(file)}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.instants[file.Name] != nil {
		return
	}
	d.setWritten(i, written)
	d.instants[strings.Clone(file.Name)], d.Changed = i, true
	d.Groups.add(a, files, true)
}

func (d *Active) setWritten(i *activeInstant, written map[string]int64) {
	if d.numbers == nil {
		d.numbers = make(map[string]int32, len(d.names))
		for number, name := range d.names {
			d.numbers[name] = int32(number)
		}
	}
	i.partitions, i.bytes = make([]int32, 0, len(written)), make([]int64, 0, len(written))
	for name, bytes := range written {
		number, known := d.numbers[name]
		if !known {
			number = int32(len(d.names))
			d.numbers[name], d.names = number, append(d.names, name)
		}
		i.partitions, i.bytes = append(i.partitions, number), append(i.bytes, bytes)
	}
}

// find returns what the digest has of a completed action, if its file is still the one that was read.
func (d *Active) find(a *facts.Action) *activeInstant {
	file := a.Files[hudi.Completed]
	if i := d.instants[file.Name]; i != nil && i.Stamp == stampOf(file) && i.Began == a.Began && i.Time == a.Time && i.Action == a.Action {
		return i
	}
	return nil
}

// Has reports whether the digest has the content of a completed action.
func (d *Active) Has(a *facts.Action) bool { return d.find(a) != nil }

// Fill gives an action its content, and reports whether the digest has that.
func (d *Active) Fill(a *facts.Action) bool {
	i := d.find(a)
	if i != nil {
		i.Fill(a)
	}
	return i != nil
}

// Touched returns the partitions that a commit wrote to.
func (d *Active) Touched(a *facts.Action) (names []string) {
	if i := d.find(a); i != nil {
		for _, number := range i.partitions {
			names = append(names, d.names[number])
		}
	}
	return names
}

// Written returns the bytes that all the commits wrote, by partition. It frees what only adding needs.
func (d *Active) Written() iter.Seq2[string, int64] {
	d.numbers = nil
	sums := make([]int64, len(d.names))
	for _, i := range d.instants {
		for at, number := range i.partitions {
			sums[number] += i.bytes[at]
		}
	}
	return func(yield func(string, int64) bool) {
		for number, sum := range sums {
			if !yield(d.names[number], sum) {
				return
			}
		}
	}
}

// Fit returns the digest of those of its instants that are on the given timeline. Archival takes the oldest commits,
// which hide nothing of the others. After any other loss, as in a restore, the result is empty.
func (d *Active) Fit(timeline []*facts.Action) *Active {
	kept, oldestKept := map[string]*activeInstant{}, "~"
	for _, a := range timeline {
		if i := d.find(a); i != nil {
			kept[a.Files[hudi.Completed].Name] = i
			if i.Write != nil {
				oldestKept = min(oldestKept, i.Time)
			}
		}
	}
	if len(kept) == len(d.instants) {
		return d
	}
	fitted := NewActive()
	fitted.Changed = true
	for name, i := range d.instants {
		if kept[name] == nil && i.Write != nil && i.Time >= oldestKept {
			return fitted
		}
	}
	for _, i := range kept {
		written := make(map[string]int64, len(i.partitions))
		for at, number := range i.partitions {
			written[d.names[number]] = i.bytes[at]
		}
		fitted.setWritten(i, written)
	}
	for name, p := range d.Groups {
		archived := func(_ uint64, by string) bool { return by < oldestKept }
		maps.DeleteFunc(p.Replaced, archived)
		maps.DeleteFunc(p.Overwritten, archived)
		for id := range p.All() {
			p.dropBefore(id, oldestKept)
		}
		if !p.empty() {
			fitted.Groups[name] = p
		}
	}
	fitted.instants = kept
	return fitted
}
