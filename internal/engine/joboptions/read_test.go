package joboptions

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/facts"
)

const ownPrefix = "hoodie.write.diagnostic.reporter."

func read(t testing.TB, path, content string) facts.Writer {
	t.Helper()
	w, _, err := Read(Input{Path: path, Data: []byte(content), OwnPrefix: ownPrefix})
	if err != nil {
		t.Fatalf("%q: %v", content, err)
	}
	return w
}

// brief has each entry as LINE:KEY=VALUE without "hoodie.", each unread line as LINE!, and what is known of the job.
func brief(w facts.Writer) string {
	var parts []string
	for _, e := range w.Set {
		if e.Unknown {
			e.Value = "?"
		}
		parts = append(parts, fmt.Sprintf("%s%d:%s=%s", e.File, e.Line, strings.TrimPrefix(e.Key, "hoodie."), e.Value))
	}
	for _, line := range w.Unread {
		parts = append(parts, fmt.Sprintf("%s%d!", line.File, line.Line))
	}
	if w.Whole {
		parts = append(parts, "whole")
	}
	for _, fact := range []string{string(w.Engine), w.HudiVersion, w.TablePath} {
		if fact != "" {
			parts = append(parts, fact)
		}
	}
	return strings.Join(parts, " | ")
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var samples = map[string]string{
	"job.properties": `2:table.name=trips | 3:cleaner.commits.retained=500  # for the auditors | ` +
		`4:keygen.timebased.input.dateformat="dd.MM.yyyy HH:mm" | 5:datasource.write.recordkey.field=id,region | 7:index.type=BLOOM | ` +
		`8:index.type=SIMPLE | 9:auto.offset.reset=earliest | 10:clean.retain_hours=48 | whole`,
	"spark-defaults.conf": "1:spark.master=yarn | 2:spark.driver.extraJavaOptions=-Da=b -XX:+UseG1GC | 3:spark.hoodie.metadata.enable=false",
	"streamer.sh": "6:spark.driver.extraJavaOptions=-Da=b -Dc=d | 8:--table-type=MERGE_ON_READ | 8:--op=UPSERT | 8:--continuous=true | " +
		"9:--source-ordering-field=ts | 10:--target-base-path=s3://lake/trips | 10:--target-table=? | 11:cleaner.commits.retained=500 | " +
		"12:index.type=BLOOM | whole | Hudi Streamer | 0.15.0 | s3://lake/trips",
	"job.py.txt": "4:spark.speculation=true | 5:metadata.enable=false | 8:table.name=? | 9:cleaner.commits.retained=500 | " +
		"11:compact.inline=true | 12:datasource.write.operation=insert | 14:datasource.write.recordkey.field=id  | " +
		"16:datasource.write.operation=upsert | whole | Spark DataFrame | s3://lake/trips",
	"job.scala": "6:datasource.write.recordkey.field=id | 7:datasource.write.table.type=MERGE_ON_READ | 8:cleaner.commits.retained=500 | " +
		"9:index.type=BLOOM | 15:table.name=trips | 16:datasource.write.precombine.field=? | whole | Spark DataFrame",
	"Job.java.txt": "2:path=s3://lake/trips | 3:table.type=MERGE_ON_READ | 4:compaction.delta_commits=12 | 5! | Flink | s3://lake/trips",
	"spark.sql": "2:cleaner.commits.retained=500 | 2:index.type='BLOOM' | 6:type=mor | 7:primaryKey=id | 8:compact.inline=true | " +
		"9:keep.max.commits=600 | whole | Spark SQL | s3://lake/trips",
	"flink.sql": "1:execution.checkpointing.interval=60s | 8:connector=hudi | 9:path=s3://lake/trips | 10:clean.retain_commits=500 | " +
		"11:write.task=4 | 13:write.tasks=2 | whole | Flink | s3://lake/trips",
	"job.yaml": "4:table.name=trips | 6:cleaner.commits.retained=500 | 8:index.type=BLOOM | 9:datasource.write.precombine.field=? | whole",
	"emr.json": "2:spark.speculation=false | 4:cleaner.commits.retained=500",
	"issue.md": "7:table.name=trips | 8:cleaner.commits.retained=500 | 13:clean.async=true | whole | 0.14.1",
}

func TestEachFormIsReadTheSameFromAFileOrAStream(t *testing.T) {
	for name, want := range samples {
		content := sample(t, name)
		for _, w := range []facts.Writer{
			read(t, strings.TrimSuffix(name, ".txt"), content), read(t, "", content),
			read(t, "", "\ufeff"+strings.ReplaceAll(content, "\n", "  \r\n")),
		} {
			if got := brief(w); got != want {
				t.Errorf("%s:\n got %s\nwant %s", name, got, want)
			}
			if kept, _ := w.Int(facts.CommitsRetained); kept != 500 && strings.Contains(content, "500") {
				t.Errorf("%s keeps %d commits", name, kept)
			}
		}
	}
}

func TestWhatIsCertainIsReadAndTheRestIsUnknown(t *testing.T) {
	for _, c := range [][2]string{
		{"hoodie.a.b: \"x\"\nhoodie.c.d: 5 # five", "1:a.b=x | 2:c.d=5 | whole"},
		{"hoodie.a.b=1\n--hoodie-conf hoodie.c.d=2\n", "1:a.b=1 | 2:c.d=2 | whole"},
		{"as.of.instant=20260101", "1:as.of.instant=20260101"},
		{`.option(DataSourceWriteOptions.RECORDKEY_FIELD().key(), "id")`, "1:datasource.write.recordkey.field=id | whole"},
		{"o = {}\nif a:\n  o['hoodie.a.b'] = 1\nelse:\n  o['hoodie.c.d'] = 2\no['hoodie.e.f'] = 3",
			"3:a.b=1 | 5:c.d=2 | 6:e.f=3 | 5:c.d=? | whole"},
		{"o = {}\nif empty:\n  pass\nelse:\n  o['hoodie.c.d'] = 2", "5:c.d=2 | whole"},
		{"a = {'hoodie.a.b': 1}\nb = {'hoodie.a.b': 2, 'hoodie.c.d': 3}", "1:a.b=1 | 2:a.b=2 | 2:c.d=3 | 2:a.b=? | 2:c.d=? | whole"},
		{"spark.read.format('hudi').option('hoodie.metadata.enable', 0).load(a)\ndf.write.format('hudi').option('hoodie.a.b', 1).save(b)",
			"2:a.b=1 | whole | Spark DataFrame"},
		{"HOODIE.A.B=1", "1:HOODIE.A.B=1 | whole"},
		{"hoodie.a.b=${X}\nhoodie.c.d=<your value>\nhoodie.e.f=", "1:a.b=? | 2:c.d=? | 3:e.f= | whole"},
		{"hoodie.a.b=1\n...\n", "1:a.b=1"},
		{"Config:\n  hoodie.a.b=1\n  hoodie.c.d=2", "2:a.b=1 | 3:c.d=2 | whole"},
		{"hoodie.a.b=1, hoodie.c.d=2", "1!"},
		{"hoodie.a.b=1\nI set hoodie.c.d to five", "1:a.b=1 | 2!"},
		{"| hoodie.a.b | 1 |", "1:a.b=1 | whole"},
		{"hoodie.a.b -> 1,\nhoodie.c.d -> true", "1:a.b=1 | 2:c.d=true | whole"},
		{"'hoodie.a.b': NAME,\n'hoodie.c.d': 'x' if big else 'y',\n'hoodie.e.f': -1", "1:a.b=? | 2:c.d=? | 3:e.f=-1 | whole"},
		{"  'index.type' = 'BUCKET',\n  'write.tasks' = '3',", "1:index.type=BUCKET | 2:write.tasks=3 | whole"},
		{"{“hoodie.a.b”: “1”}", "1:a.b=1 | whole"},
		{`Map.of("hoodie.a.b", "x.y", "hoodie.c.d", "2")`, "1:a.b=x.y | 1:c.d=2 | whole"},
		{`df.write.format("hudi").options(load()).option("hoodie.a.b", 1)`, "1:a.b=1 | 1! | Spark DataFrame"},
		{`df.write.format("hudi").option(key, 1).option("hoodie.a.b", 1)`, "1:a.b=1 | 1! | Spark DataFrame"},
		{`.option(HoodieCleanConfig.CLEANER_COMMITS_RETAINED.key(), 9)`, "1:cleaner.commits.retained=9 | whole"},
		{`.option("hoodie.a.b", 2 * 1024).option("hoodie.c.d", IndexType.SIMPLE.toString())`, "1:a.b=2048 | 1:c.d=SIMPLE | whole"},
		{"`hoodie.a.b: 1,\n hoodie.c.d: 2`", "1:a.b=1 | 2:c.d=2 | whole"},
		{"p = ['--conf spark.a.b=1',\n '--conf spark.hadoop.fs.${HOST}.key=2']", "1:spark.a.b=1 | Spark"},
		{`{"cells": [{"cell_type": "code", "source": [` + "\n" + `"o = {'hoodie.a.b': 1}\n"]},` + "\n" +
			`{"cell_type": "code", "source": ["df.write.format('hudi').options(**o)"]}]}`, "2:a.b=1 | whole | Spark DataFrame"},
		{"print('hoodie.c.d is off')\no = {'hoodie.a.b': 1}", "2:a.b=1 | whole"},
		{"a = {'hoodie.a.b': 1}\nb = {**a}\nw.options(**b)\nf(**kwargs)", "1:a.b=1 | whole"},
		{"a = {'hoodie.a.b': 1}\nb = {**a, **load()}\nw.options(**b)", "1:a.b=1 | 2!"},
		{"def mine():\n  return {'hoodie.a.b': 1}\ndf.write.format('hudi').options(**mine())", "2:a.b=1 | whole | Spark DataFrame"},
		{"\x1b[1mhoodie.a.b\x1b[0m=1", "1:a.b=1 | whole"},
		{"o = {**base,\n'hoodie.a.b': 1}", "2:a.b=1 | 1!"},
		{"val o = Map(\"hoodie.a.b\" -> \"1\") ++ more", "1:a.b=1 | 1!"},
		{"n = 1\ndef f(n):\n  o = {'hoodie.a.b': n}", "3:a.b=? | whole"},
		{"n = 1\nn = 2\no = {'hoodie.a.b': n}", "3:a.b=? | whole"},
		{"o = {}\nif big:\n  o['hoodie.a.b'] = 1\nelse:\n  o['hoodie.a.b'] = 2", "3:a.b=1 | 5:a.b=2 | 5:a.b=? | whole"},
		{"a = {'hoodie.table.name': 'a', 'hoodie.a.b': 1}\nb = {'hoodie.table.name': 'b'}",
			"1:table.name=a | 1:a.b=1 | 2:table.name=b | 1:a.b=? | 2:table.name=?"},
		{"env.executeSql(\"CREATE TABLE t (id INT) WITH (\\n\" +\n\"'connector' = 'hudi',\" +\n\"'path' = '\" + base + \"')\");",
			"2:connector=hudi | 3:path=? | whole | Flink"},
		{"spark.sql(f\"\"\"\ncreate table t using hudi options (\n  primaryKey = '{key}'\n)\"\"\")", "3:primaryKey=? | whole | Spark SQL"},
		{"args = ['--table-type', 'COPY_ON_WRITE',\n '--hoodie-conf', 'hoodie.a.b=1']",
			"1:--table-type=COPY_ON_WRITE | 2:a.b=1 | whole | Hudi Streamer"},
		{"spec:\n  arguments:\n  - --op\n  - UPSERT\n  - --props\n  - s3://a/b", "3:--op=UPSERT | Hudi Streamer"},
		{"conf:\n- name: hoodie.a.b\n  value: 1", "2:a.b=1 | whole"},
		{`{"--conf": "spark.a.b=1 --conf spark.hoodie.c.d=2"}`, "1:spark.a.b=1 | 1:spark.hoodie.c.d=2 | Spark"},
		{"spark-submit --conf spark.a.b=1 \\\n --conf 'spark.c.d=2 \\\n job.py", "1:spark.a.b=1 | 2! | Spark"},
		{"<property><name>hoodie.a.b</name><value>1</value></property>", "1!"},
		{"include=base.properties\nhoodie.a.b=1", "2:a.b=1 | 1!"},
	} {
		if got := brief(read(t, "", c[0])); got != c[1] {
			t.Errorf("%q:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestConfigHasWhatWasMeant(t *testing.T) {
	w := read(t, "", "hoodie.a.b=\"1\" # one\nhoodie.c.d=x#y\nhoodie.x.password='a #b'\n"+
		"SPARK.HOODIE.E.F=s3://a\nclean.retain_hours=48\nown.key=1")
	want := map[string]string{
		"hoodie.a.b": "1", "hoodie.c.d": "x#y", "hoodie.x.password": "'a #b'", "hoodie.e.f": "s3://a",
		"clean.retain_hours": "48", facts.HoursRetained.Key: "48",
	}
	if diff := cmp.Diff(want, w.Config); diff != "" || !w.Known() {
		t.Errorf("known %t\n%s", w.Known(), diff)
	}
	if w := read(t, "", "hoodie.table.name=${T}\nhoodie.a.b=1"); !w.Known() || w.Unset(tableNameKey) || !w.Unset("hoodie.c.d") {
		t.Errorf("an unknown name hides the defaults: %+v", w)
	}
	if read(t, "", "hoodie.cleaner.commits.retained=${N}\nhoodie.a.b=1").Known() {
		t.Error("an unknown retention is taken for the default")
	}
	for _, name := range []string{"spark.sql", "flink.sql"} {
		if w := read(t, "", sample(t, name)); w.Config[recordKey] != "id" || w.Config[tableNameKey] != "trips" || w.Unset(partitionKey) {
			t.Errorf("%s: %v", name, w.Config)
		}
	}
}

func TestIncludeFollowsLocalFilesWithinLimits(t *testing.T) {
	dir := t.TempDir()
	files := map[string]string{"base": "hoodie.a.b=2\nhoodie.c.d=2", "loop": "include=job"}
	for i := range 10 {
		files[fmt.Sprint("d", i)] = fmt.Sprint("include=d", i+1)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for content, want := range map[string]string{
		"hoodie.a.b=1\ninclude = base\nhoodie.c.d=3": "1:a.b=1 | base1:a.b=2 | base2:c.d=2 | 3:c.d=3 | whole",
		"include=loop": "loop1!", "include=absent": "1!", "include=.": "1!", "include=s3://a/b": "1!", "include=d0": "d71!",
		"```\ninclude=base\n```": "2!",
	} {
		if got := brief(read(t, filepath.Join(dir, "job"), content)); got != want {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}

func TestOnlyAFileOfSettingsGivesTheProgramsOwn(t *testing.T) {
	const key = ownPrefix + "keep"
	for content, want := range map[string]int{key + "=5": 1, key + ": 5": 1, "```\n" + key + "=5\nhoodie.a.b=1\n```": 0,
		`.option("` + key + `", 5).option("hoodie.a.b", 1)`: 0} {
		w, own, err := Read(Input{Data: []byte(content), OwnPrefix: ownPrefix})
		if _, leaked := w.Entry(key); err != nil || len(own) != want || leaked {
			t.Errorf("%q: %v, %v", content, own, err)
		}
	}
}

func TestBadInputIsRefusedWithoutBeingQuoted(t *testing.T) {
	bomb := "a0: &a0 [hunter2]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range [][3]string{
		{"", "password=hunter2", "sets no option"},
		{"", "a.b=1\nhoodie.a.b=hunter2\\u12", "line 2"},
		{"", "hoodie.a.b=hunter2\xe9", "not UTF-8"},
		{"", "PK\x00hunter2", "not text"},
		{"a.yaml", "a: 1\nb:\n\thoodie.a.b: hunter2", "near line 3"},
		{"a.json", `{"hoodie.a.b": "hunter2", "hoodie.c`, "not valid YAML or JSON"},
		{"", bomb, "200,000"},
		{"", strings.Repeat("hoodie.a.b=1\n", maxEntries+1), "10,000"},
	} {
		_, _, err := Read(Input{Path: c[0], Data: []byte(c[1])})
		if err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.50q: %v", c[1], err)
		}
	}
}

// FuzzRead gives each text to every parser, since Read would choose one.
func FuzzRead(f *testing.F) {
	for name := range samples {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, content string) {
		p := piece{text: content, line: 1}
		r := new(reader)
		r.readCode(p)
		r.readData(p)
		r.readLines(p)
		words, _ := shellWords(content, 1)
		r.readCommand(p, words)
		r.writer()
		w, _, _ := Read(Input{Data: []byte(content)})
		for _, e := range w.Set {
			if e.Line < 1 || e.Key == "" || e.Unknown && e.Value != "" || strings.Contains(e.Value, unknownPart) {
				t.Errorf("%+v", e)
			}
		}
		if w.Whole && len(w.Unread) > 0 || w.Known() && !w.Whole {
			t.Errorf("%+v", w)
		}
	})
}
