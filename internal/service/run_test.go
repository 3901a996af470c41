package service

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

// statuses returns each table's name and status, and its open findings.
func (p *process) statuses() (tables []string) {
	for _, entry := range p.options.Catalog.Snapshot().ByName() {
		text := entry.Name + " " + string(entry.Latest.Status)
		for _, f := range entry.Table().Findings {
			text += " " + f.ID
		}
		tables = append(tables, text)
	}
	return tables
}

func TestARunOnOneTableLeavesTheOthersAlone(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.table("refunds")
		r.job("lake", append(callbackLines, "trigger.min.interval=1s")...)
		p := r.start()
		commit := func(table string) []string {
			must(t, p.commit(r.path("lake/"+table)))
			time.Sleep(5 * time.Second)
			return p.statuses()
		}
		commit("orders")
		commit("refunds")

		must(t, os.Rename(r.path("lake"), r.path("unmounted")))
		if os.Symlink(strings.Repeat("x", 300), r.path("lake")) != nil { // a name that is too long fails for root as well
			t.Skip("this account cannot make links")
		}
		same(t, "the catalog while the root cannot be listed", commit("orders"), []string{"orders error", "refunds healthy"})
		same(t, "the catalog after a commit to a new table", commit("new"), []string{"lake error", "orders error", "refunds healthy"})

		must(t, errors.Join(os.Remove(r.path("lake")), os.Rename(r.path("unmounted"), r.path("lake"))))
		same(t, "the catalog with the root back", commit("orders"), []string{"orders healthy", "refunds healthy"})
	})
}

// A run whose webhook fails is not what the next one is compared with, and yet the catalog has its findings.
func TestAnUnreadableTableKeepsFindingsThatWereNeverPosted(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.write("lake/orders/.hoodie/hoodie.properties", "hoodie.table.name=orders", "hoodie.table.type=COPY_ON_WRITE",
			"hoodie.table.version=6", "hoodie.table.checksum=1")
		r.write("jobs/lake.job", "job.name=lake", "audit.tables=${lake}/orders")
		r.exec(`CREATE TRIGGER untold BEFORE INSERT ON doctor_standings BEGIN SELECT RAISE(ABORT, 'not told'); END`)
		p := r.start()
		same(t, "the catalog", p.statuses(), []string{"orders critical table-properties-damaged"})

		must(t, os.Rename(r.path("lake"), r.path("unmounted")))
		must(t, p.Start(t.Context(), "lake"))
		time.Sleep(time.Second)
		same(t, "the catalog", p.statuses(), []string{"orders error table-properties-damaged"})
	})
}
