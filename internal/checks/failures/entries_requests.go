package failures

import (
	"strings"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const inProcedures = "\n\tat org.apache.spark.sql.hudi.command.procedures."

var _ = catalogue(Area{"Statements that ask for what is not there", facts.DoingStatement}, []Entry{
	{
		ID:      "no-savepoint-at-all",
		Signs:   []Sign{{Text: "There are no completed savepoint to run delete"}},
		Cause:   "The table has no savepoint. Hudi says so in these words for a restore as well as for a delete.",
		Cure:    "To go back to a commit, first make a savepoint at it with `create_savepoint`. The cleaner must not have passed it.",
		Warning: "A restore deletes every write after the savepoint for good.",
		Explain: func(s *Scene) {
			if s.Through("DeleteSavepointProcedure") {
				s.instead("There is nothing to delete. Take the call out, or look first with `show_savepoints`.")
			}
		},
		Case: "restore_with_no_savepoint_at_all",
	},
	{
		ID:    "rollback-of-no-commit",
		Signs: []Sign{{Text: "Commit {instant} not found in Commits", Frame: "RollbackToInstantTimeProcedure"}},
		Cause: "`rollback_to_instant` undoes the one commit that it is given, and the active timeline has no completed commit[[ {instant}]].",
		Cure: "Look the instant up with `hudi-doctor timeline`. The call does not go back to that instant: it deletes that commit. " +
			"A write that never completed needs no call, since Hudi rolls it back.",
		Composed: hudiException + "HoodieException: Commit 20200101000000000 not found in Commits" + inProcedures +
			"RollbackToInstantTimeProcedure.call(RollbackToInstantTimeProcedure.scala:72)",
	},
	{
		ID:    "call-names-no-plan",
		Signs: []Sign{{Text: "specific {instant} instants is not exist"}},
		Cause: "The CALL is told to run a plan[[, {instant},]] that is not pending: it was never made, or has been run already.",
		Cure:  "Give the instant of a pending plan, which `hudi-doctor timeline` shows. It is the plan's own, not a commit's.",
		Composed: hudiException + "HoodieException: specific 20200101000000000 instants is not exist" + inProcedures +
			"HoodieProcedureUtils$.checkAndFilterPendingInstants(HoodieProcedureUtils.scala:121)",
	},
	{
		ID:      "call-orders-by-no-column",
		Signs:   []Sign{{Text: "Order column not exist:{column}"}},
		Cause:   "The `order` of `run_clustering` names a column[[, `{column}`,]] that the table does not have. No plan was made.",
		Cure:    "Name columns of the table[[, which has `{columns}`]].",
		Explain: listColumns,
		Case:    "clustering_call_with_unknown_column",
	},
	{
		ID:      "not-a-partition-column",
		Signs:   []Sign{{Text: "{column} is not a valid partition column in table"}},
		Cause:   "The PARTITION clause names a column[[, `{column}`,]] by which the table is not partitioned.",
		Cure:    "Name the partition columns[[: `{columns}`]]. To pick rows by another column, use a WHERE clause.",
		Explain: setPartitionFields,
		Case:    "partition_clause_with_plain_column",
	},
	{
		ID:    "added-column-exists",
		Signs: []Sign{{Text: "Columns: {column}] already exists in the table"}},
		Cause: "ALTER TABLE adds a column[[, `{column}`,]] that the table has already, perhaps from an earlier write that brought it.",
		Cure:  "Leave it out of the statement. Hudi added none of the statement's other columns.",
		Case:  "add_column_that_exists",
	},
	{
		ID:    "time-travel-by-version",
		Signs: []Sign{{Text: "Version expression is not supported for time travel"}},
		Cause: "The query has VERSION AS OF, and a Hudi table has instants, not numbered versions.",
		Cure:  "Write `TIMESTAMP AS OF 'instant'`, with an instant that `hudi-doctor timeline` shows.",
		Case:  "version_as_of",
	},
	{
		ID:    "table-changes-format",
		Signs: []Sign{{Text: "hudi_table_changes' doesn't support"}},
		Cause: "The second argument of `hudi_table_changes` is not one of its two formats.",
		Cure:  "Give `'latest_state'`, or `'cdc'` for a table that logs its changes.",
		Case:  "table_changes_in_unknown_format",
	},
	{
		ID:    "compaction-statement-on-copy-on-write",
		Signs: []Sign{{Text: "Must compaction on a Merge On Read table"}, {Text: "Cannot show compaction on a Non Merge On Read table"}},
		Cause: "The statement is about compaction, which merges log files, and this is a copy-on-write table, which has none.",
		Cure:  "Take the statement out. What packs small files is `call run_clustering`.",
		Case:  "compaction_statement_on_copy_on_write",
	},
	{
		ID:    "secondary-index-needs-record-index",
		Signs: []Sign{{Text: "Record index is required for secondary indexes but is not enabled"}},
		Cause: "A secondary index leads from a value to record keys, so it needs the record index, and the table has none.",
		Cure: "First run `create index record_index on TABLE (its record key)`, and then this statement again. Building an index needs " +
			"a lock: set `hoodie.write.lock.provider` as the table's writers have it, or stop them and use InProcessLockProvider.",
		Warning: "From then on, every writer needs the record index turned on in its options. It holds each key once, so keys must not " +
			"repeat across partitions.",
		Case: "secondary_index_without_record_index",
	},
	{
		ID:       "index-type-unknown",
		Signs:    []Sign{{Text: "Unknown hoodie index type", Frame: "SecondaryIndexType"}},
		Cause:    "CREATE INDEX names no type of index that this release knows. Secondary indexes that queries use came with Hudi 1.0.",
		Cure:     "Take the statement out. Before 1.0, what lets a query skip files is the column statistics of the metadata table.",
		Composed: thrownAt(hudiException+"HoodieIndexException: Unknown hoodie index type:", "index.secondary.SecondaryIndexType.of"),
	},
	{
		ID:    "interval-column",
		Signs: []Sign{{Text: "Cannot save interval data type into external storage"}},
		Cause: "A column of the batch is an interval, as the difference between two times is, and Spark does not hand those to Hudi.",
		Cure:  "Cast it to a string, or keep the difference as a number.",
		Explain: func(s *Scene) {
			s.Consequence = "Spark refused the write before it began, so its rows are not in the table."
		},
		Case: "interval_column",
	},
})

var _ = catalogue(Area{"What a write needs beside its rows", facts.DoingWrite}, []Entry{
	{
		ID: "codec-absent",
		Signs: []Sign{
			{Class: "BadConfigurationException", Text: "Class {class} was not found", Frame: "CodecFactory"},
			{Text: "native snappy library not available"}, {Text: "native zStandard library not available"},
			{Text: "native lz4 library not available"},
		},
		Cause:   "The compression codec[[ `{class}`]] is not installed: Parquet knows its name, and this job has no code for it.",
		Cure:    "Write with a codec that every engine has. Each file says which it has, so those that are stored stay as readable as they are.",
		Options: []safe.Text{"hoodie.parquet.compression.codec=gzip"},
		Explain: func(s *Scene) {
			if s.Through("getDecompressor") || s.Through("Decompressor.<init>") {
				s.instead("Stored files have this codec, so install it for the driver and the executors.")
			}
		},
		Case: "codec_not_installed",
	},
	{
		ID:    "dms-payload-without-op",
		Signs: []Sign{{Text: "Not a valid schema field", Frame: "AWSDmsAvroPayload"}},
		Cause: "The payload, AWSDmsAvroPayload, tells a delete by the column `Op`, in just that letter case, and the batch has none. " +
			"The files of a DMS full load lack it.",
		Cure: "Give the batch the column `Op`: 'I' for the rows of a full load, and DMS's own value for changes.",
		Case: "payload_without_its_column",
	},
	{
		ID:      "colon-in-partition-value",
		Signs:   []Sign{{Class: "URISyntaxException", Frame: "convertPathWithScheme", Doing: facts.DoingWrite}},
		Cause:   "A value of the partition field[[ `{columns}`]] has a colon, so what comes before that is taken for the scheme of a URI.",
		Cure:    "Replace the colon in those values, or partition by a part that has none, such as a date.",
		Explain: setPartitionFields,
		Case:    "colon_in_partition_value",
	},
	{
		ID: "folder-not-made",
		Signs: []Sign{
			{Text: "Mkdirs failed to create"},
			{Class: "FileNotFoundException", Text: ".hoodie_partition_metadata", With: "Failed to rename"},
		},
		Cause: "A folder could not be made. The file system does not say why: it refuses one where the job's user may not write, " +
			"where a file has that name, and where a partition's value is longer than 255 bytes.",
		Cure:     "Make the folder that the message names by hand, as the job's user and on an executor's host. That error gives the reason.",
		General:  true,
		Composed: thrownAt("java.io.IOException: Mkdirs failed to create file:/lake/trips/zqv", "hadoop.fs.HoodieWrapperFileSystem.create"),
	},
	{
		ID: "option-required",
		Signs: []Sign{
			{Text: "'{key}' is required for"}, {Text: "{key} is required", Frame: "HoodieConfig.getStringOrThrow"},
			{Text: "Required property {key} is missing"}, {Text: "Property {key} not found", Frame: "TypedProperties"},
		},
		Confirm: func(s *Scene) bool { return s.Slot("key") != "" },
		General: true,
		Cause:   "What the job asks for needs the option `{key}`, which has no default, and the job does not set it.",
		Cure:    "Set `{key}`, or take out the option that calls for it.",
		Composed: thrownAt(hudiException+"HoodieException: 'hoodie.bootstrap.base.path' is required for 'bootstrap' operation'",
			"common.config.HoodieConfig.getStringOrThrow"),
	},
})

var _ = catalogue(Area{"Queries", facts.DoingRead}, []Entry{
	{
		ID:      "unknown-merge-type",
		Signs:   []Sign{{Text: "Not supported merge type"}},
		Cause:   "The value of `hoodie.datasource.merge.type` is not one of Hudi's two.",
		Cure:    "Give the one that merges. The other, `skip_merge`, returns every stored version of a row.",
		Options: []safe.Text{"hoodie.datasource.merge.type=payload_combine"},
		In:      remedy.InReaderOptions,
		Case:    "merge_type_misspelt",
	},
})

func setPartitionFields(s *Scene) {
	s.Set("columns", strings.Join(s.Table.Config.PartitionFields(), ","))
}
