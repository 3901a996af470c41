package facts

import (
	"slices"
	"strings"
	"time"
)

// The cleaner's policies (HoodieCleaningPolicy).
const (
	KeepCommits  = "KEEP_LATEST_COMMITS"
	KeepHours    = "KEEP_LATEST_BY_HOURS"
	KeepVersions = "KEEP_LATEST_FILE_VERSIONS"
)

// assumedCommits is generous: Spark's cleaner keeps 10 commits by default and Flink's 30.
const assumedCommits = 30

// Retention is how much history the cleaner is meant to keep.
type Retention struct {
	Policy  string        `privacy:"word"`
	Commits int           // under KeepCommits
	Window  time.Duration // under KeepHours
	Source  Source

	// Horizon is the instant before which a working cleaner would by now have removed what was superseded.
	// It is "" while the table is younger than its retention.
	Horizon string `privacy:"instant"`
}

// NewRetention takes the retention from the writer's config, or else measures it at the latest clean. Either way it is
// applied to today's timeline, since the horizon of a cleaner that has stopped would hide all that it has missed.
func NewRetention(t *Timeline, w Writer) Retention {
	commits, cleans := t.Commits(), t.Completed(KindClean)
	cleans = slices.DeleteFunc(cleans, func(a *Action) bool { return a.Clean == nil || a.Clean.Policy == "" })
	r, given := givenRetention(w)
	if !given && len(cleans) > 0 {
		r = measureRetention(cleans[len(cleans)-1], commits)
	}
	if !given && slices.ContainsFunc(t.Active, func(a *Action) bool { return a.Unread && a.Kind == KindClean && !a.Pending() }) {
		return r // the unread clean may show a longer retention
	}
	kept, lag := r.Commits, cleanerLag(cleans, commits, w)
	switch r.Policy {
	case KeepHours:
		kept = 0
		for _, c := range commits {
			if commits[len(commits)-1].Started.Sub(c.Started) <= r.Window {
				kept++
			}
		}
		if r.Source == Assumed {
			kept = max(kept, assumedCommits)
		}
	case KeepVersions:
		// No commit bounds what this policy keeps, so only what came after a clean long ago can be called overdue.
		kept = assumedCommits
		if len(cleans) > 0 && countBetween(commits, cleans[len(cleans)-1].Time, endOfTime) <= kept+lag {
			return r
		}
	}
	if at := len(commits) - kept - lag; at > 0 && at < len(commits) {
		r.Horizon = commits[at].Time
	}
	return r
}

const endOfTime = "~"

// givenRetention reports false, with a generous guess, unless the config settles both the policy and its number.
func givenRetention(w Writer) (Retention, bool) {
	policy, policyGiven := w.Text(CleanPolicy)
	commits, commitsGiven := w.Int(CommitsRetained)
	hours, hoursGiven := w.Int(HoursRetained)
	_, versionsGiven := w.Int(VersionsRetained)
	r, numberGiven := Retention{Policy: KeepCommits, Commits: int(commits), Source: Given}, commitsGiven
	policy = strings.ToUpper(policy)
	switch {
	case policy == KeepHours || !policyGiven && !commitsGiven && hoursGiven:
		r, numberGiven = Retention{Policy: KeepHours, Window: time.Duration(hours) * time.Hour, Source: Given}, hoursGiven
	case policy == KeepVersions || !policyGiven && !commitsGiven && versionsGiven:
		r, numberGiven = Retention{Policy: KeepVersions, Source: Given}, versionsGiven
	}
	if policyGiven && numberGiven || !w.Partial && (policyGiven || numberGiven) {
		return r, true
	}
	r.Source = Assumed
	if r.Policy == KeepCommits {
		r.Commits = max(r.Commits, assumedCommits)
	}
	return r, false
}

func measureRetention(clean *Action, commits []*Action) Retention {
	r := Retention{Policy: clean.Clean.Policy, Source: Inferred}
	if r.Policy == KeepVersions {
		return r
	}
	dropped := countBetween(commits, "", clean.Clean.Retain)
	if r.Policy == KeepHours {
		// The window ends somewhere between the oldest retained commit and the one before it. Take the longer.
		r.Window = 24 * time.Hour
		if dropped > 0 {
			r.Window = clean.Started.Sub(commits[dropped-1].Started)
		} else if len(commits) > 0 {
			r.Window = max(r.Window, clean.Started.Sub(commits[0].Started))
		}
		return r
	}
	r.Policy, r.Commits = KeepCommits, countBetween(commits, clean.Clean.Retain, clean.Time)
	if dropped == 0 { // the retained commits reach back past those that were read
		r.Commits, r.Source = max(r.Commits, assumedCommits), Assumed
	}
	return r
}

// cleanerLag returns how many commits usually pass between two cleans.
func cleanerLag(cleans, commits []*Action, w Writer) int {
	if every, given := w.Int(CleanEvery); given {
		return int(every)
	}
	lag := 0
	for i := max(1, len(cleans)-3); i < len(cleans); i++ {
		lag = max(lag, countBetween(commits, cleans[i-1].Time, cleans[i].Time))
	}
	return min(lag, assumedCommits)
}

// countBetween counts the sorted actions from one instant up to, but not including, another.
func countBetween(actions []*Action, from, to string) int {
	at := func(instant string) int {
		i, _ := slices.BinarySearchFunc(actions, instant, func(a *Action, t string) int { return strings.Compare(a.Time, t) })
		return i
	}
	return max(0, at(to)-at(from))
}
