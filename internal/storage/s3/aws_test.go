package s3

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/objectstore"
	"hudidoctor/internal/storage/storagetest"
)

// These tests are of the hosts that the SDK chooses when no store is named. A function takes the place of the network.

type network func(*http.Request) (*http.Response, error)

func (n network) Do(r *http.Request) (*http.Response, error) { return n(r) }

func connectOffline(t *testing.T, cfg Config, answer func(http.ResponseWriter, *http.Request) error) *Client {
	storagetest.IsolateAWS(t, "")
	c := connect(t, cfg)
	var mu sync.Mutex
	c.api.Options().HTTPClient.(*objectstore.Transport).Next = network(func(r *http.Request) (*http.Response, error) {
		mu.Lock()
		defer mu.Unlock()
		if r.Body == nil {
			r.Body = http.NoBody
		}
		w := httptest.NewRecorder()
		if err := answer(w, r); err != nil {
			return nil, err
		}
		return w.Result(), nil
	})
	return c
}

func TestAPublicEndpointDoesNotPinTheRegion(t *testing.T) {
	const home = bucket + ".s3.eu-west-1.amazonaws.com"
	for cfg, first := range map[Config]string{
		{}: "us-east-1", {Endpoint: "s3.amazonaws.com"}: "us-east-1", {Endpoint: "https://S3.us-west-2.amazonaws.com/"}: "us-west-2",
		{Endpoint: "s3-us-west-2.amazonaws.com", Region: "ap-south-1"}: "ap-south-1",
	} {
		var hosts []string
		client := connectOffline(t, cfg, func(w http.ResponseWriter, r *http.Request) error {
			hosts = append(hosts, r.URL.Host)
			if r.URL.Host != home {
				w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
				w.WriteHeader(http.StatusMovedPermanently)
			}
			return nil
		})
		_, err := client.Store(bucket, "t").Stat(t.Context(), "file")
		if want := []string{bucket + ".s3." + first + ".amazonaws.com", home}; err != nil || !slices.Equal(hosts, want) {
			t.Errorf("%+v went to %q: %v", cfg, hosts, err)
		}
	}
}

func TestADirectoryBucket(t *testing.T) {
	allowed := true
	answer := func(w http.ResponseWriter, r *http.Request) error {
		switch {
		case !strings.HasSuffix(r.URL.Host, ".s3express-euw1-az1.eu-west-1.amazonaws.com"):
			return &net.DNSError{IsNotFound: true}
		case !r.URL.Query().Has("session") && r.Header.Get("X-Amz-S3session-Token") == "token":
			fmt.Fprint(w, listingOf("t/z/file", "t/a/file"))
		case allowed:
			fmt.Fprint(w, "<CreateSessionResult><Credentials><SessionToken>token</SessionToken><SecretAccessKey>secret</SecretAccessKey>"+
				"<AccessKeyId>id</AccessKeyId><Expiration>2200-01-01T00:00:00Z</Expiration></Credentials></CreateSessionResult>")
		default:
			refuse(w, r, http.StatusForbidden, "AccessDenied")
		}
		return nil
	}
	open := func(region string) *objectstore.Store {
		return connectOffline(t, Config{Region: region, Concurrency: 1}, answer).Store(bucket+"--euw1-az1--x-s3", "t")
	}
	if got := storagetest.Sizes(t, open("eu-west-1"), ""); len(got) != 2 {
		t.Errorf("listed %v", got)
	}
	_, err := open("").List(t.Context(), "")
	wantReason(t, err, nil, "region with --s3-region")
	allowed = false
	_, err = open("eu-west-1").List(t.Context(), "")
	wantReason(t, err, storage.ErrDenied, "s3express:CreateSession")
}

func listingOf(keys ...string) string {
	text := "<ListBucketResult><IsTruncated>false</IsTruncated>"
	for _, key := range keys {
		text += "<Contents><Key>" + key + "</Key><Size>1</Size><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
	}
	return text + "</ListBucketResult>"
}
