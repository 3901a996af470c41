package known

import (
	"slices"
	"strings"
	"unicode"
)

// Fixed is a part of a message that a library wrote.
type Fixed struct {
	Span
	Words     int
	BeforeInt bool // the library prints an int next: a count, a position or a version
}

// candidate is a run that was found, or a word that may turn out to lie between two values.
type candidate struct {
	Fixed
	first int // the position of its first word
	hash  Hash
	found bool
}

// maxValueWords is how many words a value may have for the constants on either side to be taken for neighbours.
const maxValueWords = 40

// Find returns the fixed text in a message, by where it starts. The parts may overlap. A part that allowed rejects is
// left out, and does not confirm its neighbour.
//
// Several words are known by themselves. A single one could be user data, so it is known only beside the text that it
// stands beside in the library, as "commits" is in "Failed to rollback /lake/trips commits 20261105". Two such words
// confirm each other if the first opens the sentence, as in "Found long, expecting string".
func Find(message string, allowed func(Fixed) bool) []Fixed {
	all := candidates(message, allowed)
	var queue []int
	for i := range all {
		if all[i].found || all[i].Words == 1 && startsSentence(message, all[i].Span) {
			queue = append(queue, i)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		anchor := &all[queue[0]]
		for _, step := range []int{-1, 1} {
			for i := queue[0] + step; i >= 0 && i < len(all) && gap(anchor, &all[i]) <= maxValueWords; i += step {
				if all[i].Words == 1 && gap(anchor, &all[i]) >= 0 && areNeighbours(anchor, &all[i]) {
					if !all[i].found {
						queue = append(queue, i)
					}
					anchor.found, all[i].found = true, true
					break
				}
			}
		}
	}
	var fixed []Fixed
	for _, c := range all {
		if c.found {
			c.BeforeInt = contains(beforeInt.start().join(c.hash))
			fixed = append(fixed, c.Fixed)
		}
	}
	return fixed
}

// startsSentence reports whether a word opens a message, or one that is quoted after its exception's class.
func startsSentence(message string, word Span) bool {
	return unicode.IsUpper(rune(message[word.Start])) && (word.Start == 0 || strings.HasSuffix(message[:word.Start], ": "))
}

// gap returns how many words lie between two candidates. It is negative if they overlap.
func gap(a, b *candidate) int { return max(b.first-a.first-a.Words, a.first-b.first-b.Words) }

func areNeighbours(a, b *candidate) bool {
	if b.first < a.first {
		a, b = b, a
	}
	return contains(pair(a.hash, b.hash))
}

func candidates(message string, allowed func(Fixed) bool) []candidate {
	var found []candidate
	all := words(message)
	for i, first := range all {
		if i > 0 && joined(message, all[i-1], first) {
			continue
		}
		hash, hashed := run.start(), first.Start
		for n, last := range all[i:min(i+maxRunWords, len(all))] {
			hash, hashed = hash.addSpaced(message[hashed:last.End]), last.End
			if next := i + n + 1; next < len(all) && joined(message, last, all[next]) || n > 0 && !contains(hash) {
				continue
			}
			isKnown := n > 0 || isLabel(message, first) && label.Has(message[first.Start:first.End])
			found = append(found, candidate{Fixed{Span: Span{first.Start, last.End}, Words: n + 1}, i, hash, isKnown})
		}
	}
	return slices.DeleteFunc(found, func(c candidate) bool { return !allowed(c.Fixed) })
}

// joined reports whether two words are parts of one name, path or address.
func joined(message string, a, b Span) bool {
	return b.Start == a.End+1 && strings.ContainsRune("./-@$", rune(message[a.End]))
}
