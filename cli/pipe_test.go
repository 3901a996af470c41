//go:build unix

package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"hudidoctor/cli"
	"hudidoctor/internal/testutil/fixture"
)

// The report runs in a child, since only a write to the real stdout raises SIGPIPE.
func TestAClosedPipeKeepsTheFilesAndTheExitCode(t *testing.T) {
	const tableVariable, outVariable = "PIPE_TEST_TABLE", "PIPE_TEST_OUT"
	if table := os.Getenv(tableVariable); table != "" {
		code := runOnStdout(t, "report", table, "--out", os.Getenv(outVariable), "--timeout", "1ns", "--fail-on", "critical")
		_ = os.RemoveAll(os.Getenv("XDG_STATE_HOME"))
		os.Exit(code)
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	out, child := t.TempDir(), exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env, child.Stdout = append(os.Environ(), tableVariable+"="+fixture.Table(t, "cow_v6"), outVariable+"="+out), writer
	err = child.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 4 {
		t.Errorf("got %v, want exit code 4", err)
	}
	newestMatch(t, out, "*.json")
}

func runOnStdout(t *testing.T, args ...string) (code int) {
	var coded interface{ ExitCode() int }
	if errors.As(cli.Run(t.Context(), args, os.Stdout, os.Stderr), &coded) {
		return coded.ExitCode()
	}
	return 0
}
