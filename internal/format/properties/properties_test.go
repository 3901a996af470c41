package properties

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

func latin1(s string) (data []byte) {
	for _, r := range s {
		data = append(data, byte(r))
	}
	return data
}

func TestAgreesWithJava(t *testing.T) {
	recorded, err := os.ReadFile("testdata/java.jsonl")
	if err != nil || len(recorded) == 0 {
		t.Fatal("no recorded results", err)
	}
	for line := range bytes.Lines(recorded) {
		var java struct {
			Input, Stored string
			Entries       map[string]string // nil if Java threw
		}
		if err := json.Unmarshal(line, &java); err != nil {
			t.Fatal(err)
		}
		file, err := ParseStored(latin1(java.Input))
		if (err != nil) != (java.Entries == nil) {
			t.Errorf("%q: error %v, but Java gives %q", java.Input, err, java.Entries)
		}
		if err != nil {
			continue
		}
		if !maps.Equal(file.Map(), java.Entries) {
			t.Errorf("%q: got %q, Java gives %q", java.Input, file.Map(), java.Entries)
		}
		ours := string(Format(nil, java.Entries))
		if !slices.Equal(slices.Sorted(strings.Lines(ours)), slices.Sorted(strings.Lines(java.Stored))) {
			t.Errorf("formatted %q, Java stores %q", ours, java.Stored)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const text = "#first\n\nname=café \nfields=a,\\\n  b\n!last\ntype=x"
	want := &File{
		Entries:  []Entry{{"name", "café ", 3}, {"fields", "a,b", 4}, {"type", "x", 7}},
		Comments: []string{"first", "last"},
	}
	wide := func(order binary.ByteOrder) []byte {
		data, _ := binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+text)))
		return data
	}
	for name, data := range map[string][]byte{
		"UTF-8":    []byte(text),
		"BOM":      []byte("\ufeff" + text),
		"CRLF":     []byte(strings.ReplaceAll(text, "\n", "\r\n")),
		"CR":       []byte(strings.ReplaceAll(text, "\n", "\r")),
		"UTF-16LE": wide(binary.LittleEndian),
		"UTF-16BE": wide(binary.BigEndian),
	} {
		got, err := Parse(data)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestLatin1IsReadOnlyWhereJavaReadsIt(t *testing.T) {
	data := latin1("# für\na=b\nname=café")
	if _, err := Parse(data); err == nil || !strings.HasPrefix(err.Error(), "line 3: it is not UTF-8") {
		t.Errorf("a person's file gave %v", err)
	}
	for _, stored := range [][]byte{data, []byte("\ufeffname=café")} {
		if file, err := ParseStored(stored); err != nil || file.Map()["name"] != "café" {
			t.Errorf("%q gave %v, %v", stored, file, err)
		}
	}
}

func TestErrorNamesTheLineAndNotItsContent(t *testing.T) {
	_, err := Parse([]byte("a=b\npath=C:\\users\\secret"))
	if err == nil || !strings.HasPrefix(err.Error(), "line 2:") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a=b\\\r\n c", "#x\n\\ k\\u0041:\\ v", "\xff\xfea\x00", "\\"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse(data)
		if err != nil {
			return
		}
		again, err := Parse(Format(append(file.Comments, "two\nlines=x"), file.Map()))
		if err != nil || !maps.Equal(file.Map(), again.Map()) {
			t.Fatalf("%q came back as %v, %v", file.Map(), again, err)
		}
	})
}
