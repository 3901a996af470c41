package cli_test

import (
	"net"
	"path/filepath"
	"testing"
)

func TestServeRefusesToStart(t *testing.T) {
	t.Setenv("HUDI_DOCTOR_TOKEN", "")
	dir := t.TempDir()
	jobs := filepath.Dir(write(t, filepath.Join(t.TempDir(), "lake.job"), "job.name=lake\naudit.roots="+filepath.ToSlash(dir)))
	broken := filepath.Dir(write(t, filepath.Join(t.TempDir(), "lake.properties"), "job.history.retention.days=soon"))
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()

	for _, c := range []struct {
		flags []string
		code  int
		want  string
	}{
		{[]string{"--jobs", ""}, 2, "serve needs --jobs DIR"},
		{[]string{"--jobs", filepath.Join(dir, "absent")}, 2, "cannot list the job folder"},
		{[]string{"--jobs", broken}, 2, "lake.properties, line 1: job.history.retention.days"},
		{[]string{"--history", "none"}, 2, "cannot be none"},
		{[]string{"--history", dir}, 1, "it is not a file"},
		{[]string{"--lease", "10ms"}, 2, "--lease is 1s or more"},
		{[]string{"--max-runs", "0"}, 2, "1 or more"},
		{[]string{"--log-format", "xml"}, 2, "text, json"},
		{[]string{"--token-file", filepath.Join(dir, "absent")}, 2, "cannot use --token-file"},
		{[]string{"--token-file", write(t, filepath.Join(dir, "empty"), "\ufeff\r\n")}, 2, "it must hold one line"},
		{[]string{"--listen", taken.Addr().String()}, 1, taken.Addr().String()},
	} {
		o := run(t, append([]string{"serve", "--jobs", jobs, "--listen", "127.0.0.1:0"}, c.flags...)...)
		contains(t, "the error", o.err, c.want)
		if o.code != c.code {
			t.Errorf("%v exits with %d, want %d", c.flags, o.code, c.code)
		}
	}
}
