package flink

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/engine/attribution"
	"hudidoctor/internal/engine/restclient"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/testutil/fixture"
)

// cluster answers as a real Flink did in the integration test, with each reply passed through change.
func cluster(t *testing.T, version string, change func(path, body string) string) string {
	t.Helper()
	var replies map[string]json.RawMessage
	data, err := os.ReadFile(fixture.Root("testdata", "flink", version+".json"))
	if err == nil {
		err = json.Unmarshal(data, &replies)
	}
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := string(replies[r.URL.Path])
		if change != nil {
			body = change(r.URL.Path, body)
		}
		if body == "" {
			w.WriteHeader(http.StatusNotFound)
			body = `{"errors":["Not found"]}`
		}
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func read(t *testing.T, address, job string) *facts.Engine {
	t.Helper()
	e, err := ReadURL(t.Context(), address, job, restclient.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestRecordedJobs(t *testing.T) {
	for _, version := range []string{"1.20.0", "2.1.0"} {
		address := cluster(t, version, nil)
		e := attribution.Join(read(t, address, "ingest-orders"), attribution.Table{Name: "orders"})
		job := e.Flink
		if e.Application.Version != version || job.State != "RUNNING" || job.Bounded || job.Restarts != 1 || len(e.Gaps) > 0 ||
			e.Config["s3.access-key"] == "" {
			t.Errorf("%+v, %+v, gaps %v", e.Application, job, e.Gaps)
		}
		var got []string
		for _, v := range job.Vertices {
			got = append(got, fmt.Sprintf("%v %v %s %t", v.Roles, v.Inputs, v.Owner, v.FeedsWriter))
		}
		if want := []string{
			"[convert] [] this table true", "[bucket assign] [0] this table true",
			"[write] [1] this table false", "[compaction] [2] this table false", "[compaction] [3] this table false",
		}; !slices.Equal(got, want) {
			t.Errorf("vertices %q", got)
		}
		if assigner, writer := job.Vertices[1], job.Vertices[2]; assigner.Pressure.BackPressured < 0.5 || writer.Pressure.Busy < 0.5 ||
			writer.MaxReadRecords == 0 {
			t.Errorf("%+v feeds %+v", assigner, writer)
		}
		if c := job.Checkpoints; c.IntervalMs != 500 || c.TimeoutMs != 1000 || c.Failed < 3 || c.History[1].Status != "FAILED" ||
			c.History[0].ID <= c.History[1].ID {
			t.Errorf("%+v", c)
		}
		if f := e.Failures; len(f) != 1 || f[0].Kind != facts.FailureInstantTimeout || len(f[0].Chain) != 2 ||
			f[0].Owner != facts.OwnerThisTable {
			t.Errorf("%+v", f)
		}

		other := attribution.Join(read(t, address, "ingest-payments"), attribution.Table{Name: "orders"})
		if !other.Flink.CheckpointingOff || other.Table.MatchedBy != "" || !other.Table.WritesHudi || other.Flink.Vertices[0].FeedsWriter {
			t.Errorf("%+v, %+v", other.Table, other.Flink)
		}

		id := e.Application.ID
		if pasted := read(t, address+"/#/job/running/"+id+"/overview", ""); pasted.Application.ID != id {
			t.Errorf("the dashboard's address gave %+v", pasted.Application)
		}
		for job, want := range map[string]string{"": "there are 2 jobs", "x": "no job there has"} {
			_, err := ReadURL(t.Context(), address, job, restclient.Options{})
			if text := fmt.Sprint(err); !strings.Contains(text, want) || !strings.Contains(text, id+" (RUNNING)") ||
				strings.Contains(text, "ingest") {
				t.Errorf("job %q: %v", job, err)
			}
		}
	}
}

func TestPartsThatFail(t *testing.T) {
	var samples atomic.Int64
	e := read(t, cluster(t, "1.20.0", func(path, body string) string {
		switch {
		case strings.HasSuffix(path, "/backpressure") && samples.Add(1) == 1:
			return `{"status":"deprecated"}`
		case strings.HasSuffix(path, "/checkpoints/config"):
			return "<html>"
		}
		return body
	}), "ingest-orders")
	if job := e.Flink; job.CheckpointingOff || job.Checkpoints != nil || len(e.Gaps) != 1 || e.Gaps[0].Kind != facts.GapUnread {
		t.Errorf("unread checkpoints gave %+v and gaps %v", job, e.Gaps)
	}
	if slices.ContainsFunc(e.Flink.Vertices, func(v facts.FlinkVertex) bool { return v.Pressure == nil }) {
		t.Error("a vertex without metrics was not asked again")
	}
	e = read(t, cluster(t, "1.20.0", func(path, body string) string {
		if strings.Contains(path, "/checkpoints") {
			return ""
		}
		return body
	}), "ingest-orders")
	if !e.Flink.CheckpointingOff {
		t.Error("404 should mean that checkpointing is off")
	}
}

func TestNoMetricsIsNotNoPressure(t *testing.T) {
	t.Parallel() // it waits for them
	e := read(t, cluster(t, "1.20.0", func(path, body string) string {
		if strings.HasSuffix(path, "/backpressure") {
			return `{"status":"deprecated"}`
		}
		return body
	}), "ingest-orders")
	if len(e.Gaps) != 1 || !e.Gaps[0].Kind.Fault() || e.Flink.Vertices[2].MaxReadRecords == 0 {
		t.Errorf("gaps %v, vertices %+v", e.Gaps, e.Flink.Vertices)
	}
}

func TestLenientNumbers(t *testing.T) {
	for raw, want := range map[string]int64{`"NaN"`: 0, `"Infinity"`: 0, `-1`: 0, `null`: 0, `"12"`: 12, `1.5e3`: 1500} {
		if got := whole(gjson.Parse(raw)); got != want {
			t.Errorf("%s is %d", raw, got)
		}
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"Source: t[1] -> Calc(select=[a, ') -> x' AS b]) -> row_data_to_hoodie_record": "Source: t -> " +
			"Calc -> row_data_to_hoodie_record [convert] []",
		"bucket_write: db.t -> Sink: clean_commits": "bucket_write: db.t -> " +
			"Sink: clean_commits [write clean] [db.t]",
		"Map -> (hoodie_append_write: a, hoodie_append_write: b -> Sink: dummy)": "Map -> " +
			"hoodie_append_write: a, hoodie_append_write: b -> Sink: dummy [write] [a b]",
		"Calc(select=[a AS it's, ')]) x' AS b])": "Calc [] []",
		"sorter:(partition_key)":                 "sorter: [sort] []",
		"my_stream_write_step":                   "my_stream_write_step [] []",
	} {
		var v facts.FlinkVertex
		readName(&v, name)
		if fmt.Sprint(v.Name, " ", v.Roles, v.Tables) != want {
			t.Errorf("%q gave %q, %v, %v", name, v.Name, v.Roles, v.Tables)
		}
	}
}

func FuzzName(f *testing.F) {
	f.Add("Calc(select=['a']) -> (stream_write: db.t, Sink: x)")
	f.Fuzz(func(t *testing.T, name string) {
		var v facts.FlinkVertex
		readName(&v, name)
		if strings.ContainsAny(v.Name, "([") {
			t.Errorf("%q keeps an expression", v.Name)
		}
	})
}
