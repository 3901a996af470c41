package rules

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/privacy/safe"
)

const (
	dropDuplicatesKey = write + "insert.drop.duplicates"
	dupPolicyKey      = "hoodie.datasource.insert.dup.policy"
	combineInsertsKey = "hoodie.combine.before.insert"
	sqlOperationKey   = "hoodie.spark.sql.insert.into.operation"
	sqlBulkKey        = "hoodie.sql.bulk.insert.enable"
	sortModeKey       = "hoodie.bulkinsert.sort.mode"
	smallFilesKey     = "hoodie.parquet.small.file.limit"
)

// shownOperation names a DataFrame's operation in a sentence.
func shownOperation(j *job) safe.Text {
	return "the operation is " + safe.Setting(operationKey, operation(j))
}

var _ = rule.Add(rule.Rule{
	ID: "upsert-drops-updates", Check: changesRows, Keys: []string{dropDuplicatesKey, dupPolicyKey}, Engines: rule.DataFrame,
	When: "An upsert is told to drop duplicates, which makes it an insert. From Hudi 1.0.1, the policy `drop` does the same.",
	Find: func(j *job) *match {
		if !strings.EqualFold(j.Given(operationKey), "upsert") {
			return nil
		}
		set := switchedOn(j.Own)
		if j.Is(dupPolicyKey, "drop") && j.AtLeast(1, 0) {
			set = append(set, j.Settings(dupPolicyKey)...)
		}
		if len(set) == 0 {
			return nil
		}
		return &match{
			Says: "With " + rule.Texts(set) + ", Hudi turns " + j.Shown(operationKey) + " into an insert of the new keys alone.",
			Harm: "Every update to a stored key is dropped, with no error.",
			Cure: rule.Remove(set, ", and write the dropped updates again."),
		}
	},
}, rule.Rule{
	ID: "dup-policy-in-data-frame", Check: notRead, Keys: []string{dupPolicyKey}, Engines: rule.DataFrame, From: hudi014, Before: hudi1,
	Explains: []string{"duplicate-key-risk"},
	When:     `A DataFrame's insert is given the policy for duplicates that only SQL reads.`,
	Find: func(j *job) *match {
		if !j.Is(dupPolicyKey, "drop", "fail") || operation(j) != "insert" || j.On(dropDuplicatesKey) {
			return nil
		}
		action := safe.Text("Use the option that a DataFrame reads. It leaves the rows that are already doubled.")
		if j.Is(dupPolicyKey, "fail") {
			action += " It drops a known key, and does not fail."
		}
		return unreadUntil(j.Own, "in this release only SQL's INSERT INTO reads it, and a DataFrame does not",
			"An insert of a key that the table has writes a second row, with no error.", j.Change(action, dropDuplicatesKey+"=true"))
	},
}, rule.Rule{
	ID: "bulk-insert-cannot-drop-duplicates", Check: refused, Keys: []string{dropDuplicatesKey}, Engines: rule.DataFrame,
	Throws: "bulk-insert-drops-duplicates",
	When:   `A bulk insert by the row writer is told to drop duplicates.`,
	Find: func(j *job) *match {
		if !j.On(dropDuplicatesKey) || !strings.EqualFold(j.Given(operationKey), "bulk_insert") || !j.On(write+"row.writer.enable") {
			return nil
		}
		return &match{
			Says: "Hudi refuses " + j.Shown(dropDuplicatesKey) + " with " + j.Shown(operationKey) + ", which looks no key up.",
			Harm: writeFails, Cure: j.Change("Use an insert, which can drop the keys that the table has.", operationKey+"=insert"),
		}
	},
}, rule.Rule{
	ID: "generated-keys-cannot-deduplicate", Check: refused, Keys: []string{combineInsertsKey, dropDuplicatesKey},
	Engines: rule.DataFrame, From: hudi014,
	Throws: "option-needs-record-key",
	When:   `Rows are to be combined or dropped by key, and neither the job nor the table has a record key.`,
	Find: func(j *job) *match {
		set := switchedOn(j.Own)
		if len(set) == 0 || len(recordKeys(j)) > 0 {
			return nil
		}
		return &match{
			Says: "Hudi refuses " + rule.Texts(set) + ", since there is no record key and it makes one up for each row.",
			Harm: writeFails, Cure: rule.Remove(set, ", and drop the duplicates in the job before it writes."),
		}
	},
}, rule.Rule{
	ID: "sql-operation-in-data-frame", Check: notRead, Keys: []string{sqlOperationKey, sqlBulkKey}, Engines: rule.DataFrame,
	When: `A DataFrame is given the operation of SQL's INSERT INTO, and none of its own.`,
	Find: func(j *job) *match {
		meant := strings.ToLower(j.Given(sqlOperationKey))
		if meant == "" && j.On(sqlBulkKey) {
			meant = "bulk_insert"
		}
		if !slices.Contains([]string{"insert", "bulk_insert", "upsert"}, meant) || j.Sets(operationKey) || meant == operation(j) {
			return nil
		}
		return unreadUntil(j.Own, "only SQL's INSERT INTO reads it; for this DataFrame "+shownOperation(j),
			"The write treats known keys in another way than was meant.",
			rule.Warn(j.Change("Set the DataFrame's own operation.", operationKey+"="+meant),
				"An insert or a bulk insert of a key that the table has writes a second row."))
	},
}, rule.Rule{
	ID: "partitions-to-delete-in-other-operation", Check: notRead, Keys: []string{write + "partitions.to.delete"}, Engines: rule.DataFrame,
	When: "Partitions to delete are listed, and the operation is not `delete_partition`.",
	Find: func(j *job) *match {
		if operation(j) == "delete_partition" {
			return nil
		}
		return unreadUntil(j.Changed(j.Own), shownOperation(j), "The partitions keep their rows.",
			rule.Advise("Remove it from this write. Only a write of its own, whose operation is delete_partition, reads it."))
	},
}, rule.Rule{
	ID: "small-files-under-bulk-insert", Check: notRead, Severity: check.Info, Keys: []string{smallFilesKey}, Engines: rule.DataFrame,
	When: `A bulk insert is given a size under which files are to be filled up.`,
	Find: func(j *job) *match {
		if j.Int(smallFilesKey) <= 0 || operation(j) != "bulk_insert" {
			return nil
		}
		return unreadUntil(j.Own, shownOperation(j)+", which never adds rows to a stored file",
			"Each write leaves new files, however small.",
			rule.Advise("If the files come out too small, use the operation insert, which fills them up, or turn clustering on."))
	},
}, rule.Rule{
	ID: "sort-mode-in-other-operation", Check: notRead, Severity: check.Info, Keys: []string{sortModeKey}, Engines: rule.DataFrame,
	When: `The sort mode of a bulk insert is set for an insert or an upsert, in a job that does not cluster.`,
	Find: func(j *job) *match {
		sorting := measure.Where(j.Own, func(s rule.Setting) bool { return !strings.EqualFold(s.Value, "NONE") })
		if !slices.Contains([]string{"insert", "upsert"}, operation(j)) || clusters(j) {
			return nil
		}
		return unread(sorting, shownOperation(j)+", and only a bulk insert sorts by it")
	},
})
