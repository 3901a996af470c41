package avro

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"sync"

	"hudidoctor/internal/format/cursor"
)

// Rule says what is kept of one field. It reaches through unions, arrays and maps. Numbers and booleans are kept, and
// the fields of a record have rules of their own.
type Rule struct {
	Text    func(string) string                       // rewrites each string; without it they become empty
	Key     func(string) string                       // rewrites each key of a map; without it or Entries a map is emptied
	Entries func(map[string]string) map[string]string // rewrites a map of strings as a whole
	Blank   bool                                      // the field becomes null, or else zero
}

// Rules is an allow-list of fields by name.
type Rules map[string]*Rule

// Rewriter encodes data again with only what its rules allow. Of a schema it keeps the structure and the allowed
// names: no docs, aliases, defaults or properties. It is safe for concurrent use.
type Rewriter struct {
	Rules    Rules
	KeepType func(fullName string) bool // whether a record type may keep its name

	mu    sync.Mutex
	plans map[string]*Plan
}

// Plan rewrites the datums of one schema.
type Plan struct {
	Schema string // of the rewritten datums
	root   *node
}

// Plan returns the plan for a record schema.
func (r *Rewriter) Plan(schema []byte) (*Plan, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p := r.plans[string(schema)]; p != nil {
		return p, nil
	}
	var parsed any
	if len(schema) > maxSchemaBytes || json.Unmarshal(schema, &parsed) != nil {
		return nil, errSchema
	}
	root := (&layoutParser{r.Rules, map[string]*node{}}).parse(parsed, "")
	if root == nil || root.kind != kindRecord {
		return nil, errSchema
	}
	text, err := json.Marshal(root.spell(map[*node]string{}, r.KeepType))
	if err != nil {
		return nil, errSchema
	}
	if r.plans == nil || len(r.plans) >= maxCachedSchemas {
		r.plans = map[string]*Plan{}
	}
	p := &Plan{string(text), root}
	r.plans[string(schema)] = p
	return p, nil
}

const syncMarker = "hudi-doctor sync"

// Container writes a container that holds the first record of the given one.
func (r *Rewriter) Container(w io.Writer, data []byte) error {
	schema, block, err := split(data)
	if err != nil {
		return err
	}
	plan, err := r.Plan(schema)
	if err != nil {
		return err
	}
	datum, err := plan.Datum(block)
	if err != nil {
		return err
	}
	head := binary.AppendVarint([]byte(magic), 1)
	head = appendString(appendString(head, "avro.schema"), plan.Schema)
	head = binary.AppendVarint(append(append(head, 0), syncMarker...), 1)
	for _, part := range [][]byte{binary.AppendVarint(head, int64(len(datum))), datum, []byte(syncMarker)} {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func appendString(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

const (
	maxDepth = 200
	// Nulls and empty records take no bytes, so only a budget of values stops a false count.
	valuesPerByte = 16
)

// Datum rewrites the datum that data starts with.
func (p *Plan) Datum(data []byte) ([]byte, error) {
	t := transcoder{Bytes: cursor.Bytes{Rest: data}, out: make([]byte, 0, len(data)), budget: valuesPerByte*len(data) + 1024}
	t.copy(p.root, &Rule{}, 0)
	if t.deep {
		return nil, errTooDeep
	} else if t.Short {
		return nil, errUndecoded
	}
	return t.out, nil
}

type transcoder struct {
	cursor.Bytes
	out    []byte
	budget int
	deep   bool
}

func (t *transcoder) enter(depth int) bool {
	t.deep = t.deep || depth > maxDepth
	t.budget--
	if t.budget < 0 || t.deep {
		t.Fail()
	}
	return !t.Short
}

func (t *transcoder) text() string { return string(t.Take(t.Varint())) }

func (t *transcoder) number(n int64) { t.out = binary.AppendVarint(t.out, n) }

// branch reads which of a union's types follows.
func (t *transcoder) branch(n *node) int64 {
	i := t.Varint()
	if i < 0 || i >= int64(len(n.inner)) {
		t.Fail()
		return 0
	}
	return i
}

// widths are those of the types that have one.
var widths = [kindUnion]int64{kindBoolean: 1, kindFloat: 4, kindDouble: 8}

func (t *transcoder) copy(n *node, rule *Rule, depth int) {
	if !t.enter(depth) {
		return
	}
	switch n.kind {
	case kindInt, kindLong:
		t.number(t.Varint())
	case kindString:
		if text := t.text(); rule.Text != nil {
			t.out = appendString(t.out, rule.Text(text))
		} else {
			t.number(0)
		}
	case kindUnion:
		i := t.branch(n)
		t.number(i)
		t.copy(n.inner[i], rule, depth+1)
	case kindRecord:
		for _, f := range n.fields {
			if f.rule != nil && !f.rule.Blank {
				t.copy(f.node, f.rule, depth+1)
				continue
			}
			t.skip(f.node, depth+1)
			if f.rule != nil {
				t.blank(f.node)
			}
		}
	case kindArray, kindMap:
		t.copyItems(n, rule, depth)
		t.number(0)
	default:
		t.out = append(t.out, t.Take(widths[n.kind])...)
	}
}

func (t *transcoder) copyItems(n *node, rule *Rule, depth int) {
	switch {
	case n.kind == kindArray, rule.Key != nil:
		for count := t.AvroCount(); count > 0; count = t.AvroCount() {
			for t.number(count); count > 0 && !t.Short; count-- {
				if n.kind == kindMap {
					t.out = appendString(t.out, rule.Key(t.text()))
				}
				t.copy(n.inner[0], rule, depth+1)
			}
		}
	case rule.Entries != nil && n.inner[0].kind == kindString:
		entries := map[string]string{}
		for count := t.AvroCount(); count > 0; count = t.AvroCount() {
			for ; count > 0 && !t.Short; count-- {
				key := t.text()
				entries[key] = t.text()
			}
		}
		entries = rule.Entries(entries)
		if len(entries) > 0 {
			t.number(int64(len(entries)))
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			t.out = appendString(appendString(t.out, key), entries[key])
		}
	default:
		t.skip(n, depth)
	}
}

func (t *transcoder) skip(n *node, depth int) {
	if !t.enter(depth) {
		return
	}
	switch n.kind {
	case kindInt, kindLong, kindEnum:
		t.Varint()
	case kindString, kindBytes:
		t.Take(t.Varint())
	case kindFixed:
		t.Take(n.size)
	case kindUnion:
		t.skip(n.inner[t.branch(n)], depth+1)
	case kindRecord:
		for _, f := range n.fields {
			t.skip(f.node, depth+1)
		}
	case kindArray, kindMap:
		for count := t.AvroCount(); count > 0; count = t.AvroCount() {
			for ; count > 0 && !t.Short; count-- {
				if n.kind == kindMap {
					t.Take(t.Varint())
				}
				t.skip(n.inner[0], depth+1)
			}
		}
	default:
		t.Take(widths[n.kind])
	}
}

// blank writes the null or the zero of a type that holds no record.
func (t *transcoder) blank(n *node) {
	switch n.kind {
	case kindUnion:
		i := max(0, slices.IndexFunc(n.inner, func(branch *node) bool { return branch.kind == kindNull }))
		t.number(int64(i))
		t.blank(n.inner[i])
	case kindNull, kindFloat, kindDouble:
		t.out = append(t.out, make([]byte, widths[n.kind])...)
	default:
		t.number(0)
	}
}
