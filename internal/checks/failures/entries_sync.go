package failures

import (
	"cmp"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const (
	syncOption = "hoodie.datasource.hive_sync."
	extractor  = syncOption + "partition_extractor_class"
	extractors = "org.apache.hudi.hive."
	syncFailed = `org.apache.hudi.exception.HoodieMetaSyncException: Could not sync using the meta sync class org.apache.hudi.hive.HiveSyncTool
	at org.apache.hudi.sync.common.util.SyncUtilHelpers.runHoodieMetaSync(SyncUtilHelpers.java:81)
Caused by: `
	inSync = "\n\tat org.apache.hudi.hive.HiveSyncTool.syncHoodieTable(HiveSyncTool.java:177)"
)

var _ = catalogue(Area{"Sync to a catalog", facts.DoingSync}, []Entry{
	{
		ID: "extractor-gives-other-count",
		Signs: []Sign{
			{Text: "Invalid partition key & values; keys {columns}"},
			{Text: "Partition fields and values should be same length"},
			{Text: "Partition key parts …does not match with partition values"},
			{Text: "The number of partition keys do not match the number of partition values"},
		},
		Cause: "The extractor in `" + extractor + "` splits a partition's path into another number of values than the catalog's " +
			"table has partition columns.",
		Cure:    "List one column for each level of the path in `" + syncOption + "partition_fields`, and use `MultiPartKeysValueExtractor`.",
		Explain: explainExtractor,
		Case:    "extractor_splits_a_date",
	},
	{
		ID: "extractor-wants-other-path",
		Signs: []Sign{
			{Text: "is not in the form yyyy/mm/dd"}, {Text: "is not in the form  yyyy/mm/dd"}, {Text: "is not in the form partition_key="},
		},
		Cause: "The extractor in `" + extractor + "` expects paths of one form, such as yyyy/mm/dd, and the table's partitions " +
			"have another.",
		Cure:    "Use the extractor that takes one value from each level of the path.",
		Options: []safe.Text{extractor + "=" + extractors + "MultiPartKeysValueExtractor"},
		Explain: func(s *Scene) {
			if s.Says("Partition path  is not") || s.Table.Config.Version() > 2 && len(s.partitionFields()) == 0 {
				s.Cause = "The table has no partitions, and the extractor in `" + extractor + "` expects them."
				s.Cure, s.Untried = "Use the extractor for such a table, and leave `"+syncOption+"partition_fields` empty.", true
				s.Options = []safe.Text{extractor + "=" + extractors + "NonPartitionedExtractor"}
			}
		},
		Case: "extractor_wants_a_date",
	},
	{
		ID:       "database-without-location",
		Signs:    []Sign{{Text: "Can not create a Path from an empty string", Frame: "HiveSyncTool."}},
		Cause:    "The catalog's database has no location, as one that was made in Glue's console does, and Hive's client needs one.",
		Cure:     "Give the database a location in the catalog. Any folder will do: the table keeps its own.",
		Composed: syncFailed + `java.lang.IllegalArgumentException: Can not create a Path from an empty string` + inSync,
	},
	{
		ID:    "metastore-unreachable",
		Signs: []Sign{{Text: "Could not connect to meta store using any of the URIs provided"}},
		Cause: "The job could not connect to the Hive metastore[[ at `{word}`]].",
		Cure: "Set `" + syncOption + "metastore.uris` to the metastore's address, as `thrift://host:9083`, and check that the driver " +
			"can reach that port. For Glue, sync with `AwsGlueCatalogSyncTool` instead.",
		Explain: func(s *Scene) {
			if key, address := s.Option(syncOption+"metastore.uris", "hive_sync.metastore.uris"); address != "" {
				s.Put("word", safe.Setting(key, address))
			} else if s.Table.Writer.Known() {
				s.Cause += " It names none, so Hudi may have tried its default, which is on localhost."
			}
		},
		Case: "metastore_unreachable",
	},
	{
		ID: "hive-server-unreachable",
		Signs: []Sign{
			{Text: "Cannot create hive connection"},
			{Text: "Could not open client transport with JDBC Uri"},
			{Text: "Could not establish connection to jdbc:hive2"},
		},
		Cause: "The sync goes by JDBC, which is Hudi's default, and could not connect to a HiveServer2 at `" + syncOption + "jdbcurl`.",
		Cure: "Sync with the metastore itself, which needs no HiveServer2. Its address comes from hive-site.xml or `" + syncOption +
			"metastore.uris`.",
		Options: []safe.Text{syncOption + "mode=hms"},
		Case:    "sync_without_hive_server",
	},
	{
		ID: "hiveql-mode-lacks-classes",
		Signs: []Sign{
			{Class: "NoClassDefFoundError", Text: "org/apache/calcite", Frame: "hadoop.hive.ql."},
			{Class: "ClassNotFoundException", Text: "org.apache.calcite", Frame: "hadoop.hive.ql."},
			{Class: "NoClassDefFoundError", Text: "org/json/JSONException", Frame: "hadoop.hive.ql."},
		},
		Cause:   "With JDBC turned off, the sync runs Hive's own SQL compiler, which needs jars that Spark does not ship.",
		Cure:    "Sync with the metastore itself, which needs no compiler.",
		Options: []safe.Text{syncOption + "mode=hms"},
		Composed: `java.lang.NoClassDefFoundError: org/apache/calcite/rel/type/RelDataTypeSystem
	at org.apache.hadoop.hive.ql.parse.SemanticAnalyzerFactory.get(SemanticAnalyzerFactory.java:318)` + inSync,
	},
	{
		ID:      "database-absent",
		Signs:   []Sign{{Text: "hive database does not exist {name}"}},
		Cause:   "The catalog has no database `{name}`, and the sync is told not to make one.",
		Cure:    "Check the name in `" + syncOption + "database`. If it is right, let the sync make the database.",
		Options: []safe.Text{syncOption + "auto_create_database=true"},
		Case:    "database_absent",
	},
	{
		ID:    "catalog-name-illegal",
		Signs: []Sign{{Text: "{name} is not a valid object name"}, {Text: "{name} is not a valid database name"}},
		Cause: "The metastore does not allow the name `{name}`. A name has only letters, digits and underscores.",
		Cure:  "Give the catalog another name in `" + syncOption + "table` or `" + syncOption + "database`. The table itself keeps its own.",
		Explain: func(s *Scene) {
			name := s.Slot("name")
			if allowed := strings.NewReplacer("-", "_", ".", "_").Replace(name); allowed != name && s.Says("valid object name") {
				s.Cure = "Give the catalog another name. The table itself keeps its own."
				s.Options = []safe.Text{syncOption + "table=" + safe.Name(allowed)}
			}
		},
		Case: "catalog_name_illegal",
	},
	{
		ID: "catalog-refuses-type-change",
		Signs: []Sign{
			{Text: "Could not convert field Type from {type} to {type2} for field {column}"},
			{Text: "have types incompatible with the existing columns in their respective positions :{columns}"},
			{Text: "have types incompatible with the existing columns in their respective positions"},
		},
		Cause: "A column[[, `{column}`,]][[, `{columns}`,]] has another type or place in the table now than in the catalog, and the catalog " +
			"will not make that change.",
		Cure:    "Have the next sync make a new entry in the catalog, by another name in `" + syncOption + "table`, and move queries to that.",
		Warning: "Take care before you drop the old entry. To drop a managed table, or to drop with PURGE, deletes the files too.",
		Composed: syncFailed + `InvalidOperationException(message:The following columns have types incompatible with the existing columns in ` +
			`their respective positions :amount)` + inSync,
	},
	{
		ID:    "glue-refuses-cascade",
		Signs: []Sign{{Text: "Cascade for alter_table is not supported"}, {Text: "Table rename is not supported"}},
		Cause: "The sync changes the table through Hive's interface to Glue, which does not support that change.",
		Cure:  "Sync with Hudi's own client of Glue, from `hudi-aws-bundle`.",
		Options: []safe.Text{
			"hoodie.meta.sync.client.tool.class=org.apache.hudi.aws.sync.AwsGlueCatalogSyncTool",
		},
		Composed: syncFailed + `java.lang.UnsupportedOperationException: Cascade for alter_table is not supported` + inSync,
	},
	{
		ID: "catalog-denies-access",
		Signs: []Sign{
			{Text: "Insufficient Lake Formation permission"},
			{Text: "is not authorized to perform: glue:{word}"},
			{Text: "Permission denied", Doing: facts.DoingSync, With: "MetaException"},
			{Class: "HiveAccessControlException"},
		},
		Cause: "The catalog refused the job's role a right that the sync needs[[, `glue:{word}`]].",
		Cure: "Let the role get, create and update the database, the table and its partitions. Under Lake Formation, grant that " +
			"there too, with access to the table's location.",
		Outage: true,
		Composed: syncFailed + `software.amazon.awssdk.services.glue.model.AccessDeniedException: Insufficient Lake Formation permission(s) on ` +
			`trips (Service: Glue, Status Code: 400)` + inSync,
	},
	{
		ID:    "glue-table-versions-exhausted",
		Signs: []Sign{{Class: "ResourceNumberLimitExceededException"}, {Text: "ResourceNumberLimitExceededException"}},
		Cause: "Glue keeps a version of the table for each sync, and the account has reached its limit of them.",
		Cure:  "Delete the table's old versions in Glue, and sync only when the schema or the partitions have changed.",
		Options: []safe.Text{
			"hoodie.datasource.meta_sync.condition.sync=true",
		},
		Composed: syncFailed + `software.amazon.awssdk.services.glue.model.ResourceNumberLimitExceededException: Number of TABLE_VERSION` +
			inSync,
	},
	{
		ID: "metastore-of-other-version",
		Signs: []Sign{
			{Class: "TApplicationException", Text: "Invalid method name"},
			{Class: "TApplicationException", Text: "Required field 'client_protocol' is unset"},
			{Class: "NoSuchMethodError", Text: "org.apache.hadoop.hive.", Doing: facts.DoingSync},
			{Class: "NoSuchMethodException", Text: "org.apache.hadoop.hive.", Doing: facts.DoingSync},
		},
		Cause:    "The Hive client in the job and the Hive that it talks to, or runs with, are of versions that do not fit.",
		Cure:     "Put the jars of the metastore's own version of Hive on the driver's class path, or use the bundle that your platform ships.",
		Composed: syncFailed + `org.apache.thrift.TApplicationException: Invalid method name: 'get_table_req'` + inSync,
	},
	{
		ID: "embedded-metastore-by-mistake",
		Signs: []Sign{
			{Text: "Required table missing"},
			{Text: "Version information not found in metastore"},
			{Text: "Another instance of Derby may have already booted"},
		},
		Cause:    "The job found no address of a metastore, so Hive started an empty one of its own inside the driver.",
		Cure:     "Set `" + syncOption + "metastore.uris`, or put the cluster's hive-site.xml on the driver's class path.",
		Composed: syncFailed + `MetaException(message:Version information not found in metastore. )` + inSync,
	},
})

// explainExtractor decides for the common case: a path of several levels for one column. It counts the values, and shows none.
func explainExtractor(s *Scene) {
	_, list, _ := strings.Cut(s.Link.Message, "values [")
	list, _, _ = strings.Cut(list, "]")
	values := splitList(list)
	columns := splitList(cmp.Or(s.Slot("columns"), s.Value(syncOption+"partition_fields"), strings.Join(s.partitionFields(), ",")))
	if len(values) == 0 && s.Table.Files != nil && len(s.Table.Files.Partitions) > 0 {
		values = strings.Split(s.Table.Files.Partitions[0].Name, "/")
	}
	s.Untried = true
	if len(values) == 0 || len(columns) == 0 || len(values) == len(columns) {
		return
	}
	s.Set("columns", strings.Join(columns, ","))
	s.Set("class", s.Value(extractor))
	s.Cause = safe.Sprintf("The extractor in `%s`[[, `{class}`,]] splits a partition's path into %s, and the catalog's table has %s, "+
		"`{columns}`.", safe.Key(extractor), safe.Plural(len(values), "value"), safe.Plural(len(columns), "partition column"))
	switch form := safe.Shape(strings.Join(values, "/")); {
	case len(columns) > 1:
	case form == "9999/99/99":
		s.Cure, s.Untried = "Use the extractor that makes one date of a path like yyyy/mm/dd.", false
		s.Options = []safe.Text{extractor + "=" + extractors + "SlashEncodedDayPartitionValueExtractor"}
	default:
		s.Cure = "Use the extractor that makes one value of the whole path."
		s.Options = []safe.Text{extractor + "=" + extractors + "SinglePartPartitionValueExtractor"}
	}
}
