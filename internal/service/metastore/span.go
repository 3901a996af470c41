package metastore

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// span is the time from Start up to End, as a clock on the wall shows it: in seconds since 1970, with no zone. Partitions
// are named by such a clock, so an hour that it shows twice is one partition, and an hour that it skips is none.
type span struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

func wall(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() }

func (s span) length() time.Duration { return time.Duration(s.End-s.Start) * time.Second }

func (s span) String() string {
	layout := "2006-01-02T15:04"
	if s.Start%60 != 0 || s.End%60 != 0 {
		layout += ":05"
	}
	return wall(s.Start).Format(layout) + " to " + wall(s.End).Format(layout)
}

// skipped reports whether the clocks of a zone jump over all of s.
func (s span) skipped(zone *time.Location) bool {
	shown := func(seconds int64) bool {
		w := wall(seconds)
		t := time.Date(w.Year(), w.Month(), w.Day(), w.Hour(), w.Minute(), w.Second(), 0, zone)
		_, offset := t.Zone()
		return t.Unix()+int64(offset) == seconds
	}
	return s.End-s.Start <= 24*60*60 && !shown(s.Start) && !shown(s.End-1)
}

// spans are in order, and none touches the next.
type spans []span

func compareSpans(a, b span) int { return cmp.Compare(a.Start, b.Start) }

func union(a, b []span) (all spans) {
	for _, s := range slices.SortedFunc(slices.Values(slices.Concat(a, b)), compareSpans) {
		if last := len(all) - 1; last >= 0 && s.Start <= all[last].End {
			all[last].End = max(all[last].End, s.End)
		} else {
			all = append(all, s)
		}
	}
	return all
}

// cover reports whether they hold some of a window, and lack only what the clocks skip.
func (all spans) cover(window span, zone *time.Location) bool {
	reached := window.Start
	for _, s := range all[sort.Search(len(all), func(i int) bool { return all[i].End > window.Start }):] {
		if s.Start >= window.End {
			break
		}
		if s.Start > reached && !(span{reached, s.Start}).skipped(zone) {
			return false
		}
		reached = s.End
	}
	return reached >= window.End || reached > window.Start && span{reached, window.End}.skipped(zone)
}

// limit fills gaps until most spans are left. It never forgets a span, which could make a window fire again. It takes the
// shortest gaps of the older half, and so neither one that is about to close nor the years up to a stray date.
func (all spans) limit(most int) spans {
	if len(all) <= most {
		return all
	}
	gaps := make([]span, len(all)-most/2)
	for i := range gaps {
		gaps[i] = span{all[i].End, all[i+1].Start}
	}
	slices.SortStableFunc(gaps, func(a, b span) int { return cmp.Compare(a.End-a.Start, b.End-b.Start) })
	return union(all, gaps[:len(all)-most])
}
