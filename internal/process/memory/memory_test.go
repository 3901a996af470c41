package memory

import (
	"math"
	"runtime/debug"
	"testing"
)

func TestLimitsFollowTheRuntimes(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for _, c := range []struct{ limit, whole, within int64 }{
		{math.MaxInt64, 256 << 20, 1 << 30}, {300 << 20, 100 << 20, 100 << 20}, {6 << 30, 2 << 30, 1 << 30},
	} {
		debug.SetMemoryLimit(c.limit)
		if whole, within := Whole(), Within(1<<30); whole != c.whole || within != c.within {
			t.Errorf("with a limit of %d: %d and %d", c.limit, whole, within)
		}
	}
}

func TestALargeHeapGrowsLess(t *testing.T) {
	for live, want := range map[uint64]int{0: 100, 32 << 20: 100, 128 << 20: 25, 8 << 30: 15} {
		if got := growthPercent(live); got != want {
			t.Errorf("%d bytes may grow by %d%%, want %d%%", live, got, want)
		}
	}
}
