package api

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/service/catalog"
	"hudidoctor/internal/service/pages"
)

// How many runs a request may choose.
const (
	maxRuns       = 10_000
	maxRunsOnPage = 500
)

// executions answers Gobblin's get and batch_get.
func (a *routes) executions(w http.ResponseWriter, r *http.Request) error {
	if version := r.Header.Get(protocolHeader); version == "1.0.0" || version == "2.0.0" {
		w.Header().Set(protocolHeader, version)
	}
	// Go's own escaping of the path would not keep a & in a name apart from one between fields.
	text := strings.TrimPrefix(strings.TrimPrefix(cmp.Or(r.URL.RawPath, r.URL.EscapedPath()), "/jobExecutions"), "/")
	keys, batch, err := parseKeys(text, r.URL.RawQuery)
	if err != nil {
		return err
	}
	if len(keys) == 0 {
		keys = []key{
			{fields: map[string]string{"idtype": "LIST_TYPE", "id.querylisttype": "RECENT", "limit": "100", "includetaskexecutions": "false"}},
		}
	}
	var queries []query
	var matches [][]history.Match
	left := maxRuns
	for _, k := range keys {
		q, err := parseQuery(k.fields)
		if err != nil {
			return err
		}
		search := q.Search
		if e := a.Catalog.Snapshot().Find(q.Table); e != nil {
			search.Path = e.Latest.Path // which also finds the tasks that failed before the table's name was read
			if k.fields["id.string"] == e.FQTN {
				search.Table = "" // the catalog's name means this table, not others of the same name
			}
		}
		found, err := a.History.Search(r.Context(), search, left+1)
		if err != nil {
			return err
		}
		left -= len(found)
		if left < 0 {
			return problemf(http.StatusBadRequest, "the query chooses more than 10,000 runs: give a limit or a timeRange")
		}
		queries, matches = append(queries, q), append(matches, found)
	}
	if wantsPage(r) && !batch {
		return a.runsPage(w, r, queries[0], matches[0])
	}

	// A run can have many thousands of tasks, so only one is in memory at a time.
	w.Header().Set("Content-Type", "application/json")
	out := bufio.NewWriterSize(w, 64<<10)
	if batch {
		fmt.Fprint(out, `{"errors":{},"statuses":{},"results":{`)
	}
	for i, q := range queries {
		if batch {
			name, _ := json.Marshal(keys[i].text) // a string cannot fail
			fmt.Fprint(out, strings.Repeat(",", min(i, 1))+string(name)+":")
		}
		if err := a.writeRuns(r, out, q, matches[i]); err != nil {
			a.logFailure(r, err)
			panic(http.ErrAbortHandler)
		}
	}
	if batch {
		fmt.Fprint(out, "}}")
	}
	fmt.Fprintln(out)
	_ = out.Flush() // a client that has left is not a fault
	return nil
}

func (a *routes) writeRuns(r *http.Request, out *bufio.Writer, q query, matches []history.Match) error {
	fmt.Fprint(out, `{"jobExecutions":[`)
	comma := ""
	for _, m := range matches {
		run, err := a.History.Load(r.Context(), m, q.parts)
		if err != nil {
			return err
		} else if run == nil {
			continue
		}
		q.trim(run)
		fmt.Fprint(out, comma)
		if err := json.NewEncoder(out).Encode(run); err != nil {
			return err
		}
		comma = ","
	}
	_, err := out.WriteString("]}")
	return err
}

// trim takes from a run what the query does not ask for.
func (q query) trim(run *execution.Job) {
	keep := func(properties map[string]string, keys []string) {
		maps.DeleteFunc(properties, func(key, _ string) bool { return keys != nil && !slices.Contains(keys, key) })
	}
	keep(run.Properties, q.jobProperties)
	if !q.jobMetrics {
		run.Metrics = execution.Metrics{}
	}
	for _, t := range run.Tasks {
		keep(t.Properties, q.taskProperties)
	}
}

func (a *routes) runsPage(w http.ResponseWriter, r *http.Request, q query, matches []history.Match) error {
	tasks := q.JobID != "" || q.Table != ""
	var runs []execution.Job
	for _, m := range matches[:min(len(matches), maxRunsOnPage)] {
		run, err := a.History.Load(r.Context(), m, history.Parts{Tasks: tasks, TaskProperties: true})
		if err != nil {
			return err
		} else if run != nil {
			runs = append(runs, *run)
		}
	}
	heading := "Latest runs"
	if of := q.JobName + q.Table; of != "" {
		heading += " of " + of
	}
	names := map[string]*catalog.Entry{}
	if tasks {
		for _, e := range a.Catalog.Snapshot().ByName() {
			names[e.Latest.Path] = e
		}
	}
	return writePage(w, http.StatusOK, func(out io.Writer) error {
		return pages.Runs(out, a.site("runs"), cmp.Or(q.JobID, heading), runs, q.JobID != "", func(path string) string {
			return cmp.Or(names[path], &catalog.Entry{}).FQTN
		})
	})
}
