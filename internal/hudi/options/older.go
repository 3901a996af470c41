package options

import "strings"

// Older reports whether a is an earlier version of Hudi than b. No release is older than the name of its own line, such as "1.0.x".
func Older(a, b string) bool {
	return Compare(a, b) < 0 && !strings.HasPrefix(a, strings.TrimSuffix(b, ".x")+".")
}
