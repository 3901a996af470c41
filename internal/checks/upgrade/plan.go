package upgrade

import (
	"slices"
	"strconv"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// Owns reports whether a check is one of those that run only with --upgrade-to.
func Owns(id string) bool {
	return slices.ContainsFunc([]*check.Check{versionCheck, pendingCheck, keysCheck, mergingCheck, logsCheck, optionsCheck},
		func(c *check.Check) bool { return c.ID == id })
}

// checkID is the id of a check.
type checkID string

func (checkID) SafeValue() {}

// Plan returns the report's section on the move, given what the checks made of the table, and the steps that belong in it.
func Plan(t *facts.Table, findings []report.Finding, gaps []report.NotChecked) (*report.Upgrade, remedy.Steps) {
	m := newMove(check.Table{Table: t})
	u := &report.Upgrade{To: t.UpgradeTo, Readiness: report.UpgradeReady}
	for _, gap := range gaps {
		if Owns(gap.ID) {
			u.Readiness, u.NotChecked = report.UpgradeUnknown, append(u.NotChecked, gap)
		}
	}
	var first []safe.Text
	for _, f := range measure.Where(findings, func(f report.Finding) bool { return Owns(f.ID) }) {
		u.Findings = append(u.Findings, f.ID)
		if f.Severity == check.Info {
			u.Changes = append(u.Changes, report.UpgradeChange{ID: f.ID, About: report.AboutRows, Text: f.Summary})
			continue
		}
		first = append(first, safe.Of(checkID(f.ID)))
		if f.Severity == check.Critical {
			u.Readiness = report.UpgradeBlocked
		} else if u.Readiness != report.UpgradeBlocked {
			u.Readiness = report.UpgradeAtRisk
		}
	}
	if m.backwards() {
		return u, nil
	}
	if m.to > 0 {
		u.TableVersion, u.OldestReader = &m.to, new(hudi.FirstWriter(m.to).String())
	}
	u.NewIndexes, u.Options = m.newIndexes(), m.optionChanges()
	u.Changes = slices.Concat(u.Changes, m.diskChanges(), m.readerChanges(), m.limits())
	if m.JobOnly {
		return u, nil
	}
	return u, m.steps(first)
}

func change(id string, about report.About, text safe.Text) report.UpgradeChange {
	return report.UpgradeChange{ID: id, About: about, Text: text.Sealed()}
}

func (m move) readerChanges() (all []report.UpgradeChange) {
	add := func(id string, text safe.Text) { all = append(all, change(id, report.AboutReaders, text)) }
	switch m.to {
	case 0:
		add("readers-stay", "The job holds the table version, so no reader is shut out.")
	case m.from:
		add("readers-stay", safe.Sprintf("No reader is shut out: Hudi %s and later still open the table.", hudi.FirstWriter(m.to)))
	default:
		text := safe.Sprintf("Readers and writers older than Hudi %s can no longer open the table. That includes any query engine whose "+
			"connector is built on such a release.", hudi.FirstWriter(m.to))
		if m.JobOnly {
			text = "If the table is upgraded: " + text
		}
		if m.canHold() {
			text += safe.Sprintf(" Holding the table at version %d avoids that.", m.from)
		}
		add("readers-shut-out", text)
	}
	if m.crosses(8) && !m.flink() {
		add("incremental-by-completion", "Spark's incremental queries then count from a commit's completion time, and no longer from its "+
			"instant. A consumer that keeps its own checkpoint has to allow for that.")
	}
	return all
}

// canHold reports whether the release can write the table's version as it is.
func (m move) canHold() bool {
	o, _ := m.new.Find(writeVersion)
	return m.to > m.from && slices.Contains(o.Choices, strconv.Itoa(m.from))
}

// limits says where the plan rests on less than real upgrades.
func (m move) limits() (all []report.UpgradeChange) {
	if m.new.Release != m.UpgradeTo {
		all = append(all, change("nearest-release", report.AboutLimits, "The options are those of Hudi "+safe.Version(m.new.Release)+
			", the nearest release that hudi-doctor knows."))
	}
	if m.flink() || !m.target.AtLeast(1, 0) {
		all = append(all, change("from-source", report.AboutLimits,
			"This follows Hudi's source. Only upgrades to Hudi 1.x on Spark have been run with real Hudi."))
	}
	return all
}

func (m move) steps(first []safe.Text) (steps remedy.Steps) {
	if len(first) > 0 {
		steps = append(steps, remedy.Note("First follow the remedy of "+inWords(first)+", and report again with the new job's options."))
	}
	if m.from < 6 && m.target.AtLeast(1, 0) { // the rest is for the report after that
		return steps
	}
	return append(steps, m.Cure().Upgrade(remedy.Move{Release: m.UpgradeTo, Version: m.to, CanHold: m.canHold()})...)
}
