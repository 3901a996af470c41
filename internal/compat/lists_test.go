package compat

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hudidoctor/cli"
	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/checks"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/testutil/fixture"
)

var update = flag.Bool("update", false, "add what is new to the recorded lists")

var firstRelease = filepath.Join("testdata", "0.1.0")

// onlyGrows compares what the program has now with a recorded list.
func onlyGrows(t *testing.T, list string, now []string) {
	t.Helper()
	path := filepath.Join("testdata", list)
	data, err := os.ReadFile(path)
	if err != nil && !*update {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range recorded {
		if !slices.Contains(now, line) {
			t.Errorf("%s promises what is gone: %s", list, line)
		}
	}
	if *update {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(recorded, now))))
		must(t, os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644))
		return
	}
	for _, line := range now {
		if !slices.Contains(recorded, line) {
			t.Errorf("%s lacks %s: if it can be kept for good, run go test ./internal/compat -update", list, line)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, args ...string) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	must(t, cli.Run(t.Context(), args, &stdout, &stderr))
	return stdout.Bytes()
}

func TestCommandsFlagsAndExitCodes(t *testing.T) {
	var now []string
	_, commands, _ := strings.Cut(string(run(t, "--help")), "Commands:\n")
	commands, _, _ = strings.Cut(commands, "\n\n")
	for _, command := range regexp.MustCompile(`(?m)^  (\w+)`).FindAllStringSubmatch(commands, -1) {
		help := string(run(t, command[1], "--help"))
		for _, m := range regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`).FindAllStringSubmatch(help, -1) {
			value := ""
			if m[3] != "" {
				value = " VALUE"
			}
			now = append(now, command[1]+" "+m[2]+value)
			if m[1] != "" {
				now = append(now, command[1]+" "+m[1]+value)
			}
		}
		for _, m := range regexp.MustCompile(`(?m)^  (\d)  `).FindAllStringSubmatch(help, -1) {
			now = append(now, command[1]+" exits with "+m[1])
		}
	}
	onlyGrows(t, "commands.txt", now)
}

func TestSettings(t *testing.T) {
	now := jobfile.Keys()
	for _, d := range settings.Definitions {
		now = append(now, settings.Prefix+d.Name)
	}
	for _, check := range checks.All {
		now = append(now, "check "+check.ID)
		for _, threshold := range check.Thresholds {
			now = append(now, settings.Prefix+settings.Threshold(check.ID+"."+threshold.Name))
		}
	}
	onlyGrows(t, "settings.txt", now)
}

func TestReportKeys(t *testing.T) {
	type record struct {
		Properties map[string]any
		Defs       map[string]record `json:"$defs"`
	}
	var schema record
	data, err := os.ReadFile(fixture.Root("docs", "report.schema.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &schema))
	schema.Defs["Report"] = schema
	var now []string
	for name, def := range schema.Defs {
		for key := range def.Properties {
			now = append(now, fmt.Sprint(name, ".", key))
		}
	}
	onlyGrows(t, "report-keys.txt", now)
}
