// Package inside seals the exported functions that only this module's packages may call.
package inside

// Only is a parameter that no outside program can give.
type Only struct{ _ struct{} }
