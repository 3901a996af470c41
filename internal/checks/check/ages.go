package check

import (
	"cmp"
	"time"
)

// The gaps of the checks that rest on file times.
var (
	NoFileTimes = &Gap{"no-file-times", "needs file times, which this copy of the table has lost", ""}
	NoCopyTime  = &Gap{"no-copy-time", "needs the time at which this copy was made", "--as-of"}
	OldListing  = &Gap{"old-listing", "needs file times that reach to the time of the report", ""}
	outrun      = &Gap{"as-of-too-early", "needs a time that is not before the table's instants", "--as-of"}
	NoDurations = &Gap{"no-durations", "needs to know how long writes took, which their file times do not show", ""}
)

// maxLag allows for a listing's times that may be an hour off, across a change of summer time.
const maxLag = 2 * time.Hour

// NeedFileTimes returns why the files' times say nothing of when they were written, or nil.
func (t Table) NeedFileTimes() *Gap {
	if t.Clock.Copy {
		return NoFileTimes
	}
	return nil
}

// NeedNow returns why the table may have been idle for longer than its ages say, or nil.
func (t Table) NeedNow() *Gap {
	switch c := t.Clock; {
	case c.Copy:
		return NoFileTimes
	case c.Undated:
		return NoCopyTime
	case c.AsOf.Sub(c.Now) > maxLag:
		return OldListing
	}
	return nil
}

// NeedAges returns why something that seems young may be old, or nil.
func (t Table) NeedAges() *Gap {
	if t.HasFutureInstants() {
		return cmp.Or(t.NeedNow(), outrun)
	}
	return t.NeedNow()
}

// WhyUntimed is the gap of a check that found no duration of a write.
func (t Table) WhyUntimed() *Gap {
	if t.Clock.Copy {
		return NoFileTimes
	}
	return NoDurations
}
