// Package text is the one place where bytes become text. It also compiles patterns on first use.
package text

import (
	"regexp"
	"sync"
)

// Pattern returns a function that compiles a regular expression when it is first called. Most runs need few of the
// program's patterns, and a report on a small table takes little longer than the program's start.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
