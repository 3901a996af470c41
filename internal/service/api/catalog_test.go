package api

import (
	"archive/zip"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/service/catalog"
	"hudidoctor/reporter/report"
)

const ordersPath = "/catalog_objects?object_type=TABLE&object_name=sales.orders"

type wholeCatalog struct {
	Version   int64
	Databases []database
}

type tableObject struct {
	catalog.Table
	Trends []ranking.Point
	Report *report.Report
}

func TestCatalogFollowsTheLake(t *testing.T) {
	r := newRig(t)
	p := r.start(Options{})
	p.expect(200, `"databases":[]`, "GET /catalog")
	p.expect(200, "No job has found a table yet", "GET /")
	p.run()

	whole, first := get[wholeCatalog](p, "/catalog"), get[catalog.Updates](p, "/catalog/updates?since=0")
	if len(first.Updated) != 2 || first.Updated[0].Key != "TABLE:sales.orders" || first.Updated[0].Status != report.StatusHealthy {
		t.Fatalf("the first updates are %+v", first)
	}
	if diff := cmp.Diff(wholeCatalog{2, []database{{"default", 1, first.Updated[1:]}, {"sales", 1, first.Updated[:1]}}}, whole); diff != "" {
		t.Errorf("the catalog (-want +got):\n%s", diff)
	}
	if got := get[database](p, "/catalog_objects?object_type=database&object_name=sales"); !cmp.Equal(got, whole.Databases[1]) {
		t.Errorf("the database is %+v", got)
	}

	polled := make(chan catalog.Updates, 1)
	go func() {
		defer close(polled)
		polled <- get[catalog.Updates](p, "/catalog/updates?since=2&wait=2m")
	}()
	p.run() // which changes nothing, and so must not answer the poll
	must(t, os.RemoveAll(r.path("lake/people")))
	p.run()
	if u := <-polled; u.Version != 3 || len(u.Updated) != 0 || !slices.Equal(u.Deleted, []string{"TABLE:default.people"}) {
		t.Errorf("the long poll gave %+v", u)
	}
	p.expect(200, `"version":3,"updated":[],"deleted":[]`, "GET /catalog/updates?since=3&wait=10ms")

	must(t, os.Rename(r.path("lake"), r.path("unmounted")))
	p.run()
	if o := get[tableObject](p, ordersPath); o.Status != ranking.StatusError || o.Error == "" ||
		o.Report.Table.Name != "orders" || len(o.Trends) != 4 {
		t.Errorf("without its root, the table is %+v", o)
	}
	p.expect(404, "did you mean sales.orders?", "GET /catalog_objects?object_type=TABLE&object_name=Sales.Orders")
	p.expect(200, "This is the last report that could be made", "GET "+ordersPath, "Accept", "text/html")

	before := p.expect(200, `"num_tables":1`, "GET /catalog").body
	p.stop()
	p = r.start(Options{})
	p.expect(200, before, "GET /catalog")
	p.expect(410, "since=0", "GET /catalog/updates?since=99&wait=1m")
	p.expect(410, "since=0", "GET /catalog/updates?since=1&catalog_id=another")
	p.expect(200, "TABLE:default.people", "GET /catalog/updates?since=1&catalog_id="+first.CatalogID)
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	p := newRig(t).start(Options{})
	for line, want := range map[string]problem{
		"GET /catalog/updates?since=-1":                                   {400, "since is"},
		"GET /catalog/updates?since=0&wait=soon":                          {400, "wait is"},
		"GET /catalog_objects?object_type=VIEW&object_name=a":             {400, "object_name=DATABASE.TABLE"},
		"GET /catalog_objects?object_type=TABLE":                          {400, "object_name"},
		"GET /catalog_objects?object_type=TABLE&object_name=a.b":          {404, "no table"},
		"GET /catalog_objects?object_type=DATABASE&object_name=a":         {404, "no database"},
		"GET /jobExecutions/nonsense":                                     {400, "Rest.li key"},
		"GET /jobExecutions/idType=NAME&id.string=a":                      {400, "idType is"},
		"GET /jobExecutions/idType=JOB_NAME":                              {400, "no id"},
		"GET /jobExecutions/idType=JOB_NAME&id.string=a&limit=x":          {400, "limit is"},
		"GET /jobExecutions/idType=JOB_NAME&id.string=a&limt=2":           {400, "limt"},
		"GET /jobExecutions/idType=JOB_NAME&id.string=a?limt=2":           {400, "limt"},
		"GET /jobExecutions/idType=JOB_ID&id.string=a&includeJobMetrics=": {400, "true or false"},
		"GET /jobExecutions/idType=TABLE&id.string=a&timeRange.endTime=1": {400, "timeFormat"},
		"GET /jobs/lake/run":                                              {405, "POST"},
		"POST /jobs/other/run":                                            {404, "no job"},
		"POST /callback":                                                  {401, "HUDI-CALLBACK-KEY"},
		"GET /elsewhere":                                                  {404, "no such route"},
		"GET /?q=" + strings.Repeat("a", maxURLBytes):                     {414, "8KB"},
	} {
		p.expect(want.Status, want.Message, line)
		p.expect(want.Status, "<h1>"+http.StatusText(want.Status), line, "Accept", "text/html")
	}
	if r := p.ask("POST /jobs/lake/run", strings.Repeat("a", maxBodyBytes+1)); r.status != http.StatusRequestEntityTooLarge {
		t.Errorf("a large body gave %d", r.status)
	}
}

