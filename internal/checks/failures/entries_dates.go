package failures

import (
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const (
	timeOption    = "hoodie.keygen.timebased."
	oldTimeOption = "hoodie.deltastreamer.keygen.timebased."
)

var unparsedDate = []Sign{
	{Text: "Unable to parse input partition field: {shape}"},
	{Text: "Unable to parse input partition field :{shape}"},
	{Text: "Failed to properly format partition-path {shape})"},
}

var _ = catalogue(Area{"Partitions by date", facts.DoingWrite}, []Entry{
	{
		ID:      "date-format-in-quotes",
		Signs:   unparsedDate,
		Confirm: func(s *Scene) bool { return inQuotes(s.timeValue("input.dateformat")) },
		Cause: "The value of `" + timeOption + "input.dateformat` is in quotes. Hudi takes the quotes for a part of the format, " +
			"so no date fits it.",
		Cure:    "Remove the quotes from the date formats.",
		Explain: unquoteFormats,
		Causes:  wrongValue,
		Case:    "date_format_in_quotes",
	},
	{
		ID:    "date-does-not-fit-format",
		Signs: unparsedDate,
		Cause: "A value of the partition field[[ `{column}`]][[, of the form `{shape}`,]] does not fit the format in `" + timeOption +
			"input.dateformat`[[, which is `{word}`]].",
		Cure:    "Give that option the pattern of the values. It takes several, separated by commas.",
		Explain: explainDateFormat,
		Case:    "date_format_differs",
	},
	{
		ID: "timestamp-option-absent",
		Signs: []Sign{
			{Text: "Required property {key} is missing", Frame: "HoodieDateTimeParser"},
			{Text: "{key} configuration is required", Frame: "HoodieDateTimeParser"},
			{Text: "Missing input formatter. Ensure {key} config is set"},
			{Text: "{key} is not specified but scalar it supplied as time value"},
		},
		Cause: "The timestamp key generator needs `{key}`, which the job does not set.",
		Cure: "Set `" + timeOption + "timestamp.type` to what the column holds: DATE_STRING, EPOCHMILLISECONDS, UNIX_TIMESTAMP or SCALAR. " +
			"Set `" + timeOption + "output.dateformat` to the folders' pattern, and for DATE_STRING the input's too.",
		Warning: "If the table has rows, give the values that it was written with. Others double rows, in new partitions.",
		Case:    "timestamp_type_absent",
	},
	{
		ID:    "unknown-time-unit",
		Signs: []Sign{{Text: "No enum constant", Frame: "TimestampBasedAvroKeyGenerator.<init>", With: "java.util.concurrent.TimeUnit"}},
		Cause: "The value of `" + timeOption + "timestamp.scalar.time.unit` is not one of Java's units of time.",
		Cure:  "Give one of days, hours, minutes, seconds, milliseconds, microseconds and nanoseconds, in the plural.",
		Case:  "scalar_without_unit",
	},
	{
		ID:    "partition-type-not-a-time",
		Signs: []Sign{{Text: "Unexpected type for partition field: {class}"}},
		Cause: "The timestamp key generator takes numbers and text, and the partition field[[ `{column}`]] is a `{class}`.",
		Cure: "Add a column that holds the day as text, with `date_format`, and partition by that. On a table that has rows, " +
			"cast the column back to the type that it had instead.",
		Explain: func(s *Scene) { s.Set("column", s.timeField()) },
		Composed: `org.apache.hudi.exception.HoodieKeyGeneratorException: Unable to parse input partition field: zqv
	at org.apache.hudi.keygen.TimestampBasedAvroKeyGenerator.getPartitionPath(TimestampBasedAvroKeyGenerator.java:135)
Caused by: org.apache.hudi.exception.HoodieNotSupportedException: Unexpected type for partition field: java.sql.Timestamp
	at org.apache.hudi.keygen.TimestampBasedAvroKeyGenerator.getPartitionPath(TimestampBasedAvroKeyGenerator.java:190)`,
	},
})

// timeValue returns an option of the timestamp key generator as Hudi is given it, from the job or else from the table.
func (s *Scene) timeValue(name string) string {
	if written, set := s.Table.Writer.Entry(timeOption+name, oldTimeOption+name); set && !written.Unknown {
		return strings.TrimSpace(written.Value)
	}
	if value := s.Value(timeOption+name, oldTimeOption+name); value != "" {
		return value
	}
	return s.Stored(timeOption+name, oldTimeOption+name)
}

// timeField returns the partition field that is formatted as a date, or "" if that is not clear.
func (s *Scene) timeField() string {
	for _, field := range splitList(s.Value(partitionPath)) {
		if name, kind, _ := strings.Cut(field, ":"); strings.EqualFold(kind, "TIMESTAMP") {
			return name
		}
	}
	if fields := s.partitionFields(); len(fields) == 1 {
		return fields[0]
	}
	return ""
}

func inQuotes(value string) bool {
	return len(value) > 2 && value[0] == value[len(value)-1] && (value[0] == '"' || value[0] == '\'' && strings.Count(value, "'") == 2)
}

func unquoteFormats(s *Scene) {
	names := []string{"input.dateformat", "output.dateformat"}
	if inQuotes(s.timeValue(names[1])) && inQuotes(s.Stored(timeOption+names[1], oldTimeOption+names[1])) && s.hasCommits() {
		names, s.Untried = names[:1], true
		s.Cure = "Remove the quotes from the input format. Keep those of the output format: the table's folders are named with them."
	}
	for _, name := range names {
		key, _ := s.Option(timeOption+name, oldTimeOption+name)
		if value := s.timeValue(name); inQuotes(value) {
			s.Options = append(s.Options, safe.Key(key)+"="+safe.Setting(key, value[1:len(value)-1]))
		}
	}
	startOver(s, inQuotes(s.Stored(timeOption+"input.dateformat")))
}

// isoPatterns are by the shape of a value. A date that begins with its day or its month does not show which.
var isoPatterns = map[string]safe.Text{
	"9999-99-99":               "yyyy-MM-dd",
	"9999/99/99":               "yyyy/MM/dd",
	"9999-99-99 99:99:99":      "yyyy-MM-dd HH:mm:ss",
	"9999-99-99 99:99:99.999":  "yyyy-MM-dd HH:mm:ss.SSS",
	"9999-99-99A99:99:99":      "yyyy-MM-dd'T'HH:mm:ss",
	"9999-99-99A99:99:99A":     "yyyy-MM-dd'T'HH:mm:ssZ",
	"9999-99-99A99:99:99.999A": "yyyy-MM-dd'T'HH:mm:ss.SSSZ",
}

func explainDateFormat(s *Scene) {
	key, _ := s.Option(timeOption+"input.dateformat", oldTimeOption+"input.dateformat")
	format, kind := s.timeValue("input.dateformat"), strings.ToUpper(s.timeValue("timestamp.type"))
	s.Set("column", s.timeField())
	if format != "" {
		s.Put("word", safe.Setting(key, format))
	}
	shape := string(s.Fill("{shape}"))
	switch pattern := isoPatterns[shape]; {
	case kind != "" && kind != "DATE_STRING" && kind != "MIXED":
		s.Put("word", safe.Setting(timeOption+"timestamp.type", kind))
		s.Cause = "`" + timeOption + "timestamp.type` is {word}, which is for numbers, and a value of the partition field[[ `{column}`]] " +
			"is not one[[: it has the form `{shape}`]]."
		s.Cure, s.Untried = "Turn the values into such numbers. For a new table, set DATE_STRING and an input format instead.", true
	case s.hasCommits():
		s.Cure, s.Untried = "Earlier batches fitted that format. Bring these values into it before the write, or set their rows aside.", true
	case pattern != "" && string(pattern) != format:
		s.Cure, s.Options = "Give that option the pattern of the values.", []safe.Text{safe.Key(key) + "=" + pattern}
		fallthrough
	default:
		startOver(s, s.Stored(timeOption+"input.dateformat") != "")
	}
}
