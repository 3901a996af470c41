package failures_test

import (
	"strings"
	"testing"

	"hudidoctor/internal/checks/failures"
	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
)

type change func(*facts.Table)

// tableWith returns a table of version 6 that was listed whole, and has no commit until a change gives it one.
func tableWith(changes ...change) *facts.Table {
	t := &facts.Table{Engine: &facts.Engine{}, Files: &facts.Files{Source: facts.ListedStorage}}
	t.Config = map[string]string{"hoodie.table.version": "6", "hoodie.table.recordkey.fields": "id"}
	t.Writer.Config = map[string]string{"hoodie.table.name": "orders"}
	t.Timeline.History.Covered = true
	for _, c := range changes {
		c(t)
	}
	return t
}

func commit(operation, amountType string) change {
	return func(t *facts.Table) {
		time := "2026010100000000" + string(rune('0'+len(t.Timeline.Active)))
		t.Timeline.Active = append(t.Timeline.Active, &facts.Action{
			Instant: hudi.Instant{Time: time, Action: hudi.ActionCommit, State: hudi.Completed},
			Kind:    facts.KindWrite, Operation: operation,
			Write: &facts.Write{Schema: `{"type":"record","name":"t","fields":[{"name":"amount","type":"` + amountType + `"}]}`},
		})
	}
}

func option(key, value string) change { return func(t *facts.Table) { t.Writer.Config[key] = value } }
func stored(key, value string) change { return func(t *facts.Table) { t.Config[key] = value } }

var (
	rows        = commit("UPSERT", "int")
	recordIndex = stored("hoodie.table.metadata.partitions", "files,record_index")
)

func noTable(t *facts.Table)        { *t = facts.Table{Engine: t.Engine, Writer: t.Writer, JobOnly: true} }
func noOptions(t *facts.Table)      { t.Writer.Config = nil }
func partialListing(t *facts.Table) { t.Files.Partial = true }
func lostFile(t *facts.Table)       { t.Files.Missing.Count = 1 }
func logFiles(t *facts.Table)       { t.Files.Live.Logs.Files = 1 }

func strayFiles(t *facts.Table) {
	t.Files.Orphans = map[string]facts.Orphans{"20250101000000000": {Visible: true, RolledBack: true}}
}

func clusteringPlan(t *facts.Table) {
	plan := &facts.Action{Instant: hudi.Instant{Time: "20260102000000000", State: hudi.Inflight}, Kind: facts.KindClustering}
	t.Timeline.Active = append(t.Timeline.Active, plan)
}

// answer returns the cause and the steps, and whether the first step is shown as proven.
func answer(table *facts.Table, trace string) (said string, proven bool) {
	f := logs.Parse(trace)
	s := failures.Explain(table, &f)
	said = s.Cause.Unmasked()
	for _, step := range s.Steps {
		said += " " + step.Action.Unmasked() + " " + step.Command.Unmasked() + " " + step.Warning.Unmasked()
	}
	return said, !s.Steps[0].NotRun
}

const (
	thrown = "org.apache.hudi.exception.HoodieException: "
	at     = "\n\tat org.apache.hudi."

	conflict     = thrown + "Config conflict(key\tcurrent value\texisting value):\nPreCombineKey:\ta\tb"
	untyped      = thrown + "Unable to find field names for partition path in proper format"
	oldFiles     = thrown + "Parquet column cannot be converted in file f. Column: [amount], Expected: bigint, Found: INT32"
	plainFiles   = "java.lang.NumberFormatException: For input string: \"a\"" + at + "index.BucketIdentifier.bucketIdFromFileId(A.java:1)"
	consistent   = thrown + "Consistent hashing bucket index does not work with COW table"
	keyTwice     = thrown + "Duplicate recordKey a found while writing to HFile"
	sortColumn   = "a.AnalysisException: A column with name `amout` cannot be resolved" + at + "JobExecutionStrategy.run(A.java:1)"
	noIndexFiles = thrown + "No file slices found for partition: files"
	noListing    = "org.apache.hudi.exception.HoodieMetadataException: Failed to retrieve list of partition from metadata"
	noAddress    = thrown + "Property hoodie.write.lock.zookeeper.url not found" + at + "ALockProvider.a(A.java:1)"
	noCast       = thrown + "Failed to cast value `a` to `LongType` for partition column `day`"
	blocked      = thrown + "Found commits after time :20250101000000000, please rollback greater commits first"
	groupGone    = thrown + "FileID 7a41bae9-0 of partition path p does not exist." + at + "sink.StreamWriteFunction.a(A.java:1)"
)

