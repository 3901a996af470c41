//go:build integration

package integration

import (
	"os/exec"
	"sync"
	"testing"

	"hudidoctor/internal/testutil/fixture"
)

var builtDoctor = fixture.Root("dist", "integration", "hudi-doctor")

var buildDoctor = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-C", fixture.Root(), "-o", builtDoctor, "./cmd/hudi-doctor").CombinedOutput()
})

// doctorBinary returns the program, built once for all the tests that need a process of its own.
func doctorBinary(t *testing.T) string {
	t.Helper()
	if output, err := buildDoctor(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return builtDoctor
}
