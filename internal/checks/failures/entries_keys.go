package failures

import (
	"cmp"

	"hudidoctor/internal/facts"
)

const (
	writeOption = "hoodie.datasource.write."
	precombine  = writeOption + "precombine.field"
)

var _ = catalogue(Area{"Keys and ordering", facts.DoingWrite}, []Entry{
	{
		ID:    "null-record-key",
		Signs: []Sign{{Class: "HoodieKeyException", Text: `recordKey value: …for field: {column} cannot be null or empty`}},
		Cause: "The record key `{column}` is null or empty in some of the incoming rows.",
		Cure:  "Fill `{column}` in every row before the write, or filter out the rows that lack it.",
		Case:  "null_record_key",
	},
	{
		ID:      "null-ordering-value",
		Signs:   []Sign{{Text: "Ordering value is null for record"}},
		Cause:   "The ordering field[[ `{column}`]], which the precombine option names, is null in some of the incoming rows.",
		Cure:    "Fill it in every row before the write, for example with `coalesce`.",
		Warning: "Of two rows with one key, the one with the greater value wins. Fill with a value that keeps that order right.",
		Explain: func(s *Scene) { s.Set("column", s.orderingField()) },
		Case:    "null_ordering_value",
	},
	{
		ID:    "unknown-key-generator-type",
		Signs: []Sign{{Class: "HoodieKeyGeneratorException", Text: "Unsupported keyGenerator Type"}},
		Cause: "The option `hoodie.datasource.write.keygenerator.type` names no key generator of this release.",
		Cure:  "Leave that option out: Hudi chooses the generator by the numbers of key and partition fields.",
		Composed: `org.apache.hudi.exception.HoodieKeyGeneratorException: Unsupported keyGenerator Type zqv
	at org.apache.hudi.keygen.factory.HoodieSparkKeyGeneratorFactory.getKeyGeneratorClassName(HoodieSparkKeyGeneratorFactory.java:130)`,
	},
})

func (s *Scene) orderingField() string {
	return cmp.Or(s.Value("hoodie.table.ordering.fields", precombine, "precombine.field"),
		s.Stored("hoodie.table.ordering.fields", "hoodie.table.precombine.field"))
}
