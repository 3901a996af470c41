package chart

import (
	"math"
	"time"

	"hudidoctor/internal/format/human"
)

// Unit is what a value axis measures.
type Unit int

// The units.
const (
	Count Unit = iota
	Bytes
	Millis
)

const day = 24 * time.Hour

// roundTimes are the steps that a clock or a calendar makes round.
var roundTimes = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 4 * day, 7 * day, 14 * day,
}

// largest keeps an axis, rounded up, within an int64 of bytes or of nanoseconds.
func (u Unit) largest() float64 {
	if u == Millis {
		return 1e12
	}
	return 1e18
}

func (u Unit) format(n float64) string {
	switch {
	case n == 0:
		return "0"
	case u == Bytes:
		return human.Bytes(int64(n))
	case u == Millis:
		return human.Duration(time.Duration(n) * time.Millisecond)
	case n >= 1e6 && math.Mod(n, 1e6) == 0:
		return human.Count(int64(n/1e6)) + "M"
	}
	return human.Count(int64(n))
}

// step returns the smallest round step that is at least the given one.
func (u Unit) step(least float64) float64 {
	scale := 1.0
	switch {
	case u == Bytes:
		for ; least > 500; least /= 1024 {
			scale *= 1024
		}
	case u == Millis && least > 500:
		for _, d := range roundTimes {
			if ms := float64(d.Milliseconds()); ms >= least {
				return ms
			}
		}
		scale = float64(day.Milliseconds())
		least /= scale
	}
	for power := 1.0; ; power *= 10 {
		for _, digit := range []float64{1, 2, 5} {
			if digit*power >= least {
				return digit * power * scale
			}
		}
	}
}

// axis returns a round top at or above the peak, and at most five ticks from zero to it, placed in percent.
func (u Unit) axis(peak float64) (float64, []tick) {
	peak = min(max(peak, 1), u.largest())
	step := u.step(peak / 4)
	steps := int(math.Ceil(peak / step))
	ticks := make([]tick, steps+1)
	for i := range ticks {
		ticks[i] = tick{percent(float64(i), float64(steps)), u.format(float64(i) * step), i != 0 && i != steps}
	}
	return step * float64(steps), ticks
}

// timeTicks marks at most eight round times, in UTC. Midnights carry the date.
func timeTicks(from, to time.Time) []tick {
	const most = 8
	from, to = from.UTC(), to.UTC()
	span := between(from, to)
	var ticks []tick
	add := func(at time.Time, layout string) {
		if !at.Before(from) {
			ticks = append(ticks, tick{percent(between(from, at), span), at.Format(layout), len(ticks)%3 != 0})
		}
	}
	for _, step := range roundTimes {
		if n := span / step.Seconds(); n >= most || n >= most-2 && step < time.Minute { // Seconds make labels longer.
			continue
		}
		for at := from.Truncate(step); !at.After(to); at = at.Add(step) {
			layout := "15:04"
			if step < time.Minute {
				layout = time.TimeOnly
			}
			if step >= day || at.Equal(at.Truncate(day)) {
				layout = "Jan 2"
			}
			add(at, layout)
		}
		return ticks
	}
	months := int(span/(30*day).Seconds()/(most-2)) + 1
	for at := time.Date(from.Year(), from.Month(), 1, 0, 0, 0, 0, time.UTC); !at.After(to); at = at.AddDate(0, months, 0) {
		add(at, "Jan 2006")
	}
	return ticks
}

// between is in seconds, and unlike Time.Sub does not stop at 292 years.
func between(from, to time.Time) float64 { return float64(to.UnixMilli()-from.UnixMilli()) / 1000 }
