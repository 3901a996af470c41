package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestBundleInAPipeIsNamed(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	name := fmt.Sprint("/dev/fd/", r.Fd())
	if _, err := os.Stat(name); err != nil {
		t.Skip("pipes have no names on this system")
	}
	fmt.Fprint(w, "PK\x03\x04")
	if _, _, err := openSaved(t.Context(), name, nil); !strings.Contains(fmt.Sprint(err), "from a pipe") {
		t.Error(err)
	}
}
