package facts

import "slices"

// maxPaths is how many files one remedy names.
const maxPaths = 100

// Paths is the first of some paths by name.
type Paths []string

// Add merges more paths into p.
func (p *Paths) Add(paths ...string) {
	for _, path := range paths {
		if at, known := slices.BinarySearch(*p, path); !known && at < maxPaths {
			*p = slices.Insert((*p)[:min(len(*p), maxPaths-1)], at, path)
		}
	}
}
