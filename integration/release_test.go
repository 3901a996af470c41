//go:build integration

package integration

import (
	"debug/elf"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"hudidoctor/internal/process/version"
	"hudidoctor/internal/testutil/fixture"
)

func TestArchiveRunsOutsideTheCheckout(t *testing.T) {
	dist, home := t.TempDir(), t.TempDir()
	in := func(dir string, env []string, name string, args ...string) string {
		t.Helper()
		cmd := exec.Command(name, args...)
		cmd.Dir, cmd.Env = dir, env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s %q: %v\n%s", name, args, err, out)
		}
		return string(out)
	}
	in(dist, nil, fixture.Root("scripts", "dist.sh"), dist, "linux/"+runtime.GOARCH)
	archive := "hudi-doctor_" + version.Number + "_linux_" + runtime.GOARCH + ".tar.gz"
	if out := in(dist, nil, "sha256sum", "--check", "checksums.txt"); out != archive+": OK\n" {
		t.Errorf("the checksums give %q", out)
	}
	in(home, nil, "tar", "-xzf", filepath.Join(dist, archive))
	in(home, nil, "grep", "-q", "==== github.com/aws/aws-sdk-go-v2$", "THIRD-PARTY-LICENSES")

	binary, bare := filepath.Join(home, "hudi-doctor"), []string{"HOME=" + home, "TMPDIR=" + home}
	if out := in(home, bare, binary, "--version"); !strings.Contains(out, version.Number) {
		t.Errorf("--version prints %q", out)
	}
	if out := in(home, bare, binary, "demo"); !strings.Contains(out, "stale-pending-write") {
		t.Errorf("demo prints %q", out)
	}
	program, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	if program.Section(".interp") != nil {
		t.Error("the binary is not static")
	}
}
