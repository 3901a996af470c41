package remedy

var (
	refuseSchemas = declare("refuse-breaking-schemas", Proven)
	fillWithNull  = declare("fill-missing-columns", Proven)
	schemaOnRead  = declare("schema-on-read", Proven)
)

const allowColumnDrop = "hoodie.datasource.write.schema.allow.auto.evolution.column.drop"

// KeepSchema is for a schema that changed in a way that breaks readers.
func (t Table) KeepSchema() Steps {
	steps := Steps{t.options(refuseSchemas,
		"Give each batch all of the table's columns, cast to the table's types, and have Hudi refuse one that drops or narrows a column.",
		"hoodie.avro.schema.validate=true", allowColumnDrop+"=false")}
	return append(steps, t.options(schemaOnRead, "To rename or drop a column on purpose, turn on schema-on-read in every writer and reader, "+
		"for good. Then use ALTER TABLE, in a session that also has `"+allowColumnDrop+"=true`.", "hoodie.schema.on.read.enable=true"))
}

// FillMissingColumns is the other way out for a batch that Hudi refused for lacking a column. Validation would refuse the batch
// before its columns are filled.
func (t Table) FillMissingColumns() Steps {
	fill := t.options(fillWithNull,
		"Or, only if a column that a batch lacks is meant to be null, have Hudi fill it in. That needs Hudi 0.14.1 or later.",
		"hoodie.write.set.null.for.missing.columns=true", "hoodie.avro.schema.validate=false")
	return Steps{warn(fill, "In every row that such a batch updates, the stored value of the missing column is overwritten with null.")}
}
