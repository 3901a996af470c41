package memory

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// addressRoom returns what ulimit -v and ulimit -d leave. The runtime has reserved much of the first before it starts.
func addressRoom() uint64 {
	room := uint64(math.MaxUint64)
	var all, data, other uint64 // pages
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &all, &other, &other, &other, &other, &data) // without /proc, nothing counts as used
	for resource, pages := range map[int]uint64{syscall.RLIMIT_AS: all, syscall.RLIMIT_DATA: data} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil {
			room = min(room, limit.Cur-min(limit.Cur, pages*uint64(os.Getpagesize())))
		}
	}
	return room
}
