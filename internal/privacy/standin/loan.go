package standin

import "maps"

// Loan is what another machine needs to make a table's stand-ins as this one would. It is as private as the key.
type Loan struct {
	Key     []byte
	Ordered Map
}

// Lend returns the loan of these stand-ins.
func (n *Names) Lend() *Loan {
	ordered := n.kept()
	maps.DeleteFunc(ordered, func(standIn, _ string) bool { return !isOrdered(standIn) })
	return &Loan{n.key, ordered}
}

// Names returns the stand-ins on the machine that borrows them, which saves nothing.
func (l *Loan) Names() *Names {
	n := New(l.Key)
	n.kept = func() Map { return l.Ordered }
	return n
}

// Unsaved returns the stand-ins that have been made, for the lender's Add.
func (n *Names) Unsaved() Map {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return maps.Collect(n.allUnsaved)
}

// Add takes stand-ins that a borrower made, for the next Save.
func (n *Names) Add(made Map) {
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.Copy(n.unsaved, made)
}
