package standin

import "maps"

// Seed is what an executor needs to make a table's stand-ins as the driver would. It is as private as the key.
type Seed struct {
	Key     []byte
	Ordered Map
}

// Seed returns what an executor needs to make the same stand-ins.
func (n *Names) Seed() *Seed {
	ordered := n.kept()
	maps.DeleteFunc(ordered, func(standIn, _ string) bool { return !isOrdered(standIn) })
	return &Seed{n.key, ordered}
}

// Names returns the stand-ins for an executor, which saves nothing.
func (s *Seed) Names() *Names {
	n := New(s.Key)
	n.kept = func() Map { return s.Ordered }
	return n
}

// Unsaved returns the stand-ins that have been made, for the driver's Add.
func (n *Names) Unsaved() Map {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return maps.Collect(n.allUnsaved)
}

// Add takes stand-ins that an executor made, for the next Save.
func (n *Names) Add(made Map) {
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.Copy(n.unsaved, made)
}
