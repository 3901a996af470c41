package remedy

import (
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

// The steps that scripts/upgrades follows.
var (
	reachVersionSix = declare("write-with-0.15", Proven)
	recordPayload   = declare("record-payload", Proven)
	addProperty     = declare("add-table-property", Proven)
	nameOrdering    = declare("name-ordering-field", Proven)
	setForUpgrade   = declare("set-for-upgrade", Proven)
	removeOption    = declare("remove-option", Proven)
	countBefore     = declare("count-before-upgrade", Proven)
	readWithNew     = declare("read-with-new-release", Proven)
	writeWithNew    = declare("write-with-new-release", Proven)
	checkUpgrade    = declare("check-upgrade", Proven)
)

// ReachVersionSix is for a table that Hudi 1.x does not upgrade.
func (t Table) ReachVersionSix() Step {
	step := reachVersionSix.say("Run the job once with Hudi 0.15.0, which takes the table to version 6. " +
		"Report with `--upgrade-to 0.15.0` before that, and with this release again after it.")
	step.NotRun = t.facts.Config.Version() != 5 || t.facts.Flink()
	return step
}

// HoldVersionFor is HoldVersion with its own reason.
func (t Table) HoldVersionFor(action safe.Text) Step {
	step := t.HoldVersion()
	step.Action = action
	return step
}

// RecordPayload puts the job's payload where the upgrade looks for it.
func (t Table) RecordPayload(class string) Steps {
	var s settings
	s.copy("hoodie.compaction.payload.class", class, nil)
	return t.addProperty(recordPayload, safe.Key(s[0].key)+"="+s[0].value.Escaped(inProperties))
}

// addProperty edits the file by hand. Its checksum covers only the table's name.
func (t Table) addProperty(k Kind, line safe.Text) Steps {
	add := k.run("Before the upgrade, add this line to the table's properties, and keep the other lines.",
		hudi.PropertiesFile, line)
	return Steps{t.stop(), warn(add, "Keep a copy of what is there. On a local disk, also delete .hoodie.properties.crc beside it.")}
}

// NameOrdering spells out the ordering field that Hudi 0.x has by default. From version 9, only the table's counts.
func (t Table) NameOrdering() Steps {
	return append(t.addProperty(addProperty, "hoodie.table.precombine.field=ts"),
		t.options(nameOrdering, "Name the field in the new job too.", "hoodie.datasource.write.precombine.field=ts"))
}

// SetForUpgrade gives the new job an option that does what the old job had.
func (t Table) SetForUpgrade(action safe.Text, key, value string) Step {
	return t.options(setForUpgrade, action, safe.Key(key)+"="+safe.Setting(key, value))
}

// RemoveOption takes an option out of the job.
func RemoveOption(key string) Step {
	return removeOption.say("Take `" + safe.Key(key) + "` out of the job's options.")
}

// RunCompactionsBeforeUpgrade is RunCompactions without its advice for the writer, which is about to be replaced.
func (t Table) RunCompactionsBeforeUpgrade(plans []*facts.Action) Steps {
	steps := t.RunCompactions(plans, false)
	return steps[:max(len(steps)-1, 1)]
}

// CompactBeforeUpgrade leaves no log file for another release to merge. A new plan leaves out the groups of pending ones.
func (t Table) CompactBeforeUpgrade(pending []*facts.Action) Steps {
	if !t.proven() {
		return Steps{Advice("Compact the whole table with today's release, and write nothing more with it.")}
	}
	if len(pending) > 0 {
		return append(t.RunCompactionsBeforeUpgrade(pending), Note("Report again, for the log files that remain."))
	}
	settings := t.settings()
	settings.fixed(facts.CompactionCommits.Key, "1")
	settings.fixed("hoodie.compaction.strategy", "org.apache.hudi.table.action.compact.strategy.UnBoundedCompactionStrategy")
	s := t.openToRewrite(byPath, settings)
	run := s.step(compact, "Compact every file group. Write nothing more with today's release.", s.call("run_compaction", "op => 'run'"))
	return s.around(s.count(), warn(run, rewrites), s.check())
}

// Move is a change of the job's release.
type Move struct {
	Release string
	Version int  // of the table afterwards
	CanHold bool // the release can write today's version instead
}

// Upgrade returns the steps of a move to which nothing stands in the way. It offers no way back: Hudi's downgrade takes no
// lock and none of a session's settings.
func (t Table) Upgrade(m Move) (steps Steps) {
	release, changes := "Hudi "+safe.Version(m.Release), m.Version > t.facts.Config.Version()
	if changes {
		steps = append(steps, Advice(safe.Sprintf("Move every reader of the table to Hudi %s or later.", hudi.FirstWriter(m.Version))))
	}
	if m.CanHold {
		steps = append(steps, t.HoldVersionFor("Or hold the table version in every writer until they have moved, and report again."))
	}
	s := &session{Table: t}
	first := writeWithNew.say("Run one writer with " + release + " until it has committed.")
	if changes {
		first = warn(first, "This upgrades the table. Take that to be final, and try it on a copy of the table if you can.")
	}
	own := Steps{
		s.step(countBefore, "With today's release, note these figures.", s.upgradeFigures()...),
		readWithNew.say("Run the same query with " + release + ", which changes nothing yet. Go on only if the figures are the same."),
		first,
		checkUpgrade.say("Run the query again. `repeated_keys` must be as before, and `row_count` must differ only by that write's inserts " +
			"and deletes. Then report again, and start the other writers with " + release + "."),
	}
	target, _ := hudi.ParseRelease(m.Release)
	for i := range own {
		own[i].NotRun = !t.proven() || t.facts.Flink() || !target.AtLeast(1, 0)
	}
	return slices.Concat(steps, Steps{t.stop()}, own)
}

// upgradeFigures adds to the fingerprint how many rows repeat a key, which a write must not change.
func (s *session) upgradeFigures() []safe.Text {
	keys := sqlColumns(s.facts.Config.RecordKeyFields())
	if len(keys) == 0 {
		keys = []safe.Text{"_hoodie_record_key"}
	}
	hashed := safe.Join(slices.Concat(keys, sqlColumns(s.ordering())), ", ")
	return []safe.Text{
		s.openView(),
		s.query("select count(*) as row_count, sum(hash(" + hashed + ")) as checksum, " +
			"count(*) - count(distinct struct(_hoodie_partition_path, " + safe.Join(keys, ", ") + ")) as repeated_keys from " + s.view()),
	}
}
