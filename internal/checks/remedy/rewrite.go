package remedy

import (
	"slices"
	"strings"

	"hudidoctor/internal/privacy/safe"
)

var (
	listDuplicates = declare("list-duplicates", Proven)
	setRowsAside   = declare("set-rows-aside", Proven)
	overwrite      = declare("overwrite-partitions", Proven)
	reload         = declare("reload-partitions", Proven)
)

// keyColumns are the key's own columns, which also find a key that is stored in two spellings.
func (t Table) keyColumns() safe.Text {
	if fields := t.facts.Config.RecordKeyFields(); len(fields) > 0 {
		return safe.Join(sqlColumns(fields), ", ")
	}
	return "_hoodie_record_key"
}

// partitionColumns tell one partition from another.
func (t Table) partitionColumns() []safe.Text { return sqlColumns(t.facts.Config.PartitionFields()) }

// ListDuplicates finds a key's copies in one partition and in several.
func (t Table) ListDuplicates(action safe.Text) Step {
	s := t.open(byPath, nil)
	partition := safe.Text("_hoodie_partition_path")
	if !t.facts.Config.StoresKeys() {
		partition = "struct(" + safe.Join(append(t.partitionColumns(), "0"), ", ") + ")"
	}
	return s.step(listDuplicates, action, s.openView(), s.query("select "+t.keyColumns()+", count(*) as copies, count(distinct "+partition+
		") as partitions from "+s.view()+" group by "+t.keyColumns()+" having count(*) > 1 order by copies - partitions desc"))
}

// rewritable reports whether rows that Spark reads from the table get the same keys and partitions when it writes them.
func (t Table) rewritable() bool {
	c := t.facts.Config
	return t.proven() && t.plainKeyGenerator() != "" && c.StoresKeys() && len(c.RecordKeyFields()) > 0 &&
		!strings.EqualFold(t.stored("hoodie.datasource.write.drop.partition.columns"), "true")
}

// newestRows is a query for the row of each key that has the greatest ordering value, or else was written last.
func (t Table) newestRows(partitions []safe.Text, where safe.Text) safe.Text {
	newest := safe.Join(append(sqlColumns(t.ordering()), "_hoodie_commit_time"), ", ")
	return "select newest.* from (select max_by(struct(*), struct(" + newest + ")) as newest from " + t.view() + where +
		" group by " + safe.Join(append(partitions, t.keyColumns()), ", ") + ")"
}

// withoutMetaColumns follows a DataFrame in Python.
const withoutMetaColumns = `.drop("_hoodie_commit_time", "_hoodie_commit_seqno", "_hoodie_record_key", "_hoodie_partition_path", ` +
	`"_hoodie_file_name", "_hoodie_operation")`

func (s *session) countKeys(action safe.Text, k Kind) Step {
	return s.step(k, action, s.openView(),
		s.query("select count(*) as row_count, count(distinct _hoodie_partition_path, _hoodie_record_key) as key_count from "+s.view()))
}

// write returns a line of Python that writes a DataFrame with the session's options, and with more as "key", "value".
func write(rows, operation, mode, location safe.Text, more ...safe.Text) safe.Text {
	line := rows + `.write.format("hudi").options(**options).option("hoodie.datasource.write.operation", "` + operation + `")`
	for _, option := range more {
		line += ".option(" + option + ")"
	}
	return line + `.mode("` + mode + `").save(` + location + ")"
}

// sameAs is a condition in Python: the DataFrame called copy has just the rows of the one called rows, going by some columns.
func sameAs(columns ...safe.Text) safe.Text {
	list := `"` + safe.Join(columns, `", "`) + `"`
	return "copy.count() == rows.count() and rows.select(" + list + ").exceptAll(copy.select(" + list + ")).count() == 0"
}

const keepsNewest = "Of each key's copies only the one with the greatest ordering value stays, or else the one written last."

// inPlace is writeBack for a step that replaces whole partitions.
func (s *session) inPlace(query, expected safe.Text, change Step) Steps {
	change.Warning = sentences(change.Warning, "Incremental readers get all rows of these partitions again.")
	return s.writeBack(nil, query, expected, change)
}

