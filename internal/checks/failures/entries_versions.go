package failures

import (
	"strconv"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

// tableVersions is the area whose failures table-version-mismatch tells too.
const tableVersions = "Table versions"

const onlySixOrLater = "org.apache.hudi.exception.HoodieUpgradeDowngradeException: Hudi 1.x release only supports table version greater " +
	"than version 6 or above. "

var _ = catalogue(Area{tableVersions, facts.DoingOther}, []Entry{
	{
		ID: "table-too-new",
		Signs: []Sign{
			{Class: "IllegalArgumentException", Frame: "TimelineLayoutVersion.<init>"},
			{Text: "Unknown versionCode:{n}"},
			{Text: "Unknown table versionCode:{n}"},
			{Text: "Unsupported table version code: {n}"},
		},
		Cause:   "A newer writer has made or upgraded the table[[ to version {n}]], which this job's release of Hudi does not know.",
		Cure:    "Run the job with the release that writes the table, or a later one, and remove older Hudi jars from its class path.",
		Explain: explainNewTable,
		Causes:  mixedJars,
		Composed: `java.lang.IllegalArgumentException
	at org.apache.hudi.common.util.ValidationUtils.checkArgument(ValidationUtils.java:33)
	at org.apache.hudi.common.table.timeline.versioning.TimelineLayoutVersion.<init>(TimelineLayoutVersion.java:40)`,
	},
	{
		ID:       "table-too-old",
		Signs:    []Sign{{Text: "Please upgrade table from version {n} to"}},
		Cause:    "The table is version {n}, and Hudi 1.x upgrades only from version 6.",
		Cure:     "Write to the table once with Hudi 0.14 or 0.15, then run this job again.",
		Causes:   mixedJars,
		Warning:  upgradeWarning,
		Composed: onlySixOrLater + "Please upgrade table from version 5 to 6" + inUpgrade,
	},
	{
		ID:       "write-version-too-low",
		Signs:    []Sign{{Text: "Please downgrade table from version"}},
		Cause:    "The job asks for a table version before 6, which Hudi 1.x does not write.",
		Cure:     "Set `hoodie.write.table.version` to 6: it cannot be lower. For a table of a later version, set that version.",
		Causes:   mixedJars,
		Composed: onlySixOrLater + "Please downgrade table from version 6 to 5" + inUpgrade,
	},
	{
		ID:    "write-version-differs",
		Signs: []Sign{{Text: "Table version ({word}) and Writer version ({word2}) do not match"}},
		Cause: "The job is set to write another table version than the table has[[, which is {n}]], and may not change it.",
		Cure:  "Set `hoodie.write.table.version` to the table's version[[, {n}]]. To upgrade the table instead, first upgrade every reader.",
		Explain: func(s *Scene) {
			if version := s.Table.Config.Version(); version > 0 {
				s.Set("n", strconv.Itoa(version))
			}
		},
		Causes: mixedJars,
		Composed: `org.apache.hudi.exception.HoodieNotSupportedException: Table version (EIGHT) and Writer version (SIX) do not match for table
	at org.apache.hudi.util.CommonClientUtils.validateTableVersion(CommonClientUtils.java:55)`,
	},
})

const inUpgrade = "\n\tat org.apache.hudi.table.upgrade.UpgradeDowngrade.needsUpgradeOrDowngrade(UpgradeDowngrade.java:84)"

func explainNewTable(s *Scene) {
	version, _ := strconv.Atoi(s.Slot("n"))
	version = max(version, s.Table.Config.Version())
	const firstOfLayout2 = 8
	if s.Through("TimelineLayoutVersion") && version < firstOfLayout2 {
		s.Cause = "A writer with Hudi 1.x has made or upgraded the table, and this job's Hudi 0.x does not know its timeline."
		s.Cure = "Run the job with the release that writes the table, 1.0 or later, and remove older Hudi jars from its class path."
	} else if version > 0 {
		s.Set("n", strconv.Itoa(version))
		s.Put("version", safe.Of(hudi.FirstWriter(version)))
		s.Cure = "Run the job with Hudi {version} or later, and remove older Hudi jars from its class path."
	}
	if first, known := s.Table.Config.InitialVersion(); known && first < version {
		s.Cause = safe.Sprintf("A newer writer has upgraded the table from version %d to version %d, which this job's release of Hudi "+
			"does not know.", first, version)
	}
	if version >= firstOfLayout2 || s.Through("TimelineLayoutVersion") {
		s.Otherwise = check.Steps{remedy.Advice("To spare other tables that are still at version 6, give their 1.x writers, and not this " +
			"table's, `hoodie.write.table.version=6` and `hoodie.write.auto.upgrade=false` until all jobs are upgraded.")}
	}
	if s.doing() != facts.DoingRead {
		s.Warning = upgradeWarning
	}
}
