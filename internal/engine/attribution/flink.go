package attribution

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
)

// joinFlink marks the vertices and the failures. Only writers name their table. Hudi's other operators belong to the
// nearest writer upstream, or else downstream.
func (a *join) joinFlink() {
	job := *a.Flink
	a.Flink, job.Vertices = &job, slices.Clone(job.Vertices)
	isOurs := func(name string) bool {
		return strings.EqualFold(name[strings.LastIndexByte(name, '.')+1:], a.table.Name)
	}
	vertices := job.Vertices
	others := false
	for i := range vertices {
		v := &vertices[i]
		v.Owner = ""
		if !slices.Contains(v.Roles, facts.RoleWrite) {
			continue
		}
		a.Table.WritesHudi = true
		switch {
		case len(v.Tables) == 0:
			v.Owner = facts.OwnerUnknownTable
		case slices.ContainsFunc(v.Tables, isOurs):
			v.Owner, a.Table.MatchedBy = facts.OwnerThisTable, facts.MatchedByName
		default:
			v.Owner, others = facts.OwnerOtherTable, true
		}
	}
	inherit := func(to, from *facts.FlinkVertex) {
		if to.Owner == "" && len(to.Roles) > 0 {
			to.Owner = from.Owner
		}
	}
	for i := range vertices { // Flink lists them in topological order
		for _, input := range vertices[i].Inputs {
			inherit(&vertices[i], &vertices[input])
		}
	}
	for i := range slices.Backward(vertices) {
		v := &vertices[i]
		feeds := v.FeedsWriter || slices.Contains(v.Roles, facts.RoleWrite) && v.Owner != facts.OwnerOtherTable
		for _, input := range v.Inputs {
			vertices[input].FeedsWriter = vertices[input].FeedsWriter || feeds
			inherit(&vertices[input], v)
		}
		if v.Owner == "" {
			v.Owner = facts.OwnerApplication
		}
	}
	// Any failure restarts the writers with the rest of the job.
	for i := range a.Failures {
		if f := &a.Failures[i]; f.Origin == facts.OriginFlink {
			switch {
			case a.Table.MatchedBy != "":
				f.Owner = facts.OwnerThisTable
			case others:
				f.Owner = facts.OwnerOtherTable
			default:
				f.Owner = facts.OwnerUnknownTable
			}
			// Whether a job that keeps restarting counts as failed is a check's threshold.
			f.Ended, f.InStream = job.State == "FAILED" || job.State == "FAILING", true
			if f.Doing == facts.DoingOther {
				f.Doing = facts.DoingBatch
			}
		}
	}
}
