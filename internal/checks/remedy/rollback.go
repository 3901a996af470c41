package remedy

import (
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var (
	previewRollback   = declare("preview-rollback", Proven)
	rollBack          = declare("roll-back", Proven)
	rollBackByClient  = declare("roll-back-by-client", Proven)
	rollBackLazily    = declare("roll-back-lazily", Proven)
	rollBackByListing = declare("roll-back-by-listing", Proven)
)

const lazy safe.Text = "LAZY"

const neverByHand = "Never delete a write's timeline files by hand: its rows then pass as committed."

// RollBack undoes writes that died. If visible, readers take their files for committed, so rows will go.
//
// It does not call rollback_to_instant, which as readily undoes a write that has completed since the report. The cleaner
// takes only what is pending, and has no live heartbeat, at the moment that it runs.
func (t Table) RollBack(instants []string, visible bool) Steps {
	if !t.proven() {
		return Steps{t.options(rollBackLazily, "Have one writer's cleaner roll back writes whose heartbeat has expired. "+neverByHand,
			t.pair(facts.FailedWrites, lazy), t.pair(facts.CleanAutomatic, true))}
	}
	instants = instants[:min(len(instants), maxInstants)]
	settings := t.settings()
	settings.fixed("hoodie.rollback.using.markers", "false") // with its markers gone, the write's files would stay
	how := byName
	if t.facts.Flink() { // whose newest pending write is not dead: the job commits it when it starts again
		how = asFrames
	}
	s := t.open(how, settings)
	var step Step
	if s.python {
		lines := []safe.Text{"table = jvm.org.apache.hudi.table.HoodieSparkTable.create(client.getConfig(), client.getEngineContext())"}
		for _, instant := range slices.Backward(safe.Each(instants, safe.Instant)) {
			lines = append(lines, `assert not table.getActiveTimeline().filterCompletedInstants().containsInstant("`+instant+
				`"), "It has completed. Report again."; client.rollback("`+instant+`")`)
		}
		step = warn(s.step(rollBackByClient, "Roll it back. Later writes stay. "+neverByHand, s.withClient(lines...)...),
			"This deletes the files of that write, which never committed.")
	} else {
		s.settings.fixed(t.facts.Key(facts.FailedWrites), "LAZY")
		step = warn(s.step(rollBack, "Have the cleaner roll it back. It plans no clean, and later writes stay. "+neverByHand,
			s.callByName("run_clean", "schedule_in_line => false")),
			"This deletes the files of every write that is pending and has no live heartbeat, and finishes a clean that is pending.")
	}

	preview := s.step(previewRollback, "Note the number of rows and their checksum, and see that none of them is from that write.",
		append(s.fingerprint(), s.query("select count(*) as rows_of_the_write from "+s.view()+
			" where _hoodie_commit_time in ('"+safe.Join(safe.Each(instants, safe.Instant), "', '")+"')"))...)
	check := s.check()
	check.Action = "Check that both figures are as before, and that a new report no longer has the write."
	if visible {
		preview.Action = "Count the rows that readers take from the write although it never committed."
		check.Action = "Check that only those rows have changed."
		step.Warning += " Its rows go, and those that it updated return to their committed values."
	}
	return s.around(preview, step, check)
}

// RetryRollback is for a rollback that does not finish although its target has left the timeline.
func (t Table) RetryRollback() Step {
	return t.options(rollBackByListing, "The next write that cleans tries it again. If it fails on markers, have it list the files instead.",
		"hoodie.rollback.using.markers=false")
}
