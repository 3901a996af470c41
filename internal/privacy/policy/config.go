package policy

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/known"
	"hudidoctor/internal/privacy/scrub"
)

const masked = scrub.Masked

// A secret can sit under any name, so config values are allow-listed: a value is kept if it has the type that its key is
// declared with, or if its key is one of those in config_rules.go and it has the form that the key calls for. The owner
// also sees the numbers under keys that no library knows.
var (
	secretKey = regexp.MustCompile(`(?i)secret|pasw|passord|pass(w|[._-]?(phrase|code))|` +
		`pwd|token|credential|signature|jaas|private|authoriz|basic[._-]?auth|` +
		`(api|access|account|encryption|shared|sas|client|master|license|session|signing|hmac|ssl|sse)[._-]?key|` +
		`(^|[._-]|db|store)(pass|pw|pin|sas|auth)($|[._-])|(?-i:[a-z](Pass|Pw|Pin))($|[._-])`)
	// envKey matches the keys under which Spark and Flink take environment variables.
	envKey = regexp.MustCompile(`Env\.|^containerized\.\w+\.env\.`)
	// idKey matches the keys whose number is an account's or a person's, as a Glue catalog's id is.
	idKey     = regexp.MustCompile(`(?i:(^|[._-])id|user(name)?|account|(catalog|account|user|tenant|project|client)id)$|[a-z](Id|ID)$`)
	quantity  = regexp.MustCompile(`^(?i:-?\d{1,19}(\.\d{1,17})?(e-?\d{1,3})? ?([kmgtp]i?b?|b|ms|s|m|min|h|d)?)$`)
	className = regexp.MustCompile(`^([a-z][a-z0-9_]*\.){2,}[A-Z][A-Za-z0-9_$]*$`)
	plainText = regexp.MustCompile(`^[\w.,:/\[\]*'" +-]{0,100}$`)
)

func (m *masker) config(values map[string]string) map[string]string {
	kept := make(map[string]string, len(values))
	for key, value := range values {
		if value == "" && !ownNamespace.MatchString(key) && !flinkKey.MatchString(key) {
			kept[strayKey(key)] = ""
		} else {
			kept[m.configKey(key)] = m.configValue(key, value)
		}
	}
	return kept
}

func (m *masker) configValue(key, value string) string {
	value = strings.TrimSpace(value)
	_, key = cutSparkPrefix(key)
	_, key = cutBucket(key)
	declared := declarations(key)
	switch rule := ruleFor(key, declared); {
	case value == "":
		return ""
	case rule != nil:
		return rule(m, value)
	case secretKey.MatchString(key), strings.HasSuffix(key, ".key"), envKey.MatchString(key), hudi.Digits(value) && idKey.MatchString(key):
		return masked
	case strings.EqualFold(value, "true"), strings.EqualFold(value, "false"):
		return value
	case quantity.MatchString(value):
		return keepIf(m.names == nil || takesQuantity(key, declared), value)
	}
	for _, o := range declared {
		isChoice := slices.ContainsFunc(o.Choices, func(c string) bool { return strings.EqualFold(c, value) })
		if isChoice || o.HasDefault && o.Default == value {
			return value
		}
	}
	if slices.ContainsFunc(declared, func(o options.Option) bool { return o.Type == options.Choice }) {
		return m.word(value)
	}
	return m.classes(value)
}

// ruleFor returns the rule of a key, under any of its spellings, or nil.
func ruleFor(key string, declared []options.Option) rule {
	spellings := []string{key}
	for _, o := range declared {
		spellings = append(append(spellings, o.Key), o.Older...)
	}
	for _, spelling := range spellings {
		if r := knownKeys[spelling]; r != nil {
			return r
		}
	}
	return nil
}

