package checks

import (
	"maps"
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var duplicateKeyRisk = Check{
	ID:    "duplicate-key-risk",
	Title: "The table holds, or may hold, a record key twice",
	Needs: NeedsTable,
	Signal: `Critical when --sample-keys finds one key in two live rows of a partition of a table that takes upserts. Info
		when such a table took an insert after its first load, or has no meta fields, or repeats a key across partitions.`,
	Quiet:  `Append-only and keyless tables; older versions of a file; rows that a log deletes. A clean sample never proves that there are none.`,
	Remedy: `List the duplicates. Overwrite their partitions with the newest row of each key, and write with upsert.`,
	Causes: []string{"duplicate-bucket-id", "key-encoding-drift", "replaced-files-not-cleaned", "orphan-files"},
	run:    findDuplicateKeyRisk,
}

func findDuplicateKeyRisk(t table) result {
	var sampled facts.Duplicates
	g := t.needKeys()
	if t.Keys != nil {
		sampled = t.Keys.Duplicates
	}
	if !t.TakesUpserts() {
		return notChecked(t.needContent(facts.KindWrite))
	}
	// A keyless table runs no risk. But an old or damaged hoodie.properties names no key either, so proof still counts.
	if len(t.Config.RecordKeyFields()) == 0 && sampled.Proven == 0 {
		return notChecked(g).or(t.needProperties())
	}
	f := finding{alone: true}
	f.Severity, f.Confidence, f.Evidence = info, possible, evidence{}
	f.Consequence = "If an insert wrote a key that was already there, queries return that row twice, and later upserts do not merge the copies."
	switch inserts := t.Timeline.LateInserts(); {
	case sampled.Proven > 0:
		t.describeDuplicates(&f, sampled)
	case len(inserts) > 0:
		f.Subject, f.Evidence["inserts"] = safe.Instant(last(inserts).Time), safe.Each(newest(instants(inserts), facts.MaxExamples), safe.Instant)
		f.Summary = safe.Sprintf("This table takes upserts, but %s after its first load skipped the check for existing keys. The latest is %s.", safe.Plural(len(inserts), "insert"), f.Subject)
	case sampled.AcrossPartitions > 0:
		f.Evidence["keys_in_several_partitions"] = sampled.AcrossPartitions
		f.Summary = safe.Sprintf("The sample has %s in more than one partition, which only a global index prevents.", safe.Plural(sampled.AcrossPartitions, "key"))
		f.Consequence = "If rows move between partitions, their old copies stay."
	case !t.Config.StoresKeys():
		f.Summary, f.Evidence["meta_fields"] = "This table takes upserts, but its rows do not store their keys.", false
		f.Consequence = "That mode is meant for append-only tables. Updates may not find the rows that they should replace."
	default:
		return notChecked(g)
	}
	f.Remedy = t.duplicatesRemedy(sampled)
	return found(f).or(g)
}

// needKeys returns why the sample is absent or left files out, or nil.
func (t table) needKeys() *gap {
	switch {
	case t.Keys == nil:
		return noKeys
	case len(t.Keys.Skipped) > 0:
		return &gap{"keys were not read from some files: " + slices.Sorted(maps.Keys(t.Keys.Skipped))[0], ""}
	case len(t.Keys.Unread) > 0:
		return partial
	case t.Keys.Keys == 0 && t.Files != nil && t.Files.Live.Logs.Files > 0:
		return &gap{"the rows are only in logs, whose keys are not sampled", ""}
	}
	return nil
}

func (t table) describeDuplicates(f *finding, d facts.Duplicates) {
	fields, first := safe.Each(t.Config.RecordKeyFields(), safe.Column), d.Examples[0]
	f.Severity, f.Confidence, f.alone = critical, certain, false
	f.Subject, f.since = safe.Partition(first.Rows[0].File.Partition), t.Clock.Time(max(first.Rows[0].CommitTime, first.Rows[1].CommitTime))
	f.Summary = safe.Sprintf("A sample of %s has %s stored twice", safe.Plural(t.Keys.Keys, "row"), safe.Plural(d.Proven, "key"))
	if partition := first.Rows[0].File.Partition; partition != "" {
		f.Summary += " within a partition, for example in " + safe.Partition(partition)
	}
	f.Summary += "."
	f.Evidence = evidence{
		"duplicate_keys": d.Proven, "in_two_file_groups": d.AcrossFiles, "within_one_file": d.WithinFile,
		"examples": each(d.Examples, func(e facts.Duplicate) evidence {
			return evidence{
				"key_shape": e.Key.Text(fields), "partition": safe.Partition(e.Rows[0].File.Partition),
				"first_file": safe.Path(e.Rows[0].File.Name), "first_commit": safe.Instant(e.Rows[0].CommitTime),
				"second_file": safe.Path(e.Rows[1].File.Name), "second_commit": safe.Instant(e.Rows[1].CommitTime),
			}
		}),
	}
	f.Consequence = "Queries return those rows twice, and upserts do not merge the copies."
}

func (t table) duplicatesRemedy(d facts.Duplicates) steps {
	cure := steps{t.cure().ListDuplicates("List every key that is stored twice. One with more copies than partitions is twice in one partition.")}
	if d.Proven > 0 {
		cure = append(cure, t.cure().RemoveDuplicates()...)
	}
	inserts := t.Timeline.LateInserts()
	if len(inserts) == 0 {
		return cure
	}
	return append(cure, t.cure().PreventDuplicates(last(inserts).Does("INSERT"))...)
}
