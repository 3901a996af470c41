package check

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

// CountLimit declares a threshold that is a number.
func CountLimit(name, value, doc string) Threshold {
	return Threshold{name, value, doc, func(text string) (float64, error) {
		n, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
		if err != nil || !(n >= 0 && n < math.MaxInt32) {
			return 0, errors.New("it is not a number of 0 or more")
		}
		return n, nil
	}}
}

// SizeLimit declares a threshold that is a size, such as 25MB.
func SizeLimit(name, value, doc string) Threshold {
	return Threshold{name, value, doc, func(text string) (float64, error) {
		n, err := human.ParseBytes(text)
		return float64(n), err
	}}
}

// TimeLimit declares a threshold that is a duration, such as 2h.
func TimeLimit(name, value, doc string) Threshold {
	return Threshold{name, value, doc, func(text string) (float64, error) {
		d, err := human.ParseDuration(text)
		return float64(d), err
	}}
}

// ShareLimit declares a threshold that is a share, such as 30%.
func ShareLimit(name, value, doc string) Threshold {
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

// Limits is the values of one check's thresholds.
type Limits struct {
	values  map[string]float64
	changed map[string]bool // by the user, so that it beats what the writer's config implies
}

// Defaults returns the limits of a check that the user has not changed.
func (c *Check) Defaults() Limits {
	l := Limits{map[string]float64{}, map[string]bool{}}
	for _, t := range c.Thresholds {
		value, err := t.parse(t.Default)
		if err != nil {
			panic("the default of " + c.ID + "." + t.Name + " is wrong: " + err.Error())
		}
		l.values[t.Name] = value
	}
	return l
}

// Change gives a threshold the user's value.
func (l Limits) Change(t Threshold, text string) error {
	value, err := t.parse(text)
	if err == nil {
		l.values[t.Name], l.changed[t.Name] = value, true
	}
	return err
}

// Float returns a threshold that is a share or a factor.
func (l Limits) Float(name string) float64 {
	value, ok := l.values[name]
	if !ok {
		panic("the check has no threshold " + name)
	}
	return value
}

// Int returns a threshold that is a count.
func (l Limits) Int(name string) int { return int(l.Float(name)) }

// Int64 returns a threshold that is a size or a count.
func (l Limits) Int64(name string) int64 { return int64(l.Float(name)) }

// Duration returns a threshold that is a duration.
func (l Limits) Duration(name string) time.Duration { return time.Duration(l.Float(name)) }

// Unless returns a threshold, or what the writer's config implies for it if that is known and the user has not changed it.
func (l Limits) Unless(name string, implied int64, known bool) int64 {
	if known && !l.changed[name] {
		return implied
	}
	return l.Int64(name)
}
