//go:build integration

package integration

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/properties"
	"hudidoctor/reporter"
	"hudidoctor/reporter/report"
)

// The table that the proofs make sick is awkward on purpose. It is ordered by seq, and has a column ts, Hudi's default
// ordering field, that runs the other way. Unless a proof says otherwise, its path has a space in it.
const orderSchema = "id string, seq long, ts long, val string, note string, area string"

type order = map[string]any

// orders returns a version of each of the rows. A row's partition follows from its number.
func orders(seq int, numbers ...int) (rows []order) {
	for _, n := range numbers {
		rows = append(rows, order{
			"id": fmt.Sprint("k", n), "seq": seq, "ts": 1000 - seq, "val": fmt.Sprint("v", seq), "note": fmt.Sprint("n", n),
			"area": string(rune('a' + n%3)),
		})
	}
	return rows
}

func upTo(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

// with returns the rows with one column changed.
func with(rows []order, column string, value any) []order {
	for _, row := range rows {
		row[column] = value
	}
	return rows
}

// options are given as "key=value ...", where a key is without its "hoodie.".
func options(text string) map[string]string {
	all := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		all["hoodie."+key] = value
	}
	return all
}

const (
	copyOnWrite, mergeOnRead = "COPY_ON_WRITE", "MERGE_ON_READ"

	ordersOptions = `table.name=orders datasource.write.recordkey.field=id datasource.write.precombine.field=seq
		datasource.write.partitionpath.field=area metadata.enable=false embed.timeline.server=false index.bloom.num_entries=100
		compact.inline=false`
)

// testTable is a table that real Hudi writes.
type testTable struct {
	*testing.T
	spark   *sparkSession
	path    string
	schema  string
	options map[string]string // its writer's
	rows    []order           // what a query has to give
	seq     int               // of the latest routine write
}

func newTestTable(t *testing.T, spark *sparkSession, kind, more string, plainPath bool) *testTable {
	// The test's own folder would put its name into the path.
	folder, err := os.MkdirTemp(spark.scratch, "")
	if err != nil {
		t.Fatal(err)
	}
	p := &testTable{
		T: t, spark: spark, path: filepath.Join(folder, "my lake", "orders"), schema: orderSchema, options: options(ordersOptions), seq: 10,
	}
	if plainPath {
		p.path = filepath.Join(folder, "lake", "orders")
	}
	p.options["hoodie.datasource.write.table.type"] = kind
	if !p.atLeast("1") { // later releases order by event time without being asked
		p.set("datasource.write.payload.class=org.apache.hudi.common.model.DefaultHoodieRecordPayload")
	}
	p.set(more)
	p.do(request{"do": "reset"})
	return p
}

func (p *testTable) atLeast(release string) bool { return p.spark.release >= release }

func (p *testTable) mergesOnRead() bool {
	return p.options["hoodie.datasource.write.table.type"] == mergeOnRead
}

// set changes the writer's options. An empty value removes one.
func (p *testTable) set(text string) {
	maps.Copy(p.options, options(text))
	maps.DeleteFunc(p.options, func(_, value string) bool { return value == "" })
}

func (p *testTable) do(r request) []map[string]any { p.Helper(); return p.spark.must(p.T, r) }

func (p *testTable) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// sh runs a script in the table's folder.
func (p *testTable) sh(script string) {
	p.Helper()
	cmd := exec.CommandContext(p.Context(), "bash", "-ec", script)
	cmd.Dir = p.path
	if output, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("%s: %v: %s", script, err, output)
	}
}

// load gives the table twelve rows, and then newer versions of some and versions of others that come too late to count.
func (p *testTable) load() {
	key := fmt.Sprint(p.options)
	if p.spark.loaded[key] == "" {
		p.write(orders(5, upTo(12)...), "")
		p.write(append(orders(7, 0, 1, 2, 3), orders(3, 4, 5, 6)...), "")
		p.spark.loaded[key] = filepath.Join(p.spark.scratch, fmt.Sprint("loaded", len(p.spark.loaded)))
		p.sh("cp -a . " + p.spark.loaded[key])
		return
	}
	p.check(os.MkdirAll(p.path, 0o755))
	p.sh("cp -a " + p.spark.loaded[key] + "/. .")
}

func (p *testTable) tryWrite(rows []order, more string) error {
	all := maps.Clone(p.options)
	maps.Copy(all, options(more))
	if !p.mergesOnRead() {
		delete(all, "hoodie.compact.inline") // which Hudi refuses there
	}
	_, err := p.spark.try(request{"do": "write", "path": p.path, "schema": p.schema, "rows": rows, "options": all})
	return err
}

