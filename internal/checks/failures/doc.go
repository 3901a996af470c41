// Package failures says why a job failed.
//
// The catalogue is in the files named entries_AREA.go, and entry.go says what an entry is. A failure is matched with an entry
// (match.go), which explains it in a Scene; finding.go makes the findings of that. docs/failures.md ends with how to add one.
package failures
