package check

import "cmp"

// The gaps in a table's history.
var (
	deferredArchive = &Gap{"archive-deferred", "the older part of the archive has not been read yet", "--archive"}
	brokenArchive   = &Gap{"archive-unread", "part of the archive is lost or could not be read", ""}
	lostCommits     = &Gap{"commits-lost", "some commits are on no timeline, as when old archive files have been deleted", ""}
	LostNewest      = &Gap{"newest-archive-lost", "some commits between the archive and the active timeline are lost", ""}
	LostOldest      = &Gap{"oldest-archive-lost", "the oldest archive files are gone, and any data files of that age with them", ""}
)

// needArchive returns why the commits in the archive are not all known, or nil.
func (t Table) needArchive() *Gap {
	switch history := &t.Timeline.History; {
	case history.Deferred:
		return deferredArchive
	case !history.Covered:
		return brokenArchive
	}
	return nil
}

// NeedCommitsOfFiles is needArchive for a check that needs the commit of each file on storage.
func (t Table) NeedCommitsOfFiles() *Gap {
	switch g := t.needArchive(); {
	case g != nil || t.Files == nil:
		return g
	case t.Files.AfterArchive > 0:
		return LostNewest
	case t.Files.OfUnknownCommits+t.Files.MaybeOrphans > 0:
		return lostCommits
	}
	return nil
}

// NeedHistory is NeedCommitsOfFiles for a check that also needs the commits that have left no file.
func (t Table) NeedHistory() *Gap {
	if t.Timeline.History.StartLost {
		return cmp.Or(t.NeedCommitsOfFiles(), lostCommits)
	}
	return t.NeedCommitsOfFiles()
}

// NeedLiveFiles returns why it is not known which files should be on storage, or nil. A data file that has outlived its
// commit shows that only the archive was trimmed. With none, the rule that did it may have taken the rows too.
func (t Table) NeedLiveFiles() *Gap {
	switch history := &t.Timeline.History; {
	case history.Indexed:
		return nil
	case history.StartLost && history.NumbersSkipped && t.NeedCommitsOfFiles() == nil:
		return LostOldest
	}
	return t.NeedHistory()
}
