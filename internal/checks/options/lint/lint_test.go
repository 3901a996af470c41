package lint

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/engine/joboptions"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
)

func plain(text safe.Text) string {
	return text.Resolve(func(kind safe.Kind, part string) string {
		if kind == safe.KindSetting {
			_, part, _ = strings.Cut(part, "=")
		}
		return part
	})
}

// answer returns what the three checks say of a job alone, with "warning" or "info" before each finding.
func answer(w facts.Writer) string {
	var said []string
	for _, run := range []func(check.Table) check.Result{Keys, Values, Repeats} {
		if f := run(check.Table{Table: &facts.Table{JobOnly: true, Writer: w}}).Finding; f != nil {
			said = append(said, string(f.Severity)+": "+plain(f.Summary))
			for _, step := range f.Remedy {
				said = append(said, plain(step.Command))
			}
		}
	}
	return strings.Join(said, "\n")
}

// writer makes a job of lines "key=value", which are kept as they are.
func writer(release string, engine facts.JobEngine, form facts.Form, lines string) facts.Writer {
	w := facts.Writer{HudiVersion: release, Engine: engine, Whole: true}
	for i, line := range strings.Split(lines, "\n") {
		key, value, _ := strings.Cut(line, "=")
		w.Set = append(w.Set, facts.Entry{Key: key, Value: value, Line: i + 1, From: facts.FromFile, Form: form})
	}
	return w
}

const (
	frame, sql, streamer, flink = facts.SparkDataFrame, facts.SparkSQL, facts.HudiStreamer, facts.FlinkEngine
	write                       = "hoodie.datasource.write."
)

