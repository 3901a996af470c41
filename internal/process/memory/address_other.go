//go:build !linux

package memory

import "math"

func addressRoom() uint64 { return math.MaxUint64 }
