package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/testutil/fixture"
)

// planter makes up words and numbers that are in no library and no table, and remembers where each went.
type planter struct {
	*rand.Rand
	places map[string]string
}

func (p planter) planted(place, token string) string {
	p.places[strings.ToLower(token)] = place
	return token
}

func (p planter) from(alphabet string, n int) string {
	letters := make([]byte, n)
	for i := range letters {
		letters[i] = alphabet[p.IntN(len(alphabet))]
	}
	return string(letters)
}

// wordLength is less than a stand-in's, and enough that none holds a word by chance.
const wordLength = 9

func (p planter) word(place string) string {
	return p.planted(place, "zq"+p.from("bcdfghjklmnpqrstvwxz", wordLength-2))
}

func (p planter) number(place string) string {
	return p.planted(place, "86753"+p.from("0123456789", 6+p.IntN(6)))
}

// date has a year in which no test table was written.
func (p planter) date(place, separator string) string {
	return p.planted(place, fmt.Sprintf("19%d%s%02d%[2]s%02[4]d", 70+p.IntN(30), separator, 1+p.IntN(12), 1+p.IntN(28)))
}

// value has one of the forms that masking could take for harmless.
func (p planter) value(place string) string {
	switch p.IntN(7) {
	case 0:
		return p.number(place)
	case 1:
		return p.date(place, "-")
	case 2:
		return strings.ToUpper(p.word(place))
	case 3:
		return "org.apache.hudi." + p.word(place) + ".Z" + p.word(place)[1:]
	case 4:
		return "hoodie." + p.word(place) + ".enable"
	}
	return p.word(place)
}

var slot = regexp.MustCompile(`\{(word|Word|number|date|digits|value)\}`)

// fill plants something in each slot of a text.
func (p planter) fill(text string) string {
	var filled strings.Builder
	for line := range strings.Lines(text) {
		place := strings.TrimSpace(line)
		filled.WriteString(slot.ReplaceAllStringFunc(line, func(kind string) string {
			return map[string]func(string) string{
				"{word}": p.word, "{number}": p.number, "{value}": p.value,
				"{Word}":   func(place string) string { return "Z" + p.word(place)[1:] },
				"{date}":   func(place string) string { return p.date(place, "-") },
				"{digits}": func(place string) string { return p.date(place, "") },
			}[kind](place)
		}))
	}
	return filled.String()
}

