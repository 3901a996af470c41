package policy

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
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
		if value := m.configValue(e.Name(), parts[2]); value == masked {
			all[i].Unknown = true
		} else {
			all[i].Value = parts[1] + value + parts[3] + parts[4]
		}
	}
	return all
}
