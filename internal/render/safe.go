package render

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns text that a terminal shows and does not obey. Control characters, line breaks, bidirectional
// overrides, other invisible characters and bytes that are not UTF-8 are written as Go writes them in a string.
func Safe(text string) string {
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case r != utf8.RuneError && hidden(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == unicode.MaxASCII
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// safeLines is Safe for text whose line breaks are meant, such as a command.
func safeLines(text string) []string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = Safe(line)
	}
	return lines
}

// Clip shortens text to at most limit characters, keeping both ends, since names often differ only in the last few.
func Clip(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	runes := []rune(text)
	head := (limit - 1) / 2
	return string(runes[:head]) + "…" + string(runes[len(runes)-(limit-1-head):])
}

// Cut shortens a message to at most limit characters, keeping its start.
func Cut(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}

func parenthesized(text, aside string) string {
	if aside == "" {
		return text
	}
	return text + " (" + aside + ")"
}

// Capitalized returns text with its first letter in upper case.
func Capitalized(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

// phrase is a part of prose.
type phrase struct {
	Text string
	Code bool
}

// splitCode makes prose safe, and splits it at its `backquoted` names. A backquote with no partner stays as it is.
func splitCode(prose string) []phrase {
	var parts []phrase
	for rest := Safe(prose); rest != ""; {
		before, after, _ := strings.Cut(rest, "`")
		code, after, closed := strings.Cut(after, "`")
		if !closed || strings.TrimSpace(code) == "" {
			return append(parts, phrase{Text: rest})
		}
		parts, rest = append(parts, phrase{Text: before}, phrase{Text: code, Code: true}), after
	}
	return parts
}
