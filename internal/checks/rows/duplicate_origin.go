package rows

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// How the keys that duplicate-key-risk finds came to be there twice.

// writeAt returns the write of an instant, or nil.
func writeAt(t check.Table, instant string) *facts.Action {
	return measure.Last(measure.Where(t.Writes(), func(a *facts.Action) bool { return a.Time == instant }))
}

// commitText names a commit in a sentence, by its operation if that is known.
func commitText(t check.Table, instant string) safe.Text {
	if a := writeAt(t, instant); a != nil && a.Operation != "" {
		return "the " + operationText(a) + " " + safe.Instant(instant)
	}
	return "commit " + safe.Instant(instant)
}

// secondCopy returns the earliest commit that wrote the later row of an example.
func secondCopy(examples []facts.Duplicate) string {
	return slices.Min(measure.Each(examples, func(e facts.Duplicate) string { return max(e.Rows[0].CommitTime, e.Rows[1].CommitTime) }))
}

// reloaded reports whether a table that takes no upserts was given its rows again: most keys are repeated, and never by one commit.
func reloaded(t check.Table) bool {
	k := t.KeysRead()
	d := k.Duplicates
	oneCommit := func(e facts.Duplicate) bool { return e.Rows[0].CommitTime == e.Rows[1].CommitTime }
	return d.Proven > 0 && d.Surplus > 0 && 2*d.Proven >= k.Keys-d.Surplus && len(t.Config.RecordKeyFields()) > 0 &&
		len(t.Timeline.LateInserts()) > 0 && !slices.ContainsFunc(d.Examples, oneCommit) && !t.Writer.Is("true", remedy.AllowDuplicates)
}

// rowsMoved reports whether keys got into a second partition just when upserts stopped updating.
func rowsMoved(t check.Table) bool {
	turn, moved := t.TurnToInserts(), t.KeysRead().Duplicates.Moved
	return turn != nil && len(moved) > 0 && secondCopy(moved) >= turn.Run[0].Time
}

func describeMovedKeys(t check.Table, f *check.Finding, d facts.Duplicates) {
	f.Evidence["keys_in_several_partitions"] = d.AcrossPartitions
	f.Summary = safe.Sprintf("The sample has %s in more than one partition", safe.Plural(d.AcrossPartitions, "key"))
	if len(d.Moved) > 0 {
		rows, since := d.Moved[0].Rows, secondCopy(d.Moved)
		f.Since, f.Evidence["instant"] = t.Clock.Time(since), safe.Instant(since)
		f.Summary += ", such as " + safe.Partition(rows[0].File.Partition) + " and " + safe.Partition(rows[1].File.Partition)
		if since != "" {
			f.Summary += ", as of " + commitText(t, since)
		}
	}
	f.Summary += ". Only a global index looks for a key outside the partition that its row names."
	f.Consequence = "If a row's partition value changes, its old copy stays, and queries return both. No row was lost."
	if rowsMoved(t) {
		f.Severity, f.Confidence, f.NoCause = check.Warning, check.Likely, false
		f.Summary += " Until then, this table's upserts had mostly updated."
	}
	f.Remedy = duplicatesRemedy(t, d)
	index, _ := t.Setting(facts.IndexType)
	if inThatPartition(t) != "" && !t.Flink() && !strings.EqualFold(index, "BUCKET") {
		// Not for this table: what a global index does with a key that is in two partitions already is not proven.
		f.Remedy = append(f.Remedy, remedy.Advice("If a key is meant to be there once, keep its partition value fixed, or load a new table "+
			"with `hoodie.index.type=GLOBAL_SIMPLE`, under which a row moves. If it is unique only within its partition, nothing is wrong."))
	}
}
