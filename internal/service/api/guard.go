package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/service/pages"
)

const (
	maxHeaderBytes   = 32 << 10
	maxURLBytes      = 8 << 10
	maxBodyBytes     = 4 << 10   // no route but the callback reads one
	maxCallbackBytes = 256 << 20 // Hudi sends a record for each file of the commit
)

// guard refuses the requests that no route should see.
func (s *Server) guard(routes http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(raw http.ResponseWriter, r *http.Request) {
		w := &deadlineWriter{raw, http.NewResponseController(raw), s.clientTimeout}
		defer func() { _ = w.control.SetWriteDeadline(time.Now().Add(s.clientTimeout)) }() // for what is still buffered
		for name, value := range map[string]string{
			"Content-Security-Policy": pages.Policy + "; frame-ancestors 'none'", "X-Content-Type-Options": "nosniff",
			"Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store", "Vary": "Accept",
		} {
			w.Header().Set(name, value)
		}
		callback := r.URL.Path == "/callback" // which has a key of its own
		switch {
		case len(r.RequestURI) > maxURLBytes:
			refuse(w, r, http.StatusRequestURITooLong, "the URL is longer than 8KB")
		case s.token == "" && !s.isOwn(r.Host):
			// Any web page can make its own name lead to 127.0.0.1. It cannot know a token.
			refuse(w, r, http.StatusForbidden, "without a token, the service answers only as localhost or by a loopback address")
		case origins.Check(r) != nil:
			refuse(w, r, http.StatusForbidden, "a page of another site may not post here")
		case !callback && r.URL.Path != "/healthz" && !s.hasToken(r):
			w.Header()["Www-Authenticate"] = []string{`Basic realm="hudi-doctor"`, `Bearer realm="hudi-doctor"`}
			refuse(w, r, http.StatusUnauthorized,
				`the token is needed: in a browser as the password of any user name, or else as "Authorization: Bearer TOKEN"`)
		case !callback && r.ContentLength > maxBodyBytes:
			refuse(w, r, http.StatusRequestEntityTooLarge, "this route takes no body")
		default:
			routes.ServeHTTP(w, r)
		}
	})
}

// isOwn reports whether a Host header names this machine.
func (s *Server) isOwn(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	host = strings.TrimSuffix(strings.Trim(host, "[]"), ".")
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost") || strings.EqualFold(host, s.host)
}

func (s *Server) hasToken(r *http.Request) bool {
	_, given, _ := r.BasicAuth()
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = rest
	}
	got, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(s.token))
	return s.token == "" || subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// deadlineWriter drops a client that stops reading. The deadline is for each piece, so a slow response is not cut off.
type deadlineWriter struct {
	http.ResponseWriter
	control       *http.ResponseController
	clientTimeout time.Duration
}

func (w *deadlineWriter) Write(data []byte) (written int, err error) {
	defer func() { _ = w.control.SetWriteDeadline(time.Time{}) }()
	for piece := range slices.Chunk(data, 256<<10) {
		_ = w.control.SetWriteDeadline(time.Now().Add(w.clientTimeout)) // it fails only if the write will
		n, err := w.ResponseWriter.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// Unwrap is for http.ResponseController.
func (w *deadlineWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
