package failures

import (
	"slices"

	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
)

const streamerException = "org.apache.hudi.utilities.exception."

var _ = catalogue(Area{"Hudi Streamer", facts.DoingWrite}, []Entry{
	{
		ID:    "streamer-checkpoint-missing",
		Signs: []Sign{{Text: "Unable to find previous checkpoint"}},
		Cause: "Streamer keeps its place in the source in each commit, and the table's last commit[[, {instant},]] has none. " +
			"Another kind of writer made it.",
		Cure: "Start Streamer once with `--checkpoint` and the place to go on from[[, which commit {instant2} has]]. " +
			"Take the flag out again afterwards.",
		Explain: explainMissingCheckpoint,
		Warning: "From a later place, rows are skipped for good. From an earlier one they are read again, and doubled unless it upserts.",
		Composed: thrownAt(streamerException+"HoodieStreamerException: Unable to find previous checkpoint. Please "+
			"double check if this table "+
			"was indeed built via delta streamer. Last Commit :Option{val=[20260101000000000__commit__COMPLETED]}",
			"utilities.streamer.StreamSync.getCheckpointToResume"),
	},
	{
		ID:      "streamer-checkpoint-in-upgrade",
		Signs:   []Sign{{Text: "When upgrade/downgrade is happening, please avoid setting"}},
		Cause:   "This run would change the table's version, and Streamer refuses to move its checkpoint in the same run.",
		Cure:    "Run it once without `--checkpoint` and `--ignore-checkpoint`, and set them again after that has committed.",
		Warning: "That run goes on from the stored checkpoint, so it must read the same source as before. " + upgradeWarning,
		Composed: thrownAt(hudiException+"HoodieUpgradeDowngradeException: When upgrade/downgrade is happening, please avoid setting "+
			"--checkpoint option and --ignore-checkpoint for your delta streamers.",
			"utilities.streamer.StreamerCheckpointUtils.assertNoCheckpoint"),
	},
	{
		ID: "kafka-offsets-lost",
		Signs: []Sign{
			{Text: "Some data may have been lost because they are not available in Kafka"}, {Class: "OffsetOutOfRangeException"},
			{Text: "Offsets not available on leader"},
		},
		Cause: "Kafka no longer has the offsets at which the job was to go on. They expired before it read them, or " +
			"the topic was made anew.",
		Cure: "Raise the topic's retention. Go on with `--checkpoint` for Streamer: from the earliest offset that Kafka still has in " +
			"each partition that lost some, and from the stored one in the others. Do not reset to the latest: that skips more.",
		Warning: "Load what is missing from another source first, or its older rows can replace newer ones. Messages that are read " +
			"twice are doubled unless the job upserts.",
		Explain: func(s *Scene) {
			s.Consequence = "The committed rows are as they were. The messages that expired have never reached the table, and now cannot."
		},
		Causes: []string{"checkpoint-stuck"},
		Composed: thrownAt(streamerException+"HoodieStreamerException: Some data may have been lost because they are not available in "+
			"Kafka any more; either the data was aged out by Kafka", "utilities.sources.helpers.KafkaOffsetGen.fetchValidOffsets"),
	},
	{
		ID:    "kafka-topic-missing",
		Signs: []Sign{{Text: "Kafka topic:…does not exist"}, {Text: "Can not find metadata for topic"}},
		Cause: "The brokers list no topic of the name in `hoodie.streamer.source.kafka.topic`, or none that this user may describe.",
		Cure:  "Mend the name, or allow the user to describe and read the topic.",
		Composed: thrownAt(hudiException+"HoodieException: Kafka topic:zqv does not exist",
			"utilities.sources.helpers.KafkaOffsetGen.getNextOffsetRanges"),
	},
	{
		ID: "kafka-unreachable",
		Signs: []Sign{
			{Text: "Timeout expired while fetching topic metadata"}, {Text: "No resolvable bootstrap urls"},
			{Class: "kafka.common.errors.TimeoutException", Frame: "KafkaOffsetGen"},
		},
		Cause: "Kafka's brokers did not answer the driver.",
		Cure: "Check `bootstrap.servers` and `security.protocol`, and that the driver reaches the addresses which the brokers " +
			"advertise.",
		Composed: thrownAt("org.apache.kafka.common.errors.TimeoutException: Timeout expired while fetching topic metadata",
			"utilities.sources.helpers.KafkaOffsetGen.checkTopicExists"),
	},
	{
		ID:    "kafka-message-not-avro",
		Signs: []Sign{{Text: "Unknown magic byte"}},
		Cause: "A message of the topic was not written with the schema registry's serializer, which the source expects.",
		Cure:  "Use the source for what the topic holds, such as JsonKafkaSource, or have the producer use the registry's serializer.",
		Composed: thrownAt("org.apache.kafka.common.errors.SerializationException: Unknown magic byte!",
			"utilities.deser.KafkaAvroSchemaDeserializer.deserialize"),
	},
	{
		ID:    "streamer-schema-provider-missing",
		Signs: []Sign{{Text: "Please provide a valid schema provider class"}},
		Cause: "The source gives JSON or Avro, for which Streamer needs a schema, and no provider was named. " +
			"JsonDFSSource is the source unless another is named.",
		Cure: "Pass `--schemaprovider-class`, such as FilebasedSchemaProvider with `hoodie.streamer.schemaprovider.source.schema.file`, " +
			"or the `--source-class` that you meant.",
		Composed: thrownAt(hudiException+"HoodieException: Please provide a valid schema provider class!",
			"utilities.sources.InputBatch.getSchemaProvider"),
	},
	{
		ID: "streamer-registry",
		Signs: []Sign{
			{Text: "Error reading source schema from registry"}, {Text: "Error reading target schema from registry"},
			{Text: "Failed to fetch schema from registry"}, {Text: "Failed to parse schema from registry"},
		},
		Confirm: func(s *Scene) bool { return s.Failure.Kind != facts.FailureMissingClass },
		Cause:   "Streamer got no schema from the registry at `hoodie.streamer.schemaprovider.registry.url`.",
		Cure: "Make that the address of one version, which ends in /subjects/TOPIC-value/versions/latest, and " +
			"one that the driver reaches.",
		Explain: explainRegistry,
		Outage:  true,
		Composed: thrownAt(streamerException+"HoodieSchemaFetchException: Error reading source schema from registry. Please check\n"+
			"Caused by: java.net.ConnectException: Connection refused", "utilities.schema.SchemaRegistryProvider.getStream"),
	},
	{
		ID:    "streamer-schema-file",
		Signs: []Sign{{Text: "Error reading schema from file"}, {Class: "FileNotFoundException", Frame: "FilebasedSchemaProvider"}},
		Cause: "The file in `hoodie.streamer.schemaprovider.source.schema.file`, or its like for the target, cannot be read.",
		Cure:  "Give its whole address, with the scheme. One without is looked for on the cluster's default file system.",
		Composed: thrownAt(streamerException+"HoodieSchemaProviderException: Error reading schema from file /zqv",
			"utilities.schema.FilebasedSchemaProvider.readSchemaFromFile"),
	},
	{
		ID: "streamer-option-missing",
		Signs: []Sign{
			{Text: "Required property {key} is " +
				"missing", Frame: "hudi.utilities."}, {Text: "Property {key} not found", Frame: "hudi.utilities."},
			{Text: "Missing configuration : ({key}"},
		},
		Confirm: func(s *Scene) bool { return !s.Through("LockProvider") && !s.Through(".keygen.") },
		Cause:   "Streamer's source, schema provider or transformer needs the option[[ `{key}`]], which the job does not have.",
		Cure: "Set it in the file of `--props`, or with a `--hoodie-conf` of its own. Releases before 0.14 know such keys only with " +
			"`deltastreamer` in the place of `streamer`.",
		Composed: thrownAt("java.io.IOException: Could not load source class org.apache.hudi.utilities.sources.ParquetDFSSource\n"+
			"Caused by: java.lang.IllegalArgumentException: Property hoodie.streamer.source.dfs.root not found",
			"utilities.sources.helpers.DFSPathSelector.<init>"),
	},
	{
		ID: "streamer-class-not-made",
		Signs: []Sign{
			{Text: "Could not load source class {class}"}, {Text: "Could not load schema provider class {class}"},
			{Text: "Could not load transformer class"},
		},
		General: true,
		Cause:   "Streamer could not make an object of the class[[ {class}]] that one of its flags names.",
		Cure: "Name a concrete class by its full name, with its jar on the class path and the options that it needs. " +
			"A source for Avro or JSON also needs `--schemaprovider-class`.",
		Composed: thrownAt("java.io.IOException: Could not load schema provider class org.apache.hudi.utilities.schema.SchemaProvider\n"+
			"Caused by: java.lang.InstantiationException", "utilities.UtilHelpers.createSchemaProvider"),
	},
	{
		ID: "streamer-transformer-sql",
		Signs: []Sign{
			{Text: "Failed to apply sql query based transformer"}, {Class: "AnalysisException", Frame: "utilities.transform.Sql"},
			{Class: "ParseException", Frame: "utilities.transform.Sql"},
		},
		Cause: "Spark refused the transformer's SQL[[, which names `{column}`, a column that the batch does not have]].",
		Cure: "Mend `hoodie.streamer.transformer.sql`. It reads the batch as `<SRC>`, and is best kept in the file of `--props`, " +
			"where no shell takes its quotes.",
		Explain: func(s *Scene) {
			_ = s.Says("with name {column} cannot be resolved") || s.Says("cannot resolve '{column}")
		},
		Composed: thrownAt(streamerException+"HoodieTransformExecutionException: Failed to apply sql query based transformer",
			"utilities.transform.SqlQueryBasedTransformer.apply"),
	},
	{
		ID: "streamer-ordering-field",
		Signs: []Sign{
			{Text: "{column}(Part -…field not found in record", Frame: "utilities.streamer.HoodieStreamerUtils"},
			{Text: "{column}(Part -…field not found in record", Frame: "DeltaSync"},
			{Text: "{column}(Part -…field not found in record", Frame: "StreamSync"},
		},
		Confirm: func(s *Scene) bool { return !s.Through(".keygen.") },
		Cause: "Streamer orders rows by `--source-ordering-field`, which is `ts` unless it is given, and the rows have no such column[[ " +
			"`{column}`]].",
		Cure: "Pass `--source-ordering-field` with the table's ordering column[[, `{column2}`]], and have the transformer keep it.",
		Explain: func(s *Scene) {
			s.Set("column2", s.Stored("hoodie.table.ordering.fields", "hoodie.table.precombine.field"))
		},
		Composed: thrownAt(hudiException+"HoodieException: ts(Part -ts) field not found in record. Acceptable fields were :[id]",
			"utilities.streamer.HoodieStreamerUtils.createHoodieRecords"),
	},
	{
		ID:    "streamer-ordering-differs",
		Signs: []Sign{{Text: "Configured ordering fields: {columns} do not match table ordering fields: {columns2}"}},
		Cause: "Streamer's ordering fields[[, `{columns}`,]] are not the table's[[, `{columns2}`]].",
		Cure:  "Pass the table's own with `--source-ordering-fields`.",
		Composed: thrownAt(hudiException+"HoodieValidationException: Configured ordering fields: a do not match "+
			"table ordering fields: [b]",
			"utilities.streamer.StreamSync.initializeMetaClient"),
	},
	{
		ID:    "streamer-table-type",
		Signs: []Sign{{Text: "Hoodie table is of type {word} but passed in CLI argument is"}},
		Cause: "`--table-type` is not the type of the table that is at the path[[, which is {word}]].",
		Cure:  "Pass the table's own type.",
		Composed: thrownAt("java.lang.IllegalArgumentException: Hoodie table is of type COPY_ON_WRITE but passed in CLI argument is "+
			"MERGE_ON_READ", "utilities.streamer.HoodieStreamer$StreamSyncService.<init>"),
	},
	{
		ID:    "streamer-filter-dupes",
		Signs: []Sign{{Text: "needs to be disabled when …to ensure updates are not missed"}},
		Cause: "`--filter-dupes` drops each row whose key the table has, so with `--op UPSERT` it would drop every update.",
		Cure:  "Take out `--filter-dupes`. If rows never change, keep it and pass `--op INSERT`.",
		Composed: thrownAt("java.lang.IllegalArgumentException: '--filter-dupes' needs to be disabled when '--op' is 'UPSERT' to ensure "+
			"updates are not missed.", "utilities.streamer.HoodieStreamer$StreamSyncService.<init>"),
	},
	{
		ID:    "streamer-rows-refused",
		Signs: []Sign{{Text: "Commit {instant} failed and rolled-back"}},
		Cause: "Some rows of the batch could not be written, so Streamer rolled back {instant}. It will fail on the same batch again.",
		Cure: "Report again with the whole log, which has the rows' own exceptions just before this. " +
			"Do not pass `--commit-on-errors`: it drops those rows for good.",
		General: true,
		Composed: thrownAt(streamerException+"HoodieStreamerWriteException: Commit 20260101000000000 failed and rolled-back !",
			"utilities.streamer.StreamSync.writeToSinkAndDoMetaSync"),
	},
})

func explainMissingCheckpoint(s *Scene) {
	s.Says("Last Commit :…[{instant}")
	for _, a := range slices.Backward(s.Table.Writes()) {
		if a.Write.Checkpoint != nil {
			s.setAction("instant2", a)
			break
		}
	}
	if s.Slot("instant") == "" {
		s.setAction("instant", measure.Last(s.Table.Writes()))
	}
}

func explainRegistry(s *Scene) {
	switch {
	case s.Says("response code: 401"), s.Says("response code: 403"), s.Says("Unauthorized"):
		s.Cause, s.Cure = "The schema registry refused Streamer's credentials.", "Give the registry's user and "+
			"password to the schema provider."
	case s.Says("FileNotFoundException"), s.Says("error code: 404"):
		s.Cause += " It has no such subject or version."
	case s.Says("java.net."):
		s.Cause += " The driver could not connect to it."
	case s.Says("Failed to parse schema"):
		s.Cause = "The registry answered, but Streamer could not read the schema as Avro."
		s.Cure = "For JSON Schema or Protobuf, name its converter in `hoodie.streamer.schemaprovider.registry.schemaconverter`. " +
			"For Avro leave that option empty, with no quotes."
	}
}
