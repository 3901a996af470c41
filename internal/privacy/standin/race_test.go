package standin

import (
	"sync"
	"testing"
)

func TestFirstReportsAtOneTimeCanAllBeLookedUp(t *testing.T) {
	p := newPlaces(t, true)
	var all []*Names
	var standIns []string
	for range 8 {
		n := Open(t.Context(), p)
		all, standIns = append(all, n), append(standIns, n.Of("col", "fare"))
	}
	var saves sync.WaitGroup
	for _, n := range all {
		saves.Go(func() {
			if err := n.Save(t.Context(), p); err != nil {
				t.Error(err)
			}
		})
	}
	saves.Wait()
	known, err := All(t.Context(), p)
	for _, standIn := range standIns {
		if known[standIn] != "fare" {
			t.Errorf("%s is lost: %v", standIn, err)
		}
	}
}
