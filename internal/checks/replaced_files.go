package checks

import (
	"maps"
	"slices"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var replacedFilesNotCleaned = Check{
	ID:    "replaced-files-not-cleaned",
	Title: "Replaced file groups are still on storage",
	Needs: NeedsTable,
	Signal: `File groups that were replaced before the retention horizon are many, or more than the live ones. Critical,
		whatever their number, once the replace commit has been archived: readers then see the old rows again.`,
	Quiet:      `Replacements inside retention; savepointed files.`,
	Remedy:     `Run the cleaner before archival. Once the commit is archived, move the files out and rebuild the metadata table.`,
	Causes:     []string{"cleaner-behind"},
	Thresholds: []Threshold{count("groups", "1000", "More replaced file groups than this are a finding, even if the live ones are more.")},
	run:        findReplacedFilesNotCleaned,
}

func findReplacedFilesNotCleaned(t table) result {
	if g := t.needStorage(); g != nil {
		return notChecked(g)
	}
	unread := t.needHistory()
	left := t.Files.Replaced
	commits := where(slices.Sorted(maps.Keys(left)), func(instant string) bool { return left[instant].Archived })
	revived := len(commits) > 0
	if !revived {
		commits = where(slices.Sorted(maps.Keys(left)), func(instant string) bool { return instant < t.Retention.Horizon })
	}
	var sum facts.Replacement
	for _, instant := range commits {
		sum.Add(left[instant].Activity)
		sum.Groups += left[instant].Groups
	}
	if !revived && sum.Groups <= min(t.int64("groups"), t.Files.Live.Groups) {
		return notChecked(t.needRetention()).or(unread)
	}
	f := finding{since: t.Clock.Time(commits[0]), instants: commits}
	f.Subject, f.Severity = safe.Instant(commits[0]), criticalIf(revived)
	f.Summary = safe.Sprintf("Storage still holds %s (%s) replaced by commit %s", safe.Plural(sum.Groups, "file group"), safe.Bytes(sum.Bytes), safe.Instant(commits[0]))
	f.Evidence = evidence{
		"replace_commits": safe.Each(examples(commits), safe.Instant), "file_groups": sum.Groups, "files": sum.Files, "bytes": sum.Bytes,
		"live_file_groups": t.Files.Live.Groups, "example": safe.Path(sum.Example),
	}
	if revived {
		f.Summary += ", and that commit has been archived." + inAll(len(commits), "commits")
		f.Consequence = "Hudi no longer knows that they were replaced, so queries read their old rows beside the new ones."
		f.Remedy = append(t.revivedRemedy(commits), t.cure().CleanInline())
		return found(f).or(unread)
	}
	if t.Retention.Source == facts.Assumed {
		f.Confidence = likely
	}
	f.Summary += ", although retention has passed." + inAll(len(commits), "commits")
	f.Consequence = "They cost storage and hold archival back. If archival passes the commit first, their old rows come back as duplicates."
	f.Remedy = append(t.cure().Clean(), t.cure().CleanInline())
	return found(f).or(unread)
}

// revivedRemedy moves out only the file groups that have taken no update since they came back, which would go with them.
func (t table) revivedRemedy(commits []string) steps {
	var paths facts.Paths
	var files int64
	for _, instant := range commits {
		paths.Add(t.Files.Replaced[instant].Untouched...)
		files += t.Files.Replaced[instant].Files
	}
	if len(paths) == 0 {
		return steps{
			remedy.Note("Keep the files: they have taken updates since. Report again with `--sample-keys` for the steps that remove the doubled rows."),
		}
	}
	return t.cure().MoveOutRevived(paths, files > int64(len(paths)))
}
