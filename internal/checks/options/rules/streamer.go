package rules

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/privacy/safe"
)

// flagged reports whether a flag of Hudi Streamer gave an option. Streamer does not read those from its properties.
func flagged(j *job, key string) bool {
	entry, set := j.Writer.Entry(key)
	return set && strings.HasPrefix(entry.Key, "--")
}

const streamerFails = "Hudi Streamer stops before it writes, and its checkpoint stays where it was."

var _ = rule.Add(rule.Rule{
	ID: "streamer-filters-upserts", Check: refused, Keys: []string{dropDuplicatesKey}, Engines: rule.Streamer,
	Source: "HoodieStreamer.StreamSyncService",
	Throws: "streamer-filter-dupes",
	When:   "`--filter-dupes` is given with the operation UPSERT, which is the default.",
	Find: func(j *job) *match {
		if !flagged(j, dropDuplicatesKey) || flagged(j, operationKey) && !j.Is(operationKey, "upsert") {
			return nil
		}
		return &match{
			Says: "Hudi Streamer refuses `--filter-dupes` with the operation UPSERT, since it would drop every update.", Harm: streamerFails,
			Cure: rule.Advise("Drop `--filter-dupes` to apply updates, or add `--op INSERT` to keep each key's first row."),
		}
	},
}, rule.Rule{
	ID: "streamer-without-combining", Check: refused, Keys: []string{"hoodie.combine.before.upsert"}, Engines: rule.Streamer,
	Source: "StreamSync.getHoodieClientConfigAndWriterSchema",
	When:   `Combining before an upsert is turned off.`,
	Find: func(j *job) *match {
		if len(switchedOn(j.Own)) > 0 {
			return nil
		}
		return &match{
			Says: "Hudi Streamer refuses " + rule.Texts(j.Own) + ": it always combines the rows of a key.",
			Harm: streamerFails, Cure: rule.Advise("Remove " + rule.Names(j.Own) + "."),
		}
	},
}, rule.Rule{
	ID: "streamer-ordering-differs", Check: differs, Keys: []string{orderingKey}, Engines: rule.Streamer,
	Source: "StreamSync.getHoodieClientConfigAndWriterSchema",
	When:   "`--source-ordering-field` is not the table's ordering field.",
	Find: func(j *job) *match {
		given, stored := columns(j.Given(orderingKey)), columns(storedOrdering(j))
		// For MySQL's changes, Hudi puts the two columns of the binlog's position in place of this one.
		if !flagged(j, orderingKey) || len(stored) == 0 || slices.Equal(given, stored) || slices.Contains(given, "_event_seq") {
			return nil
		}
		m := &match{
			Says: "Hudi Streamer is told to order rows by " + shownColumns(given) + ", but the table's ordering field is " +
				shownColumns(stored) + ".",
			Harm: "The job goes by its own column, and other writers and queries by the table's, so the wrong version of a row can win.",
			Cure: rule.Advise("Give `--source-ordering-field` the table's column." + newTable), Unsure: true,
		}
		if j.Table.AtLeast(1, 1) {
			m.Harm = streamerFails
		}
		return m
	},
}, rule.Rule{
	ID: "streamer-table-type-differs", Check: differs, Keys: []string{tableTypeKey}, Engines: rule.Streamer,
	Source: "HoodieStreamer.StreamSyncService",
	Throws: "streamer-table-type",
	When:   "`--table-type` is not the table's.",
	Find: func(j *job) *match {
		stored := safe.Word(j.Config.Type())
		if !flagged(j, tableTypeKey) || !j.Has(check.Properties) || j.Is(tableTypeKey, j.Config.Type()) {
			return nil
		}
		return &match{
			Says: "Hudi Streamer refuses `--table-type " + safe.Word(j.Value(tableTypeKey)) + "`, since the table is " + stored + ".",
			Harm: streamerFails, Cure: rule.Advise("Give `--table-type " + stored + "`." + newTable),
		}
	},
})
