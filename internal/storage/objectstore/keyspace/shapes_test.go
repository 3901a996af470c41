package keyspace

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"hudidoctor/internal/storage"
)

// table gathers the keys of a Hudi table under "t/".
type table struct {
	keys []string
	rng  *rand.Rand
}

var epoch = time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC)

func (t *table) uuid() string {
	a, b := t.rng.Uint64(), t.rng.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>48, b&(1<<48-1))
}

func (t *table) timeline(instants int) {
	at := epoch
	for range instants {
		at = at.Add(time.Duration(60+t.rng.IntN(1200)) * time.Second)
		for _, state := range []string{"", ".inflight", ".requested"} {
			t.keys = append(t.keys, "t/.hoodie/"+at.Format("20060102150405")+"123.deltacommit"+state)
		}
	}
	t.keys = append(t.keys, "t/.hoodie/hoodie.properties")
}

// partition adds two base files a group, and a log on every second group.
func (t *table) partition(path string, groups int, id func(group int) string) {
	dir := "t/" + storage.Join(path, ".")
	t.keys = append(t.keys, dir+"hoodie_partition_metadata")
	for g := range groups {
		id := id(g)
		for _, write := range []string{"_0-1-1_20261101000000000.parquet", "_0-2-2_20261103000000000.parquet"} {
			t.keys = append(t.keys, dir[:len(dir)-1]+id+write)
		}
		if g%2 == 0 {
			t.keys = append(t.keys, dir+id+"_20261103000000000.log.1_0-3-3")
		}
	}
}

// partitions adds n partitions with random file ids.
func (t *table) partitions(n int, path func(int) string, groups func(int) int) {
	for i := range n {
		t.partition(path(i), groups(i), func(int) string { return t.uuid() + "-0" })
	}
}

func every(step time.Duration, layout string) func(int) string {
	return func(i int) string { return epoch.Add(-step * time.Duration(i+1)).Format(layout) }
}

func numbered(format string) func(int) string {
	return func(i int) string { return fmt.Sprintf(format, i) }
}

func each(groups int) func(int) int { return func(int) int { return groups } }

func (t *table) word(int) string {
	word := []byte{byte('A' + t.rng.IntN(26))}
	for range 3 + t.rng.IntN(6) {
		word = append(word, "aaeeiioubcdfghklmnnprrsstt"[t.rng.IntN(26)])
	}
	return "city=" + string(word)
}

var hourly = every(time.Hour, "day=2006-01-02/hour=15")

var shapes = []struct {
	name   string
	within int64 // ms on the model's clock, where nothing but the store's latency takes time
	build  func(*table)
}{
	{"usual", 400, func(t *table) { t.partitions(2000, hourly, each(20)) }},
	{"deep", 650, func(t *table) { t.partitions(2, hourly, each(20000)) }},
	{"wide", 450, func(t *table) { t.partitions(20000, hourly, each(1)) }},
	{"large", 900, func(t *table) { t.partitions(6000, hourly, each(20)) }},
	{"two pages", 200, func(t *table) { t.partitions(25, hourly, each(20)) }},
	{"seven pages", 300, func(t *table) { t.partitions(130, hourly, each(20)) }},
	{"skewed", 900, func(t *table) { t.partitions(1000, hourly, func(i int) int { return 1 + 6000/(i+1) }) }},
	{"skewed the other way", 750, func(t *table) { t.partitions(1000, hourly, func(i int) int { return 1 + 6000/(1000-i) }) }},
	{"yyyy/mm/dd", 450, func(t *table) { t.partitions(2000, every(24*time.Hour, "2006/01/02"), each(20)) }},
	{"yyyy/mm/dd/hh", 550, func(t *table) { t.partitions(20000, every(time.Hour, "2006/01/02/15"), each(1)) }},
	{"one level, padded", 650, func(t *table) { t.partitions(20000, numbered("id=%06d"), each(1)) }},
	{"one level, unpadded", 750, func(t *table) { t.partitions(20000, numbered("id=%d"), each(1)) }},
	{"one level, hours", 650, func(t *table) { t.partitions(20000, every(time.Hour, "dt=2006-01-02-15"), each(1)) }},
	{"one level, UUIDs", 550, func(t *table) { t.partitions(20000, func(int) string { return t.uuid() }, each(1)) }},
	{"one level, words", 900, func(t *table) { t.partitions(20000, t.word, each(1)) }},
	{"regions and days", 550, func(t *table) {
		t.partitions(5000, func(i int) string { return numbered("region=%d/")(i%5) + every(24*time.Hour, "2006-01-02")(i/5) }, each(6))
	}},
	{"bucket index", 750, func(t *table) {
		for i := range 10 {
			t.partition(hourly(i), 2000, func(g int) string { return fmt.Sprintf("%08d", g) + t.uuid()[8:] + "-0" })
		}
	}},
	{"unpartitioned", 550, func(t *table) { t.partitions(1, func(int) string { return "" }, each(40000)) }},
	{"many large folders", 900, func(t *table) { t.partitions(40, hourly, each(2000)) }},
	{"long timeline", 650, func(t *table) { t.timeline(10000); t.partitions(100, hourly, each(20)) }},
	{"timeline of two pages", 400, func(t *table) { t.timeline(400); t.partitions(300, hourly, each(1)) }},
}

// TestShapes makes a report's calls, and checks their results, their requests and their depth in round trips.
func TestShapes(t *testing.T) {
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) {
			tbl := &table{rng: rand.New(rand.NewPCG(1, 2))}
			tbl.timeline(30)
			shape.build(tbl)
			b := newBucket(tbl.keys, 1000)
			b.latency, b.skipsNamedFolder = true, true
			synctest.Test(t, func(t *testing.T) {
				l, start := New(b.fetch, "t/", 64), time.Now()
				var wg sync.WaitGroup
				wg.Go(func() {
					folder, err := l.List(context.Background(), ".hoodie")
					if want := len(b.folders()[".hoodie"]); err != nil || len(folder.Files) != want {
						t.Errorf("List has %d files, want %d; error %v", len(folder.Files), want, err)
					}
				})
				wg.Go(func() {
					if err := l.Walk(context.Background(), ".hoodie", nil, func(storage.Folder) error { return nil }); err != nil {
						t.Error(err)
					}
				})
				got, err := walk(l, ".hoodie")
				wg.Wait()
				if diff := difference(got, b.folders(".hoodie")); err != nil || diff != "" {
					t.Fatalf("%s; error %v", diff, err)
				}
				took, budget := time.Since(start), 100+3*len(b.keys)/1000
				t.Logf("%7d keys, %4d listings of %4d allowed, %7d entries, %v", len(b.keys), len(b.queries), budget, b.listed,
					took.Round(time.Millisecond))
				if len(b.queries) > budget || took.Milliseconds() > shape.within {
					t.Errorf("over %d listings or %d ms", budget, shape.within)
				}
			})
		})
	}
}
