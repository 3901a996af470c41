package hudi

import (
	"regexp"
	"slices"
	"strings"
)

// IsNullPartition reports whether a partition value is the one that Hudi writes for null.
func IsNullPartition(value string) bool {
	return value == "__HIVE_DEFAULT_PARTITION__" || value == "default"
}

const (
	yearPattern  = `(19[7-9]\d|20\d\d)`
	monthPattern = `(0[1-9]|1[0-2])`
	dayPattern   = `(0[1-9]|[12]\d|3[01])`
	timePattern  = `(([-_T ]|%20)?([01]\d|2[0-3])(([-:]|%3A)?[0-5]\d){0,2})?`
)

var (
	wholeDate = regexp.MustCompile(`^` + yearPattern + `(([-_]|%2F)` + monthPattern + `|([-_]|%2F)?` + monthPattern + `([-_]|%2F)?` +
		dayPattern + timePattern + `)$`)
	yearOnly    = regexp.MustCompile(`^` + yearPattern + `$`)
	yearColumn  = regexp.MustCompile(`(?i)^(.*year|y|yr|yyyy)$`)
	clockColumn = regexp.MustCompile(`(?i)^(.*(month|day|hour|minute)|m|mm|d|dd|h|hh|hr)$`)
)

// DateUnit is the finest part of a date that a level of a partition path gives.
type DateUnit int

// The units. Hour also stands for any finer one.
const (
	NoDate DateUnit = iota
	Year
	Month
	Day
	Hour
)

var unitSuffixes = []string{"", "-year", "-month", "-day", "-hour"}

// Suffix returns what follows the stand-in of such a level, so that a bundle's partitions are dated as its table's are.
func (u DateUnit) Suffix() string { return unitSuffixes[u] }

// DateUnits returns the unit of each level of a partition path that spells a date or a part of one, as in 2026-11-05,
// 2026/11/05 and day=2026-11-05/hour=08.
func DateUnits(levels []string) []DateUnit {
	units := make([]DateUnit, len(levels))
	split := func(level string) (column, value string) {
		if column, value, hive := strings.Cut(level, "="); hive {
			return column, value
		}
		return "", level
	}
	short := func(i int) bool {
		column, value := split(levels[i])
		return len(value) <= 2 && Digits(value) && (column == "" || clockColumn.MatchString(column))
	}
	for i, level := range levels {
		switch column, value := split(level); {
		case strings.HasPrefix(value, "part_"):
			units[i] = DateUnit(max(slices.Index(unitSuffixes, value[max(strings.LastIndexByte(value, '-'), 0):]), 0))
		case len(value) == 4 && yearOnly.MatchString(value) && (yearColumn.MatchString(column) || i+1 < len(levels) && short(i+1)):
			units[i] = Year
		case len(value) > 4 && (value[0] == '1' || value[0] == '2') && wholeDate.MatchString(value):
			units[i] = wholeUnit(value)
		case i > 0 && units[i-1] != NoDate && short(i):
			units[i] = min(units[i-1]+1, Hour)
		}
	}
	return units
}

var dateSeparators = strings.NewReplacer("%2F", "", "-", "", "_", "")

func wholeUnit(date string) DateUnit {
	switch len(dateSeparators.Replace(date)) {
	case len("202611"):
		return Month
	case len("20261105"):
		return Day
	}
	return Hour
}

// DateLevels reports which levels of a partition path have a unit.
func DateLevels(levels []string) []bool {
	dated := make([]bool, len(levels))
	for i, unit := range DateUnits(levels) {
		dated[i] = unit != NoDate
	}
	return dated
}
