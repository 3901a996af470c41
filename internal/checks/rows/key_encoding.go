package rows

import (
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "key-encoding-drift",
	Title: "Writers may spell the same key or partition in two ways",
	Needs: check.NeedsTable,
	Signal: `The complex key generator has one key field. Hudi 0.14.1, 0.15.0 and 1.0.0 to 1.0.2 then write the bare value,
		and other releases field:value. Critical when --sample-keys finds both forms. Also when partition folders mix col=value
		with bare values: critical if one value has a folder in each style, and only info for a single stray folder.
		Critical too when a timestamp in the key is stored both as text and as a number; info if no file could be read to tell.`,
	Quiet: `Several key fields; other key generators; a table that was created at version 9 or later, where there is one form;
		a timestamp that all keys spell alike.`,
	Remedy: `Before any upgrade, pin the encoding to the stored form. Copy a table that has both forms, or both styles of folder,
		to a new one without duplicates.`,
	NeedsToPass: check.Inputs{check.Content(facts.KindWrite)},
	Run:         findKeyEncodingDrift,
})

func findKeyEncodingDrift(t check.Table) check.Result {
	styles, keys := mixedPartitionStyles(t), mixedKeyForms(t)
	if times := mixedTimestampForms(t); times.Finding != nil && (keys.Finding == nil || times.Finding.Severity == check.Critical) {
		keys = times
	} else {
		keys = keys.Or(times.Gap)
	}
	if styles.Finding != nil && (keys.Finding == nil || styles.Finding.Severity == check.Critical || keys.Finding.Severity == check.Info) {
		return styles.Or(keys.Gap)
	}
	return keys.Or(styles.Gap).Or(t.NeedProperties())
}

func mixedKeyForms(t check.Table) check.Result {
	if !t.Cure().OneComplexKey() || !t.Config.StoresKeys() {
		return check.Result{}
	}
	k := t.KeysRead()
	initial, _ := t.Config.InitialVersion()
	_, pinned := t.Writer.Get(remedy.ComplexKeyEncoding)
	oneForm := t.Config.Version() >= 9
	var f check.Finding
	f.Evidence = check.Evidence{"key_field": safe.Column(t.Config.RecordKeyFields()[0]), "table_version": t.Config.Version()}
	if t.Keys != nil || t.Probe != nil {
		f.Evidence["field_value_keys"], f.Evidence["bare_keys"] = k.Prefixed, k.Bare
	}
	switch {
	case k.Prefixed > 0 && k.Bare > 0, oneForm && k.Bare > 0:
		f.Severity = check.Critical
		f.Summary = safe.Sprintf("Of the sampled keys, %s read field:value and %s are the bare value.", safe.Count(k.Prefixed),
			safe.Count(k.Bare))
		f.Consequence = "An upsert finds only the rows stored in its own form, so it adds a second copy of the others."
		f.Remedy = t.Cure().CopyTable(remedy.NewTable{
			Why: "Copy the newest row of each key to a new table, which then has one form.", Deduplicate: true,
		})
		return check.Found(f)
	case initial >= 9, pinned && !oneForm, oneForm && k.Prefixed > 0:
		return check.Result{}
	}
	f.Confidence = check.Likely
	f.Summary = "The table uses the complex key generator with one key field, so some Hudi releases write its keys as field:value and " +
		"others as the bare value."
	f.Consequence = "After a change of release, upserts may no longer find the stored keys, and silently double every row that they touch."
	switch {
	case oneForm:
		f.Remedy = check.Steps{
			remedy.Note("Table version 9 always writes field:value. Report again with `--sample-keys` to see whether older rows have the " +
				"bare value."),
		}
	case k.Bare > 0:
		f.Remedy = check.Steps{
			t.Cure().PinKeyEncoding("The stored keys are bare. Pin that before any upgrade. Do not upgrade the table to version 9, which "+
				"ignores the option.", true),
		}
	case k.Prefixed > 0:
		f.Remedy = check.Steps{
			t.Cure().PinKeyEncoding("The stored keys read field:value. Pin that, and avoid Hudi 0.14.1, 0.15.0 and 1.0.0 to 1.0.2.", false),
		}
	default:
		f.Remedy = check.Steps{
			remedy.Note("Before any upgrade, report again with `--sample-keys`, which finds the stored form and the option that pins it."),
		}
	}
	return check.Found(f).Or(t.NeedKeys())
}

var columnPrefix = regexp.MustCompile(`(^|/)[^/=]*=`)

func mixedPartitionStyles(t check.Table) check.Result {
	fields := t.Config.PartitionFields()
	if len(fields) == 0 {
		return check.Result{}
	} else if t.Files == nil {
		return check.NotChecked(t.NeedFiles())
	}
	var hive, bare, twins facts.Examples
	spelled := map[string]bool{}
	for i := range t.Files.Partitions {
		switch name := t.Files.Partitions[i].Name; {
		case strings.HasPrefix(name, fields[0]+"="):
			hive.Add(name)
		case name != "" && !hudi.IsNullPartition(name) && !strings.Contains(name, "="):
			bare.Add(name)
		}
	}
	if hive.Count == 0 || bare.Count == 0 {
		return check.NotChecked(t.NeedFiles())
	}
	for i := range t.Files.Partitions {
		values := columnPrefix.ReplaceAllString(t.Files.Partitions[i].Name, "$1")
		if spelled[values] {
			twins.Add(values)
		}
		spelled[values] = true
	}
	var f check.Finding
	f.Subject = safe.Partition(slices.Concat(twins.Paths, bare.Paths)[0])
	f.Severity = check.CriticalIf(twins.Count > 0)
	if twins.Count == 0 && min(hive.Count, bare.Count) == 1 {
		f.Severity = check.Info // one folder that was named by hand shows no second style of writer
	}
	f.Summary = safe.Sprintf("Partitions are named in two styles: %s like %s, and %s like %s.", safe.Count(hive.Count),
		safe.Partition(hive.Paths[0]), safe.Count(bare.Count), f.Subject)
	f.Evidence = check.Evidence{"hive_style_partitions": hive.Count, "bare_partitions": bare.Count, "in_both_styles": twins.Count}
	f.Consequence = "Where one partition value has two folders, an upsert into one does not see the rows in the other."
	f.Remedy = t.Cure().CopyTable(remedy.NewTable{Why: "Copy the rows to a new table, which then has one style.", Deduplicate: true})
	f.Remedy = append(f.Remedy, remedy.Note("Every writer needs the table's own `hoodie.datasource.write.hive_style_partitioning`."))
	return check.Found(f)
}
