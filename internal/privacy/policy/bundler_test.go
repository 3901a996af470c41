package policy

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/standin"
	"hudidoctor/internal/settings"
)

func bundler() *Bundler {
	p := Policy{Settings: &settings.Settings{}, Names: func() *standin.Names { return standin.New([]byte("a key")) }}
	return p.Bundler("s3://lake/trips")
}

func TestSchemasKeepOnlyTheirStructure(t *testing.T) {
	const schema = `{"type":"record","name":"row","namespace":"hr","doc":"zq","aliases":["zq"],"fields":[
		{"name":"pay","type":{"type":"fixed","name":"money","size":8,"logicalType":"decimal","precision":18,"scale":2,
		"owner":"zq"},"default":"zq"},
		{"name":"ward","type":{"type":"enum","name":"wards","symbols":["zq"]},"default":"zq","doc":"zq"},
		{"name":"bonus","type":["null","hr.money"],"default":null},
		{"name":"pins","type":{"type":"array","items":"int"},"default":[4711]}]}`
	const want = `{"type":"record","name":"type#","namespace":"type#","fields":[` +
		`{"type":{"type":"fixed","name":"type#","size":8,"logicalType":"decimal","precision":18,"scale":2},"name":"col#","default":""},` +
		`{"type":{"type":"enum","name":"type#","symbols":["SYMBOL_0"]},"name":"col#","default":"SYMBOL_0"},` +
		`{"type":["null","type#.type#"],"name":"col#","default":null},{"type":{"type":"array","items":"int"},"name":"col#","default":[]}]}`
	if got := outline(posting().schema(schema)); got != want {
		t.Errorf("posted as %s", got)
	}
	if got := owners().schema(schema); strings.Contains(got, "zq") || strings.Contains(got, "4711") || !strings.Contains(got, `"pay"`) {
		t.Errorf("the owner sees %s", got)
	}
	if got := owners().schema(schema[:60]); got != masked {
		t.Errorf("a damaged schema gives %s", got)
	}
}

const jsonCommit = `{"partitionToWriteStats":{"Oslo":[{"path":"Oslo/` + baseFile +
	`","numWrites":3,"prevCommit":"zq","minEventTime":4711,` +
	`"recordsStats":{"val":{"ssn":{"minValue":"zq"}}},"runtimeStats":{"totalScanTime":5,"zq":1}}]},` +
	`"operationType":"zq","writeErrors":["zq"],"extraMetadata":{"_zq":"zq"},"compacted":false}`

func TestJSONKeepsOnlyAllowedFields(t *testing.T) {
	const want = `{"partitionToWriteStats":{"part#":[{"path":"part#/` + baseFile + `","numWrites":3,"prevCommit":"<masked>",` +
		`"runtimeStats":{"totalScanTime":5}}]},"operationType":"UNKNOWN","extraMetadata":{"withheld0":""},"compacted":false}`
	var out strings.Builder
	if err := bundler().Instant(&out, ".hoodie/1.commit", []byte(jsonCommit)); err != nil || outline(out.String()) != want {
		t.Errorf("%v: %s", err, &out)
	}
	for _, damaged := range []string{jsonCommit[:90], `"zq"`, "4711", "Obj\x01zq"} {
		if bundler().Instant(io.Discard, ".hoodie/1.commit", []byte(damaged)) == nil {
			t.Errorf("%q passes", damaged)
		}
	}
}

func TestAbsolutePathsInPlansMatchTheListing(t *testing.T) {
	b := bundler()
	for _, table := range []string{"s3a://lake/trips", "s3a://id:zq@lake/trips", "file:/before/it/moved"} {
		got := b.payloadPath(table+"/city=Oslo/"+baseFile, b.m.partition)
		if !strings.HasSuffix(got, "/"+b.Path("city=Oslo/"+baseFile)) || strings.Trim(strings.NewReplacer("name#", "", "part#", "").Replace(
			strings.TrimSuffix(outline(got), "col#=part#/"+baseFile)), "/") != table[:strings.Index(table, ":")+1] {
			t.Errorf("under %s it is %s", table, got)
		}
	}
}

func TestTheChecksumStaysValidOrInvalid(t *testing.T) {
	config := hudi.TableConfig{"hoodie.table.name": "trips", "hoodie.database.name": "hr"}
	for stored, valid := range map[string]bool{config.Checksum(): true, "4711": false} {
		config["hoodie.table.checksum"] = stored
		var out bytes.Buffer
		if err := bundler().Config(&out, config); err != nil {
			t.Fatal(err)
		}
		file, err := properties.Parse(out.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		got := hudi.TableConfig(file.Map())
		if sum := got["hoodie.table.checksum"]; (sum == got.Checksum()) != valid || strings.Contains(sum, stored) {
			t.Errorf("%s becomes %q", stored, got)
		}
	}
}

// FuzzInstant plants a value in every string and key that holds "zq". No allowed word does.
func FuzzInstant(f *testing.F) {
	f.Add(jsonCommit)
	f.Add(`{"extraMetadata":{"schema":"{\"type\":\"zq\"}",` +
		`"latest_schema":"{\"name\":\"zq\"}"},"path":["zq/zq",{"zq":"\u00e9"}],"metrics":{"zq":1}}`)
	b := bundler()
	f.Fuzz(func(t *testing.T, text string) {
		var out bytes.Buffer
		if b.Instant(&out, ".hoodie/1.commit", []byte(strings.ReplaceAll(text, "zq", "zq planted!"))) != nil ||
			!strings.HasPrefix(out.String(), "{") {
			return
		}
		if !json.Valid(out.Bytes()) || strings.Contains(out.String(), "planted!") {
			t.Errorf("%s", &out)
		}
	})
}
