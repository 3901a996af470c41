package cron

import (
	"cmp"
	"errors"
	"strings"
	"time"
)

// dayRule reports whether a schedule fires on a day.
type dayRule func(day time.Time) bool

// crontabDays lets either field match, unless one of them begins with a star.
func crontabDays(ofMonth, ofWeek string) (dayRule, error) {
	if ofMonth == "?" || ofWeek == "?" {
		ofMonth, ofWeek = strings.Replace(ofMonth, "?", "*", 1), strings.Replace(ofWeek, "?", "*", 1)
	}
	dates, err := dayOfMonth.set(ofMonth)
	if err != nil {
		return nil, err
	}
	week, err := crontabWeekday.set(ofWeek)
	week |= week >> 7
	both := ofMonth[0] == '*' || ofWeek[0] == '*'
	return func(day time.Time) bool {
		byDate, byWeek := dates.has(day.Day()), week.has(int(day.Weekday()))
		return byDate && byWeek || !both && (byDate || byWeek)
	}, err
}

func quartzDays(ofMonth, ofWeek string) (dayRule, error) {
	switch {
	case (ofMonth == "?") == (ofWeek == "?"):
		return nil, errors.New("in Quartz's six fields, exactly one of the day of month and the day of week is ?, as in 0 30 2 * * ?")
	case ofWeek == "?":
		return quartzDates(ofMonth)
	}
	return quartzWeekdays(ofWeek)
}

// quartzDates reads a list, or one of L, L-3, 15W, LW and L-3W.
func quartzDates(text string) (dayRule, error) {
	if !strings.ContainsAny(text, "LW") {
		dates, err := dayOfMonth.set(text)
		return func(day time.Time) bool { return dates.has(day.Day()) }, err
	}
	if strings.Contains(text, ",") {
		return nil, errors.New("a day of month with L or W cannot be part of a list")
	}
	text, workday := strings.CutSuffix(text, "W")
	var n int
	var err error
	if offset, ok := strings.CutPrefix(text, "L-"); ok {
		n, err = field{"number of days before the last", 0, 30, nil}.value(offset)
	} else if text != "L" {
		n, err = dayOfMonth.value(text)
	}
	return func(day time.Time) bool {
		wanted := n
		if text[0] == 'L' {
			wanted = daysIn(day) - n
		}
		if workday && wanted > 0 {
			wanted = nearestWorkday(day, wanted)
		}
		return day.Day() == wanted
	}, err
}

// nearestWorkday stays inside the month.
func nearestWorkday(month time.Time, day int) int {
	switch weekday := date(month.Year(), month.Month(), day).Weekday(); {
	case weekday == time.Saturday && day == 1:
		return 3
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == daysIn(month):
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}

// quartzWeekdays reads a list, or one of L, 6L and 6#3.
func quartzWeekdays(text string) (dayRule, error) {
	if text == "L" {
		text = "SAT"
	}
	number := func(day time.Time) int { return int(day.Weekday()) + 1 }
	if !strings.ContainsAny(text, "L#") {
		week, err := quartzWeekday.set(text)
		return func(day time.Time) bool { return week.has(number(day)) }, err
	}
	if strings.Contains(text, ",") {
		return nil, errors.New("a day of week with L or # cannot be part of a list")
	}
	if name, nth, ok := strings.Cut(text, "#"); ok {
		weekday, err := quartzWeekday.value(name)
		n, badNth := field{"number after #", 1, 5, nil}.value(nth)
		return func(day time.Time) bool { return number(day) == weekday && (day.Day()+6)/7 == n }, cmp.Or(err, badNth)
	}
	weekday, err := quartzWeekday.value(strings.TrimSuffix(text, "L"))
	return func(day time.Time) bool { return number(day) == weekday && day.Day()+7 > daysIn(day) }, err
}

func daysIn(month time.Time) int { return date(month.Year(), month.Month()+1, 0).Day() }
