package failures

import (
	"cmp"
	"strings"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

// Scene is one failure with all that is known around it, and what is said of it. Any part of the table may be missing.
type Scene struct {
	Table   check.Table
	Failure *facts.Failure
	Entry   *Entry           // nil if none fits
	Link    *facts.Exception // the one that showed the sign

	// Explain is given these as the entry has them, and may change them. They are templates still.
	Cause, Cure, Warning safe.Text
	Options              []safe.Text
	In                   string
	Causes               []string

	Steps       check.Steps // if set, they take the place of Cure and Options
	Otherwise   check.Steps // they come after the cure
	Consequence safe.Text   // if set, it takes the place of what the timeline says of the rows
	Evidence    check.Evidence
	Untried     bool // no case has taken this cure, though the entry has one
	Guess       bool // the cause is only likely

	slots   map[string]slot
	forRows bool // it stands for what was logged of single rows, of which one can spoil the file for the next
}

// explain matches a failure, and leaves the scene with its cause and its steps written out.
func explain(t check.Table, f *facts.Failure) *Scene {
	s := match(t, f)
	s.Evidence = check.Evidence{}
	e := s.Entry
	if e == nil {
		explainByKind(s)
		return s
	}
	s.Cause, s.Cure, s.Warning, s.Options, s.In, s.Causes = e.Cause, e.Cure, e.Warning, e.Options, e.In, e.Causes
	if e.Explain != nil {
		e.Explain(s)
	}
	s.Cause = s.Fill(s.Cause)
	if s.Steps == nil {
		s.Steps = check.Steps{remedy.Cure(s.taken(), s.Fill(s.Cure), s.Fill(s.Warning), s.In, measure.Each(s.Options, s.Fill)...)}
	}
	s.Steps = append(s.Steps, s.Otherwise...)
	return s
}

// Slot returns what a slot holds as it came, or "".
func (s *Scene) Slot(name string) string { return s.slots[name].raw }

// Set fills a slot, declared as its name says, or empties it.
func (s *Scene) Set(name, value string) {
	s.slots[name] = slot{}
	if value != "" {
		s.slots[name] = slot{value, slotKinds[strings.TrimRight(name, "0123456789")].declare(value)}
	}
}

// Put fills a slot with text that is declared already.
func (s *Scene) Put(name string, text safe.Text) { s.slots[name] = slot{text.Unmasked(), text} }

// Fill writes a template with the scene's slots.
func (s *Scene) Fill(template safe.Text) safe.Text {
	return Fill(template, func(name string) safe.Text { return s.slots[name].text })
}

// Says reports whether a class or a message of the chain has a text that is written as a sign's, and fills its slots if so.
func (s *Scene) Says(pattern safe.Text) bool {
	parts, found := locateInChain(pattern, s.Failure)
	for _, p := range parts {
		s.slots[p.slot] = take(p.slot, p.text)
	}
	return found
}

// Through reports whether any frame of the chain has the text.
func (s *Scene) Through(frame string) bool { return passesThrough(s.Failure, frame) }

// Option returns the first of the keys that the job sets, with its value, or else the first key and "".
func (s *Scene) Option(keys ...string) (key, value string) {
	for _, key := range keys {
		if value, given := app.Conf(s.Table, key); given {
			return key, value
		}
	}
	return keys[0], ""
}

// Value is Option for the value alone.
func (s *Scene) Value(keys ...string) string {
	_, value := s.Option(keys...)
	return value
}

// Stored returns the first of the keys that hoodie.properties has, or "".
func (s *Scene) Stored(keys ...string) string {
	value, _ := facts.Writer{Config: s.Table.Config}.Get(keys...)
	return value
}

// Columns returns the table's columns by its newest commit that has a schema, or nil.
func (s *Scene) Columns() []hudi.Column {
	writes := s.Table.Writes()
	for i := range writes {
		a := writes[len(writes)-1-i]
		if columns, ok := hudi.Columns(a.Write.Schema); ok && !a.Does("DELETE", "DELETE_PARTITION") {
			return columns
		}
	}
	return nil
}

// File returns the first of the table's files that the trace names, or nil.
func (s *Scene) File() *facts.TracedFile {
	if len(s.Failure.Files) == 0 {
		return nil
	}
	return &s.Failure.Files[0]
}

// doing returns the work that failed. Where the trace is too short to say, the entry's area does.
func (s *Scene) doing() facts.FailedWork {
	f := s.Failure
	switch {
	case f.Doing == facts.DoingSync, f.Doing == facts.DoingService && f.Rows == facts.RowsCommitted:
		return f.Doing
	case s.Entry != nil && s.Entry.Area.Doing == facts.DoingStatement && f.Instant == "" && f.Doing != facts.DoingWrite:
		return facts.DoingStatement // it was refused before it could write
	case f.EndedWrite, f.Origin == facts.OriginFlink && f.Doing != facts.DoingRead:
		return facts.DoingWrite
	case f.Doing != "" && f.Doing != facts.DoingOther && f.Doing != facts.DoingBatch:
		return f.Doing
	case s.Entry != nil:
		return cmp.Or(s.Entry.Area.Doing, facts.DoingOther)
	}
	return facts.DoingOther
}
