package facts

import (
	"math/bits"
	"slices"
	"sort"
	"strings"
)

// MaxExamples is how many items a Top or Examples keeps.
const MaxExamples = 10

// Top counts items and keeps the first few by some order, so that the result does not depend on when each came.
type Top[T any] struct {
	Count int64
	Items []T
}

// Add counts an item, and keeps it if it is among the first by compare.
func (t *Top[T]) Add(item T, compare func(a, b T) int) {
	t.Count++
	t.Items = keepFirst(t.Items, item, compare)
}

// Add counts a path, and keeps it if it is among the first.
func (e *Examples) Add(path string) {
	e.Count++
	e.Paths = keepFirst(e.Paths, path, strings.Compare)
}

func keepFirst[T any](items []T, item T, compare func(a, b T) int) []T {
	at, _ := slices.BinarySearchFunc(items, item, compare)
	items = slices.Insert(items, at, item)
	return items[:min(len(items), MaxExamples)]
}

// Histogram is a distribution of sizes in constant memory. Each power of two is cut into 128 buckets, and a bucket
// remembers its largest size. So a percentile is always the size of a real file, and within 1% of the exact one.
type Histogram struct {
	octaves [64]*[histogramSteps]bucket
	Usage
	Min int64
}

const (
	histogramBits  = 7
	histogramSteps = 1 << histogramBits
)

type bucket struct {
	Usage
	largest int64
}

// Add counts one size.
func (h *Histogram) Add(size int64) {
	size = max(size, 0)
	octave := bits.Len64(uint64(size))
	if h.octaves[octave] == nil {
		h.octaves[octave] = new([histogramSteps]bucket)
	}
	b := &h.octaves[octave][size>>max(0, octave-1-histogramBits)%histogramSteps]
	b.Count(size)
	b.largest = max(b.largest, size)
	h.Count(size)
	if h.Files == 1 || size < h.Min {
		h.Min = size
	}
}

// Buckets yields what each used bucket holds, with its largest size, smallest first.
func (h *Histogram) Buckets(yield func(largest int64, held Usage) bool) {
	for _, octave := range h.octaves {
		if octave == nil {
			continue
		}
		for _, b := range octave {
			if b.Files > 0 && !yield(b.largest, b.Usage) {
				return
			}
		}
	}
}

// Percentile returns the size at or under which the given percentage of the files are.
func (h *Histogram) Percentile(percent int64) int64 {
	rank := (h.Files*percent + 99) / 100
	for largest, held := range h.Buckets {
		rank -= held.Files
		if rank <= 0 {
			return largest
		}
	}
	return 0
}

// Largest returns the n partitions with the most of something, most first. Further measures break ties, and those that
// tie in all keep their order.
func Largest(partitions []Partition, n int, measures ...func(*Partition) int64) []*Partition {
	var top []*Partition
	for i := range partitions {
		hasHeartbeat := func(j int) bool {
			for _, measure := range measures {
				if own, other := measure(&partitions[i]), measure(top[j]); own != other {
					return own > other
				}
			}
			return false
		}
		if at := sort.Search(len(top), hasHeartbeat); at < n {
			top = slices.Insert(top, at, &partitions[i])
			top = top[:min(len(top), n)]
		}
	}
	return top
}

// Peaks names the partitions with the most live bytes and the most live files.
type Peaks struct {
	Bytes string `json:"bytes" privacy:"partition"`
	Files string `json:"files" privacy:"partition"`
}

// Peaks returns those two partitions, or nil if there is none. A tie goes to TiesGoTo, or else to the first by name.
func (f *Files) Peaks() (bytes, files *Partition) {
	peak := func(measure func(*Partition) int64, favoured string) (best *Partition) {
		for i := range f.Partitions {
			if p := &f.Partitions[i]; best == nil || measure(p) > measure(best) || measure(p) == measure(best) && p.Name == favoured {
				best = p
			}
		}
		return best
	}
	return peak((*Partition).Bytes, f.TiesGoTo.Bytes), peak((*Partition).Files, f.TiesGoTo.Files)
}
