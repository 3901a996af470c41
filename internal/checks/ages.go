package checks

import (
	"cmp"
	"time"
)

// The gaps of the checks that rest on file times.
var (
	copied  = &gap{"needs file times, which this copy of the table has lost", ""}
	undated = &gap{"needs the time at which this copy was made", "--as-of"}
	lagging = &gap{"needs file times that reach to the time of the report", ""}
	outrun  = &gap{"needs a time that is not before the table's instants", "--as-of"}
	untimed = &gap{"needs to know how long writes took, which their file times do not show", ""}
)

// maxLag allows for a listing's times that may be an hour off, across a change of summer time.
const maxLag = 2 * time.Hour

// needNow returns why the table may have been idle for longer than its ages say, or nil.
func (t table) needNow() *gap {
	switch c := t.Clock; {
	case c.Copy:
		return copied
	case c.Undated:
		return undated
	case c.AsOf.Sub(c.Now) > maxLag:
		return lagging
	}
	return nil
}

// needAges returns why something that seems young may be old, or nil.
func (t table) needAges() *gap {
	if t.Outrun() {
		return cmp.Or(t.needNow(), outrun)
	}
	return t.needNow()
}

// whyUntimed is the gap of a check that found no duration of a write.
func (t table) whyUntimed() *gap {
	if t.Clock.Copy {
		return copied
	}
	return untimed
}
