package standin

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func numbered(n int) []string {
	values := make([]string, n)
	for i := range values {
		values[i] = fmt.Sprintf("customer%06d", i)
	}
	return values
}

// inOrder fails unless the stand-ins sort as the values do, and returns the length of the longest.
func inOrder(t *testing.T, n *Names, values []string) (longest int) {
	t.Helper()
	before := ""
	for _, value := range slices.Sorted(slices.Values(values)) {
		standIn := n.InOrder(0, value)
		if standIn <= before || !isOrdered(standIn) {
			t.Fatalf("%s has %s, which follows %s", value, standIn, before)
		}
		before, longest = standIn, max(longest, len(standIn))
	}
	return longest
}

const usual = len(orderedPrefix) + length

func TestOrderIsKeptHoweverValuesArrive(t *testing.T) {
	values := numbered(10_000)
	for name, c := range map[string]struct {
		arrange func([]string) []string
		longest int
	}{
		"ascending":  {func(v []string) []string { return v }, usual},
		"descending": {func(v []string) []string { slices.Reverse(v); return v }, usual},
		"shuffled": {func(v []string) []string {
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(v), func(i, j int) { v[i], v[j] = v[j], v[i] })
			return v
		}, usual + blockDigits},
		"in ranges, side by side": {func(v []string) (mixed []string) {
			for i := range v {
				mixed = append(mixed, v[i%20*(len(v)/20)+i/20])
			}
			return mixed
		}, usual},
		"from both ends": {func(v []string) (mixed []string) {
			for i := range 300 {
				mixed = append(mixed, v[i], v[len(v)-1-i])
			}
			return mixed
		}, 200},
	} {
		n, arrived := New([]byte("key")), c.arrange(slices.Clone(values))
		for _, value := range arrived {
			n.InOrder(0, value)
		}
		if longest := inOrder(t, n, arrived); longest > c.longest {
			t.Errorf("%s: a stand-in has %d letters", name, longest)
		}
	}
}

func TestAStandInSaysNothingOfWhereItsValueLies(t *testing.T) {
	low, high := 0, 0
	for key := range 200 {
		if New([]byte{byte(key)}).InOrder(0, "1900-01-01") < New([]byte{byte(key)}).InOrder(0, "2026-11-05") {
			low++
		} else {
			high++
		}
	}
	if min(low, high) < 70 {
		t.Errorf("the earlier date has the lower stand-in under %d keys, and the higher under %d", low, high)
	}
}

func TestARunContinuesThePreviousOne(t *testing.T) {
	for name, values := range map[string][]string{"a day each run": numbered(200), "a backfill": numbered(200)} {
		if name == "a backfill" {
			slices.Reverse(values)
		}
		values = slices.Concat([]string{"1970", "unknown"}, values)
		kept := Map{}
		var n *Names
		for i := 12; i <= len(values); i++ {
			n = New([]byte("key"))
			n.kept = func() Map { return kept }
			for _, value := range values[:i] {
				n.InOrder(0, value)
			}
			maps.Copy(kept, n.Unsaved())
		}
		if longest := inOrder(t, n, values); longest > usual || len(kept) != len(values) {
			t.Errorf("%s: %d values have %d stand-ins, of up to %d letters", name, len(values), len(kept), longest)
		}
	}
}

func TestMapsThatDisagreeStillGiveOneOrder(t *testing.T) {
	values, kept := numbered(50), Map{"part_!": "x", "part_a22222222222": "y"}
	for machine := range 3 {
		n := New([]byte("key"))
		for _, value := range values[machine*10:] {
			n.InOrder(0, value)
			n.Of("part", value) // as release 0.1.0 did
		}
		maps.Copy(kept, n.Unsaved())
	}
	var runs []string
	for range 2 {
		n := New([]byte("key"))
		n.kept = func() Map { return kept }
		inOrder(t, n, values)
		maps.Copy(kept, n.Unsaved())
		runs = append(runs, n.InOrder(0, values[7])+n.InOrder(0, values[40]))
	}
	if runs[0] != runs[1] || strings.Contains(runs[0], "!") {
		t.Errorf("two runs give %q", runs)
	}
}
