package api

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// A pattern of java.text.SimpleDateFormat is quoted text, runs of one letter, and other characters.
	patternPart = regexp.MustCompile(`''|'(?:[^']|'')*'|y+|M+|d+|H+|h+|m+|s+|S+|a+|E+|X+|Z+|z+|(?s:.)`)
	digitsPart  = regexp.MustCompile(`^(y+|MM?|d+|H+|h+|m+|s+|S+)$`)
	leadingZone = regexp.MustCompile(`^(?:(?:GMT|UTC)?([+-])(\d\d):?([0-5]\d)?|GMT|UTC|Z)`)

	errMismatch = errors.New("they do not match")
)

// parseJavaTime reads a time by a pattern of SimpleDateFormat, in UTC unless it has an offset. Unlike Java, it refuses
// text that is left over, and fields that are out of range. Gobblin's clients send the pattern, and a Go layout cannot
// express all of them: it has no way to quote literal text.
func parseJavaTime(pattern, text string) (time.Time, error) {
	fields, offset := map[byte]int{'y': 1970, 'M': 1, 'd': 1}, 0
	leading := func(class string) string { return text[:len(text)-len(strings.TrimLeft(text, class))] }
	parts := patternPart.FindAllString(pattern, -1)
	for i, part := range parts {
		var read string
		switch letter := part[0]; {
		case digitsPart.MatchString(part):
			read = leading("0123456789")
			if i+1 < len(parts) && digitsPart.MatchString(parts[i+1]) {
				read = read[:min(len(read), len(part))] // adjacent numbers are split by their widths
			}
			n, err := strconv.Atoi(read)
			if err != nil || n > 9999 {
				return time.Time{}, errMismatch
			}
			fields[letter] = n
			if letter == 'y' && len(part) <= 2 && len(read) == 2 {
				fields[letter] += 2000
			}
		case letter == 'M', letter == 'E', letter == 'a':
			read = leading("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")
			if month, err := time.Parse("Jan", read[:min(len(read), 3)]); letter == 'M' && err == nil {
				fields['M'] = int(month.Month())
			} else if letter == 'M' {
				return time.Time{}, errMismatch
			} else if strings.EqualFold(read, "PM") {
				fields['a'] = 12
			}
		case letter == 'X', letter == 'Z', letter == 'z':
			if m := leadingZone.FindStringSubmatch(text); m != nil {
				hours, _ := strconv.Atoi(m[1] + m[2]) // 0 if absent
				minutes, _ := strconv.Atoi(m[1] + m[3])
				read, offset = m[0], hours*3600+minutes*60
			}
		case letter|0x20 >= 'a' && letter|0x20 <= 'z':
			return time.Time{}, fmt.Errorf("%s is not one of the letters y M d H h m s S a E X Z z", part)
		case letter == '\'' && len(part) > 2:
			read = strings.ReplaceAll(part[1:len(part)-1], "''", "'")
		default:
			read = strings.ReplaceAll(part, "''", "'")
		}
		var ok bool
		text, ok = strings.CutPrefix(text, read)
		if !ok || read == "" {
			return time.Time{}, errMismatch
		}
	}
	if hour, twelve := fields['h']; twelve && hour <= 12 {
		fields['H'] = hour%12 + fields['a']
	}
	t := time.Date(fields['y'], time.Month(fields['M']), fields['d'], fields['H'], fields['m'], fields['s'],
		fields['S']*1e6, time.FixedZone("", offset))
	if text != "" || int(t.Month()) != fields['M'] || t.Day() != fields['d'] || fields['h'] > 12 || fields['m'] > 59 ||
		fields['s'] > 59 || fields['S'] > 999 {
		return time.Time{}, errMismatch
	}
	return t, nil
}
