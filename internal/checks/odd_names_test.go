//go:build unix

package checks_test

import (
	"bytes"
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/demo"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/render"
	"hudidoctor/reporter"
	"hudidoctor/reporter/report"
)

const oddName = "o'b $(touch made) `touch made`;\"<b>"

// oddTable is the demo's table with a stale lock, in a folder and under a name that mean something to SQL, Python, sh and HTML.
func oddTable(t *testing.T) (dir string, r *report.Report) {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir = filepath.Join(t.TempDir(), oddName)
	asOf, err := demo.Unpack(dir)
	must(err)
	properties, lock := filepath.Join(dir, ".hoodie", "hoodie.properties"), filepath.Join(dir, ".hoodie", "lock")
	data, err := os.ReadFile(properties)
	must(err)
	renamed := "hoodie.table.name=" + oddName + "\nhoodie.table.checksum=" + hudi.TableConfig{"hoodie.table.name": oddName}.Checksum() + "\n"
	data = regexp.MustCompile(`(?m)^hoodie\.table\.(name|checksum)=.*\n`).ReplaceAll(data, nil)
	must(os.WriteFile(properties, append(data, renamed...), 0o600))
	must(os.WriteFile(lock, nil, 0o600))
	must(os.Chtimes(lock, asOf, asOf))
	masked, err := reporter.Generate(t.Context(), reporter.Options{Table: dir, Settings: map[string]string{"save": "false"}})
	must(err)
	return dir, masked.Data()
}

func TestOddNamesStayTextInEveryFormat(t *testing.T) {
	dir, r := oddTable(t)
	commands := map[string][]string{}
	for _, f := range r.Findings {
		for _, step := range f.Remedy {
			commands[f.ID] = append(commands[f.ID], strings.Split(step.Command, "\n")...)
		}
	}
	moveLock := slices.DeleteFunc(commands["stale-lock"], func(line string) bool { return line == "" })
	want := slices.Concat(moveLock,
		[]string{`session._jsparkSession, "` + strings.ReplaceAll(dir, `"`, `\"`) + `", `, `client.rollback("` + r.Findings[0].Subject + `")`})

	var text, page, data bytes.Buffer
	for _, err := range []error{render.Text(&text, r, render.Style{}), render.HTML(&page, r), render.JSON(&data, r)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	var parsed report.Report
	if err := json.Unmarshal(data.Bytes(), &parsed); err != nil {
		t.Fatal(err)
	}
	var inJSON strings.Builder
	for _, f := range parsed.Findings {
		for _, step := range f.Remedy {
			inJSON.WriteString(step.Command + "\n")
		}
	}
	for format, output := range map[string]string{"text": text.String(), "HTML": html.UnescapeString(page.String()), "JSON": inJSON.String()} {
		for _, command := range want {
			if !strings.Contains(output, command) {
				t.Errorf("the %s lacks %s", format, command)
			}
		}
	}
	if strings.Contains(page.String(), `;"<b>`) {
		t.Error("the name is markup in the HTML")
	}

	sh := exec.CommandContext(t.Context(), "/bin/sh", "-ec", strings.Join(moveLock, "\n"))
	sh.Dir, sh.Env = t.TempDir(), []string{"PATH=/usr/bin:/bin"}
	if output, err := sh.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", sh, err, output)
	}
	made, _ := os.ReadDir(sh.Dir)
	if _, err := os.Stat(filepath.Join(dir, ".hoodie", "lock")); err == nil || len(made) > 0 {
		t.Errorf("%s must move the lock and do nothing else: %v, %v", sh, err, made)
	}
}
