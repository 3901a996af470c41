package remedy

import (
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var (
	countRows     = declare("count-rows", Proven)
	checkRows     = declare("check-rows", Proven)
	makeSavepoint = declare("make-savepoint", Proven)
	dropSavepoint = declare("drop-own-savepoint", Proven)
	goBack        = declare("go-back", Proven)
)

// view names the table's rows in a session.
func (t Table) view() safe.Text { return t.name() + "_rows" }

// openView is needed again after each change, since a view keeps the files that it first saw.
func (s *session) openView() safe.Text {
	return s.sql("create or replace temporary view " + s.view() + " using hudi options (path " + s.sqlPath() + ")")
}

// fingerprint counts the rows, and sums a hash of their keys and ordering values, so that it also changes if an older
// version of a row takes the place of a newer one.
func (s *session) fingerprint() []safe.Text {
	columns := sqlColumns(slices.Concat(s.facts.Config.RecordKeyFields(), s.ordering()))
	if len(columns) == 0 {
		columns = []safe.Text{"_hoodie_record_key"}
	}
	return []safe.Text{
		s.openView(),
		s.query("select count(*) as row_count, sum(hash(" + safe.Join(columns, ", ") + ")) as checksum from " + s.view()),
	}
}

func (s *session) count(more ...safe.Text) Step {
	action := safe.Text("Note the number of rows and their checksum.")
	if len(more) > 0 {
		action = "Note the number of rows and their checksum, and see what will be done."
	}
	return s.step(countRows, action, append(s.fingerprint(), more...)...)
}

func (s *session) check() Step {
	return s.step(checkRows, "Check that both figures are as before.", s.fingerprint()...)
}

// savepoint is the one that a remedy makes for its own safety. Without an instant, Hudi makes it at the newest commit, and
// takes the newest savepoint to go back to or to delete. If making it fails, that would be one of the owner's. PySpark can
// make each later step depend on the result. SQL cannot, so there it has an instant if the owner has any savepoint.
type savepoint struct {
	*session
	instant safe.Text
	exists  bool // it is the owner's, and has to stay
}

func (s *session) savepoint() savepoint {
	owned := s.savepoints()
	commits := s.facts.Timeline.Commits()
	if len(owned) == 0 || len(commits) == 0 {
		return savepoint{session: s}
	}
	newest := commits[len(commits)-1].Time
	if exists := slices.Contains(owned, newest); exists || !s.python {
		return savepoint{s, safe.Instant(newest), exists}
	}
	return savepoint{session: s}
}

// needs starts a line that must not run unless the savepoint was made.
func (p savepoint) needs() safe.Text {
	if p.python && !p.exists {
		return "assert saved; "
	}
	return ""
}

// savepoints returns the instants of the table's savepoints, oldest first.
func (t Table) savepoints() (instants []string) {
	for _, a := range t.facts.Timeline.Completed(facts.KindSavepoint) {
		if !a.Archived {
			instants = append(instants, a.Time)
		}
	}
	return instants
}

func (p savepoint) at(argument safe.Text) []safe.Text {
	if p.instant == "" {
		return nil
	}
	return []safe.Text{argument + " => '" + p.instant + "'"}
}

func (p savepoint) make() Step {
	action := safe.Text("Make a savepoint, which keeps the files of today's rows.")
	switch {
	case p.exists:
		return p.step(
			makeSavepoint,
			"The savepoint "+p.instant+" keeps the files of today's rows. If a write has completed since, report again first.",
			p.call("show_savepoints"),
		)
	case p.python:
		return p.step(
			makeSavepoint,
			action,
			"saved = False",
			"saved = "+p.sql("call create_savepoint(path => "+p.sqlPath()+")")+".first()[0]; assert saved",
		)
	case p.instant != "":
		action += " If a write has completed since " + p.instant + ", report again first."
	}
	return p.step(makeSavepoint, action+" Go on only if this gives true.", p.call("create_savepoint", p.at("commit_time")...))
}

func (p savepoint) drop() Steps {
	if p.exists {
		return nil
	}
	drop := p.step(dropSavepoint, "If they are, delete the savepoint, which would hold archival back, and start the writers.",
		p.needs()+p.call("delete_savepoint", p.at("instant_time")...))
	return Steps{warn(drop, "The cleaner may then delete the files from before this remedy.")}
}

// restore is not offered for the owner's savepoint, after which the writers may have gone on.
func (p savepoint) restore() Steps {
	if p.exists {
		return nil
	}
	back := p.step(goBack, "Or, if they are not, go back to the savepoint, and then delete it.", p.needs()+p.call("rollback_to_savepoint"))
	return Steps{warn(back, "This undoes every write since the savepoint.")}
}

// guarded puts a savepoint and a count before a step that deletes or rewrites files but changes no row, and a check after it.
func (s *session) guarded(change Step) Steps {
	p := s.savepoint()
	return s.around(append(Steps{s.count(), p.make(), change, s.check()}, p.drop()...)...)
}
