package rows

import (
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// mixedTimestampForms is the part of key-encoding-drift for a key that holds a timestamp.
func mixedTimestampForms(t check.Table) check.Result {
	column := t.TimestampInKey()
	if column == "" || !t.Config.StoresKeys() {
		return check.Result{}
	}
	keys, suspects := t.KeysRead(), t.MixedTimestampWrites()
	f := check.Finding{Subject: safe.Column(column), Evidence: check.Evidence{"key_field": safe.Column(column)}}
	f.Summary = "The record key holds the timestamp `" + f.Subject + "`, which a bulk insert's row writer spells as text and an upsert as a " +
		"number, unless `" + facts.ConsistentTimestamps + "` is true."
	switch times := keys.Times; {
	case times.AsText > 0 && times.AsNumber > 0:
		f.Severity = check.Critical
		f.Summary += safe.Sprintf(" Of the keys read, %s have text and %s a number.", safe.Count(times.AsText), safe.Count(times.AsNumber))
		f.Evidence["keys_with_text"], f.Evidence["keys_with_number"] = times.AsText, times.AsNumber
	case suspects != nil && keys.Files == 0:
		f.Severity, f.Confidence = check.Info, check.Possible
	default:
		return check.NotChecked(t.NeedKeys())
	}
	if upsert := measure.Last(suspects); upsert != nil {
		f.Since, f.Evidence["first_instant"] = upsert.Started, safe.Instant(upsert.Time)
		f.Summary += safe.Sprintf(" After the bulk insert %s, the upsert %s updated no row and inserted %s.", safe.Instant(suspects[0].Time),
			safe.Instant(upsert.Time), safe.Count(upsert.Write.Inserts))
	}
	f.Consequence = "An upsert finds only the rows stored in its own spelling, and adds a second copy of the others. No row was lost."
	f.Remedy = check.Steps{t.Cure().ListDuplicates("List the rows that are stored twice."), t.Cure().SpellTimestampsAlike()}
	return check.Found(f).Or(t.NeedKeys())
}
