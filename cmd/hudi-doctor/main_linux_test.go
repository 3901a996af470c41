package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/testutil/fixture"
)

const roleVariable = "HUDI_DOCTOR_TEST_ROLE"

var hoard [][]byte

// TestMain lets a test run this binary as the program, or as one that crashes.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		m.Run()
	case "main":
		main()
	case "panic":
		abortOnCrash()
		go panic("a bug")
		select {}
	case "out of memory":
		abortOnCrash()
		for range 64 {
			hoard = append(hoard, make([]byte, 64<<20))
		}
	}
}

// capped runs this binary with 400 MB for its data.
func capped(t *testing.T, role string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", append([]string{"-c", `ulimit -d 400000 && exec "$@"`, "sh", self}, args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{roleVariable + "=" + role, "HOME=" + cmd.Dir, "AWS_EC2_METADATA_DISABLED=true"}
	return cmd
}

func TestACrashDoesNotExitAsAUsageError(t *testing.T) {
	for _, role := range []string{"panic", "out of memory"} {
		output, err := capped(t, role).CombinedOutput()
		exit, failed := errors.AsType[*exec.ExitError](err)
		if !failed || exit.Sys().(syscall.WaitStatus).Signal() != syscall.SIGABRT {
			t.Errorf("%s: %v\n%.500s", role, err, output)
		}
	}
}

func TestACrashOfAContainersFirstProcess(t *testing.T) {
	cmd := capped(t, "panic")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWUSER}
	if err := cmd.Start(); err != nil {
		t.Skip("no namespace can be made here:", err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 128+int(syscall.SIGABRT) {
		t.Error(err)
	}
}

func TestAHugeCommitUnderACapIsNotChecked(t *testing.T) {
	for _, size := range []int64{250 << 20, 1 << 30} { // the first would be read without the cap
		table := fixture.Table(t, "mor_v6")
		commits, _ := filepath.Glob(filepath.Join(table, ".hoodie", "*.deltacommit"))
		if err := os.Truncate(slices.Max(commits), size); err != nil {
			t.Fatal(err)
		}
		output, err := capped(t, "main", "report", table, "--format", "json", "--as-of", "2000-01-01T00:00:00Z").Output()
		if err != nil {
			t.Fatal(err)
		}
		status, problems := gjson.GetBytes(output, "status").Str, gjson.GetBytes(output, "collection.problems").Raw
		if status != "incomplete" || !strings.Contains(problems, "GOMEMLIMIT") {
			t.Errorf("%d bytes: the status is %q, with the problems %s", size, status, problems)
		}
	}
}

func TestALargeCommitIsStreamed(t *testing.T) {
	table := fixture.Table(t, "mor_v6")
	commits, _ := filepath.Glob(filepath.Join(table, ".hoodie", "*.deltacommit"))
	commit := slices.Max(commits)
	text, readErr := os.ReadFile(commit)
	info, err := os.Stat(commit)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	figures := func(text string, path string) string {
		if err := errors.Join(os.WriteFile(commit, []byte(text), 0o600), os.Chtimes(commit, info.ModTime(), info.ModTime())); err != nil {
			t.Fatal(err)
		}
		cmd := capped(t, "main", "report", table, "--no-save", "--format", "json", "--as-of", "2000-01-01T00:00:00Z")
		cmd.Env = append(cmd.Env, "GOMEMLIMIT=60MiB") // so that no more than 20 MiB is held
		output, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return gjson.GetBytes(output, path).Raw
	}
	const same = "[complete,findings,meta_info.totals,meta_info.commits,data_info.live]"
	large := "{" + strings.Repeat(`"unknown":"`+strings.Repeat("x", 1<<20)+`",`, 21) + string(text[1:])
	if got, want := figures(large, same), figures(string(text), same); got != want || !gjson.Get(got, "0").Bool() {
		t.Errorf("got %.300s\nwant %.300s", got, want)
	}
	if found := figures(large[:len(large)-100], "collection.problems"); !strings.Contains(found, "cut short or malformed") {
		t.Errorf("a large commit that is cut short gives %s", found)
	}
}

func TestAHugeReportUnderACapIsRefused(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "report.json")
	if err := errors.Join(os.WriteFile(saved, []byte("{"), 0o600), os.Truncate(saved, 1<<29)); err != nil {
		t.Fatal(err)
	}
	cmd := capped(t, "main", "diff", saved, saved)
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), "cap on memory") {
		t.Errorf("%v: %.500s", cmd.ProcessState, output)
	}
}
