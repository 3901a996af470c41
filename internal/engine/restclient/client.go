// Package restclient gets JSON from an engine's REST API, in bounded time and memory.
//
// The text of every error is safe to print: it holds no URL, host, credential or part of a reply.
package restclient

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/format/jsondepth"
	"hudidoctor/internal/privacy/safe"
)

// Options says how to reach a server. The zero value works for one that is open to all.
type Options struct {
	// Token is a bearer token and Basic is "user:password". Each can come from a file instead.
	// Credentials in the URL come before all of these.
	Token, TokenFile string
	Basic, BasicFile string
	// CAFile holds PEM certificates to trust besides the system's.
	CAFile string

	// FirstTimeout bounds each request until the server has answered one; 10 s if zero. Timeout bounds the others;
	// 2 min if zero, since a History Server replays a whole log before it answers.
	FirstTimeout, Timeout time.Duration
	// StartupWait is how long a server that says it is starting gets; 10 s if zero.
	StartupWait time.Duration

	envPrefix string // for hints
}

// FromEnv reads PREFIX_TOKEN, PREFIX_TOKEN_FILE, PREFIX_BASIC_AUTH, PREFIX_BASIC_AUTH_FILE and PREFIX_CA_FILE.
func FromEnv(prefix string, getenv func(string) string) Options {
	return Options{
		Token: getenv(prefix + "_TOKEN"), TokenFile: getenv(prefix + "_TOKEN_FILE"),
		Basic: getenv(prefix + "_BASIC_AUTH"), BasicFile: getenv(prefix + "_BASIC_AUTH_FILE"),
		CAFile: getenv(prefix + "_CA_FILE"), envPrefix: prefix,
	}
}

// Client reads below one base URL. It is safe for concurrent use.
type Client struct {
	base     string
	http     *http.Client
	options  Options
	answered atomic.Bool
	stalled  atomic.Pointer[error] // after one timeout, the other requests do not wait for theirs
}

// ParseURL reads an address as people paste it: the scheme is optional, and spaces around it do not count.
func ParseURL(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, safe.NewError("the address is not an http or https URL; special characters in a password need %-escapes")
	}
	return u, nil
}

// New returns a client for the paths below base, whose query and fragment are dropped.
func New(base *url.URL, options Options) (*Client, error) {
	transport, err := newTransport(base, options)
	if err != nil {
		return nil, err
	}
	options.FirstTimeout = cmp.Or(options.FirstTimeout, 10*time.Second)
	options.Timeout = cmp.Or(options.Timeout, 2*time.Minute)
	options.StartupWait = cmp.Or(options.StartupWait, 10*time.Second)
	root := url.URL{Scheme: base.Scheme, Host: base.Host, Path: base.Path, RawPath: base.RawPath}
	return &Client{
		base:    strings.TrimRight(root.String(), "/") + "/",
		http:    &http.Client{Transport: transport, CheckRedirect: checkRedirect},
		options: options,
	}, nil
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Get returns the reply to path, which is escaped already and may have a query.
func (c *Client) Get(ctx context.Context, path string) (gjson.Result, error) {
	var value gjson.Result
	err := c.request(ctx, path, func(d *json.Decoder) (err error) {
		value, err = next(d)
		return err
	})
	return value, err
}

// Each streams a reply that is an array, holding one element at a time. Strings taken from an element share its memory.
func (c *Client) Each(ctx context.Context, path string, visit func(gjson.Result)) error {
	return c.request(ctx, path, func(d *json.Decoder) error {
		if open, err := d.Token(); err != nil || open != json.Delim('[') {
			return cmp.Or(err, errNotList)
		}
		for d.More() {
			element, err := next(d)
			if err != nil {
				return err
			}
			visit(element)
		}
		_, err := d.Token()
		return err
	})
}

func next(d *json.Decoder) (gjson.Result, error) {
	var raw json.RawMessage
	if err := d.Decode(&raw); err != nil {
		return gjson.Result{}, err
	}
	value := gjson.ParseBytes(raw)
	if jsondepth.Exceeded(value.Raw) {
		return gjson.Result{}, errTooDeep
	}
	return value, nil
}

// request tries again while the server is starting or briefly unavailable. Nothing has been decoded by then.
func (c *Client) request(ctx context.Context, path string, decode func(*json.Decoder) error) error {
	start, starting := time.Now(), false
	var last error // says more than that time ran out
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := c.try(ctx, path, decode)
		if last != nil && errors.Is(err, context.DeadlineExceeded) {
			return last
		}
		var refusal *StatusError
		errors.As(err, &refusal)
		starting = starting || errors.Is(err, errStarting)
		// A Spark UI answers with Jetty's own 404 page just before its API is mounted.
		unmounted := refusal != nil && refusal.Code == http.StatusNotFound && refusal.page && !c.answered.Load()
		var wait time.Duration
		switch {
		case errors.Is(err, errStarting), starting && unmounted:
			wait = c.options.StartupWait
		case unmounted, refusal != nil && refusal.temporary():
			wait = c.options.StartupWait / 5
		}
		if time.Since(start) >= wait {
			return err
		}
		last = err
		select {
		case <-ctx.Done(): // the next try fails at once
		case <-time.After(pause):
		}
	}
}

func (c *Client) try(parent context.Context, path string, decode func(*json.Decoder) error) error {
	if err := c.stalled.Load(); err != nil {
		return *err
	}
	timeout := c.options.FirstTimeout
	if c.answered.Load() {
		timeout = c.options.Timeout
	}
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	err := c.exchange(ctx, path, decode)
	switch {
	case err == nil:
		c.answered.Store(true)
		return nil
	case parent.Err() != nil:
		return parent.Err()
	case ctx.Err() != nil:
		err = safeError("the server did not finish its answer within " + timeout.String())
		c.stalled.Store(&err)
		return err
	}
	return c.explain(err)
}

func (c *Client) exchange(ctx context.Context, path string, decode func(*json.Decoder) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+path, nil)
	if err != nil {
		return err
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.ContentLength > MaxBytes {
		return errTooLarge
	}
	body := bufio.NewReaderSize(&cappedReader{reply.Body, MaxBytes}, 32<<10)
	head, err := body.Peek(1024)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := c.checkReply(reply, strings.TrimSpace(string(head))); err != nil {
		return err
	}
	return decode(json.NewDecoder(body))
}
