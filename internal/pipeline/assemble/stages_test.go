package assemble

import (
	"slices"
	"strconv"
	"testing"

	"hudidoctor/internal/facts"
	"hudidoctor/reporter/report"
)

func TestAFindingsStageAndTheNewestInstantsAreListed(t *testing.T) {
	e := &facts.Engine{Kind: facts.EngineSpark}
	for id := range 2 * maxStages {
		e.Stages = append(e.Stages, &facts.SparkStage{Stage: report.Stage{StageID: id}, Status: facts.SparkComplete})
	}
	for n := range maxCommitWork + 3 {
		e.Table.Commits = append(e.Table.Commits, facts.CommitWork{Instant: strconv.Itoa(n)})
	}
	info := engineInfo(&facts.Table{Engine: e}, report.Finding{Evidence: map[string]any{"stage": 42}})
	listed := func(id int) bool {
		return slices.ContainsFunc(info.Runtime, func(s report.RuntimeInfo) bool { return s.StageID == id })
	}
	if !listed(42) || listed(43) || len(info.Runtime) != maxStages {
		t.Errorf("of %d stages, 42 is listed: %v, and 43: %v", len(info.Runtime), listed(42), listed(43))
	}
	if info.CommitsLeftOut != 3 || info.Commits[0].Instant != "3" || len(engineNotes(info)) != 2 {
		t.Errorf("%d instants are left out before %s, with the notes %q", info.CommitsLeftOut, info.Commits[0].Instant, engineNotes(info))
	}
}
