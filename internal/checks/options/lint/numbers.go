package lint

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
)

var (
	// javaNumber matches what Double.parseDouble takes, but for its words and hexadecimals.
	javaNumber = text.Pattern(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?[fFdD]?$`)
	withUnit   = text.Pattern(`^(\d+(?:\.\d+)?) ?([a-z]*)$`)
	grouped    = text.Pattern(`^\d{1,3}([,_]\d{3})+$`)
	// fileSize matches the sizes in bytes that are often given in megabytes.
	fileSize = text.Pattern(`file\.(size|limit|max\.bytes)$|(block|logfile|merge|compaction)(\.max)?\.size$`)
)

const megabyte = 1 << 20

func number(e facts.Entry, o options.Option) (mistake, bool) {
	value := bare(e.Value)
	bits := 64
	if o.Has(options.Int32) {
		bits = 32
	}
	n, err := strconv.ParseInt(value, 10, bits)
	isTyped := o.Has(options.Parsed) || o.Engine == options.Flink // or else only its default is a whole number
	switch {
	case err == nil:
		return wrongUnit(e, o, n)
	case javaNumber().MatchString(value) && (o.Type == options.Number || !isTyped), o.Has(options.OnlyStored):
		return mistake{}, false
	}
	takes := safe.Text("a whole number")
	if o.Type == options.Number {
		takes = "a number"
	}
	if o.Unit != "" {
		takes += " of " + safe.Of(o.Unit)
	}
	m := mistake{kind: "not a number", harm: fails, says: written(e) + " is " + quantity(o.Key, value) + ", but Hudi takes only " + takes}
	if meant, ok := evaluate(value, o.Unit); ok && meant < math.Exp2(float64(bits-1)) && meant == math.Trunc(meant) {
		m.value = strconv.FormatInt(int64(meant), 10)
		m.says += safe.Sprintf(": that is %d", int64(meant))
	} else if ok && bits == 32 && meant > math.MaxInt32 {
		m.says += safe.Sprintf(", up to %d", math.MaxInt32)
	}
	m.says += "."
	return m, true
}

func quantity(key, value string) safe.Text {
	if withUnit().MatchString(strings.ToLower(value)) {
		return "`" + safe.Setting(key, value) + "`"
	}
	return word(value)
}

// The sizes and times that people write after a number, in bytes and in milliseconds.
var (
	sizes = map[string]float64{"b": 1, "k": 1 << 10, "m": megabyte, "g": 1 << 30, "t": 1 << 40}
	times = map[string]float64{
		"ms": 1, "s": 1e3, "sec": 1e3, "second": 1e3, "m": 6e4, "min": 6e4, "minute": 6e4, "h": 36e5, "hr": 36e5, "hour": 36e5,
		"d": 864e5, "day": 864e5,
	}
	units = map[options.Unit]float64{
		options.Bytes: 1, options.Megabytes: megabyte, options.Milliseconds: 1, options.Seconds: 1e3, options.Minutes: 6e4, options.Hours: 36e5,
	}
)

// evaluate works out "128MB", "2 hours", "1,000", "2.0", "10L" and "128 * 1024 * 1024" in an option's unit.
func evaluate(value string, unit options.Unit) (float64, bool) {
	product := 1.0
	for factor := range strings.SplitSeq(strings.ToLower(value), "*") {
		if factor = strings.TrimSpace(factor); grouped().MatchString(factor) {
			factor = strings.NewReplacer(",", "", "_", "").Replace(factor)
		}
		parts := withUnit().FindStringSubmatch(factor)
		if parts == nil {
			return 0, false
		}
		n, _ := strconv.ParseFloat(parts[1], 64)
		switch suffix := parts[2]; {
		case suffix == "" || suffix == "l":
		case unit == "":
			return 0, false
		case unit == options.Bytes || unit == options.Megabytes:
			n *= cmp.Or(sizes[suffix], sizes[strings.TrimSuffix(strings.TrimSuffix(suffix, "b"), "i")], math.NaN()) / units[unit]
		default:
			n *= cmp.Or(times[suffix], times[strings.TrimSuffix(suffix, "s")], math.NaN()) / units[unit]
		}
		product *= n
	}
	return product, !math.IsNaN(product)
}

// wrongUnit finds megabytes where bytes are taken, and the reverse. Tests use sizes of a few bytes, or of a few thousand.
func wrongUnit(e facts.Entry, o options.Option, n int64) (mistake, bool) {
	m := mistake{kind: "wrong unit", harm: misread, unsure: true}
	switch {
	case o.Unit == options.Bytes && fileSize().MatchString(o.Key) && 16 <= n && n < 1024:
		m.value = strconv.FormatInt(n*megabyte, 10)
		m.says = written(e) + safe.Sprintf(" is in bytes, so %d is not %d MB: that is %d.", n, n, n*megabyte)
	case o.Unit == options.Megabytes && n >= 16*megabyte && n%megabyte == 0:
		m.value = strconv.FormatInt(n/megabyte, 10)
		m.says = written(e) + safe.Sprintf(" is in megabytes, so %d is %s. For %s, give %d.", n, safe.Bytes(min(n, 1<<42)*megabyte),
			safe.Bytes(n), n/megabyte)
	}
	return m, m.value != ""
}
