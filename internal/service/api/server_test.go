package api

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/settings"
)

func TestListenRefusesMistakesBeforeItBinds(t *testing.T) {
	for want, o := range map[string]Options{
		"a token is needed":    {Address: ":0"},
		"can reach 0.0.0.0:0":  {Address: "0.0.0.0:0", Token: " \n"},
		"HOST:PORT":            {Address: "8080"},
		"one line":             {Address: "127.0.0.1:0", Token: "a\nb"},
		"both --tls-cert":      {Address: "127.0.0.1:0", KeyFile: "key.pem"},
		"--tls-key: open none": {Address: "127.0.0.1:0", CertFile: "none", KeyFile: "none"},
	} {
		_, err := Listen(o)
		if _, misuse := errors.AsType[*settings.Error](err); !misuse || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", o, err, want)
		}
	}
}

func TestToken(t *testing.T) {
	r := newRig(t)
	p := r.start(Options{Token: "FAKE-token\r\n"})
	basic := func(password string) string {
		return "Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+password))
	}
	for _, line := range []string{
		"GET /", "GET /catalog", "GET /catalog/updates", "GET /metrics", "GET /jobs", "GET /jobExecutions",
		"GET /healthz/../jobs", "POST /jobs/lake/run",
	} {
		for _, wrong := range []string{"", "Bearer", "Bearer FAKE-toke", "FAKE-token", basic("")} {
			if got := p.expect(401, "token is needed", line, "Authorization",
				wrong); !strings.HasPrefix(got.header.Get("WWW-Authenticate"), "Basic") {
				t.Errorf("%s: a browser would not ask for the token", line)
			}
		}
	}
	p.expect(200, "databases", "GET /catalog", "Authorization", "bearer FAKE-token", "Host", "doctor.example")
	p.expect(200, "databases", "GET /catalog", "Authorization", basic("FAKE-token"))
	p.expect(403, "another site", "POST /jobs/lake/run", "Authorization", basic("FAKE-token"), "Sec-Fetch-Site", "cross-site")
	p.expect(200, `"status":"ok"`, "GET /healthz")

	for body, want := range map[string]int{
		fmt.Sprintf(`{"basePath":%q,"hoodieWriteStat":[%s{}]}`, r.path("lake/orders"), strings.Repeat("{},", 4<<20)): 202, `{"basePath":`: 400,
	} {
		if got := p.ask("POST /callback", body, "HUDI-CALLBACK-KEY", callbackKey); got.status != want {
			t.Errorf("a callback of %d bytes, with no token, gave %+v", len(body), got)
		}
	}
}

func TestOtherSitesAreKeptFromLoopback(t *testing.T) {
	p := newRig(t).start(Options{})
	for host, want := range map[string]int{
		"LOCALHOST:1": 200, "[::1]:1": 200, "127.0.0.1": 200, "site.example:8080": 403, "127.0.0.1.site.example": 403,
	} {
		p.expect(want, "", "GET /catalog", "Host", host)
	}
	p.expect(403, "another site", "POST /jobs/lake/run", "Origin", "http://site.example")
	p.expect(403, "another site", "POST /callback", "Sec-Fetch-Site", "same-site")
	p.expect(202, "queued", "POST /jobs/lake/run", "Origin", p.URL())
	if got := p.expect(303, "", "POST /jobs/lake/run", "Accept", "text/html"); got.header.Get("Location") != "/jobs" ||
		!strings.Contains(got.header.Get("Content-Security-Policy"), "frame-ancestors 'none'") {
		t.Errorf("a form's answer has the headers %v", got.header)
	}
}

// certify writes a new certificate for loopback, and returns a client that trusts it alone.
func (r *rig) certify(age time.Duration) *http.Client {
	public, private, err := ed25519.GenerateKey(nil)
	must(r.t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(r.t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(r.t, err)
	text, trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), x509.NewCertPool()
	r.write("cert.pem", string(text))
	r.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	must(r.t, os.Chtimes(r.path("cert.pem"), time.Time{}, time.Now().Add(-age)))
	trusted.AppendCertsFromPEM(text)
	return &http.Client{
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true, ForceAttemptHTTP2: true},
	}
}

