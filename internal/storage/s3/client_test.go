package s3

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/objectstore"
	"hudidoctor/internal/storage/storagetest"
)

func list(t *testing.T, cfg Config) error {
	_, err := connect(t, cfg).Store(bucket, "t").List(t.Context(), "")
	return err
}

func setFile(t *testing.T, variable, content string) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	t.Setenv(variable, path)
}

func TestRefusalsAreExplained(t *testing.T) {
	s := serve(t, nil)
	for _, c := range []struct {
		status   int
		code     string
		attempts int
		cause    error
		text     string
	}{
		{403, "AccessDenied", 1, storage.ErrDenied, "s3:ListBucket"},
		{403, "InvalidAccessKeyId", 1, storage.ErrDenied, "does not know the access key"},
		{403, "SignatureDoesNotMatch", 1, storage.ErrDenied, "secret key"},
		{400, "ExpiredToken", 1, storage.ErrDenied, "has expired"},
		{403, "InvalidObjectState", 1, nil, "Glacier"},
		{404, "NoSuchBucket", 1, nil, "the bucket does not exist"},
		{404, "NoSuchKey", 1, storage.ErrNotFound, "does not exist"},
		{503, "SlowDown", objectstore.AttemptsWhenThrottled, nil, "--concurrency"},
		{429, "Busy", objectstore.AttemptsWhenThrottled, nil, "throttling"},
		{500, "InternalError", objectstore.AttemptsWhenFailing, nil, "status 500 (InternalError)"},
		{418, "no " + bucket, 1, nil, "status 418"},
		{301, "PermanentRedirect", 2, nil, "--s3-region"},
	} {
		t.Run(c.code, func(t *testing.T) {
			s.inject(func(_ int, w http.ResponseWriter, r *http.Request) bool { return refuse(w, r, c.status, c.code) })
			wantReason(t, list(t, Config{}), c.cause, c.text)
			if got := len(s.seen()); got != c.attempts {
				t.Errorf("%d requests, want %d", got, c.attempts)
			}
		})
	}
}

func TestRefusalsOfOneFile(t *testing.T) {
	s := serve(t, nil)
	d := connect(t, Config{}).Destination(bucket, "t")
	s.inject(func(_ int, w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut {
			return refuse(w, r, http.StatusNotFound, "NoSuchThing")
		}
		return refuse(w, r, http.StatusBadRequest, "InvalidRequest")
	})
	_, err := d.Store().Stat(t.Context(), "file")
	wantReason(t, err, nil, "session may have expired")
	_, _, err = d.Store().Open(t.Context(), "file")
	wantReason(t, err, nil, "SSE-C")
	_, err = d.Put(t.Context(), "file", storagetest.Writing(nil))
	wantReason(t, err, nil, "status 404 (NoSuchThing)")
}

func TestEndpointsThatAreNotS3(t *testing.T) {
	s := serve(t, nil)
	for _, page := range []string{"<!doctype html><html><body>Console</body></html>", `{"ok":true}`, "<ListAllMyBucketsResult/>"} {
		s.inject(func(_ int, w http.ResponseWriter, _ *http.Request) bool {
			_, _ = io.WriteString(w, page)
			return true
		})
		wantReason(t, list(t, Config{}), nil, "does not answer like S3")
	}
	wantReason(t, list(t, Config{Endpoint: strings.TrimPrefix(s.URL, "http://")}), nil, "does not speak HTTPS")

	s.inject(func(_ int, _ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	_, err := connectWithin(t, Config{}, 20*time.Millisecond).Store(bucket, "t").Stat(t.Context(), "file")
	wantReason(t, err, nil, "stopped answering")

	s.Close()
	store := connect(t, Config{}).Store(bucket, "t")
	_, err = store.List(t.Context(), "")
	wantReason(t, err, nil, "cannot be reached")
	if got := store.Requests()["list"]; got != objectstore.AttemptsWhenUnreachable {
		t.Errorf("%d attempts", got)
	}
}

func TestHTTPS(t *testing.T) {
	s := newServer(t, nil)
	s.StartTLS()
	storagetest.IsolateAWS(t, s.URL)
	wantReason(t, list(t, Config{}), nil, "AWS_CA_BUNDLE")

	setFile(t, "AWS_CA_BUNDLE", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})))
	_, err := connect(t, Config{}).Destination(bucket, "t").Put(t.Context(), "file", storagetest.Writing([]byte("data")))
	must(t, err)
	if put := s.seen()[0]; put.Header.Get("Content-Encoding") != "" || put.ContentLength != 4 {
		t.Errorf("the upload was wrapped: %v", put.Header)
	}
}

