package facts

import (
	"slices"
	"testing"

	"hudidoctor/internal/hudi"
)

func TestUnmatchedWrites(t *testing.T) {
	deltas := func(hours ...int) (actions []*Action) {
		for _, hour := range hours {
			actions = append(actions, completedAt(hour, hudi.ActionDeltaCommit))
		}
		return actions
	}
	built := &Action{
		Instant: hudi.Instant{Time: "00000000000000000", Action: hudi.ActionDeltaCommit, State: hudi.Completed},
		Ended:   completedAt(2, "").Started,
	}
	unfinished := deltas(1, 2, 3, 4)
	unfinished[3].State = hudi.Inflight
	for _, c := range []struct {
		name     string
		recorded []*Action
		want     []string
	}{
		{"all recorded", deltas(1, 2, 3, 4), nil},
		{"the oldest archived", deltas(3, 4), nil},
		{"one skipped", deltas(1, 3, 4), []string{hourly(2)}},
		{"one unfinished", unfinished, []string{hourly(4)}},
		{"rebuilt, and then left behind", []*Action{built}, []string{hourly(3), hourly(4)}},
	} {
		data := Timeline{Active: deltas(1, 2, 3, 4, 5)}
		data.Active[4].Write.Files = 0 // an empty commit may go unrecorded
		var got []string
		for _, a := range (&MetadataTable{Actions: c.recorded}).Unmatched(&data) {
			got = append(got, a.Time)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", c.name, got, c.want)
		}
	}
}
