package policy

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const savedReport = `{"report_version":1,"name":"../trips","status":"warning","table":{"name":"zq","base_path":"/zq"},
	"findings":[{"id":"small-files","subject":"zq","summary":"zq has small files","evidence":{"partition":"zq"}}],
	"data_info":{"live":{"base_files":7},"partitions":[{"name":"zq"}]},"meta_info":{"configs":{"hoodie_config":{"hoodie.table.name":"zq"}}}}`

func TestLoadReadsUTF16AndByteOrderMarks(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(savedReport)
	for _, text := range []string{savedReport, "\ufeff" + savedReport, wide} {
		r, err := Load(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if own := r.Data(); own.Table.Name != "zq" || strings.Contains(own.Name, "/") {
			t.Errorf("the table is %q, and the report's name %q", own.Table.Name, own.Name)
		}
		posted, _ := json.Marshal(r.Posted())
		if strings.Contains(string(posted), "zq") || r.Posted().DataInfo.Live.BaseFiles != 7 || r.Posted().Findings[0].ID != "small-files" {
			t.Errorf("posted as %s", posted)
		}
	}
}

func TestLoadSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"": "not a JSON report", "{}": "not a JSON report", savedReport[:40]: "not a JSON report",
		`{"report_version":2}`: "upgrade", `{"report_version":1,"findings":3}`: "findings is not a",
	} {
		if _, err := Load(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestMaskingReachesEveryStringAndSharesNothing(t *testing.T) {
	type inner struct{ Text string }
	raw := struct {
		Pointer *inner
		List    []inner
		Pair    [1]string
		Any     map[string]any
	}{&inner{"a"}, []inner{{"a"}}, [1]string{"a"}, map[string]any{"a": []any{&inner{"a"}, "a", 1}}}
	before, _ := json.Marshal(raw)
	got, _ := json.Marshal(classified(posting(), &raw))
	after, _ := json.Marshal(raw)
	if outline(string(got)) != strings.ReplaceAll(string(before), `"a"`, `"text#"`) || string(after) != string(before) {
		t.Errorf("%s gives %s, and becomes %s", before, got, after)
	}
}