func TestMistakes(t *testing.T) {
	for _, c := range []struct {
		release     string
		engine      facts.JobEngine
		lines, want string // want has the severity, and then parts of the answer, with "|" between
	}{
		{"", frame, write + "recordkey.feild=id", "warning|" + write + "recordkey.field=id"},
		{"", frame, write + "recordkey.fields=id", "warning|" + write + "recordkey.field=id"},
		{"", frame, "hoodie.metadata.enabled=false", "warning|hoodie.metadata.enable=false|the default, true"},
		{"", frame, "hoodie.metadata.enabled=true", "info|the default anyway"},
		{"", frame, "hoodie.metadata.enabled=false\nhoodie.metadata.enable=false", "info|is set too"},
		{"", frame, write + "hive.style.partitioning=true", "warning|hive_style_partitioning=true"},
		{"", frame, "hoodie_clean_automatic=false", "warning|hoodie.clean.automatic=false"},
		{"", frame, "hoodie.hoodie.clean.automatic=false", "warning|hoodie.clean.automatic=false"},
		{"", frame, "hudi.clean.automatic=false", "warning|hoodie.clean.automatic=false"},
		{"", frame, "datasource.write.operation=insert", "warning|" + write + "operation=insert"},
		{"", frame, "hoodie.write.operation=insert", "warning|" + write + "operation=insert"},
		{"", frame, "hoodie.failed.writes.cleaner.policy=LAZY", "warning|Before 1.0.1 it is `hoodie.cleaner.policy.failed.writes`"},
		{"", frame, "hoodie-conf hoodie.cleaner.parallelism=100", "info|other text in its key"},
		{"", frame, "hoodie.clean.automatic\u200b=false", "warning|hidden character"},
		{"", frame, "hoodie.clean.automatic =false", "warning|a space"},
		{"", frame, "hoodie.upsert.shufle.parallelism=8", "info|hoodie.upsert.shuffle.parallelism=8"},
		{"", frame, "hoodie.parquet.max.file.limit=1073741824", "warning|hoodie.parquet.max.file.size=1073741824"},
		{"", frame, "hoodie.parquet.min.file.size=1000000", "info|No release"},
		{"", streamer, "hoodie.Clean.automatic=false", "warning|letter case"},
		{"", frame, "spark.hoodie.clean.automatic=false", "warning|does not take `spark.`"},
		{"1.1.1", sql, "spark.hoodie.clean.automatic=false", "warning|1.1.1 does not take"},
		{"", frame, "hoodie.table.recordkey.fields=id", "warning|" + write + "recordkey.field=id"},
		{"0.14.1", frame, "hoodie.clean.commits.retained=3", "warning|hoodie.cleaner.commits.retained=3"},
		{"1.0.1", frame, "hoodie.cleaner.commits.retained=3", "warning|no longer reads|hoodie.clean.commits.retained=3"},
		{"1.0.2", frame, "hoodie.cleaner.commits.retained=3", "info|still works"},
		{"0.13.1", frame, "hoodie.metadata.record.index.enable=true", "warning|It is in 0.14.0"},
		{"", frame, write + "partition.field=day", "warning|partitionpath.field=day"},
		{"", frame, write + "hive_style_partition=true", "warning|hive_style_partitioning=true"},
		{"", frame, write + "precombine.key=at", "warning|precombine.field=at"},
		{"", frame, write + "recordkey=id", "warning|recordkey.field=id"},
		{"", frame, "hoodie.write.concurrency=OPTIMISTIC_CONCURRENCY_CONTROL", "warning|concurrency.mode=OPT"},
		{"", frame, "hoodie.datasource.hive_sync.db=shop", "warning|hive_sync.database"},
		{"", frame, "as.of.instance=20260101", "warning|`as.of.instant` is"},
		{"", frame, "hoodie.cleaner.hour.retained=7d", "warning|hours.retained=168"},
		{"", frame, "hoodie.parquet.compression.codec=none", "warning|uncompressed"},
		{"", frame, "hoodie.datasource.hive_sync.mode=metastore", "warning|takes only glue, hiveql, hms, jdbc"},
		{"", frame, "hoodie.keygen.timebased.output.dateformat=yyyy/mm/DD", "warning|dateformat=yyyy/MM/dd"},
		{"", streamer, write + "operation=bulk_insert", "warning|`--op` alone, which is `UPSERT`"},
		{"0.15.0", frame, "hoodie.write.record.merge.mode=EVENT_TIME_ORDERING", "warning|It is in 1.0.1"},
		{"1.2.0", frame, "hoodie.archive.merge.enable=true", "info|no longer reads"},
		{"", frame, "write.parquet.max.file.size=256", "warning|hoodie.parquet.max.file.size=268435456"},
		{"", frame, "write.tasks=4", "info|Flink's option"},
		{"", frame, "hoodie.deltastreamer.source.dfs.root=/in", "info|Only Hudi Streamer"},
		{"", flink, write + "table.type=MERGE_ON_READ", "warning|table.type=MERGE_ON_READ"},
		{"", flink, "compaction.delta.commits=2", "warning|compaction.delta_commits=2"},
		{"0.13.1", flink, "hoodie.index.type=BUCKET", "info|\nindex.type=BUCKET"},
		{"", flink, "table.type=MOR", "warning|table.type=MERGE_ON_READ"},
		{"", flink, "write.parquet.max.file.size=134217728", "warning|write.parquet.max.file.size=128"},
		{"", frame, "hoodie.parquet.small.file.limit=100 * 1024 * 1024", "warning|limit=104857600"},
		{"", frame, "hoodie.parquet.small.file.limit=100", "warning|limit=104857600"},
		{"", frame, "hoodie.parquet.max.file.size=1.5GiB", "warning|size=1610612736"},
		{"", frame, "hoodie.clean.hours.retained=7 days", "warning|retained=168"},
		{"", frame, "hoodie.keep.max.commits=3000000000", "warning|up to 2147483647"},
		{"", frame, "hoodie.keep.max.commits=", "warning|is empty"},
		{"", frame, "hoodie.combine.before.insert=yes", "warning|takes only true or false|insert=true"},
		{"", frame, "hoodie.clean.automatic=no", "info|reads as false"},
		{"", frame, "hoodie.clean.automatic=true ", "warning|the space beside|reads it as false"},
		{"", frame, write + "table.type=mor", "warning|type=MERGE_ON_READ"},
		{"", frame, "hoodie.index.type=HASH", "warning|takes only BLOOM, BUCKET"},
		{"0.15.0", frame, "hoodie.write.concurrency.mode=NON_BLOCKING_CONCURRENCY_CONTROL", "warning|1.0.1 has"},
		{"", frame, write + `recordkey.field="id"`, "warning|the quotes around|field=id"},
		{"", frame, write + "keygenerator.class=org.apache.hudi.keygen.NonPartitionedKeyGenerator", "warning|=org.apache.hudi.keygen.Nonpart"},
		{"", frame, write + "keygenerator.class=ComplexKeyGenerator", "warning|=org.apache.hudi.keygen.ComplexKeyGenerator"},
		{"0.15.0", frame, "hoodie.write.lock.provider=org.apache.hudi.client.transaction.lock.StorageBasedLockProvider",
			"warning|other releases"},
		{"", frame, write + "operation=insert\n" + write + "operation=upsert", "warning|(line 1)|(line 2). The last one counts"},
		{"", frame, "hoodie.upsert.shuffle.parallelism=1\nhoodie.upsert.shuffle.parallelism=2", "info|The last one counts"},
		{"", frame, "hoodie.clean.policy=KEEP_LATEST_COMMITS\nhoodie.cleaner.policy=KEEP_LATEST_BY_HOURS",
			"warning|`hoodie.clean.policy` counts"},
	} {
		got := answer(writer(c.release, c.engine, facts.FormCode, c.lines))
		for i, part := range strings.Split(c.want, "|") {
			if !strings.Contains(got, part) || i == 0 && part == "info" && strings.Contains(got, "warning:") {
				t.Errorf("%q on %s %s lacks %q:\n%s", c.lines, c.engine, c.release, part, got)
			}
		}
	}
}

