package rules

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const (
	storedKey        = "hoodie.table.recordkey.fields"
	storedPartitions = "hoodie.table.partition.fields"
	hiveStyleKey     = write + "hive_style_partitioning"
	urlEncodeKey     = write + "partitionpath.urlencode"

	sqlPackage    = "org.apache.spark.sql.hudi."
	appendRefused = "The write fails before it starts, and the table keeps its rows. The save mode Overwrite is no way round: it deletes them."
)

// refusal is what a conflict with the table's properties does. Hudi Streamer has the same check made as it starts.
func refusal(j *job) safe.Text {
	if j.Engine == rule.Streamer {
		return streamerFails
	}
	return appendRefused
}

// conflict is the match for the rule's option, whose value Hudi refuses since the table has another (HoodieWriterUtils).
func conflict(j *job, what, shown safe.Text, stored string) *match {
	s := j.Own[0]
	if s.Ran || s.Written == stored {
		return nil
	}
	m := &match{
		Says: "The job has " + s.Text() + ", but the table's " + what + " is " + shown + ". Hudi refuses the conflict.",
		Harm: refusal(j), Cure: j.Change("Use the table's value."+newTable, s.Key+"="+stored),
	}
	if stored == "" {
		m.Cure = rule.Remove(j.Own, "."+newTable)
	}
	return m
}

// againstProperties returns the settings whose key hoodie.properties has too, with another value.
func againstProperties(j *job, settings []rule.Setting) (differing, stored []rule.Setting) {
	if !j.Has(check.Properties) {
		return nil, nil
	}
	for _, s := range settings {
		value := j.Stored(s.Key)
		if value != "" && !strings.EqualFold(value, s.Value) && value != s.Written && !s.Ran {
			differing, stored = append(differing, s), append(stored, rule.Setting{Key: s.Key, Value: value})
		}
	}
	return differing, stored
}

func propertyConflict(differing, stored []rule.Setting) safe.Text {
	return "The job has " + rule.Texts(differing) + ", but the table has " + rule.Texts(stored) + ". Hudi refuses the conflict."
}

