package views

import (
	"fmt"
	"strings"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/render"
)

// slackText keeps a name from being read as a mention, a link or the end of a piece of code.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'")

// Message says what changed in one job's tables, in a few lines of Slack's markup.
func Message(job string, tables []ranking.Table, gone []string) string {
	const mostTables = 20
	code := func(name string) string { return "`" + slackText.Replace(render.Clip(render.Safe(name), 120)) + "`" }
	lines := []string{fmt.Sprintf("hudi-doctor, job %s. %s. %s", code(job), statusCounts(tables), sinceLastRun(tables, gone))}
	more := max(len(gone)-mostTables/2, 0)
	for _, path := range gone[:len(gone)-more] {
		lines = append(lines, "• "+code(path)+": gone")
	}
	for _, t := range tables {
		if !t.Changed() {
			continue
		}
		if len(lines) > mostTables {
			more++
			continue
		}
		var changes []string
		if t.NewlyUnreadable() {
			changes = append(changes, "cannot be read")
		}
		for _, e := range Notable(t) {
			if !e.Muted && (e.Tag() == "resolved" || e.NewOrWorse()) {
				changes = append(changes, slackText.Replace(render.Safe(fmt.Sprintf("%s %s (%s)", e.State, e.ID, e.Severity))))
			}
		}
		lines = append(lines, "• "+code(t.Label())+": "+strings.Join(changes, ", "))
	}
	if more > 0 {
		lines = append(lines, "and "+human.Plural(more, "more table"))
	}
	return strings.Join(lines, "\n")
}
