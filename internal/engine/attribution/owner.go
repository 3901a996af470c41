package attribution

import (
	"path"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi"
)

var (
	instantInText = text.Pattern(`20\d{12}(?:\d{3})?`)
	// tableInText matches where Hudi names a table: in its schema's namespace, and in what a sync says.
	tableInText = text.Pattern(`"namespace" ?: ?"hoodie\.(\w+)|\bhoodie\.(\w+)\.\w+_record\b|\{(\w+)_record\.|` +
		`when hive syncing ([\w.-]+)|Failed to sync partitions for table ([\w.-]+)`)
	plainFile = text.Pattern(`(?:^|[\s=])(?:\w+:)?/\S+\.(?:parquet|csv|json|orc|avro|txt|gz)\b`)
)

// ownerByText goes by the surest thing that a failure names: its own instant, a file, a table, and last the lines around it.
// It is empty where nothing speaks of Hudi at all.
func (a *join) ownerByText(f *facts.Failure) facts.WorkOwner {
	own := ""
	if f.InWrite || f.Doing == facts.DoingService {
		own = f.OwnInstant()
	}
	files := f.NamedFiles()
	switch {
	case a.table.Absent && a.table.Path != "" && a.namesPlace(f):
		return facts.OwnerThisTable
	case a.table.Absent: // no failure is left out as another table's
	case a.find(own) != nil:
		return facts.OwnerThisTable
	case a.namesOwnFile(f):
		if a.foreign(own) && scans(f) { // another table's write was reading this one
			f.Doing, f.InWrite, f.Reached, f.Phase = facts.DoingRead, false, "", ""
		}
		return facts.OwnerThisTable
	case a.foreign(own) && f.Phase != facts.PhaseMetadata && !a.namesPlace(f):
		return facts.OwnerOtherTable
	case len(files) > 0 && (!scans(f) || !a.isOpenAt(f)):
		if slices.ContainsFunc(files, a.isOthers) {
			return facts.OwnerOtherTable
		}
	case a.namesPlace(f), says(f, a.namesInstant):
		return facts.OwnerThisTable
	default:
		if owner := a.ownerByName(f); owner != "" {
			return owner
		}
	}
	switch {
	case f.InWrite || logs.InHudi(f) || len(files) > 0:
		return facts.OwnerUnknownTable
	case f.Doing == facts.DoingRead && says(f, plainFile().MatchString):
		return facts.OwnerApplication
	}
	return ""
}

func says(f *facts.Failure, match func(message string) bool) bool {
	return slices.ContainsFunc(f.Chain, func(e facts.Exception) bool { return match(e.Message) })
}

// scans reports whether a query's reader is on the stack, as when a write takes its rows from a table.
func scans(f *facts.Failure) bool {
	return slices.ContainsFunc(f.Chain, func(e facts.Exception) bool {
		return slices.ContainsFunc(e.Frames, func(frame string) bool {
			return strings.Contains(frame, "FileScanRDD") || strings.Contains(frame, "HoodieMergeOnReadRDD")
		})
	})
}

// isOpenAt reports whether a write of this table was begun shortly before a write failed, and never completed.
func (a *join) isOpenAt(f *facts.Failure) bool {
	if !f.InWrite || f.Reached == facts.BeforeInstant || f.Reached == facts.AfterCommit || f.Last.IsZero() {
		return false
	}
	w := a.unfinishedAt(f.Last, facts.PhaseWrite)
	return w != nil && f.Last.Sub(w.Start) < 10*time.Minute
}

func (a *join) namesInstant(message string) bool {
	return slices.ContainsFunc(instantInText().FindAllString(message, 8), func(instant string) bool { return a.find(instant) != nil })
}

// namesPlace looks for the table's folder in any path.
func (a *join) namesPlace(f *facts.Failure) bool {
	return says(f, func(message string) bool {
		for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"',;()[]{}`, r) }) {
			if strings.Contains(word, "/") && a.holdsTable(strings.TrimRight(word, ".:")) {
				return true
			}
		}
		return false
	})
}

func (a *join) namesOwnFile(f *facts.Failure) bool {
	return slices.ContainsFunc(f.NamedFiles(), a.ownsFile)
}

// ownsFile goes by the instant in a data file's name, since a copy of the table has another path.
func (a *join) ownsFile(n facts.NamedFile) bool {
	if table, _, found := n.InMetaFolder(); found {
		name, _ := hudi.ParseInstantName(n.Name)
		return a.isTable(table) || a.find(name.Time) != nil
	}
	file, _ := hudi.ParseDataFile(n.Name)
	return a.find(file.Instant) != nil || a.holdsTable(n.Folder) && (a.isHome(n.Folder) || !a.foreign(file.Instant))
}

