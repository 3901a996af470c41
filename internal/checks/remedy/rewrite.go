package remedy

import (
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/mark"
	"hudidoctor/reporter/report"
)

var (
	listDuplicates   = declare("list-duplicates", Proven)
	setRowsAside     = declare("set-rows-aside", Proven)
	overwrite        = declare("overwrite-partitions", Proven)
	reload           = declare("reload-partitions", Proven)
	copyTable        = declare("copy-to-new-table", Proven)
	checkCopy        = declare("check-new-table", Proven)
	switchToNewTable = declare("switch-to-new-table", Proven)
)

// keyColumns are the key's own columns, which also find a key that is stored in two spellings.
func (t Table) keyColumns() string {
	if fields := t.facts.Config.RecordKeyFields(); len(fields) > 0 {
		return strings.Join(sqlColumns(fields), ", ")
	}
	return "_hoodie_record_key"
}

// partitionColumns tell one partition from another.
func (t Table) partitionColumns() []string { return sqlColumns(t.facts.Config.PartitionFields()) }

// ListDuplicates finds a key's copies in one partition and in several.
func (t Table) ListDuplicates(action string) report.Step {
	s := t.open(byPath, nil)
	partition := "_hoodie_partition_path"
	if !t.facts.Config.StoresKeys() {
		partition = "struct(" + strings.Join(append(t.partitionColumns(), "0"), ", ") + ")"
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
func (t Table) newestRows(partitions []string, where string) string {
	newest := strings.Join(append(sqlColumns(t.ordering()), "_hoodie_commit_time"), ", ")
	return "select newest.* from (select max_by(struct(*), struct(" + newest + ")) as newest from " + t.view() + where +
		" group by " + strings.Join(append(partitions, t.keyColumns()), ", ") + ")"
}

// withoutMetaColumns follows a DataFrame in Python.
const withoutMetaColumns = `.drop("_hoodie_commit_time", "_hoodie_commit_seqno", "_hoodie_record_key", "_hoodie_partition_path", ` +
	`"_hoodie_file_name", "_hoodie_operation")`

func (s *session) countKeys(action string, k Kind) report.Step {
	return s.step(k, action, s.openView(),
		s.query("select count(*) as row_count, count(distinct _hoodie_partition_path, _hoodie_record_key) as key_count from "+s.view()))
}

func (s *session) write(rows, operation string) string {
	return rows + `.write.format("hudi").options(**options).option("hoodie.datasource.write.operation", "` + operation +
		`").mode("append").save(` + s.pythonPath() + ")"
}

const keepsNewest = "Of each key's copies only the one with the greatest ordering value stays, or else the one written last. " +
	"Incremental readers get all rows of these partitions again."

// inPlace puts a count and a savepoint before steps that remove duplicates, and a check after them.
func (s *session) inPlace(change ...report.Step) Steps {
	p := s.savepoint()
	return s.around(slices.Concat(
		Steps{s.countKeys("Count the rows and the keys. The difference is what will be removed.", countRows), p.make()},
		change,
		Steps{s.countKeys("Check that both figures are now the earlier count of keys.", checkRows)},
		p.drop(), Steps{p.restore()})...)
}

// RemoveDuplicates overwrites each partition that holds a key twice. Hudi's repair_deduplicate would not do: it skips log
// files, and replaces base files behind the timeline's back.
func (t Table) RemoveDuplicates() Steps {
	if !t.rewritable() || t.OneComplexKey() || t.bucketed() {
		return t.CopyTable(NewTable{Why: "Copy the newest row of each key to a new table.", Deduplicate: true})
	}
	s := t.open(asFrames, t.writeSettings())
	affected := " where _hoodie_partition_path in (select _hoodie_partition_path from " + s.view() +
		" group by _hoodie_partition_path, _hoodie_record_key having count(*) > 1)"
	rows := "rows = " + s.sql(t.newestRows([]string{"_hoodie_partition_path"}, affected)) + withoutMetaColumns
	step := s.step(overwrite, "Overwrite each partition that holds a key twice.", rows, s.write("rows", "insert_overwrite"))
	return s.inPlace(warn(step, keepsNewest))
}

// ReloadPartitions is for partitions in which a bucket has two file groups, where every write fails, an overwrite too.
func (t Table) ReloadPartitions(partitions []string, instant string) Steps {
	unlistable := func(name string) bool { return name == "" || strings.ContainsAny(name, ",*") }
	if !t.rewritable() || t.OneComplexKey() || slices.ContainsFunc(partitions, unlistable) {
		return t.CopyTable(NewTable{Why: "Copy the newest row of each key to a new table.", Deduplicate: true})
	}
	s := t.open(asFrames, t.writeSettings())
	quoted := mark.Each(partitions, func(name string) string { return "'" + mark.Partition(inSQLString.Replace(name)) + "'" })
	aside := s.pythonPath() + ` + "/` + MovedOut + "/rows-" + instant + `"`
	rows := s.sql(t.newestRows([]string{"_hoodie_partition_path"}, " where _hoodie_partition_path in ("+strings.Join(quoted, ", ")+")"))
	setAside := s.step(setRowsAside, "Set the newest row of each key of those partitions aside. Either file group may hold rows that the other lacks.",
		rows+withoutMetaColumns+".write.parquet("+aside+")", "rows = session.read.parquet("+aside+")", "print(rows.count())")
	drop := "rows.limit(0).write.format(\"hudi\").options(**options).option(\"hoodie.datasource.write.partitions.to.delete\", " +
		pythonString(strings.Join(mark.Each(partitions, mark.Partition), ",")) +
		`).option("hoodie.datasource.write.operation", "delete_partition").mode("append").save(` + s.pythonPath() + ")"
	step := s.step(reload, "Drop the partitions and load them again.", drop, s.write("rows", "upsert"))
	steps := s.inPlace(setAside, warn(step, keepsNewest+" Queries between the two writes find them empty."))
	for i := range steps {
		if steps[i].ID == checkRows.ID {
			steps[i].Action = "Check that the count of keys is as before."
		}
	}
	return steps
}

// NewTable is how a copy differs from the table.
type NewTable struct {
	Why         string
	Deduplicate bool  // keep only the newest row of each key in a partition
	Buckets     int64 // use the bucket index with this many; -1 asks for the number
	MergeOnRead bool
	Repartition bool // ask for another partition column
}

// CopyTable writes the rows to a new table, and leaves the old one as it is. It is a DataFrame write that refuses an
// existing table: when CREATE TABLE AS SELECT fails, Hudi deletes whatever is at the location.
func (t Table) CopyTable(n NewTable) Steps {
	if !t.rewritable() {
		return Steps{Advice(n.Why + " Use the writers' own job and options, with a new location, and keep this table until the copy has been checked.")}
	}
	settings := t.writeSettings()
	settings.drop("hoodie.metadata.", lockPrefix, concurrencyMode, t.facts.Key(facts.FailedWrites))
	settings.fixed(facts.MetadataEnabled.Key, "false") // the writers' first commit builds it, with their own indexes
	var changed []string
	if n.Buckets != 0 {
		count := strconv.FormatInt(n.Buckets, 10)
		if n.Buckets < 0 {
			count = ask("number of buckets")
		}
		settings.fixed(facts.IndexType.Key, "BUCKET")
		settings.put(setting{key: facts.BucketCount.Key, value: count, asked: n.Buckets < 0})
		changed = append(changed, facts.IndexType.Key+"=BUCKET", facts.BucketCount.Key+"="+count)
	}
	if n.MergeOnRead {
		settings.fixed("hoodie.datasource.write.table.type", hudi.MergeOnRead)
		changed = append(changed, "hoodie.datasource.write.table.type="+hudi.MergeOnRead, "hoodie.compact.inline=true")
	}
	if n.Repartition {
		settings.ask("hoodie.datasource.write.partitionpath.field", "coarser partition column")
		changed = append(changed, "hoodie.datasource.write.partitionpath.field="+ask("coarser partition column"))
	}
	if t.OneComplexKey() {
		settings.copy(ComplexKeyEncoding, t.given(ComplexKeyEncoding), nil)
	}

	s := t.open(asFrames, settings)
	query, counted := "select * from "+s.view(), "rows"
	if n.Deduplicate {
		query, counted = t.newestRows(t.partitionColumns(), ""), "rows, one for each key in a partition,"
	}
	steps := Steps{
		t.stop(), s.prepare("Open a new session with the writers' Hudi release and jars, and give it the new table's settings."),
		s.step(copyTable, n.Why+" This table is not changed.", s.openView(), "rows = "+s.sql(query)+withoutMetaColumns,
			"new_location = "+ask("location of the new table"),
			`rows.write.format("hudi").options(**options).option("hoodie.datasource.write.operation", "bulk_insert").mode("errorifexists").save(new_location)`),
		s.step(checkCopy, "Check that the new table has as many "+counted+" as this one.",
			`print(rows.count(), session.read.format("hudi").load(new_location).count())`),
	}
	const point = "Point the writers and readers at the new table. It starts with no history, so give each stream its place in the source."
	if len(changed) == 0 {
		return append(steps, switchToNewTable.say(point))
	}
	return append(steps, switchToNewTable.run(point, InWriterOptions, changed...))
}
