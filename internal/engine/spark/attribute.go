package spark

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/facts"
)

// Table is what attribution needs to know of a table.
type Table struct {
	Name    string
	Path    string // its base path or URL
	Windows []Window
}

// Window is the time for which one instant was open, in real time and not in the writer's zone.
type Window struct {
	Instant string
	// Phase is PhaseWrite for a commit of rows, or else PhaseCompaction, PhaseClustering, PhaseClean or PhaseRollback.
	Phase      facts.WritePhase
	Start, End time.Time // End is zero while the instant is pending
}

// Attribute returns e with its attributed fields set for one table, and without the options and paths that only
// attribution needs. Call AddLogs first. e may be of any kind. Its stages and jobs, which can be very many, are
// attributed in place, so the next call spoils this one's result.
//
// Call it on what a reader returned: the result holds all that checks need, and is what a bundle should carry.
func Attribute(e *facts.Engine, table Table) *facts.Engine {
	out := *e
	out.Executions, out.Failures = slices.Clone(e.Executions), slices.Clone(e.Failures)
	table.Windows = slices.Clone(table.Windows)
	slices.SortFunc(table.Windows, func(a, b Window) int { return a.Start.Compare(b.Start) })
	a := &attribution{Engine: &out, table: table, stagesOf: map[int][]*facts.SparkStage{}}
	for _, stage := range out.Stages {
		stage.Owner, stage.Phase, stage.Instant = "", "", ""
		if !stage.SubmissionTime.IsZero() || stage.Status == facts.SparkActive {
			a.stagesOf[stage.JobID] = append(a.stagesOf[stage.JobID], stage)
		}
	}
	a.surveyJobs()
	a.nameExecutions()
	a.identify()
	a.assignOwners()
	a.matchLogs()
	a.assignPhases()
	a.assignFailures()
	a.sum()
	for i := range out.Executions {
		out.Executions[i].Options, out.Executions[i].Reads = nil, nil
	}
	return &out
}

type attribution struct {
	*facts.Engine
	table    Table
	stagesOf map[int][]*facts.SparkStage // the attempts that ran, by job
	work     []*work
	// home is the table's path as the application knows it, if the application shows paths at all.
	home string
}

// work is a job, or a stage whose job was evicted.
type work struct {
	job    *facts.SparkJob
	stages []*facts.SparkStage
	result *facts.SparkStage   // the last to run, which has the job's label
	site   facts.CallSite      // of the action
	write  *facts.SQLExecution // that it is part of
	hudi   bool
	owner  facts.WorkOwner
}

func sameLabel(a, b *facts.SparkStage) bool {
	return a.Activity == b.Activity && a.LabelTable == b.LabelTable && a.LabelPath == b.LabelPath
}

// surveyJobs decides which jobs are a Hudi writer's. A label stays on its thread after Hudi is done, so it is believed
// only where there is no stack to ask, and then only in a SQL execution during which some label changed.
func (a *attribution) surveyJobs() {
	for _, stage := range a.stagesOf[-1] {
		a.work = append(a.work, &work{job: &facts.SparkJob{ExecutionID: -1}, stages: []*facts.SparkStage{stage}, result: stage, site: stage.Site})
	}
	for i := range a.Jobs {
		w := &work{job: &a.Jobs[i], stages: a.stagesOf[a.Jobs[i].JobID], result: &facts.SparkStage{}}
		if n := len(w.stages); n > 0 {
			w.result = w.stages[n-1]
		}
		w.site = w.result.Site
		if ids := w.job.StageIDs; len(ids) > 0 {
			if last := findStage(a.Engine, ids[len(ids)-1], 0); last != nil {
				w.site = last.Site
			}
		}
		a.work = append(a.work, w)
	}
	relabelled, previous := map[int]bool{}, &facts.SparkStage{}
	for _, w := range a.work {
		if w.result.Activity != "" && !sameLabel(w.result, previous) {
			relabelled[w.job.ExecutionID] = true
		}
		if len(w.stages) > 0 {
			previous = w.result
		}
	}
	for _, w := range a.work {
		id := w.job.ExecutionID
		if x := findExecution(a.Engine, id); isWrite(x) {
			w.write = x
		} else if id >= 0 && w.site.Hudi {
			w.write = a.enclosingWrite(w.job)
		}
		w.hudi = w.write != nil || w.site.Hudi || w.site.Hidden && relabelled[id] && (id >= 0 || w.result.Activity != "")
		a.Table.WritesHudi = a.Table.WritesHudi || w.hudi
	}
}

// enclosingWrite stands in for the root execution's id, which the REST API and Spark before 3.4 do not give.
func (a *attribution) enclosingWrite(job *facts.SparkJob) (only *facts.SQLExecution) {
	after, _ := slices.BinarySearchFunc(a.Executions, job.ExecutionID, func(x facts.SQLExecution, id int) int { return cmp.Compare(x.ID, id) })
	for i := max(after-64, 0); i < after; i++ {
		if x := &a.Executions[i]; isWrite(x) && !x.Start.After(job.SubmissionTime) && (x.End.IsZero() || x.End.After(job.SubmissionTime)) {
			if only != nil {
				return nil
			}
			only = x
		}
	}
	return only
}

// nameExecutions gives a command such as MERGE, whose plan names no table, the last name that its jobs were labelled
// with. The first may be left over from another table.
func (a *attribution) nameExecutions() {
	for _, w := range slices.Backward(a.work) {
		if x := w.write; x != nil && x.Table == "" && w.site.Hudi && labelIsCurrent(w.result) {
			x.Table = strings.TrimSuffix(w.result.LabelTable, metadataSuffix)
		}
	}
}

