package metastore

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// TestEachWindowFiresOnceWhenItIsComplete lets real hours pass over a clock change, names a partition after each, and
// loses, repeats, shuffles and batches them. The model knows only which names a window needs.
func TestEachWindowFiresOnceWhenItIsComplete(t *testing.T) {
	changes := [][2]string{
		{"UTC", "2024-02-29"}, {"Europe/Berlin", "2026-03-29"}, {"Europe/Berlin", "2026-10-25"}, {"America/New_York", "2026-03-08"},
		{"America/Santiago", "2022-09-11"}, {"Australia/Lord_Howe", "2026-10-04"}, {"Antarctica/Troll", "2026-03-29"},
		{"Pacific/Apia", "2011-12-30"},
	}
	total := 0
	for seed := range uint64(240) {
		random := rand.New(rand.NewPCG(seed, 0))
		change, hours, all := changes[seed%8], []int{1, 2, 3, 5, 12, 23}[random.IntN(6)], random.IntN(2) == 0
		datasets := []string{"db.a", "db.b", "db.c"}
		rule := ruleOf(t, "job", fmt.Sprintf("datasets=db.a,db.b,db.c; zone=%s; mode=%s; interval=0 */%d * * *; partition.format=yyyy-MM-dd/HH",
			change[0], map[bool]string{false: "any", true: "all"}[all], hours))

		day, _ := time.Parse(time.DateOnly, change[1])
		needs := map[string][]string{} // partitions, by the cause of their window
		var sent [][2]string
		for at := day.AddDate(0, 0, -3); at.Before(day.AddDate(0, 0, 4)); at = at.Add(30 * time.Minute) {
			local := at.In(rule.zone)
			date, first := time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, time.UTC), local.Hour()/hours*hours
			if date.Sub(day).Abs() > 24*time.Hour {
				continue
			}
			clock := func(hour int) string { return date.Add(time.Duration(hour) * time.Hour).Format("2006-01-02T15:04") }
			cause, name := "window "+clock(first)+" to "+clock(min(first+hours, 24)), local.Format("dt=2006-01-02 hr=15")
			needs[cause] = append(needs[cause], name)
			for _, dataset := range datasets {
				if random.IntN(8) > 0 {
					sent = append(sent, [2]string{dataset, name})
				}
			}
		}
		random.Shuffle(len(sent), func(i, j int) { sent[i], sent[j] = sent[j], sent[i] })

		state, seen := "", map[[2]string]bool{}
		for batch := range slices.Chunk(sent, 1+random.IntN(40)) {
			var arrivals []arrival
			for _, s := range batch {
				a, _, _ := rule.match(notification{dataset: s[0], arrived: []partition{partitionOf(s[1])}})
				arrivals, seen[s] = append(arrivals, a), true
			}
			var got, want []string
			for cause, names := range needs {
				whole := 0
				for _, dataset := range datasets {
					if !slices.ContainsFunc(names, func(name string) bool { return !seen[[2]string{dataset, name}] }) {
						whole++
					}
				}
				if whole == len(datasets) || whole > 0 && !all {
					want = append(want, cause)
					delete(needs, cause)
				}
			}
			slices.Sort(want)
			state, got = rule.advance(state, arrivals)
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, %v: %v fires %q, want %q", seed, change, batch, got, want)
			}
			total += len(got)
		}
	}
	if total < 1000 {
		t.Errorf("only %d windows were tried", total)
	}
}

func TestStateIsBoundedAndNothingFiresAgain(t *testing.T) {
	rule, state := ruleOf(t, "job", "datasets=db.a; partition.format=yyyyMMddHH"), ""
	send := func(hours ...int) (causes []string) {
		n := notification{dataset: "db.a"}
		for _, hour := range hours {
			n.arrived = append(n.arrived, partitionOf(sampleDay.Add(time.Duration(hour)*time.Hour).Format("t=2006010215")))
		}
		a, _, _ := rule.match(n)
		state, causes = rule.advance(state, []arrival{a})
		return causes
	}
	hours := []int{-200_000, 2_000_000} // two stray dates
	for i := range 5 * maxSpans {
		hours = append(hours, 2*i)
	}
	if fired := send(hours...); len(fired) != 1 || !strings.HasPrefix(fired[0], "5002 windows from 1978-") || len(state) > 50*maxSpans {
		t.Errorf("a backfill fires %.200q, and leaves %d bytes", fired, len(state))
	}
	if fired := send(hours...); fired != nil {
		t.Errorf("%q fire again", fired)
	}
	if fired := send(-1000, 10*maxSpans-3, 10*maxSpans); len(fired) != 3 {
		t.Errorf("of an old partition, a late one and the next one, %q fire", fired)
	}
}