func TestSoundOptions(t *testing.T) {
	for _, c := range []struct {
		release string
		engine  facts.JobEngine
		lines   string
	}{
		{"", frame, "className=org.apache.hudi\npath=/t\ncheckpointLocation=/c\nparquet.block.size=1\nspark.sql.shuffle.partitions=2"},
		{"", frame, "hoodie.Clean.Automatic=False\n" + write + "operation=UPSERT\nhoodie.bloom.index.filter.type=dynamic_v0"},
		{"", frame, "hoodie.write.concurrency.mode=single_writer\nhoodie.layout.optimize.strategy=z-order"},
		{"1.2.0", frame, "hoodie.clustering.execution.strategy.class=" +
			"org.apache.hudi.client.clustering.run.strategy.JavaSortAndSizeExecutionStrategy"},
		{"", frame, write + "payload.class=com.example.DefaultHoodieRecordPayload\nhoodie.payload.example.column=x"},
		{"", frame, write + "partitionpath.field=\n" + write + "recordkey.field=a, b\nhoodie.parquet.small.file.limit=0"},
		{"", frame, "hoodie.keygen.timebased.output.dateformat='year='yyyy'/'\nhoodie.datasource.hive_sync.password=\"a #b\""},
		{"", frame, "hoodie.keep.max.commits=${MOST}\nhoodie.memory.merge.fraction=.5\nhoodie.parquet.max.file.size=3000000000"},
		{"", frame, "spark.hadoop.hoodie.metadata.enable=false\nhoodie.clean.automatic=true\nhoodie.clean.automatic=TRUE"},
		{"", frame, "hoodie.datasource.hive_sync.jdbcurl=jdbc:hive2://h/;ssl=true;\nhoodie.parquet.compression.codec=ZSTD"},
		{"", frame, "hoodie.keygen.timebased.input.dateformat=yyyy-MM-dd HH:mm\nhoodie.keygen.timebased.output.dateformat=yyyy/DD"},
		{"", streamer, "--op=INSERT\n" + write + "operation=insert"},
		{"1.2.0", sql, "spark.hoodie.clean.automatic=false\nhoodie.table.type=MERGE_ON_READ"},
		{"9.0.0", frame, "hoodie.brand.new.feature=on\nhoodie.index.type=QUANTUM"},
		{"0.14.1", streamer, "auto.offset.reset=earliest\ngroup.id=g\nhoodie.streamer.source.example.token=x\nhoodie.streamer.csv.sep=;"},
		{"0.13.1", streamer, "hoodie.deltastreamer.transformer.sql=SELECT 'a' -- b\nhoodie.deltastreamer.source.kafka.topic=t"},
		{"0.14.1", flink, "connector=hudi\ntable.type=MERGE_ON_READ\nhive_sync.enable=true\nhoodie.cleaner.commits.retained=3\n" +
			"index.type=bucket\ncompaction.trigger.strategy=num_or_time\nwrite.operation=upsert\nread.commits.limit=3"},
	} {
		if got := answer(writer(c.release, c.engine, facts.FormCode, c.lines)); got != "" {
			t.Errorf("%q on %s %s:\n%s", c.lines, c.engine, c.release, got)
		}
	}
}

func TestTheWriteOfADataFrameTakesNothingFromItsSession(t *testing.T) {
	const lines = "hoodie.clean.automatic=false\nhoodie.enable.data.skipping=true"
	got := answer(writer("", frame, facts.FormSparkConf, lines))
	if !strings.HasPrefix(got, "warning: The write of a DataFrame takes no option") || strings.Contains(got, "skipping") {
		t.Error(got)
	}
	if got := answer(writer("", sql, facts.FormSet, lines)); got != "" {
		t.Error(got)
	}
}

func TestFilesAsPeopleHaveThem(t *testing.T) {
	const create = "CREATE TABLE t (id INT) USING hudi TBLPROPERTIES "
	for _, c := range [][2]string{
		{create + "(primary_key = 'id')", write + "recordkey.field=id"},
		{"spark-submit u.jar --op bulk_insert", "takes it only as `BULK_INSERT`"},
		{create + "(type = 'merge_on_read')", "takes only `cow` or `mor`"},
		{create + "(type = 'MERGE_ON_READ', primaryKey = 'id')", ""},
		{"spark-submit --conf hoodie.clean.automatic=false u.jar --table-type COPY_ON_WRITE", "takes no option from Spark's"},
		{"o = {}\nif a:\n  o['" + write + "operation'] = 'upsrt'\nelse:\n  o['" + write + "operation'] = 'insert'", "operation=upsert"},
	} {
		source, want := c[0], c[1]
		w, _, err := joboptions.Read(joboptions.Input{Data: []byte(source)})
		if got := answer(w); err != nil || !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: %v\n%s", source, err, got)
		}
	}
}

