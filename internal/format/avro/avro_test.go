package avro

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

// Every name and value that no rule allows has "zq" in it.
const planSchema = `{"type":"record","name":"Plan","namespace":"org.hudi","doc":"zq","aliases":["zq"],"fields":[
	{"name":"stats","type":["null",{"type":"map","values":{"type":"array","items":{"type":"record","name":"zqStat","fields":[
		{"name":"path","type":{"type":"string","avro.java.string":"String"},"doc":"zq","default":"zq"},
		{"name":"zqMin","type":["null","long","bytes"],"default":null},
		{"name":"size","type":"long"},{"name":"ratio","type":"double"}]}}}],"default":null},
	{"name":"zqKind","type":{"type":"enum","name":"zqKinds","symbols":["zqA","zqB"]}},
	{"name":"zqSum","type":{"type":"fixed","name":"zqFixed","size":2}},
	{"name":"zqMore","type":{"type":"map","values":"zqStat"}},
	{"name":"comment","type":"string"},{"name":"eventTime","type":["long","null"]},{"name":"label","type":"string"},
	{"name":"blob","type":"bytes"},{"name":"options","type":{"type":"map","values":"string"}},
	{"name":"extras","type":{"type":"map","values":"string"}},{"name":"done","type":"boolean"}]}`

type object = map[string]any

