// Package human writes and reads sizes, times and counts as people do. Its forms are fixed by the
// report's JSON and the settings ("1.5GB" in powers of 1024, "3d4h"), so no library's forms can replace them.
package human

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const units = "KMGTPE"

// Bytes writes a size in powers of 1024, as "512B" or "1.5GB".
func Bytes(n int64) string {
	value, unit := float64(n), ""
	for i := 0; math.Abs(value) >= 1023.95; i++ {
		value, unit = value/1024, units[i:i+1]
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") + unit + "B"
}

// Count writes a number with commas between the thousands.
func Count[N int | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Plural writes a count and its noun, which takes an "s" unless the count is 1.
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Percent writes a share from 0 to 1.
func Percent(share float64) string {
	if share > 0 && share < 0.005 { // something is never rounded to nothing
		return strconv.FormatFloat(share*100, 'f', int(math.Ceil(-math.Log10(share*100))), 64) + "%"
	}
	return strconv.Itoa(int(math.Round(share*100))) + "%"
}

const day = 24 * time.Hour

// Duration writes a length of time in at most two units, as "250ms", "4.2s", "5m30s" or "3d4h".
func Duration(d time.Duration) string {
	two := func(large, small time.Duration, largeUnit, smallUnit string) string {
		d = d.Round(small)
		if d%large == 0 {
			return fmt.Sprintf("%d%s", d/large, largeUnit)
		}
		return fmt.Sprintf("%d%s%d%s", d/large, largeUnit, d%large/small, smallUnit)
	}
	switch {
	case d >= 2*day:
		return two(day, time.Hour, "d", "h")
	case d >= time.Hour-time.Second/2:
		return two(time.Hour, time.Minute, "h", "m")
	case d >= time.Minute-50*time.Millisecond:
		return two(time.Minute, time.Second, "m", "s")
	case d >= time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return strconv.FormatInt(d.Milliseconds(), 10) + "ms"
}

// splitNumber returns a text's leading number, which may not be negative, and the unit that follows it in upper case.
func splitNumber(text string) (float64, string, bool) {
	text = strings.TrimSpace(text)
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	return n, strings.ToUpper(text[len(digits):]), err == nil && n >= 0
}

// ParseBytes reads a size such as "1048576", "24MB", "1.5 GiB" or "64k". Units are powers of 1024.
func ParseBytes(text string) (int64, error) {
	n, unit, ok := splitNumber(text)
	unit = strings.TrimSuffix(strings.TrimSuffix(unit, "B"), "I")
	if unit != "" {
		power := strings.Index(units, unit)
		n, ok = n*math.Pow(1024, float64(power+1)), ok && power >= 0 && len(unit) == 1
	}
	if !ok || n >= math.MaxInt64 {
		return 0, errors.New("it is not a size such as 24MB")
	}
	return int64(n), nil
}

// ParseDuration reads a length of time such as "90s", "1h30m", "10 min", "7d" or "3d4h".
func ParseDuration(text string) (time.Duration, error) {
	if n, unit, ok := splitNumber(text); ok {
		long := map[string]time.Duration{
			"D": day, "DAY": day, "HOUR": time.Hour, "MIN": time.Minute, "MINUTE": time.Minute, "SEC": time.Second, "SECOND": time.Second,
		}
		if length, known := long[strings.TrimSuffix(unit, "S")]; known && n*float64(length) < math.MaxInt64 {
			return time.Duration(n * float64(length)), nil
		}
	}
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	var days float64
	if count, rest, found := strings.Cut(text, "d"); found {
		if n, err := strconv.ParseUint(count, 10, 32); err == nil {
			days, text = float64(n), rest
		}
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || days*float64(day)+float64(d) >= math.MaxInt64 {
		return 0, errors.New("it is not a length of time such as 90s, 2h or 7d")
	}
	return time.Duration(days)*day + d, nil
}
