package service

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func TestAnAnonymizedJobNamesNothing(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.table("CNRYfolder/CNRYtable")
		r.job("lake", append(callbackLines, "hoodie.write.diagnostic.reporter.anonymize=true", "job.description=CNRYdescription")...)
		p := r.start()
		must(t, p.commit(r.path("lake/CNRYfolder/CNRYtable")))
		if err := p.commit(r.path("CNRYelsewhere")); !errors.Is(err, ErrNoTable) || p.logged("callback refused") != 1 {
			t.Fatal(err)
		}
		time.Sleep(10 * time.Second)
		if jobs := fmt.Sprint(p.Jobs()); len(p.tables()) != 1 || strings.Contains(jobs, "CNRY") || p.logged("CNRY") > 0 {
			t.Errorf("the jobs are %s, and the log is %q", jobs, p.lines)
		}
		p.stop()
		must(t, errors.Join(p.options.History.Close(), r.store.Close()))
		file, err := os.ReadFile(r.path("history.db"))
		must(t, err)
		if !strings.Contains(string(file), "name_") || strings.Contains(string(file), "CNRY") {
			t.Error("the history's file lacks the table's stand-in, or still has the path that waited in its queue")
		}
	})
}
