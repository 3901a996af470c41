package upgrade

import (
	"cmp"
	"slices"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
)

var mergingCheck = check.Register(check.Check{
	ID:    "upgrade-changes-merging",
	Title: "The next release would merge rows in another way",
	Needs: check.NeedsTable,
	Signal: `With --upgrade-to: the job's payload is not recorded in the table, so that version 9 ignores it, which is critical; the
		job relies on ts as the default ordering field; or it uses the default payload of Hudi 0.x, which lets the last write win. That
		is only info if the job never chose it, and late rows begin to lose as the ordering field says.`,
	Quiet:    `A payload that the table records, other than that default; a job that only inserts.`,
	Remedy:   `Record the payload in the table before the upgrade, and name the ordering field.`,
	JobAlone: true,
	Run:      ifNewer(findChangedMerging),
})

const (
	modelPackage = "org.apache.hudi.common.model."
	overwrite    = modelPackage + "OverwriteWithLatestAvroPayload"
	byEventTime  = modelPackage + "DefaultHoodieRecordPayload"
)

var (
	payloadKeys  = []string{write + "payload.class", "payload.class", "write.payload.class"}
	orderingKeys = []string{write + "precombine.field", "hoodie.table.ordering.fields", "precombine.field", "ordering.fields"}
)

// builtIn reports whether a payload is no more than a merge mode (SevenToEightUpgradeHandler).
func builtIn(payload string) bool {
	return slices.Contains([]string{"", overwrite, byEventTime, modelPackage + "EventTimeAvroPayload"}, payload)
}

func (m move) storedPayload() string { return m.stored("hoodie.compaction.payload.class") }

func (m move) ordering() string {
	return cmp.Or(m.stored("hoodie.table.ordering.fields", "hoodie.table.precombine.field"), m.given(orderingKeys...))
}

// merges reports whether the job may meet a key twice.
func (m move) merges() bool {
	if m.JobOnly {
		return !slices.Contains([]string{"insert", "bulk_insert"}, m.given(write+"operation", "write.operation"))
	}
	return m.TakesUpserts() || len(m.Writes()) == 0
}

func findChangedMerging(m move) check.Result {
	if !m.target.AtLeast(1, 0) || m.from >= 9 {
		return check.Result{}
	}
	gap := cmp.Or(m.needTable(), m.needJob(), m.NeedContent(facts.KindWrite))
	for _, find := range []func() *check.Finding{m.lostPayload, m.lostOrdering, m.lostOverwrite} {
		if f := find(); f != nil && m.merges() {
			return check.Found(*f).Or(gap)
		}
	}
	if m.StandIns && m.leavesOrderingToDefault() {
		gap = cmp.Or(gap, noNames)
	}
	return check.NotChecked(gap)
}

var noNames = &check.Gap{
	Code: "names-replaced", Reason: "the bundle has stand-ins for names, so it does not show whether the table has a column `ts`",
}

func (m move) leavesOrderingToDefault() bool {
	return m.leavesZero() && !m.flink() && m.ordering() == "" && m.Writer.Unset(orderingKeys...)
}

// lostPayload is for a payload that only the job knows. Hudi 0.x records none for a copy-on-write table, and the upgrade
// then takes the table to merge by event time.
func (m move) lostPayload() *check.Finding {
	payload, stored := m.given(payloadKeys...), m.storedPayload()
	if builtIn(payload) || !builtIn(stored) || m.to < 8 || m.JobOnly && m.mergeOnRead() || m.from == m.to || m.convertsJobPayload() {
		return nil
	}
	f := &check.Finding{Severity: check.Critical, Evidence: m.evidence()}
	f.Evidence["job_payload"] = safe.Class(payload)
	f.Summary = "The job merges rows with " + code(safe.ShortClass(payload)) + ", which the table does not record. At table version 9, " +
		"Hudi ignores the job's payload."
	f.Consequence = "No write fails, but an update then replaces the whole row, so the stored values that the payload kept are lost."
	switch {
	case m.JobOnly:
		f.Severity, f.Confidence = check.Warning, check.Possible
		f.Summary = "The job merges rows with " + code(safe.ShortClass(payload)) + ". A copy-on-write table from Hudi 0.x does not " +
			"record its payload, and at table version 9, Hudi ignores the job's."
		f.Remedy = check.Steps{remedy.Note("Report on the table, which shows whether it has the payload and how to record it.")}
	case stored == "" && m.from < 8:
		f.Remedy = m.Cure().RecordPayload(payload)
	default:
		f.Remedy = check.Steps{m.Cure().HoldVersionFor("Hold the table version, at which the job's payload still counts. To go further, " +
			"load the rows into a new table that is made with that payload.")}
	}
	if m.to < 9 {
		f.Severity = check.Info
		f.Summary += " " + m.name() + " still uses it, but now is the time to record it."
	}
	return f
}

