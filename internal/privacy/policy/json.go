package policy

import (
	"encoding/json"
	"io"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/hudi"
)

const jsonChunk = 8 << 10

// jsonRewriter applies to JSON the rules that an avro.Rewriter applies to Avro. It writes as it goes, since a commit can
// take a hundred megabytes. A field that is not allowed, or is to be blank, is left out.
type jsonRewriter struct {
	rules avro.Rules
	w     io.Writer
	out   []byte
	err   error
}

func rewriteJSON(w io.Writer, data []byte, rules avro.Rules) error {
	if err := hudi.CheckJSON(data); err != nil {
		return err
	}
	j := jsonRewriter{rules: rules, w: w, out: make([]byte, 0, min(len(data), jsonChunk+jsonChunk/8))}
	j.value(gjson.Parse(unsafe.String(unsafe.SliceData(data), len(data))), &avro.Rule{}, false)
	j.flush()
	return j.err
}

func (j *jsonRewriter) flush() {
	if j.err == nil {
		_, j.err = j.w.Write(j.out)
	}
	j.out = j.out[:0]
}

// value takes an object for a map if isMap is set, and otherwise for a record.
func (j *jsonRewriter) value(v gjson.Result, rule *avro.Rule, isMap bool) {
	switch {
	case v.Type == gjson.String && rule.Text != nil:
		j.text(rule.Text(v.Str))
	case v.Type == gjson.String:
		j.text("")
	case v.Type != gjson.JSON:
		j.out = append(j.out, v.Raw...)
	case v.IsArray():
		j.members(v, "[]", func(_, item gjson.Result) {
			j.comma()
			j.value(item, rule, false)
		})
	case rule.Entries != nil:
		j.entries(v, rule)
	case isMap:
		j.members(v, "{}", func(key, item gjson.Result) {
			j.key(rule.Key(key.Str))
			j.value(item, rule, false)
		})
	default:
		j.members(v, "{}", func(key, item gjson.Result) {
			if own := j.rules[key.Str]; own != nil && !own.Blank {
				j.key(key.Str)
				j.value(item, own, own.Key != nil)
			}
		})
	}
}

func (j *jsonRewriter) members(v gjson.Result, brackets string, each func(key, item gjson.Result)) {
	j.out = append(j.out, brackets[0])
	v.ForEach(func(key, item gjson.Result) bool {
		each(key, item)
		return j.err == nil
	})
	j.out = append(j.out, brackets[1])
}

// comma goes before every member but the first. The output is flushed only here, so its last byte is always at hand.
func (j *jsonRewriter) comma() {
	if last := j.out[len(j.out)-1]; last == '{' || last == '[' {
		return
	}
	if len(j.out) >= jsonChunk {
		j.flush()
	}
	j.out = append(j.out, ',')
}

func (j *jsonRewriter) key(name string) {
	j.comma()
	j.text(name)
	j.out = append(j.out, ':')
}

func (j *jsonRewriter) text(s string) {
	if strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		j.encode(s)
		return
	}
	j.out = append(append(append(j.out, '"'), s...), '"')
}

func (j *jsonRewriter) encode(v any) {
	encoded, _ := json.Marshal(v) // strings always encode
	j.out = append(j.out, encoded...)
}

func (j *jsonRewriter) entries(v gjson.Result, rule *avro.Rule) {
	entries := map[string]string{}
	for key, item := range v.ForEach {
		entries[key.Str] = item.String()
	}
	entries = rule.Entries(entries)
	if len(entries) == 0 {
		j.out = append(j.out, "{}"...)
		return
	}
	j.encode(entries)
}
