package attribution

import (
	"time"

	"hudidoctor/internal/facts"
)

const (
	zoneStep = 15 * time.Minute
	maxZone  = 14 * time.Hour
)

// placeInTime moves a log's times to where the timeline has them. One JVM gives its log and its instants the same zone, unless
// it is told otherwise. So that is assumed, until a line or a failure that names an instant shows the difference.
func (a *join) placeInTime(logged []*facts.Failure) {
	if len(a.attempts) == 0 {
		return
	}
	shown := map[bool]time.Duration{} // by whether the times lack a zone
	for _, f := range logged {
		if f.Last.IsZero() {
			continue
		}
		var by time.Duration
		if f.Log.Compared {
			by = a.table.zoneAt(f.Last.Add(-f.Log.Ahead)) - f.Log.Ahead
		} else if f.Unzoned {
			by = a.table.zoneAt(f.Last)
		}
		move(f, by)
		if w := a.find(f.OwnInstant()); w != nil && !f.Log.Untimed {
			late := f.Last.Sub(w.Start) + time.Minute
			if late.Abs() < 2*maxZone && (late < 0 || a.zoneInDoubt(f)) {
				shown[f.Unzoned] = -(late + 2*maxZone).Truncate(zoneStep) + 2*maxZone
			}
		}
	}
	for _, f := range logged {
		if by, known := shown[f.Unzoned]; known && !f.Log.Compared {
			move(f, by)
			f.Log.Compared = true
		}
	}
}

func move(f *facts.Failure, by time.Duration) {
	for _, t := range []*time.Time{&f.First, &f.Last, &f.Log.Next, &f.Log.Opened} {
		if !t.IsZero() {
			*t = t.Add(by)
		}
	}
}

// zoneInDoubt reports whether a log's times and the instants may be hours apart.
func (a *join) zoneInDoubt(f *facts.Failure) bool {
	if f.Origin != facts.OriginLog || f.Log.Compared {
		return false
	}
	return f.Unzoned && a.table.UTC || !f.Unzoned && !a.table.UTC && !a.table.Live && a.Kind == ""
}

// latest returns a time by which a failure had surely happened, or the zero time.
func (a *join) latest(f *facts.Failure) time.Time {
	t := f.Last
	switch {
	case t.IsZero():
		return t
	case !f.Log.Untimed || f.Log.Compared: // at the level INFO, records come all the time
	case f.Log.Next.After(t) && f.Log.Next.Sub(t) < 10*time.Minute:
		t = f.Log.Next
	default:
		t = t.Add(10 * time.Minute)
	}
	if a.zoneInDoubt(f) {
		t = t.Add(maxZone)
	}
	return t
}

// rounding is how much later than its time a failure may have been: Spark's log has whole seconds.
func rounding(f *facts.Failure) time.Duration {
	if f.Origin == facts.OriginLog && f.Last.Nanosecond() == 0 {
		return time.Second
	}
	return 0
}
