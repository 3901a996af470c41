package cli_test

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

func timelineOf(t *testing.T, table string, flags ...string) []report.Action {
	t.Helper()
	var rows []report.Action
	err := json.Unmarshal([]byte(succeed(t, append([]string{"timeline", table, "--format", "json"}, flags...)...).stdout), &rows)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestTimelineJoinsTheArchiveToTheActiveTimeline(t *testing.T) {
	for _, name := range []string{"mor_v6", "mor_v9"} {
		table := fixture.Table(t, name)
		rows, r := timelineOf(t, table), reportOn(t, table, "--archive")
		active := slices.DeleteFunc(slices.Clone(rows), func(a report.Action) bool { return a.Archived })
		if diff := cmp.Diff(r.MetaInfo.Actions, active); diff != "" {
			t.Errorf("%s (-report +timeline)\n%s", name, diff)
		}
		if load := rows[0]; !load.Archived || load.Inserts == 0 || load.DurationMS == nil || load.Instant != r.MetaInfo.Totals.FirstInstant {
			t.Errorf("%s: the first row is %+v", name, load)
		}
		if !slices.ContainsFunc(rows, func(a report.Action) bool { return a.Archived && a.Kind == "compaction" && a.Action == "commit" }) {
			t.Errorf("%s: no archived compaction", name)
		}

		third := rows[2]
		for flags, want := range map[string][]report.Action{
			"--limit 3":                rows[len(rows)-3:],
			"--since " + third.Instant: rows[2:],
			"--since " + third.RequestedAt.Format(time.RFC3339Nano): rows[2:],
			"--since 2001-01-01 --limit 1000":                       rows,
			"--since 1s":                                            {},
		} {
			if diff := cmp.Diff(want, timelineOf(t, table, strings.Fields(flags)...)); diff != "" {
				t.Errorf("%s %s (-want +got)\n%s", name, flags, diff)
			}
		}
		if diff := cmp.Diff(rows, timelineOf(t, table, "--since", "2001-01-01 08:30 UTC")); diff != "" {
			t.Errorf("%s since a time as the report prints it (-want +got)\n%s", name, diff)
		}
		records, err := csv.NewReader(strings.NewReader(succeed(t, "timeline", table, "--format", "csv").stdout)).ReadAll()
		if err != nil || len(records) != len(rows)+1 {
			t.Errorf("%s: %d CSV records for %d rows: %v", name, len(records), len(rows), err)
		}
	}
}

func TestTimelineOfTheMetadataTable(t *testing.T) {
	table := fixture.Table(t, "cow_v9")
	rows := timelineOf(t, table, "--metadata-table")
	if !strings.HasPrefix(rows[0].Instant, "00000000000000") ||
		!slices.ContainsFunc(rows, func(a report.Action) bool { return a.Kind == "compaction" && a.BytesWritten > 0 }) {
		t.Errorf("rows: %+v", rows)
	}
	o := run(t, "timeline", fixture.Table(t, "ordered_keys_v6"), "--metadata-table")
	if o.code != 1 || !strings.Contains(o.err, "no metadata table") {
		t.Errorf("exit %d: %s", o.code, o.err)
	}
}
