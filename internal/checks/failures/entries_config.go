package failures

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
)

const (
	writeOperation = writeOption + "operation"
	tableName      = "hoodie.table.name"
)

var wrongValue = []string{"option-value-wrong"}

var _ = catalogue(Area{"Options that Hudi refuses", facts.DoingWrite}, []Entry{
	{
		ID:      "config-conflict",
		Signs:   []Sign{{Text: "Config conflict(key"}},
		Cause:   "An option of the job differs from what the table was made with, and that cannot be changed.",
		Cure:    "Give the job the table's value. Another one needs a new table.",
		Explain: explainConfigConflict,
		Case:    "ordering_field_conflict key_and_partition_conflict key_generator_conflict table_name_conflict",
	},
	{
		ID:      "other-table-at-path",
		Signs:   []Sign{{Text: "hoodie table with name {name} already exists at"}},
		Cause:   "The path holds the table `{name}`, and the job writes under another name.",
		Cure:    "Check the path. If it is the right one, set `" + tableName + "` to `{name}`.",
		Warning: "Do not change to the save mode `overwrite`: that deletes the table which is there.",
		Composed: `org.apache.hudi.exception.HoodieException: hoodie table with name trips already exists at file:/lake/trips, can not append
	at org.apache.hudi.HoodieSparkSqlWriterInternal.handleSaveModes(HoodieSparkSqlWriter.scala:856)`,
	},
	{
		ID:    "table-name-absent",
		Signs: []Sign{{Text: "'hoodie.table.name' must be set"}},
		Cause: "The write does not set `" + tableName + "`, which a new table needs. `" + writeOption + "table.name` is not enough.",
		Cure:  "Set it in the options of the write itself.",
		Case:  "table_name_absent",
	},
	{
		ID:      "save-mode-left-out",
		Signs:   []Sign{{Class: "HoodieException", Text: "hoodie table at …already exists"}},
		Cause:   "The write sets no save mode, and Spark's default refuses a table that exists.",
		Cure:    "Write with `.mode(\"append\")`, which is also the mode for upserts and deletes.",
		Warning: "Do not use `overwrite`: it deletes the whole table first.",
		Case:    "save_mode_left_out",
	},
	{
		ID:    "delete-needs-append",
		Signs: []Sign{{Text: "Append is the only save mode applicable for"}},
		Cause: "A delete was given another save mode than `append`.",
		Cure:  "Write it with `.mode(\"append\")`.",
		Composed: `org.apache.hudi.exception.HoodieException: Append is the only save mode applicable for DELETE operation
	at org.apache.hudi.HoodieSparkSqlWriterInternal.handleSaveModes(HoodieSparkSqlWriter.scala:875)`,
	},
	{
		ID:    "delete-from-no-table",
		Signs: []Sign{{Class: "HoodieException", Text: "hoodie table at …does not exist"}},
		Cause: "The job deletes from a path that holds no Hudi table.",
		Cure:  "Check the path. If the table is still to be made, write its rows before their deletes.",
		Composed: `org.apache.hudi.exception.HoodieException: hoodie table at file:/lake/trips does not exist
	at org.apache.hudi.HoodieSparkSqlWriterInternal.writeInternal(HoodieSparkSqlWriter.scala:372)`,
	},
	{
		ID:    "unknown-operation",
		Signs: []Sign{{Text: "Invalid value of Type", Frame: "WriteOperationType.fromValue"}},
		Cause: "The value of `" + writeOperation + "`[[, `{word}`,]] is not one of Hudi's operations.",
		Cure:  "Give one of upsert, insert, bulk_insert, delete, insert_overwrite, insert_overwrite_table and delete_partition.",
		Explain: func(s *Scene) {
			suggest(s, writeOperation, []string{"upsert", "insert", "bulk_insert"}) // never one that deletes
		},
		Causes: wrongValue,
		Case:   "operation_misspelt",
	},
	{
		ID:      "unknown-choice",
		Signs:   []Sign{{Class: "IllegalArgumentException", Text: "No enum constant {class}"}},
		Confirm: fromOption,
		Cause:   "The value of an option[[, `{key}`,]] is not one of those that Hudi has for it[[: `{word}`]].",
		Cure:    "Give it one of the values[[ of `{class}`]], in capitals[[: {word2}]].",
		Explain: explainChoice,
		Causes:  wrongValue,
		Case:    "index_type_misspelt table_type_misspelt",
	},
	{
		ID: "option-not-a-number",
		Signs: []Sign{
			{Class: "NumberFormatException", Text: "For input string: {shape}", Frame: "common.config.HoodieConfig."},
			{Class: "NumberFormatException", Text: "For input string: {shape}", Frame: "common.config.TypedProperties."},
		},
		Cause:   "An option that takes a plain number[[, `{key}`,]] has something else[[, of the form `{shape}`]].",
		Cure:    "Give the digits alone. Hudi takes a size in bytes, with no unit.",
		Explain: explainNumber,
		Causes:  wrongValue,
		Case:    "size_with_unit",
	},
	{
		ID: "bulk-insert-drops-duplicates",
		Signs: []Sign{
			{Text: "Dropping duplicates with bulk_insert in row writer path is not supported"},
			{Text: "Bulk insert cannot support drop duplication"},
		},
		Cause:   "A bulk insert looks no key up, so it cannot honour `" + writeOption + "insert.drop.duplicates`.",
		Cure:    "Use a plain insert, which can.",
		Options: []safe.Text{writeOperation + "=insert"},
		Warning: "A new version of a row is then dropped, and the stored one stays.",
		Case:    "bulk_insert_drops_duplicates",
	},
	{
		ID:      "serializer-not-kryo",
		Signs:   []Sign{{Text: "hoodie only support org.apache.spark.serializer.KryoSerializer"}},
		Cause:   "The Spark session was started without the Kryo serializer, which Hudi needs.",
		Cure:    "Set it where the application starts. On a session that is running, it has no effect.",
		Options: []safe.Text{"spark.serializer=org.apache.spark.serializer.KryoSerializer"},
		In:      remedy.InSparkConf,
		Case:    "serializer_not_kryo",
	},
	{
		ID:    "rows-refused",
		Signs: []Sign{{Text: "Failed to write to Hudi"}, {Text: "Write to Hudi failed"}, {Text: "Merge into Hoodie table command failed"}},
		Cause: "Hudi could not write some of the rows, and so did not commit. This exception does not say why: the executors " +
			"logged each row's own.",
		Cure:     "Report again with `--logs` and an executor's log too. Look there for \"Error writing record\".",
		General:  true,
		Explain:  explainRefusedRows,
		Composed: `org.apache.hudi.exception.HoodieException: Failed to write to Hudi` + inRelation,
	},
})

