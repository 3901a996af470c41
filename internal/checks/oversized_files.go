package checks

import (
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var oversizedFiles = Check{
	ID:         "oversized-files",
	Title:      "Very large files are rewritten again and again",
	Needs:      NeedsTable,
	Signal:     `Live base files are over the limit, and one of the last 10 commits rewrote them.`,
	Quiet:      `Large files that are never updated, such as the output of a clustering; bucket tables.`,
	Remedy:     `Correct the estimate of a row's size, and cluster the files into smaller ones.`,
	Thresholds: []Threshold{size("size", "1GB", "A base file over this is oversized; twice the writer's maximum file size, if that is given.")},
	run:        findOversizedFiles,
}

func largeBase(l limits, w facts.Writer) int64 {
	limit, given := w.Int(facts.MaxFileSize)
	return l.unless("size", 2*limit, given && limit > 0)
}

func findOversizedFiles(t table) result {
	if g := t.needFiles(); g != nil || t.Bucketed() || t.Files.Oversized.Count == 0 {
		return notChecked(g)
	}
	large := t.Files.Oversized
	largest := large.Items[0]
	target, _ := t.Writer.Int(facts.MaxFileSize)
	var f finding
	f.Subject = safe.Partition(largest.Partition)
	f.Summary = safe.Sprintf("Recent commits rewrote %s over %s. The largest, in %s, has %s.", safe.Plural(large.Count, "base file"),
		safe.Bytes(largeBase(t.limits, t.Writer)), partitionName(largest.Partition), safe.Bytes(largest.BaseBytes))
	f.Evidence = evidence{"file_count": large.Count, "target_bytes": target, "files": each(large.Items, func(s facts.Slice) evidence {
		return evidence{"partition": safe.Partition(s.Partition), "file_id": safe.FileID(s.FileID), "bytes": s.BaseBytes, "write_seconds": s.WriteMillis / 1000}
	})}
	f.Consequence = "One task rewrites each file whole for any change to it, so the write waits for that task and may run out of memory. Updates never split a file."
	f.Remedy = t.cure().SplitLargeFiles(largest.BaseBytes, target)
	if _, rowBytes := t.fileMakers(); rowBytes > 0 {
		f.Remedy = append(f.Remedy, t.cure().SizeByRow(rowBytes))
	}
	return found(f)
}
