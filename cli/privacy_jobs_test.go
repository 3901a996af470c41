package cli_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"hudidoctor/internal/testutil/fixture"
)

// Flink names jobs and operators after their SQL and their connections, and takes any word after a dash for a parameter.
func TestFlinksNamesHoldNoSQLAndNoSecret(t *testing.T) {
	var c canaries
	const id = "d555c287a6351a36e7f69c15fec5bc92"
	var vertices []string
	for _, name := range []string{
		"Source: jdbc:mysql://root:" + c.value("url") + "@db/shop", "Source: SELECT " + c.value("select") + " FROM t",
		"Source: Kafka{sasl.jaas.config=" + c.value("jaas") + "}", "Filter: id == 'a -> " + c.value("literal") + "' -> stream_write: orders",
	} {
		vertices = append(vertices, `{"name": "`+name+`"}`)
	}
	replies := map[string]string{
		"/jobs/overview": `{"jobs": [{"jid": "` + id + `"}]}`,
		"/jobs/" + id: `{"state": "FAILED", "name": "nightly: INSERT INTO orders SELECT * FROM t WHERE ssn = '` + c.value("job") + `'", ` +
			`"vertices": [` + strings.Join(vertices, ",") + `]}`,
		"/jobs/" + id +
			"/config": `{"execution-config": {"user-config": {"zqdashed": "__NO_VALUE_KEY", "pipeline.name": "insert into t values ('` +
			c.value("pipeline") + `')", "yarn.application.name": "load https://u:` + c.value("yarn") + `@h/x password=` + c.value("named") + `"}}}`,
	}
	address := engineAt(t, func(w http.ResponseWriter, r *http.Request) {
		if replies[r.URL.Path] == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte(replies[r.URL.Path]))
	})
	dir, out := fixture.Unzip(t, fixture.Root("testdata", "spark", "two_tables_1.2.0.zip")), t.TempDir()
	o := succeed(t, "report", filepath.Join(dir, "orders"), "--flink", address, "--keep-names", "--out", out)
	outputs := rawFiles(t, out)
	outputs["the terminal"] = []byte(o.stdout + o.stderr)
	all := decodeAll(t, outputs, false)
	all.lacks(append(c.never, "zqdashed")...)
	all.holds("nightly: ", "stream_write: orders", "load https://h/x")
}

func TestAMistakeInAJobShowsNoSecret(t *testing.T) {
	const secret = "zqsecret"
	lake := newLake(t, "a=unpartitioned_v6")
	t.Setenv("MASTER", secret)
	for _, lines := range []string{
		"hoodie.datasource.hive_sync.password=ab${" + secret + "}cd",
		"hoodie.datasource.hive_sync.password=ab\n" + secret,
		"encrypt.key.loc=${env:MASTER}\na=ENC(aaaaaaaaaaaaaaaaaaaaaa==)",
		"audit.mutes=s3://id:" + secret + "@lake/mutes.txt",
		"audit.exclude=s3://id:" + secret + "@lake/tmp",
		"audit.tables=jdbc:mysql://doctor:" + secret + "@db/audits",
	} {
		jobs, history := t.TempDir(), t.TempDir()
		write(t, filepath.Join(jobs, "a.job"), "job.name=a\naudit.roots="+lake+"\n"+lines)
		o := run(t, "audit", "--jobs", jobs, "--history", filepath.Join(history, "h.db"))
		if o.code != 2 || !strings.Contains(o.err, "a.job, line ") || strings.Contains(o.stdout+o.stderr+o.err, secret) {
			t.Errorf("%q: %+v", lines, o)
		}
	}
}
