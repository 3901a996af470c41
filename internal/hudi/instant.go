package hudi

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/storage"
)

// Action is what an instant does, as its file names spell it.
type Action string

// The actions of HoodieTimeline.
const (
	ActionCommit        Action = "commit"
	ActionDeltaCommit   Action = "deltacommit"
	ActionReplaceCommit Action = "replacecommit"
	ActionCompaction    Action = "compaction"
	ActionLogCompaction Action = "logcompaction"
	ActionClustering    Action = "clustering"
	ActionClean         Action = "clean"
	ActionRollback      Action = "rollback"
	ActionRestore       Action = "restore"
	ActionSavepoint     Action = "savepoint"
	ActionIndexing      Action = "indexing"
)

// Completed returns the name that the action has once it completes, or "" if it is not an action.
func (a Action) Completed() Action {
	switch a {
	case ActionCommit, ActionCompaction:
		return ActionCommit
	case ActionDeltaCommit, ActionLogCompaction:
		return ActionDeltaCommit
	case ActionReplaceCommit, ActionClustering:
		return ActionReplaceCommit
	case ActionClean, ActionRollback, ActionRestore, ActionSavepoint, ActionIndexing:
		return a
	}
	return ""
}

// WritesData reports whether the action ends in commit metadata.
func (a Action) WritesData() bool {
	done := a.Completed()
	return done == ActionCommit || done == ActionDeltaCommit || done == ActionReplaceCommit
}

// State is how far an instant has come.
type State int

// The states, in the order that an instant passes them.
const (
	Requested State = iota
	Inflight
	Completed
)

func (s State) String() string { return [...]string{"requested", "inflight", "completed"}[s] }

// InstantName is the parsed name of one timeline file (InstantFileNameGeneratorV1 and V2).
//
//	T.<action>.requested    T.<action>.inflight    T.<action>      layouts 0 and 1, in .hoodie
//	T.<action>.requested    T.<action>.inflight    T_C.<action>    layout 2, in .hoodie/timeline
//
// T is the requested time and C the completion time. An inflight commit is named just T.inflight.
type InstantName struct {
	Time, Completion string
	Action           Action
	State            State
}

// ParseInstantName reports false for any other file, such as the temporary T_C.<action>.<uuid>.
func ParseInstantName(name string) (InstantName, bool) {
	times, suffix, _ := strings.Cut(name, ".")
	requested, completion, completed := strings.Cut(times, "_")
	if !Digits(requested) || completed && !Digits(completion) {
		return InstantName{}, false
	}
	if suffix == "inflight" {
		suffix = "commit.inflight"
	}
	action, state, pending := strings.Cut(suffix, ".")
	n := InstantName{Time: requested, Completion: completion, Action: Action(action), State: Completed}
	switch {
	case state == "requested":
		n.State = Requested
	case state == "inflight":
		n.State = Inflight
	case pending:
		return InstantName{}, false
	}
	return n, n.Action.Completed() != ""
}

// Digits reports whether s is one or more decimal digits.
func Digits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return s != ""
}

// Instant is one action with the files of all the states it has reached.
type Instant struct {
	Time       string `privacy:"instant"`
	Completion string `privacy:"instant"` // the completion time, which layout 2 and archives record
	Action     Action `privacy:"word"`    // as named in the highest state, so a finished compaction is a commit
	Began      Action `privacy:"word"`    // as named in the lowest state
	State      State
	Files      [3]storage.File // by state; no name where there is none
}

// Pending reports whether the instant has not completed.
func (i *Instant) Pending() bool { return i.State != Completed }

// Timeline groups a folder's files into instants, oldest first. Files that are not instants are ignored.
func Timeline(files []storage.File) []Instant {
	type named struct {
		InstantName
		file *storage.File
	}
	names := make([]named, 0, len(files))
	for i := range files {
		if n, ok := ParseInstantName(files[i].Name); ok {
			names = append(names, named{n, &files[i]})
		}
	}
	slices.SortFunc(names, func(a, b named) int {
		if c := strings.Compare(a.Time, b.Time); c != 0 {
			return c
		}
		return cmp.Or(cmp.Compare(a.Action.Completed(), b.Action.Completed()), cmp.Compare(a.State, b.State),
			cmp.Compare(a.Completion, b.Completion))
	})
	var instants []Instant
	for _, n := range names {
		if last := len(instants) - 1; last < 0 || instants[last].Time != n.Time || instants[last].Action.Completed() != n.Action.Completed() {
			instants = append(instants, Instant{Time: n.Time, Began: n.Action})
		}
		i := &instants[len(instants)-1]
		i.Action, i.State, i.Completion, i.Files[n.State] = n.Action, n.State, n.Completion, *n.file
	}
	return instants
}

// WallClock reads an instant time as if its writer were in UTC. It reports false for the instants that are not dates,
// such as those of a bootstrap or of the metadata table's start. Digits past the milliseconds are ignored.
func WallClock(instant string) (time.Time, bool) {
	const seconds, millis = 14, 17
	if len(instant) < seconds || !Digits(instant) {
		return time.Time{}, false
	}
	t, err := time.Parse("20060102150405", instant[:seconds])
	if err != nil || t.Year() < 2000 {
		return time.Time{}, false
	}
	if len(instant) >= millis {
		ms := int(instant[14]-'0')*100 + int(instant[15]-'0')*10 + int(instant[16]-'0')
		t = t.Add(time.Duration(ms) * time.Millisecond)
	}
	return t, true
}

// SkeletonInstant is that of a metadata-only bootstrap, whose base files hold the meta columns alone.
const SkeletonInstant = "00000000000001"

// MaxTimelineFile is the limit on the size of a timeline file, active or archived.
const MaxTimelineFile = 1 << 30
