package failures

import (
	"cmp"
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// Entry is one failure that people meet: how to tell it, why it happens, and what cures it.
//
// Cause, Cure, Options and Warning are templates. "{column}" stands for what a sign or Explain put into that slot, and a part
// between "[[" and "]]" is left out unless all its slots are filled. Outside such a part, a slot must be in every sign, or be
// filled by Confirm. The entry must hold with no table and no options, and on a bundle's masked messages.
type Entry struct {
	ID string
	// Signs tell the failure. Any one of them will do.
	Signs []Sign
	// Confirm, if set, must also hold. It asks the table or the options, and may fill slots.
	Confirm func(*Scene) bool
	// General marks an exception that has many causes, or that only wraps another. Any other entry wins over it.
	General bool
	// Outage marks an entry about a refusal of the store, or a limit of the JVM. Any other gives way to such a cause under it.
	Outage bool

	Cause safe.Text // whole sentences
	Cure  safe.Text
	// Options are the cure's "key=value" pairs. They go where In says, which is the writer's options unless it is set.
	Options []safe.Text
	In      string
	Warning safe.Text // what the cure does to stored rows
	// Explain, if set, fills more slots from the table and the options, or replaces what the scene says.
	Explain func(*Scene)
	// Causes are the findings that can explain it.
	Causes []string

	// Case is the one in testdata/cases in which Hudi threw this and took the cure. Several are separated by spaces.
	Case string
	// Composed stands in for a case that cannot be played: a trace put together from the source of what throws it.
	Composed string

	Area *Area // set by the catalogue
}

// Sign is what a stack trace must show. Each part that is set must hold.
type Sign struct {
	// Class is the end of an exception's name, without its package, and Text is in that same exception's message. In Text,
	// "…" stands for anything, and "{column}" for anything that goes into the slot. slots.go lists the slots.
	Class string
	Text  safe.Text
	// Frame is part of a frame of any exception in the chain, as "KeyGenUtils.getRecordKey".
	Frame string
	// With is in the class or the message of any exception in the chain, and is written as Text is.
	With safe.Text
	// Kind is for a failure that the readers tell by more than one text, as they do a lost executor.
	Kind facts.FailureKind
	// Doing is the work that must have thrown.
	Doing facts.FailedWork
}

// Area is a group of entries, with its heading in the docs.
type Area struct {
	Title string
	// Doing is the work to which its failures belong where a trace is too short to say.
	Doing facts.FailedWork
}

var entries []*Entry

// catalogue adds an area's entries. Its file calls this in a package-level declaration.
func catalogue(area Area, more []Entry) []Entry { //nolint:unparam // a declaration needs a value
	for i := range more {
		more[i].Area = &area
		entries = append(entries, &more[i])
	}
	return more
}

// Entries returns the catalogue, by area.
func Entries() []*Entry {
	return slices.SortedStableFunc(slices.Values(entries), func(a, b *Entry) int { return cmp.Compare(a.Area.Title, b.Area.Title) })
}