// conflictLabels are the names that the message has for the job's options.
var conflictLabels = map[string]string{
	"RecordKey": recordKey, "PreCombineKey": precombine, "OrderingFields": precombine, "KeyGenerator": keyGenerator,
	"PartitionPath": partitionPath, "PartitionValueExtractor": "hoodie.datasource.hive_sync.partition_extractor_class",
}

// explainConfigConflict reads the lines of the message: a label or a key, the job's value, and the table's.
func explainConfigConflict(s *Scene) {
	var sentences []safe.Text
	_, lines, _ := strings.Cut(s.Link.Message, "existing value):")
	for line := range strings.Lines(lines) {
		label, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		key, labelled := conflictLabels[label]
		if !labelled {
			key = label
		}
		values := conflictValues(rest)
		if len(values) != 2 || !strings.HasPrefix(key, "hoodie.") {
			continue
		}
		if label == "OrderingFields" {
			key, _ = s.Option(precombine, "hoodie.table.ordering.fields")
		}
		job, table := safe.Setting(key, values[0]), safe.Setting(key, values[1])
		if bare := fieldTypes().ReplaceAllString(values[0], ""); key == partitionPath && bare == values[1] {
			s.Cause = "The job's partition fields, `" + job + "`, are the table's. Hudi 0.13 compares them with their types left on, and " +
				"sees a conflict where there is none."
			s.instead("Move to Hudi 0.15.0 or later. Do not take the types off: the key generator needs them.")
			s.Warning = upgradeWarning
			return
		}
		if values[1] == "null" || values[1] == "" {
			sentences = append(sentences, "The job sets `"+safe.Key(key)+"` to `"+job+"`, and the table was made without it.")
			s.Cure, s.Untried = "Leave out what the table lacks, and keep to the table's values. Others need a new table.", true
			continue
		}
		sentences = append(sentences, "The job sets `"+safe.Key(key)+"` to `"+job+"`, and the table was made with `"+table+"`.")
		s.Options = append(s.Options, safe.Key(key)+"="+table)
		s.Untried = s.Untried || strings.HasSuffix(values[1], "AvroKeyGenerator") // which is Flink's
		if key == tableName || key == recordKey {
			s.Warning = "First check that the path is the one that the job is meant to write. Rows that share the table's key become one."
		}
	}
	if sentences != nil {
		s.Cause = safe.Join(sentences, " ") + " Hudi does not let a write change that."
	}
	if s.seemsNew() {
		s.Otherwise = append(s.Otherwise, remedy.Advice("Or, as the table has no commit, write with the job's values to a new path."))
	}
}

var fieldTypes = text.Pattern(`:\w+`)

// conflictValues splits at tabs, which pasting and masking turn into spaces. An empty value of the table's is trimmed from the end.
func conflictValues(line string) []string {
	values := strings.Split(line, "\t")[1:]
	if len(values) == 0 {
		values = strings.Fields(line)
	}
	if len(values) == 1 {
		return []string{values[0], ""}
	}
	return values
}

