package collectors

import (
	"hudidoctor/internal/facts"
	"hudidoctor/internal/storage/drivers"
)

// Stores returns what the drivers say of their stores, as plain data for checks and remedies.
func Stores() (all []facts.Store) {
	for _, d := range drivers.All {
		all = append(all, facts.Store{Schemes: d.Schemes, StoreTraits: facts.StoreTraits(d.Traits)})
	}
	return all
}
