package policy

import (
	"cmp"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/known"
)

// valueParts splits a value into what was meant, and the spaces, quotes and comment around it, which may be what is wrong.
var valueParts = text.Pattern(`(?s)^(\s*["']?\s*)(.*?)(\s*["']?[,;]?\s*?)(?:(\s#).*)?$`)

// flagName matches a flag of Hudi Streamer. The reader of commands keeps only those that the Streamer has.
var flagName = text.Pattern(`^--[a-z-]{1,40}$`)

// entries masks what the user set. A value of which nothing can be kept becomes unknown.
func (m *masker) entries(raw []facts.Entry) []facts.Entry {
	all := slices.Clone(raw)
	for i, e := range raw {
		all[i] = *classified(m, &e)
		if lower := strings.ToLower(e.Key); e.Form == facts.FormCommand && flagName().MatchString(e.Key) ||
			e.Name() != e.Key && declarations(e.Name()) != nil || lower != e.Key && declarations(lower) != nil {
			all[i].Key = e.Key
		}
		parts := valueParts().FindStringSubmatch(e.Value)
		if e.Meant == "" && !known.Key.Has(e.Key) {
			all[i].Meant = options.MeantKey(e.Name())
		}
		key := cmp.Or(all[i].Meant, e.Name())
		value := m.configValue(key, parts[2])
		if meant := meantClass(parts[2]); meant != "" && !secretKey.MatchString(key) {
			all[i].MeantClass, value = meant, m.class(parts[2])
		}
		if value == masked && isSlip(key, parts[2]) {
			value = parts[2]
		}
		if value == masked {
			all[i].Unknown = true
		} else {
			all[i].Value = parts[1] + value + parts[3] + parts[4]
		}
	}
	return all
}

// These match what people write for a switch and for a number, and Hudi does not take.
var (
	switchWord = text.Pattern(`^(?i:yes|no|y|n|on|off|[01]|(en|dis)abled?|ture|flase|fasle)$`)
	arithmetic = text.Pattern(`^(?i:\d[\d,_* ]{0,30}(l|(second|minute|hour|day)s?)?)$`)
)

func isSlip(key, value string) bool {
	return !secretKey.MatchString(key) && slices.ContainsFunc(declarations(key), func(o options.Option) bool {
		isNumber := o.Type == options.Integer || o.Type == options.Number
		return isNumber && arithmetic().MatchString(value) || o.Type == options.Boolean && switchWord().MatchString(value)
	})
}

// meantClass returns one of Hudi's classes that a value is a slip for, or "".
func meantClass(value string) string {
	if !className.MatchString(value) && !startsUpper(value) || known.Class.Has(value) {
		return ""
	}
	return append(options.MeantClass(value), "")[0]
}
