package properties

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
)

// The control characters that have a short escape, and the letter of each.
const controls, controlNames = "\t\n\r\f", "tnrf"

// Format writes comments and then entries, sorted by key, in ASCII that java.util.Properties reads back.
func Format(comments []string, m map[string]string) []byte {
	var out []byte
	for _, comment := range comments {
		out = append(out, '#')
		for _, r := range comment {
			out = appendASCII(out, r)
		}
		out = append(out, '\n')
	}
	for _, key := range slices.Sorted(maps.Keys(m)) {
		out = append(appendEscaped(out, key, `\=:#! `), '=')
		if strings.HasPrefix(m[key], " ") {
			out = append(out, '\\')
		}
		out = append(appendEscaped(out, m[key], `\=:#!`), '\n')
	}
	return out
}

func appendEscaped(out []byte, s, special string) []byte {
	for _, r := range s {
		if strings.ContainsRune(special, r) {
			out = append(out, '\\')
		}
		out = appendASCII(out, r)
	}
	return out
}

func appendASCII(out []byte, r rune) []byte {
	if ' ' <= r && r <= '~' {
		return append(out, byte(r))
	}
	if i := strings.IndexRune(controls, r); i >= 0 {
		return append(out, '\\', controlNames[i])
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		out = fmt.Appendf(out, `\u%04X`, unit)
	}
	return out
}
