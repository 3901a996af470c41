package facts

// Samples is what was read from data files, with one field for each sampler. A field is nil if its sampler did not run.
// None holds a value from a file. Bundles store them under these JSON names.
type Samples struct {
	Keys *Keys `json:"keys,omitempty"`
}
