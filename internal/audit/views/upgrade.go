package views

import (
	"strings"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/render"
	"hudidoctor/reporter/report"
)

// readinessCounts says how many tables can move to another release, or is empty if no job asked.
func readinessCounts(tables []ranking.Table) string {
	counts := map[report.Readiness]int{}
	for _, t := range tables {
		if t.Upgrade != nil {
			counts[t.Upgrade.Readiness]++
		}
	}
	var parts []string
	for _, r := range []report.Readiness{report.UpgradeBlocked, report.UpgradeAtRisk, report.UpgradeUnknown, report.UpgradeReady} {
		if counts[r] > 0 {
			parts = append(parts, human.Count(counts[r])+" "+render.ReadinessWord(r))
		}
	}
	if parts == nil {
		return ""
	}
	return "For the upgrade: " + strings.Join(parts, ", ") + "."
}

// readinessText is one table's readiness, or empty.
func readinessText(t ranking.Table) string {
	u := t.Upgrade
	if u == nil {
		return ""
	}
	text := "Hudi " + u.To + ": " + render.ReadinessWord(u.Readiness)
	if u.Readiness == report.UpgradeUnknown && len(u.Needs) > 0 {
		text += ", add " + strings.Join(u.Needs, " and ")
	}
	return text
}
