//go:build integration

package integration

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/google/go-cmp/cmp"

	"hudidoctor/cli"
	"hudidoctor/internal/testutil/fixture"
)

// saveBundle moves the bundle of a table to the given path.
func saveBundle(t *testing.T, table, path string, flags ...string) string {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	out := t.TempDir()
	_, _, err := command(t, append([]string{"report", table, "--out", out}, flags...)...)
	saved, _ := filepath.Glob(filepath.Join(out, "*.zip"))
	if err != nil || len(saved) != 1 {
		t.Fatalf("saved %q: %v", saved, err)
	}
	if err := os.Rename(saved[0], path); err != nil {
		t.Fatal(err)
	}
	return path
}

func runPython(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), fixture.Tool(t, "python"), args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	return string(printed)
}

func TestPyarrowReadsTheListingAsTheDocsSay(t *testing.T) {
	docs, err := os.ReadFile(fixture.Root("docs", "bundle.md"))
	query := regexp.MustCompile("(?s)```python\n(.*?)```").FindSubmatch(docs)
	if query == nil {
		t.Fatalf("the docs have no query: %v", err)
	}
	table, dir := fixture.Table(t, "odd_partitions_v9"), t.TempDir()
	saveBundle(t, table, filepath.Join(dir, "bundle.zip"), "--keep-names")
	printed := runPython(t, dir, "-c", string(query[1])+`
import json
times = files["mtime"].cast("int64").to_pylist()
files.validate(full=True)
print(json.dumps({"Folders": {row["folder"]: row["size_sum"] for row in by_folder.to_pylist()},
                  "Times": dict(zip(files["path"].to_pylist(), times))}))`)

	type listing struct{ Folders, Times map[string]int64 }
	got, want := listing{}, listing{map[string]int64{}, map[string]int64{}}
	if err := json.Unmarshal([]byte(printed[strings.LastIndex(printed, "\n{")+1:]), &got); err != nil {
		t.Fatal(err)
	}
	err = fs.WalkDir(os.DirFS(table), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			want.Folders[filepath.Dir(path)] += info.Size()
			want.Times[path] = info.ModTime().UnixMilli()
		}
		return err
	})
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v (-disk +pyarrow)\n%s", err, diff)
	}
}

func TestHudiReadsTheSameTimelineFromABundle(t *testing.T) {
	names := []string{"private_v6", "private_v9", "compaction_died_v6", "compaction_died_v9", "clustering_pending_v6", "clustering_pending_v9"}
	dir, args := t.TempDir(), []string{fixture.Root("scripts", "oracle", "view.py"), "--history"}
	for _, name := range names {
		table := fixture.Table(t, name)
		args = append(args, table, saveBundle(t, table, filepath.Join(dir, name+"-bundle.zip")))
	}
	// This one has a history manifest that lists no file.
	args = append(args, saveBundle(t, fixture.Table(t, "private_v9"), filepath.Join(dir, "shortened.zip"), "--zip-commits-only"))

	var views map[string]struct {
		Type            string
		TableVersion    int `json:"table_version"`
		Pending, Writes []any
		History         map[string][]any
	}
	if err := json.Unmarshal([]byte(runPython(t, dir, args...)), &views); err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if diff := cmp.Diff(views[name], views[name+"-bundle"]); diff != "" || len(views[name].Writes) == 0 {
			t.Errorf("%s has %d writes (-table +bundle)\n%s", name, len(views[name].Writes), diff)
		}
		for kind, items := range views[name].History {
			if len(items) == 0 && strings.HasPrefix(name, "private") {
				t.Errorf("%s has no %s to compare", name, kind)
			}
		}
	}
	if short := views["shortened"]; !cmp.Equal(short.Writes, views["private_v9"].Writes) || len(short.History["archived_writes"]) > 0 {
		t.Errorf("with --zip-commits-only, Hudi reads %+v", short)
	}
}

