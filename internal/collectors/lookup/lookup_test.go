package lookup_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/collectors"
	"hudidoctor/internal/collectors/lookup"
	"hudidoctor/internal/facts/story"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage/disk"
	"hudidoctor/internal/testutil/cases"
	"hudidoctor/internal/testutil/fixture"
)

func open(t *testing.T, table string) *collectors.Opened {
	t.Helper()
	s, err := settings.Parse(nil)
	if err != nil {
		t.Fatal(err)
	}
	req := &collectors.Request{Store: disk.NewStore(table), Settings: s, AsOf: time.Now(), Progress: new(collectors.Progress)}
	o, err := collectors.Open(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func find(t *testing.T, o *collectors.Opened, q lookup.Query) *story.Key {
	t.Helper()
	k, err := lookup.Find(t.Context(), o, q)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func fullScan(key string) lookup.Query {
	return lookup.Query{Key: key, BucketsAbove: math.MaxInt, StatsAbove: math.MaxInt, RecordIndexAbove: math.MaxInt, NoFooters: true}
}

type sparkRow struct{ Key, Partition, Instant, Ordering string }

func rowsRead(k *story.Key) (rows []string) {
	for _, v := range k.Versions {
		if v.State == story.Read {
			rows = append(rows, fmt.Sprint(sparkRow{v.Key, v.Partition, v.Instant, v.Ordering}))
		}
	}
	slices.Sort(rows)
	return rows
}

func rowsBySpark(t *testing.T, dir string) map[string][]string {
	t.Helper()
	var rows []sparkRow
	data, err := os.ReadFile(filepath.Join(dir, "rows.json"))
	if err != nil || json.Unmarshal(data, &rows) != nil || len(rows) == 0 {
		t.Fatal("no rows", err)
	}
	byKey := map[string][]string{}
	for _, r := range rows {
		byKey[r.Key] = append(byKey[r.Key], fmt.Sprint(r))
		slices.Sort(byKey[r.Key])
	}
	return byKey
}

// scripts/cases/key_versions.py wrote the tables, and recorded what Spark reads.
func TestEachKeyGetsTheRowsThatSparkReads(t *testing.T) {
	for name, pruned := range map[string]func(story.Search) int{
		"cow_bloom":  func(s story.Search) int { return s.ByBloomFilter },
		"mor_bloom":  func(s story.Search) int { return s.ByBloomFilter },
		"mor_bucket": func(s story.Search) int { return s.ByBuckets },
		"mor_record": func(s story.Search) int { return s.ByRecordIndex },
	} {
		for _, release := range []string{"0.15.0", "1.2.0"} {
			t.Run(name+"-"+release, func(t *testing.T) {
				t.Parallel()
				dir := cases.Unpack(t, "versions", name+"-"+release)
				o, want, ruledOut := open(t, filepath.Join(dir, "table")), rowsBySpark(t, dir), 0
				for n := range 217 { // the last was never written
					key := fmt.Sprintf("é%03d", n)
					if name == "mor_bucket" {
						key = "id:" + key + ",shop:7"
					}
					got := find(t, o, lookup.Query{Key: key}) // with every index
					ruledOut += pruned(got.Search)
					if !slices.Equal(rowsRead(got), want[key]) || got.Rows == nil || *got.Rows != len(want[key]) {
						t.Errorf("%s: read %v, and Spark %v:%s", key, rowsRead(got), want[key], describe(got))
					}
					if n%11 != 0 && n%5 != 0 { // the keys that moved or were deleted are the ones that an index could lose
						continue
					}
					if diff := cmp.Diff(find(t, o, fullScan(key)).Versions, got.Versions); diff != "" {
						t.Errorf("%s: pruning changes the versions:\n%s", key, diff)
					}
				}
				if ruledOut == 0 || len(o.Problems()) > 0 {
					t.Errorf("%d files were ruled out, with the problems %v", ruledOut, o.Problems())
				}
			})
		}
	}
}

func describe(k *story.Key) (text string) {
	for _, v := range k.Versions {
		text += fmt.Sprintf(" [%s %s %s %s]", v.Instant, v.In, v.Ordering, v.State)
	}
	return text
}

func TestAKeyOnWhichTheReadersOfOldTablesDifferIsMarked(t *testing.T) {
	for release, want := range map[string]bool{"0.15.0": true, "1.2.0": false} {
		o := open(t, filepath.Join(cases.Unpack(t, "versions", "mor_bloom-"+release), "table"))
		k := find(t, o, lookup.Usual("é009")) // 200, then 50
		if slices.ContainsFunc(k.Versions, func(v *story.Version) bool { return v.Disputed }) != want {
			t.Errorf("%s: %s", release, describe(k))
		}
	}
}

func TestColumnStatisticsRuleOutBaseFiles(t *testing.T) {
	for _, release := range []string{"0.15.0", "1.2.0"} {
		o := open(t, filepath.Join(cases.Unpack(t, "versions", "mor_record-"+release), "table"))
		if s := find(t, o, lookup.Query{Key: "é999", RecordIndexAbove: math.MaxInt}).Search; s.ByColumnStats == 0 || s.Opened == s.Files {
			t.Errorf("%s: %+v", release, s)
		}
	}
}

func TestWhatCannotBeKnownIsLeftOpen(t *testing.T) {
	damage := func(t *testing.T, pattern string, change func([]byte) []byte) {
		t.Helper()
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil || os.WriteFile(path, change(data), 0o644) != nil {
				t.Fatal(path, err)
			}
		}
	}
	half := func(data []byte) []byte { return data[:len(data)/2] }
	for name, c := range map[string]struct {
		pattern string
		change  func([]byte) []byte
		unread  bool
	}{
		"torn logs":       {"south/.*.log.*", half, true},
		"torn base files": {"south/*.parquet", half, true},
		"a custom payload": {".hoodie/hoodie.properties", func(data []byte) []byte {
			return []byte(strings.ReplaceAll(string(data), "OverwriteWithLatestAvroPayload", "OwnPayload"))
		}, false},
	} {
		table := filepath.Join(cases.Unpack(t, "versions", "mor_bloom-0.15.0"), "table")
		damage(t, filepath.Join(table, c.pattern), c.change)
		o := open(t, table)
		if k := find(t, o, lookup.Usual("é003")); k.Rows != nil || len(rowsRead(k)) > 0 || len(o.Problems()) > 0 != c.unread {
			t.Errorf("%s: %s, with the problems %v", name, describe(k), o.Problems())
		}
	}
}

func TestKeyRangesRuleOutFiles(t *testing.T) {
	k := find(t, open(t, fixture.Table(t, "ordered_keys_v6")), lookup.Usual("~ after every key"))
	if s := k.Search; s.ByKeyRange == 0 || s.ByKeyRange+s.Read != s.Files || k.Rows == nil || *k.Rows != 0 {
		t.Errorf("%+v", k)
	}
}
