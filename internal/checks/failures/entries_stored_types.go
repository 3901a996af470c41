package failures

import (
	"fmt"
	"slices"

	"hudidoctor/internal/hudi"
)

var changedSchema = []string{"schema-incompatible-change"}

// These are about files of the table whose schema is not the one that they are read with.
var _ = catalogue(schemasAndTypes, []Entry{
	{
		ID: "old-files-have-other-type",
		Signs: []Sign{
			{Text: "Parquet column cannot be converted in file {file}. Column: {column}, Expected: {type}, Found: {type2}"},
			{Text: "Parquet column cannot be converted"},
			{Class: "SchemaColumnConvertNotSupportedException", Text: "column: {column}, physicalType: {type2}, logicalType: {type}"},
			{Class: "UnsupportedOperationException", Text: "org.apache.parquet.column.values.dictionary.PlainValuesDictionary"},
			{Class: "UnsupportedOperationException", Text: "org.apache.parquet.avro.AvroConverters"},
			{Class: "ClassCastException", Text: "org.apache.spark.sql.catalyst.expressions.Mutable", With: "ParquetDecodingException"},
			{Class: "ClassCastException", Text: "org.apache.spark.sql.catalyst.expressions.Mutable", Frame: "ParquetRowConverter"},
			{Text: "cannot support rewrite value for schema type"},
		},
		Cause: "A column[[, `{column}`,]] has another type in an older file[[, {type2},]] than in the table's schema now[[, {type}]], " +
			"and this reader does not convert it.",
		Cure: "Rewrite the files from before the change, by upserting their rows again with Hudi 0.14.1 or later, which converts " +
			"a widened column as it reads.",
		Warning: "Upsert the rows as the table has them now, and while no other job changes them. Do so only if the type was widened, " +
			"and the table has a record key that no two rows share: otherwise rows are doubled or merged.",
		Explain: explainOldFiles,
		Causes:  changedSchema,
		Case:    "widened_column_old_files",
	},
	{
		ID:      "stored-column-not-in-batch",
		Signs:   []Sign{{Text: "Parquet/Avro schema mismatch: Avro field '{column}' not found"}},
		Cause:   "A stored file has the column `{column}`, and the schema that it is read with, which is the batch's, does not.",
		Cure:    "Give the batch the column again, in just that letter case, as a null of its type[[, {type},]] if the source has lost it.",
		Warning: "An update replaces the whole row, so a null in that column overwrites the stored value.",
		Explain: func(s *Scene) {
			s.Set("type", s.typeOf(s.Slot("column")))
			if s.Slot("column") == "array" || s.Slot("column") == "element" {
				s.Cause, s.Cure, s.Warning = twoListForms, oneListForm, upgradeWarning
			}
		},
		Causes: changedSchema,
		Composed: `org.apache.parquet.io.InvalidRecordException: Parquet/Avro schema mismatch: Avro field 'voucher' not found
	at org.apache.parquet.avro.AvroRecordConverter.getAvroField(AvroRecordConverter.java:225)`,
	},
	{
		ID: "lists-in-two-forms",
		Signs: []Sign{
			{Class: "SchemaParseException", Text: "Can't redefine: list"},
			{Class: "SchemaParseException", Text: "Can't redefine: element"},
			{Class: "SchemaParseException", Text: "Can't redefine: array"},
			{Class: "ClassCastException", Text: "is not a group"},
			{Class: "ClassCastException", Text: "Expected instance of group converter but got"},
		},
		Cause:   twoListForms,
		Cure:    oneListForm,
		Causes:  changedSchema,
		Warning: upgradeWarning,
		Composed: `org.apache.avro.SchemaParseException: Can't redefine: element
	at org.apache.avro.Schema$Names.put(Schema.java:1128)
	at org.apache.parquet.avro.AvroRecordConverter.isElementType(AvroRecordConverter.java:866)`,
	},
	{
		ID: "row-does-not-fit-schema",
		Signs: []Sign{
			{Class: "UnresolvedUnionException", Text: "Not in union […]: …(field={column})"},
			{Class: "UnresolvedUnionException"},
			{Class: "AvroTypeException", Text: "missing required field {column}"},
			{Class: "AvroTypeException", Text: "Found {type2}, expecting {type}"},
			{Text: "Unable to validate the rewritten record"},
			{Class: "IllegalArgumentException", Frame: "HoodieInternalRowUtils$.newWriterRenaming"},
			{Class: "ClassCastException", Frame: "AvroConversionHelper$.$anonfun$createConverterTo"},
			{Class: "ClassCastException", Frame: "avro.AvroSerializer."},
			{Class: "ClassCastException", Frame: "AvroWriteSupport.writeValue"},
		},
		Cause: "A value[[ of `{column}`]] does not fit the Avro schema that it is read or written with. That happens when the batch's " +
			"columns have other types or, in releases before 0.14, another order than the table's.",
		Cure:    "Select the table's columns in its order, each cast to its type, and put new ones last and make them nullable.",
		Causes:  changedSchema,
		Warning: castWarning,
		Composed: `org.apache.avro.UnresolvedUnionException: Not in union ["null","double"]: zqv (field=price)
	at org.apache.avro.generic.GenericDatumWriter.writeField(GenericDatumWriter.java:223)
	at org.apache.hudi.avro.HoodieAvroUtils.avroToBytes(HoodieAvroUtils.java:128)`,
	},
	{
		ID:    "int96-timestamps",
		Signs: []Sign{{Text: "INT96 is deprecated"}, {Text: "INT96 not yet implemented"}, {Text: "INT96 not implemented"}},
		Cause: "A Parquet file has timestamps as INT96, which is Spark's default, and Hudi's Avro reader does not take those.",
		Cure:  "Write the source files again with `spark.sql.parquet.outputTimestampType=TIMESTAMP_MICROS`.",
		Composed: `java.lang.IllegalArgumentException: INT96 is deprecated. As interim enable READ_INT96_AS_FIXED flag to read as byte array.
	at org.apache.parquet.avro.AvroSchemaConverter$1.convertINT96(AvroSchemaConverter.java:331)`,
	},
})

