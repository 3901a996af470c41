package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"hudidoctor/internal/audit"
	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/render"
	"hudidoctor/internal/service"
	"hudidoctor/internal/service/catalog"
	"hudidoctor/internal/service/pages"
	"hudidoctor/reporter/report"
)

type database struct {
	Name      string          `json:"name"`
	NumTables int             `json:"num_tables"`
	Tables    []catalog.Table `json:"tables"`
}

// databases groups the tables of one database, or of all if none is named.
func databases(s *catalog.Snapshot, name string) []database {
	all := []database{}
	for _, e := range s.ByName() {
		if name != "" && e.Database != name {
			continue
		}
		if len(all) == 0 || all[len(all)-1].Name != e.Database {
			all = append(all, database{Name: e.Database})
		}
		d := &all[len(all)-1]
		d.NumTables, d.Tables = d.NumTables+1, append(d.Tables, e.Table())
	}
	return all
}

func (a *routes) catalog(w http.ResponseWriter, r *http.Request) error {
	if wantsPage(r) {
		return a.home(w, r)
	}
	s := a.Catalog.Snapshot()
	return writeJSON(w, http.StatusOK, struct {
		CatalogID string     `json:"catalog_id"`
		Version   int64      `json:"version"`
		Databases []database `json:"databases"`
	}{s.ID, s.Version, databases(s, "")})
}

func (a *routes) home(w http.ResponseWriter, r *http.Request) error {
	return a.tablesPage(w, r, r.URL.Query().Get("database"))
}

func (a *routes) tablesPage(w http.ResponseWriter, r *http.Request, database string) error {
	query := r.URL.Query()
	filter := pages.TableFilter{Database: database, Search: strings.TrimSpace(query.Get("q")), Status: report.Status(query.Get("status"))}
	filter.Page, _ = strconv.Atoi(query.Get("page")) // the first, if it is no number
	var tables []pages.Listed
	for _, e := range a.Catalog.Snapshot().WorstFirst() {
		if database == "" || e.Database == database {
			tables = append(tables, listed(e))
		}
	}
	site, failing := a.site("tables"), 0
	for _, job := range a.Service.Jobs() {
		if job.Error != "" || job.Last != nil && job.Last.Error != "" {
			failing++
		}
	}
	if failing > 0 {
		site.Notices = append(site.Notices, "There is trouble with "+human.Plural(failing, "job")+
			", so tables may be missing or out of date. See Jobs.")
	}
	return writePage(w, http.StatusOK, func(out io.Writer) error { return pages.Tables(out, site, tables, filter) })
}

func listed(e *catalog.Entry) pages.Listed {
	return pages.Listed{Table: &e.Latest, FQTN: e.FQTN, AuditedAt: e.AuditedAt}
}

func (a *routes) object(w http.ResponseWriter, r *http.Request) error {
	kind, name := strings.ToUpper(r.URL.Query().Get("object_type")), r.URL.Query().Get("object_name")
	switch {
	case kind == "TABLE":
		return a.table(w, r)
	case kind != "DATABASE" || name == "":
		return problemf(http.StatusBadRequest, "give object_type=TABLE&object_name=DATABASE.TABLE, or object_type=DATABASE&object_name=DATABASE")
	}
	found := databases(a.Catalog.Snapshot(), name)
	switch {
	case len(found) == 0:
		return problemf(http.StatusNotFound, "the catalog has no database %q", name)
	case wantsPage(r):
		return a.tablesPage(w, r, name)
	}
	return writeJSON(w, http.StatusOK, found[0])
}

func (a *routes) named(r *http.Request) (*catalog.Entry, error) {
	name := r.URL.Query().Get("object_name")
	if name == "" {
		return nil, problemf(http.StatusBadRequest, "give object_name=DATABASE.TABLE")
	}
	s := a.Catalog.Snapshot()
	if e := s.Find(name); e != nil {
		return e, nil
	}
	for _, e := range s.ByName() {
		if strings.EqualFold(e.FQTN, name) || strings.EqualFold(e.Name, name) {
			return nil, problemf(http.StatusNotFound, "the catalog has no table %q (did you mean %s?)", name, e.FQTN)
		}
	}
	return nil, problemf(http.StatusNotFound, "the catalog has no table %q", name)
}