func TestPagesSearchAndPaginate(t *testing.T) {
	p := newRig(t).start(Options{})
	p.run()
	run := catalog.Run{Job: "lake", JobID: "job_lake_1", Tables: []ranking.Table{{Path: "/zombie", Status: ranking.StatusError}}}
	for i := range 101 {
		run.Tables = append(run.Tables, ranking.Table{
			Path: fmt.Sprint("/", i), Database: "many", Name: fmt.Sprintf("t%03d", i), Status: report.StatusHealthy, Complete: true,
		})
	}
	must(t, p.Catalog.Apply(t.Context(), p.History, run))
	for query, want := range map[string][]string{
		"page=2":                 {"many.t098", "many.t099", "many.t100", "sales.orders"},
		"page=99&database=many":  {"many.t100"},
		"q=ORDERS+lake":          {"sales.orders"},
		"q=orders+people":        nil,
		"status=healthy&q=t10":   {"many.t100"},
		"status=healthy&q=zombi": nil,
	} {
		if got := linkedTables(p.expect(200, "", "GET /?"+query).body); !slices.Equal(got, want) {
			t.Errorf("%s: the tables are %q, want %q", query, got, want)
		}
	}
	if got := linkedTables(p.expect(200, "1 to 100 of 104", "GET /catalog", "Accept", "text/html").body); got[0] != "default.zombie" {
		t.Errorf("the first table is %s, want the one that cannot be read", got[0])
	}
}

func linkedTables(page string) (names []string) {
	for _, rest := range strings.Split(page, "object_name=")[1:] {
		names = append(names, rest[:strings.IndexByte(rest, '"')])
	}
	return names
}

// everyAnswer returns all that the service says of its tables, with its bundles unpacked.
func everyAnswer(p *process) string {
	paths := []string{
		"/", "/catalog", "/catalog/updates", "/jobs", "/metrics", "/healthz", "/jobExecutions", "/jobExecutions/idType=JOB_NAME&id.string=lake",
	}
	var all strings.Builder
	for _, e := range p.Catalog.Snapshot().ByName() {
		name := url.QueryEscape(e.FQTN)
		paths = append(paths, "/catalog_objects?object_type=TABLE&object_name="+name, "/jobExecutions/idType=TABLE&id.string="+name,
			"/jobExecutions/idType=JOB_ID&id.string="+e.Latest.JobID)
		body := p.expect(200, "PK", "POST /catalog_objects/bundle?object_name="+name).body
		bundle, err := zip.NewReader(strings.NewReader(body), int64(len(body)))
		must(p.t, err)
		for _, file := range bundle.File {
			content, err := file.Open()
			must(p.t, err)
			all.WriteString(file.Name)
			_, err = io.Copy(&all, content)
			must(p.t, err)
		}
	}
	for _, path := range paths {
		all.WriteString(p.expect(200, "", "GET "+path).body + p.expect(200, "", "GET "+path, "Accept", "text/html").body)
	}
	return all.String()
}

