// Package cron reads schedules and says when they fire. It takes the expressions of org.quartz.CronExpression 2.3.2,
// and the lines of crontab(5):
//
//	Quartz   second minute hour day-of-month month day-of-week [year]    Sunday is 1; one of the days is ?
//	crontab         minute hour day-of-month month day-of-week           Sunday is 0 or 7; either day may match
//
// Clock changes follow Quartz for both: a time that does not exist is skipped, and a time that comes twice fires the
// second time.
//
// It is hand-written because a schedule from a Gobblin job file must fire exactly when Quartz fires it, with L, W, #,
// years and clock changes. The tests compare it with firings recorded from Quartz itself.
package cron

import (
	"math/bits"
	"slices"
	"time"
)

// Schedule is a parsed expression. It is safe for concurrent use.
type Schedule struct {
	seconds, minutes, hours, months set
	days                            dayRule
	years                           []int // nil for all
}

// set has a bit for each value.
type set uint64

func (s set) has(n int) bool { return s>>n&1 == 1 }

// from returns the least value that is n or more, or 64.
func (s set) from(n int) int { return bits.TrailingZeros64(uint64(s >> n << n)) }

// horizon is more years than lie between two Februaries with five Fridays, the rarest day that can be named.
const horizon = 50

// Next returns the first firing after a time, by the clocks of that time's location. It returns false if there is none.
func (s *Schedule) Next(after time.Time) (time.Time, bool) {
	wall := wallClock(after).Truncate(time.Second).Add(time.Second)
	if _, change := after.ZoneBounds(); !change.IsZero() && wallClock(change).Before(wall) {
		wall = wallClock(change) // the clocks are about to go back, and what they showed already is still to fire
	}
	lastYear := after.Year() + horizon
	if s.years != nil {
		lastYear = slices.Max(s.years)
	}
	for wall.Year() <= lastYear {
		if later := s.skip(wall); later.After(wall) {
			wall = later
		} else if at, exists := lastInstant(wall, after.Location()); exists && at.After(after) {
			return at, true
		} else {
			wall = wall.Add(time.Second)
		}
	}
	return time.Time{}, false
}

// skip returns a wall clock's time itself if it matches, and otherwise a later one with no match between the two.
func (s *Schedule) skip(wall time.Time) time.Time {
	year, month, day := wall.Date()
	hour, minute, second := wall.Clock()
	switch {
	case s.years != nil && !slices.Contains(s.years, year):
		return date(year+1, time.January, 1)
	case !s.months.has(int(month)):
		return date(year, month+1, 1)
	case !s.days(wall):
		return date(year, month, day+1)
	case !s.hours.has(hour):
		return time.Date(year, month, day, min(s.hours.from(hour), 24), 0, 0, 0, time.UTC)
	case !s.minutes.has(minute):
		return time.Date(year, month, day, hour, min(s.minutes.from(minute), 60), 0, 0, time.UTC)
	}
	return time.Date(year, month, day, hour, minute, min(s.seconds.from(second), 60), 0, time.UTC)
}

func date(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// wallClock returns what the clocks show at a time, as a time in UTC, where every day is alike.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// lastInstant returns when the clocks of a place last show a time. time.Date does not say which it would choose.
func lastInstant(wall time.Time, place *time.Location) (time.Time, bool) {
	for _, near := range []time.Duration{24 * time.Hour, 0, -24 * time.Hour} {
		_, offset := wall.Add(near).In(place).Zone()
		if at := wall.Add(-time.Duration(offset) * time.Second).In(place); wallClock(at).Equal(wall) {
			return at, true
		}
	}
	return time.Time{}, false
}
