package hudi

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestParseDataFile(t *testing.T) {
	for name, want := range map[string]DataFile{
		"f-0_1-2-3_2024.parquet":                   {FileID: "f-0", Token: "1-2-3", Instant: "2024"},
		"f_1-2-3_00000000000001.lance":             {FileID: "f", Token: "1-2-3", Instant: "00000000000001"},
		".f-0_2024.log.12_1-2-3":                   {Kind: LogFile, FileID: "f-0", Token: "1-2-3", Instant: "2024", Version: 12},
		".f-0_2024.log.1":                          {Kind: LogFile, FileID: "f-0", Instant: "2024", Version: 1},
		".f-0_2024.log.1_1-2-3.cdc":                {Kind: CDCFile, FileID: "f-0", Token: "1-2-3", Instant: "2024", Version: 1},
		"f-0_1-2-3_2024_7.log.hfile":               {Kind: LogFile, FileID: "f-0", Token: "1-2-3", Instant: "2024", Version: 7},
		"part_0.parquet_2024_hudiext":              {FileID: "part_0.parquet", Instant: "2024"},
		"part-0.parquet_2024_fg%3Da%2Fb_hudiext":   {FileID: "a/b/part-0.parquet", Instant: "2024"},
		".f-0_1-2-3_2024.parquet.crc":              {},
		"..f-0_2024.log.1_1-2-3.crc":               {},
		"._f-0_1-2-3_2024.parquet":                 {},
		"f-0_1-2-3_2024.parquet.marker.CREATE":     {},
		"part-00000-7f3eda94.c000.snappy.parquet":  {},
		".f-0_2024.log.99999999999999999999_1-2-3": {},
		".hoodie_partition_metadata":               {},
		"f-0_1-2-3_2024.parquet._COPYING_":         {},
	} {
		if got, ok := ParseDataFile(name); ok != (want.FileID != "") || ok && got != want {
			t.Errorf("%s: %+v, %t", name, got, ok)
		}
	}
}

func TestTimelineGroupsStates(t *testing.T) {
	var got []string
	for _, i := range Timeline(filesNamed(
		"5.clustering.requested", "5_6.replacecommit", "1.commit.requested", "1.inflight", "1.savepoint.inflight", "1.commit",
		"3.compaction.requested", "3.compaction.inflight", "4.logcompaction.requested", "4.deltacommit",
		"hoodie.properties", "7_8.commit.0f3a-11", ".7.commit.crc", "7.unknown", "x.commit", "7_.commit",
	)) {
		got = append(got, fmt.Sprint(i.Time, " ", i.Began, ">", i.Action, " ", i.State, i.Completion))
	}
	want := []string{"1 commit>commit completed", "1 savepoint>savepoint inflight", "3 compaction>compaction inflight",
		"4 logcompaction>deltacommit completed", "5 clustering>replacecommit completed6"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWallClock(t *testing.T) {
	for instant, want := range map[string]string{
		"20261105083000": "2026-11-05T08:30:00Z", "20261105083000123": "2026-11-05T08:30:00.123Z",
		"20261105083000123001": "2026-11-05T08:30:00.123Z",
		"00000000000001":       "", "00000000000000010": "", "001": "", "20261305083000": "",
	} {
		if got, ok := WallClock(instant); ok != (want != "") || ok && got.Format(time.RFC3339Nano) != want {
			t.Errorf("%s: %v, %t", instant, got, ok)
		}
	}
}

func TestDateLevels(t *testing.T) {
	for path, want := range map[string]string{
		"2026/11/05": "ddd", "2026-11-05": "d", "20261105": "d", "day=2026-11-05/hour=08": "dd", "year=2026/month=1/shop=17": "dd-",
		"dt=2026-11-05 08%3A30": "d", "region=emea/2026/11": "-dd", "shop=2026": "-", "2026": "-", "12345678": "-",
		"17/2026-11-05": "-d", "": "-",
	} {
		got := ""
		for _, dated := range DateLevels(strings.Split(path, "/")) {
			got += map[bool]string{true: "d", false: "-"}[dated]
		}
		if got != want {
			t.Errorf("%s: %s, want %s", path, got, want)
		}
	}
}

func TestTableConfig(t *testing.T) {
	for text, want := range map[string]string{
		"table.name=t":                 ".hoodie .hoodie ",
		"table.name=t table.version=6": ".hoodie .hoodie/archived lacks its checksum",
		"table.name=fares table.version=9 table.checksum=2675954740": ".hoodie/timeline .hoodie/timeline/history ",
		"table.name=fare table.version=9 table.checksum=2675954740 " +
			"timeline.path=../.. timeline.history.path=old": ".hoodie/timeline .hoodie/timeline/old fails its checksum",
		"table.version=3 archivelog.folder=history": ".hoodie .hoodie/history lacks the table's name",
	} {
		c := TableConfig{}
		for pair := range strings.FieldsSeq(text) {
			key, value, _ := strings.Cut(pair, "=")
			c["hoodie."+key] = value
		}
		if got := c.TimelineFolder() + " " + c.ArchiveFolder() + " " + string(c.Fault()); got != want {
			t.Errorf("%s: %q, want %q", text, got, want)
		}
	}
}

func TestReleasesAndTableVersions(t *testing.T) {
	for version, want := range map[string]int{"0.9.0": 2, "0.13.1": 5, "0.14.1-amzn-0": 6, "0.15.0": 6, "1.0.2": 8, "1.2.0": 9} {
		if r, ok := ParseRelease(version); !ok || r.TableVersion() != want || FirstWriter(want).TableVersion() != want {
			t.Errorf("%s knows version %d, want %d", version, r.TableVersion(), want)
		}
	}
}

func TestCheckpointOrder(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"t,0:100,1:9", "t,1:10,0:99"}: 1, {"t,0:99", "t,0:100,1:0"}: 0, {"t,0:100", "u,0:1"}: 0, {"1000", "999"}: 1, {"999", "1000"}: 0,
	} {
		before, ok1 := ParseCheckpoint(pair[0])
		now, ok2 := ParseCheckpoint(pair[1])
		if !ok1 || !ok2 || len(now.Behind(before)) != want || before.String() != pair[0] {
			t.Errorf("%q: behind in %v", pair, now.Behind(before))
		}
	}
	for _, text := range []string{"", "2026-11-05", "t,", ",0:1", "s3://a,b"} {
		if _, ok := ParseCheckpoint(text); ok {
			t.Errorf("%q has an order", text)
		}
	}
}

func FuzzNames(f *testing.F) {
	for _, name := range []string{
		"f_1-2-3_2024.parquet", ".f_2024.log.1_1-2-3.cdc", "a_1_fg%3D%_hudiext", "1_2.commit", "t,0:1", "day=2026-11-05/hour=08",
	} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if file, ok := ParseDataFile(name); ok && (file.FileID == "" || !Digits(file.Instant) || !strings.Contains(name, file.Instant)) {
			t.Errorf("%+v", file)
		}
		if instant, ok := ParseInstantName(name); ok && !strings.HasPrefix(name, instant.Time) {
			t.Errorf("%+v", instant)
		}
		if c, ok := ParseCheckpoint(name); ok {
			if again, ok := ParseCheckpoint(c.String()); !ok || again.String() != c.String() {
				t.Errorf("%q is written as %q", name, c)
			}
		}
		DateLevels(strings.Split(name, "/"))
	})
}
