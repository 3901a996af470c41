package api

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/audit/history/execution"
)

type result struct{ JobExecutions []execution.Job }

func TestJobExecutions(t *testing.T) {
	p := newRig(t).start(Options{})
	p.run()
	p.run()
	all := get[result](p, "/jobExecutions/idType=JOB_NAME&id.string=lake&limit=0").JobExecutions
	if len(all) != 2 || all[0].StartTime <= all[1].StartTime || len(all[0].Metrics) == 0 || len(all[0].Tasks[0].Metrics) == 0 {
		t.Fatalf("the runs are %+v", all)
	}
	older := all[1].JobID
	began := url.QueryEscape(time.UnixMilli(all[1].StartTime).In(time.FixedZone("", 2*3600)).Format("2006/01/02 15:04:05.000-07:00"))
	const format = "yyyy%2FMM%2Fdd%20HH%3Amm%3Ass.SSSXXX"
	const escapedType = "org~2Eapache~2Egobblin~2Erest~2ETable"
	for key, want := range map[string]string{ // the runs by age, each with its tasks' tables
		"/idType=JOB_NAME&id.string=lake":                                       "0 people orders",
		"?idType=JOB_NAME&id.string=lake&limit=5&includeTaskExecutions=false":   "0 1",
		"/idType=TABLE&id.string=sales.orders?limit=5&format=json":              "0 orders 1 orders",
		"/idType=JOB_ID&id.string=" + older:                                     "1 people orders",
		"/idType=JOB_NAME&id.string=none":                                       "",
		"/idType=LIST_TYPE&id.gobblin~2Erest~2EQueryListType=DISTINCT&limit=10": "0 people orders",
		"": "0 1",

		"/id." + escapedType + ".name=orders&id." + escapedType + ".namespace=sales&idType=TABLE&limit=2":               "0 orders 1 orders",
		"/idType=TABLE&id.org.apache.gobblin.rest.Table.name=people&id.org.apache.gobblin.rest.Table.namespace=default": "0 people",
		"/($params:(),id:(org.apache.gobblin.rest.Table:(name:orders,type:SNAPSHOT_APPEND)),idType:TABLE)":              "0 orders",
		"/(id:(org.apache.gobblin.rest.QueryListType:RECENT),idType:LIST_TYPE,includeTaskExecutions:false,limit:9)":     "0 1",
		"/idType=TABLE&id.string=orders&limit=9&timeRange.timeFormat=" + format + "&timeRange.startTime=" +
			began: "0 orders",
		"/(id:(string:lake),idType:JOB_NAME,timeRange:(endTime:2001,timeFormat:yyyy))": "",
	} {
		var words []string
		for _, run := range get[result](p, "/jobExecutions"+key).JobExecutions {
			words = append(words, map[string]string{all[0].JobID: "0", older: "1"}[run.JobID])
			for _, task := range run.Tasks {
				words = append(words, task.Table.Name)
			}
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("%s: %q, want %q", key, got, want)
		}
	}

	run := get[result](p, "/jobExecutions/(id:(string:lake),idType:JOB_NAME,includeJobMetrics:false,includeTaskMetrics:false,"+
		"jobProperties:'',taskProperties:table.status%2Cnone)").JobExecutions[0]
	if task := run.Tasks[0]; len(run.Metrics)+len(task.Metrics)+len(run.Properties) > 0 || run.Metrics == nil || task.Metrics == nil ||
		!maps.Equal(task.Properties, map[string]string{"table.status": "healthy"}) {
		t.Errorf("the trimmed run is %+v", run)
	}

	for query, keys := range map[string][]string{
		"ids%5B0%5D.id.string=lake&ids%5B0%5D.idType=JOB_NAME&ids%5B1%5D.id.string=" + older + "&ids%5B1%5D.idType=JOB_ID": {
			"id.string=lake&idType=JOB_NAME", "id.string=" + older + "&idType=JOB_ID",
		},
		"ids=List((id:(string:lake),idType:JOB_NAME),(id:(string:" + older + "),idType:JOB_ID))": {
			"(id:(string:lake),idType:JOB_NAME)", "(id:(string:" + older + "),idType:JOB_ID)",
		},
	} {
		results := get[struct{ Results map[string]result }](p, "/jobExecutions?"+query).Results
		for i, key := range keys {
			if runs := results[key].JobExecutions; len(runs) != 1 || runs[0].JobID != all[i].JobID {
				t.Errorf("%s: %q has %+v, among %q", query, key, runs, slices.Collect(maps.Keys(results)))
			}
		}
	}
}

