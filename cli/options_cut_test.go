package cli_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"hudidoctor/reporter/report"
)

func TestOptionsThatSparkLeftOutAreUnknown(t *testing.T) {
	dir, _ := recordedApp(t, "two_tables_0.15.0")
	table, log := filepath.Join(dir, "orders"), newestMatch(t, filepath.Join(dir, "eventlog"), "*")
	options := regexp.MustCompile(`(DefaultSource@\w+, \[[^\\]*?)(\], (?:Append|Overwrite))`)
	events, err := zstd.DecodeTo(nil, contentOf(t, log))
	if err != nil {
		t.Fatal(err)
	}
	cut := options.ReplaceAllString(string(events), "$1, hoodie.keep.max.commits=900, ... 10 more fields$2")
	flags := []string{"--event-log", write(t, filepath.Join(t.TempDir(), "events"), cut)}

	unknown := func(r *report.Report) bool {
		return strings.Contains(strings.Join(r.Collection.Notes, " "), "only some of the write's options")
	}
	r := reportOn(t, table, flags...)
	if got := r.MetaInfo.Configs.Hoodie["hoodie.keep.max.commits"]; got != "900" || !unknown(r) || len(alarms(r)) > 0 {
		t.Errorf("the last option is %q, the findings %q, and the notes %q", got, verdicts(r), r.Collection.Notes)
	}
	contains(t, "the bundle's facts", string(entriesOf(t, bundleOf(t, table, flags...))["facts.json"]), `"partial": true`)

	props := write(t, filepath.Join(t.TempDir(), "job.properties"), "hoodie.index.type=BLOOM\n")
	if unknown(reportOn(t, table, append(flags, "--props", props)...)) || unknown(reportOn(t, table, "--event-log", log)) {
		t.Error("options are called unknown although all were given")
	}
}
