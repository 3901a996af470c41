package checks

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"hudidoctor/internal/format/human"
)

// Threshold is a number in a check's rule that users may change.
type Threshold struct {
	Name    string `json:"name"`
	Default string `json:"default"`
	Doc     string `json:"meaning"`

	parse func(string) (float64, error)
}

func count(name, value, doc string) Threshold {
	return Threshold{name, value, doc, func(text string) (float64, error) {
		n, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
		if err != nil || !(n >= 0 && n < math.MaxInt32) {
			return 0, errors.New("it is not a number of 0 or more")
		}
		return n, nil
	}}
}

func size(name, value, doc string) Threshold {
	return Threshold{name, value, doc, func(text string) (float64, error) {
		n, err := human.ParseBytes(text)
		return float64(n), err
	}}
}

func span(name, value, doc string) Threshold {
	return Threshold{name, value, doc, func(text string) (float64, error) {
		d, err := human.ParseDuration(text)
		return float64(d), err
	}}
}

func share(name, value, doc string) Threshold {
	return Threshold{name, value, doc, func(text string) (float64, error) {
		digits, percent := strings.CutSuffix(text, "%")
		n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		if percent {
			n /= 100
		}
		if err != nil || !(n >= 0 && n <= 1) {
			return 0, errors.New("it is not a share such as 30% or 0.3")
		}
		return n, nil
	}}
}

// limits is the values of one check's thresholds.
type limits struct {
	values  map[string]float64
	changed map[string]bool // by the user, so that it beats what the writer's config implies
}

func (l limits) float(name string) float64 {
	value, ok := l.values[name]
	if !ok {
		panic("the check has no threshold " + name)
	}
	return value
}

func (l limits) int(name string) int { return int(l.float(name)) }

func (l limits) int64(name string) int64 { return int64(l.float(name)) }

func (l limits) duration(name string) time.Duration { return time.Duration(l.float(name)) }

// unless returns a threshold, or what the writer's config implies for it if that is known and the user has not changed it.
func (l limits) unless(name string, implied int64, known bool) int64 {
	if known && !l.changed[name] {
		return implied
	}
	return l.int64(name)
}
