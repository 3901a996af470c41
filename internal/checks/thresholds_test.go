package checks_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/facts"
)

// extremes returns the least and the greatest value of the kind that a threshold's default shows.
func extremes(value string) []string {
	switch {
	case strings.HasSuffix(value, "%"):
		return []string{"0%", "100%"}
	case strings.HasSuffix(value, "B"):
		return []string{"1", "900TB"}
	case strings.ContainsAny(value, "smhd"):
		return []string{"1s", "9000d"}
	}
	return []string{"0", "1000000"}
}

func TestEveryThresholdMatters(t *testing.T) {
	var keys []string
	seen := map[string]bool{}
	for _, c := range checks.All {
		for _, threshold := range c.Thresholds {
			// The signs of life are judged in one place for all checks, so once is enough.
			shared := slices.Contains([]string{"stale_factor", "heartbeat_age", "activity_age"}, threshold.Name)
			if !shared || !seen[threshold.Name] {
				keys, seen[threshold.Name] = append(keys, c.ID+"."+threshold.Name), true
			}
		}
	}
	var tables []*facts.Table
	for _, s := range stories {
		tables = append(tables, s.facts())
	}
	for _, key := range keys {
		if !matters(t, key, tables) {
			t.Errorf("no value of %s changes what is found", key)
		}
	}
}

func matters(t *testing.T, key string, tables []*facts.Table) bool {
	id, name, _ := strings.Cut(key, ".")
	c, _ := checks.Find(id)
	at := slices.IndexFunc(c.Thresholds, func(t check.Threshold) bool { return t.Name == name })
	if at < 0 {
		t.Fatalf("there is no threshold %s", key)
	}
	others := slices.DeleteFunc(checks.IDs(), func(other string) bool { return other == id })
	usual, _ := checks.New(others, nil)
	for _, value := range extremes(c.Thresholds[at].Default) {
		changed, err := checks.New(others, map[string]string{key: value})
		if err != nil {
			t.Fatal(err)
		}
		differs := func(table *facts.Table) bool {
			return spell(changed.Judge(table).Findings) != spell(usual.Judge(table).Findings)
		}
		if changed.Limits(facts.Writer{}) != usual.Limits(facts.Writer{}) || slices.ContainsFunc(tables, differs) {
			return true
		}
	}
	return false
}

func TestFileLimitsFollowTheWriterUnlessTheUserSetsThem(t *testing.T) {
	writer := facts.Writer{Config: map[string]string{
		"hoodie.parquet.small.file.limit": "4000", "hoodie.parquet.max.file.size": "5000", "hoodie.compact.inline.max.delta.commits": "30",
	}}
	for _, c := range []struct {
		thresholds map[string]string
		writer     facts.Writer
		want       []int64
	}{
		{nil, facts.Writer{}, []int64{25 * mb, gb, 20}},
		{nil, writer, []int64{1000, 10000, 60}},
		{map[string]string{"small-files.small_size": "8MB", "oversized-files.size": "3GB", "log-file-buildup.log_files": "7"}, writer,
			[]int64{8 * mb, 3 * gb, 7}},
	} {
		j, err := checks.New(nil, c.thresholds)
		if err != nil {
			t.Fatal(err)
		}
		if l := j.Limits(c.writer); !reflect.DeepEqual([]int64{l.SmallSlice, l.LargeBase, l.ManyLogs}, c.want) {
			t.Errorf("with %v and %v the limits are %+v, want %v", c.thresholds, c.writer.Config, l, c.want)
		}
	}
}

func TestBadThresholdsAreNamed(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"small-file.files", "1", "small-files"},
		{"small-files.file", "1", `no threshold "file"`},
		{"speculation-enabled.tasks", "1", "has no thresholds"},
		{"small-files.files", "-1", "0 or more"},
		{"small-files.files", "NaN", "0 or more"},
		{"small-files.share", "120%", "a share"},
		{"small-files.small_size", "big", "small-files.small_size"},
		{"stale-lock.age", "soon", "stale-lock.age"},
	} {
		if _, err := checks.New(nil, map[string]string{c.key: c.value}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s=%s gives %v, want %q in it", c.key, c.value, err, c.want)
		}
	}
}

func TestCausesAreRealChecksAndNeverCircular(t *testing.T) {
	cleared := map[string]bool{}
	var follow func(path ...string)
	follow = func(path ...string) {
		id := path[len(path)-1]
		c, err := checks.Find(id)
		if err != nil || slices.Contains(path[:len(path)-1], id) {
			t.Fatalf("the causes %v go round, or end in no check", path)
		}
		if !cleared[id] {
			for _, cause := range c.Causes {
				follow(append(slices.Clone(path), cause)...)
			}
		}
		cleared[id] = true
	}
	for _, id := range checks.IDs() {
		follow(id)
	}
}
