package layout

import (
	"time"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var oversizedFiles = check.Register(check.Check{
	ID:     "oversized-files",
	Title:  "Very large files are rewritten again and again",
	Needs:  check.NeedsTable,
	Signal: `Live base files are over the limit, and one of the last 10 commits rewrote them.`,
	Quiet:  `Large files that are never updated, such as the output of a clustering; bucket tables.`,
	Remedy: `Correct the estimate of a row's size, and cluster the files into smaller ones.`,
	Thresholds: []check.Threshold{
		check.SizeLimit("size", "1GB", "A base file over this is oversized; twice the writer's maximum file size, if that is given."),
	},
	Requires: check.Inputs{check.Files},
	Run:      findOversizedFiles,
})

func largeBase(l check.Limits, w facts.Writer) int64 {
	limit, given := w.Int(facts.MaxFileSize)
	return l.Unless("size", 2*limit, given && limit > 0)
}

func findOversizedFiles(t check.Table) check.Result {
	if t.Bucketed() || t.Files.Oversized.Count == 0 {
		return check.Result{}
	}
	large := t.Files.Oversized
	largest := large.Items[0]
	target, _ := t.Writer.Int(facts.MaxFileSize)
	var f check.Finding
	f.Subject = safe.Partition(largest.Partition)
	f.Summary = safe.Sprintf("Recent commits rewrote %s over %s. The largest, in %s, has %s.", safe.Plural(large.Count, "base file"),
		safe.Bytes(largeBase(t.Limits, t.Writer)), check.PartitionName(largest.Partition), safe.Bytes(largest.BaseBytes))
	f.Evidence = check.Evidence{"file_count": large.Count, "target_bytes": check.Bytes(target),
		"files": measure.Each(large.Items, func(s facts.Slice) check.Evidence {
			return check.Evidence{"partition": safe.Partition(s.Partition), "file_id": safe.FileID(s.FileID), "bytes": check.Bytes(s.BaseBytes),
				"write_seconds": measure.Millis(s.WriteMillis).Truncate(time.Second)}
		})}
	f.Consequence = "One task rewrites each file whole for any change to it, so the write waits for that task and may run out of " +
		"memory. Updates never split a file."
	f.Remedy = t.Cure().SplitLargeFiles(largest.BaseBytes, target)
	if _, rowBytes := fileMakers(t); rowBytes > 0 {
		f.Remedy = append(f.Remedy, t.Cure().SizeByRow(rowBytes))
	}
	return check.Found(f)
}
