//go:build integration

package integration

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"hudidoctor/internal/testutil/fixture"
)

// sparkSession is a running scripts/remedies/session.py.
type sparkSession struct {
	release  string
	requests *json.Encoder
	answers  *json.Decoder
	keys     map[string]bool   // the options that the release knows
	loaded   map[string]string // tables to copy, by their writer's options
	scratch  string
}

// request is a method of the script's Session, under "do", and its arguments.
type request map[string]any

// startSession runs Spark with a release of Hudi until the test ends. Each of conf is "key=value".
func startSession(t *testing.T, release string, conf ...string) *sparkSession {
	t.Helper()
	arguments := []string{
		fixture.Root("scripts", "remedies", "session.py"), fixture.HudiJar(t, "hudi-spark3.5-bundle_2.12", release), t.TempDir(),
	}
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), fixture.Tool(t, "python"), append(arguments, conf...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), append(os.Environ(), "SPARK_HOME="+fixture.Tool(t, "spark")), os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	s := &sparkSession{release, json.NewEncoder(in), json.NewDecoder(out), map[string]bool{}, map[string]string{}, t.TempDir()}
	t.Cleanup(func() {
		_ = in.Close() // which ends the session, and the JVM with it
		if err := cmd.Wait(); err != nil {
			t.Errorf("Spark: %v", err)
		}
	})
	for _, row := range s.must(t, request{"do": "option_keys"}) {
		s.keys[row["key"].(string)] = true
	}
	return s
}

// causes matches the lines of a stack trace that are not frames, and the first frame after each.
var causes = regexp.MustCompile(`(?m)^[^\t\n].{0,400}(\n\tat .*)?`)

// try returns the rows that a request gives.
func (s *sparkSession) try(r request) ([]map[string]any, error) {
	var answer struct {
		Rows  []map[string]any `json:"rows"`
		Error string           `json:"error"`
	}
	if err := s.requests.Encode(r); err != nil {
		return nil, err
	}
	if err := s.answers.Decode(&answer); err != nil {
		return nil, err
	}
	if answer.Error != "" {
		return nil, errors.New(strings.Join(causes.FindAllString(answer.Error, 8), "\n"))
	}
	return answer.Rows, nil
}

func (s *sparkSession) must(t *testing.T, r request) []map[string]any {
	t.Helper()
	rows, err := s.try(r)
	if err != nil {
		t.Fatalf("%v %v: %v", r["do"], r["text"], err)
	}
	return rows
}
