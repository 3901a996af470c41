package manual

import (
	"fmt"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/hudi"
)

// OptionRules returns the page that lists the rules of the checks on options.
func OptionRules(checks []*check.Check) string {
	var page strings.Builder
	page.WriteString("# Rules on options\n\nWritten by `go test ./cli/internal/manual -update`. " +
		"[options.md](options.md) says how the rules are applied. A rule is a warning unless it says otherwise.\n" +
		"Real Hudi shows each in the case of its name in `scripts/cases`, but for those that name the source which they were read from.\n")
	for _, c := range checks {
		rules := rule.Of(c)
		if len(rules) > 0 {
			fmt.Fprintf(&page, "\n## %s\n\n%s.\n\n| Rule | Fires when | Options | For |\n|---|---|---|---|\n", c.ID, c.Title)
		}
		for _, r := range rules {
			when := strings.Join(strings.Fields(r.When), " ")
			if r.Severity == check.Info {
				when = "Info. " + when
			}
			if r.Source != "" {
				when += " Read from " + r.Source + "."
			}
			fmt.Fprintf(&page, "| `%s` | %s | `%s` | %s |\n", r.ID, when, strings.Join(r.Keys, "`, `"), scopeOf(r))
		}
	}
	return page.String()
}

func scopeOf(r rule.Rule) string {
	var scope []string
	for i, engine := range []rule.Engines{rule.DataFrame, rule.SQL, rule.Streamer, rule.Flink} {
		if r.Engines.Has(engine) {
			scope = append(scope, []string{"DataFrame", "Spark SQL", "Hudi Streamer", "Flink"}[i])
		}
	}
	if r.From != (hudi.Release{}) {
		scope = append(scope, fmt.Sprintf("from %d.%d", r.From.Major, r.From.Minor))
	}
	if r.Before != (hudi.Release{}) {
		scope = append(scope, fmt.Sprintf("before %d.%d", r.Before.Major, r.Before.Minor))
	}
	return strings.Join(scope, ", ")
}
