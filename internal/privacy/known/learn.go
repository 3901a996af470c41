package known

import (
	"slices"
	"strings"

	"hudidoctor/internal/format/text"
)

// Where a template has one of these, something is printed.
const (
	AnyValue = "\x01"
	IntValue = "\x02"
)

// minClauseWords is more than a whole constant needs, since a part of one is likelier to be user data.
const minClauseWords = 3

var (
	clauseEnd = text.Pattern(`[.,;:!?]\s|\n|[()\[\]{}]`)
	twoWords  = text.Pattern(`\pL\pL.*\s.*\pL\pL`)
	// properName matches what is as likely to be a place or a person, as "New York" and "Jane Doe" are.
	properName = text.Pattern(`^\p{Lu}\p{Ll}+ \p{Lu}\p{Ll}+$`)
	bareWord   = text.Pattern(`^[\w.$/-]*$`)
	piece      = text.Pattern(`[^` + AnyValue + IntValue + `]+[` + AnyValue + IntValue + `]?`)
)

// unit is a run, or a word that counts only beside its neighbour.
type unit struct {
	hash  Hash
	isRun bool
}

// Learn returns the entries by which Find knows the text of one method, given its string constants in order.
func Learn(templates []string) []Hash {
	var entries []Hash
	var units []unit
	for _, template := range templates {
		if bareWord().MatchString(template) { // a name or a key, and no part of a sentence
			continue
		}
		for _, text := range piece().FindAllString(template, -1) {
			found := learnPiece(strings.TrimRight(text, AnyValue+IntValue), &entries)
			if len(found) > 0 && strings.HasSuffix(text, IntValue) {
				entries = append(entries, beforeInt.start().join(found[len(found)-1].hash))
			}
			units = append(units, found...)
		}
	}
	for i := 1; i < len(units); i++ {
		if a, b := units[i-1], units[i]; !a.isRun || !b.isRun {
			entries = append(entries, pair(a.hash, b.hash))
		}
	}
	return entries
}

func pair(first, second Hash) Hash { return neighbours.start().join(first).join(second) }

// learnPiece adds the entries for the text between two values, and returns its units.
func learnPiece(text string, entries *[]Hash) (units []unit) {
	all := words(text)
	if len(all) == 0 {
		return nil
	}
	for _, word := range all {
		if isLabel(text, word) {
			*entries = append(*entries, label.Hash(text[word.Start:word.End]))
		}
	}
	whole := text[all[0].Start:all[len(all)-1].End]
	if !twoWords().MatchString(strings.ReplaceAll(whole, "\n", " ")) || properName().MatchString(text) {
		for _, word := range all[:min(len(all), 4)] {
			units = append(units, unit{hash: runHash(text[word.Start:word.End])})
		}
		return units
	}
	for _, clause := range clauses(text) {
		*entries = append(*entries, runHash(clause))
		units = append(units, unit{runHash(clause), true})
	}
	if len(all) <= maxRunWords {
		*entries = append(*entries, runHash(whole))
		units = []unit{{runHash(whole), true}}
	}
	return units
}

func clauses(text string) (found []string) {
	for _, clause := range clauseEnd().Split(text, -1) {
		for some := range slices.Chunk(words(clause), maxRunWords) {
			if len(some) >= minClauseWords && twoWords().MatchString(clause[some[0].Start:some[len(some)-1].End]) {
				found = append(found, clause[some[0].Start:some[len(some)-1].End])
			}
		}
	}
	return found
}
