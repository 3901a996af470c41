package checks_test

import (
	"strings"

	"hudidoctor/internal/engine/joboptions"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
)

// upgrading has a job of Hudi 0.15.0 with just these options ask about another release.
func upgrading(to string, pairs ...string) func(*lake) {
	return func(l *lake) {
		l.writes(3)
		l.given(append(pairs, "hoodie.table.name=zq_orders")...)
		l.Writer = joboptions.FromMap(l.Writer.Config, facts.FromFile)
		l.Writer.HudiVersion, l.UpgradeTo = "0.15.0", to
	}
}

func orderedWith(payload string) func(*lake) {
	return func(l *lake) {
		l.Config["hoodie.table.precombine.field"], l.Config["hoodie.compaction.payload.class"] = "zq_seq", payload
	}
}

func withLogs(l *lake) {
	l.mergeOnRead()
	l.Files.Live.Logs = facts.Usage{Files: 2, Bytes: mb}
}

func planned(l *lake) { l.begin(facts.KindCompaction, hudi.Requested) }

func versionOf(version int, release string) func(*lake) {
	return func(l *lake) {
		l.version(version)
		l.Writer.HudiVersion = release
		if version >= 8 {
			l.Config["hoodie.timeline.layout.version"] = "2"
		}
	}
}

func keysRead(form string) func(*lake) {
	return func(l *lake) {
		complexKey(l)
		l.Keys = &facts.Keys{Keys: 10}
		if strings.Contains(form, ":") {
			l.Keys.Prefixed = 10
		} else {
			l.Keys.Bare = 10
		}
	}
}

const (
	lastWriteWins = "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload"
	newestWins    = "org.apache.hudi.common.model.DefaultHoodieRecordPayload"
	ownPayload    = "hoodie.datasource.write.payload.class=com.zq.Sum"
	pinnedBare    = "hoodie.write.complex.keygen.new.encoding=true"
	unvalidated   = "hoodie.write.complex.keygen.validation.enable=false"
)

// cli/upgradetest holds these checks to real upgrades. Here is what Hudi was not made to do.
var _ = tell([]story{
	{"an upgrade with nothing in its way", quiet, upgrading("1.2.0")},
	{"an upgrade that would skip version 6", "upgrade-table-refused critical", then(upgrading("1.2.0"), versionOf(5, "0.13.1"))},
	{"an upgrade to version 6", quiet, then(upgrading("0.15.0"), versionOf(5, "0.13.1"))},
	{"an upgrade to a release that is older than the job's", "upgrade-table-refused critical",
		then(upgrading("1.0.1"), versionOf(8, "1.0.2"))},
	{"an upgrade within the job's own line", quiet, then(upgrading("1.0.2"), versionOf(8, "1.0"))},
	{"an upgrade with the old default partition", "upgrade-table-refused critical",
		then(upgrading("0.15.0"), versionOf(4, "0.11.1"), func(l *lake) { l.Files.Partitions[0].Name = "default" })},
	{"an upgrade over a new plan", "upgrade-pending-compaction", then(withLogs, upgrading("1.0.2"), planned)},
	{"an upgrade over a plan with writes after it", "upgrade-pending-compaction critical",
		then(withLogs, upgrading("1.0.2"), planned, func(l *lake) { l.writes(1) })},
	{"an upgrade that would double bare keys", "upgrade-changes-keys critical",
		then(upgrading("1.1.1", pinnedBare, unvalidated), keysRead("1"))},
	{"an upgrade to a release that writes bare keys", "upgrade-changes-keys critical",
		then(upgrading("0.15.0", pinnedBare), versionOf(6, "0.14.0"), keysRead("id:1"))},
	{"an upgrade that would drop the job's payload", "upgrade-changes-merging critical", upgrading("1.1.1", ownPayload)},
	{"an upgrade from version 8 that would drop it", "upgrade-changes-merging critical",
		then(upgrading("1.2.0", ownPayload), versionOf(8, "1.0.2"), orderedWith(newestWins))},
	{"an upgrade after which late rows lose", "upgrade-changes-merging info", then(upgrading("1.2.0"), orderedWith(lastWriteWins))},
	{"an upgrade over logs of the old default payload", "upgrade-changes-rows; upgrade-changes-merging info",
		then(withLogs, upgrading("1.2.0"), orderedWith(lastWriteWins))},
	{"an upgrade that would lose the index", "upgrade-breaks-options critical", upgrading("1.1.1", "hoodie.index.type=HBASE")},
	{"an upgrade that would lose the retention", "upgrade-breaks-options", upgrading("1.0.1", "hoodie.cleaner.commits.retained=15")},
})

var _ = nearly([]nearMiss{
	{"upgrade-table-refused", "version 6 is taken", upgrading("1.0.2"), versionOf(5, "0.13.1")},
	{"upgrade-pending-compaction", "the version is held", then(withLogs, upgrading("1.2.0", "hoodie.write.auto.upgrade=false"), planned),
		unset("hoodie.write.auto.upgrade")},
	{"upgrade-changes-keys", "bare keys stay below version 9",
		then(upgrading("1.2.0", pinnedBare, unvalidated, "hoodie.write.table.version=6"), keysRead("1")), unset("hoodie.write.table.version")},
	{"upgrade-changes-merging", "the table records the payload", then(upgrading("1.2.0", ownPayload), orderedWith("com.zq.Sum")),
		orderedWith("")},
	{"upgrade-changes-rows", "logs are merged by event time", then(withLogs, upgrading("1.2.0"), orderedWith(newestWins)),
		orderedWith(lastWriteWins)},
	{"upgrade-breaks-options", "the old key is read again", upgrading("1.0.2", "hoodie.cleaner.commits.retained=15"),
		func(l *lake) { l.UpgradeTo = "1.0.1" }},
})