// writeBack takes the first steps, and then writes the rows of a query back by a step that takes them from the DataFrame
// called checked.
//
// Hudi puts a row where its columns say, which is not always where it lies, and an overwrite would then wipe another partition.
// So the rows first go to a table of their own, and checked is set only if each has got the key and the partition that it had.
func (s *session) writeBack(first Steps, query, expected safe.Text, change Step) Steps {
	p := s.savepoint()
	setAside := s.step(setRowsAside,
		"As a dry run, write the rows to a table of their own, which you can delete afterwards. "+
			"If the last line fails, Hudi would move rows to other keys or partitions: go on to delete the savepoint.",
		"from uuid import uuid4", "rows = copy = checked = None",
		"aside = "+s.pythonPath()+` + "/`+movedOut+`/rows-" + uuid4().hex`,
		"rows = "+s.sql(query),
		write("rows"+withoutMetaColumns, "bulk_insert", "errorifexists", "aside", `"hoodie.metadata.enable", "false"`),
		`copy = session.read.format("hudi").load(aside)`,
		p.needs()+"assert "+sameAs("_hoodie_partition_path", "_hoodie_record_key")+"; checked = copy"+withoutMetaColumns)
	return s.around(slices.Concat(
		Steps{s.countKeys("Count the rows and the keys.", countRows), p.make()}, first,
		Steps{setAside, change, s.countKeys(expected, checkRows)},
		p.drop(), p.restore())...)
}

// RemoveDuplicates overwrites each partition that holds a key twice. Hudi's repair_deduplicate would not do: it skips log
// files, and replaces base files behind the timeline's back.
func (t Table) RemoveDuplicates() Steps {
	if !t.rewritable() || t.OneComplexKey() || t.bucketed() {
		return t.CopyTable(NewTable{Why: "Copy the newest row of each key to a new table.", Deduplicate: true})
	}
	s := t.openToRewrite(asFrames, t.writeSettings())
	affected := " where _hoodie_partition_path in (select _hoodie_partition_path from " + s.view() +
		" group by _hoodie_partition_path, _hoodie_record_key having count(*) > 1)"
	step := s.step(overwrite, "Overwrite each partition that holds a key twice.",
		write("checked", "insert_overwrite", "append", s.pythonPath()))
	return s.inPlace(t.newestRows([]safe.Text{"_hoodie_partition_path"}, affected),
		"Check that both figures are now the earlier count of keys.", warn(step, keepsNewest))
}

// ReloadPartitions is for partitions in which a bucket has two file groups, where every write fails, an overwrite too.
// Either group may hold rows that the other lacks.
func (t Table) ReloadPartitions(partitions []string) Steps {
	unlistable := func(name string) bool { return name == "" || strings.ContainsAny(name, ",*") }
	if !t.rewritable() || t.OneComplexKey() || slices.ContainsFunc(partitions, unlistable) {
		return t.CopyTable(NewTable{Why: "Copy the rows to a new table.", Deduplicate: true})
	}
	s := t.openToRewrite(asFrames, t.writeSettings())
	quoted := safe.Each(partitions, func(name string) safe.Text { return "'" + safe.Partition(inSQLString.Replace(name)) + "'" })
	where := " where _hoodie_partition_path in (" + safe.Join(quoted, ", ") + ")"
	var query, expected, warning safe.Text = "select * from " + s.view() + where, "Check that both figures are as before.", ""
	if t.facts.TakesUpserts() {
		query, expected, warning = t.newestRows(
			[]safe.Text{"_hoodie_partition_path"},
			where,
		), "Check that the count of keys is as before.", keepsNewest
	}
	named := `"hoodie.datasource.write.partitions.to.delete", ` + pythonString(safe.Join(safe.Each(partitions, safe.Partition), ","))
	step := s.step(
		reload,
		"Drop the partitions and load them again.",
		write(
			"checked.limit(0)",
			"delete_partition",
			"append",
			s.pythonPath(),
			named,
		)+"; "+write(
			"checked",
			"bulk_insert",
			"append",
			s.pythonPath(),
		),
	)
	return s.inPlace(query, expected, warn(step, sentences(warning, "Queries between the two writes find the partitions empty.")))
}
