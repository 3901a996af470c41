package api

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/audit/history"
)

// query is Gobblin's JobExecutionQuery.
type query struct {
	history.Search
	parts      history.Parts
	jobMetrics bool
	// The keys of the properties that are wanted; nil for all.
	jobProperties, taskProperties []string
}

// queryReader takes the fields of a key one by one, and remembers the first that is wrong.
type queryReader struct {
	fields map[string]string
	err    error
}

func (r *queryReader) fail(format string, args ...any) {
	r.err = cmp.Or(r.err, problemf(http.StatusBadRequest, format, args...))
}

func (r *queryReader) take(name string) (string, bool) {
	value, given := r.fields[strings.ToLower(name)]
	delete(r.fields, strings.ToLower(name))
	return value, given
}

func (r *queryReader) text(name string) string {
	value, _ := r.take(name)
	return value
}

func (r *queryReader) flag(name string) bool {
	value, given := r.take(name)
	if given && !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false") {
		r.fail("%s is true or false", name)
	}
	return !strings.EqualFold(value, "false")
}

// keys reads a comma list. Gobblin's guide has true or false here, though its server does not, so both are taken.
func (r *queryReader) keys(name string) []string {
	value, given := r.take(name)
	if !given || value == "true" {
		return nil
	}
	return strings.Split(strings.ReplaceAll(value, " ", ""), ",")
}

func parseQuery(fields map[string]string) (q query, err error) {
	r := queryReader{fields: maps.Clone(fields)}
	q.After, q.Before = r.timeRange()
	r.readID(&q.Search)
	limit, given := r.take("limit")
	q.Limit = 1
	if given {
		if q.Limit, err = strconv.Atoi(limit); err != nil {
			r.fail("limit is a whole number, and 0 for all")
		}
	}
	q.jobProperties, q.taskProperties = r.keys("jobProperties"), r.keys("taskProperties")
	q.jobMetrics, q.SkipEmpty = r.flag("includeJobMetrics"), !r.flag("includeJobsWithoutTasks")
	q.parts = history.Parts{
		Tasks: r.flag("includeTaskExecutions"), TaskMetrics: r.flag("includeTaskMetrics"),
		TaskProperties: !slices.Equal(q.taskProperties, []string{""}),
	}
	for _, name := range slices.Sorted(maps.Keys(r.fields)) {
		r.fail("a query of that idType has no field %q", name)
	}
	if q.JobID != "" { // which names one run, whatever else is asked
		q.Search = history.Search{Query: history.Query{JobID: q.JobID}}
	}
	return q, r.err
}

func (r *queryReader) readID(q *history.Search) {
	id := r.text("id.string")
	switch kind := strings.ToUpper(r.text("idType")); kind {
	case "JOB_NAME":
		q.JobName = id
	case "JOB_ID":
		q.JobID = id
	case "TABLE":
		namespace, tableType := r.text("id.Table.namespace"), r.text("id.Table.type")
		id = cmp.Or(r.text("id.Table.name"), id)
		if id != "" && namespace != "" {
			id = namespace + "." + id
		}
		q.Table = id
		if tableType != "" && tableType != "SNAPSHOT_APPEND" {
			r.fail("every table has the type SNAPSHOT_APPEND")
		}
	case "LIST_TYPE":
		id = strings.ToUpper(cmp.Or(r.text("id.QueryListType"), id))
		q.Distinct = id == "DISTINCT"
		if !q.Distinct && id != "RECENT" {
			r.fail("the id of a LIST_TYPE is DISTINCT or RECENT")
		} else if !q.Distinct {
			q.After, q.Before = 0, 0 // as in Gobblin
		}
	default:
		r.fail("idType is JOB_NAME, JOB_ID, TABLE or LIST_TYPE")
	}
	if id == "" {
		r.fail("the query has no id, such as id.string=NAME")
	}
}

func (r *queryReader) timeRange() (after, before int64) {
	pattern := r.text("timeRange.timeFormat")
	read := func(name string) int64 {
		text := r.text(name)
		if text == "" {
			return 0
		}
		t, err := parseJavaTime(pattern, text)
		if err != nil {
			r.fail("%s %q cannot be read by timeRange.timeFormat %q: %v", name, text, pattern, err)
		}
		return cmp.Or(t.UnixMilli(), 1) // 0 would be no bound
	}
	return read("timeRange.startTime"), read("timeRange.endTime")
}
