package remedy

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var (
	showRows         = declare("show-rows", Proven)
	openPastViews    = declare("open-past-views", Proven)
	writeLostRows    = declare("write-lost-rows-back", Proven)
	keepRepeatedKeys = declare("keep-repeated-keys", Proven)
)

const keyAndPartition safe.Text = "_hoodie_partition_path, _hoodie_record_key"

// viewWith opens a view of the table under one reader option. Its name is the table's, with a suffix.
func (s *session) viewWith(suffix, option, value safe.Text) safe.Text {
	return s.sql("create or replace temporary view " + s.name() + suffix + " using hudi options (path " + s.sqlPath() + ", `" + option +
		"` '" + value + "')")
}

// viewsAround opens the views _before and _after of a commit.
func (s *session) viewsAround(previous, commit *facts.Action) []safe.Text {
	return []safe.Text{
		s.viewWith("_before", "as.of.instant", safe.Instant(previous.Time)), s.viewWith("_after", "as.of.instant", safe.Instant(commit.Time)),
	}
}

// show is a step that only reads. Each such query goes by the meta fields, so there is none for a table without them.
func (t Table) show(action safe.Text, statements func(*session) []safe.Text) Steps {
	if !t.facts.Config.StoresKeys() {
		return nil
	}
	s := t.open(byPath, nil)
	step := s.step(showRows, action, statements(s)...)
	step.NotRun = !t.proven()
	return Steps{step}
}

// identity returns the columns by which a row is the same before and after a commit. Under a global index, and wherever
// a commit may have moved rows, that is the key alone.
func (t Table) identity(commit *facts.Action) safe.Text {
	index, _ := t.facts.Setting(facts.IndexType)
	if slices.Contains(globalIndexes, strings.ToUpper(index)) || !commit.Overwrites() && commit.Write.Inserts > 0 {
		return "_hoodie_record_key"
	}
	return keyAndPartition
}

func (t Table) removedRows(commit *facts.Action) safe.Text {
	return "select * from " + t.name() + "_before left anti join " + t.name() + "_after using (" + t.identity(commit) + ")"
}

// ShowRemovedRows lists the rows that the table had before a commit and not after it.
func (t Table) ShowRemovedRows(previous, commit *facts.Action) Steps {
	return t.show("See the rows that went, by time travel to the commit before.", func(s *session) []safe.Text {
		return append(s.viewsAround(previous, commit), s.query(t.removedRows(commit)))
	})
}

// ShowReplacedRows lists the earlier versions of the rows that a commit updated.
func (t Table) ShowReplacedRows(previous, commit *facts.Action) Steps {
	return t.show("See the stored rows that it replaced, by time travel to the commit before.", func(s *session) []safe.Text {
		written := "(select * from " + s.name() + "_after where _hoodie_commit_time = '" + safe.Instant(commit.Time) + "')"
		return append(s.viewsAround(previous, commit),
			s.query("select * from "+s.name()+"_before left semi join "+written+" using ("+keyAndPartition+")"))
	})
}

// CountRowsOf counts the rows that a commit was the last to write.
func (t Table) CountRowsOf(action safe.Text, commit *facts.Action) Steps {
	return t.show(action, func(s *session) []safe.Text {
		return []safe.Text{
			s.openView(),
			s.query("select count(*) as row_count from " + s.view() + " where _hoodie_commit_time = '" + safe.Instant(commit.Time) + "'"),
		}
	})
}

// ShowStoredKeys lists a few rows with what a write has to match to change them.
func (t Table) ShowStoredKeys(action safe.Text) Steps {
	return t.show(action, func(s *session) []safe.Text {
		columns := safe.Join(append([]safe.Text{keyAndPartition}, sqlColumns(t.ordering())...), ", ")
		return []safe.Text{s.openView(), s.query("select " + columns + " from " + s.view() + " limit 20")}
	})
}

