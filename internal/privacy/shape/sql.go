package shape

import "hudidoctor/internal/format/text"

var statement = text.Pattern(`(?is)\b(select\s.*\sfrom\s|(insert|merge)\s+(into|overwrite)\s.*\b(select|values|using)\b|` +
	`(delete\s+from|update)\s+\S+\s+(where|set)\s|create\s+(\w+\s+){0,3}(table|view)\s.*\s(with\s*\(|as\s))`)

// BeforeSQL returns what comes before the first part of s that has the form of an SQL statement, or else all of s.
func BeforeSQL(s string) (before string, found bool) {
	if at := statement().FindStringIndex(s); at != nil {
		return s[:at[0]], true
	}
	return s, false
}
