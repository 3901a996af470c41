// Package api answers the service's routes over HTTP: JSON for programs, pages for browsers, and metrics for Prometheus.
//
// It reads the catalog and the history, which hold only masked data. No route takes a path: a table is asked for by its
// name in the catalog, and only the service reads it.
package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"hudidoctor/internal/audit"
	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/format/shell"
	"hudidoctor/internal/service"
	"hudidoctor/internal/service/catalog"
	"hudidoctor/internal/settings"
)

// Options say where to listen, and for whom.
type Options struct{ Address, Token, CertFile, KeyFile string }

// Service is what the routes need of a *service.Service.
type Service interface {
	Status() service.Status
	Jobs() []service.Job
	Start(ctx context.Context, job string) error
	Callback(key string, body io.Reader) error
	Bundle(ctx context.Context, job, path string) (*audit.Bundle, error)
}

// Sources are where the answers come from.
type Sources struct {
	Service Service
	Catalog *catalog.Catalog
	History *history.Store
	Log     *slog.Logger
}

// Server is an address that is bound.
type Server struct {
	listener    *net.TCPListener
	host, token string
	loopback    bool
	certificate *certificate // nil without TLS
	// clientTimeout is how long a client may take to send its request, and to read each piece of the response.
	clientTimeout time.Duration
}

// Listen checks the options and binds the address. A mistake in them is a *settings.Error.
func Listen(o Options) (*Server, error) {
	o.Address = strings.TrimSpace(o.Address)
	address, err := net.ResolveTCPAddr("tcp", o.Address)
	if err != nil || o.Address == "" {
		return nil, settings.Errorf("--listen %q is not HOST:PORT, such as 127.0.0.1:8080, with a host that is known", o.Address)
	}
	s := &Server{token: strings.TrimSpace(o.Token), loopback: address.IP.IsLoopback(), clientTimeout: 30 * time.Second}
	s.host, _, _ = net.SplitHostPort(o.Address) // it was resolved
	switch {
	case !s.loopback && s.token == "":
		return nil, settings.Errorf("other machines can reach %s, so a token is needed: give --token-file or "+
			"HUDI_DOCTOR_TOKEN, or listen on 127.0.0.1", o.Address)
	case strings.ContainsFunc(s.token, func(r rune) bool { return r < ' ' || r > '~' }):
		return nil, settings.Errorf("the token must be one line of printable ASCII, such as the output of: openssl rand -hex 32")
	case (o.CertFile == "") != (o.KeyFile == ""):
		return nil, settings.Errorf("TLS needs both --tls-cert and --tls-key")
	case o.CertFile != "":
		s.certificate = &certificate{}
		s.certificate.certFile, _ = shell.Expand(o.CertFile) // or else the file is not found
		s.certificate.keyFile, _ = shell.Expand(o.KeyFile)
		if _, err := s.certificate.load(); err != nil {
			return nil, settings.Errorf("cannot use --tls-cert and --tls-key: %w", err)
		}
	}
	if s.listener, err = net.ListenTCP("tcp", address); err != nil {
		return nil, fmt.Errorf("%w; name another address with --listen", err)
	}
	return s, nil
}

// URL returns where the routes are.
func (s *Server) URL() string {
	if s.certificate != nil {
		return "https://" + s.listener.Addr().String()
	}
	return "http://" + s.listener.Addr().String()
}

// Close frees the address, if Serve has not.
func (s *Server) Close() error {
	if err := s.listener.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// drainTime is how long the requests that are being answered get, once the service stops.
const drainTime = 10 * time.Second

// Serve answers until ctx ends. Then the open long polls are answered at once, and the other requests are finished.
func (s *Server) Serve(ctx context.Context, from Sources) error {
	var silent sync.Map // the connections that have sent no request yet
	server := &http.Server{
		Handler:           s.guard(newRoutes(ctx, from)),
		ReadHeaderTimeout: s.clientTimeout / 3, ReadTimeout: s.clientTimeout, IdleTimeout: 4 * s.clientTimeout, MaxHeaderBytes: maxHeaderBytes,
		HTTP2:    &http.HTTP2Config{WriteByteTimeout: s.clientTimeout},
		ErrorLog: slog.NewLogLogger(from.Log.Handler(), slog.LevelDebug), // mostly failed handshakes
		ConnState: func(c net.Conn, state http.ConnState) {
			silent.Delete(c)
			if state == http.StateNew {
				silent.Store(c, nil)
			}
		},
	}
	// Browsers open connections ahead of need, and Shutdown would wait five seconds for those.
	server.RegisterOnShutdown(func() {
		for c := range silent.Range {
			_ = c.(net.Conn).Close()
		}
	})
	failed := make(chan error, 1)
	if s.certificate != nil {
		server.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: s.certificate.source(from.Log)}
		go func() { failed <- server.ServeTLS(s.listener, "", "") }()
	} else {
		if !s.loopback {
			from.Log.Warn("the token crosses the network as plain text: give --tls-cert and --tls-key, or put a proxy with TLS in front")
		}
		go func() { failed <- server.Serve(s.listener) }()
	}
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if server.Shutdown(draining) != nil {
		from.Log.Warn("some requests were cut off at the stop")
		_ = server.Close()
	}
	<-failed
	return nil
}

// certificate is read again when its files change, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string

	mu    sync.Mutex
	stamp string
	pair  *tls.Certificate
}

// load returns the last good pair. It returns an error once for each change of the files that leaves them unusable.
func (c *certificate) load() (*tls.Certificate, error) {
	stamp := "files"
	for _, file := range []string{c.certFile, c.keyFile} {
		if info, err := os.Stat(file); err == nil {
			stamp += fmt.Sprint(" ", info.ModTime().UnixNano(), info.Size())
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if stamp == c.stamp {
		return c.pair, nil
	}
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	c.stamp = stamp
	if err == nil {
		c.pair = &pair
	}
	return c.pair, err
}

func (c *certificate) source(log *slog.Logger) func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := c.load()
		if err != nil {
			log.Warn("the changed TLS files cannot be used, so the earlier certificate stays", "error", err)
		}
		return pair, nil
	}
}
