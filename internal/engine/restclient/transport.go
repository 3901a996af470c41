package restclient

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"unicode"

	"hudidoctor/internal/format/shell"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/safe"
)

// Concurrency is how many requests a reader should have in flight. The server is the writer's own driver.
const Concurrency = 6

var yarnApplication = regexp.MustCompile(`/proxy/(?:redirect/)?(application_\d+_\d+)`)

// transport adds credentials hop by hop, so that a redirect never carries them along.
type transport struct {
	*http.Transport
	home          *url.URL
	authorization string
}

func newTransport(home *url.URL, options Options) (*transport, error) {
	authorization, err := authorization(home.User, options)
	if err != nil {
		return nil, err
	}
	inner := &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: Concurrency, ForceAttemptHTTP2: true}
	if options.CAFile != "" {
		pem, err := readSetting("CA", options.CAFile)
		if err != nil {
			return nil, err
		}
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM([]byte(pem)) {
			return nil, safe.NewError("the CA file holds no PEM certificate")
		}
		inner.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &transport{inner, home, authorization}, nil
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header = http.Header{"Accept": {"application/json"}, "User-Agent": {"hudi-doctor"}}
	if t.authorization != "" && t.trusts(request.URL) {
		request.Header.Set("Authorization", t.authorization)
	}
	// YARN's proxy shows a warning page to all but the application's owner until this is set. It is not a secret.
	if m := yarnApplication.FindStringSubmatch(request.URL.Path); m != nil {
		request.Header.Set("Cookie", "checked_"+m[1]+"=true")
	}
	return t.Transport.RoundTrip(request)
}

// trusts is true for the address given, and for its upgrade from http to https on the standard ports.
// Another port is another server: on a cluster's node it may be any user's application.
func (t *transport) trusts(u *url.URL) bool {
	from, to := endpoint(t.home), endpoint(u)
	return strings.EqualFold(u.Hostname(), t.home.Hostname()) && (from == to || from == "http:80" && to == "https:443")
}

func endpoint(u *url.URL) string {
	if u.Scheme == "https" {
		return "https:" + cmp.Or(u.Port(), "443")
	}
	return u.Scheme + ":" + cmp.Or(u.Port(), "80")
}

func checkRedirect(_ *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errRedirects
	}
	return nil
}

func authorization(user *url.Userinfo, options Options) (string, error) {
	token, basic := strings.TrimSpace(options.Token), options.Basic
	var err error
	switch {
	case user != nil:
		password, _ := user.Password()
		token, basic = "", user.Username()+":"+password
	case token != "":
	case options.TokenFile != "":
		token, err = readSetting("token", options.TokenFile)
	case basic == "" && options.BasicFile != "":
		basic, err = readSetting("basic auth", options.BasicFile)
	}
	switch {
	case err != nil:
		return "", err
	case strings.ContainsFunc(token, unicode.IsControl):
		return "", safe.NewError("the token must be one line of text")
	case token != "":
		return "Bearer " + strings.TrimPrefix(token, "Bearer "), nil
	case basic == "":
		return "", nil
	case !strings.Contains(basic, ":"):
		return "", safe.NewError("basic auth must have the form user:password")
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(basic)), nil
}

// readSetting does not name the path in its errors, since a secret is sometimes given in its place by mistake.
func readSetting(what safe.Text, path string) (string, error) {
	var data []byte
	path, _ = shell.Expand(path) // or else the file is not found
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, 4<<20))
	}
	var failure *fs.PathError
	if errors.As(err, &failure) {
		return "", safe.Errorf("cannot read the %s file: %w", what, failure.Err)
	}
	value := strings.TrimSpace(text.Decode(data))
	if value == "" {
		return "", safe.Errorf("the %s file is empty", what)
	}
	return value, nil
}
