package rules

import (
	"hudidoctor/internal/checks/options/rule"
)

const (
	hiveSync    = "hoodie.datasource.hive_sync."
	metaSyncKey = "hoodie.datasource.meta.sync.enable"
)

// syncWithoutSwitch matches a sync that is set up and not turned on. It is mild unless both the table and the way to
// reach the catalog are named.
func syncWithoutSwitch(j *job, switchKey, tableKey, modeKey string) *match {
	set := j.Settings(tableKey, modeKey)
	return infoIf(len(set) < 2, &match{
		Says: "Hudi ignores " + rule.Names(set) + ", since " + j.Name(switchKey) + " is not set, and without it nothing is synced.",
		Harm: "The catalog does not learn of the table, nor of its new partitions and columns. The rows are committed.",
		Cure: rule.Advise("Set " + j.Name(switchKey) + " to true, or to false if another job syncs the table."),
	})
}

var _ = rule.Add(rule.Rule{
	ID: "sync-options-without-sync", Check: notRead, Keys: []string{hiveSync + "table", hiveSync + "mode"}, Engines: rule.DataFrame,
	When: `The sync to a catalog is set up, and neither of its switches is set. It is info unless both the table and the mode are named.`,
	Find: func(j *job) *match {
		if j.Sets(hiveSync+"enable", metaSyncKey) {
			return nil
		}
		return syncWithoutSwitch(j, hiveSync+"enable", hiveSync+"table", hiveSync+"mode")
	},
})
