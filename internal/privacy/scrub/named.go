package scrub

import (
	"regexp"
	"strings"
)

const secretValue = `(?:\\+"(?:.*?\\+"|.*)|"(?:\\.|[^"\\])*"?|'[^']*'?|(?:(?:Bearer|Basic) )?\S+)`

var (
	// secretHints spare most names the patterns. Each name that secretName matches has one.
	secretHints = strings.Fields("secret pass pwd token credential sig jaas key env. sas auth info")
	secretName  = regexp.MustCompile(`secret|pass(w|[._-]?(phrase|code))|(db|store|key)pass\b|pwd|token|credential|signature|jaas|` +
		`(api|access|account|private|encryption|shared|sas|master|license|client|signing|hmac|sse|ssl)[._-]?key|` +
		`user[._-]?info|env\.|[._-](pass|sas|auth)\b|\b(pass|sig|sas)\b`)
	// camelPass needs the name's own letter case, to tell hivePass from bypass.
	camelPass = regexp.MustCompile(`[a-z]Pass$`)
	// noSecret matches the names that only look like a secret's.
	noSecret = regexp.MustCompile(`(exception|error|writetoken|credentials\.provider)$`)
)

func isSecretName(name string) bool {
	if strings.HasSuffix(name, "Pass") && camelPass.MatchString(name) {
		return true
	}
	name = strings.ToLower(name)
	return name != "info" && containsAny(name, secretHints) && secretName.MatchString(name) && !noSecret.MatchString(name)
}

// The ways in which a value follows its name. The first group is what lies between them.
var (
	assigned   = regexp.MustCompile(`^([\\"']*\s*(?:->|=>|[=:]|(?:%22)?%3[ADad]|\\u003[Dd])\s*)` + secretValue)
	argument   = regexp.MustCompile(`^([ \t,]+)` + secretValue)
	paired     = regexp.MustCompile(`^(["']?, ?)` + secretValue)
	valueField = regexp.MustCompile(`^([\\"']*, ?[\\"']*[Vv]alue[\\"']* ?[=:] ?)` + secretValue) // as in a pod's environment
	quoted     = regexp.MustCompile(`^( +)(?:'[^']*'?|"[^"]*"?)`)
	inElement  = regexp.MustCompile(`(?i)^(>|</name>\s*<value>)[^<\r\n]+`)
	confPrefix = regexp.MustCompile(`^(spark|hoodie|fs)\.`)
)

// valueAfter finds a name's value in the text that follows it, given the text before it.
func valueAfter(before, name, after string) (match []int) {
	opened := strings.TrimRight(before, `"'`)
	for _, way := range []struct {
		applies bool
		pattern *regexp.Regexp
	}{
		{true, assigned},
		{true, valueField},
		{strings.HasPrefix(name, "--") || strings.TrimSpace(before) == "" && confPrefix.MatchString(name), argument}, // also spark-defaults.conf
		{strings.HasSuffix(opened, "(") || strings.HasSuffix(opened, "["), paired},
		{strings.HasSuffix(before, "<") || strings.HasSuffix(before, "<name>"), inElement},
		{true, quoted}, // SQL
	} {
		if way.applies && match == nil {
			match = way.pattern.FindStringSubmatchIndex(after)
		}
	}
	return match
}

func inName(c byte) bool {
	return c == '_' || c == '.' || c == '-' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// scrubNamed masks the value after each name that looks secret.
func scrubNamed(line string) string {
	var out strings.Builder
	copied := 0
	for end := 0; end < len(line); {
		start := end
		for end < len(line) && inName(line[end]) && !strings.HasPrefix(line[end:], "->") {
			end++
		}
		if end == start {
			end++
		} else if name := line[start:end]; isSecretName(name) {
			if match := valueAfter(line[:start], name, line[end:]); match != nil {
				out.WriteString(line[copied:end+match[3]] + Masked)
				end += match[1]
				copied = end
			}
		}
	}
	return out.String() + line[copied:]
}