const (
	twoListForms = "A stored file nests a list or a struct otherwise than the schema that it is read with. Bulk inserts and clustering " +
		"write Parquet's newer form of lists and upserts the older, and a struct that became a string fails in the same way."
	oneListForm = "Keep each nested column to the table's type. If it has that, move every writer to a current release of Hudi, which " +
		"looks at each file's form of lists."
)

func decimalDigits(columnType string) (precision, scale int, ok bool) {
	_, err := fmt.Sscanf(columnType, "decimal(%d,%d)", &precision, &scale)
	return precision, scale, err == nil
}

// typeChange is a commit that gave a column another type.
type typeChange struct{ column, from, to, instant string }

func (s *Scene) typeChanges() (changes []typeChange) {
	var text string
	var before []hudi.Column
	for _, a := range s.Table.Writes() {
		if a.Write.Schema == text || a.Does("DELETE", "DELETE_PARTITION") {
			continue
		}
		columns, ok := hudi.Columns(a.Write.Schema)
		if !ok {
			continue
		}
		types := make(map[string]string, len(before))
		for _, c := range before {
			types[columnName(c)] = c.Type
		}
		for _, c := range columns {
			if old := types[columnName(c)]; old != "" && old != c.Type {
				changes = append(changes, typeChange{columnName(c), old, c.Type, a.Time})
			}
		}
		text, before = a.Write.Schema, columns
	}
	return changes
}

// explainOldFiles finds the commit that changed the type. Where the message names no column, the newest change is the likeliest.
func explainOldFiles(s *Scene) {
	s.Says("Parquet column cannot be converted in file {file}. Column: {column},")
	if s.hasCommits() && (len(s.Table.Config.RecordKeyFields()) == 0 || !s.Table.TakesUpserts()) {
		s.instead("Read with Hudi 0.14.1 or later, which converts a widened column, and copy the rows to a new table. Do not upsert " +
			"them into this one: nothing shows that it has unique keys, so that could double or merge rows.")
	}
	column := s.Slot("column")
	for _, change := range slices.Backward(s.typeChanges()) {
		if column != "" && change.column != column {
			continue
		}
		s.Guess = column == ""
		s.Set("column", change.column)
		s.Set("type", change.to)
		s.Set("type2", change.from)
		s.Set("instant", change.instant)
		s.Cause = "The column `{column}` went from {type2} to {type} in commit {instant}. Files from before that[[, such as {file},]] " +
			"still hold it as {type2}, and this reader does not convert it."
		if !hudi.Promotes(change.from, change.to) {
			s.instead("No release reads {type2} as {type}, so an upsert cannot rewrite those files. " +
				"Stop the writer that changed the type. Load a new table from the source, and keep this one to compare.")
		}
		return
	}
}
