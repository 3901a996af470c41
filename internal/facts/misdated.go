package facts

import (
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/hudi"
)

// MisdatedPartitions returns the partitions of 1970 or of the far future, in a table whose other dates are nowhere near.
func (t *Table) MisdatedPartitions() []string {
	const farYears, fewestOthers, most = 20, 3, 100
	if t.Files == nil {
		return nil
	}
	if t.Files.Misdated != nil {
		return t.Files.Misdated
	}
	var far []string
	now, others := t.Clock.Now.Year(), 0
	for i := range t.Files.Partitions {
		name := t.Files.Partitions[i].Name
		switch year := yearIn(name); {
		case year == 0:
		case year == 1970 || year > now+farYears:
			far = append(far, name)
		case year < 1970+farYears || year > now+farYears/2:
			return nil
		default:
			others++
		}
	}
	if others < fewestOthers {
		return nil
	}
	return slices.DeleteFunc(far[:min(len(far), most)], func(name string) bool {
		return !slices.Contains(hudi.DateLevels(strings.Split(name, "/")), true)
	})
}

// yearIn returns the first year that a value of a partition starts with, or 0.
func yearIn(partition string) int {
	for level := range strings.SplitSeq(partition, "/") {
		value := level[strings.IndexByte(level, '=')+1:]
		if len(value) < 4 || !hudi.Digits(value[:4]) {
			continue
		}
		if year, _ := strconv.Atoi(value[:4]); year >= 1970 && year < 2100 {
			return year
		}
	}
	return 0
}