func container(t testing.TB, options ...ocf.WriterOpt) []byte {
	t.Helper()
	stat := object{"path": "a", "zqMin": int64(4711), "size": int64(7), "ratio": 0.5}
	var out bytes.Buffer
	w, err := ocf.NewWriter(&out, avro.MustParse(planSchema),
		append(options, ocf.WithSchema(planSchema), ocf.WithMetadata(map[string][]byte{"zq": []byte("zq")}))...)
	if err == nil {
		err = errors.Join(w.Encode(object{
			"stats": object{"p": []any{stat, stat}}, "zqKind": "zqB", "zqSum": []byte("zq"), "zqMore": object{"zq": stat},
			"comment": "zq", "eventTime": int64(4711), "label": "zq", "blob": []byte("zq"), "options": object{"zq": "zq"},
			"extras": object{"kept": "b", "zq": "zq"}, "done": true,
		}), w.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func rewriter() *Rewriter {
	return &Rewriter{KeepType: func(name string) bool { return name == "org.hudi.Plan" }, Rules: Rules{
		"stats": {Key: strings.ToUpper}, "path": {Text: strings.ToUpper}, "size": {}, "ratio": {}, "done": {},
		"comment": {Blank: true}, "eventTime": {Blank: true}, "label": {}, "blob": {}, "options": {},
		"extras": {Entries: func(all map[string]string) map[string]string { return map[string]string{"kept": all["kept"]} }},
	}}
}

func TestRewriterKeepsOnlyWhatItsRulesAllow(t *testing.T) {
	stat := object{"path": "A", "withheld1": nil, "size": int64(7), "ratio": 0.5}
	want := object{
		"stats": object{"P": []any{stat, stat}}, "withheld1": nil, "withheld2": nil, "withheld3": nil, "comment": "", "eventTime": nil,
		"label": "", "withheld7": nil, "options": object{}, "extras": object{"kept": "b"}, "done": true,
	}
	for _, data := range [][]byte{container(t), container(t, ocf.WithCodec(ocf.DeflateCodec(flate.BestSpeed)))} {
		var out bytes.Buffer
		if err := rewriter().Container(&out, data); err != nil {
			t.Fatal(err)
		}
		if text := out.String(); strings.Contains(text, "zq") || !strings.Contains(text, `"org.hudi.Plan"`) ||
			!strings.Contains(text, `"avro.java.string":"String"`) {
			t.Errorf("%q", text)
		}
		var got any
		r, err := ocf.NewReader(&out)
		if err == nil {
			err = r.Decode(&got)
		}
		if diff := cmp.Diff(any(want), got); err != nil || diff != "" {
			t.Errorf("%v (-want +got)\n%s", err, diff)
		}
	}
}

type finished struct {
	Done bool `avro:"done"`
}

// walkPlan sums up a plan as a reader that wants only some of its fields would.
func walkPlan(data []byte) (text string, total int64, err error) {
	w, root, err := WalkContainer(data)
	if err != nil {
		return "", 0, err
	}
	w.Record(root, func(name string, t *Type) {
		if name != "stats" {
			total += w.Number(t)
			return
		}
		w.Each(t, func(key string, t *Type) {
			w.Each(t, func(_ string, t *Type) {
				w.Record(t, func(_ string, t *Type) { text += w.Text(t) })
				text += key
			})
		})
	})
	return text, total, w.Err()
}

func TestWalkerReadsWhatItIsAskedForAndSkipsTheRest(t *testing.T) {
	if text, total, err := walkPlan(container(t)); err != nil || text != "apap" || total != 4711+1 {
		t.Errorf("%v: text %q, total %d", err, text, total)
	}
	for name, data := range hostile() {
		if _, _, err := walkPlan(data); err == nil {
			t.Errorf("%s was walked", name)
		}
	}
}

// framed is a container of one block, whatever that holds.
func framed(schema, codec string, block []byte) []byte {
	data := binary.AppendVarint([]byte(magic), 2)
	for _, text := range []string{"avro.schema", schema, "avro.codec", codec} {
		data = appendString(data, text)
	}
	data = binary.AppendVarint(append(append(data, 0), syncMarker...), 1)
	return append(appendString(data, string(block)), syncMarker...)
}

func hostile() map[string][]byte {
	record := func(fieldType string) string {
		return `{"type":"record","name":"R","fields":[{"name":"stats","type":` + fieldType + `}]}`
	}
	var bomb bytes.Buffer
	w, _ := flate.NewWriter(&bomb, flate.BestSpeed)
	_, _ = w.Write(make([]byte, 4<<20))
	w.Close()
	huge := binary.AppendVarint(nil, 1<<50)
	return map[string][]byte{
		"a count of nulls that lies": framed(record(`{"type":"array","items":"null"}`), "null", huge),
		"a length that lies":         framed(record(`"string"`), "null", huge),
		"a branch out of range":      framed(record(`["null","int"]`), "null", []byte{4}),
		"a record that holds itself": framed(record(`"R"`), "null", []byte{0}),
		"deep nesting":               framed(record(`["null","R"]`), "null", append(bytes.Repeat([]byte{2}, 5000), 0)),
		"a bomb":                     framed(record(`"int"`), "deflate", bomb.Bytes()),
		"an unknown codec":           framed(record(`"int"`), "zq", []byte{0}),
		"an unknown type":            framed(record(`"zq"`), "null", []byte{0}),
	}
}

func TestDamageIsAnErrorThatQuotesNothing(t *testing.T) {
	cases, whole := hostile(), container(t)
	cases["another sync marker"] = append(slices.Clone(whole[:len(whole)-1]), ^whole[len(whole)-1])
	r := rewriter()
	for name, data := range cases {
		if err := r.Container(io.Discard, data); err == nil || strings.Contains(err.Error(), "zq") {
			t.Errorf("%s: %v", name, err)
		}
	}
	for length := range len(whole) {
		if r.Container(io.Discard, whole[:length]) == nil || Decode(whole[:length], new(finished)) == nil {
			t.Errorf("the first %d of %d bytes pass", length, len(whole))
		}
	}
}

func TestDeepDataIsRefusedByName(t *testing.T) {
	const list = `{"type":"record","name":"n","fields":[{"name":"next","type":["null","n"]}]}`
	for links, want := range map[int]error{50: nil, 1 << 20: errTooDeep} {
		data := framed(list, "null", append(bytes.Repeat([]byte{2}, links), 0))
		if err := rewriter().Container(io.Discard, data); !errors.Is(err, want) {
			t.Errorf("%d links: %v", links, err)
		}
		if err := Decode(data, new(finished)); (err == nil) != (want == nil) {
			t.Errorf("decoding %d links: %v", links, err)
		}
	}
}

func FuzzContainer(f *testing.F) {
	f.Add(container(f))
	for _, data := range hostile() {
		f.Add(data)
	}
	r := rewriter()
	r.Rules["stats"], r.Rules["path"], r.Rules["extras"] = &Rule{Key: func(string) string { return "" }}, &Rule{}, &Rule{}
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = Decode(data, new(finished))
		_, _, _ = walkPlan(data)
		var once, twice bytes.Buffer
		if r.Container(&once, data) != nil {
			return
		}
		schema, _, _ := split(once.Bytes())
		if err := r.Container(&twice, once.Bytes()); err != nil || !bytes.Equal(once.Bytes(), twice.Bytes()) ||
			bytes.Contains(schema, []byte("zq")) {
			t.Errorf("%v: %q is rewritten as %q", err, &once, &twice)
		}
	})
}
