//go:build integration

package integration

import (
	"time"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
)

const (
	anyBacklog = "threshold.cleaner-behind.size=1 threshold.cleaner-behind.share=1%"
	keepTwo    = "cleaner.commits.retained=2 "
	noCleaning = "clean.automatic=false "
)

// backlog leaves five more versions of one file.
func backlog(p *testTable) {
	p.set(noCleaning + "compact.inline=true compact.inline.max.delta.commits=1")
	p.routine(5)
	p.remember()
}

// expectVersions counts the base files of the group that routine writes change.
func expectVersions(want int) func(*operator) {
	return func(r *operator) {
		if left := r.files("a/*.parquet"); len(left) != want {
			r.Errorf("%d versions are left, want %d", len(left), want)
		}
	}
}

func deadClean(p *testTable) {
	backlog(p)
	p.failedWrite("clean", orders(20, 9), keepTwo+"clean.automatic=true")
	p.remember()
}

// cleanBy asks for the remedy under a retention that a table of a few commits, all made within a minute, cannot fall behind.
func cleanBy(r facts.Retention) func(*testTable) remedy.Steps {
	return func(p *testTable) remedy.Steps {
		table := p.facts()
		table.Retention = r
		return remedy.For(table).Clean()
	}
}

var (
	unknownRetention = facts.Retention{Policy: facts.KeepCommits, Commits: 30, Source: facts.Assumed}
	keepThree        = map[string]func(*testTable) string{"commits to keep": answer("3")}
)

var cleanerProofs = []proof{
	{
		name: "cleaner behind", on: both, plainPath: true, options: keepTwo, given: true, sicken: backlog, finding: "cleaner-behind",
		settings: anyBacklog, steps: "clean clean-inline",
	},
	{
		name: "cleaner behind its last clean", on: cow, options: keepTwo, finding: "cleaner-behind", settings: anyBacklog,
		sicken: func(p *testTable) { p.routine(2); backlog(p) }, steps: "clean-by-client", then: expectVersions(3),
	},
	{
		name: "clean with no known retention", on: cow, plainPath: true, sicken: backlog, remedy: cleanBy(unknownRetention), answers: keepThree,
		then: expectVersions(4),
	},
	{
		name: "clean with no known retention at a path that the catalog cannot hold", on: cow, sicken: backlog, remedy: cleanBy(unknownRetention),
		answers: keepThree, then: expectVersions(4),
	},
	{
		name: "clean by file versions", on: cow, plainPath: true, options: "cleaner.fileversions.retained=5", sicken: backlog,
		remedy: cleanBy(facts.Retention{Policy: facts.KeepVersions, Source: facts.Given}),
		then:   expectVersions(5),
	},
	{
		name: "clean by hours", on: cow, plainPath: true, sicken: func(p *testTable) { p.set(noCleaning); p.routine(11); p.remember() },
		remedy: cleanBy(facts.Retention{Policy: facts.KeepHours, Window: time.Hour, Source: facts.Inferred}), then: expectVersions(13),
	},
	{
		name: "dead clean", on: both, plainPath: true, sicken: deadClean, finding: "cleaner-behind", steps: "finish-clean",
	},
	{
		name: "dead clean at a path that the catalog cannot hold", on: cow, sicken: deadClean, finding: "cleaner-behind",
		steps: "finish-clean-by-client",
	},
	{
		name: "replaced files not cleaned", on: both, plainPath: true, options: keepTwo + noCleaning, given: true,
		finding:  "replaced-files-not-cleaned",
		settings: "threshold.replaced-files-not-cleaned.groups=1",
		sicken: func(p *testTable) {
			p.write(orders(8, upTo(12)...), "datasource.write.operation=insert_overwrite")
			p.routine(4)
			p.remember()
		},
	},
	{
		name: "retention too short", on: cow, options: "cleaner.commits.retained=1", given: true, finding: "retention-too-short",
		steps:  "keep-hours",
		sicken: func(p *testTable) { p.routine(8); p.remember() }, writes: 2, stays: true, then: expectVersions(4),
	},
	{
		name: "slow clean", on: cow, options: "cleaner.policy=KEEP_LATEST_FILE_VERSIONS", answers: keepThree, writes: 5,
		remedy: func(p *testTable) remedy.Steps { return remedy.For(p.facts()).CleanFaster(true) }, steps: "clean-by-commits clean-less-often",
		then: func(r *operator) {
			if cleans := r.files(r.timeline() + "/*.clean"); len(cleans) != 1 {
				r.Errorf("the cleans are %v", cleans)
			}
		},
	},
}