var _ = rule.Add(rule.Rule{
	ID: "record-key-differs", Check: differs, Keys: []string{recordKey},
	Throws: "config-conflict",
	When:   `The job's record key is not the table's, in its columns or their order.`,
	Find: func(j *job) *match {
		stored := j.Stored(storedKey)
		if slices.Equal(columns(j.Given(recordKey)), columns(stored)) || stored == "" && !j.AtLeast(0, 14) {
			return nil
		}
		return conflict(j, "record key", shownColumns(columns(stored)), stored)
	},
}, rule.Rule{
	ID: "ordering-field-differs", Check: differs, Keys: []string{orderingKey}, Engines: rule.DataSource,
	Throws: "config-conflict",
	When:   `The job's precombine or ordering field is not the table's.`,
	Find: func(j *job) *match {
		stored := storedOrdering(j)
		if stored == "" || slices.Equal(columns(j.Given(orderingKey)), columns(stored)) {
			return nil
		}
		return conflict(j, "ordering field", shownColumns(columns(stored)), stored)
	},
}, rule.Rule{
	ID: "partition-field-differs", Check: differs, Keys: []string{partitionKey, tableNameKey},
	Throws: "config-conflict",
	When:   `The job's partition columns, in its options or its partitionBy, are not the table's.`,
	Find: func(j *job) *match {
		if len(j.Settings(partitionKey)) == 0 {
			return partitionedByOthers(j)
		}
		stored := j.Stored(storedPartitions)
		if stored == "" || slices.Equal(columns(j.Given(partitionKey)), columns(stored)) {
			return nil
		}
		m := conflict(j, "partition field", shownColumns(columns(stored)), stored)
		if m != nil && isKeygen(keyGenerator(j), "CUSTOM") && !strings.Contains(stored, ":") {
			m.Cure = rule.Advise("Use the table's columns, each with the type that its other writers give it." + newTable)
		}
		return m
	},
}, rule.Rule{
	ID: "key-generator-differs", Check: differs, Keys: []string{keyGeneratorKey},
	Throws: "config-conflict",
	When:   `The job's key generator is not the table's.`,
	Find: func(j *job) *match {
		j.Has(check.Properties)
		class, stored := j.Given(keyGeneratorKey), keygenClass(j.Config.KeyGenerator())
		if class == "" || stored == "" || class == stored || strings.HasPrefix(class, sqlPackage) {
			return nil
		}
		return conflict(j, "key generator", safe.ShortClass(stored), stored)
	},
}, rule.Rule{
	ID: "table-name-differs", Check: differs, Keys: []string{tableNameKey}, Engines: rule.DataFrame,
	Throws: "config-conflict",
	When:   `The job's table name is not the table's.`,
	Find: func(j *job) *match {
		stored := j.Stored(tableNameKey)
		if stored == "" || j.Is(tableNameKey, stored) {
			return nil
		}
		m := conflict(j, "name", "`"+safe.Name(stored)+"`", stored)
		if m != nil {
			m.Cure = j.Change("Make sure that the job is meant for this path. If it is, use the table's name.", tableNameKey+"="+stored)
		}
		return m
	},
}, rule.Rule{
	ID: "partition-spelling-differs", Check: differs, Keys: []string{hiveStyleKey, urlEncodeKey}, Engines: rule.DataFrame | rule.Streamer,
	Throws: "config-conflict",
	When:   `The job would spell partition folders in another way than the table: in Hive's style, or URL-encoded.`,
	Find: func(j *job) *match {
		differing, stored := againstProperties(j, j.Own)
		if len(differing) == 0 {
			return nil
		}
		return &match{
			Says: propertyConflict(differing, stored), Harm: refusal(j),
			Cure: j.Change("Spell the folders as the table does."+newTable,
				measure.Each(stored, func(s rule.Setting) string { return s.Key + "=" + s.Value })...),
		}
	},
}, rule.Rule{
	ID: "table-property-differs", Check: differs, Engines: rule.DataFrame,
	Keys:   []string{"hoodie.*"},
	Throws: "config-conflict",
	When:   `The job sets another of the table's properties, such as change capture, the database or a stored hash field, to another value.`,
	Find: func(j *job) *match {
		if j.JobOnly {
			return nil
		}
		others := without(j, j.Own, tableNameKey, hiveStyleKey, urlEncodeKey, "hoodie.table.base.file.format") // Hudi lets the last differ
		differing, stored := againstProperties(j, others)
		if len(differing) == 0 {
			return nil
		}
		return &match{
			Says: propertyConflict(differing, stored), Harm: appendRefused, About: differing,
			Cure: rule.Remove(differing, ", so that the table's value holds."+newTable),
		}
	},
}, rule.Rule{
	ID: "table-type-differs", Check: differs, Keys: []string{tableTypeKey}, Engines: rule.DataSource,
	Throws: "compaction-of-copy-on-write",
	When:   `The job's table type is not the table's, which wins.`,
	Find:   otherTableType,
})

// partitionedByOthers matches a DataFrame's partitionBy, which counts only for a new table.
func partitionedByOthers(j *job) *match {
	given, _ := j.Writer.Get(partitionKey)
	if given == "" || j.Writer.Engine != facts.SparkDataFrame || j.Own[0].Ran {
		return nil
	}
	stored := columns(j.Stored(storedPartitions))
	if len(stored) == 0 || slices.Equal(columns(given), stored) {
		return nil
	}
	return &match{
		Says: "The job partitions by " + shownColumns(columns(given)) + ", but the table's partition field is " + shownColumns(stored) +
			". The table's wins, for writers and readers.",
		Harm: "The rows are committed to the table's own partitions, so a filter on the job's columns prunes none.",
		Cure: rule.Advise("Partition by the table's columns." + newTable), Unsure: true,
	}
}

// otherTableType matches the rule's option if it is not the table's type.
func otherTableType(j *job) *match {
	s, stored := j.Own[0], j.Config.Type()
	if !j.Has(check.Properties) || longType(s.Value) == stored {
		return nil
	}
	harm := safe.Text("Each update rewrites a base file, and no log is written. No row is lost.")
	switch {
	case mergeOnRead(j) && j.Engine == rule.Flink:
		harm = "Updates go to logs, which read-optimized queries miss until a compaction. No row is lost."
	case mergeOnRead(j):
		harm = "Updates go to logs, which read-optimized queries miss, and this job does not compact them unasked. No row is lost."
	case j.Engine == rule.DataFrame:
		harm += " A batch job also tries to compact unless it is told not to, and then fails after its rows are committed."
	}
	return &match{
		Says: "The job has " + s.Text() + ", but the table is " + safe.Word(stored) + ". The table's type wins, for writers and readers.",
		Harm: harm, Cure: j.Change("Use the table's value."+newTable, s.Key+"="+stored),
	}
}
