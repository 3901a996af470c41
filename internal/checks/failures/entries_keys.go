package failures

import (
	"cmp"
	"slices"
	"strings"

	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

const (
	writeOption   = "hoodie.datasource.write."
	precombine    = writeOption + "precombine.field"
	recordKey     = writeOption + "recordkey.field"
	partitionPath = writeOption + "partitionpath.field"
	keyGenerator  = writeOption + "keygenerator.class"
	generators    = "org.apache.hudi.keygen."
)

var keysAndOrdering = Area{"Keys and ordering", facts.DoingWrite}

var _ = catalogue(keysAndOrdering, []Entry{
	{
		ID: "null-record-key",
		Signs: []Sign{
			{Class: "HoodieKeyException", Text: `recordKey value: "…" for field: "{column}" cannot be null or empty`},
			{Class: "HoodieKeyException", Text: "Record key has to be non-empty"},
			{Class: "HoodieKeyException", Text: "Record key has to be non-null"},
		},
		Cause:   "The record key[[ `{column}`]] is null or empty in some of the incoming rows, or the batch has no column of just that name.",
		Cure:    "Fill[[ `{column}`]] in every row before the write, or filter out the rows that lack it.",
		Explain: explainNullKey,
		Warning: fillKeyWarning,
		Case:    "null_record_key key_column_absent",
	},
	{
		ID: "null-complex-key",
		Signs: []Sign{
			{Class: "HoodieKeyException", Text: `recordKey values: "…" for fields: [{columns}] cannot be entirely null or empty`},
			{Class: "HoodieKeyException", Text: "All of the values for the composite key"},
		},
		Cause:   "All the fields of the record key[[, `{columns}`,]] are null or empty in some of the incoming rows.",
		Cure:    "Give every row a value in at least one of them, or filter out the rows that have none.",
		Warning: fillKeyWarning,
		Case:    "null_complex_key",
	},
	{
		ID: "field-not-in-batch",
		Signs: []Sign{
			{Text: "{column}(Part -…) field not found in record. Acceptable fields were :{columns}"},
			{Text: "Record key field '{column}' does not exist in the input record"},
			{Text: "Recordkey field '{column}' does not exist in the input record"},
			{Text: "Failed to resolve nested field-paths ({column})"},
			{Class: "HoodieException", Text: "Field {column} not found in"},
		},
		Cause:   "The job names `{column}` as a key, ordering or partition field, and the batch has no such column.",
		Cure:    "Give the batch the column `{column}`, in just that letter case.",
		Explain: explainAbsentField,
		Case:    "ordering_column_absent",
	},
	{
		ID: "null-ordering-value",
		Signs: []Sign{
			{Text: "Ordering value is null for record"},
			{Class: "HoodieException", Text: "The value of {column} can not be null"},
			{Class: "NullPointerException", Frame: "BufferedRecordMergerFactory.shouldKeepNewerRecord"},
			{Class: "NullPointerException", Frame: "DefaultHoodieRecordPayload.needUpdatingPersistedRecord"},
		},
		Cause:   "The ordering field[[ `{column}`]], which the precombine option names, is null in some of the incoming rows.",
		Cure:    "Fill it in every row before the write, for example with `coalesce`.",
		Warning: "Of two rows with one key, the one with the greater value wins. Fill with a value that keeps that order right.",
		Explain: func(s *Scene) { s.Set("column", cmp.Or(s.Slot("column"), s.orderingField())) },
		Case:    "null_ordering_value",
	},
	{
		ID: "ordering-values-of-two-types",
		Signs: []Sign{
			{Class: "ClassCastException", Frame: "DefaultHoodieRecordPayload.needUpdatingPersistedRecord"},
			{Class: "ClassCastException", Frame: "OverwriteWithLatestAvroPayload.preCombine"},
			{Class: "ClassCastException", Frame: "BufferedRecordMergerFactory.shouldKeepNewerRecord"},
		},
		Cause: "Hudi could not compare two versions of a row, because their ordering field[[ `{column}`]] has different types.",
		Cure: "Cast it to the type that the table has[[, {type},]] in every writer, deletes included. If it has that type already, " +
			"this is a fault in Hudi's merging: try the newest release of your line.",
		Explain: func(s *Scene) {
			s.Set("column", s.orderingField())
			s.Set("type", s.typeOf(s.orderingField()))
		},
		Warning: castWarning,
		Composed: `java.lang.ClassCastException: class java.lang.Integer cannot be cast to class java.lang.Long
	at java.base/java.lang.Long.compareTo(Long.java:71)
	at org.apache.hudi.common.model.OverwriteWithLatestAvroPayload.preCombine(OverwriteWithLatestAvroPayload.java:53)`,
	},
	{
		ID: "custom-generator-without-types",
		Signs: []Sign{
			{Text: "Unable to find field names for partition path in proper format"},
			{Text: "No enum constant", Frame: "PartitionKeyType.valueOf"},
		},
		Cause:   "`CustomKeyGenerator` needs each partition field with its type, as `field:SIMPLE` or `field:TIMESTAMP`.",
		Cure:    "Add the type to each field of `" + partitionPath + "`. TIMESTAMP is for one that is to be formatted as a date.",
		Explain: explainUntypedPartitions,
		Case:    "custom_generator_without_types",
	},
	{
		ID: "simple-generator-with-several-fields",
		Signs: []Sign{
			{Text: "Single record-key field is expected"},
			{Text: "Single partition-path field is expected"},
		},
		Cause:   "`SimpleKeyGenerator` takes one key field and one partition field, and the job gives it more.",
		Cure:    "Name the generator that takes several.",
		Options: []safe.Text{keyGenerator + "=" + generators + "ComplexKeyGenerator"},
		Explain: onlyForNewTable,
		Case:    "simple_generator_with_two_fields",
	},
	{
		ID:      "simple-generator-without-partition",
		Signs:   []Sign{{Text: "Partition-path field has to be non-empty"}},
		Cause:   "`SimpleKeyGenerator` needs a partition field, and `" + partitionPath + "` is empty.",
		Cure:    "For a table with no partitions, name the generator that has none.",
		Options: []safe.Text{keyGenerator + "=" + generators + "NonpartitionedKeyGenerator"},
		Explain: func(s *Scene) {
			onlyForNewTable(s)
			if s.Through("saveAsTable") || s.Through("HoodieCatalog.") {
				s.Cause = "`SimpleKeyGenerator` needs a partition field. `saveAsTable` takes that from `partitionBy`, and not from the options."
				s.Cure, s.Options, s.Warning, s.Untried = "Name the partition column with `partitionBy` too.", nil, "", true
			}
		},
		Case: "simple_generator_without_partition",
	},
	{
		ID: "option-needs-record-key",
		Signs: []Sign{
			{Text: "Enabling {key} is not supported with auto generation of record keys"},
			{Text: "is not supported with auto generation of record keys"},
		},
		Cause:   "The job names no record key, so Hudi makes up a new one for each row, and[[ `{key}`,]] an option of the job, needs real keys.",
		Cure:    "Name the columns that tell rows apart in `" + recordKey + "`.",
		Explain: explainNoKey,
		Case:    "duplicates_dropped_without_key",
	},
	{
		ID:    "complex-key-of-one-field",
		Signs: []Sign{{Text: "This table uses the complex key generator with a single record key field"}},
		Cause: "Hudi refuses to write a table whose complex key has one field, because releases disagree on how such a key is stored: " +
			"as `field:value`, or as the bare value.",
		Cure: "Do not just turn the validation off. Report again with `--sample-keys`: `key-encoding-drift` then reads the stored form, " +
			"and gives the options that keep to it.",
		Warning: "A writer that uses the other form finds no stored key, and doubles every row that it updates.",
		Composed: `org.apache.hudi.exception.HoodieException: This table uses the complex key generator with a single record key field. If the
	at org.apache.hudi.client.BaseHoodieWriteClient.validateAgainstTableProperties(BaseHoodieWriteClient.java:1465)`,
	},
	{
		ID:      "unknown-key-generator-type",
		Signs:   []Sign{{Class: "HoodieKeyGeneratorException", Text: "Unsupported keyGenerator Type"}},
		Cause:   "The option `hoodie.datasource.write.keygenerator.type` names no key generator of this release.",
		Cure:    "Leave that option out: Hudi chooses the generator by the numbers of key and partition fields.",
		Explain: onlyForNewTable,
		Composed: `org.apache.hudi.exception.HoodieKeyGeneratorException: Unsupported keyGenerator Type zqv
	at org.apache.hudi.keygen.factory.HoodieSparkKeyGeneratorFactory.getKeyGeneratorClassName(HoodieSparkKeyGeneratorFactory.java:130)`,
	},
})

func (s *Scene) orderingField() string {
	return cmp.Or(s.Value("hoodie.table.ordering.fields", precombine, "precombine.field"),
		s.Stored("hoodie.table.ordering.fields", "hoodie.table.precombine.field"))
}

func (s *Scene) keyFields() []string {
	return splitList(cmp.Or(s.Value(recordKey), strings.Join(s.Table.Config.RecordKeyFields(), ",")))
}

// partitionFields are without the types of a custom key generator.
func (s *Scene) partitionFields() []string {
	fields := splitList(cmp.Or(s.Value(partitionPath), strings.Join(s.Table.Config.PartitionFields(), ",")))
	return measure.Each(fields, func(field string) string {
		name, _, _ := strings.Cut(field, ":")
		return name
	})
}

func columnName(c hudi.Column) string { return strings.Join(c.Path, ".") }

func typeIn(columns []hudi.Column, name string) string {
	if at := slices.IndexFunc(columns, func(c hudi.Column) bool { return columnName(c) == name }); at >= 0 {
		return columns[at].Type
	}
	return ""
}

// typeOf returns the type that the table has for a column, or "".
func (s *Scene) typeOf(column string) string { return typeIn(s.Columns(), column) }

func (s *Scene) hasCommits() bool { return len(s.Table.Timeline.Commits()) > 0 }

// spelledOtherwise returns the name that differs from the given one only in letter case, or "".
func spelledOtherwise(name string, names []string) string {
	if at := slices.IndexFunc(names, func(other string) bool { return other != name && strings.EqualFold(other, name) }); at >= 0 {
		return names[at]
	}
	return ""
}

func explainNullKey(s *Scene) {
	if fields := s.keyFields(); s.Slot("column") == "" && len(fields) == 1 {
		s.Set("column", fields[0])
	}
	key := s.Slot("column")
	s.Set("column2", spelledOtherwise(key, measure.Each(s.Columns(), columnName)))
	switch {
	case s.Slot("column2") != "":
		s.Cause = "The job names the record key `{column}`, and the column is spelt `{column2}`. Hudi minds the letter case."
		s.Cure, s.Untried = "Spell it `{column2}` in `"+recordKey+"`.", true
		s.Warning = ""
	case s.typeOf(key) != "": // a batch without one of the table's columns is refused for its schema first
		s.Cause = "The record key `{column}` is null or empty in some of the incoming rows."
	case key == "uuid" && s.Table.Writer.Known() && s.Value(recordKey) == "":
		s.Cause = "The job names no record key, so this release looks for its default, `uuid`, which the rows lack."
		s.instead("Name the columns that tell rows apart in `" + recordKey + "`.")
	}
}

func explainAbsentField(s *Scene) {
	field, role := s.Slot("column"), safe.Text("a key, ordering or partition field")
	s.Set("column2", spelledOtherwise(field, splitList(s.Slot("columns"))))
	switch {
	case slices.Contains(splitList(s.orderingField()), field):
		role = "the ordering field, in `" + precombine + "`"
	case slices.Contains(s.keyFields(), field):
		role = "a record key field, in `" + recordKey + "`"
	case slices.Contains(s.partitionFields(), field):
		role = "a partition field, in `" + partitionPath + "`"
	case field == "ts" && s.Value(precombine) == "" && s.Slot("column2") == "":
		s.Cause = "The batch has no column `ts`, which Hudi 0.x takes for the ordering field unless the job names another."
		s.Cure, s.Untried = "Name the column that tells the newer version of a row in `"+precombine+"`.", true
		return
	}
	s.Cause = "The job names `{column}` as " + role +
		", and the batch has no such column.[[ It has `{column2}`, and Hudi minds the letter case.]]"
}

func explainUntypedPartitions(s *Scene) {
	if !s.warnUnlessNew() {
		s.instead("Give each field of `" + partitionPath + "` the type that the table was written with: TIMESTAMP if its folders " +
			"are formatted dates, or else SIMPLE.")
		s.Warning = "With another type, rows go to other partitions, and updates become second rows."
		return
	}
	fields := splitList(s.Value(partitionPath))
	if len(fields) == 0 || s.timeValue("timestamp.type") != "" || strings.Contains(s.Value(partitionPath), ":") {
		return
	}
	s.Cure = "Add the type to each field. Write TIMESTAMP for one that is to be formatted as a date."
	s.Options = []safe.Text{partitionPath + "=" + safe.Join(safe.Each(fields, safe.Column), ":SIMPLE,") + ":SIMPLE"}
}

// onlyForNewTable withholds another key generator from a table that has rows, whose stored keys it would not find.
func onlyForNewTable(s *Scene) {
	if s.warnUnlessNew() {
		return
	}
	s.Set("columns", strings.Join(s.Table.Config.RecordKeyFields(), ","))
	s.Set("columns2", strings.Join(s.Table.Config.PartitionFields(), ","))
	s.Options, s.Untried = nil, true
	s.Cure = "The table has rows, so give the job the generator and the fields that hoodie.properties has." +
		"[[ Its key is `{columns}`.]][[ It is partitioned by `{columns2}`.]]"
}

func explainNoKey(s *Scene) {
	if s.hasCommits() && len(s.Table.Config.RecordKeyFields()) == 0 {
		s.Cure, s.Untried = "The table's rows have made-up keys, which cannot be changed. Leave that option out.", true
		return
	}
	startOver(s, len(s.Table.Config.RecordKeyFields()) == 0)
}
