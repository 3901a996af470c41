package standin

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
	"strings"

	"github.com/google/btree"
)

// A stand-in that keeps order is "part_", a letter for its level, and a fraction in base 32, which is chosen between those
// of the values before and after it. It depends on nothing else of the value. A function of the value alone would be
// simpler, but one that keeps order gives away about where the value lies: its first letters, or its year.
//
// The fraction has one block of digits, and another only where two neighbours leave no room between them.
const (
	orderedPrefix = "part_"
	sortedDigits  = "234567abcdefghijklmnopqrstuvwxyz"
	blockDigits   = length - 1
	blockSize     = 1 << (5 * blockDigits)
	levelLetters  = "abcdefghijklmnopqrstuvwxyz"
)

// level is the values of one level of the partition paths.
type level struct {
	values *btree.BTreeG[*placed]
	count  int32
	prefix string // of its stand-ins
	sought placed // what the tree is asked for
}

// placed is kept small, since a table can have a million values.
type placed struct {
	text    string // the fraction, and then the value
	digits  int32  // of the fraction
	arrival int32  // among the values of this run, from 1; 0 for one of an earlier run
	// streak is how many values have come in ascending order, or below 0 in descending order, up to this one.
	streak int32
	// below and above are, for a value of an earlier run, how many bits the distance to each neighbour has.
	below, above int8
	unsaved      bool
}

func place(fraction, value string) *placed {
	return &placed{text: fraction + value, digits: int32(len(fraction))}
}

func (p *placed) fraction() string { return p.text[:p.digits] }
func (p *placed) value() string    { return p.text[p.digits:] }

// InOrder returns the stand-in for a value at a level, from 0, of a partition path. Those of one level sort as their
// values do.
func (n *Names) InOrder(depth int, value string) string {
	n.Recall()
	depth = min(depth, len(levelLetters)-1)
	n.mu.Lock()
	defer n.mu.Unlock()
	l := n.levels[depth]
	l.sought.text = value
	defer func() { l.sought.text = "" }() // it may be part of a large file
	var none placed
	before, after := &none, &none
	l.values.DescendLessOrEqual(&l.sought, func(p *placed) bool { before = p; return false })
	if before.digits > 0 && before.value() == value {
		if before.arrival == 0 { // it may be in the other of the two maps
			before.unsaved = true
		}
		return l.prefix + before.fraction()
	}
	l.values.AscendGreaterOrEqual(&l.sought, func(p *placed) bool { after = p; return false })
	l.count++
	streak := l.streak(before, after)
	chance := float64(binary.BigEndian.Uint64(n.Sum("order", value))>>11) / (1 << 53)
	// Each value of a streak takes a smaller share of the room that is left, so that a million of them fit.
	share := (0.75 + chance/2) / float64(1+max(streak, -streak))
	if streak < 0 {
		share = 1 - share
	}
	p := place(between(before.fraction(), after.fraction(), share), value)
	p.arrival, p.streak, p.unsaved = l.count, streak, true
	l.values.ReplaceOrInsert(p)
	return l.prefix + p.fraction()
}

// streak assumes that a new value continues from the neighbour that came last. Between values of earlier runs, it assumes
// the next of a long series, such as that of the days, which grows from the side where the values lie closer.
func (l *level) streak(before, after *placed) int32 {
	switch {
	case before.arrival > after.arrival:
		return max(before.streak, 0) + 1
	case after.arrival > before.arrival:
		return min(after.streak, 0) - 1
	case before.digits == 0 || after.digits > 0 && after.above < before.below:
		return -l.count
	}
	return l.count
}

// between returns a fraction that lies about the given share of the way from low to high. An empty one is unbounded.
func between(low, high string, share float64) string {
	from, to := block(low), uint64(blockSize)
	if high != "" {
		to = block(high)
	}
	if to-from > 1 {
		return spell(from + min(max(uint64(share*float64(to-from)), 1), to-from-1))
	}
	if to != from {
		high = ""
	}
	return spell(from) + between(low[min(blockDigits, len(low)):], high[min(blockDigits, len(high)):], share)
}

func block(fraction string) (n uint64) {
	for i := range min(blockDigits, len(fraction)) {
		n = n<<5 | uint64(strings.IndexByte(sortedDigits, fraction[i]))
	}
	return n
}

func spell(n uint64) string {
	var digits [blockDigits]byte
	for i := range digits {
		digits[i] = sortedDigits[n>>(5*(blockDigits-1-i))&31]
	}
	return string(digits[:])
}

// isOrdered reports whether a stand-in has the form that InOrder gives.
func isOrdered(standIn string) bool {
	code, ok := strings.CutPrefix(standIn, orderedPrefix)
	return ok && len(code) > 1 && len(code)%blockDigits == 1 && code[0] >= 'a' && strings.Trim(code, sortedDigits) == "" &&
		block(code[len(code)-blockDigits:]) > 0
}

// Recall reads the stand-ins of earlier runs now, and not when the first value is put in order. That takes several times
// the memory that they need afterwards.
func (n *Names) Recall() { n.recall.Do(n.recallLevels) }

func (n *Names) recallLevels() {
	kept := make([][]*placed, len(levelLetters))
	for standIn, value := range n.kept() {
		if isOrdered(standIn) {
			depth := standIn[len(orderedPrefix)] - 'a'
			kept[depth] = append(kept[depth], place(standIn[len(orderedPrefix)+1:], value))
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for depth, all := range kept {
		all = consistent(all)
		l := &level{count: int32(len(all)), prefix: orderedPrefix + levelLetters[depth:depth+1]}
		l.values = btree.NewG(32, func(a, b *placed) bool { return a.value() < b.value() })
		for i, p := range all {
			p.below, p.above = distance(all, i-1), distance(all, i)
			l.values.ReplaceOrInsert(p)
		}
		n.levels = append(n.levels, l)
	}
}

// distance returns how many bits that from one value to the next has. Beyond the ends it is the most.
func distance(all []*placed, i int) int8 {
	if i < 0 || i+1 == len(all) {
		return 64
	}
	return int8(bits.Len64(block(all[i+1].fraction()) - block(all[i].fraction())))
}

// consistent returns the most of the entries that are in order, by value. The others were made by runs that did not see
// each other, or are the hashes of release 0.1.0. They can still be looked up.
func consistent(all []*placed) []*placed {
	slices.SortFunc(all, func(a, b *placed) int {
		return cmp.Or(strings.Compare(a.value(), b.value()), strings.Compare(b.fraction(), a.fraction())) // so no value is taken twice
	})
	var ends []int // of the best ascending series of each length
	previous := make([]int, len(all))
	for i, p := range all {
		at := sort.Search(len(ends), func(j int) bool { return all[ends[j]].fraction() >= p.fraction() })
		if at > 0 {
			previous[i] = ends[at-1]
		}
		if at == len(ends) {
			ends = append(ends, i)
		}
		ends[at] = i
	}
	series := make([]*placed, len(ends))
	for i := len(ends) - 1; i >= 0; i-- {
		series[i] = all[ends[i]]
		if i > 0 {
			ends[i-1] = previous[ends[i]]
		}
	}
	return series
}