func TestTLSTakesARenewedCertificate(t *testing.T) {
	r := newRig(t)
	first := r.certify(time.Hour)
	p := r.start(Options{CertFile: r.path("cert.pem"), KeyFile: r.path("key.pem")})
	p.client = first
	p.expect(200, "databases", "GET /catalog")
	r.write("key.pem", "half written")
	p.expect(200, "databases", "GET /catalog")
	p.client = r.certify(0)
	p.expect(200, "databases", "GET /catalog")
}

func TestSlowSendersAreDroppedButNotLongPolls(t *testing.T) {
	const clientTimeout = 900 * time.Millisecond
	p := newRig(t).start(Options{}, func(s *Server) { s.clientTimeout = clientTimeout })
	var slow []net.Conn
	for _, start := range []string{
		"GET /catalog HTTP/1.1\r\nHo", "POST /callback HTTP/1.1\r\nHost: localhost\r\nHUDI-CALLBACK-KEY: " + callbackKey +
			"\r\nContent-Length: 99\r\n\r\n{",
	} {
		conn, err := net.Dial("tcp", p.listener.Addr().String())
		must(t, err)
		defer conn.Close()
		must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = io.WriteString(conn, start)
		must(t, err)
		slow = append(slow, conn)
	}
	began := time.Now()
	p.expect(200, `"version":0`, "GET /catalog/updates?wait=1200ms")
	if time.Since(began) < 1200*time.Millisecond {
		t.Error("the long poll was cut short")
	}
	for i, conn := range slow {
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("slow client %d is still connected", i)
		}
	}
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	dropped := make(chan struct{})
	guarded := &Server{clientTimeout: 50 * time.Millisecond}
	server := httptest.NewServer(guarded.guard(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		defer close(dropped)
		for piece, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = w.Write(piece)
		}
	})))
	defer server.Close()
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	must(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
	must(t, err)
	select {
	case <-dropped:
	case <-time.After(time.Minute):
		t.Error("the answer still waits for the client")
	}
}

func TestAStopAnswersLongPolls(t *testing.T) {
	p := newRig(t).start(Options{})
	waiting, answered := make(chan struct{}), make(chan int, 1)
	a := &routes{Sources: p.Sources, running: t.Context(), polls: waiting}
	if _, err := a.await(httptest.NewRequest(http.MethodGet, "/", nil), 0, time.Hour); !errors.Is(err, errBusy) {
		t.Errorf("a poll with no place left gave %v", err)
	}
	go func() {
		defer close(answered)
		answered <- p.ask("GET /catalog/updates?since=0&wait=5m", "").status
	}()
	p.until("the poll", func() bool {
		return strings.Contains(p.ask("GET /metrics", "").body, "hudi_doctor_catalog_long_polls 1\n")
	})
	p.stop()
	if status := <-answered; status != http.StatusOK {
		t.Errorf("the poll got %d", status)
	}
}

func TestAStandbyAnswersAndDoesNotAlert(t *testing.T) {
	r := newRig(t)
	leader := r.start(Options{})
	leader.until("the lease", func() bool { return leader.Service.Status().Leader })
	standby := r.start(Options{})
	standby.expect(202, "queued", "POST /jobs/lake/run")
	leader.until("the run", func() bool { return leader.Service.Jobs()[0].Stats.Succeeded == 1 })
	standby.expect(200, `"version":2`, "GET /catalog/updates?since=2") // which it may not have seen yet
	standby.expect(200, leader.ask("GET /catalog", "").body, "GET /catalog")
	standby.until("a look at the lease", func() bool { return standby.Service.Status().LeaseHolder != "" })
	standby.expect(200, "This is a standby. It shows what the leader (test) records", "GET "+ordersPath, "Accept", "text/html")
	standby.expect(200, `"role":"standby"`, "GET /healthz")
	standby.expect(200, `"last_run":{"jobName":"lake"`, "GET /jobs")
	for _, series := range []string{
		`leader 1`, `table_status{status="healthy",table="sales.orders"} 1`, `table_findings{severity="critical",table="default.people"} 0`,
		`table_live_bytes{table="sales.orders"} 0`, `job_runs_total{job_name="lake",result="succeeded"} 1`, `catalog_update_seconds_count 1`,
	} {
		leader.expect(200, "\n"+namespace+series+"\n", "GET /metrics")
		if strings.Contains(standby.ask("GET /metrics", "").body, "\n"+namespace+series) {
			t.Errorf("the standby has %s too", series)
		}
	}
}
