package rules

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const (
	statsKey        = "hoodie.metadata.index.column.stats.enable"
	statsColumnsKey = "hoodie.metadata.index.column.stats.column.list"
	bloomIndexKey   = "hoodie.metadata.index.bloom.filter.enable"
	recordIndexKey  = "hoodie.metadata.record.index.enable"
	localRecordsKey = "hoodie.metadata.record.level.index.enable"
	bloomLookupKey  = "hoodie.bloom.index.use.metadata"
	skippingKey     = "hoodie.enable.data.skipping"

	columnStats = "column_stats"
)

// hasIndex reports whether a partition of the metadata table is ready.
func hasIndex(j *job, partition string) bool {
	return j.Has(check.Properties) && slices.Contains(j.Config.MetadataPartitions(), partition)
}

// keepsStats reports whether the job maintains column stats, as Spark does unasked from Hudi 1.0.
func keepsStats(j *job) bool {
	if j.Sets(statsKey) {
		return j.On(statsKey)
	}
	return j.AtLeast(1, 0)
}

// droppedIndexes returns the table's indexes that the job does not ask for, and the options that would.
func droppedIndexes(j *job) (names []safe.Text, cure []string) {
	drop := func(partition, key string) {
		names, cure = append(names, safe.Index(partition)), append(cure, key+"=true")
	}
	if hasIndex(j, columnStats) && !keepsStats(j) {
		drop(columnStats, statsKey)
	}
	if hasIndex(j, "bloom_filters") && !j.On(bloomIndexKey) {
		drop("bloom_filters", bloomIndexKey)
	}
	// From 1.1 there are two kinds of record index, and the table's properties do not say which it has.
	if hasIndex(j, "record_index") && !j.On(recordIndexKey) && !j.AtLeast(1, 1) {
		drop("record_index", recordIndexKey)
	}
	return names, cure
}

var _ = rule.Add(rule.Rule{
	ID: "metadata-table-switched-off", Check: differs, Keys: []string{metadataKey},
	When: `A writer turns the metadata table off, and the table has one.`,
	Find: func(j *job) *match {
		if j.On(metadataKey) || j.Engine == rule.DataFrame && !j.Sets(tableNameKey) || !hasIndex(j, "files") {
			return nil
		}
		return &match{
			Says: "The job has " + j.Shown(metadataKey) + ", and the table has a metadata table. The job wins: its next write deletes that, " +
				"with all its indexes.",
			Harm: "No row is lost, but queries list storage, and the next writer that has it on builds it again from nothing.",
			Cure: j.Change("Keep it on in every writer, unless it is meant to go.", metadataKey+"=true"),
		}
	},
}, rule.Rule{
	ID: "metadata-index-switched-off", Check: differs, Keys: []string{tableNameKey}, Engines: rule.DataFrame,
	When: `The table has a column stats, bloom filter or record index that a writer does not ask for.`,
	Find: func(j *job) *match {
		if j.JobOnly || !j.On(metadataKey) {
			return nil
		}
		names, cure := droppedIndexes(j)
		if len(names) == 0 {
			return nil
		}
		return &match{
			Says: "The metadata table has " + rule.List(names) + ", which the job's options do not ask for. The job wins: its next write " +
				"deletes what it does not ask for.",
			Harm:   "No row is lost, but the queries and writers that use the index read every file until it is built again.",
			Unsure: true, Cure: j.Change("Ask for it in every writer, unless it is meant to go.", cure...),
		}
	},
}, rule.Rule{
	ID: "index-without-metadata-table", Check: noEffect, Keys: []string{statsKey, bloomIndexKey, recordIndexKey, localRecordsKey},
	Explains: []string{"record-index-not-used"},
	When:     `An index of the metadata table is turned on, and the metadata table is off.`,
	Find: func(j *job) *match {
		asked := switchedOn(j.Own)
		if len(asked) == 0 || j.On(metadataKey) {
			return nil
		}
		return &match{
			Says: "No index is built for " + rule.Texts(asked) + ", since " + j.Shown(metadataKey) + " turns off the metadata table that holds it.",
			Harm: "Queries and upserts read the files that the index would have spared them.",
			Cure: j.Change("Turn the metadata table on, in every writer. The next write builds it.", metadataKey+"=true"),
		}
	},
}, rule.Rule{
	ID: "lookup-without-index", Check: noEffect, Keys: []string{bloomLookupKey, indexKey}, Engines: rule.DataFrame | rule.Streamer,
	When: `Keys are to be looked up in an index of the metadata table that the job does not turn on. It is info for the bloom index.
		The record index is judged here only with no table, and before 1.1.`,
	Find: func(j *job) *match {
		if j.JobOnly && j.Is(indexKey, "RECORD_INDEX") && !j.Sets(recordIndexKey) && j.AtLeast(0, 14) && !j.AtLeast(1, 1) {
			return &match{
				Says: j.Shown(indexKey) + " has no index to look in, since " + j.Name(recordIndexKey) + " is not set.",
				Harm: "Each upsert reads the keys of the whole table instead. Its rows are right.",
				Cure: j.Change("Turn the index on, in every writer.", recordIndexKey+"=true"),
			}
		}
		asked := switchedOn(j.Own)
		if len(asked) == 0 || !strings.HasSuffix(index(j), "BLOOM") || j.On(bloomIndexKey) || keepsStats(j) {
			return nil
		}
		return &match{
			Says: rule.Texts(asked) + " has no index to look in, since the job keeps neither bloom filters nor column stats " +
				"in the metadata table.",
			Harm: "Each upsert opens the files' footers instead. Its rows are right.", Severity: check.Info, About: asked,
			Cure: j.Change("Turn the index on, in every writer.", metadataKey+"=true", bloomIndexKey+"=true"),
		}
	},
}, rule.Rule{
	ID: "skipping-without-column-stats", Check: noEffect, Severity: check.Info, Keys: []string{skippingKey},
	When: `Data skipping is turned on, and the table has no column stats index, nor is the job about to build one.`,
	Find: func(j *job) *match {
		if !j.On(skippingKey) || len(switchedOn(j.Settings(statsKey))) > 0 || hasIndex(j, columnStats) ||
			len(j.Timeline.Completed(facts.KindWrite)) == 0 {
			return nil
		}
		cure := []string{statsKey + "=true"}
		if !hasIndex(j, "files") {
			cure = append(cure, metadataKey+"=true")
		}
		m := &match{
			Says: j.Shown(skippingKey) + " skips no file by its values, since the table has no column stats index.",
			Harm: "A query opens every file of the partitions that it reads. Its rows are right.",
			Cure: j.Change("Have every writer keep the index. The next write builds it.", cure...),
		}
		if !j.Table.AtLeast(1, 0) {
			m.Cure = rule.Warn(m.Cure, "Hudi 0.15 then skips only the files that are written from now on, and the others once they are rewritten.")
		}
		return m
	},
}, rule.Rule{
	ID: "columns-without-index", Check: notRead, Severity: check.Info, Keys: []string{statsColumnsKey},
	When: `Columns are listed for the column stats index, which is off.`,
	Find: func(j *job) *match {
		if keepsStats(j) {
			return nil
		}
		return unreadUntil(j.Changed(j.Own), "the job has "+j.Shown(statsKey), "No column is indexed, so queries skip no file by its values.",
			j.Change("Turn the index on, in every writer.", statsKey+"=true"))
	},
})
