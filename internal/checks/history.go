package checks

import "cmp"

// The gaps in a table's history.
var (
	deferredArchive = &gap{"the older part of the archive has not been read yet", "--archive"}
	brokenArchive   = &gap{"part of the archive is lost or could not be read", ""}
	lostCommits     = &gap{"some commits are on no timeline, as when old archive files have been deleted", ""}
	lostNewest      = &gap{"some commits between the archive and the active timeline are lost", ""}
	lostOldest      = &gap{"the oldest archive files are gone, and any data files of that age with them", ""}
)

// needArchive returns why the commits in the archive are not all known, or nil.
func (t table) needArchive() *gap {
	switch history := &t.Timeline.History; {
	case history.Deferred:
		return deferredArchive
	case !history.Covered:
		return brokenArchive
	}
	return nil
}

// needCommitsOfFiles is needArchive for a check that needs the commit of each file on storage.
func (t table) needCommitsOfFiles() *gap {
	switch g := t.needArchive(); {
	case g != nil || t.Files == nil:
		return g
	case t.Files.AfterArchive > 0:
		return lostNewest
	case t.Files.OfUnknownCommits+t.Files.MaybeOrphans > 0:
		return lostCommits
	}
	return nil
}

// needHistory is needCommitsOfFiles for a check that also needs the commits that have left no file.
func (t table) needHistory() *gap {
	if t.Timeline.History.StartLost {
		return cmp.Or(t.needCommitsOfFiles(), lostCommits)
	}
	return t.needCommitsOfFiles()
}

// needLiveFiles returns why it is not known which files should be on storage, or nil. A data file that has outlived its
// commit shows that only the archive was trimmed. With none, the rule that did it may have taken the rows too.
func (t table) needLiveFiles() *gap {
	switch history := &t.Timeline.History; {
	case history.Indexed:
		return nil
	case history.StartLost && history.NumbersSkipped && t.needCommitsOfFiles() == nil:
		return lostOldest
	}
	return t.needHistory()
}
