package cron

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var nicknames = map[string]string{
	"@HOURLY": "0 * * * *", "@DAILY": "0 0 * * *", "@MIDNIGHT": "0 0 * * *", "@WEEKLY": "0 0 * * 0",
	"@MONTHLY": "0 0 1 * *", "@YEARLY": "0 0 1 1 *", "@ANNUALLY": "0 0 1 1 *",
}

// Parse reads a Quartz expression, a crontab line or one of crontab's nicknames, such as @daily. The text may be in
// quotes, and may end in a comment. An error quotes at most the term at fault.
func Parse(text string) (*Schedule, error) {
	fields := strings.Fields(strings.ToUpper(text))
	if comment := slices.IndexFunc(fields, func(f string) bool { return f[0] == '#' }); comment >= 0 {
		fields = fields[:comment]
	}
	line := strings.Trim(strings.Join(fields, " "), `"'`)
	if meant, ok := nicknames[line]; ok {
		line = meant
	}
	fields = strings.Fields(line)
	switch len(fields) {
	case 5:
		return parse(append([]string{"0"}, fields...), crontabDays)
	case 6, 7:
		return parse(fields, quartzDays)
	}
	return nil, errors.New("a schedule is Quartz's second, minute, hour, day of month, month, day of week and maybe year, " +
		"such as 0 30 2 * * ?, or a crontab line, such as 30 2 * * *")
}

func parse(fields []string, days func(ofMonth, ofWeek string) (dayRule, error)) (*Schedule, error) {
	s, problems := &Schedule{}, make([]error, 6)
	s.seconds, problems[0] = second.set(fields[0])
	s.minutes, problems[1] = minute.set(fields[1])
	s.hours, problems[2] = hour.set(fields[2])
	s.months, problems[3] = month.set(fields[4])
	s.days, problems[4] = days(fields[3], fields[5])
	if len(fields) == 7 && fields[6] != "*" {
		s.years, problems[5] = year.values(fields[6])
	}
	for _, err := range problems {
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// field is the values that one place of an expression can have.
type field struct {
	name        string
	least, most int
	names       []string // from least on
}

var (
	weekdays = strings.Fields("SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY")
	months   = strings.Fields("JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER")

	second         = field{"second", 0, 59, nil}
	minute         = field{"minute", 0, 59, nil}
	hour           = field{"hour", 0, 23, nil}
	dayOfMonth     = field{"day of month", 1, 31, nil}
	month          = field{"month", 1, 12, months}
	quartzWeekday  = field{"day of week", 1, 7, weekdays}
	crontabWeekday = field{"day of week", 0, 7, weekdays}
	year           = field{"year", 1970, 2199, nil}
)

func (f field) set(text string) (s set, err error) {
	values, err := f.values(text)
	for _, n := range values {
		s |= 1 << n
	}
	return s, err
}

// values reads a list of terms.
func (f field) values(text string) (values []int, err error) {
	for term := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		first, last, step, err := f.term(term)
		if err != nil {
			return nil, err
		}
		size := f.most - f.least + 1
		if f.least == 0 && last < first && f.names != nil {
			size-- // crontab's Sunday is both 0 and 7, and a range passes it once
		}
		if last < first {
			last += size
		}
		for n := first; n <= last; n += step {
			values = append(values, f.least+(n-f.least)%size)
		}
	}
	if values == nil {
		return nil, fmt.Errorf("the %s has no value", f.name)
	}
	return values, nil
}

// term reads *, A or A-B, each with or without /STEP. A range may wrap round.
func (f field) term(text string) (first, last, step int, err error) {
	span, stepText, stepped := strings.Cut(text, "/")
	step = 1
	if stepped {
		if step, err = (field{"step of the " + f.name, 0, f.most, nil}).value(stepText); err != nil {
			return 0, 0, 0, err
		}
	}
	if span == "*" || span == "" {
		return f.least, f.most, max(step, 1), nil
	}
	from, to, ranged := strings.Cut(span, "-")
	if first, err = f.value(from); err != nil {
		return 0, 0, 0, err
	}
	switch {
	case ranged:
		last, err = f.value(to)
	case stepped:
		last = f.most
	default:
		last = first
	}
	if step == 0 { // as in Quartz
		return first, first, 1, err
	}
	if err == nil && last < first && f.name == year.name {
		err = fmt.Errorf("the years %s run backwards", span)
	}
	return first, last, step, err
}

// value reads a number, or three or more letters of a name.
func (f field) value(text string) (int, error) {
	if i := slices.IndexFunc(f.names, func(name string) bool { return len(text) >= 3 && strings.HasPrefix(name, text) }); i >= 0 {
		return f.least + i, nil
	}
	if n, err := strconv.ParseUint(text, 10, 16); err == nil && f.least <= int(n) && int(n) <= f.most {
		return int(n), nil
	}
	if f.names == nil {
		return 0, fmt.Errorf("the %s is %d to %d, and cannot be %.20q", f.name, f.least, f.most, text)
	}
	return 0, fmt.Errorf("the %s is %d (%.3s) to %d, or a name, and cannot be %.20q", f.name, f.least, f.names[0], f.most, text)
}
