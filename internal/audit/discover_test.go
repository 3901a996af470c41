package audit

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

func TestDiscovery(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	t.Chdir(dir)
	const table = "/.hoodie/hoodie.properties"
	for _, path := range []string{
		"lake/a" + table, "lake/a/.hoodie/metadata" + table, "lake/a/copy" + table, "lake/x/y/z/deep" + table, "lake/_under" + table,
		"lake/damaged/.hoodie/1.commit", "lake/stray/.hoodie/.temp/x", "lake/stray/below" + table, "lake/staging/b" + table,
		"lake/.Trash/c" + table, "lake/delta/_delta_log/0.json", "lake/delta/c" + table, "lake/plain/part=1/0.parquet", "lake/notes.txt",
		"lake/both" + table, "lake/both/_delta_log/0.json", "elsewhere/far" + table, "empty/x",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for link, to := range map[string]string{"lake/0alias": "a", "lake/x/up": "../..", "lake/mount": "../elsewhere", "lake/dead": "nowhere"} {
		if err := os.Symlink(to, link); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ tables, roots, exclude, want string }{
		{"", "lake lake/x", "staging", "lake/_under lake/a lake/both lake/damaged lake/mount/far lake/stray/below lake/x/y/z/deep"},
		{"lake/a lake/staging/b", "lake/a/ lake/staging", "", "lake/a lake/staging/b"},
		{"lake/a", "lake/staging", "a b", ""},
		{"", "empty missing", "", "empty missing"},
	} {
		f := finder{opener: drivers.New(storage.Options{}), parallel: 4, onFound: func(int) {}}
		for _, text := range strings.Fields(c.exclude) {
			g, _ := parseGlob(text)
			f.exclude = append(f.exclude, g)
		}
		tables, _ := locations(strings.Fields(c.tables))
		roots, _ := locations(strings.Fields(c.roots))
		var got []string
		for _, found := range f.find(t.Context(), tables, roots) {
			got = append(got, strings.TrimPrefix(found.location.String(), dir+"/"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
