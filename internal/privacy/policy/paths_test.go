package policy

import (
	"errors"
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hudidoctor/internal/hudi"
)

const (
	uuid     = "0f3c2a9e-1b7d-4c55-9a10-6e2d8b4f7a31-0"
	when     = "20261105080000000"
	baseFile = uuid + "_1-0-1_" + when + ".parquet"
)

func TestPathsKeepTheirForm(t *testing.T) {
	token := regexp.MustCompile(`id#_\d+-\d+-0`)
	for path, want := range map[string]string{
		"Oslo/" + baseFile:                                                      "part#/" + baseFile,
		"city=Oslo/day=2026-11-05/" + baseFile:                                  "col#=part#/col#=part#-day/" + baseFile,
		"2026/11/05/.hoodie_partition_metadata":                                 "part#-year/part#-month/part#-day/.hoodie_partition_metadata",
		"born=1984-03-07/customer=20110412/at=2026-11-05T08/_SUCCESS":           "col#=part#-day/col#=part#-day/col#=part#-hour/_SUCCESS",
		"zip=2000/age=42/_SUCCESS":                                              "col#=part#/col#=part#/_SUCCESS",
		"__HIVE_DEFAULT_PARTITION__/." + uuid + "_" + when + ".log.1_0-1-2.cdc": "",
		"00000007-oslo-0_1-0-1_" + when + ".parquet":                            "00000007-id#_token#_" + when + ".parquet",
		"part-0.parquet_" + when + "_hudiext":                                   "id#_" + when + "_hudiext",
		".ann.csv.crc":                                                          ".file#.csv.crc",
		"exports/manifest_4711":                                                 "part#/file#",
		"salaries.ann":                                                          "file#",
		".hoodie/timeline/" + when + "_" + when + ".commit":                     "",
		".hoodie/.schema/" + when + "_" + when + ".schemacommit":                "",
		".hoodie/.heartbeat/" + when:                                            "",
		".hoodie/.temp/" + when + "/files/" + baseFile +
			".marker.CREATE": ".hoodie/.temp/" + when + "/part#/" + baseFile + ".marker.CREATE",
		".hoodie/metadata/files/.files-0000-0_" + when + ".log.1_0-0-0": "",
		".hoodie/metadata/expr_index_ssn/ssn-0000-0_0-0-0_" + when +
			".hfile": ".hoodie/metadata/expr_index_index#/id#_token#_" + when + ".hfile",
		".hoodie/.aux/ckp_meta_payroll/x":  ".hoodie/.aux/ckp_meta_folder#/file#",
		".hoodie/report/trips_0.14.x.json": ".hoodie/report/file#.json",
	} {
		if want == "" {
			want = path
		}
		got := token.ReplaceAllString(outline(posting().path(path)), "id#_token#")
		if got != want || owners().path(path) != path {
			t.Errorf("%s is posted as %s", path, got)
		}
	}
}

func TestPartitionsKeepTheirOrderAndTheirDates(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	value := rapid.StringMatching(`20[01]\d-0[1-9](-1\d(T08)?)?|20[01]\d|0\d|[A-Za-z0-9]{1,3}`)
	rapid.Check(t, func(t *rapid.T) {
		m, paths := posting(), rapid.SliceOfN(rapid.SliceOfN(value, 2, 2), 2, 20).Draw(t, "paths")
		var posted [][]string
		for _, levels := range paths {
			standIns := strings.Split(m.partition(strings.Join(levels, "/")), "/")
			if !slices.Equal(hudi.DateUnits(standIns), hudi.DateUnits(levels)) {
				t.Fatalf("%s becomes %s", levels, standIns)
			}
			posted = append(posted, standIns)
		}
		for i := 1; i < len(paths); i++ {
			for level := range 2 {
				order := strings.Compare(paths[i-1][level], paths[i][level])
				if order != 0 && order != strings.Compare(posted[i-1][level], posted[i][level]) {
					t.Fatalf("%s become %s", paths[i-1:i+1], posted[i-1:i+1])
				}
			}
		}
	})
}

func TestAForeignFileKeepsNoneOfItsNumbers(t *testing.T) {
	for _, name := range []string{
		"ann_123-45-6789_1.parquet", "ann_2026-11-05_6789.parquet", ".ann_6789.log.1", ".ann_1.log.1_123-45-6789",
		"ann_123-45-6789_" + when + ".parquet", ".ann_" + when + ".log.1_123-45-6789", "ann_1-0-1_4111111111116789.parquet",
		"ann_1-0-1_41111111111111116789.parquet",
	} {
		if got := posting().path(name); strings.Contains(got, "6789") {
			t.Errorf("%s is posted as %s", name, got)
		}
	}
}

// Were two names to merge, or a name to parse differently, a bundle would give other figures than its table.
func TestDataFilesStayApartAndOfTheirKind(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "2000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	names := rapid.StringMatching(`\.?(zq|Zq|zq-1|00000001-zq)(_(zq|1-0-1|4711))?_(5550123987|` + when +
		`)(\.parquet|\.log\.[12](_zq|_1-0-1)?(\.cdc)?|_1\.log\.parquet|_hudiext)`)
	rapid.Check(t, func(t *rapid.T) {
		m, a, b := posting(), names.Draw(t, "a"), names.Draw(t, "b")
		maskedA, maskedB := m.fileName("", a), m.fileName("", b)
		before, wasData := hudi.ParseDataFile(a)
		after, isData := hudi.ParseDataFile(maskedA)
		if wasData != isData ||
			isData && (before.Kind != after.Kind || before.Version != after.Version || m.fileID(before.FileID) != after.FileID) {
			t.Fatalf("%s becomes %s", a, maskedA)
		}
		if (a == b) != (maskedA == maskedB) || strings.Contains(strings.ToLower(outline(maskedA)), "zq") ||
			strings.Contains(maskedA, "5550123987") && !hudi.IsExternal(a) {
			t.Fatalf("%s and %s become %s and %s", a, b, maskedA, maskedB)
		}
	})
}

func TestCheckpointsKeepTheirOrderAndNoOffset(t *testing.T) {
	m := posting()
	parse := func(text string) hudi.Checkpoint {
		c, ok := hudi.ParseCheckpoint(m.checkpoint(text))
		if !ok {
			t.Fatalf("%s becomes %s", text, m.checkpoint(text))
		}
		return c
	}
	earlier, later := parse("orders,0:0,1:0,2:1500"), parse("orders,0:0,1:9,2:999")
	behind := later.Behind(earlier)
	if len(behind) != 1 || behind[0] != 2 || outline(later.Topic) != "name#" || earlier.Offsets[0].Cmp(earlier.Offsets[1]) == 0 {
		t.Errorf("%v follows %v", later, earlier)
	}
	if got := parse("1761350400000").String(); strings.Contains(got, "17613504") {
		t.Errorf("a column's value becomes %s", got)
	}
	if got := outline(m.checkpoint("s3://lake/incoming/ann.csv")); got != "checkpoint#" {
		t.Errorf("a path becomes %s", got)
	}
}
