package rules

import (
	"cmp"
	"slices"
	"strings"

	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/privacy/safe"
)

const (
	keygenPackage    = "org.apache.hudi.keygen."
	timestampTypeKey = "hoodie.keygen.timebased.timestamp.type"
	dateFormatKey    = "hoodie.keygen.timebased.output.dateformat"
)

// keygenStems has the start of the class's name for each type that a table of Hudi 1.x records (KeyGeneratorType).
var keygenStems = map[string]string{
	"SIMPLE": "Simple", "COMPLEX": "Complex", "TIMESTAMP": "TimestampBased", "CUSTOM": "Custom",
	"NON_PARTITION": "Nonpartitioned", "GLOBAL_DELETE": "GlobalDelete",
}

// keygenClass returns the class for a key generator's type or class, or "" for a type that is not known.
func keygenClass(name string) string {
	kind, avro := strings.CutSuffix(strings.ToUpper(name), "_AVRO")
	switch stem, known := keygenStems[kind]; {
	case strings.Contains(name, "."):
		return name
	case !known:
		return ""
	case avro:
		return keygenPackage + stem + "AvroKeyGenerator"
	default:
		return keygenPackage + stem + "KeyGenerator"
	}
}

// keyGenerator returns the class that the job or else the table names, or the one that Hudi infers for a new table.
func keyGenerator(j *job) string {
	named := cmp.Or(j.Given(keyGeneratorKey), j.Given(write+"keygenerator.type"))
	switch {
	case named != "":
		return keygenClass(named)
	case !j.JobOnly || !describesTable(j):
		j.Stored()
		return keygenClass(j.Config.KeyGenerator())
	case strings.Contains(j.Given(partitionKey), ":"):
		return keygenClass("CUSTOM")
	case len(columns(j.Given(partitionKey))) > 1 || len(recordKeys(j)) > 1:
		return keygenClass("COMPLEX")
	}
	return keygenClass("SIMPLE")
}

// isKeygen reports whether a class is Hudi's own of one of the types, for Spark's rows or Avro's.
func isKeygen(class string, types ...string) bool {
	return slices.ContainsFunc(types, func(kind string) bool { return class == keygenClass(kind) || class == keygenClass(kind+"_AVRO") })
}

var _ = rule.Add(rule.Rule{
	ID: "simple-key-generator-with-several-fields", Check: refused, Keys: []string{keyGeneratorKey},
	Throws: "simple-generator-with-several-fields",
	When:   `The simple key generator is given several key or partition columns.`,
	Find: func(j *job) *match {
		several := measure.Where(j.Settings(recordKey, partitionKey), func(s rule.Setting) bool { return len(columns(s.Value)) > 1 })
		if len(several) == 0 || j.Given(keyGeneratorKey) != keygenClass("SIMPLE") {
			return nil
		}
		m := &match{
			Says: "SimpleKeyGenerator takes one column for the key and one for the partition, and refuses " + rule.Texts(several) + ".",
			Harm: writeFails, Cure: j.Change("Use the key generator for several columns.", keyGeneratorKey+"="+keygenClass("COMPLEX")),
		}
		if isKeygen(keygenClass(j.Config.KeyGenerator()), "SIMPLE") {
			m.Cure = rule.Advise("Keep the table's own key and partition columns." + newTable)
		}
		return m
	},
}, rule.Rule{
	ID: "timestamp-key-generator-incomplete", Check: refused, Keys: []string{keyGeneratorKey},
	Throws: "timestamp-option-absent",
	When:   `The timestamp key generator lacks the type of its input, or a format that it needs, in the job and in the table.`,
	Find: func(j *job) *match {
		if !isKeygen(j.Given(keyGeneratorKey), "TIMESTAMP") {
			return nil
		}
		needed := []string{timestampTypeKey, dateFormatKey}
		if j.Is(timestampTypeKey, "DATE_STRING", "MIXED") {
			needed = append(needed, "hoodie.keygen.timebased.input.dateformat")
		}
		missing := measure.Where(needed, func(key string) bool {
			older := strings.Replace(key, "hoodie.", "hoodie.deltastreamer.", 1)
			return !j.Sets(key, older) && j.Config[key] == "" && j.Config[older] == ""
		})
		if len(missing) == 0 {
			return nil
		}
		names := rule.List(measure.Each(missing, j.Name))
		return &match{
			Says: "TimestampBasedKeyGenerator cannot start without " + names + ".", Harm: writeFails, Unsure: j.JobOnly,
			Cure: rule.Advise("Set " + names + ". The type says what the partition column holds, as DATE_STRING or EPOCHMILLISECONDS, " +
				"the input format parses a string, and the output format names the folders."),
		}
	},
}, rule.Rule{
	ID: "custom-partition-without-type", Check: refused, Keys: []string{partitionKey},
	Throws: "custom-generator-without-types",
	When:   `The custom key generator is given a partition column with no type after it.`,
	Find: func(j *job) *match {
		if !isKeygen(keygenClass(j.Given(keyGeneratorKey)), "CUSTOM") || len(columns(j.Given(partitionKey))) == 0 {
			return nil
		}
		fields, untyped := strings.Split(j.Given(partitionKey), ","), false
		for i, field := range fields {
			if !strings.Contains(field, ":") {
				fields[i], untyped = strings.TrimSpace(field)+":SIMPLE", true
			}
		}
		if !untyped {
			return nil
		}
		return &match{
			Says: "CustomKeyGenerator refuses " + j.Shown(partitionKey) + ", since each column needs a type after it.", Harm: writeFails,
			Cure: rule.Warn(j.Change("Add the types. Write TIMESTAMP in place of SIMPLE for a column that is to be formatted as a date.",
				partitionKey+"="+strings.Join(fields, ",")),
				"Use the types that the table's rows were written with. Another type names other folders, and doubles the rows."),
		}
	},
}, rule.Rule{
	ID: "date-format-under-other-key-generator", Check: notRead, Keys: []string{dateFormatKey},
	When: `A format for partitions' dates is set, and the key generator formats none.`,
	Find: func(j *job) *match {
		class := keyGenerator(j)
		if !isKeygen(class, "SIMPLE", "COMPLEX") {
			return nil
		}
		return unreadUntil(j.Changed(j.Own), "the key generator is "+safe.ShortClass(class),
			"Each raw value of the partition column gets a folder of its own.",
			rule.Advise("For formatted folders, write a new table with TimestampBasedKeyGenerator. For this one, remove the format."))
	},
}, rule.Rule{
	ID: "partition-field-without-partitions", Check: notRead, Keys: []string{partitionKey}, Engines: rule.DataFrame | rule.Streamer,
	When: `A partition column is set for the key generator that makes no partitions.`,
	Find: func(j *job) *match {
		if !isKeygen(keygenClass(j.Given(keyGeneratorKey)), "NON_PARTITION") {
			return nil
		}
		return unreadUntil(j.Changed(j.Own), "NonpartitionedKeyGenerator puts every row in the table's own folder",
			"The table has no partitions, so a filter on that column prunes none.",
			rule.Remove(j.Own, ". For partitions, write a new table without that key generator."))
	},
})