func TestBadSettings(t *testing.T) {
	serve(t, nil)
	for text, cfg := range map[string]Config{
		"not a valid URL":        {Endpoint: "http://id:" + storagetest.AccessKey + "@localhost"},
		"write it as https":      {Endpoint: "ftp://localhost"},
		"profile does not exist": {Profile: bucket},
		"not a valid name":       {Region: "eu west"},
		"not supported":          {SSE: "SSE-C"},
		"cannot be used with":    {SSE: "AES256", SSEKMSKeyID: "key"},
	} {
		_, err := NewClient(t.Context(), cfg)
		wantReason(t, err, nil, text)
	}
}

func TestFaultsInTheAWSFilesAreNamed(t *testing.T) {
	serve(t, nil)
	const keys, role = "[profile keys]\naws_access_key_id = id\naws_secret_access_key = secret\n",
		"[profile p]\nrole_arn = arn:aws:iam::123456789012:role/r\n"
	for _, c := range []struct{ variable, content, want string }{
		{"AWS_CONFIG_FILE", keys + role + "source_profile = keys\nmfa_serial = device", "MFA code"},
		{"AWS_CONFIG_FILE", role + "source_profile = absent", "source_profile"},
		{"AWS_SHARED_CREDENTIALS_FILE", "\ufeff[p]\naws_access_key_id = id\naws_secret_access_key = secret", "byte order mark"},
		{"AWS_CA_BUNDLE", "no certificate", "AWS_CA_BUNDLE"},
	} {
		t.Run(c.want, func(t *testing.T) {
			setFile(t, "AWS_CONFIG_FILE", map[bool]string{true: "[profile p]"}[c.variable == "AWS_CA_BUNDLE"])
			setFile(t, c.variable, c.content)
			_, err := NewClient(t.Context(), Config{Profile: "p"})
			wantReason(t, err, nil, c.want)
		})
	}
}

func TestABucketIsFollowedToItsRegion(t *testing.T) {
	s := serve(t, storagetest.Files{"t/file": nil})
	storagetest.Unsetenv(t, "AWS_REGION")
	for _, c := range []struct {
		status       int
		code         string
		onHeadBucket bool // only HeadBucket names the region
		requests     int
	}{
		{301, "PermanentRedirect", false, 4}, {400, "AuthorizationHeaderMalformed", false, 4}, {301, "PermanentRedirect", true, 5},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			s.inject(func(_ int, w http.ResponseWriter, r *http.Request) bool {
				if strings.Contains(r.Header.Get("Authorization"), "/ap-south-1/") {
					return false
				}
				if !c.onHeadBucket || r.Method == http.MethodHead && strings.Trim(r.URL.Path, "/") == bucket {
					w.Header().Set("X-Amz-Bucket-Region", "ap-south-1")
				}
				return refuse(w, r, c.status, c.code)
			})
			client := connect(t, Config{})
			_, err := client.Store(bucket, "t").Stat(t.Context(), "file")
			must(t, err)
			_, err = client.Store(bucket, "").List(t.Context(), "t")
			must(t, err)
			_, err = client.Destination(bucket, "t").Put(t.Context(), "file", storagetest.Writing(nil))
			must(t, err)
			if got := len(s.seen()); got != c.requests {
				t.Errorf("%d requests, want %d", got, c.requests)
			}
		})
	}
}
