package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"hudidoctor/internal/service/pages"
)

// How many requests of a kind are answered at once.
const (
	maxQueries = 16
	maxPolls   = 1000
	maxBundles = 2
)

type routes struct {
	Sources
	running                 context.Context // ends when the service stops
	queries, polls, bundles chan struct{}
}

// handler returns an error only if it has not begun to answer.
type handler func(http.ResponseWriter, *http.Request) error

func newRoutes(running context.Context, from Sources) http.Handler {
	a := &routes{from, running, make(chan struct{}, maxQueries), make(chan struct{}, maxPolls), make(chan struct{}, maxBundles)}
	mux, m := http.NewServeMux(), newMetrics(from, a.polls)
	for _, route := range []struct {
		method, path string
		handle       handler
	}{
		{"GET", "/{$}", a.home},
		{"GET", "/catalog", a.catalog},
		{"GET", "/catalog/updates", a.updates},
		{"GET", "/catalog_objects", limited(a.queries, a.object)},
		{"POST", "/catalog_objects/bundle", limited(a.bundles, a.bundle)},
		{"GET", "/jobExecutions", limited(a.queries, a.executions)},
		{"GET", "/jobExecutions/", limited(a.queries, a.executions)},
		{"GET", "/jobs", limited(a.queries, a.jobs)},
		{"POST", "/jobs/{name}/run", a.start},
		{"POST", "/callback", a.callback},
		{"GET", "/metrics", limited(a.queries, m.serve)},
		{"GET", "/healthz", a.health},
	} {
		mux.Handle(route.path, m.count(strings.TrimSuffix(route.path, "{$}"), a.respond(only(route.method, route.handle))))
	}
	mux.Handle("/", a.respond(func(http.ResponseWriter, *http.Request) error {
		return problemf(http.StatusNotFound, "there is no such route")
	}))
	return mux
}

func only(method string, next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if r.Method != method && (r.Method != http.MethodHead || method != http.MethodGet) {
			w.Header().Set("Allow", method)
			return problemf(http.StatusMethodNotAllowed, "this route takes %s", method)
		}
		return next(w, r)
	}
}

// limited makes a request wait up to ten seconds for a free slot.
func limited(slots chan struct{}, next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			return next(w, r)
		case <-time.After(10 * time.Second):
		case <-r.Context().Done():
		}
		return errBusy
	}
}

// problem is an error that is safe to send to the client, in the form of Rest.li's errors.
type problem struct {
	Status  int    `json:"status"`
	Message string `json:"message"`
}

func (p *problem) Error() string { return p.Message }

func problemf(status int, format string, args ...any) error {
	return &problem{status, fmt.Sprintf(format, args...)}
}

var errBusy = problemf(http.StatusTooManyRequests, "too many requests of this kind are being answered: try again")

// respond sends a handler's error to the client. The text of an error that is not a problem goes only to the log.
func (a *routes) respond(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if cause := recover(); cause != nil {
				if err, _ := cause.(error); !errors.Is(err, http.ErrAbortHandler) {
					a.Log.Error("a request hit a bug", "route", r.Pattern, "stack", string(debug.Stack()))
				}
				panic(http.ErrAbortHandler)
			}
		}()
		err := handle(w, r)
		if p, ok := errors.AsType[*problem](err); ok {
			refuse(w, r, p.Status, p.Message)
		} else if err != nil {
			a.logFailure(r, err)
			refuse(w, r, http.StatusServiceUnavailable, "the history cannot be used now; the service's log has the cause")
		}
	}
}

func (a *routes) logFailure(r *http.Request, err error) {
	if r.Context().Err() == nil {
		a.Log.Error("a request failed", "route", r.Pattern, "error", err)
	}
}

func refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	if wantsPage(r) {
		_ = writePage(w, status, func(out io.Writer) error {
			return pages.Problem(out, pages.Site{}, http.StatusText(status), message)
		})
		return
	}
	w.Header().Set("X-RestLi-Error-Response", "true")
	_ = writeJSON(w, status, problem{status, message}) // two plain fields cannot fail
}

// wantsPage reports whether a browser asks. format=json or format=html overrules its Accept header.
func wantsPage(r *http.Request) bool {
	if format := r.URL.Query().Get("format"); format != "" {
		return strings.EqualFold(format, "html")
	}
	accept := strings.ToLower(r.Header.Get("Accept"))
	before, _, found := strings.Cut(accept, "text/html")
	return found && !strings.Contains(before, "application/json")
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	return writeWhole(w, status, "application/json", func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false) // people read it in a terminal, and nosniff keeps a browser from taking it for a page
		return encoder.Encode(value)
	})
}

func writePage(w http.ResponseWriter, status int, page func(io.Writer) error) error {
	return writeWhole(w, status, "text/html; charset=utf-8", page)
}

func writeWhole(w http.ResponseWriter, status int, contentType string, write func(io.Writer) error) error {
	var body bytes.Buffer
	if err := write(&body); err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", fmt.Sprint(body.Len()))
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // a client that has left is not a fault
	return nil
}

// whileRunning returns a context that ends with the request, or when the service stops.
func (a *routes) whileRunning(r *http.Request) (context.Context, func()) {
	ctx, cancel := context.WithCancel(r.Context())
	stop := context.AfterFunc(a.running, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// site returns what every page says of the service.
func (a *routes) site(tab string) pages.Site {
	site, status := pages.Site{Tab: tab}, a.Service.Status()
	if status.Error != "" {
		site.Notices = append(site.Notices, "What is shown may be out of date: "+status.Error)
	} else if !status.Leader {
		site.Notices = append(site.Notices, "This is a standby. It shows what the leader ("+cmp.Or(status.LeaseHolder, "none yet")+
			") records, and passes requests on to it.")
	}
	if b := status.Broker; b != nil && !b.Connected && b.Error != "" {
		site.Notices = append(site.Notices, "The metastore's broker cannot be reached: "+b.Error)
	}
	return site
}

// health needs no token, so it gives no cause.
func (a *routes) health(w http.ResponseWriter, _ *http.Request) error {
	status, code := a.Service.Status(), http.StatusOK
	reply := map[string]string{"status": "ok", "role": "standby"}
	if status.Leader {
		reply["role"] = "leader"
	}
	if status.Error != "" {
		reply["status"], code = "failing", http.StatusServiceUnavailable
	}
	return writeJSON(w, code, reply)
}
