package collectors_test

import (
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/testutil/cases"
)

func TestASuspicionOpensFilesUnlessThatIsForbidden(t *testing.T) {
	sick, healthy := cases.Open(t, "key_arrives_in_capitals", "0.15.0")
	for name, c := range map[string]struct {
		table, setting          string
		refused, opens, settles bool
	}{
		"a suspicion":         {table: sick.Table, setting: "no.data.files=false", opens: true, settles: true},
		"a healthy table":     {table: healthy.Table, setting: "no.data.files=false"},
		"forbidden":           {table: sick.Table, setting: "no.data.files=true"},
		"a role that may not": {table: sick.Table, setting: "no.data.files=false", refused: true, opens: true},
	} {
		var opened atomic.Bool
		store := hookedStore{Store: open(t, c.table), before: func(op, path string) error {
			if op != "open" && op != "read" || strings.HasPrefix(path, hudi.MetaFolder) {
				return nil
			}
			opened.Store(true)
			if c.refused {
				return fs.ErrPermission
			}
			return nil
		}}
		got, _ := collect(t, store, c.setting)
		if opened.Load() != c.opens || (got.Probe != nil) != c.settles || len(got.Collection.Problems) > 0 {
			t.Errorf("%s: opened a file: %v; sampled %+v; problems: %v", name, opened.Load(), got.Probe, got.Collection.Problems)
		}
	}
}