func (p *testTable) write(rows []order, more string) { p.Helper(); p.check(p.tryWrite(rows, more)) }

// routine makes writes that each update one row, and keeps what a query has to give up to date.
func (p *testTable) routine(writes int) {
	p.Helper()
	for range writes {
		p.seq++
		p.upsert(orders(p.seq, 9), "")
	}
}

func (p *testTable) upsert(rows []order, more string) {
	p.Helper()
	p.write(rows, more)
	p.rows = newestOf(append(p.rows, rows...))
}

// newestOf keeps the version of each key in each partition that has the greatest seq.
func newestOf(rows []order) (kept []order) {
	seq := func(row order) int { n, _ := strconv.Atoi(fmt.Sprint(row["seq"])); return n }
	for _, row := range rows {
		switch at := slices.IndexFunc(kept, func(other order) bool { return other["id"] == row["id"] && other["area"] == row["area"] }); {
		case at < 0:
			kept = append(kept, row)
		case seq(row) >= seq(kept[at]):
			kept[at] = row
		}
	}
	return kept
}

// failAt runs work that fails when it first tries to create a path that matches.
func (p *testTable) failAt(at string, work func()) {
	p.Helper()
	p.do(request{"do": "die_at", "text": at})
	work()
	if p.do(request{"do": "revive"})[0]["died"] != true {
		p.Fatalf("nothing tried to create %s", at)
	}
}

// completing matches the file that completes an action on the table's own timeline, or its temporary name.
func completing(action string) string {
	return `/orders/\.hoodie/(timeline/|\.temp/)?\.?[0-9_]+\.(` + action + `)(\.[-0-9a-f]{36}|\.tmp)?$`
}

// failedWrite makes a write that dies as it completes the action.
func (p *testTable) failedWrite(action string, rows []order, more string) {
	p.Helper()
	p.failAt(completing(action), func() { _ = p.tryWrite(rows, more) })
}

// tryCall runs a procedure in a session that has the writer's options.
func (p *testTable) tryCall(procedure, arguments, more string) error {
	all := maps.Clone(p.options)
	maps.Copy(all, options(more))
	for key, value := range all {
		p.do(request{"do": "sql", "text": "set " + key + "=" + value})
	}
	_, err := p.spark.try(request{
		"do": "sql", "text": "call " + procedure + "(" + strings.TrimSuffix("path => '"+p.path+"', "+arguments, ", ") + ")",
	})
	p.do(request{"do": "sql", "text": "reset"})
	return err
}

func (p *testTable) call(procedure, arguments, more string) {
	p.Helper()
	p.check(p.tryCall(procedure, arguments, more))
}

func (p *testTable) timeline() string {
	if _, err := os.Stat(filepath.Join(p.path, ".hoodie", "timeline")); err == nil {
		return ".hoodie/timeline"
	}
	return ".hoodie"
}

// files returns the paths inside the table that match a pattern.
func (p *testTable) files(pattern string) (paths []string) {
	found, err := filepath.Glob(filepath.Join(p.path, pattern))
	p.check(err)
	for _, path := range found {
		paths = append(paths, strings.TrimPrefix(path, p.path+"/"))
	}
	return paths
}

// newest returns the latest instant that has a timeline file whose name ends so.
func (p *testTable) newest(suffix string) string {
	p.Helper()
	found := p.files(p.timeline() + "/2*" + suffix)
	if len(found) == 0 {
		p.Fatalf("the timeline has no %s: %v", suffix, p.files(p.timeline()+"/2*"))
	}
	return filepath.Base(found[len(found)-1])[:17]
}

// query returns the rows of a snapshot query.
func (p *testTable) query() []order {
	p.Helper()
	onRead := cmp.Or(p.options["hoodie.schema.on.read.enable"], "false")
	p.do(request{
		"do": "sql", "text": "set spark.sql.parquet.enableVectorizedReader=" + strconv.FormatBool(onRead == "false" || p.atLeast("1")),
	})
	return p.do(request{"do": "read", "path": p.path, "options": options("schema.on.read.enable=" + onRead)})
}

// remember takes the rows that a query gives now for those that it has to give after the remedy.
func (p *testTable) remember() { p.Helper(); p.rows = p.query() }