// inJSON puts words into about one in four of the places where a document has strings or keys: in the place of what is
// there, or after it. So it also reaches the fields that nobody thought a user could choose.
func (p planter) inJSON(t *testing.T, data []byte, chosen map[string]func(string) string) []byte {
	t.Helper()
	change := func(path, text string) string {
		if chosen[path] == nil {
			word := p.word(path)
			chosen[path] = []func(string) string{
				func(string) string { return word }, func(text string) string { return text + "-" + word },
				strings.Clone, strings.Clone, strings.Clone, strings.Clone, strings.Clone, strings.Clone,
			}[p.IntN(8)]
		}
		return chosen[path](text)
	}
	var walk func(path string, v any) any
	walk = func(path string, v any) any {
		switch v := v.(type) {
		case string:
			if path != "/Event" && !strings.HasSuffix(path, "id") {
				return change(path, v)
			}
		case []any:
			for i := range v {
				v[i] = walk(path, v[i])
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				v[key] = walk(path+"/"+key, v[key])
				if added := change(path+"/"+key+" as a key", key); added != key {
					v[added] = v[key]
				}
			}
		}
		return v
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var root any
	if err := decoder.Decode(&root); err != nil {
		t.Fatal(err)
	}
	changed, _ := json.Marshal(walk("", root))
	return changed
}

const plantedLog = `26/12/25 07:27:19 ERROR {Word}: {value}
com.{word}.{Word}Exception: {value} for {value} in state.{word}, '{value}' {"{word}": "{value}", "{word}": {number}}
	at com.{word}.{word}.{Word}.{word}({Word}.java:42)
	at org.apache.hudi.{word}.{Word}$.$anonfun${word}$1({Word}.scala:7)
	at org.apache.hudi.client.SparkRDDWriteClient.{word}({Word}.java:{number})
	at org.apache.hudi.client.SparkRDDWriteClient${Word}.upsert(SparkRDDWriteClient.java:1)
Caused by: org.apache.hudi.exception.HoodieUpsertException: Failed to upsert for commit time {number}
Caused by: org.apache.hudi.exception.Hoodie{Word}Exception: Failed to rollback s3://{word}/{word}/born={date} commits {digits}
Caused by: org.apache.spark.SparkException: Job aborted due to stage failure: Task {number} in stage 1.0 failed 4 times, executor {digits}
Caused by: org.apache.avro.AvroTypeException: Cannot encode decimal with precision {number} as max precision {value}
Caused by: java.io.IOException: Avro field '{word}' not found; spark.{word}.{word} fs.s3a.bucket.{word}.endpoint {Word}Type {word}_{word}
Caused by: java.lang.ClassNotFoundException: {word}.{word}.{Word}Payload
Caused by: java.lang.NoSuchMethodError: 'void org.apache.spark.{Word}.{word}(com.{word}.{Word}, long)'
Caused by: {Word}Exception(message:[UNRESOLVED_COLUMN] A column or function parameter with name ` + "`{word}`" + ` cannot be resolved)
Caused by: java.lang.{Word}Error: writerSchema: {"type":"record","name":"{word}",` +
	`"fields":[{"name":"{word}","type":"{word}","default":{number}}]}
	at {Word}.{word}({word}.py:1)
26/12/25 07:27:20 ERROR Job: {value}
Traceback (most recent call last):
  File "/home/{word}/{word}.py", line 3, in {word}
    send({value})
{word}.{Word}Error: {value}
`

const plantedOptions = `hoodie.{word}={value}
hoodie.datasource.write.{word}={number}
hoodie.index.type.{word}={number}
hoodie.streamer.ingestion.{word}.{word}.configFile=/{word}
hoodie.clustering.plan.strategy.partition.selected={date},{word}={digits}
spark.{word}.{word}.enabled=true
spark.sql.{word}.size={number}
spark.hoodie.{word}={number}
spark.hadoop.{word}.{word}={number}
spark.hadoop.fs.s3.bucket.{word}.endpoint={word}
spark.hadoop.fs.s3a.bucket.{word}.{word}={number}
spark.hadoop.fs.azure.account.key.{word}.dfs.core.windows.net={word}
spark.hadoop.fs.gs.project.id={word}
spark.hadoop.hadoop.proxyuser.{word}.hosts={word}
spark.sql.catalog.{word}.{word}={value}
spark.kubernetes.driver.label.{word}={value}
spark.kubernetes.{word}.label.app={value}
spark.kubernetes.driver.volumes.{word}.{word}.mount.path=/{word}
spark.executorEnv.{word}={number}
spark.jars.packages=org.apache.{word}:{word}:1.0,org.apache.hudi:hudi-{word}:0.15.0-{word},com.amazonaws:{word}:{number}
spark.driver.extraJavaOptions=-XX:+{Word} -XX:{Word}={number} -D{word}={value} -Dspark.{word}=1 ` +
	`-Duser.country={word} --add-modules=jdk.{word}
spark.executor.extraJavaOptions=--add-opens=java.base/java.{word}=ALL-UNNAMED ` +
	`--add-opens=java.{word}/java.lang=ALL-UNNAMED -XX:{Word}=/{word}
spark.master=spark://{word}:7077
spark.app.name={value}
`

// knownOptions gives each key that a library declares a word, or a number where the key takes text.
func (p planter) knownOptions() map[string]string {
	config := map[string]string{}
	for _, table := range []*options.Table{options.Hudi, options.Engines} {
		for o := range table.All() {
			key := o.Key
			if o.Engine == options.Hadoop {
				key = "spark.hadoop." + key
			}
			if strings.HasPrefix(key, "hoodie.") || strings.HasPrefix(key, "spark.") {
				config[key] = p.word(key)
				if o.Type == options.Text && namesSomething.MatchString(key) {
					config[key] = p.value(key)
				}
			}
		}
	}
	return config
}

var namesSomething = regexp.MustCompile(`(name|user|prefix|topic|table|database|fields?|path|dir|url|class|tags|queue|mode|type)$`)

// table plants in the paths, the properties and the commits of a table of layout 1.
func (p planter) table(t *testing.T, from string) string {
	t.Helper()
	table := filepath.Join(t.TempDir(), p.value("the table's folder"))
	if err := os.Rename(from, table); err != nil {
		t.Fatal(err)
	}
	base := newestMatch(t, table, "*/*.parquet")
	for _, partition := range []string{"{value}", "{word}={date}", "{word}={digits}/{word}={number}", "{date}/{word}", "{digits}"} {
		folder := filepath.Join(table, p.fill(partition))
		for _, name := range []string{
			filepath.Base(base), ".hoodie_partition_metadata", p.fill("{value}.{word}"), p.fill("{word}_{number}_{digits}.parquet"),
		} {
			write(t, filepath.Join(folder, name), string(contentOf(t, base)))
		}
	}
	config := filepath.Join(table, ".hoodie", "hoodie.properties")
	write(t, config, string(contentOf(t, config))+p.fill(`
hoodie.database.name={value}
hoodie.table.recordkey.fields={word},{word}.{word}
hoodie.table.partition.fields={word}:{word}
hoodie.table.precombine.field={value}
hoodie.table.keygenerator.class=org.apache.hudi.keygen.{Word}
hoodie.table.keygenerator.type={value}
hoodie.compaction.payload.class=com.{word}.{Word}
hoodie.table.base.file.format={word}
hoodie.table.timeline.timezone={word}
hoodie.table.metadata.partitions=files,{word},secondary_index_{word}
hoodie.table.{word}={number}
{word}.{word}={number}
`))
	commits, _ := filepath.Glob(filepath.Join(table, ".hoodie", "*.commit"))
	for _, commit := range commits {
		schema := p.fill(`{"type":"record","name":"{word}","namespace":"{word}","fields":[{"name":"{word}","doc":"{value}","type":` +
			`{"type":"enum","name":"{word}","symbols":["{word}"]}},{"name":"{word}",` +
			`"type":"{word}","default":{number}},{"name":"ts","type":"{word}"}]}`)
		extras := p.fill(fmt.Sprintf(`"extraMetadata" : {"_{word}": "{value}", "{word}": "{number}", `+
			`"hudi.version": "0.15.0-{word}", "engine": "{word}",
			"deltastreamer.checkpoint.key": "{word},0:{number}", "config.hoodie.{word}": "{number}", "schema": %q}, "{word}" : {`, schema))
		write(t, commit,
			string(p.inJSON(t, bytes.Replace(contentOf(t, commit), []byte(`"extraMetadata" : {`), []byte(extras), 1),
				map[string]func(string) string{})))
	}
	return table
}

// engines returns the flags for each way of reading an engine.
func (p planter) engines(t *testing.T, app string) [][]string {
	t.Helper()
	packed, err := zstd.DecodeTo(nil, contentOf(t, newestMatch(t, app, "eventlog/*")))
	if err != nil {
		t.Fatal(err)
	}
	var events []byte
	chosen := map[string]func(string) string{}
	for line := range bytes.Lines(packed) {
		if !bytes.HasPrefix(line, []byte(`{"Event":"SparkListenerTask`)) || bytes.Contains(line, []byte("Stack Trace")) {
			event, rest, _ := bytes.Cut(line, []byte(","))
			events = fmt.Appendf(events, "%s,%s\n", event, p.inJSON(t, append([]byte("{"), rest...), chosen)[1:])
		}
	}
	var flink map[string]json.RawMessage
	if err := json.Unmarshal(contentOf(t, fixture.Root("testdata", "flink", "1.20.0.json")), &flink); err != nil {
		t.Fatal(err)
	}
	job := regexp.MustCompile(`[0-9a-f]{32}`).FindString(string(flink["/jobs/overview"]))
	for _, path := range slices.Sorted(maps.Keys(flink)) {
		if strings.HasPrefix(path, "/jobs/"+job) && !strings.Contains(path, "/vertices/") || strings.HasSuffix(path, "config") {
			flink[path] = p.inJSON(t, flink[path], map[string]func(string) string{})
		}
	}
	dashboard := engineAt(t, func(w http.ResponseWriter, r *http.Request) {
		if flink[r.URL.Path] == nil || strings.Contains(r.URL.Path, "/vertices/") {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(flink[r.URL.Path])
	})
	return [][]string{{
		"--event-log", write(t, filepath.Join(t.TempDir(), p.word("the event log's name")), string(events)),
	}, {"--flink", dashboard, "--flink-job", job}}
}

// plantedForm matches whatever a planter makes, so that one pass finds them all.
var plantedForm = regexp.MustCompile(`zq[a-z]{7}|86753\d{6,}|19\d\d-?\d\d-?\d\d`)

// found returns the places of what was planted and is in the outputs.
func (p planter) found(outputs *decoded) map[string]string {
	found := map[string]string{}
	for output, text := range outputs.text {
		for _, at := range plantedForm.FindAllIndex(text, -1) {
			if place, ok := p.places[string(text[at[0]:at[1]])]; ok {
				found[place] = fmt.Sprintf("%s: %q", output, text[max(at[0]-60, 0):at[1]])
			}
		}
	}
	return found
}

func TestNothingThatAUserChoseIsPosted(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			p := planter{rand.New(rand.NewPCG(seed, 0)), map[string]string{}}
			app := fixture.Unzip(t, fixture.Root("testdata", "spark", "failed_write_0.15.0.zip"))
			table, given := p.table(t, filepath.Join(app, "refunds")), t.TempDir()
			beside := []string{
				"--logs", write(t, filepath.Join(given, p.word("the log's name")), p.fill(plantedLog)),
				"--props", write(t, filepath.Join(given, "job.properties"), string(properties.Format(nil, p.knownOptions()))+p.fill(plantedOptions)),
				"--sample-keys", "--commits", "-1",
			}
			posted, owners := map[string][]byte{}, map[string][]byte{}
			for _, engine := range p.engines(t, app) {
				out, flags := t.TempDir(), slices.Concat([]string{"report", table}, beside, engine)
				posted[engine[0]+" Markdown"] = []byte(succeed(t, append(flags, "--out", out, "--format", "markdown")...).stdout)
				posted[engine[0]+" bundle"] = contentOf(t, newestMatch(t, out, "*.zip"))
				owners[engine[0]] = contentOf(t, newestMatch(t, out, "*.json"))

				out = t.TempDir()
				o := succeed(t, append(flags, "--out", out, "--anonymize", "--zip=false")...)
				posted[engine[0]+" text"] = []byte(o.stdout + o.stderr)
				for name, data := range rawFiles(t, out) {
					posted[engine[0]+" "+filepath.Ext(name)], posted[engine[0]+" name"] = data, []byte(name)
				}
			}
			for place, where := range p.found(decodeAll(t, posted, false)) {
				t.Errorf("what was put in %.100s\n\tis in %s", place, where)
			}
			// The search finds what is there, and the owner still sees names.
			if seen := p.found(decodeAll(t, owners, false)); len(seen) < 100 {
				t.Errorf("the owner sees only what was put in %q", slices.Collect(maps.Keys(seen)))
			}
		})
	}
}
