package restclient

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func get(t *testing.T, address string, options Options) (string, error) {
	t.Helper()
	base, err := ParseURL(address)
	if err != nil {
		return "", err
	}
	client, err := New(base, options)
	if err != nil {
		return "", err
	}
	defer client.Close()
	var got string
	err = client.Each(t.Context(), "x", func(element gjson.Result) { got += element.String() })
	return got, err
}

func echoCredentials(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "[%q, %q]", r.Header.Get("Authorization"), r.Header.Get("Referer"))
}

func file(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCredentials(t *testing.T) {
	host := strings.TrimPrefix(serve(t, echoCredentials).URL, "http://")
	for _, c := range []struct{ address, name, value, want string }{
		{" " + host + "/ ", "", "", ""},
		{"http://ann:p%40ss@" + host, "S_TOKEN", "t", "Basic YW5uOnBAc3M="},
		{host, "S_TOKEN", "Bearer t", "Bearer t"},
		{host, "S_TOKEN_FILE", file(t, "\ufefft\r\n"), "Bearer t"},
		{host, "S_BASIC_AUTH", "ann:p@ss", "Basic YW5uOnBAc3M="},
		{host, "S_BASIC_AUTH_FILE", file(t, "ann:p@ss\n"), "Basic YW5uOnBAc3M="},
		{host, "S_BASIC_AUTH", "hunter2", "basic auth must have the form user:password"},
		{host, "S_TOKEN_FILE", file(t, "a\nb"), "the token must be one line of text"},
		{host, "S_TOKEN_FILE", file(t, "\n"), "the token file is empty"},
		{host, "S_CA_FILE", file(t, "x"), "the CA file holds no PEM certificate"},
	} {
		got, err := get(t, c.address, FromEnv("S", func(name string) string { return map[string]string{c.name: c.value}[name] }))
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestRedirectsAndCertificates(t *testing.T) {
	elsewhere := serve(t, echoCredentials)
	home := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/near/x":
			http.Redirect(w, r, "/x", http.StatusFound)
		case "/far/x":
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		default:
			echoCredentials(w, r)
		}
	}))
	home.Config.ErrorLog = log.New(io.Discard, "", 0)
	home.StartTLS()
	defer home.Close()
	options := Options{Token: "t", CAFile: file(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: home.Certificate().Raw})))}
	for path, want := range map[string]string{"/near": "Bearer t", "/far": ""} {
		if got, err := get(t, home.URL+path, options); err != nil || got != want {
			t.Errorf("%s got %q, %v", path, got, err)
		}
	}
	if _, err := get(t, home.URL, Options{envPrefix: "S"}); !strings.Contains(fmt.Sprint(err), "S_CA_FILE") {
		t.Errorf("an unknown CA: %v", err)
	}
}

// These addresses are compared, never contacted.
func TestWhoGetsCredentials(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"http://a.invalid", "https://A.invalid:443"}:  true,
		{"https://a.invalid", "http://a.invalid"}:      false,
		{"https://a.invalid", "http://a.invalid:443"}:  false,
		{"https://a.invalid", "https://b.a.invalid"}:   false,
		{"http://a.invalid:80", "http://a.invalid:81"}: false,
	} {
		from, _ := url.Parse(pair[0])
		to, _ := url.Parse(pair[1])
		if got := (&transport{home: from}).trusts(to); got != want {
			t.Errorf("%v: %t", pair, got)
		}
	}
}

func TestWaitsForAStartingServer(t *testing.T) {
	var requests atomic.Int64
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		switch requests.Add(1) {
		case 1:
			fmt.Fprint(w, "Spark is starting up. Please wait a while until it's ready.")
		case 2:
			http.Error(w, "<html>Not Found", http.StatusNotFound)
		default:
			fmt.Fprint(w, "[1,2]")
		}
	})
	if got, err := get(t, server.URL, Options{}); got != "12" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
}

func TestFailuresHaveSafeReasons(t *testing.T) {
	answer := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"web page":                answer(200, "<html>hunter2"),
		"not JSON":                answer(200, "[hunter2]"),
		"not the list":            answer(200, `{"a":"hunter2"}`),
		"cut off":                 answer(200, `[{"a":1},{"a"`),
		"limit of 200":            answer(200, strings.Repeat("[", 300)+strings.Repeat("]", 300)),
		"still starting":          answer(200, "Spark is starting up"),
		"503 Service Unavailable": answer(503, "hunter2"),
		"refused the credentials": answer(401, "hunter2"),
		"256 MiB":                 func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "999999999999") },
		"keeps redirecting":       func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/hunter2", http.StatusFound) },
		"within": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "[1,")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		},
	} {
		options := Options{StartupWait: time.Millisecond}
		if want == "within" {
			options.FirstTimeout = 50 * time.Millisecond
		}
		_, err := get(t, strings.Replace(serve(t, handler).URL, "//", "//ann:hunter2@", 1)+"/?token=hunter2", options)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter2") || strings.Contains(text, "127.0.0.1") {
			t.Errorf("got %q, want %q", text, want)
		}
	}
	down := serve(t, echoCredentials)
	down.Close()
	for address, want := range map[string]string{
		down.URL: "cannot connect", "ftp://ann:hunter2@a.invalid": "not an http", "http://ann:hunter2%zz@a.invalid": "not an http",
	} {
		if _, err := get(t, address, Options{}); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCapCountsWhatArrives(t *testing.T) {
	if n, err := io.Copy(io.Discard, &cappedReader{strings.NewReader(strings.Repeat("x", 101)), 100}); err == nil {
		t.Errorf("read %d bytes past a cap of 100", n)
	}
}
