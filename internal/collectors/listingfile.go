package collectors

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/listing"
)

var errOtherTable = safe.NewError("the listing has none of the instants in the copy of .hoodie, so it is of another table or " +
	"from long before")

// merge replaces the request's store with one that has the listing's files, and times in UTC where that can be known.
func (c *Copy) merge(ctx context.Context, req *Request) error {
	content, merged := req.Store, req.Store
	var drift listing.Drift
	if l := c.Listing; l != nil {
		var err error
		merged, drift, err = l.Store(ctx, content)
		if err != nil {
			return err
		}
		req.ListingExplains = c.cutExplains
		req.Listed = facts.ListedFile
		if l.Precision > 0 && !l.RootGuessed {
			c.LocalTimes, c.slack, req.CoarseTimes = !l.ZoneKnown, l.Precision, l.Precision >= time.Minute
		}
		if req.CoarseTimes {
			c.notes = append(c.notes, "The listing's times are to the minute, so they do not say when an instant completed.")
		}
	}
	var zone time.Duration
	if c.LocalTimes {
		zone = c.findZone(ctx, merged)
	}
	var tree listing.Tree
	add := func(file string, f storage.File) error {
		if !f.ModTime.IsZero() {
			f.ModTime = f.ModTime.Add(-zone)
		}
		return tree.Add(file, f.Size, f.ModTime)
	}
	timelines, err := c.addListed(ctx, merged, drift, add)
	if err == nil {
		err = c.addUncopied(drift, timelines, add)
	}
	req.Store = listing.Overlay(&tree, content)
	return err
}

// cutExplains reports whether a listing that was cut short would explain a fault.
func (c *Copy) cutExplains(fault facts.FileFault) bool {
	var explained bool
	switch fault.Kind {
	case facts.FaultAbsent, facts.FaultAbsentInPlan, facts.FaultNoMarker:
		explained = c.Listing.MayLack(fault.Path)
	case facts.FaultTooShort, facts.FaultOtherSize:
		explained = c.Listing.SizeInDoubt(fault.Path)
	case facts.FaultTwin, facts.FaultUnreadable:
	}
	if explained {
		c.endsEarly.Store(true)
	}
	return explained
}

func (c *Copy) mayBeCut() bool { return c.Listing != nil && (c.Listing.CutShort || c.endsEarly.Load()) }

// reportCutListing marks the files as partial if the listing may have been cut short.
func (c *Copy) reportCutListing(t *facts.Table) {
	reason := safe.Text("the listing is cut short: make it again, and let it finish")
	switch {
	case !c.mayBeCut():
		return
	case !c.Listing.CutShort:
		reason = "the listing seems cut short, since commits name files that would come beyond its ends: make it again, " +
			"and if it ends at the same place, those files are lost"
	}
	t.Collection.Problems = slices.DeleteFunc(t.Collection.Problems, func(p facts.Problem) bool { return p.Code == facts.ProblemNoDataFiles })
	t.Collection.Problems = append(t.Collection.Problems, facts.Problem{Source: facts.SourceListing, Reason: reason})
	if t.Files != nil && t.Files.Source != facts.ListedMetadata {
		t.Files.Partial = true
		t.CountRows() // no longer by the live files
	}
	if t.Metadata != nil {
		t.Metadata.Validation = nil
	}
}

func isInstant(file string) bool {
	_, ok := hudi.ParseInstantName(path.Base(file))
	return ok
}

// addListed leaves out the instants that came after the listing, which does not have their files. It returns the folders
// that hold the others.
func (c *Copy) addListed(
	ctx context.Context, merged storage.Store, drift listing.Drift, add func(string, storage.File) error,
) (map[string]bool, error) {
	timelines, later := map[string]bool{}, false
	err := merged.Walk(ctx, "", nil, func(folder storage.Folder) error { // from one goroutine, in a listing's store
		meta := storage.Skipped(folder.Path, []string{hudi.MetaFolder})
		for _, f := range folder.Files {
			file := storage.Join(folder.Path, f.Name)
			if _, unlisted := slices.BinarySearch(drift.Unlisted, file); meta && isInstant(file) {
				later = later || unlisted && ofDataTable(file)
				if unlisted {
					continue
				}
				timelines[folder.Path] = true
			} else if data, ok := hudi.ParseDataFile(f.Name); ok && !meta && data.Instant > c.listedTo {
				c.listedTo = strings.Clone(data.Instant)
			}
			if err := add(file, f); err != nil {
				return err
			}
		}
		return nil
	})
	if later {
		c.drifted, c.behind = true, true
		c.notes = append(c.notes, "The copy of .hoodie is newer than the listing, so its latest instants are left out.")
		if err == nil && !slices.ContainsFunc(slices.Collect(maps.Keys(timelines)), ofDataTable) {
			err = errOtherTable
		}
	}
	return timelines, err
}

func ofDataTable(path string) bool { return !storage.Skipped(path, []string{hudi.MetadataTable}) }

// addUncopied adds the listed files that the copy lacks, as withheld, except to a timeline that was copied.
func (c *Copy) addUncopied(drift listing.Drift, timelines map[string]bool, add func(string, storage.File) error) error {
	for _, file := range drift.Uncopied {
		if isInstant(file) && timelines[path.Dir(file)] {
			c.drifted = true
		} else if err := add(file, c.Listing.Uncopied(file)); err != nil {
			return err
		}
	}
	return nil
}
