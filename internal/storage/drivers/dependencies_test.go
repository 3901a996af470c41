package drivers

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const here = "hudidoctor/internal/storage/drivers"

// dependencies returns the given packages and all that they import, directly or not.
func dependencies(t *testing.T, patterns ...string) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, patterns...)...).Output()
	if err != nil {
		t.Fatalf("go list %v: %v", patterns, err)
	}
	return strings.Fields(string(out))
}

// depguard sees only direct imports. What counts as a driver or an SDK is derived, so a new store needs no line here:
// it is all that this package depends on, less the standard library and what every store shares.
func TestChecksAndRenderingDependOnNoDriver(t *testing.T) {
	shared := dependencies(t, "std", "hudidoctor/internal/storage/disk", "hudidoctor/internal/storage/objectstore",
		"hudidoctor/internal/hudi", "hudidoctor/internal/format/shell", "hudidoctor/internal/format/text")
	forbidden := slices.DeleteFunc(dependencies(t, here), func(name string) bool { return slices.Contains(shared, name) })
	if !slices.Contains(forbidden, "github.com/aws/aws-sdk-go-v2/service/s3") {
		t.Fatalf("the AWS SDK is not among the drivers' dependencies: %v", forbidden)
	}
	for _, area := range []string{"checks", "facts", "render"} {
		for _, name := range dependencies(t, "hudidoctor/internal/"+area+"/...") {
			if slices.Contains(forbidden, name) {
				t.Errorf("internal/%s depends on %s", area, name)
			}
		}
	}
}
