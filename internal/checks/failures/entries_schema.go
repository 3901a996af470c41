package failures

import (
	"cmp"
	"slices"
	"strings"

	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

const statsColumns = "hoodie.metadata.index.column.stats.column.list"

var schemasAndTypes = Area{"Schemas and types", facts.DoingWrite}

// These are about a batch that Hudi refuses. entries_stored_types.go has those about files that are in the table already.
var _ = catalogue(schemasAndTypes, []Entry{
	{
		ID:      "column-left-out",
		Signs:   []Sign{{Text: "Fields missing from incoming schema: {columns}"}, {Text: "Column dropping is not allowed"}},
		Cause:   "The batch lacks a column that the table has[[: `{columns}`]].",
		Cure:    "Put the column back into the batch: select it from the source, or add it as a null of its type.",
		Warning: "An update replaces the whole row, so a null in that column overwrites the stored value.",
		Explain: func(s *Scene) {
			s.Set("columns", strings.Join(measure.Each(splitList(s.Slot("columns")), withoutRecord), ","))
			s.Otherwise = s.Table.Cure().FillMissingColumns()
		},
		Case: "column_left_out",
	},
	{
		ID: "column-type-changed",
		Signs: []Sign{
			{Text: "TYPE_MISMATCH: reader type '{type2}' not compatible with writer type '{type}' for field '{column}'"},
			{Text: "MISSING_UNION_BRANCH: reader union lacking writer type: {type} for field: '{column}'"},
			{Text: "FIXED_SIZE_MISMATCH…for field '{column}'"},
			{Text: "TYPE_MISMATCH…for field '{column}'"},
			{Text: "Cannot update column '{column}' from type '{type}' to incompatible type '{type2}'"},
			{Text: "cannot update origin type: {type} to a incompatibility type: {type2}"},
			{Text: "Cannot change column type: {column}: {type} -> {type2}"},
		},
		Cause: "A column[[, `{column}`,]] has another type in the batch[[, {type2},]] than in the table[[, {type}]], " +
			"and Hudi cannot read the one as the other.",
		Cure:    "Cast it to the table's type[[, {type},]] before the write. If the new type is meant to stay, give it a new column.",
		Explain: explainTypeChange,
		Warning: castWarning,
		Case:    "column_type_changed decimal_scale_changed struct_became_text",
	},
	{
		ID:    "new-column-not-nullable",
		Signs: []Sign{{Text: "Field '{column}' has no default value"}, {Text: "Field {column} has no default value and is non-nullable"}},
		Cause: "The batch adds the column `{column}` and declares that it is never null, as Spark does for a constant. " +
			"The stored rows have no value for it.",
		Cure:    "Make the column nullable in the batch's schema, for example with `when(key.isNotNull, value)`.",
		Explain: explainNewColumn,
		Case:    "new_column_not_nullable",
	},
	{
		ID: "schema-not-compatible",
		Signs: []Sign{
			{Text: "Incoming batch schema is not compatible with the table's one"},
			{Text: "Failed to reconcile incoming schema with the table's one"},
			{Text: "schema compatibility check"},
			{Class: "SchemaBackwardsCompatibilityException"},
		},
		General: true,
		Cause:   "Hudi refused the batch's schema, and its message does not say for which column.",
		Cure: "Compare the batch with the table: it must have all of the table's columns with their types, and a new one must be " +
			"nullable. Select the table's columns in its order, and cast each to its type.",
		Warning: castWarning,
		Composed: `org.apache.hudi.exception.SchemaCompatibilityException: Incoming batch schema is not compatible with the table's one
	at org.apache.hudi.HoodieSparkSqlWriter$.deduceWriterSchema(HoodieSparkSqlWriter.scala:496)`,
	},
	{
		ID:    "column-name-illegal",
		Signs: []Sign{{Text: "Illegal character in: {name}"}, {Text: "Illegal initial character: {name}"}},
		Cause: "Avro does not allow a name in the schema[[, `{name}`]]. A name has only letters, digits and underscores, and begins with " +
			"no digit.",
		Cure: "Rename the column before the write, also if it lies inside a struct.",
		Explain: func(s *Scene) {
			_, name, _ := strings.Cut(s.Link.Message, ": ")
			name, _, _ = strings.Cut(name, "\n")
			s.Put("name", safe.Column(name))
			if table, ours := strings.CutSuffix(name, "_record"); ours && table == s.Value(tableName) {
				s.Cure, s.Untried = "It comes from the table's name. Give `"+tableName+"` one that Avro allows.", true
			}
		},
		Case: "column_name_illegal",
	},
	{
		ID:      "meta-fields-in-batch",
		Signs:   []Sign{{Text: "Duplicate field {column} in record"}, {Text: "[COLUMN_ALREADY_EXISTS] The column {column} already exists"}},
		Confirm: func(s *Scene) bool { return strings.HasPrefix(s.Slot("column"), "_hoodie_") },
		Cause:   "The batch has Hudi's own `_hoodie_` columns, as rows that were read from a Hudi table do, and the writer adds them again.",
		Cure:    "Drop the five meta columns before the write. Keep `_hoodie_is_deleted`, which is not one of them.",
		Composed: `org.apache.avro.AvroRuntimeException: Duplicate field _hoodie_commit_time in record trips_record
	at org.apache.hudi.avro.HoodieAvroUtils.addMetadataFields(HoodieAvroUtils.java:312)`,
	},
	{
		ID: "column-twice",
		Signs: []Sign{
			{Text: "Duplicate field {column} in record"},
			{Text: "[COLUMN_ALREADY_EXISTS] The column {column} already exists"},
			{Text: "Found duplicate column(s)…: {column}"},
		},
		Cause: "The batch has two columns called `{column}`, as it does after a join or a second `select` of one.",
		Cure:  "Drop or rename one of them before the write.",
		Case:  "column_twice",
	},
	{
		ID: "column-of-null-type",
		Signs: []Sign{
			{Class: "HoodieNullSchemaTypeException", Text: "'{column}' has type null"},
			{Class: "HoodieNullSchemaTypeException"},
			{Text: "Unsupported data type NullType"},
			{Text: "Cannot convert Avro null type"},
		},
		Cause: "A column[[, `{column}`,]] has no type: it was filled with a bare null, or was null in every row of an inferred source.",
		Cure:  "Give it a type with a cast, as in `cast(null as string)`.",
		Explain: func(s *Scene) {
			s.Set("column", withoutRecord(s.Slot("column")))
			s.Set("type", s.typeOf(s.Slot("column")))
			s.Cure += "[[ The table has it as {type}.]]"
		},
		Case: "column_of_null_type",
	},
	{
		ID: "map-keys-not-text",
		Signs: []Sign{
			{Class: "IncompatibleSchemaException", Text: "Unexpected type MapType"},
			{Class: "IncompatibleSchemaException", Text: "Unexpected Spark DataType: MapType"},
		},
		Cause: "A map[[, `{column}`,]] has keys that are not strings. Hudi keeps its schema in Avro, whose maps have only string keys.",
		Cure:  "Cast the map to one with string keys, as in `cast(m as map<string, int>)`.",
		Explain: func(s *Scene) {
			for _, e := range s.Failure.Chain {
				for field := range strings.SplitSeq(e.Message, "StructField(") {
					if name, kind, _ := strings.Cut(field, ","); strings.HasPrefix(kind, "MapType(") && !strings.HasPrefix(kind, "MapType(Str") {
						s.Set("column", name)
					}
				}
			}
		},
		Case: "map_with_number_keys",
	},
	{
		ID: "type-not-in-avro",
		Signs: []Sign{
			{Class: "IncompatibleSchemaException", Text: "Unexpected type"},
			{Class: "IncompatibleSchemaException", Text: "Unexpected Spark DataType"},
		},
		Cause: "A column has a type of Spark's that this release of Hudi cannot put into Avro, such as an interval or a user's own type.",
		Cure:  "Cast it to a string, a number, a date or a timestamp before the write. The exception's message names the type.",
		Composed: `org.apache.hudi.org.apache.spark.sql.avro.IncompatibleSchemaException: Unexpected type CalendarIntervalType.
	at org.apache.hudi.org.apache.spark.sql.avro.SchemaConverters$.toAvroType(SchemaConverters.scala:228)`,
	},
	{
		ID:    "struct-without-fields",
		Signs: []Sign{{Text: "Cannot write a schema with an empty group: {word} group {column}"}, {Text: "A group type can not be empty"}},
		Cause: "A struct[[, `{column}`,]] has no fields, as one that was inferred from `{}` in JSON does. Parquet cannot store that.",
		Cure:  "Drop the column before the write, or give the reader of the source a schema in which it has a field.",
		Composed: `org.apache.parquet.schema.InvalidSchemaException: Cannot write a schema with an empty group: optional group extra {
}
	at org.apache.parquet.schema.TypeUtil$1.visit(TypeUtil.java:27)`,
	},
	{
		ID:      "null-in-array",
		Signs:   []Sign{{Text: "Array contains a null element at"}},
		Cause:   "An array holds a null. Hudi writes Parquet's older form of lists, which has no place for one.",
		Cure:    "Take the nulls out before the write, with `filter(a, x -> x is not null)`.",
		Warning: "The message offers `parquet.avro.write-old-list-structure=false`. On a table that has rows, that mixes two forms of list.",
		Case:    "null_in_array",
	},
	{
		ID:      "delete-marker-not-boolean",
		Signs:   []Sign{{Text: "_hoodie_is_deleted has to be BOOLEAN type"}},
		Cause:   "The column `_hoodie_is_deleted`, which marks the rows to delete, is not a boolean.",
		Cure:    "Cast it to boolean before the write.",
		Warning: "The cast makes true of every number but 0, and of texts such as `y`. Each such row is deleted.",
		Case:    "delete_marker_not_boolean",
	},
	{
		ID: "null-in-required-column",
		Signs: []Sign{
			{Text: "Null-value for required field: {column}"},
			{Class: "NullPointerException", Text: "in field {column} of"},
			{Class: "NullPointerException", Text: "null value for (non-nullable)"},
		},
		Cause:   "A column[[, `{column}`,]] is null in some rows, and the schema that they are written with says that it never is.",
		Cure:    "Fill it in every row before the write, for example with `coalesce`, or declare it nullable in the batch's schema.",
		Warning: "In a row that the write updates, the filler or the null overwrites the stored value.",
		Explain: func(s *Scene) { s.Set("column", withoutRecord(s.Slot("column"))) },
		Composed: `java.lang.RuntimeException: Null-value for required field: amount
	at org.apache.parquet.avro.AvroWriteSupport.writeRecordFields(AvroWriteSupport.java:200)
	at org.apache.hudi.io.storage.HoodieBaseParquetWriter.write(HoodieBaseParquetWriter.java:147)`,
	},
	{
		ID: "decimal-too-big-for-stats",
		Signs: []Sign{
			{Text: "Cannot encode decimal with precision …as max precision 30", Frame: "wrapValueIntoAvro"},
			{Text: "Cannot encode decimal with precision …as max precision 30", With: "Failed to update metadata"},
			{Text: "Cannot encode decimal with scale …as scale 15", Frame: "wrapValueIntoAvro"},
		},
		Cause: "The column stats index keeps decimals with at most 15 digits on each side of the point, and a value[[ of `{columns}`]] " +
			"has more. The value fits its own column.",
		Cure:    "Leave that column out of `" + statsColumns + "`.",
		Explain: explainWideDecimals,
		Case:    "decimal_too_big_for_stats",
	},
	{
		ID:    "decimal-does-not-fit",
		Signs: []Sign{{Text: "Cannot encode decimal with precision {n} as max precision {n2}"}, {Text: "Cannot encode decimal with scale"}},
		Cause: "A decimal has more digits[[, {n},]] than its column allows[[, {n2}]].",
		Cure:  "Cast the column to the table's precision and scale before the write, and look at the rows in which that gives null.",
		Composed: `org.apache.avro.AvroTypeException: Cannot encode decimal with precision 12 as max precision 10
	at org.apache.avro.Conversions$DecimalConversion.validate(Conversions.java:140)`,
	},
	{
		ID: "ancient-date",
		Signs: []Sign{
			{Class: "SparkUpgradeException", Text: "writing dates before 1582-10-15"},
			{Class: "SparkUpgradeException", Text: "reading dates before 1582-10-15"},
		},
		Cause: "A date is before 1582, or a timestamp before 1900, as a stand-in for \"never\" often is. Spark 2 and Spark 3 count such " +
			"days differently, so Spark asks which calendar is meant.",
		Cure:    "If no Spark 2 or Hive 2 has written or will read these files, keep the values as they are.",
		Warning: "With the wrong calendar such dates move by a few days. LEGACY is the other choice.",
		In:      remedy.InSparkConf,
		Explain: func(s *Scene) {
			format, way := safe.Text("parquet"), safe.Text("Write")
			if s.Says("Avro") {
				format = "avro"
			}
			if s.Says("reading dates before") {
				way = "Read"
			}
			s.Options = []safe.Text{"spark.sql." + format + ".datetimeRebaseModeIn" + way + "=CORRECTED"}
			if format == "parquet" {
				s.Options = append(s.Options, "spark.sql.parquet.int96RebaseModeIn"+way+"=CORRECTED")
			}
		},
		Composed: `org.apache.spark.SparkUpgradeException: You may get a different result due to the upgrading to Spark >= 3.0: writing ` +
			`dates before 1582-10-15 or timestamps before 1900-01-01T00:00:00Z into Parquet files can be dangerous
	at org.apache.hudi.io.storage.row.HoodieRowCreateHandle.write(HoodieRowCreateHandle.java:145)`,
	},
	{
		ID: "value-does-not-cast",
		Signs: []Sign{
			{Text: "[CAST_INVALID_INPUT] The value …cannot be cast to {type}"}, {Text: "[CAST_OVERFLOW] The value …cannot be cast to {type}"},
		},
		Cause: "A value in the job's query cannot be cast[[ to {type}]], and under ANSI rules Spark fails on that. It is the query " +
			"that threw, as Hudi asked it for rows.",
		Cure:    "Use `try_cast`, which gives null for such a value, and look at the rows in which it does.",
		Warning: "In a row that the write updates, that null overwrites the stored value.",
		Case:    "value_does_not_cast",
	},
})

// withoutRecord takes the name of the table's Avro record, with its namespace, from the front of a column's path.
func withoutRecord(path string) string {
	if _, column, found := strings.Cut(path, "_record."); found {
		return column
	}
	return path[strings.IndexByte(path, '.')+1:]
}

// quotedSchemas returns the schemas that a message ends in, as far as they were kept whole.
func quotedSchemas(message string) (schemas [][]hudi.Column) {
	for line := range strings.Lines(message) {
		if label, schema, _ := strings.Cut(line, ": "); label == "writerSchema" || label == "tableSchema" {
			columns, _ := hudi.Columns(schema)
			schemas = append(schemas, columns)
		}
	}
	return schemas
}

// explainTypeChange takes the types from the schemas, which have a decimal's digits too. Releases differ in which of the two
// that a message quotes is the table's, so the table decides, or else the type that the message gives for it.
func explainTypeChange(s *Scene) {
	if s.Says("backwards compatibility check") {
		s.Set("column", withoutRecord(s.Slot("column")))
	}
	column, said := s.Slot("column"), strings.ToLower(s.Slot("type"))
	quoted := measure.Each(quotedSchemas(s.Link.Message), func(schema []hudi.Column) string { return typeIn(schema, column) })
	stored := s.typeOf(column)
	fitting := measure.Where(quoted, func(one string) bool { return said != "" && strings.HasPrefix(one, said) })
	if stored == "" && len(fitting) == 1 {
		stored = fitting[0]
	}
	incoming := strings.ToLower(s.Slot("type2"))
	if at := slices.Index(quoted, stored); at >= 0 && stored != "" && len(quoted) == 2 {
		incoming = cmp.Or(quoted[1-at], incoming)
	}
	s.Set("type", cmp.Or(stored, said))
	s.Set("type2", "")
	if incoming != s.Slot("type") {
		s.Set("type2", incoming)
	}
}

func explainWideDecimals(s *Scene) {
	const most = 15
	listed := splitList(s.Value(statsColumns))
	var wide, rest []string
	for _, c := range s.Columns() {
		name := columnName(c)
		precision, scale, decimal := decimalDigits(c.Type)
		switch {
		case len(listed) > 0 && !slices.Contains(listed, name):
		case decimal && (precision-scale > most || scale > most):
			wide = append(wide, name)
		case len(c.Path) == 1 && c.Type != "record" && !strings.Contains(c.Type, "<"):
			rest = append(rest, name)
		}
	}
	s.Set("columns", strings.Join(wide, ","))
	const mostListed = 32
	if wide != nil && rest != nil && len(rest) <= mostListed {
		s.Cure = "Leave `{columns}` out of the index, by listing the other columns."
		s.Options = []safe.Text{statsColumns + "=" + safe.Join(safe.Each(rest, safe.Column), ",")}
	}
}

// explainNewColumn withholds the usual cure where it would let in a column that Spark cannot tell from one of the table's.
func explainNewColumn(s *Scene) {
	s.Set("column", withoutRecord(s.Slot("column")))
	known := slices.Concat(append(quotedSchemas(s.Link.Message), s.Columns())...)
	if stored := spelledOtherwise(s.Slot("column"), measure.Each(known, columnName)); stored != "" {
		s.Set("column2", stored)
		s.Cause = "The batch has `{column}`, and the table has `{column2}`. To Hudi, a name in another letter case is a new column."
		s.instead("Give the batch only `{column2}`, in just that letter case. Do not add the other: Spark cannot tell the two apart.")
	}
}
