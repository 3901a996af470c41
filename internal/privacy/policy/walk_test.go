package policy

import (
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/engine/restclient"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/reporter/report"
)

// unclassified returns the places in a type that can hold a string of which masking knows nothing.
func unclassified(t reflect.Type, place, tag string, seen map[reflect.Type]bool) (places []string) {
	switch t.Kind() {
	case reflect.String:
		if t != textType && !t.Implements(valueType) && stringRules[tag] == nil {
			return []string{place}
		}
	case reflect.Interface:
		if t != reflect.TypeFor[error]() { // whose text leaves only through safe.ErrorText
			return []string{place}
		}
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return unclassified(t.Elem(), place, tag, seen)
	case reflect.Map:
		if tag != evidenceTag && (mapRules[tag] == nil || !t.ConvertibleTo(configType)) {
			keyTag, valueTag, _ := strings.Cut(tag, ",")
			return append(unclassified(t.Key(), place+" (keys)", keyTag, seen), unclassified(t.Elem(), place, valueTag, seen)...)
		}
	case reflect.Struct:
		if seen[t] {
			return nil
		}
		seen[t] = true
		for f := range t.Fields() {
			if f.IsExported() || f.Anonymous {
				places = append(places, unclassified(f.Type, t.String()+"."+f.Name, f.Tag.Get("privacy"), seen)...)
			}
			if f.Anonymous && !f.IsExported() { // JSON has its fields, and reflection cannot set them
				places = append(places, t.String()+"."+f.Name)
			}
		}
	}
	return places
}

func TestEveryStringIsClassified(t *testing.T) {
	seen := map[reflect.Type]bool{}
	for _, root := range []any{
		report.Report{}, facts.Table{}, facts.Carried{}, facts.PluginRecord{}, facts.NoTable{}, storage.Error{}, restclient.StatusError{},
	} {
		for _, place := range unclassified(reflect.TypeOf(root), "", "", seen) {
			t.Errorf("%s is not classified: make it a safe.Text, or give it a privacy tag from internal/privacy/policy/walk.go", place)
		}
	}
}

type badlyTagged struct {
	Declared   safe.Text
	Tagged     []string `privacy:"column"`
	Forgotten  *string
	Misspelt   string            `privacy:"colum"`
	HalfTagged map[string]string `privacy:"partition"`
	NotSealed  string            `privacy:"text"`
	Evidence   map[string]any    `privacy:"evidence"`
}

func TestAStringThatIsNotClassifiedIsFoundAndNeverPosted(t *testing.T) {
	want := []string{"policy.badlyTagged.Forgotten", "policy.badlyTagged.Misspelt", "policy.badlyTagged.HalfTagged"}
	if diff := cmp.Diff(want, unclassified(reflect.TypeFor[badlyTagged](), "", "", map[reflect.Type]bool{})); diff != "" {
		t.Error(diff)
	}

	const mail = "ann@example.org"
	with := func(text, partition, column string) *badlyTagged {
		return &badlyTagged{
			Tagged: []string{column}, Forgotten: &text, Misspelt: text, HalfTagged: map[string]string{partition: text}, NotSealed: text,
			Evidence: map[string]any{"to": text, "count": 3},
		}
	}
	raw, m := with(mail, "Oslo", "ssn"), posting()
	raw.Declared = safe.Sprintf("mail %s", mail)
	raw.Evidence["rows"] = []map[safe.Text]any{{"kind": facts.FailureSchema, "columns": []safe.Text{safe.Column("ssn")}, "to": []string{mail}}}

	hidden := m.undeclared(mail)
	posted := with(hidden, m.partition("Oslo"), m.column("ssn"))
	posted.Declared = safe.AlreadyMasked("mail " + hidden)
	posted.Evidence["rows"] = []map[string]any{{"kind": "schema", "columns": []string{m.column("ssn")}, "to": []string{hidden}}}
	if diff := cmp.Diff(posted, classified(m, raw)); diff != "" || outline(hidden) != "text#" {
		t.Errorf("with %s for the address:\n%s", hidden, diff)
	}
	if got := classified(owners(), raw); *got.Forgotten != mail || got.Declared != "mail "+mail {
		t.Errorf("the owner sees %+v", got)
	}
}
