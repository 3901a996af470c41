package restclient

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"hudidoctor/internal/privacy/safe"
)

// safeError is a reason in this package's own words.
type safeError string

func (e safeError) Error() string { return string(e) }
func (safeError) SafeValue()      {}

const (
	errStarting  = safeError("the server is still starting; try again shortly")
	errPage      = safeError("the server answered with a web page, not JSON; it may be a login page, or the wrong address")
	errNotJSON   = safeError("the server's answer is not JSON")
	errRedirects = safeError("the server keeps redirecting")
	errTooLarge  = safeError("the server's answer is over the limit of 256 MiB")
	errTooDeep   = safeError("the server's answer nests deeper than the limit of 200")
)

var errNotList error = safeError("the server's answer is not the list that this API should give")

// StatusError is an answer other than 200.
type StatusError struct {
	Code int
	hint safe.Text
	page bool
}

func (e *StatusError) Error() string { return e.SafeText().Unmasked() }

// SafeText implements safe.Error.
func (e *StatusError) SafeText() safe.Text {
	return safe.Sprintf("the server answered %s%s", fixedText(strings.TrimSpace(fmt.Sprintln(e.Code, http.StatusText(e.Code)))), e.hint)
}

// fixedText is the name that Go has for a status, or one that this program has for an environment variable.
type fixedText string

func (fixedText) SafeValue() {}

func (e *StatusError) temporary() bool {
	return e.Code == http.StatusTooManyRequests || e.Code >= http.StatusBadGateway && e.Code <= http.StatusGatewayTimeout
}

// NotFound says whether err is a 404.
func NotFound(err error) bool {
	var refusal *StatusError
	return errors.As(err, &refusal) && refusal.Code == http.StatusNotFound
}

// checkReply goes by the first bytes and not by the content type, which proxies rewrite.
func (c *Client) checkReply(reply *http.Response, head string) error {
	isJSON := strings.HasPrefix(head, "{") || strings.HasPrefix(head, "[")
	page := !isJSON && (strings.HasPrefix(head, "<") || strings.Contains(reply.Header.Get("Content-Type"), "html"))
	switch {
	case !isJSON && strings.Contains(head, "is starting up"):
		return errStarting
	case reply.StatusCode == http.StatusUnauthorized, reply.StatusCode == http.StatusForbidden:
		return &StatusError{Code: reply.StatusCode, hint: "; " + c.authHint(reply)}
	case reply.StatusCode != http.StatusOK:
		return &StatusError{Code: reply.StatusCode, page: page}
	case page && reply.Request.Response != nil && yarnApplication.MatchString(c.base):
		return safeError("YARN redirected to a web page, as it does once an application has ended; use the History Server or the event log")
	case page:
		return errPage
	case !isJSON:
		return errNotJSON
	}
	return nil
}

func (c *Client) authHint(reply *http.Response) safe.Text {
	t := c.http.Transport.(*transport)
	switch {
	case strings.HasPrefix(reply.Header.Get("WWW-Authenticate"), "Negotiate"):
		return "it asks for Kerberos, which is not supported; use a gateway that takes a token, or the event log"
	case t.authorization == "" && c.options.envPrefix != "":
		return safe.Sprintf("set %s_TOKEN or %[1]s_BASIC_AUTH", fixedText(c.options.envPrefix))
	case t.authorization == "":
		return "it needs a token, or a user and password"
	case !t.trusts(reply.Request.URL):
		return "credentials do not follow a redirect to another host or to plain http, so give the final address"
	}
	return "it refused the credentials"
}

// explain replaces an error of the standard library, whose text names the URL, by a reason.
func (c *Client) explain(err error) error {
	var (
		own         safeError
		refusal     *StatusError
		certificate *tls.CertificateVerificationError
		name        *net.DNSError
		network     *net.OpError
		syntax      *json.SyntaxError
	)
	switch {
	case errors.As(err, &own):
		return own
	case errors.As(err, &refusal):
		return refusal
	case errors.As(err, &certificate):
		if c.options.envPrefix != "" && c.options.CAFile == "" {
			return safe.Errorf("the server's certificate is not trusted; name its CA in %s_CA_FILE", fixedText(c.options.envPrefix))
		}
		return safeError("the server's certificate is not trusted, has expired or is for another host")
	case errors.Is(err, http.ErrSchemeMismatch):
		return safeError("the server speaks plain http, not https")
	case errors.As(err, &name):
		return safeError("the host's name does not resolve")
	case errors.As(err, &network) && network.Op == "dial":
		return safeError("cannot connect: the server is down or out of reach")
	case errors.As(err, &network) && network.Op == "proxyconnect":
		return safeError("cannot connect to the proxy that the environment names")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return safeError("the server's answer was cut off")
	case errors.As(err, &syntax):
		return errNotJSON
	}
	return safeError("the connection failed, or the server does not speak HTTP")
}