// readsJobPayload reports whether the upgrade to version 9 looks at the job's payload. The source of 1.1.0 does not.
func (m move) readsJobPayload() bool { return !options.Older(m.UpgradeTo, "1.1.1") }

// convertsJobPayload reports whether the upgrade takes one of Hudi's own payloads from the job, as it does for a table that
// goes straight to version 9 and records none.
func (m move) convertsJobPayload() bool {
	return m.storedPayload() == "" && m.from < 8 && m.to >= 9 && m.readsJobPayload() && modeOf(m.given(payloadKeys...)) != ""
}

// lostOrdering is for a job that leaves its ordering field to the default of Hudi 0.x.
func (m move) lostOrdering() *check.Finding {
	if !m.leavesOrderingToDefault() || !m.hasColumn("ts") {
		return nil
	}
	return &check.Finding{
		Subject: safe.Column("ts"), Evidence: m.evidence(),
		Summary:     "The job names no ordering field, so today it orders rows by the column `ts`. " + m.name() + " has no such default.",
		Consequence: "Of two rows with one key in a batch, the one with the higher `ts` is no longer the one that is kept.",
		Remedy:      m.Cure().NameOrdering(),
	}
}

func (m move) hasColumn(name string) bool {
	for _, a := range slices.Backward(m.Writes()) {
		if columns, ok := hudi.Columns(a.Write.Schema); ok && a.Write.Schema != "" {
			return slices.ContainsFunc(columns, func(c hudi.Column) bool { return slices.Equal(c.Path, []string{name}) })
		}
	}
	return false
}

// lostOverwrite is for the default payload of Hudi 0.x. That lets a write beat the stored row, but orders the rows of one
// batch by the ordering field. No merge mode does both.
func (m move) lostOverwrite() *check.Finding {
	payload, stored := m.given(payloadKeys...), m.storedPayload()
	byDefault := payload == "" && stored == "" && !m.flink() && m.Writer.Unset(payloadKeys...)
	if !m.leavesZero() || m.ordering() == "" || cmp.Or(payload, stored) != overwrite && !byDefault {
		return nil
	}
	_, chosen := m.Writer.Entry(payloadKeys...)
	// The writer may still use the payload, which now means commit time ordering.
	kept := chosen && (m.to < 9 || m.readsJobPayload()) || stored == overwrite && m.to < 8
	field := code(safe.Column(m.ordering()))
	f := &check.Finding{Subject: safe.Column(m.ordering()), Evidence: m.evidence()}
	f.Evidence["payload"] = safe.ShortClass(overwrite)
	if !kept || m.mergeOnRead() && m.to >= 8 {
		f.Summary = "Today an update replaces the stored row even if its " + field + " is lower. With " + m.name() + ", such an update " +
			"is silently dropped."
		f.Consequence = "A job that corrects or reloads rows without raising " + field + " no longer changes them."
		f.Remedy = check.Steps{remedy.Advice("If the job relies on that, have it give each correction a " + field + " that is no lower " +
			"than the stored row's.")}
	}
	if kept {
		f.Summary = after(f.Summary) + "Of two rows with one key in a batch, " + m.name() + " keeps the last, and no longer the one " +
			"with the higher " + field + "."
		f.Consequence = after(f.Consequence) + "An older version of a row can take the place of a newer one."
		f.Remedy = append(f.Remedy, remedy.Advice("Have the job keep only the newest row of each key before it writes."))
	}
	if !chosen && !kept {
		f.Severity = check.Info
	}
	return f
}

// after makes room for one more sentence.
func after(sentence safe.Text) safe.Text {
	if sentence == "" {
		return ""
	}
	return sentence + " "
}
