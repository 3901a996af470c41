package api

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"hudidoctor/internal/process/version"
	"hudidoctor/internal/render"
	"hudidoctor/internal/service"
	"hudidoctor/internal/service/catalog"
	"hudidoctor/internal/service/metastore"
	"hudidoctor/reporter/report"
)

const namespace = "hudi_doctor_"

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(namespace+name, help, labels, nil)
}

// The label of a job is job_name, since Prometheus has a job of its own.
var (
	buildInfo      = describe("build_info", "The release.", "version")
	isLeader       = describe("leader", "1 on the leader, and 0 on a standby.")
	historyUp      = describe("history_up", "Whether the history can be used.")
	catalogVersion = describe("catalog_version", "The catalog's version.")
	catalogPolls   = describe("catalog_long_polls", "The followers that wait for an update.")
	catalogSeconds = describe("catalog_update_seconds", "The time that runs took to enter the catalog.")

	tableStatus   = describe("table_status", "1 for the status that the table has.", "table", "status")
	tableFindings = describe("table_findings", "The open findings that are not muted.", "table", "severity")
	tableFinding  = describe("table_finding", "1 for each warning or critical finding that is open and not muted.", "table", "id", "severity")
	tableFiles    = describe("table_live_files", "The live base and log files.", "table")
	tableBytes    = describe("table_live_bytes", "The size of the live base and log files.", "table")
	tableRows     = describe("table_rows", "The rows that a snapshot query gives, or an estimate of them.", "table")
	tableAudited  = describe("table_audit_timestamp_seconds", "When the table was last looked at.", "table")

	brokenFiles = describe("job_files_broken", "The job files that cannot be loaded.")
	jobRunning  = describe("job_running", "Whether the job is running.", "job_name")
	jobQueued   = describe("job_queued_triggers", "The triggers that wait for a run.", "job_name")
	jobRuns     = describe("job_runs_total", "The runs that ended.", "job_name", "result")
	jobSeconds  = describe("job_run_seconds", "The time that runs took.", "job_name")
	jobSuccess  = describe("job_success_timestamp_seconds", "When the last run that succeeded in this process began.", "job_name")
	jobNext     = describe("job_next_timestamp_seconds", "When the schedule fires next.", "job_name")

	brokerUp          = describe("broker_connected", "Whether the subscription to the metastore's broker is open.")
	brokerConnections = describe("broker_connections_total", "The connections that were made.")
	brokerMessages    = describe("broker_messages_total", "The metastore's messages.", "result")
	brokerFirings     = describe("broker_firings_total", "The triggers that messages led to.")
)

type metrics struct {
	Sources
	polls    chan struct{}
	requests *prometheus.CounterVec
	handler  http.Handler
}

func newMetrics(from Sources, polls chan struct{}) *metrics {
	m := &metrics{Sources: from, polls: polls, requests: prometheus.NewCounterVec(
		prometheus.CounterOpts{Name: namespace + "http_requests_total", Help: "The requests that a route answered."}, []string{"route", "code"})}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, m.requests, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(from.Log.Handler(), slog.LevelWarn),
	})
	return m
}

func (m *metrics) serve(w http.ResponseWriter, r *http.Request) error {
	m.handler.ServeHTTP(w, r)
	return nil
}

func (m *metrics) count(route string, next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.requests.MustCurryWith(prometheus.Labels{"route": route}), next)
}

// Describe implements prometheus.Collector. It names nothing, since the series come and go.
func (*metrics) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector. Only the leader exports tables and jobs, so that nothing alerts twice.
func (m *metrics) Collect(into chan<- prometheus.Metric) {
	s, status, snapshot := samples(into), m.Service.Status(), m.Catalog.Snapshot()
	s.gauge(buildInfo, 1, version.Number)
	s.flag(isLeader, status.Leader)
	s.flag(historyUp, status.Error == "")
	s.gauge(catalogVersion, snapshot.Version)
	s.gauge(catalogPolls, int64(len(m.polls)))
	applied, took := m.Catalog.Applied()
	into <- prometheus.MustNewConstSummary(catalogSeconds, uint64(applied), took.Seconds(), nil)
	if status.Leader {
		s.jobs(m.Service.Jobs())
		for _, e := range snapshot.ByName() {
			s.table(e)
		}
	}
	if status.Broker != nil {
		s.broker(status.Broker)
	}
}

type samples chan<- prometheus.Metric

func (s samples) add(d *prometheus.Desc, kind prometheus.ValueType, value int64, labels ...string) {
	for i, label := range labels {
		labels[i] = render.Safe(label)
	}
	s <- prometheus.MustNewConstMetric(d, kind, float64(value), labels...)
}

func (s samples) gauge(d *prometheus.Desc, value int64, labels ...string) {
	s.add(d, prometheus.GaugeValue, value, labels...)
}

func (s samples) flag(d *prometheus.Desc, set bool, labels ...string) {
	var value int64
	if set {
		value = 1
	}
	s.gauge(d, value, labels...)
}

func (s samples) time(d *prometheus.Desc, t time.Time, label string) {
	if !t.IsZero() {
		s.gauge(d, t.Unix(), label)
	}
}

func (s samples) table(e *catalog.Entry) {
	t := e.Table()
	s.gauge(tableStatus, 1, t.FQTN, string(t.Status))
	s.time(tableAudited, e.AuditedAt, t.FQTN)
	for _, severity := range []report.Severity{report.SeverityCritical, report.SeverityWarning} {
		s.gauge(tableFindings, int64(e.Open(severity)), t.FQTN, string(severity))
	}
	for _, f := range t.Findings {
		if !f.Muted && f.Severity != report.SeverityInfo {
			s.gauge(tableFinding, 1, t.FQTN, f.ID, string(f.Severity))
		}
	}
	if t.Rows != nil {
		s.gauge(tableRows, t.Rows.Count, t.FQTN)
	}
	if t.Files != nil && t.Bytes != nil {
		s.gauge(tableFiles, *t.Files, t.FQTN)
		s.gauge(tableBytes, *t.Bytes, t.FQTN)
	}
}

func (s samples) jobs(jobs []service.Job) {
	var broken int64
	for _, j := range jobs {
		if j.Error != "" {
			broken++
		}
		if j.State == service.Broken || j.State == service.Disabled {
			continue
		}
		s.flag(jobRunning, j.State == service.Running, j.Name)
		s.gauge(jobQueued, int64(j.Queued), j.Name)
		s.add(jobRuns, prometheus.CounterValue, j.Stats.Succeeded, j.Name, "succeeded")
		s.add(jobRuns, prometheus.CounterValue, j.Stats.Failed, j.Name, "failed")
		s <- prometheus.MustNewConstSummary(jobSeconds, uint64(j.Stats.Succeeded+j.Stats.Failed), j.Stats.Seconds, nil, render.Safe(j.Name))
		s.time(jobSuccess, j.Stats.LastSuccess, j.Name)
		s.time(jobNext, j.Next, j.Name)
	}
	s.gauge(brokenFiles, broken)
}

func (s samples) broker(b *metastore.State) {
	s.flag(brokerUp, b.Connected)
	s.add(brokerConnections, prometheus.CounterValue, b.Connections)
	s.add(brokerFirings, prometheus.CounterValue, b.Firings)
	for result, n := range map[string]int64{"stored": b.Stored, "duplicate": b.Duplicates, "ignored": b.Ignored, "unreadable": b.Unreadable} {
		s.add(brokerMessages, prometheus.CounterValue, n, result)
	}
}
