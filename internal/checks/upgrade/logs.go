package upgrade

import (
	"cmp"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var logsCheck = check.Register(check.Check{
	ID:    "upgrade-changes-rows",
	Title: "The next release would read other rows from today's log files",
	Needs: check.NeedsTable,
	Signal: `With --upgrade-to, from Hudi 0.x to 1.x: a merge-on-read table has log files, an ordering field, and the default payload
		of Hudi 0.x. The releases then choose differently between the versions of a row that came out of order.`,
	Quiet:  `A table with no log files, or with another payload.`,
	Remedy: `Compact with today's release first.`,
	Run:    ifNewer(findChangedRows),
})

func findChangedRows(m move) check.Result {
	switch {
	case !m.leavesZero() || !m.mergeOnRead():
		return check.Result{}
	case m.storedPayload() != overwrite || m.ordering() == "":
		return check.NotChecked(m.NeedProperties())
	case m.Files == nil || m.Files.Live.Logs.Files == 0:
		return check.NotChecked(m.NeedFiles())
	}
	logs, field := m.Files.Live.Logs, code(safe.Column(m.ordering()))
	f := check.Finding{Confidence: check.Possible, Evidence: m.evidence()}
	f.Evidence["log_files"], f.Evidence["log"] = logs.Files, check.Bytes(logs.Bytes)
	f.Summary = "The table has " + safe.Plural(logs.Files, "log file") + ", which " + m.name() + " merges by other rules than Hudi 0.x " +
		"does under " + code(safe.ShortClass(overwrite)) + "."
	f.Consequence = "A row that was ever updated with a lower " + field + " can change to another of its versions, although nothing " +
		"writes it. The next compaction makes that final."
	f.Remedy = m.Cure().CompactBeforeUpgrade(m.Timeline.Pending(facts.KindCompaction))
	return check.Found(f).Or(cmp.Or(m.NeedFiles(), m.NeedContent(facts.KindCompaction)))
}