// ShowUncompactedRows lists the rows that a read-optimized query lacks, or has in an older version.
func (t Table) ShowUncompactedRows() Steps {
	return t.show("See the rows that it lacks, or has in an older version.", func(s *session) []safe.Text {
		return []safe.Text{
			s.openView(), s.viewWith("_ro", "hoodie.datasource.query.type", "read_optimized"),
			s.query("select * from " + s.view() + " left anti join " + s.name() + "_ro using (" + keyAndPartition + ", _hoodie_commit_time)"),
		}
	})
}

// WriteRowsBack returns the rows that a commit removed to the table, but for the keys that it has again. Unlike a restore,
// it keeps every later write.
func (t Table) WriteRowsBack(previous, commit *facts.Action) Steps {
	// Flink's index would not know the rows, and a write in an older schema would drop columns.
	if !t.rewritable() || t.facts.Flink() || !t.sameSchemaSince(previous) {
		return Steps{Advice("If they are needed, read the table as of " + safe.Instant(previous.Time) + " and save those rows elsewhere " +
			"at once. Then have the table's own job write them again.")}
	}
	settings := t.writeSettings()
	operation := safe.Text("upsert")
	if !t.facts.WritesUpserts() { // so a key may be there several times
		operation = "insert"
		settings.fixed(AllowDuplicates, "true")
	}
	logs := t.mergeOnRead() && (t.facts.Files == nil || t.facts.Files.Live.Logs.Files > 0)
	if logs {
		settings.fixed(facts.CompactionCommits.Key, "1")
	}
	s := t.open(asFrames, settings)
	var first Steps
	if logs {
		first = Steps{warn(s.step(compact, "Compact, since a delete in a log would hide a row that is written back.",
			s.savepoint().needs()+s.call("run_compaction", "op => 'run'")), rewrites)}
	}
	first = append(first, s.step(openPastViews, "Open the table as it was before and after the commit, and as it is.",
		append(s.viewsAround(previous, commit), s.openView())...))
	change := s.step(writeLostRows, "Write back the rows that went, but for the keys that the table has again.",
		write("checked", operation, "append", s.pythonPath()))
	return s.writeBack(first, t.removedRows(commit)+" left anti join "+s.view()+" using ("+t.identity(commit)+")",
		"Check that both figures are now greater by the rows that went.", warn(change, "Rows that the commit was right to remove come back too."))
}

func (t Table) sameSchemaSince(previous *facts.Action) bool {
	var then, now string
	for _, a := range t.facts.Timeline.Completed(facts.KindWrite) {
		if a.Write != nil && a.Write.Schema != "" {
			now = a.Write.Schema
		}
		if a.Time <= previous.Time {
			then = now
		}
	}
	return then == now
}

// UpsertInstead is for an overwrite that was given only the rows which had changed.
func (t Table) UpsertInstead() Step {
	const action = "If the job writes only what has changed, have it upsert: an overwrite keeps nothing but its own rows."
	if t.facts.Flink() {
		return Flink(action, "write.operation=upsert")
	}
	return t.options(upsert, action, "hoodie.datasource.write.operation=upsert")
}

// AllowDuplicates is the option by which an insert appends to a small file, and does not merge with it by key.
const AllowDuplicates = "hoodie.merge.allow.duplicate.on.inserts"

// KeepRepeatedKeys is for a table in which every inserted row is meant to stay.
func (t Table) KeepRepeatedKeys() Step {
	return t.options(keepRepeatedKeys, "If every row is meant to stay, have inserts append to small files. "+
		"If a key is meant to be there once, write with upsert.", AllowDuplicates+"=true")
}

// CompactEachWrite is for readers that cannot merge logs.
func (t Table) CompactEachWrite() Step {
	const action = "If readers depend on it, compact after each write, or after as many as they can wait for. Each compaction rewrites " +
		"the file groups that have logs."
	if t.facts.Flink() {
		return Flink(action, "compaction.schedule.enabled=true", "compaction.async.enabled=true", "compaction.delta_commits=1")
	}
	return t.options(compactOften, action, "hoodie.compact.inline=true", "hoodie.compact.schedule.inline=false",
		t.pair(facts.CompactionCommits, 1))
}
