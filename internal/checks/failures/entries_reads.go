package failures

import (
	"strings"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const (
	queryType  = "hoodie.datasource.query.type"
	inRelation = "\n\tat org.apache.hudi.DefaultSource.createRelation(DefaultSource.scala:118)"
)

var _ = catalogue(Area{"Queries", facts.DoingRead}, []Entry{
	{
		ID: "path-is-no-table",
		Signs: []Sign{
			{Class: "TableNotFoundException", Text: "Hoodie table not found in path {location}"},
			{Class: "TableNotFoundException"},
			{Text: "Cannot get parent path of a root path", Frame: "TablePathUtils."},
			{Text: "Unable to find a hudi table for the user provided paths"},
		},
		Cause:   "The path[[ {location}]] holds no Hudi table: it has no `.hoodie` folder, or the job may not see it.",
		Cure:    "Give the table's own folder, the one that has `.hoodie` in it.",
		Explain: explainPath,
		Case:    "path_is_not_a_table",
	},
	{
		ID:    "path-with-wildcards",
		Signs: []Sign{{Text: "Glob paths are not supported for read paths"}},
		Cause: "The query's path has wildcards, which Hudi no longer takes since 1.2.0.",
		Cure:  "Give the table's own folder, and choose partitions with a filter.",
		Case:  "path_with_wildcards",
	},
	{
		ID:       "path-absent",
		Signs:    []Sign{{Text: "'path' or 'hoodie.datasource.read.paths' or both must be specified"}, {Text: "'path' must be set"}},
		Cause:    "The job gives Hudi no path.",
		Cure:     "Give the table's folder to `load` or `save`. To use a name from the catalog, call `table` or `saveAsTable` instead.",
		Composed: `org.apache.hudi.exception.HoodieException: 'path' or 'hoodie.datasource.read.paths' or both must be specified.` + inRelation,
	},
	{
		ID: "table-has-no-commit",
		Signs: []Sign{
			{Text: "No instants to incrementally pull"},
			{Text: "Could not find any data file written for commit"},
			{Text: "Failed to resolve source schema"},
			{Text: "No schema found for table at"},
			{Text: "Failed to fetch schema from the table"},
		},
		Confirm: func(s *Scene) bool { return s.Link == s.Failure.Root() }, // the same words wrap any fault in reading a schema
		Cause:   "Hudi found no completed commit with a schema, so the table has nothing to read.",
		Cure:    "Run the query after the first write has committed. If that write seems done, look for its failure.",
		Explain: func(s *Scene) {
			if commits := s.Table.Timeline.Commits(); len(commits) > 0 {
				s.Set("instant", commits[0].Time)
				s.Cause = "Hudi found no completed commit with a schema. The oldest that the table has now is {instant}, so the query ran " +
					"before that one completed, or asked for an earlier time."
				s.Cure = "Run it again, for that instant or a later one."
			}
		},
		Composed: `org.apache.hudi.exception.HoodieException: No instants to incrementally pull` + inRelation,
	},
	{
		ID:    "incremental-without-begin",
		Signs: []Sign{{Text: "Specify the begin instant time to pull from"}, {Text: "Specify the start completion time to pull from"}},
		Cause: "An incremental query needs `hoodie.datasource.read.begin.instanttime`, and this one does not set it.",
		Cure: "Set it to the last instant that you have read, or to 000 for all. From table version 8, that is the instant's " +
			"completion time.",
		Case: "incremental_without_begin",
	},
	{
		ID:      "incremental-without-meta-fields",
		Signs:   []Sign{{Text: "Incremental queries are not supported when meta fields are disabled"}},
		Cause:   "The table was made with `hoodie.populate.meta.fields=false`, so its rows do not say which commit wrote them.",
		Cure:    "Read a snapshot, and filter on a column of your own. Incremental queries need a new table that has the meta fields.",
		Options: []safe.Text{queryType + "=snapshot"},
		In:      remedy.InReaderOptions,
		Case:    "incremental_without_meta_fields",
	},
	{
		ID:      "changes-not-logged",
		Signs:   []Sign{{Text: "It isn't a CDC hudi table"}},
		Cause:   "The query asks for change data, and the table was made without `hoodie.table.cdc.enabled`, so it has logged none.",
		Cure:    "Ask for the newest state of the rows that changed. It does not show deletes, nor the values from before.",
		Options: []safe.Text{"hoodie.datasource.query.incremental.format=latest_state"},
		In:      remedy.InReaderOptions,
		Case:    "changes_not_logged",
	},
	{
		ID: "time-in-other-format",
		Signs: []Sign{
			{Text: "Unsupported query instant time format"},
			{Class: "ParseException", Frame: "HoodieSqlCommonUtils$.formatQueryInstant"},
			{Text: "Got an invalid instant"},
		},
		Cause: "Hudi cannot read the time that the query asks for.",
		Cure:  "Write it as `yyyy-MM-dd HH:mm:ss.SSS`, as `yyyy-MM-dd`, or as an instant's 17 digits.",
		Case:  "time_travel_in_other_format",
	},
	{
		ID: "time-travel-past-retention",
		Signs: []Sign{
			{Text: "Cleaner cleaned up the timestamp of interest"},
			{Text: "Please ensure sufficient commits are retained with cleaner"},
		},
		Cause: "The cleaner has deleted the files of the time that the query asks for.[[ The oldest instant that is still whole is {instant}.]]",
		Cure:  "Ask for that instant or a later one. To reach further back from now on, keep more commits, or make savepoints.",
		Explain: func(s *Scene) {
			for _, a := range s.Table.Timeline.Completed(facts.KindClean) {
				if a.Clean != nil && a.Clean.Retain != "" {
					s.Set("instant", a.Clean.Retain)
				}
			}
		},
		Causes: []string{"retention-too-short"},
		Composed: `java.lang.IllegalArgumentException: Cleaner cleaned up the timestamp of interest. Please ensure sufficient commits are
	at org.apache.hudi.common.table.timeline.TimelineUtils.validateTimestampAsOf(TimelineUtils.java:368)` + inRelation,
	},
	{
		ID:    "time-travel-past-pending-write",
		Signs: []Sign{{Class: "HoodieTimeTravelException", Text: "must be earlier than the first incomplete commit timestamp {instant}"}},
		Cause: "The query asks for a time after the write[[ {instant}]], which has not completed, so the answer could still change.",
		Cure:  "Ask for a time before that write, or wait until it has completed or been rolled back.",
		Composed: `org.apache.hudi.exception.HoodieTimeTravelException: Time travel's timestamp '20260102000000000' must be earlier than the ` +
			`first incomplete commit timestamp '20260101000000000'.` + inRelation,
	},
	{
		ID:      "unknown-query-type",
		Signs:   []Sign{{Text: "Invalid query type"}},
		Cause:   "The value of `" + queryType + "`[[, `{word}`,]] is not one of Hudi's.",
		Cure:    "Give one of snapshot, read_optimized and incremental.",
		In:      remedy.InReaderOptions,
		Explain: func(s *Scene) { suggest(s, queryType, []string{"snapshot", "read_optimized", "incremental"}) },
		Case:    "query_type_misspelt",
	},
	{
		ID: "partition-path-does-not-cast",
		Signs: []Sign{
			{Text: "Failed to cast value …to {type} for partition column {column}"},
			{Class: "ClassCastException", Text: "org.apache.spark.unsafe.types.UTF8String", Frame: "ColumnVectorUtils.populate"},
		},
		Cause: "The reader takes the partition column[[ `{column}`]] from the folders' names, and those are not of its type[[, {type}]]. " +
			"A key generator that formats a timestamp makes such folders.",
		Cure:    "Read with Hudi 1.2, which takes the column from the files, and have Spark pass over a name that does not cast.",
		Warning: "With Hudi 0.15 this setting lets the query run too, but gives wrong values for that column.",
		Options: []safe.Text{"spark.sql.sources.validatePartitionColumns=false"},
		In:      remedy.InSparkConf,
		Explain: func(s *Scene) {
			if strings.HasSuffix(s.Link.Class, "ClassCastException") {
				s.Set("column", s.timeField())
				s.Options, s.Warning, s.Untried = nil, "", true
				s.Cure = "Read with a newer release of Hudi: several such faults were mended between 0.14 and 1.1. In a new table, " +
					"partition by a column of text that holds the folder's name."
			} else if s.Table.Config.Version() < 9 { // so the reader may be one that gives wrong values
				s.Cure += " Only there, set `spark.sql.sources.validatePartitionColumns` to false."
				s.Options, s.Untried = nil, true
			}
		},
		Case: "partition_path_does_not_cast",
	},
	{
		ID: "partition-path-has-other-depth",
		Signs: []Sign{
			{Text: "Failed to parse partition column values from the partition-path"},
			{Text: "Cannot find partition column value"},
		},
		Cause: "A partition's path has more levels than the table has partition columns, as when a value holds a slash. The reader " +
			"cannot tell which level is which column's.",
		Cure:    "Have the reader list every partition first. It then does not need the values from the path, and prunes no partition.",
		Options: []safe.Text{"hoodie.datasource.read.file.index.listing.mode=eager"},
		In:      remedy.InReaderOptions,
		Composed: `org.apache.hudi.exception.HoodieException: Failed to parse partition column values from the partition-path: likely non-encoded
	at org.apache.hudi.BaseHoodieTableFileIndex.parsePartitionColumnValues(BaseHoodieTableFileIndex.java:420)` + inRelation,
	},
})

// explainPath compares the path that failed with that of the table which the report is on.
func explainPath(s *Scene) {
	withoutScheme := func(path string) string { return strings.Trim(path[strings.IndexByte(path, ':')+1:], "/") + "/" }
	asked, _, _ := strings.Cut(s.Slot("location"), "/.hoodie")
	s.Set("location", asked)
	if asked == "" || s.Table.Config.Version() == 0 {
		return
	}
	switch there, table := withoutScheme(asked), withoutScheme(s.Table.Location); {
	case there == table:
		s.Cause = "The job found no `.hoodie` in {location}, where the table is now. It ran before the table was made or while a " +
			"write in the save mode `overwrite` had deleted it, or its role may not list that folder."
		s.Cure, s.Untried = "Run it again. If it fails in the same way, let its role list and read the table's folder.", true
	case strings.HasPrefix(table, there):
		s.Cause = "The path {location} is a folder above the table, and holds no `.hoodie` of its own."
	}
}
