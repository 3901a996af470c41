package narrate

import (
	"cmp"

	"hudidoctor/internal/facts/story"
	"hudidoctor/internal/format/human"
	"hudidoctor/reporter/report"
)

func fileAnswer(f *story.File) string {
	switch successor := cmp.Or(event(f.SupersededBy), "a later commit"); f.State {
	case story.Live:
		if len(f.WrittenBy) == 0 {
			return "This log is in its group's live slice, but no commit names it, as when a rollback or an unfinished write made it. " +
				"Readers open it, and skip the blocks of uncommitted writes."
		}
		return "This file is live: a snapshot query reads it."
	case story.Superseded:
		return "This file is not live: " + successor + " wrote a newer slice of its group. It stays until a clean removes it."
	case story.Replaced:
		return "This file is not live: " + successor + " replaced its group. It stays until a clean removes it."
	case story.Uncommitted:
		return "This file is not live: no completed commit has it. Its write is running or has failed, or a retried task left it."
	case story.RolledBack:
		return "This file is on storage, but its rows are not read: " + event(f.UndoneBy) + " undid its write."
	case story.ChangeData:
		return "This file holds change data, which only a query for changes reads."
	case story.Removed:
		return "This file is gone: " + event(f.RemovedBy) + " removed it" + labelled(", after it was superseded by ", event(f.SupersededBy)) + "."
	case story.Missing:
		return "This file is missing: a commit wrote it, and the timeline has nothing that removed it or took its place."
	case story.Gone:
		return "This file is gone, and no snapshot query needs it. The timeline does not say what removed it."
	}
	return "Whether this file is on storage could not be told."
}

func (p page) file(f *story.File) {
	p.Blank()
	p.line("file", f.Path)
	p.line("state", string(f.State))
	p.line("kind", f.Kind)
	if f.Bytes > 0 {
		p.line("size", human.Bytes(f.Bytes))
	}
	p.line("file group", f.FileID+labelled(" in ", f.Partition))
	p.line("written by", events(f.WrittenBy))
	if f.Rows != nil {
		p.line("rows", human.Count(*f.Rows)+"; "+counts(f.Counts))
	}
	p.line("superseded by", event(f.SupersededBy))
	p.line("undone by", event(f.UndoneBy))
	p.line("removed by", event(f.RemovedBy))
	if f.State != story.Unknown {
		p.line("live in group", cmp.Or(few(f.LiveFiles), "no file"))
	}
}

func counts(c *report.Counts) string {
	if c == nil {
		return ""
	}
	text := human.Plural(c.Inserts, "insert") + ", " + human.Plural(c.Updates, "update") + ", " + human.Plural(c.Deletes, "delete")
	if c.Errors > 0 {
		text += ", " + human.Plural(c.Errors, "error")
	}
	return text
}
