package bundle

import (
	"context"
	"path"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/process/memory"
)

const (
	// A history with more files or bytes than this is too long for a bundle, which reads it again for each report. They
	// grow with a limit that is larger than the usual one.
	longActive  = 1000
	longArchive = 100
	longBytes   = 100_000_000
	usualLimit  = 24_000_000

	// Of such a history, a bundle has this many of the newest completed instants.
	newestOwn  = 30
	newestMeta = 10
)

// history is the paths of one table's timeline files.
type history struct {
	active   []string
	archive  []string // newest first
	withheld bool     // there is an archive, and it is not wanted
}

func (b *Builder) tooLong(active, archive facts.Usage) bool {
	scale := max(1, b.settings.ZipMaxSize/usualLimit)
	return b.settings.ZipMaxSize > 0 &&
		(active.Files/scale > longActive || archive.Files/scale > longArchive || (active.Bytes+archive.Bytes)/scale > longBytes)
}

func (s *selection) isLong(h history) bool {
	usage := func(files []string) (u facts.Usage) {
		for _, file := range files {
			if size := s.candidates[file].Size; size > 0 {
				u.Count(size)
			}
		}
		return u
	}
	return s.tooLong(usage(h.active), usage(h.archive))
}

// rank finds the optional files, and leaves them all out for now. No digest has the plans of pending instants or the
// signs of damage, so those are not optional.
func (s *selection) rank() {
	needed, shown := map[string]bool{}, map[string]bool{}
	for _, a := range s.table.Timeline.Active {
		if a.Pending() || a.Unread || a.Damage != nil {
			needed[a.Files[hudi.Requested].Name], needed[a.Files[hudi.Completed].Name] = true, true
		} else if a.Write != nil && a.Write.Detail != nil {
			shown[a.Files[hudi.Completed].Name] = true
		}
	}
	own, meta := newestFirst(s.own.active), newestFirst(s.meta.active)
	own = slices.DeleteFunc(own, func(file string) bool { return needed[path.Base(file)] })
	for _, file := range slices.Concat(own, meta, s.own.archive, s.meta.archive) {
		s.rules[file] = ruleFor(file, false)
	}
	switch {
	case s.isLong(s.own):
		s.optional = slices.Concat(newestCompleted(own, newestOwn, shown), newestCompleted(meta, newestMeta, nil))
	case s.isLong(s.meta):
		s.optional = slices.Concat(own, newestCompleted(meta, newestMeta, nil), s.own.archive)
	default:
		s.optional = slices.Concat(own, meta, s.own.archive, s.meta.archive)
	}
}

// ruleFor returns the rule of an optional file.
func ruleFor(file string, fits bool) Rule {
	switch archive := kindOf(path.Split(file)).archive(); {
	case archive && fits:
		return ruleArchive
	case archive:
		return ruleMaxSize
	case !fits:
		return ruleLongTimeline
	case strings.HasPrefix(file, hudi.MetadataTable+"/"):
		return ruleMetaTimeline
	}
	return ruleTimeline
}

func instantOf(file string) hudi.InstantName {
	name, _ := hudi.ParseInstantName(path.Base(file))
	return name
}

// newestFirst sorts the files of a timeline, with each instant's highest state first.
func newestFirst(files []string) []string {
	keys := make(map[string]string, len(files))
	for _, file := range files {
		name := instantOf(file)
		keys[file] = name.Time + " " + string(rune('0'+name.State)) + file
	}
	return slices.SortedFunc(slices.Values(files), func(a, b string) int { return strings.Compare(keys[b], keys[a]) })
}

// newestCompleted returns the first count files of completed instants, and any further ones with the given names.
func newestCompleted(files []string, count int, names map[string]bool) (kept []string) {
	for _, file := range files {
		if len(kept) < count && instantOf(file).State == hudi.Completed || names[path.Base(file)] {
			kept = append(kept, file)
		}
	}
	return kept
}

// needsDigest reports whether the timeline files that the rules now let in would give a report less than the table did.
func (s *selection) needsDigest() bool {
	lacking := func(file string) bool {
		o, archived := s.copies[file], kindOf(path.Split(file)).archive()
		matters := archived || instantOf(file).State == hudi.Completed && !o.damaged
		return matters && (s.rules[file].Treatment == leftOut || o.entry == nil)
	}
	h := &s.table.Timeline.History
	return s.digest != nil &&
		(!h.Covered || h.Indexed || s.own.withheld || slices.ContainsFunc(s.own.active, lacking) || slices.ContainsFunc(s.own.archive, lacking))
}

// fill copies the optional files until the bundle is full. It returns how many of them fit.
func (s *selection) fill(ctx context.Context, size int64) (count int) {
	const bestRatio = 20 // a file that is larger than this many bundles is not worth reading
	for len(s.optional) > count {
		next, bytes := s.optional[count:], int64(0)
		for i, file := range next {
			bytes += s.candidates[file].Size
			tooLarge := s.settings.ZipMaxSize > 0 && s.candidates[file].Size > memory.Whole()/2 // masking needs all of it in memory
			if i == s.settings.Concurrency || (tooLarge || s.overLimit(size+bytes/bestRatio)) && s.copies[file].entry == nil {
				next = next[:i]
				break
			}
		}
		if len(next) == 0 {
			break
		}
		s.read(ctx, next)
		for _, file := range next {
			if e := s.copies[file].entry; e != nil {
				size += e.bytes()
			}
			if s.overLimit(size) {
				return count
			}
			count++
		}
	}
	return count
}