// Each cure is printed for the table of its case, and withheld from one that it would harm.
func TestACureIsWithheldWhereItCouldHarmRows(t *testing.T) {
	const (
		partitions = "hoodie.datasource.write.partitionpath.field"
		index      = "hoodie.index.type"
	)
	buckets := option(index, "BUCKET")
	byDay, global, widened := option(partitions, "day"), option(index, "RECORD_INDEX"), commit("UPSERT", "long")
	for name, c := range map[string]struct {
		trace, cure  string
		safe, unsafe []change
	}{
		"types for folders that exist": {untyped, "day:SIMPLE", []change{byDay}, []change{byDay, rows}},
		"SIMPLE for a date": {
			untyped, "day:SIMPLE", []change{byDay}, []change{byDay, option("hoodie.keygen.timebased.timestamp.type", "SCALAR")},
		},
		"upsert with no key": {
			oldFiles, "by upserting", []change{rows, widened}, []change{rows, widened, stored("hoodie.table.recordkey.fields", "")},
		},
		"upsert of inserted rows":    {oldFiles, "by upserting", nil, []change{commit("INSERT", "int"), commit("INSERT", "long")}},
		"upsert of a narrowed type":  {oldFiles, "by upserting", nil, []change{widened, rows}},
		"keys in log files":          {plainFiles, "=SIMPLE", []change{rows}, []change{rows, logFiles}},
		"keys of a global index":     {plainFiles, "=SIMPLE", []change{rows}, []change{rows, recordIndex}},
		"an index for unseen files":  {plainFiles, "=SIMPLE", []change{rows}, []change{noTable}},
		"another engine of buckets":  {consistent, "engine=SIMPLE", nil, []change{rows}},
		"leaving a record index":     {keyTwice, "type=SIMPLE", []change{rows, global}, []change{rows, global, recordIndex}},
		"leaving an unknown index":   {keyTwice, "type=SIMPLE", []change{rows, global}, []change{rows, noOptions}},
		"a plan with unseen files":   {sortColumn, "move that plan", []change{clusteringPlan}, []change{clusteringPlan, partialListing}},
		"a plan of buckets":          {sortColumn, "move that plan", []change{clusteringPlan}, []change{clusteringPlan, buckets}},
		"a rebuild with stray files": {noIndexFiles, "metadata.enable=false", []change{rows}, []change{rows, strayFiles}},
		"a listing with lost files":  {noListing, "metadata.enable=false", []change{rows}, []change{rows, lostFile}},
		"an index with lost files":   {groupGone, "without its state", []change{rows}, []change{rows, lostFile}},
		"a second lock": {
			noAddress, "FileSystemBased", []change{rows}, []change{rows, option("hoodie.write.lock.zookeeper.base_path", "/locks")},
		},
		"wrong partition values": {noCast, "Columns=false", []change{stored("hoodie.table.version", "9")}, nil},
		"a new path for rows":    {conflict, "new path", nil, []change{rows}},
	} {
		if said, _ := answer(tableWith(c.safe...), c.trace); !strings.Contains(said, c.cure) {
			t.Errorf("%s: the safe table is not given %q: %s", name, c.cure, said)
		}
		if said, _ := answer(tableWith(c.unsafe...), c.trace); strings.Contains(said, c.cure) {
			t.Errorf("%s: %s", name, said)
		}
	}
}

func TestWhatIsSaidAndNeverSaid(t *testing.T) {
	const (
		generator = "hoodie.datasource.write.keygenerator.class"
		ownClass  = "com.example.ComplexKeyGenerator"
		denied    = "\nCaused by: java.nio.file.AccessDeniedException: s3a://b/t"
		noParquet = " is not a Parquet file. Expected magic number at tail"
	)
	for _, c := range []struct {
		trace       string
		table       *facts.Table
		says, never string
	}{
		{conflict, tableWith(), "new path", "overwrite"},
		{blocked, tableWith(rows, option("hoodie.clean.automatic", "false")), "Do not turn cleaning on", "automatic=true"},
		{noIndexFiles, tableWith(rows, partialListing), "hides that", "zqv"},
		{consistent, tableWith(noTable), "for a new table", "zqv"},
		{
			"java.lang.ClassNotFoundException: " + ownClass, tableWith(option(generator, ownClass)),
			"add the jar", "org.apache.hudi.keygen",
		},
		{thrown + "Failed to rollback deltacommit at 20260101000000000" + denied, tableWith(rows), "refused", "metadata table"},
		{thrown + "Failed to load and initialize StorageLock" + denied, tableWith(rows), "refused", "bundle"},
		{thrown + "Failed to fetch schema from the table\nCaused by: java.lang.NullPointerException", tableWith(), "Search", "no completed"},
		{thrown + "s3a://b/t/p/.a_20260101000000000.log.1_0-1-1" + noParquet, tableWith(rows), "through Hudi", "Restore"},
		{"java.lang.RuntimeException: s3a://b/in/orders.csv" + noParquet, tableWith(rows), "job's input", "Restore"},
		{"a.NoAuthWithAWSException: a\nCaused by: java.net.ConnectException: refused", tableWith(), "no credentials", "identity"},
		{"a.AnalysisException: cannot resolve 'CAST(a AS INT)' due to data type mismatch", tableWith(), "types", "neither the table"},
	} {
		if said, _ := answer(c.table, c.trace); !strings.Contains(said, c.says) || strings.Contains(said, c.never) {
			t.Errorf("%s: want %q and no %q in: %s", c.trace, c.says, c.never, said)
		}
	}
}

func TestACureIsProvenOnlyForSparkSince014(t *testing.T) {
	const trace = "java.util.ConcurrentModificationException: Early conflict detected but cannot resolve conflicts for overlapping writes"
	for name, c := range map[string]struct {
		table  *facts.Table
		frame  string
		proven bool
	}{
		"Spark":           {tableWith(), "", true},
		"no table":        {tableWith(noTable), "", true},
		"table version 5": {tableWith(stored("hoodie.table.version", "5")), "", false},
		"Hudi 0.13":       {tableWith(noTable, func(t *facts.Table) { t.Writer.HudiVersion = "0.13.1" }), "", false},
		"Flink":           {tableWith(noTable), at + "sink.StreamWriteFunction.a(A.java:1)", false},
		"Streamer":        {tableWith(), at + "utilities.streamer.StreamSync.a(A.java:1)", false},
	} {
		if _, proven := answer(c.table, trace+c.frame); proven != c.proven {
			t.Errorf("%s: proven is %v", name, proven)
		}
	}
}