const metadataSuffix = "_metadata"

// identify finds the table among the paths written. A copy of a table has another path, and is known by its name.
func (a *attribution) identify() {
	ours := normalPath(a.table.Path)
	shared := -1
	for i := range a.Executions {
		x := &a.Executions[i]
		a.Table.WritesHudi = a.Table.WritesHudi || x.Writes
		theirs := normalPath(x.Path)
		if theirs == "" {
			continue
		}
		if theirs == ours {
			a.home, a.Table.MatchedBy = ours, "path"
			break
		}
		if n := sharedSuffix(ours, theirs); n > shared && a.isName(cmp.Or(x.Table, path.Base(theirs))) {
			a.home, shared = theirs, n
		}
	}
}

func (a *attribution) isName(name string) bool {
	return name != "" && (strings.EqualFold(name, a.table.Name) || strings.EqualFold(name, a.table.Name+metadataSuffix))
}

// normalPath makes equal the spellings of one place: /t and file:///t/, or s3://b/t and s3a://b/t.
func normalPath(p string) string {
	if p == "" {
		return ""
	}
	if scheme, rest, ok := strings.Cut(p, ":/"); ok && len(scheme) > 1 {
		if unescaped, err := url.PathUnescape(rest); err == nil {
			rest = unescaped
		}
		scheme = strings.ToLower(scheme)
		if scheme == "file" {
			return path.Clean("/" + rest)
		} else if strings.HasPrefix(scheme, "s3") {
			scheme = "s3"
		}
		return scheme + ":" + path.Clean("/"+rest)
	}
	return path.Clean(strings.ReplaceAll(p, `\`, "/"))
}

func sharedSuffix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// ownerOf is empty if neither name nor place tells.
func (a *attribution) ownerOf(name, place string) facts.WorkOwner {
	place = normalPath(strings.TrimSuffix(place, metadataFolder))
	switch {
	case place != "" && (place == a.home || place == normalPath(a.table.Path)):
		return facts.OwnerThisTable
	case place != "" && a.home != "":
		return facts.OwnerOtherTable
	case a.isName(name), name == "" && place != "" && a.isName(path.Base(place)):
		return facts.OwnerThisTable
	case name != "":
		return facts.OwnerOtherTable
	}
	return ""
}

func (a *attribution) assignOwners() {
	for i := range a.Executions {
		x := &a.Executions[i]
		x.Owner = facts.OwnerApplication
		if isWrite(x) {
			x.Owner = cmp.Or(a.ownerOf(x.Table, x.Path), facts.OwnerUnknownTable)
		}
		if x.Owner == facts.OwnerThisTable {
			a.Table.MatchedBy = cmp.Or(a.Table.MatchedBy, "name")
			if len(x.Options) > 0 || x.OptionsCut {
				a.WriterOptions, a.WriterOptionsCut = x.Options, x.OptionsCut
			}
		}
		reads := slices.ContainsFunc(x.Reads, func(place string) bool { return a.ownerOf("", place) == facts.OwnerThisTable })
		if reads && x.End.After(x.Start) {
			a.Table.LongestReadMs = max(a.Table.LongestReadMs, x.End.Sub(x.Start).Milliseconds())
		}
	}
	ofExecution := map[int]facts.WorkOwner{} // a micro-batch is one execution
	for _, w := range a.work {
		switch {
		case !w.hudi:
			w.owner = facts.OwnerApplication
		case w.write != nil && w.write.Owner != facts.OwnerUnknownTable:
			w.owner = w.write.Owner
		case labelIsCurrent(w.result):
			w.owner = a.ownerOf(w.result.LabelTable, w.result.LabelPath)
			if w.owner != "" && w.job.ExecutionID >= 0 {
				ofExecution[w.job.ExecutionID] = w.owner
			}
		}
	}
	a.fillFromNeighbours(ofExecution)
	for _, w := range a.work {
		w.job.Owner = w.owner
		for _, stage := range w.stages {
			stage.Owner = w.owner
		}
		if w.owner == facts.OwnerThisTable {
			a.Table.MatchedBy = cmp.Or(a.Table.MatchedBy, "name")
		}
	}
}

// fillFromNeighbours gives a job whose label names no table to the table of the jobs around it, if they agree.
// Before 0.11 no label names one, and then the table's own instants tell.
func (a *attribution) fillFromNeighbours(ofExecution map[int]facts.WorkOwner) {
	next := make([]facts.WorkOwner, len(a.work)+1)
	for i, w := range slices.Backward(a.work) {
		next[i] = next[i+1]
		if w.hudi && w.owner != "" {
			next[i] = w.owner
		}
	}
	var previous facts.WorkOwner
	for i, w := range a.work {
		switch {
		case w.owner != "":
			if w.hudi {
				previous = w.owner
			}
		case ofExecution[w.job.ExecutionID] != "":
			w.owner = ofExecution[w.job.ExecutionID]
		case next[0] == "" && a.windowAt(w.result.SubmissionTime, facts.PhaseUnattributed) != nil:
			w.owner = facts.OwnerThisTable
		case previous == "" || next[i] == "" || previous == next[i]:
			w.owner = cmp.Or(previous, next[i], facts.OwnerUnknownTable)
		default:
			w.owner = facts.OwnerUnknownTable
		}
	}
}