func (a *routes) table(w http.ResponseWriter, r *http.Request) error {
	e, err := a.named(r)
	if err != nil {
		return err
	}
	masked, err := a.History.Report(r.Context(), e.ReportTask)
	if err != nil && !errors.Is(err, history.ErrNoReport) {
		return err
	}
	trend, err := a.History.Trend(r.Context(), e.Latest.Path)
	if err != nil {
		return err
	}
	if wantsPage(r) {
		return writePage(w, http.StatusOK, func(out io.Writer) error {
			return pages.Table(out, a.site("tables"), listed(e), masked.Data(), trend)
		})
	}
	return writeJSON(w, http.StatusOK, struct {
		catalog.Table
		Jobs      []string        `json:"jobs"`
		JobID     string          `json:"job_id"`
		AuditedAt time.Time       `json:"audited_at"`
		Trends    []ranking.Point `json:"trends"`
		Report    *report.Report  `json:"report"`
	}{e.Table(), e.Jobs, e.Latest.JobID, e.AuditedAt, trend, masked.Data()})
}

// bundle is a POST, since it reads the table.
func (a *routes) bundle(w http.ResponseWriter, r *http.Request) error {
	e, err := a.named(r)
	if err != nil {
		return err
	}
	ctx, stop := a.whileRunning(r)
	defer stop()
	var bundle *audit.Bundle
	for _, job := range append([]string{e.Latest.Job}, e.Jobs...) {
		bundle, err = a.Service.Bundle(ctx, job, e.Latest.Path)
		if !errors.Is(err, service.ErrNoJob) && !errors.Is(err, service.ErrNotRunnable) && !errors.Is(err, audit.ErrNotInJob) {
			break
		}
	}
	if err != nil {
		return problemf(http.StatusConflict, "no bundle could be made: %v", err) // a report's errors are masked
	}
	name := "hudi-doctor-bundle.zip" // which names no table, since it is made to be posted
	if bundle.Warning != "" {
		name = "hudi-doctor-bundle-check-before-posting.zip"
		w.Header().Set("Hudi-Doctor-Warning", render.Safe(bundle.Warning))
	}
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
	if err := bundle.Write(r.Context(), w); err != nil {
		a.logFailure(r, err)
		panic(http.ErrAbortHandler) // so that half a zip does not look whole
	}
	return nil
}

const longestWait = 5 * time.Minute

func (a *routes) updates(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	since, err := strconv.ParseInt(query.Get("since"), 10, 64)
	if query.Has("since") && (err != nil || since < 0) {
		return problemf(http.StatusBadRequest, "since is the version of an earlier answer, or 0 for everything")
	}
	var wait time.Duration
	if text := query.Get("wait"); text != "" {
		if strings.Trim(text, "0123456789") == "" {
			text += "s"
		}
		wait, err = human.ParseDuration(text)
		if err != nil || wait < 0 {
			return problemf(http.StatusBadRequest, "wait is a length of time, such as 30s")
		}
	}
	foreign := func(s *catalog.Snapshot) bool {
		return since > s.Version || since > 0 && query.Get("catalog_id") != "" && query.Get("catalog_id") != s.ID
	}
	s := a.Catalog.Snapshot()
	if foreign(s) { // a standby is up to a second behind the leader, which the follower may have asked last
		if err := a.Catalog.Refresh(r.Context()); err != nil {
			return err
		}
		s = a.Catalog.Snapshot()
	}
	if !foreign(s) && since == s.Version && wait > 0 {
		if s, err = a.await(r, since, min(wait, longestWait)); err != nil {
			return err
		}
	}
	if foreign(s) {
		return problemf(http.StatusGone, "version %d is not from this catalog, whose history may have been replaced: forget "+
			"all tables and ask with since=0", since)
	}
	return writeJSON(w, http.StatusOK, s.Since(since))
}

func (a *routes) await(r *http.Request, since int64, wait time.Duration) (*catalog.Snapshot, error) {
	select {
	case a.polls <- struct{}{}:
		defer func() { <-a.polls }()
	default:
		return nil, errBusy
	}
	ctx, stop := a.whileRunning(r)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return a.Catalog.Wait(ctx, since), nil
}
