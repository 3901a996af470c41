package upgrade

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var versionCheck = check.Register(check.Check{
	ID:    "upgrade-table-refused",
	Title: "The next release would refuse the table",
	Needs: check.NeedsTable,
	Signal: `With --upgrade-to: the release is 1.x and the table's version is below 6; the release is older than the table or the
		job; or a table from before Hudi 0.12 has a partition named default.`,
	Quiet:  `A table that the release takes in one step.`,
	Remedy: `Write to the table once with Hudi 0.15 first.`,
	Run:    findRefusedTable,
})

func findRefusedTable(t check.Table) check.Result {
	m := newMove(t)
	f := check.Finding{Severity: check.Critical, Evidence: m.evidence()}
	if m.Properties.Inferred {
		f.Confidence = check.Likely
	}
	switch partition := m.defaultPartition(); {
	case m.from > m.target.TableVersion():
		f.Summary = safe.Sprintf("The table is version %d already, and %s knows versions up to %d.", m.from, m.name(), m.target.TableVersion())
		f.Consequence = "That release cannot open the table."
		f.Remedy = check.Steps{remedy.Note(safe.Sprintf("Choose Hudi %s or later.", hudi.FirstWriter(m.from)))}
	case m.backwards():
		f.Summary = "The job runs Hudi " + safe.Version(m.Writer.HudiVersion) + " already, so " + m.name() + " is no upgrade."
		f.Consequence = "A move to an older release is not checked."
		f.Remedy = check.Steps{remedy.Note("Choose a later release.")}
	case partition != "":
		f.Subject = safe.Partition(partition)
		f.Summary = "The table has the partition " + f.Subject + ", where releases before Hudi 0.12 put rows that have no partition value."
		f.Consequence = "Later releases call that partition `__HIVE_DEFAULT_PARTITION__`, and refuse to upgrade the table while it is there."
		f.Remedy = check.Steps{remedy.Advice("If `default` is a real value of the column, set `" + skipDefaultPartition + "=true`. " +
			"Otherwise load the rows into a new table with the new release, and keep this one until that has been checked.")}
	case m.from < 6 && m.target.AtLeast(1, 0):
		f.Summary = safe.Sprintf("%s upgrades only from table version 6, and this table is version %d.", m.name(), m.from)
		f.Consequence = "Its first write fails, and commits no row. The table stays as it is."
		f.Remedy = check.Steps{m.Cure().ReachVersionSix()}
	case m.from < 5 && m.to >= 5:
		return check.NotChecked(m.NeedFiles()).Or(m.NeedProperties())
	default:
		return check.NotChecked(m.NeedProperties())
	}
	return check.Found(f)
}

func (m move) evidence() check.Evidence {
	e := check.Evidence{"upgrade_to": safe.Version(m.UpgradeTo)}
	if m.from > 0 {
		e["table_version"] = m.from
	}
	return e
}

const skipDefaultPartition = "hoodie.skip.default.partition.validation"

// defaultPartition returns the partition that FourToFiveUpgradeHandler refuses, or "".
func (m move) defaultPartition() string {
	fields := m.Config.PartitionFields()
	if m.from >= 5 || m.Files == nil || len(fields) == 0 || m.Writer.Is("true", skipDefaultPartition) {
		return ""
	}
	at := slices.IndexFunc(m.Files.Partitions, func(p facts.Partition) bool {
		first, _, _ := strings.Cut(p.Name, "/")
		return first == "default" || first == fields[0]+"=default"
	})
	if at < 0 {
		return ""
	}
	return m.Files.Partitions[at].Name
}