// suggest names the job's value of an option, and sets the choice that it was meant for, if one is near.
func suggest(s *Scene, key string, choices []string) {
	value := s.Value(key)
	if value == "" {
		return
	}
	s.Put("word", safe.Setting(key, value))
	value = strings.ToLower(value)
	value = cmp.Or(map[string]string{"mor": "merge_on_read", "cow": "copy_on_write"}[value], value)
	nearest := human.DidYouMean(value, measure.Each(choices, strings.ToLower))
	isIt := func(choice string) bool { return human.DidYouMean(value, []string{strings.ToLower(choice)}) == nearest }
	if at := slices.IndexFunc(choices, isIt); nearest != "" {
		s.Cure, s.Options = "Spell it as Hudi does.", []safe.Text{safe.Key(key) + "=" + safe.Setting(key, choices[at])}
	}
}

// choiceKeys are the options whose enum's name does not lead to them.
var choiceKeys = map[string]string{
	"HoodieTableType": writeOption + "table.type", "IndexType": "hoodie.index.type", "HoodieCleaningPolicy": "hoodie.cleaner.policy",
	"WriteConcurrencyMode": "hoodie.write.concurrency.mode", "BulkInsertSortMode": "hoodie.bulkinsert.sort.mode",
	"TimestampType": timeOption + "timestamp.type",
}

// fromOption tells an option's value from one that Hudi read out of a file.
func fromOption(s *Scene) bool {
	names := strings.Split(s.Slot("class"), ".")
	return isHudis(s.Slot("class")) && !s.Through("PartitionKeyType.") &&
		(choiceKeys[names[len(names)-2]] != "" || s.Through("Config.") || s.Through("Config$Builder.") || s.Through("OptionsResolver."))
}

func explainChoice(s *Scene) {
	_, constant, _ := strings.Cut(s.Link.Message, "No enum constant ")
	constant, _, _ = strings.Cut(constant, "\n")
	enum := constant[:max(strings.LastIndexByte(constant, '.'), 0)]
	value := strings.TrimPrefix(constant, enum+".")
	s.Put("class", safe.ShortClass(enum))
	key := choiceKeys[enum[strings.LastIndexByte(enum, '.')+1:]]
	given := measure.Where(s.givenKeys(), func(key string) bool { return strings.EqualFold(s.Value(key), value) })
	if len(given) == 1 {
		key = given[0]
	}
	s.Set("key", key)
	var choices []string
	for _, o := range options.Hudi.Find(key) {
		choices = o.Choices
	}
	s.Put("word2", safe.Join(safe.Each(choices, func(choice string) safe.Text { return safe.Setting(key, choice) }), ", "))
	suggest(s, key, choices)
}

func (s *Scene) givenKeys() []string { return slices.Sorted(maps.Keys(s.Table.Writer.Config)) }

func explainNumber(s *Scene) {
	for _, key := range s.givenKeys() {
		value := s.Value(key)
		numeric := slices.ContainsFunc(options.Hudi.Find(key), func(o options.Option) bool { return o.Type == options.Integer })
		if !numeric || safe.Shape(value) != s.Fill("{shape}") || strings.Trim(value, "0123456789") == "" {
			continue
		}
		s.Set("key", key)
		s.Put("word", safe.Setting(key, value))
		s.Cause = "`{key}` takes a plain number, and the job sets it to `{word}`."
		if size, err := human.ParseBytes(value); err == nil && (strings.Contains(key, "size") || strings.HasSuffix(key, "file.limit")) {
			s.Options = []safe.Text{safe.Sprintf("%s=%d", safe.Key(key), size)}
		}
		return
	}
}

// aboutOneRow reports whether a failure is one that a write handle logged for a row, and then went on.
func aboutOneRow(s *Scene) bool {
	handles := []string{"HoodieCreateHandle.", "BaseCreateHandle.", "MergeHandle.", "HoodieAppendHandle.", "HoodieRowCreateHandle."}
	return s.Failure.Origin == facts.OriginLog && slices.ContainsFunc(handles, s.Through)
}

// explainRefusedRows borrows the answer from what an executor logged for a row, if that is among the logs.
func explainRefusedRows(s *Scene) {
	for _, f := range slices.Backward(app.Failures(s.Table)) {
		other := match(s.Table, f)
		if other.Entry != nil && !other.Entry.General && aboutOneRow(other) {
			other = explain(s.Table, f)
			s.Entry, s.Steps, s.Causes, s.forRows = other.Entry, other.Steps, other.Causes, true
			s.Cause = "Hudi could not write some of the rows, and so did not commit. " + other.Cause
			return
		}
	}
}
