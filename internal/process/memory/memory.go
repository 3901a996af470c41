// Package memory keeps the process within the memory that it may have.
package memory

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// usualLimit stands in for the runtime's memory limit where none is set.
	usualLimit = 768 << 20
	// leastLimit is what a small report needs. Below it the collector would run all the time, and save nothing.
	leastLimit = 48 << 20

	// The collector lets the heap grow by as much as is live, up to spareBytes, and always by leastPercent.
	spareBytes   = 32 << 20
	leastPercent = 15
)

// Whole returns the size of the largest file, or part of one, that may be held in memory: 256 MiB, or a third of the
// runtime's memory limit. The rest is for what is made of it.
func Whole() int64 {
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		return limit / 3
	}
	return usualLimit / 3
}

// Within lowers a limit on a size to Whole, but only if the runtime has a memory limit.
func Within(size int64) int64 { return min(size, debug.SetMemoryLimit(-1)/3) }

// MakeRoom precedes the allocation of so many bytes at once. Without it, the last large file would still be in memory.
func MakeRoom(size int64) {
	if size > spareBytes {
		debug.FreeOSMemory()
	}
}

// Fit sets up the runtime of the whole process, so it is for main alone. GOMEMLIMIT and GOGC each turn off their part.
func Fit() {
	if os.Getenv("GOMEMLIMIT") == "" {
		room := addressRoom()
		if container, err := memlimit.FromCgroup(); err == nil {
			room = min(room, container)
		}
		if limit := room / 10 * 8; limit < usualLimit { // the program's own code counts too
			debug.SetMemoryLimit(max(int64(limit), leastLimit))
		}
	}
	if os.Getenv("GOGC") == "" {
		pace(100)
	}
}

// pace runs again after each collection. Go's default would let a large heap grow to twice its size.
func pace(was int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := growthPercent(live[0].Value.Uint64())
	if percent != was {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*int), pace, percent)
}

func growthPercent(live uint64) int {
	return max(int(100*spareBytes/max(live, spareBytes)), leastPercent)
}