// withLargeListing returns the arguments of a report whose bundle takes about 18MB.
func withLargeListing(t *testing.T) []string {
	t.Helper()
	table, random := fixture.Table(t, "cow_v6"), rand.NewChaCha8([32]byte{})
	var rows strings.Builder
	err := fs.WalkDir(os.DirFS(table), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			fmt.Fprintf(&rows, "%s,1000\n", path)
		}
		return err
	})
	name := make([]byte, 3000)
	for range 6000 {
		_, _ = random.Read(name)
		fmt.Fprintf(&rows, "exports/%s,1\n", base64.RawURLEncoding.EncodeToString(name))
	}
	listing := filepath.Join(t.TempDir(), "files.csv")
	if err != nil || os.WriteFile(listing, []byte(rows.String()), 0o644) != nil {
		t.Fatal("cannot write the listing", err)
	}
	return []string{"report", table, "--listing-file", listing, "--keep-names"}
}

// partWatch stands before the server. It notes the parts of an upload, and can fail the second.
type partWatch struct {
	server http.Handler
	fail   func(http.ResponseWriter)

	mu    sync.Mutex
	parts []*url.URL
}

func (p *partWatch) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if part := r.URL.Query().Get("partNumber"); part != "" {
		p.mu.Lock()
		p.parts = append(p.parts, r.URL)
		p.mu.Unlock()
		if part == "2" && p.fail != nil {
			_, _ = io.Copy(io.Discard, r.Body)
			p.fail(w)
			return
		}
	}
	p.server.ServeHTTP(w, r)
}

func TestABundleStreamsToS3(t *testing.T) {
	server := startS3(t)
	server.CreateBucket(t, "lake")
	args := withLargeListing(t)
	endpoint, _ := url.Parse(server.Endpoint)
	save := func(ctx context.Context, folder string, fail func(http.ResponseWriter)) (parts []*url.URL, stderr string, err error) {
		watch := &partWatch{server: httputil.NewSingleHostReverseProxy(endpoint), fail: fail}
		proxy := httptest.NewServer(watch)
		var told strings.Builder
		err = cli.Run(ctx, append(args, "--out", "s3://lake/"+folder, "--s3-endpoint", proxy.URL), io.Discard, &told)
		proxy.Close()
		return watch.parts, told.String(), err
	}
	expectAborted := func(parts []*url.URL) {
		t.Helper()
		if len(parts) != 2 {
			t.Fatalf("%d parts were sent", len(parts))
		}
		key := strings.TrimPrefix(parts[0].Path, "/lake/")
		_, err := server.API.ListParts(t.Context(), &s3.ListPartsInput{
			Bucket: new("lake"), Key: &key, UploadId: new(parts[0].Query().Get("uploadId")),
		})
		if err == nil || !strings.Contains(err.Error(), "NoSuchUpload") {
			t.Errorf("the upload was not aborted: %v", err)
		}
		if _, err := server.API.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: new("lake"), Key: &key}); err == nil {
			t.Error("a part of the bundle was saved")
		}
	}

	parts, stderr, err := save(t.Context(), "whole", nil)
	if err != nil || len(parts) != 3 {
		t.Fatalf("%d parts: %v\n%s", len(parts), err, stderr)
	}
	want, got := normalizedReport(t, args[1], args[2:]...), normalizedReport(t, "s3:/"+parts[0].Path)
	if diff := cmp.Diff(want.DataInfo, got.DataInfo); diff != "" || got.DataInfo.Storage.Other.Files < 6000 {
		t.Errorf("(-table +bundle in S3)\n%s", diff)
	}

	parts, stderr, err = save(t.Context(), "denied", func(w http.ResponseWriter) {
		http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
	})
	expectAborted(parts)
	if err != nil || !strings.Contains(stderr, "The bundle could not be saved") || !strings.Contains(stderr, ".json") {
		t.Errorf("%v\n%s", err, stderr)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	parts, _, err = save(ctx, "interrupted", func(w http.ResponseWriter) {
		interrupt()
		w.WriteHeader(http.StatusForbidden)
	})
	expectAborted(parts)
	if err == nil {
		t.Error("an interrupted report succeeded")
	}
}
