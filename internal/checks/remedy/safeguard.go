package remedy

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/reporter/report"
)

var (
	countRows     = declare("count-rows", Proven)
	checkRows     = declare("check-rows", Proven)
	makeSavepoint = declare("make-savepoint", Proven)
	dropSavepoint = declare("drop-own-savepoint", Proven)
	goBack        = declare("go-back", Proven)
)

// view names the table's rows in a session.
func (t Table) view() string { return t.name() + "_rows" }

// openView is needed again after each change, since a view keeps the files that it first saw.
func (s *session) openView() string {
	return s.sql("create or replace temporary view " + s.view() + " using hudi options (path " + s.sqlPath() + ")")
}

// fingerprint counts the rows, and sums a hash of their keys and ordering values, so that it also changes if an older
// version of a row takes the place of a newer one.
func (s *session) fingerprint() []string {
	columns := sqlColumns(slices.Concat(s.facts.Config.RecordKeyFields(), s.ordering()))
	if len(columns) == 0 {
		columns = []string{"_hoodie_record_key"}
	}
	return []string{
		s.openView(),
		s.query("select count(*) as row_count, sum(hash(" + strings.Join(columns, ", ") + ")) as checksum from " + s.view()),
	}
}

func (s *session) count(more ...string) report.Step {
	action := "Note the number of rows and their checksum."
	if len(more) > 0 {
		action = "Note the number of rows and their checksum, and see what will be done."
	}
	return s.step(countRows, action, append(s.fingerprint(), more...)...)
}

func (s *session) check() report.Step {
	return s.step(checkRows, "Check that both figures are as before.", s.fingerprint()...)
}

// savepoint is the one that a remedy makes for its own safety.
type savepoint struct {
	*session
	instant string // "" for the newest commit at the time, which is then the only savepoint
	exists  bool   // the owner's, which has to stay
}

func (s *session) savepoint() savepoint {
	owned := s.savepoints()
	commits := s.facts.Timeline.Commits()
	if len(owned) == 0 || len(commits) == 0 {
		return savepoint{session: s}
	}
	newest := commits[len(commits)-1].Time
	return savepoint{s, newest, slices.Contains(owned, newest)}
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

func (p savepoint) at(argument string) []string {
	if p.instant == "" {
		return nil
	}
	return []string{argument + " => '" + p.instant + "'"}
}

func (p savepoint) make() report.Step {
	action := "Make a savepoint, which keeps the files of today's rows."
	if p.instant != "" {
		action += " If a write has completed since " + p.instant + ", report again first."
	}
	if p.exists {
		return p.step(makeSavepoint, "The savepoint "+p.instant+" keeps the files of today's rows. If a write has completed since, report again first.",
			p.call("show_savepoints"))
	}
	return p.step(makeSavepoint, action, p.call("create_savepoint", p.at("commit_time")...))
}

func (p savepoint) drop() Steps {
	if p.exists {
		return nil
	}
	drop := p.step(dropSavepoint, "If they are, delete the savepoint, which would hold archival back, and start the writers.",
		p.call("delete_savepoint", p.at("instant_time")...))
	return Steps{warn(drop, "The cleaner may then delete the files from before this remedy.")}
}

func (p savepoint) restore() report.Step {
	back := p.step(goBack, "Or, if they are not, go back to the savepoint.", p.call("rollback_to_savepoint", p.at("instant_time")...))
	if p.exists {
		back.Action = "If they are not, go back to the savepoint."
	}
	return warn(back, "This undoes every write since the savepoint.")
}

// guarded puts a savepoint and a count before a step that deletes or rewrites files but changes no row, and a check after it.
func (s *session) guarded(change report.Step) Steps {
	p := s.savepoint()
	return s.around(append(Steps{s.count(), p.make(), change, s.check()}, p.drop()...)...)
}