func TestOnlyMaskedDataLeaves(t *testing.T) {
	for _, anonymize := range []bool{false, true} {
		r := newRig(t, fmt.Sprint("hoodie.write.diagnostic.reporter.anonymize=", anonymize))
		r.table("zebracorn", "okapi", "quagga")
		p := r.start(Options{})
		p.run()
		all := everyAnswer(p)
		for word, want := range map[string]bool{
			plantedWord: false, callbackKey: false, "zebracorn": !anonymize, "okapi": !anonymize, "quagga": !anonymize,
			"hoodie.table.version=6": true,
		} {
			if strings.Contains(all, word) != want {
				t.Errorf("anonymize=%v: %q is in the answers: %v", anonymize, word, !want)
			}
		}
		if entries, err := os.ReadDir(r.path("lake/zebracorn/.hoodie")); err != nil || len(entries) != 1 {
			t.Errorf("a bundle left %v in the table: %v", entries, err)
		}
		p.stop()
	}
}

func TestOnlyTheTablesOfJobsAreRead(t *testing.T) {
	r := newRig(t)
	r.table("../private", "hr", "salaries")
	p := r.start(Options{})
	p.run()
	for _, path := range []string{r.path("private"), r.path("lake") + "/../private"} {
		p.expect(404, "no table", "POST /catalog_objects/bundle?object_name="+url.QueryEscape(path))
		p.expect(200, `{"jobExecutions":[]}`, "GET /jobExecutions/idType=TABLE&id.string="+url.QueryEscape(path))
		if got := p.ask("POST /callback", fmt.Sprintf(`{"basePath":%q}`, path), "HUDI-CALLBACK-KEY",
			callbackKey); got.status != http.StatusNotFound {
			t.Errorf("a callback for %s gave %d", path, got.status)
		}
		if _, err := p.Service.Bundle(t.Context(), "lake", path); err == nil {
			t.Errorf("%s gave a bundle", path)
		}
	}
	must(t, os.RemoveAll(r.path("lake/orders")))
	p.expect(409, "no longer has that table", "POST /catalog_objects/bundle?object_name=sales.orders")
}

func TestNamesStayText(t *testing.T) {
	const name = `"><img src=x> a&b=c+d/e%2F?#(f:g,h)`
	r := newRig(t)
	r.table("odd", "", name)
	p := r.start(Options{})
	p.run()
	if all := everyAnswer(p); strings.Count(all, "><img") != strings.Count(all, `\"><img`) {
		t.Error("a table's name is markup outside the metrics' quotes")
	}
	p.expect(200, `"completedTasks":3`, "GET /jobExecutions/idType=TABLE&id.Table.name="+url.QueryEscape(name))
}

func TestALabelHoldsNothingThatATerminalObeys(t *testing.T) {
	r := newRig(t)
	r.table("odd", "", "red\x1b[31m")
	p := r.start(Options{})
	p.run()
	p.expect(200, `table="default.red\\x1b[31m"`, "GET /metrics")
}

func TestStandInsDoNotTurnUnreadableIntoDeleted(t *testing.T) {
	for _, save := range []bool{false, true} {
		r := newRig(t, "hoodie.write.diagnostic.reporter.anonymize=true", fmt.Sprint("audit.save=", save))
		p := r.start(Options{})
		p.run()
		must(t, os.Rename(r.path("lake"), r.path("unmounted")))
		p.run()
		if u := p.Catalog.Snapshot().Since(2); len(u.Deleted) > 0 || len(u.Updated) != 2 || u.Updated[0].Status != ranking.StatusError {
			t.Errorf("audit.save=%v: without the root, the updates are %+v", save, u)
		}
		must(t, os.Rename(r.path("unmounted"), r.path("lake")))
		must(t, os.RemoveAll(r.path("lake/people")))
		p.run()
		if u := p.Catalog.Snapshot().Since(2); len(u.Deleted) != 1 || len(u.Updated) != 1 || u.Updated[0].Status != report.StatusHealthy {
			t.Errorf("audit.save=%v: with one table back, the updates are %+v", save, u)
		}
		p.stop()
	}
}

func TestABundleComesFromAnyJobThatStillHasTheTable(t *testing.T) {
	r := newRig(t)
	r.write("jobs/later.job", "job.name=later", "job.disabled=true")
	p := r.start(Options{})
	p.run()
	orders := p.Catalog.Snapshot().Find("sales.orders").Latest
	must(t, p.Catalog.Apply(t.Context(), p.History, catalog.Run{Job: "later", JobID: "job_later_1", Tables: []ranking.Table{orders}}))
	p.expect(200, "PK", "POST /catalog_objects/bundle?object_name=sales.orders")
}
