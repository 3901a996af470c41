package keys

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/privacy/shape"
)

const (
	maxSamples     = 5
	maxSampleRunes = 100

	// The index adviser's definition of key order.
	minRangeFiles            = 10
	orderedBelow, randomOver = 0.1, 0.5

	dominantShare = 0.8 // of keys must have one shape for the table to have it
)

// split returns the value of each key field, and false with the whole key if it does not read "field:value,...".
// Nothing is escaped in a key, so a value ends where the next field's name is first seen.
func (t *keyFormat) split(key string) ([]string, bool) {
	if len(t.Fields) == 0 {
		return []string{key}, false
	}
	rest, ok := strings.CutPrefix(key, t.Fields[0]+":")
	var values []string
	for _, field := range t.Fields[1:] {
		value, after, found := strings.Cut(rest, ","+field+":")
		values, rest, ok = append(values, value), after, ok && found
	}
	if !ok {
		return []string{key}, false
	}
	return append(values, rest), true
}

func (t *keyFormat) mask(key string) facts.MaskedKey {
	values, named := t.split(key)
	for i, value := range values {
		values[i] = shape.Of(value)
		if len(values[i]) > maxSampleRunes {
			values[i] = values[i][:maxSampleRunes] + "..."
		}
	}
	return facts.MaskedKey{Values: values, Named: named}
}

func profile(result *facts.Keys, files []*sampledFile, table *keyFormat) {
	lengths := map[int]int64{}
	var firstFields []string
	for _, f := range files {
		for length, count := range f.lengths {
			lengths[length] += count
			result.Keys += count
		}
		result.Prefixed += f.prefixed
		result.Bare += f.bare
		result.Times.AsText += f.times.AsText
		result.Times.AsNumber += f.times.AsNumber
		if result.Types == nil || slices.Contains(result.Types, "unknown") {
			result.Types = f.types
		}
		for _, key := range f.specimens {
			values, _ := table.split(key)
			firstFields = append(firstFields, values[0])
		}
	}
	result.Shape = classify(firstFields)

	var below int64
	for _, length := range slices.Sorted(maps.Keys(lengths)) {
		if below == 0 {
			result.Length.Min = length
		}
		if 2*below < result.Keys {
			result.Length.Median = length
		}
		result.Length.Max = length
		below += lengths[length]
	}

	seen := map[safe.Text]bool{}
	for i := range specimensPerFile {
		for _, f := range files {
			if i >= len(f.specimens) || len(seen) == maxSamples {
				continue
			}
			if masked := table.mask(f.specimens[i]); !seen[masked.Text(nil)] {
				seen[masked.Text(nil)] = true
				result.Samples = append(result.Samples, masked)
			}
		}
	}
}

// order measures how far the key ranges of a partition's files overlap. Files are sorted by partition.
func order(result *facts.Keys, files []*sampledFile) {
	// A file with a single key overlaps nothing, however random the keys are.
	ranged := slices.DeleteFunc(slices.Clone(files), func(f *sampledFile) bool { return f.low >= f.high })
	sum := 0.0
	for _, f := range ranged {
		peers, overlapping := 0, 0
		for _, other := range ranged {
			if other != f && other.partition == f.partition {
				peers++
				if other.low <= f.high && f.low <= other.high {
					overlapping++
				}
			}
		}
		if peers > 0 {
			sum += float64(overlapping) / float64(peers)
			result.RangeFiles++
		}
	}
	result.Order = facts.OrderUnknown
	if result.RangeFiles < minRangeFiles {
		return
	}
	overlap := sum / float64(result.RangeFiles)
	result.RangeOverlap = &overlap
	switch {
	case overlap < orderedBelow:
		result.Order = facts.OrderOrdered
	case overlap > randomOver:
		result.Order = facts.OrderRandom
	default:
		result.Order = facts.OrderMixed
	}
}

// The first pattern that matches decides. A label is a short word before the value, as in "order-17".
const label = `^([A-Za-z]{1,16}[-_:#]?)?`

var shapePatterns = sync.OnceValue(func() []shapePattern {
	const date = `(19|20)\d\d[-/]?(0[1-9]|1[0-2])[-/]?(0[1-9]|[12]\d|3[01])`
	pattern := func(shape facts.KeyShape, text string) shapePattern {
		return shapePattern{shape, regexp.MustCompile(text)}
	}
	return []shapePattern{
		pattern(facts.ShapeGenerated, `^\d{17}_\d+_\d+$`),
		pattern(facts.ShapeTimePrefixed, `(?i)^0[12][\da-f]{6}-[\da-f]{4}-7[\da-f]{3}-[\da-f]{4}-[\da-f]{12}$`), // UUID version 7
		pattern(facts.ShapeUUID, label+`(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$`),
		pattern(facts.ShapeTimePrefixed, `^0[12][\dA-HJKMNP-TV-Z]{24}$|^[5-7][\da-f]{23}$`), // ULID, MongoDB's ObjectId
		pattern(facts.ShapeTimePrefixed, label+`(`+date+`|1[4-9]\d{8}(\d{3}){0,3}(\D|$))`),
		pattern(facts.ShapeInteger, `^([A-Za-z]{1,16}[-_:#]?|-)?\d{1,31}$`), // numberShape looks closer
		pattern(facts.ShapeHash, label+`(?i)[\da-f]{16,128}$|^([\w+/-]{22}==|[\w+/-]{27}=|[\w+/-]{43}=)$`),
	}
})

type shapePattern struct {
	shape facts.KeyShape
	*regexp.Regexp
}

func classify(values []string) facts.KeyShape {
	if len(values) == 0 {
		return facts.ShapeUnknown
	}
	patterns, byShape := shapePatterns(), map[facts.KeyShape][]string{}
	for _, value := range values {
		kind := facts.ShapeText
		if i := slices.IndexFunc(patterns, func(p shapePattern) bool { return p.MatchString(value) }); i >= 0 {
			kind = patterns[i].shape
		}
		byShape[kind] = append(byShape[kind], value)
	}
	if numbers := byShape[facts.ShapeInteger]; numbers != nil {
		delete(byShape, facts.ShapeInteger)
		kind := numberShape(numbers)
		byShape[kind] = append(byShape[kind], numbers...)
	}
	for kind, members := range byShape {
		if float64(len(members)) >= dominantShare*float64(len(values)) {
			return kind
		}
	}
	return facts.ShapeMixed
}

// numberShape judges values that are a number, perhaps after a label. Small numbers that happen to be equally long are
// no fixed-width sequence: the next ones will be longer.
func numberShape(values []string) facts.KeyShape {
	const maxLabels, roomyWidth = 8, 6
	widths, fixed, roomy := map[string]int{}, true, false
	for _, value := range values {
		name := strings.TrimRight(value, "0123456789")
		digits := value[len(name):]
		if width, ok := widths[name]; ok && width != len(digits) {
			fixed = false
		}
		widths[name] = len(digits)
		roomy = roomy || len(digits) >= roomyWidth || len(digits) > 1 && digits[0] == '0'
	}
	switch {
	case len(widths) > maxLabels:
		return facts.ShapeText
	case fixed && roomy:
		return facts.ShapeSequence
	}
	return facts.ShapeInteger
}
