package manual

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/testutil/fixture"
)

var update = flag.Bool("update", false, "write the generated files under docs/")

func TestGeneratedDocsAreCurrent(t *testing.T) {
	var checksPage bytes.Buffer
	if err := Checks(&checksPage, checks.All, "markdown"); err != nil {
		t.Fatal(err)
	}
	pages := map[string][]byte{"checks.md": checksPage.Bytes(), "settings.md": []byte(Settings()), "report.schema.json": reportSchema(t)}
	pages["failures.md"] = []byte(Failures())
	pages["option-rules.md"] = []byte(OptionRules(checks.All))
	for name, want := range pages {
		path := fixture.Root("docs", name)
		if *update {
			if err := os.WriteFile(path, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		got, err := os.ReadFile(path)
		if err != nil || !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
			t.Errorf("docs/%s is out of date: run go test ./cli/internal/manual -update", name)
		}
	}
}