func (p *testTable) expectRows(when string) {
	p.Helper()
	spell := func(rows []order) (lines []string) {
		for _, row := range rows {
			lines = append(lines, fmt.Sprint(row))
		}
		slices.Sort(lines)
		return lines
	}
	got, want := spell(p.query()), spell(p.rows)
	if len(want) == 0 || !slices.Equal(got, want) {
		extra := slices.DeleteFunc(slices.Clone(got), func(line string) bool { return slices.Contains(want, line) })
		lost := slices.DeleteFunc(slices.Clone(want), func(line string) bool { return slices.Contains(got, line) })
		p.Fatalf("%s a query gives %d rows, not %d\nlost: %.600s\nnew: %.600s", when, len(got), len(want), fmt.Sprint(lost), fmt.Sprint(extra))
	}
}

func (p *testTable) properties() map[string]string {
	data, _ := os.ReadFile(filepath.Join(p.path, ".hoodie", "hoodie.properties")) // some proofs take it away
	file, err := properties.Parse(data)
	p.check(err)
	return file.Map()
}

// identity matches the table's properties that no remedy may change.
var identity = regexp.MustCompile(`^hoodie\.(table\.(name|type|version|` +
	`(recordkey|partition|ordering)\.fields|precombine\.field|metadata\.partitions)|` +
	`compaction\.payload\.class|record\.merge\.mode|datasource\.write\.hive_style_partitioning)$`)

func (p *testTable) identity() map[string]string {
	kept := p.properties()
	maps.DeleteFunc(kept, func(key, value string) bool { return !identity.MatchString(key) || value == "" })
	for key, value := range kept {
		if strings.HasSuffix(key, "metadata.partitions") {
			kept[key] = strings.Join(slices.Sorted(strings.SplitSeq(value, ",")), ",")
		}
	}
	return kept
}

// facts are the few that a remedy needs when a proof asks for it directly.
func (p *testTable) facts() *facts.Table {
	return &facts.Table{Location: p.path, Stores: collectors.Stores(),
		Config: p.properties(), Writer: facts.Writer{Config: p.options, HudiVersion: p.spark.release}}
}

// report judges a table three hours from now, by when whatever is pending is stale. Settings are "key=value ...".
func (p *testTable) report(table, settings string, writer map[string]string) []report.Finding {
	p.Helper()
	all := map[string]string{
		"save": "false", "skip": "ingestion-stalled", "as.of": time.Now().Add(3 * time.Hour).Format(time.RFC3339),
		"threshold.retention-too-short.window": "1ms", // a proof commits every second
		"validate.metadata":                    strconv.FormatBool(p.properties()["hoodie.table.metadata.partitions"] != ""),
	}
	for pair := range strings.FieldsSeq(settings) {
		key, value, _ := strings.Cut(pair, "=")
		all[key] = value
	}
	// The cache has to follow all that a proof does to the timeline: rollbacks, restores and archival.
	var reports []*report.Report
	for _, uncached := range []string{"false", "true"} {
		all["no.cache"] = uncached
		masked, err := reporter.Generate(p.Context(), reporter.Options{Table: table, Settings: all, WriterConfig: writer})
		p.check(err)
		reports = append(reports, masked.Data())
	}
	if cached, fresh := reports[0], reports[1]; !reflect.DeepEqual(cached.Findings, fresh.Findings) ||
		!reflect.DeepEqual(cached.DataInfo, fresh.DataInfo) {
		p.Errorf("with the cache the report has %v, and without it %v", summaries(cached.Findings), summaries(fresh.Findings))
	}
	return reports[0].Findings
}

// zookeeper starts a server, and returns its address.
func (p *testTable) zookeeper() string {
	return fmt.Sprint("127.0.0.1:", p.do(request{"do": "zookeeper"})[0]["port"])
}

// briefWait is the options by which a writer soon gives up on a lock.
const briefWait = `write.lock.wait_time_ms=300 write.lock.num_retries=1 write.lock.client.num_retries=1
	write.lock.wait_time_ms_between_retry=50 write.lock.client.wait_time_ms_between_retry=50 `

func (p *testTable) shareLock() {
	p.set(briefWait + `write.concurrency.mode=optimistic_concurrency_control cleaner.policy.failed.writes=LAZY
		write.lock.provider=org.apache.hudi.client.transaction.lock.ZookeeperBasedLockProvider
		write.lock.zookeeper.base_path=/hudi write.lock.zookeeper.url=` + p.zookeeper())
}

// expectLocked requires that work fails while another writer holds the lock.
func (p *testTable) expectLocked(work func() error) {
	p.Helper()
	p.do(request{"do": "hold_lock", "options": p.options})
	err := work()
	p.do(request{"do": "release_lock"})
	if err == nil || !strings.Contains(err.Error(), "HoodieLockException") {
		p.Fatalf("with the lock held by another writer: %v", err)
	}
}
