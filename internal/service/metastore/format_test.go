package metastore

import "testing"

var spellings = []struct{ format, partition, want string }{
	{"yyyy-MM-dd", "dt=2024-02-29", "2024-02-29T00:00 to 2024-03-01T00:00"},
	{"yyyy/MM/dd", "dt=2026/01/02", "2026-01-02T00:00 to 2026-01-03T00:00"},
	{"yyyy/MM/dd/HH", "shop=12 year=2026 month=1 day=2 hour=3 bucket=7", "2026-01-02T03:00 to 2026-01-02T04:00"},
	{"yyMMddHH", "t=26010203", "2026-01-02T03:00 to 2026-01-02T04:00"},
	{"dd.MM.yyyy", "t=02.01.2026", "2026-01-02T00:00 to 2026-01-03T00:00"},
	{"yyyy-MM-dd'T'HH:mm", "t=2026-01-02T03:15", "2026-01-02T03:15 to 2026-01-02T03:16"},
	{"yyyy-MM-dd HH:00:00", "t=2026-01-02+03:00:00", "2026-01-02T03:00 to 2026-01-02T04:00"},
	{"yyyy", "y=2026", "2026-01-01T00:00 to 2027-01-01T00:00"},
	{"dt=yyyy/MM/dd/Hr=HH", "hr=3 bucket=7 dt=2026/01/02", "2026-01-02T03:00 to 2026-01-02T04:00"},
	{"dt=yyyy-MM-dd/region='eu'", "dt=2026-01-02 region=eu", "2026-01-02T00:00 to 2026-01-03T00:00"},

	{"dt=yyyy-MM-dd/region='eu'", "dt=2026-01-02 region=us", ""},
	{"dt=yyyy-MM-dd/hr=HH", "dt=2026-01-02 bucket=7", ""},
	{"yyyy-MM-dd", "dt=2026-02-29", ""},
	{"yyyy-MM-dd/HH", "dt=2026-01-02 hr=24", ""},
	{"yyyy-MM-dd", "dt=__HIVE_DEFAULT_PARTITION__", ""},
	{"yyyy-MM-dd", "dt=2026-01-02-03", ""},
	{"yyyyMMdd", "dt=2026012", ""},
}

func TestFormats(t *testing.T) {
	for _, c := range spellings {
		f, err := parseFormat(c.format)
		if err != nil {
			t.Fatalf("%s: %v", c.format, err)
		}
		if got, ok := f.read(partitionOf(c.partition)); ok != (c.want != "") || ok && got.String() != c.want {
			t.Errorf("%s reads %s as %v, %t; want %q", c.format, c.partition, got, ok, c.want)
		}
	}
}

func FuzzFormat(f *testing.F) {
	for _, c := range spellings {
		f.Add(c.format, c.partition)
	}
	f.Fuzz(func(t *testing.T, text, values string) {
		if f, err := parseFormat(text); err == nil {
			if got, ok := f.read(partitionOf(values)); ok && got.length() <= 0 {
				t.Errorf("the partition covers %v", got)
			}
		}
	})
}