func TestACureSaysWhatItDoesToStoredRows(t *testing.T) {
	for _, c := range []struct{ line, command, says string }{
		{write + "operaton=insert_overwrite_table", "", "deletes stored rows"},
		{write + "operation=deletepartition", "", "deletes stored rows"},
		{write + "payloadclass=org.apache.hudi.common.model.EmptyHoodieRecordPayload", "", "deletes stored rows"},
		{write + "operaton=bulk_insert", write + "operation=bulk_insert", "a second row"},
		{write + "insert.drop.duplicate=true", write + "insert.drop.duplicates=true", "be dropped"},
		{write + "recordkey.fields=id", write + "recordkey.field=id", "can double them"},
		{"hoodie.index.type=bucket", "hoodie.index.type=BUCKET", "can double them"},
		{"hoodie.clean.commit.retained=2", "hoodie.clean.commits.retained=2", "deletes the rest"},
		{"hoodie.cleaner.commits.retained=2", "hoodie.clean.commits.retained=2", ""},
	} {
		table := check.Table{Table: &facts.Table{JobOnly: true, Writer: writer("1.0.2", frame, facts.FormCode, c.line)}}
		step := cmp.Or(Keys(table).Finding, Values(table).Finding).Remedy[0]
		if plain(step.Command) != c.command || !strings.Contains(plain(step.Action+step.Warning), c.says) || c.says == "" && step.Warning != "" {
			t.Errorf("%s: %s %s %s", c.line, plain(step.Action), plain(step.Command), plain(step.Warning))
		}
	}
}

func TestHudisOwnValuesRaiseNoWarning(t *testing.T) {
	for _, release := range []string{"0.13.0", "0.15.0", last(options.Releases())} {
		for engine, reader := range map[facts.JobEngine]options.Engine{streamer: options.Streamer, flink: options.Flink} {
			config := map[string]string{}
			for o := range options.Hudi.All() {
				if found, _ := options.In(release, reader).Find(o.Key); found.HasDefault && found.Key == o.Key {
					config[o.Key] = found.Default
				}
			}
			w := joboptions.FromMap(config, facts.FromFile)
			w.HudiVersion, w.Engine = release, engine
			if f := Values(check.Table{Table: &facts.Table{JobOnly: true, Writer: w}}).Finding; f != nil {
				t.Errorf("%s on %s: %s", engine, release, f.Summary.Unmasked())
			}
		}
	}
}

func FuzzLint(f *testing.F) {
	f.Add("hoodie.parquet.max.file.size=99999999999999999999GB\nhoodie.index.type=\"\n=\n.=.\nhoodie.=")
	f.Add("spark.hoodie.\xff=1\nhoodie.write.lock.provider=,org.apache.hudi.,.")
	f.Fuzz(func(t *testing.T, lines string) {
		for _, engine := range []facts.JobEngine{facts.UnknownEngine, frame, flink} {
			if got := answer(writer("0.15.0", engine, facts.FormCode, lines)); strings.Contains(got, "%!") && !strings.Contains(lines, "%") {
				t.Error(got)
			}
		}
	})
}

// Some of these jobs misspell one key. The rest of a write config is Hudi's doing.
func TestWhatThePluginHandsOver(t *testing.T) {
	paths, _ := filepath.Glob("../../../engine/joboptions/testdata/plugin/*.txt")
	if len(paths) == 0 {
		t.Fatal("no write configs")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		config := map[string]string{}
		for line := range strings.Lines(string(data)) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			config[key] = value
		}
		w := joboptions.FromWriteConfig(config)
		w.HudiVersion, _, _ = strings.Cut(filepath.Base(path), "_")
		got := answer(w)
		_, misspells := config["hoodie.compact.inlin"]
		if misspells != strings.Contains(got, "`hoodie.compact.inline` is") || strings.Contains(got, "warning") || !misspells && got != "" {
			t.Errorf("%s: %s", path, got)
		}
	}
}

// With no table, the config has the type that the job names.
func TestNothingIsStoredInATableThatWasNotRead(t *testing.T) {
	table := &facts.Table{JobOnly: true, Writer: writer("", frame, facts.FormCode, write+"table.type=MOR")}
	table.Config = map[string]string{"hoodie.table.type": "MOR"}
	if steps := Values(check.Table{Table: table}).Finding.Remedy; len(steps) != 1 {
		t.Errorf("%d steps: %v", len(steps), steps)
	}
}
