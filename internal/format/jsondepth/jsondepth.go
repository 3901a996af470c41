// Package jsondepth limits the nesting of JSON before gjson reads it. gjson recurses without a limit of its own, and
// encoding/json's limit of 10,000 cannot be set and costs a full parse.
package jsondepth

import "strings"

// Max is the deepest nesting that is read.
const Max = 200

// Exceeded reports whether JSON text nests deeper than Max.
func Exceeded(text string) bool { return ExceededAt(text, 0) }

// ExceededAt is Exceeded for a value that already lies inside depth objects or arrays.
func ExceededAt(text string, depth int) bool {
	if depth+strings.Count(text, "{")+strings.Count(text, "[") <= Max {
		return false
	}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			depth++
			if depth > Max {
				return true
			}
		case '}', ']':
			depth--
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		}
	}
	return false
}