func TestACatalogNameChoosesOneOfTwoTablesOfOneName(t *testing.T) {
	r := newRig(t)
	r.table("staging", "sales", "orders")
	p := r.start(Options{})
	p.run()
	for id, want := range map[string][]string{
		"id.string=sales.orders":                        {r.path("lake/orders")},
		"id.Table.namespace=sales&id.Table.name=orders": {r.path("lake/orders"), r.path("lake/staging")},
	} {
		var got []string
		for _, task := range get[result](p, "/jobExecutions/idType=TABLE&"+id).JobExecutions[0].Tasks {
			got = append(got, task.Properties[execution.PropertyPath])
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("%s gives the tasks of %q, want %q", id, got, want)
		}
	}
}

// The spellings are those of Rest.li 11.0.0's client.
func TestKeysAsRestliSendsThem(t *testing.T) {
	const table = "id.org~2Eapache~2Egobblin~2Erest~2ETable."
	want := map[string]string{"id.table.name": "a b&c=(d:e,f)+%", "idtype": "TABLE", "jobproperties": ""}
	for _, address := range []string{
		table + "name=a+b%26c%3D%28d%3Ae%2Cf%29%2B%25&idType=TABLE&jobProperties=",
		"?ids%5B2%5D." + table + "name=a%20b%26c%3D(d:e,f)%2B%25&ids%5B2%5D.idType=TABLE&ids%5B2%5D.jobProperties",
		"($params:(),id:(org.apache.gobblin.rest.Table:(name:a%20b&c=%28d%3Ae%2Cf%29+%25)),idType:TABLE,jobProperties:'')",
		"?ids=List(($params:(),id:(org.apache.gobblin.rest.Table:(name:a%20b%26c%3D%28d%3Ae%2Cf%29%2B%25)),idType:TABLE,jobProperties:''))",
	} {
		path, query, _ := strings.Cut(address, "?")
		if keys, batch, err := parseKeys(path, query); err != nil || len(keys) != 1 || batch != (path == "") ||
			!maps.Equal(keys[0].fields, want) {
			t.Errorf("%s: %v, %v, %v", address, keys, batch, err)
		}
	}
}

var javaTimes = []struct{ pattern, text, want string }{
	{"yyyy-MM-dd HH:mm:ss", "2025-3-09 14:05:06", "2025-03-09T14:05:06Z"},
	{"yyyyMMddHHmmssSSS", "20250309140506070", "2025-03-09T14:05:06.07Z"},
	{"yyyy-MM-dd'T'HH:mmXXX", "2025-03-09T00:30-03:30", "2025-03-09T04:00:00Z"},
	{"EEE, d MMM yy h:mm a z", "Sun, 9 March 25 12:10 am UTC", "2025-03-09T00:10:00Z"},
	{"yyyy h 'o''clock' a Z", "2025 3 o'clock PM +0100", "2025-01-01T14:00:00Z"},
	{"yyyy-MM-dd", "2025-02-30", ""},
	{"yyyy-MM-dd", "2025-02-03 10:00", ""},
	{"yyyy-MM-dd HH", "2025-02-03 24", ""},
	{"yyyy-ww", "2025-02", ""},
	{"", "2025", ""},
}

func TestJavaTimes(t *testing.T) {
	for _, c := range javaTimes {
		got, err := parseJavaTime(c.pattern, c.text)
		if (err != nil) != (c.want == "") || err == nil && got.UTC().Format(time.RFC3339Nano) != c.want {
			t.Errorf("%q by %q: %v, %v, want %q", c.text, c.pattern, got, err, c.want)
		}
	}
}

func FuzzJavaTime(f *testing.F) {
	for _, c := range javaTimes {
		f.Add(c.pattern, c.text)
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if got, err := parseJavaTime(pattern, text); err == nil && (got.Year() < 0 || got.Year() > 10100) {
			t.Errorf("%q by %q is %v", text, pattern, got)
		}
	})
}

func FuzzKeys(f *testing.F) {
	f.Add("idType=JOB_NAME&id.string=a%26b&limit=10", "")
	f.Add("(id:(gobblin.rest.Table:(name:'')),idType:TABLE,timeRange:(endTime:1,timeFormat:y))", "format=json")
	f.Add("", "ids=List((id:(string:a),idType:JOB_ID),(a:(b:()))")
	f.Add("", "ids[0].idType=JOB_ID&ids%5B0%5D.id.string=a")
	f.Fuzz(func(t *testing.T, path, query string) {
		keys, _, _ := parseKeys(path, query)
		for _, k := range keys {
			// A client finds its answer by reading the key again.
			if again, _, err := parseKeys(k.text, ""); err != nil || len(again) != 1 || !maps.Equal(again[0].fields, k.fields) {
				t.Errorf("%q gives %v, and then %v, %v", k.text, k.fields, again, err)
			}
			_, _ = parseQuery(k.fields)
		}
	})
}