// quantityKey matches, by their last word, the library's keys that take a number, though they are declared as text or not at all.
var quantityKey = text.Pattern(`([._-](size|bytes|memory|buffers|count|max|min|maximum|limit|cores|instances|parallelism|threads|retries|` +
	`attempts|timeout|interval|duration|fraction|factor|version|port|ms|mb|instanttime|instant|commit)|` +
	`[a-z](Size|Bytes|Memory|Overhead|Executors|Retries|Connections|Timeout|Interval|Attempts|Failures))$`)

func takesQuantity(key string, declared []options.Option) bool {
	numeric := []options.Type{options.Integer, options.Number, options.Duration, options.Size}
	return slices.ContainsFunc(declared, func(o options.Option) bool { return slices.Contains(numeric, o.Type) }) ||
		known.Key.Has(key) && quantityKey().MatchString(key)
}

// classes keeps a list of class names, and masks anything else.
func (m *masker) classes(value string) string {
	names := strings.Split(value, ",")
	for i, name := range names {
		name = strings.TrimSpace(name)
		if !className.MatchString(name) {
			return masked
		}
		names[i] = m.class(name)
	}
	return strings.Join(names, ",")
}

// word keeps a short value from a fixed vocabulary, such as an index type. It is posted if a library has it.
func (m *masker) word(value string) string {
	switch {
	case className.MatchString(value):
		return m.class(value)
	case !plainText.MatchString(value) || strings.Contains(value, "//"):
		return masked
	}
	word := strings.Trim(value, `'"`) // stray quotes may be what is wrong
	return strings.Replace(value, word, m.libraryWord(word), 1)
}

// libraryWord posts one of a library's constants, in any letter case.
func (m *masker) libraryWord(word string) string {
	if m.names == nil || known.Word.Has(strings.ToLower(word)) {
		return word
	}
	return m.standIn("value", word)
}

// datePattern matches the letters and the punctuation of the patterns of Java and Joda.
var datePattern = text.Pattern(`^(y{2,4}|Y{2,4}|uuuu|M+|d{1,2}|D+|H+|h{1,2}|m{1,2}|s{1,2}|S+|E+|Z+|X+|z+|T|\ba\b|[-.,:/_\[\]'" ])+$`)

func (m *masker) dateFormat(value string) string {
	if datePattern().MatchString(value) {
		return value
	}
	return m.word(value)
}

var zoneOffset = text.Pattern(`^(UTC|GMT)?([+-]\d{1,2}(:?\d\d)?)?$`)

func (m *masker) timeZone(value string) string {
	if _, err := time.LoadLocation(value); err == nil || zoneOffset().MatchString(value) {
		return value
	}
	return m.word(value)
}

// columns masks a list of columns, each of which may have a ":TYPE" after it.
func (m *masker) columns(value string) string {
	return mapParts(value, ",", func(field string) string {
		name, kind, typed := strings.Cut(strings.TrimSpace(field), ":")
		if typed {
			return m.column(name) + ":" + m.word(kind)
		}
		return m.column(name)
	})
}

// mapList is mapParts for a list with commas, which may have spaces beside them.
func mapList(value string, change func(string) string) string {
	return mapParts(value, ",", func(item string) string { return change(strings.TrimSpace(item)) })
}

func (m *masker) indexes(value string) string { return mapList(value, m.index) }

// locations masks one URL, whose hosts may be a list, or a list of URLs.
func (m *masker) locations(value string) string {
	if !strings.Contains(value, "://") {
		return m.places(value)
	}
	return mapList(withoutCredentials(value), m.location)
}

func (m *masker) partitions(value string) string { return mapList(value, m.partition) }

// checksum is of the database's and the table's names, so a guess at those could be tested against it.
func (m *masker) checksum(value string) string {
	if !m.hidden && quantity.MatchString(value) {
		return value
	}
	return masked
}

// ownFolder keeps the name of a folder under .hoodie as the paths below it spell it.
func (m *masker) ownFolder(value string) string {
	return strings.TrimPrefix(m.folder(".hoodie/"+value), ".hoodie/")
}
