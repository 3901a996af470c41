package facts

import (
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/hudi"
)

// hourly returns the instant that is so many hours after midnight.
func hourly(hours int) string { return instantAt(midnight.Add(time.Duration(hours) * time.Hour)) }

func completedAt(hours int, action hudi.Action) *Action {
	a := &Action{Instant: hudi.Instant{Time: hourly(hours), Action: action, State: hudi.Completed}, Kind: Kind(action)}
	a.Started = midnight.Add(time.Duration(hours) * time.Hour)
	if action.WritesData() {
		a.Kind, a.Write = KindWrite, &Write{Files: 1}
	}
	return a
}

// cleanAfter returns a clean a minute after one hour's commit, which keeps the commits from another's on.
func cleanAfter(hours, retain int, policy string) *Action {
	a := completedAt(hours, hudi.ActionClean)
	a.Started = a.Started.Add(time.Minute)
	a.Time, a.Clean = instantAt(a.Started), &Clean{Policy: policy, Retain: hourly(retain)}
	return a
}

func writerWith(pairs string) Writer {
	w := Writer{Config: map[string]string{}}
	for pair := range strings.FieldsSeq(pairs) {
		key, value, _ := strings.Cut(pair, "=")
		w.Config[key] = value
	}
	return w
}

func TestRetention(t *testing.T) {
	for _, c := range []struct {
		name, given string
		cleans      []*Action
		want        Retention
	}{
		{"nothing known", "", nil, Retention{KeepCommits, 30, 0, Assumed, hourly(70)}},
		{
			"given", "hoodie.cleaner.commits.retained=5", []*Action{cleanAfter(99, 90, KeepCommits)},
			Retention{KeepCommits, 5, 0, Given, hourly(95)},
		},
		{"given by its 1.x name", "hoodie.clean.commits.retained=5", nil, Retention{KeepCommits, 5, 0, Given, hourly(95)}},
		{"longer than the table's life", "hoodie.cleaner.commits.retained=500", nil, Retention{KeepCommits, 500, 0, Given, ""}},
		{"hours imply their policy", "hoodie.cleaner.hours.retained=12", nil, Retention{KeepHours, 0, 12 * time.Hour, Given, hourly(87)}},
		{
			"a given trigger", "hoodie.cleaner.commits.retained=5 hoodie.clean.max.commits=20", nil, Retention{KeepCommits, 5, 0, Given, hourly(75)},
		},
		{"measured", "", []*Action{cleanAfter(99, 90, KeepCommits)}, Retention{KeepCommits, 10, 0, Inferred, hourly(90)}},
		{"the cleaner stopped long ago", "", []*Action{cleanAfter(20, 11, KeepCommits)}, Retention{KeepCommits, 10, 0, Inferred, hourly(90)}},
		{
			"it runs every eighth commit", "", []*Action{cleanAfter(84, 75, KeepCommits), cleanAfter(92, 83, KeepCommits)},
			Retention{KeepCommits, 10, 0, Inferred, hourly(82)},
		},
		{"it keeps more than was read", "", []*Action{cleanAfter(99, -50, KeepCommits)}, Retention{KeepCommits, 100, 0, Assumed, ""}},
		{
			"measured in hours", "", []*Action{cleanAfter(99, 76, KeepHours)},
			Retention{KeepHours, 0, 24*time.Hour + time.Minute, Inferred, hourly(75)},
		},
		{"versions, cleaned lately", "", []*Action{cleanAfter(95, 0, KeepVersions)}, Retention{KeepVersions, 0, 0, Inferred, ""}},
		{"versions, cleaned long ago", "", []*Action{cleanAfter(20, 0, KeepVersions)}, Retention{KeepVersions, 0, 0, Inferred, hourly(70)}},
	} {
		timeline := Timeline{Active: c.cleans}
		for hour := range 100 {
			timeline.Active = append(timeline.Active, completedAt(hour, hudi.ActionCommit))
		}
		if got := NewRetention(&timeline, writerWith(c.given)); got != c.want {
			t.Errorf("%s: %+v, want %+v", c.name, got, c.want)
		}
	}
	if got := NewRetention(&Timeline{Active: []*Action{cleanAfter(1, 0, KeepHours)}}, Writer{}); got.Horizon != "" {
		t.Errorf("with no commit the horizon is %s", got.Horizon)
	}
}

func TestAnOptionThatIsUnknownIsNotAtItsDefault(t *testing.T) {
	const byCommits, byHours = "hoodie.cleaner.policy=KEEP_LATEST_COMMITS", "hoodie.cleaner.policy=KEEP_LATEST_BY_HOURS"
	for _, c := range []struct {
		shown  string
		cleans []*Action
		want   Retention
	}{
		{byCommits, nil, Retention{KeepCommits, 30, 0, Assumed, hourly(70)}},
		{byCommits, []*Action{cleanAfter(99, 40, KeepCommits)}, Retention{KeepCommits, 60, 0, Inferred, hourly(40)}},
		{byHours, nil, Retention{KeepHours, 0, 24 * time.Hour, Assumed, hourly(70)}},
		{"hoodie.cleaner.commits.retained=500", nil, Retention{KeepCommits, 500, 0, Assumed, ""}},
		{"hoodie.cleaner.commits.retained=5", []*Action{cleanAfter(99, 52, KeepHours)},
			Retention{KeepHours, 0, 48*time.Hour + time.Minute, Inferred, hourly(51)}},
		{byCommits + " hoodie.cleaner.commits.retained=5", nil, Retention{KeepCommits, 5, 0, Given, hourly(95)}},
	} {
		timeline, writer := Timeline{Active: c.cleans}, writerWith(c.shown)
		for hour := range 100 {
			timeline.Active = append(timeline.Active, completedAt(hour, hudi.ActionCommit))
		}
		writer.Partial = true
		if got := NewRetention(&timeline, writer); got != c.want || writer.Known() {
			t.Errorf("%s: %+v, want %+v", c.shown, got, c.want)
		}
	}
}
