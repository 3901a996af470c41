package lint

import (
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/safe"
)

// plainDate matches a format of a date alone, with no literal text.
var plainDate = text.Pattern(`^[yY]{2,4}[-/._]?[mM]{2}([-/._]?[dD]{2})?$|^[dDmM]{2}[-/._]?[dDmM]{2}[-/._]?[yY]{2,4}$`)

// dateFormat finds letters in the wrong case, which stand for other parts of a time.
func dateFormat(e facts.Entry) (mistake, bool) {
	value := bare(e.Value)
	var slips []safe.Text
	if strings.Contains(value, "mm") {
		slips = append(slips, "`mm` is the minute, and `MM` the month")
	}
	if strings.Contains(value, "DD") {
		slips = append(slips, "`DD` is the day of the year, and `dd` that of the month")
	}
	return mistake{
		kind: "letter case", harm: misread, value: strings.NewReplacer("mm", "MM", "DD", "dd").Replace(value),
		says: "In the format of " + written(e) + ", " + safe.Join(slips, "; ") + ".",
	}, len(slips) > 0 && plainDate().MatchString(value)
}
