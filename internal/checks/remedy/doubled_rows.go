package remedy

import (
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var (
	mendInput       = declare("mend-input", Proven)
	spellTimesAlike = declare("spell-timestamps-alike", Proven)
)

// MendInput asks for a change to the rows that the job writes from now on.
func MendInput(action safe.Text) Step { return mendInput.say(action) }

// ShowPartitionRows lists some rows of a few partitions.
func (t Table) ShowPartitionRows(partitions []string) Steps {
	quoted := safe.Each(partitions, func(name string) safe.Text { return "'" + safe.Partition(inSQLString.Replace(name)) + "'" })
	return t.show("See the rows.", func(s *session) []safe.Text {
		return []safe.Text{
			s.openView(), s.query("select * from " + s.view() + " where _hoodie_partition_path in (" + safe.Join(quoted, ", ") + ") limit 100"),
		}
	})
}

// ShowKeysByCommit lists the least and the greatest key that each of the newest commits wrote.
func (t Table) ShowKeysByCommit() Steps {
	return t.show("Compare the keys that each commit wrote.", func(s *session) []safe.Text {
		return []safe.Text{
			s.openView(), s.query("select _hoodie_commit_time, count(*) as row_count, min(_hoodie_record_key) as least_key, " +
				"max(_hoodie_record_key) as greatest_key from " + s.view() + " group by 1 order by 1 desc limit 40"),
		}
	})
}

// ShowMarkedRows lists the stored rows that a column marks as deletes.
func (t Table) ShowMarkedRows(column string) Steps {
	marked := "upper(" + sqlColumn(column) + ") = 'D'"
	if column == facts.DeletedColumn {
		marked = facts.DeletedColumn
	}
	return t.show("See the rows. Until they are gone, queries have to filter them out.", func(s *session) []safe.Text {
		return []safe.Text{s.openView(), s.query("select * from " + s.view() + " where " + marked)}
	})
}

// UpsertChanges is for a change feed that was loaded by an operation which stores its deletes.
func (t Table) UpsertChanges() Step {
	const action = "Write the feed with upsert, which takes a marked row for a delete. The stored ones go when the feed is replayed so."
	if t.facts.Flink() {
		return Flink(action, "write.operation=upsert")
	}
	return t.options(upsert, action, "hoodie.datasource.write.operation=upsert")
}

// SpellTimestampsAlike is for a table that has a timestamp of its key in two spellings. No option makes a writer find both.
func (t Table) SpellTimestampsAlike() Step {
	return warn(t.options(spellTimesAlike, "Load a new table from the source with this in every writer, and keep the old one until "+
		"you have checked it.", facts.ConsistentTimestamps+"=true"),
		"Set on this table, it would make upserts miss the rows whose key has a number, and double those.")
}
