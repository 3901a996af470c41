package failures

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const (
	sqlExtension = "spark.sql.extensions=org.apache.spark.sql.hudi.HoodieSparkSessionExtension"
	sqlCatalog   = "spark.sql.catalog.spark_catalog=org.apache.spark.sql.hudi.catalog.HoodieCatalog"
	atStart      = "Set these where the application starts. On a session that is running, they have no effect."
	inCommand    = "\n\tat org.apache.spark.sql.hudi.command.MergeIntoHoodieTableCommand.run(MergeIntoHoodieTableCommand.scala:269)"
)

var callNotParsed = []Sign{
	{Class: "ParseException", Text: "Syntax error at or near 'call'"},
	{Class: "ParseException", Text: "Syntax error at or near 'CALL'"},
	{Class: "ParseException", Text: "mismatched input 'call'"},
	{Class: "ParseException", Text: "mismatched input 'CALL'"},
}

var _ = catalogue(Area{"Spark SQL", facts.DoingStatement}, []Entry{
	{
		ID: "extension-absent",
		Signs: []Sign{
			{Text: "MERGE INTO TABLE is not supported temporarily"},
			{Text: "with name `_hoodie_commit_time` cannot be resolved", Frame: "Analyzer$ResolveReferences$.checkResolvedMergeExpr"},
			{Text: "UPDATE TABLE is not supported temporarily"},
			{Text: "No plan for MergeIntoTable"},
			{Text: "DELETE is only supported with v2 tables"},
			{Text: "does not support DELETE. Please check the current catalog"},
		},
		Cause:   "Spark by itself cannot run MERGE INTO, UPDATE or DELETE on this table, and the session lacks Hudi's extension.",
		Cure:    atStart,
		Options: []safe.Text{sqlExtension, sqlCatalog},
		In:      remedy.InSparkConf,
		Explain: func(s *Scene) {
			if s.hasExtension() {
				s.Cause = "The session has Hudi's extension, and Spark still took the statement for itself. So the catalog does not " +
					"list its target as a Hudi table: it is a view, or its provider is not `hudi`."
				s.Cure, s.Options, s.Untried = "Name the table itself, as `CREATE TABLE … USING hudi LOCATION …` registers it.", nil, true
			}
		},
		Case: "merge_without_extension",
	},
	{
		ID:    "procedure-unknown",
		Signs: append([]Sign{{Text: "procedure: {word} is not exists"}}, callNotParsed...),
		Confirm: func(s *Scene) bool {
			return s.hasExtension() || s.Through("ExtendedSqlParser") || s.Through("HoodieCommonSqlParser") || s.Says("is not exists")
		},
		Cause: "Hudi's parser ran, and refused the CALL: this release has no procedure of that name, or the arguments are not written " +
			"as `name => value`. Spark then reports it as a syntax error.",
		Cure: "Check the name against `call help()`, and write each argument as `name => 'value'`.",
		Case: "procedure_misspelt",
	},
	{
		ID:      "call-without-extension",
		Signs:   callNotParsed,
		Cause:   "Spark does not know CALL, and the trace shows no parser of Hudi's, so the session lacks Hudi's extension.",
		Cure:    atStart,
		Options: []safe.Text{sqlExtension, sqlCatalog},
		In:      remedy.InSparkConf,
		Case:    "call_without_extension",
	},
	{
		ID:    "procedure-argument-absent",
		Signs: []Sign{{Text: "Argument: {word} is required"}, {Text: "Table name or table path must be given one"}},
		Cause: "The CALL leaves out an argument that the procedure needs[[: `{word}`]].",
		Cure:  "Add it, as `name => 'value'`. `call help(cmd => 'NAME')` lists a procedure's arguments.",
		Case:  "procedure_without_argument",
	},
	{
		ID: "merge-condition-not-equality",
		Signs: []Sign{
			{Text: "Currently only equality predicates are supported in MERGE INTO"},
			{Text: "Only simple conditions of the form"},
			{Text: "Invalid MERGE INTO matching condition"},
			{Text: "Invalidate Merge-On condition"},
		},
		Cause: "Hudi finds the rows to merge by their key, so the ON clause may only say that columns of the table equal the source's.",
		Cure:  "Keep `t.key = s.key` in the ON clause, and move every other condition to `WHEN MATCHED AND …`.",
		Warning: "A row whose key matches and whose condition fails is then left alone, and no longer reaches WHEN NOT MATCHED. Give the " +
			"condition to every WHEN MATCHED clause, or that one takes more rows than before.",
		Case: "merge_on_inequality",
	},
	{
		ID: "merge-condition-lacks-key",
		Signs: []Sign{
			{Text: "are required to match on all …Column: '{column}' not found"},
			{Text: "is not Equal to the defined primary key"},
		},
		Cause: "The ON clause of a MERGE INTO must match on every field of the record key, and it leaves one out[[: `{column}`]].",
		Cure:  "Match on the key. To match on other columns, first join the source with the table to get each row's key.",
		Composed: `org.apache.spark.sql.AnalysisException: Hudi tables with record key are required to match on all record key columns. ` +
			`Column: 'id' not found` + inCommand,
	},
	{
		ID: "merge-lacks-field",
		Signs: []Sign{
			{Text: "Failed to resolve …field `{column}` w/in the source-table output"},
			{Text: "No matching assignment found for target table …field `{column}`"},
			{Text: "Missing specify value for the preCombineField: {column}"},
		},
		Cause: "MERGE INTO needs a value of the key and ordering fields for each row that it writes, and this one gives none for `{column}`.",
		Cure:  "Put `{column}` into the source, and assign it in every UPDATE SET and INSERT clause.",
		Case:  "merge_without_ordering_field",
	},
	{
		ID: "merge-types-differ",
		Signs: []Sign{{Text: "data type mismatch between source table and target table. Target table uses {type} for column '{column}', " +
			"source table uses {type2}"}},
		Cause: "The source has the key or ordering field `{column}` as another type[[, {type2},]] than the table[[, {type}]]. " +
			"MERGE INTO does not cast these.",
		Cure:    "Cast `{column}` to the table's type in the source.",
		Warning: castWarning,
		Case:    "merge_with_other_type",
	},
	{
		ID: "merge-assigns-too-few",
		Signs: []Sign{
			{Text: "The number of update assignments…must equal to the targetTable field size"},
			{Text: "The number of insert assignments…must equal to the targetTable field size"},
			{Text: "Assignment expressions have to assign every attribute of target table"},
		},
		Cause: "In this release, or for this table, each clause of a MERGE INTO must assign every column.",
		Cure:  "Assign them all. In UPDATE SET, write `t.c = t.c` for one that is to stay, and never a null.",
		Composed: `java.lang.AssertionError: assertion failed: The number of update assignments[1] must equal to the targetTable field size[4]` +
			inCommand,
	},
	{
		ID:    "update-of-key",
		Signs: []Sign{{Text: "Detected disallowed assignment clause in UPDATE statement for …field `{column}` for table"}},
		Cause: "UPDATE cannot change `{column}`: it is a key or partition field, by which Hudi finds the row.",
		Cure:  "Leave it out of SET. To give a row another key or partition, INSERT a copy with the new value.",
		Warning: "The old row stays until you DELETE it. Do that only once the copy is there, and name the old value in WHERE: " +
			"a delete by the key alone takes a copy in another partition too.",
		Case: "update_of_key",
	},
	{
		ID: "insert-has-other-count",
		Signs: []Sign{
			{Text: "not enough data columns"},
			{Text: "too many data columns"},
			{Text: "requires that the data to be inserted have the same number of columns as the target table"},
			{Text: "Required select columns count"},
			{Text: "Expected table's schema…query's output"},
		},
		Cause:   "The query of the INSERT has another number of columns than the table.",
		Cure:    "Select just the table's columns, without Hudi's `_hoodie_` ones and with the partition columns last[[: `{columns}`]].",
		Explain: listColumns,
		Case:    "insert_with_too_few_columns",
	},
	{
		ID:    "insert-does-not-cast",
		Signs: []Sign{{Text: "Cannot safely cast {column}"}},
		Cause: "INSERT gives the query's columns to the table's by position, and the one that falls on `{column}` has a type that does " +
			"not fit it.",
		Cure:    "Select them in the table's order, with the partition columns last[[: `{columns}`]]. If the order is right, cast that column.",
		Explain: listColumns,
		Warning: castWarning,
		Case:    "insert_in_other_order",
	},
	{
		ID:    "insert-of-known-key",
		Signs: []Sign{{Text: "Duplicate key found for insert statement"}},
		Cause: "The insert has a row whose key the table has already, and it is set to fail on that, by " +
			"`hoodie.datasource.insert.dup.policy` or the strict insert mode.",
		Cure:    "If such rows are newer versions, write them with MERGE INTO or an upsert.",
		Warning: "To turn the policy off instead lets the insert store the key twice.",
		Case:    "insert_of_known_key",
	},
	{
		ID: "create-over-other-files",
		Signs: []Sign{
			{Text: "should be empty for CTAS"},
			{Text: "CREATE-TABLE-AS-SELECT cannot create table with location to a non-empty directory"},
			{Text: "Can not create the managed table…already exists"},
			{Text: "[LOCATION_ALREADY_EXISTS]"},
		},
		Cause: "CREATE TABLE would write into a folder that holds files already, as one does after DROP TABLE of an external table.",
		Cure: "Give it an empty LOCATION. If the folder holds the Hudi table that you want, register that with " +
			"`CREATE TABLE … USING hudi LOCATION …` and no query.",
		Composed: `org.apache.spark.sql.AnalysisException: Can not create the managed table('trips'). The associated location('/lake/trips') ` +
			`already exists.` + inCommand,
	},
	{
		ID:    "create-over-no-table",
		Signs: []Sign{{Text: "Missing schema for Create Table"}},
		Cause: "The CREATE TABLE lists no columns, and its location holds no table with a commit to take them from.",
		Cure:  "For a new table, list the columns. For one that exists, give the folder that has `.hoodie` in it.",
		Case:  "create_over_no_table",
	},
	{
		ID:    "create-with-unknown-field",
		Signs: []Sign{{Text: "Can't find {word} `{column}` in"}},
		Cause: "The table's properties name `{column}` as a key or ordering field, and the table has no such column.",
		Cure:  "Name one of the table's columns, in just its letter case.",
		Case:  "create_with_unknown_key",
	},
	{
		ID:       "partition-columns-out-of-order",
		Signs:    []Sign{{Text: "Partition schema fields order does not match the table schema fields order"}},
		Cause:    "PARTITIONED BY lists the partition columns in another order than the list of columns does.",
		Cure:     "Put them last in the list of columns, in the order of PARTITIONED BY.",
		Composed: `java.lang.IllegalArgumentException: Partition schema fields order does not match the table schema fields order,` + inCommand,
	},
	{
		ID: "alter-needs-schema-on-read",
		Signs: []Sign{
			{Text: "does not support RENAME COLUMN"},
			{Text: "does not support DROP COLUMN"},
			{Text: "RENAME COLUMN is only supported with v2 tables"},
			{Text: "DROP COLUMN is only supported with v2 tables"},
			{Text: "ALTER TABLE CHANGE COLUMN is not supported for changing column '{column}'"},
		},
		Cause: "Hudi renames, drops or retypes a column[[, here `{column}`,]] only with schema-on-read, which this session has not turned on.",
		Cure: "In a session that has Hudi's catalog, run `set hoodie.schema.on.read.enable=true`. To rename or drop, also run " +
			"`set hoodie.datasource.write.schema.allow.auto.evolution.column.drop=true`. Then run the statement again.",
		Warning: "From then on every writer and reader needs schema-on-read, for good. One without it reads a renamed column's old rows as null.",
		Explain: func(s *Scene) {
			if strings.EqualFold(s.Value("hoodie.schema.on.read.enable"), "true") {
				s.Cause = "Schema-on-read is on, so the statement did not reach Hudi's catalog, which alone can change a column."
				s.Cure, s.Warning, s.Untried = atStart, "", true
				s.Options, s.In = []safe.Text{sqlExtension, sqlCatalog}, remedy.InSparkConf
			}
		},
		Case: "rename_column_without_schema_on_read alter_type_without_schema_on_read",
	},
	{
		ID: "catalog-absent",
		Signs: []Sign{
			{Text: "[UNSUPPORTED_FEATURE.TIME_TRAVEL]"},
			{Text: "does not support time travel"},
			{Text: "does not support REPLACE TABLE"},
			{Text: "REPLACE TABLE is only supported with v2 tables"},
			{Text: "REPLACE TABLE AS SELECT is only supported with v2 tables"},
		},
		Cause:   "Spark's own catalog took the statement, and it can neither travel in time nor replace a table. Hudi's catalog can.",
		Cure:    atStart,
		Options: []safe.Text{sqlExtension, sqlCatalog},
		In:      remedy.InSparkConf,
		Composed: `org.apache.spark.sql.AnalysisException: [UNSUPPORTED_FEATURE.TIME_TRAVEL] The feature is not supported: Time travel on the
	at org.apache.spark.sql.execution.datasources.v2.V2SessionCatalog.failTimeTravel(V2SessionCatalog.scala:91)`,
	},
	{
		ID:    "table-not-in-catalog",
		Signs: []Sign{{Text: "[TABLE_OR_VIEW_NOT_FOUND] The table or view {name}"}, {Text: "Table or view not found: {name}"}},
		Cause: "The session's catalog has no table[[ `{name}`]]. A write by path registers none unless it syncs.",
		Cure: "Check the database and the spelling. To register a table that is on storage, run " +
			"`CREATE TABLE name USING hudi LOCATION 'path'`.",
		Case: "table_not_in_catalog",
	},
	{
		ID: "column-unknown",
		Signs: []Sign{
			{Text: "[UNRESOLVED_COLUMN…with name {column} cannot be resolved. Did you mean one of the following? {column2}"},
			{Text: "[UNRESOLVED_COLUMN…with name {column} cannot be resolved"},
			{Text: "Cannot find main error class", Frame: "failAnalysisForMIT"},
			{Class: "AnalysisException", Text: "Cannot resolve {column}"},
			{Class: "AnalysisException", Text: "cannot resolve {column}"},
		},
		Cause: "The query names a column[[, `{column}`,]] that neither the table nor its source has.[[ The nearest is `{column2}`.]]",
		Cure:  "Name a column that is there.",
		Explain: func(s *Scene) {
			if s.Through("HoodieResolveReferences") && s.Says("the input columns is") {
				s.Cause = "In this release, the conditions of a MERGE INTO may name only the source's columns, and this one names[[ `{column}`,]] " +
					"one that the source lacks."
				s.Cure, s.Untried = "Join the source with the table first, and filter there, or move to a newer release.", true
			}
			if strings.Contains(s.Link.Message, "data type mismatch") || strings.Contains(s.Link.Message, "DATATYPE_MISMATCH") {
				s.Cause = "An expression of the query is given values of types that it does not take. Its columns are there."
				s.instead("Give its arguments the types that Spark's message asks for.")
			}
			if s.Says("given input columns: []") {
				s.Cause += " The table gave no columns at all, as one with no completed commit does."
			}
		},
		Case: "column_misspelt",
	},
})

func (s *Scene) hasExtension() bool {
	extensions := s.Value("spark.sql.extensions") + s.Table.Engine.Config["spark.sql.extensions"]
	return strings.Contains(extensions, "HoodieSparkSessionExtension")
}

// listColumns gives a table's columns in the order of SQL, unless they are too many for a sentence.
func listColumns(s *Scene) {
	const most = 12
	partitions := s.Table.Config.PartitionFields()
	names := measure.Where(measure.Each(s.Columns(), columnName), func(name string) bool {
		return !strings.Contains(name, ".") && !slices.Contains(partitions, name)
	})
	if len(names) > 0 && len(names) <= most {
		s.Set("columns", strings.Join(append(names, partitions...), ","))
	}
}
