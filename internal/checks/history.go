package checks

// The gaps in a table's history.
var (
	deferredArchive = &gap{"the older part of the archive has not been read yet", "--archive"}
	brokenArchive   = &gap{"part of the archive is lost or could not be read", ""}
	lostCommits     = &gap{"some commits are on no timeline, as when old archive files have been deleted", ""}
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

// needHistory is needArchive for a check that also needs the commits of which the archive no longer knows.
func (t table) needHistory() *gap {
	if g := t.needArchive(); g != nil {
		return g
	}
	if t.Timeline.History.StartLost || t.Files != nil && t.Files.OfUnknownCommits+t.Files.MaybeOrphans > 0 {
		return lostCommits
	}
	return nil
}