// isOthers is false for a bare name from before the timeline.
func (a *join) isOthers(n facts.NamedFile) bool {
	file, _ := hudi.ParseDataFile(n.Name)
	return n.Folder != "" && !strings.HasPrefix(n.Folder, hudi.MetaFolder) || a.foreign(file.Instant)
}

// withoutScheme makes equal the paths of one place in a store and where that is mounted or proxied.
func withoutScheme(place string) string {
	place = normalPath(place)
	return place[strings.IndexByte(place, ':')+1:]
}

// isHome reports whether a path is the table's own, or lies below it.
func (a *join) isHome(place string) bool {
	return a.table.Path != "" && strings.HasPrefix(withoutScheme(place)+"/", withoutScheme(a.table.Path)+"/")
}

func (a *join) findHome() {
	a.atHome = slices.ContainsFunc(a.LoggedPlaces, a.isHome)
	for i := range a.Failures {
		a.atHome = a.atHome || slices.ContainsFunc(a.Failures[i].NamedFiles(), func(n facts.NamedFile) bool { return a.isHome(n.Folder) })
	}
}

// isTable reports whether a base path is this table's, here or where it was copied from.
func (a *join) isTable(place string) bool {
	ours, theirs := withoutScheme(a.table.Path), withoutScheme(place)
	if ours == theirs || a.atHome {
		return ours == theirs
	}
	if base := path.Base(theirs); base != path.Base(ours) && !strings.EqualFold(base, a.table.Name) {
		return false
	}
	// The layers of a lake hold tables of one name, as in /lake/raw/orders and /lake/clean/orders.
	ourLayer, theirLayer := path.Dir(ours), path.Dir(theirs)
	beside := path.Dir(ourLayer) == path.Dir(theirLayer) && len(path.Dir(ourLayer)) > 1
	return !a.table.Live || !beside || strings.ContainsAny(path.Base(ourLayer)+path.Base(theirLayer), "0123456789")
}

// holdsTable reports whether a path is the table's, or lies below it.
func (a *join) holdsTable(place string) bool {
	if table, _, found := strings.Cut(place+"/", "/"+hudi.MetaFolder+"/"); found {
		return a.isTable(table)
	}
	for place = withoutScheme(place); len(place) > 1 && strings.Contains(place, "/"); place = path.Dir(place) {
		if a.isTable(place) {
			return true
		}
	}
	return false
}

// ownerByName is empty if neither a message nor the log names a table.
func (a *join) ownerByName(f *facts.Failure) (owner facts.WorkOwner) {
	for _, e := range f.Chain {
		for _, m := range tableInText().FindAllStringSubmatch(e.Message, 4) {
			if a.resembles(strings.Join(m[1:], ""), m[4]+m[5] != "") {
				return facts.OwnerThisTable
			}
			if m[4]+m[5] == "" || !a.maySync(f) {
				owner = facts.OwnerOtherTable
			}
		}
	}
	writes := f.InWrite || f.Doing == facts.DoingService || f.Doing == facts.DoingSync
	switch place := f.Log.Place; {
	case place == "" || !writes:
	case a.isTable(place):
		return facts.OwnerThisTable
	case a.isOpenAt(f) && f.Reached == facts.BeforeCommit: // threads write several tables at once
	case a.Table.MatchedBy == "" || slices.ContainsFunc(a.LoggedPlaces, a.isTable): // or else it is this table under another name
		return facts.OwnerOtherTable
	}
	return owner
}

// maySync reports whether a sync under another name may be this table's: its options are unknown, and it had just committed.
func (a *join) maySync(f *facts.Failure) bool {
	if a.table.Aliases != nil {
		return false
	}
	w := a.committedBefore(f, time.Time{})
	return f.Last.IsZero() || w != nil && f.Last.Sub(w.End) < 2*time.Minute
}

// resembles compares names as Avro and Hive spell them. A catalog's name often has a prefix or a suffix.
func (a *join) resembles(name string, inCatalog bool) bool {
	plain := strings.NewReplacer("_", "", "-", "", ".", "", " ", "")
	name = plain.Replace(strings.ToLower(name))
	return slices.ContainsFunc(append([]string{a.table.Name, path.Base(a.table.Path)}, a.table.Aliases...), func(own string) bool {
		own = plain.Replace(strings.ToLower(own))
		return own != "" && (name == own || name == own+"metadata" || inCatalog && strings.Contains(name, own))
	})
}

// OwnFiles returns, for each of the failures, the files of the table that it names.
func OwnFiles(e *facts.Engine, table Table) [][]facts.NamedFile {
	a := newJoin(e, table)
	a.findHome()
	all := make([][]facts.NamedFile, len(e.Failures))
	for i := range e.Failures {
		all[i] = slices.DeleteFunc(e.Failures[i].NamedFiles(), func(n facts.NamedFile) bool { return !a.ownsFile(n) && a.isOthers(n) })
	}
	return all
}
