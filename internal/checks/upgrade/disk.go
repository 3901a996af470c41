package upgrade

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// diskChanges says what the first write does to the table, the costliest first.
func (m move) diskChanges() (all []report.UpgradeChange) {
	add := func(id string, text safe.Text) {
		if text != "" {
			all = append(all, change(id, report.AboutDisk, text))
		}
	}
	add("full-compaction", m.compaction())
	add("new-indexes", m.indexes())
	switch {
	case m.from == 0:
	case m.to == m.from:
		add("table-version", safe.Sprintf("The table stays at version %d.", m.from))
	case m.crosses(8):
		add("timeline-layout", safe.Sprintf("The table goes from version %d to %d. Its timeline moves to `.hoodie/timeline`, with a "+
			"completion time in each name, and the archive is rewritten as Parquet.%s", m.from, m.to, m.metadataToo()))
	default:
		add("table-version", safe.Sprintf("The table goes from version %d to %d.%s", m.from, m.to, m.metadataToo()))
	}
	add("merge-mode", m.mergeMode())
	add("rollback", m.rollback())
	add("pending-plans", m.pendingPlans())
	return all
}

func (m move) metadataToo() safe.Text {
	if len(m.Config.MetadataPartitions()) == 0 {
		return ""
	}
	return " The metadata table is upgraded too."
}

func (m move) compaction() safe.Text {
	switch {
	case !m.mergeOnRead() || !m.crosses(8) && !m.crosses(9):
		return ""
	case m.Files == nil:
		return "The first write compacts every file group that has log files, whatever the job's limits on compaction."
	case m.Files.Live.Logs.Files == 0:
		return ""
	case len(m.Timeline.Pending(facts.KindCompaction)) > 0:
		return "The first write compacts every file group that has log files and is in no pending plan."
	}
	live := m.Files.Live
	return safe.Sprintf("The first write compacts %s of %s, whatever the job's limits on compaction. That rewrites up to %s of base files.",
		safe.Plural(live.Logs.Files, "log file"), safe.Bytes(live.Logs.Bytes), safe.Bytes(live.Base.Bytes))
}

const columnStats = "hoodie.metadata.index.column.stats.enable"

// newIndexes returns the partitions of the metadata table that Spark starts to build by default. Hudi works those defaults out
// from the engine, so the table of options does not have them.
func (m move) newIndexes() []string {
	has := m.Config.MetadataPartitions()
	enabled := !m.Writer.Is("false", facts.MetadataEnabled.Key) && (len(has) > 0 || m.Writer.Known())
	if !enabled || m.flink() || !m.target.AtLeast(1, 0) {
		return nil
	}
	wanted := []string{"files"}
	_, chosen := m.Writer.Entry(columnStats)
	if m.leavesZero() && !chosen || m.Writer.Is("true", columnStats) || slices.Contains(has, "column_stats") {
		wanted = append(wanted, "column_stats")
		if m.to >= 8 && m.partitioned() && (m.leavesZero() || m.crosses(8)) {
			wanted = append(wanted, "partition_stats")
		}
	}
	if m.JobOnly {
		has = []string{"files"}
	}
	return slices.DeleteFunc(wanted, func(index string) bool { return slices.Contains(has, index) })
}

func (m move) indexes() safe.Text {
	indexes := m.newIndexes()
	if len(indexes) == 0 {
		return ""
	}
	text := "The first write builds " + inWords(measure.Each(safe.Each(indexes, safe.Index), code)) + " in the metadata table"
	if !slices.Contains(indexes, "column_stats") {
		return text + "."
	}
	files := safe.Text("every data file")
	if m.Files != nil {
		files = safe.Plural(m.Files.Live.Base.Files, "base file")
	}
	return text + ". That reads the footer of " + files + ", and each later write keeps it up. `" + columnStats + "=false` avoids that."
}

// converted has the payloads that version 9 turns into properties of the table (EightToNineUpgradeHandler).
var converted = map[string]safe.Text{
	"PartialUpdateAvroPayload":                  "`EVENT_TIME_ORDERING` with partial updates",
	"OverwriteNonDefaultsWithLatestAvroPayload": "`COMMIT_TIME_ORDERING` with partial updates",
	"AWSDmsAvroPayload":                         "`COMMIT_TIME_ORDERING`, with deletes marked in `Op`",
	"MySqlDebeziumAvroPayload":                  "`EVENT_TIME_ORDERING`, by the position in the binlog",
	"PostgresDebeziumAvroPayload":               "`EVENT_TIME_ORDERING`, by the log sequence number",
}

func modeOf(payload string) safe.Text {
	if !strings.HasPrefix(payload, modelPackage) {
		return ""
	}
	return converted[payload[strings.LastIndex(payload, ".")+1:]]
}

func (m move) mergeMode() safe.Text {
	payload := m.storedPayload()
	if m.convertsJobPayload() {
		payload = m.given(payloadKeys...)
	}
	class := code(safe.ShortClass(payload))
	mode := modeOf(payload)
	switch {
	case m.crosses(9) && mode != "":
		return "The payload " + class + " is replaced by the merge mode " + mode + "."
	case !m.crosses(8):
		return ""
	case !builtIn(payload):
		return "The table gets the merge mode `CUSTOM`, and keeps the payload " + class + ", which has to run on the new release."
	case payload == "" || payload == byEventTime || m.mergeOnRead() && m.ordering() != "":
		return "The table gets the merge mode `EVENT_TIME_ORDERING`" + m.byField() + "."
	}
	return "The table gets the merge mode `COMMIT_TIME_ORDERING`."
}

func (m move) byField() safe.Text {
	if field := m.stored("hoodie.table.precombine.field"); field != "" {
		return ", by " + code(safe.Column(field))
	}
	return ""
}

func (m move) rollback() safe.Text {
	writes := m.Timeline.Pending(facts.KindWrite)
	if len(writes) == 0 || m.to <= m.from {
		return ""
	}
	return "The upgrade rolls back " + some(writes, "pending write") + ", even if its writer is still alive."
}

func (m move) pendingPlans() safe.Text {
	kinds := []facts.Kind{facts.KindClustering, facts.KindClean}
	if !m.crosses(8) { // or else it is a finding
		kinds = append(kinds, facts.KindCompaction)
	}
	plans := m.Timeline.Pending(kinds...)
	if len(plans) == 0 || m.to <= m.from {
		return ""
	}
	return "The upgrade does not wait for " + some(plans, "pending plan") + ", which the new release can run."
}

// some names the first of the actions, and counts them.
func some(actions []*facts.Action, noun safe.Text) safe.Text {
	if len(actions) == 1 {
		return "the " + noun + " " + safe.Instant(actions[0].Time)
	}
	return safe.Plural(len(actions), noun) + " from " + safe.Instant(actions[0].Time) + " on"
}
