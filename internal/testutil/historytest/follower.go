package historytest

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/service/catalog"
)

func init() { register("catalog followers equal it across restarts", followers) }

// follower knows the catalog by its updates alone.
type follower struct {
	version int64
	tables  map[string]catalog.Table
}

func (f *follower) follow(t *testing.T, s *catalog.Snapshot) {
	t.Helper()
	u := s.Since(f.version)
	for _, table := range u.Updated {
		if table.CatalogVersion <= f.version || table.CatalogVersion > u.Version || slices.Contains(u.Deleted, table.Key) {
			t.Fatalf("after version %d, %s came with version %d in %+v", f.version, table.Key, table.CatalogVersion, u)
		}
		f.tables[table.Key] = table
	}
	for _, key := range u.Deleted {
		delete(f.tables, key)
	}
	f.version = u.Version
	whole := map[string]catalog.Table{}
	for _, e := range s.ByName() {
		whole[e.Key()] = e.Table()
	}
	if diff := cmp.Diff(whole, f.tables); diff != "" {
		t.Fatalf("at version %d (-catalog +follower):\n%s", f.version, diff)
	}
}

// randomLake is what jobs find, and which of them should hold each path.
type randomLake struct {
	*rand.Rand
	holders map[string]map[string]bool
}

// look returns a run's results. Many folders share a few names, so that they clash, move and come back.
func (l randomLake) look(job string, whole bool) (tables []ranking.Table) {
	for _, folder := range []string{"/a", "/b", "/c"} {
		if whole && l.IntN(8) == 0 && slices.ContainsFunc([]string{"/t", "/u", "/v"},
			func(name string) bool { return l.holders[folder+name][job] }) {
			tables = append(tables, unreadable(folder))
			continue
		}
		for _, name := range []string{"/t", "/u", "/v"} {
			t := found(folder+name, []string{"small-files", "slow-clean"}[:l.IntN(3)]...)
			switch l.IntN(10) {
			case 0:
				t = unreadable(t.Path)
			case 1:
				t.Database, t.Name = "db", "t"
			case 2, 3, 4, 5:
				if whole {
					delete(l.holders[t.Path], job)
				}
				continue
			}
			if l.holders[t.Path] == nil {
				l.holders[t.Path] = map[string]bool{}
			}
			tables, l.holders[t.Path][job] = append(tables, t), true
		}
	}
	return tables
}

func followers(t *testing.T, d Database) {
	lake, jobs := randomLake{rand.New(rand.NewPCG(11, 7)), map[string]map[string]bool{}}, []string{"hourly", "nightly"}
	leader, standby := d.catalogProcess(t), d.catalogProcess(t)
	all := make([]follower, 4) // each asks half as often as the one before
	for i := range all {
		all[i].tables = map[string]catalog.Table{}
	}
	deletions := 0
	for step := range 100 {
		before, job := leader.Snapshot(), jobs[lake.IntN(2)]
		switch lake.IntN(10) {
		case 0:
			leader.restart()
		case 1: // with no refresh, as when the leader died just now
			standby.clock = leader.clock
			leader, standby = standby, leader
			fallthrough
		case 2:
			must(t, leader.Keep(t.Context(), leader.store, []string{job}))
			for _, holders := range lake.holders {
				maps.DeleteFunc(holders, func(name string, _ bool) bool { return name != job })
			}
		default:
			whole := lake.IntN(4) > 0
			must(t, leader.Apply(t.Context(), leader.store, leader.record(job, whole, lake.look(job, whole)...)))
		}

		now := leader.Snapshot()
		var got, want []string
		for _, e := range now.ByName() {
			got = append(got, e.Latest.Path+" "+strings.Join(e.Jobs, " "))
		}
		for path, holders := range lake.holders {
			if len(holders) > 0 {
				want = append(want, path+" "+strings.Join(slices.Sorted(maps.Keys(holders)), " "))
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) || now.Version < before.Version || before.ID != "" && now.ID != before.ID {
			t.Fatalf("step %d went from version %d to %d, with the tables %q, want %q", step, before.Version, now.Version, got, want)
		}
		deletions += len(now.Since(before.Version).Deleted)
		for i := range all {
			if lake.IntN(1<<i) > 0 {
				continue
			}
			if lake.IntN(3) == 0 {
				must(t, standby.Refresh(t.Context()))
				all[i].follow(t, standby.Snapshot())
			}
			all[i].follow(t, now)
		}
	}
	if deletions < 50 {
		t.Errorf("only %d tables were deleted, which shows too little", deletions)
	}
}
