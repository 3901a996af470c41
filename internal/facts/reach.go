package facts

import "slices"

// OldestReadable returns the oldest commit from which time travel and incremental queries are sure to work: Hudi serves
// neither from the archive, nor from before what the cleaner has kept. It is nil if there is none, or if that is unknown.
func (t *Timeline) OldestReadable() *Action {
	commits, bound := t.Commits(), t.History.LastArchived
	for _, a := range t.Completed(KindClean) {
		switch {
		case a.Unread && !a.Archived:
			return nil
		case a.Clean == nil:
		case a.Clean.Retain != "":
			bound = max(bound, a.Clean.Retain)
		case a.Clean.FilesDeleted > 0: // it counted versions, which promises only the newest commit
			if before := countBetween(commits, "", a.Time); before > 0 {
				bound = max(bound, commits[before-1].Time)
			}
		}
	}
	if at := slices.IndexFunc(commits, func(a *Action) bool { return !a.Archived && a.Time >= bound }); at >= 0 {
		return commits[at]
	}
	return nil
}

// Savepoints returns those that a restore can go back to, oldest first.
func (t *Timeline) Savepoints() []*Action {
	return slices.DeleteFunc(t.Completed(KindSavepoint), func(a *Action) bool { return a.Archived })
}
