package audit

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/audit/views"
	"hudidoctor/internal/process/version"
)

const (
	webhookAttempts = 5
	webhookTimeout  = 15 * time.Second
	longestPause    = time.Minute
	// maxPosted keeps the first run on a large lake within what receivers take.
	maxPosted = 100
)

// webhook is a URL to post to. The URL is often the secret, so no error quotes any part of it.
type webhook struct {
	url   string
	pause time.Duration // before the second attempt; it doubles
}

func checkWebhook(address string) error {
	if u, err := url.Parse(address); address != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("it is not an http: or https: URL")
	}
	return nil
}

// post tries again after a failure to connect, a timeout, or a status of 408, 429 or 5xx.
func (w webhook) post(ctx context.Context, r *Result) error {
	changed := slices.DeleteFunc(slices.Clone(r.Tables), func(t ranking.Table) bool { return !t.Changed() })
	posted := changed[:min(len(changed), maxPosted)]
	body, err := json.Marshal(map[string]any{
		"text": views.Message(r.Job, r.Tables, r.Gone), "job": r.Job, "job_id": r.JobID, "tables": posted,
		"tables_left_out": len(changed) - len(posted),
		"gone":            append([]string{}, r.Gone[:min(len(r.Gone), maxPosted)]...),
	})
	if err != nil {
		return err
	}
	for attempt, pause := 1, w.pause; ; attempt, pause = attempt+1, 2*pause {
		wait, again, err := w.try(ctx, body, r.JobID)
		switch {
		case err == nil:
			return nil
		case !again || attempt == webhookAttempts:
			return fmt.Errorf("the webhook of %s was not notified, so the next run will find the same changes: %w", r.Job, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(pause, wait), longestPause)):
		}
	}
}

func (w webhook) try(ctx context.Context, body []byte, id string) (wait time.Duration, again bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return 0, false, errors.New("its URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "hudi-doctor/"+version.Number)
	request.Header.Set("Idempotency-Key", url.QueryEscape(id))
	// A redirect would turn the POST into a GET, or take the findings to another host.
	client := http.Client{
		Timeout: webhookTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	reply, err := client.Do(request)
	if err != nil {
		return 0, true, unreachable(err)
	}
	defer reply.Body.Close()
	status := reply.StatusCode
	if status/100 == 2 {
		return 0, false, nil
	}
	if seconds, err := strconv.ParseInt(reply.Header.Get("Retry-After"), 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(reply.Header.Get("Retry-After")); err == nil {
		wait = time.Until(at)
	}
	again = status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	return wait, again, fmt.Errorf("it answered %d %s", status, http.StatusText(status))
}

func unreachable(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host name cannot be resolved")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its certificate is not trusted")
	}
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Timeout() {
		return errors.New("it did not answer in time")
	}
	return errors.New("the connection was refused or broke")
}
