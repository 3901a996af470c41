package render

import "time"

// ClockTime writes a time as every view does: to the minute, in UTC.
func ClockTime(t time.Time) string { return clockTime(t) }

// Seconds writes a duration that is given in seconds.
func Seconds(n float64) string { return seconds(n) }

// Cut shortens a message to at most limit characters, keeping its start.
func Cut(text string, limit int) string { return cut(text, limit) }
