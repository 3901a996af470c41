package check

import (
	"strings"
	"time"

	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/privacy/safe"
)

// Evidence is what was measured, by name. A string in it is a safe.Text or a safe.Value, or else is never posted.
// A number that is not a count is a Bytes, a Share or a time.Duration.
type Evidence = map[safe.Text]any

// Bytes is a size.
type Bytes int64

// Share is a part of 1.
type Share float64

// Plain returns evidence as a report holds it. JSON has no units, so the key of a number ends in its unit.
func Plain(e Evidence) Evidence {
	plain := make(Evidence, len(e))
	for key, value := range e {
		var unit safe.Text
		switch v := value.(type) {
		case Bytes:
			value, unit = int64(v), "bytes"
		case Share:
			value, unit = float64(v), "share"
		case time.Duration:
			value, unit = int64(v.Round(time.Second)/time.Second), "seconds"
		case Evidence:
			value = Plain(v)
		case []Evidence:
			value = measure.Each(v, Plain)
		}
		if !strings.HasSuffix(string(key), string(unit)) {
			key += "_" + unit
		}
		plain[key] = value
	}
	return plain
}
