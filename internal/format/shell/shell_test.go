package shell

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"
)

func TestExpand(t *testing.T) {
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", "/home/me")
	t.Chdir(t.TempDir())
	for _, name := range []string{"~", "~old"} {
		if err := os.Mkdir(name, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"~": "/home/me", "~/": "/home/me", "~/a/b": "/home/me/a/b", "~" + me.Username + "/a": filepath.Join(me.HomeDir, "a"),
		"": "", "./~/a": "./~/a", "a/~/b": "a/~/b", "~old/a": "~old/a", "s3://lake/~/a": "s3://lake/~/a",
	} {
		if got, err := Expand(path); got != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", path, got, err, want)
		}
	}
	t.Setenv("HOME", "")
	for _, path := range []string{"~/a", "~reports"} {
		if got, err := Expand(path); err == nil {
			t.Errorf("%q gives %q", path, got)
		}
	}
}

func TestAShellReadsAQuotedWordBack(t *testing.T) {
	for _, word := range []string{
		"", "a b", "$(echo x)", "`echo x`", "it's", `a\b"c`, "*", "~", "a;b&c|d>e", "#a", "{a,b}", "a\nb", "é/day=1",
	} {
		got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '<%s>' "+Quote(word)).Output()
		if err != nil || string(got) != "<"+word+">" {
			t.Errorf("%s reads as %s, %v", Quote(word), got, err)
		}
	}
	if plain := "s3://lake/a_b-c.d/day=1"; Quote(plain) != plain {
		t.Errorf("needless quotes: %s", Quote(plain))
	}
}
