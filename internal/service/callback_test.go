package service

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/testutil/fixture"
)

const testKey = "CNRYkey7d41"

var callbackLines = []string{"trigger.callback=true", keyCallbackKey + "=" + testKey}

func message(path string) string {
	quoted, _ := json.Marshal(path)
	return `{"commitTime":"20000101000000000","tableName":"t","basePath":` + string(quoted) + `,"hoodieWriteStat":[]}`
}

func (p *process) commit(path string) error {
	return p.Callback(testKey, strings.NewReader(message(path)))
}

func TestABurstBecomesOneRunPerTable(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.table("sales/refunds")
		r.table("quiet")
		r.job("lake", append(callbackLines, "trigger.min.interval=1m")...)
		p := r.start()
		for range 50 {
			must(t, errors.Join(p.commit(r.path("lake/orders")), p.commit("file://"+filepath.ToSlash(r.path("lake/sales/refunds"))+"/")))
			time.Sleep(40 * time.Millisecond)
		}
		time.Sleep(10 * time.Second)
		r.expect("lake", "00:00:05 callback orders refunds")

		t.Log("each table has its own interval, and a run on some tables deletes no other")
		must(t, errors.Join(p.commit(r.path("lake/orders")), p.commit(r.path("lake/quiet"))))
		time.Sleep(time.Minute)
		r.expect("lake", "00:00:05 callback orders refunds", "00:00:15 callback quiet", "00:01:05 callback orders")
		same(t, "the catalog", p.tables(), []string{"orders", "quiet", "refunds"})
		if text := fmt.Sprint(r.history("lake"), p.Jobs()); strings.Contains(text, testKey) || p.logged(testKey) > 0 {
			t.Errorf("the key is shown: %s", text)
		}
	})
}

func TestCommitsThatNeverPauseStillStartARun(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("lake", callbackLines...)
		p := r.start()
		for range 35 {
			must(t, p.commit(r.path("lake/orders")))
			time.Sleep(time.Second)
		}
		r.expect("lake", "00:00:31 callback orders")

		t.Log("a run on all tables answers those that wait")
		must(t, p.Start(t.Context(), "lake"))
		time.Sleep(time.Second)
		r.expect("lake", "00:00:31 callback orders", "00:00:35 callback,manual")
	})
}

func TestACallbackIsStoredBeforeItIsAnswered(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("lake", callbackLines...)
		must(t, r.start().commit(r.path("lake/orders")))
		queue, err := r.store.Queue(t.Context())
		must(t, err)
		same(t, "the queue", queue, []history.Trigger{{ID: 1, Job: "lake", Kind: history.ByCallback, Table: r.path("lake/orders")}})
	})
}

func TestACallbackOutlivesAnOutageAndAStop(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("lake", callbackLines...)
		p, began := r.start(), time.Now()
		r.exec(`ALTER TABLE doctor_queue RENAME TO gone`)
		must(t, errors.Join(p.commit(r.path("lake/orders")), p.commit(r.path("lake/orders"))))
		if waited := time.Since(began); waited > 2*maxWriterWait {
			t.Errorf("the writer waited %v for a history that is away", waited)
		}
		r.exec(`ALTER TABLE gone RENAME TO doctor_queue`)
		p.stop()
		r.start()
		time.Sleep(5 * time.Second)
		r.expect("lake", "00:00:03 callback orders")
	})
}

func TestCallbacksThatAreRefused(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("lake", append(callbackLines, "audit.exclude=staging", "audit.tables=s3://bucket/named")...)
		r.write("jobs/other.job", "job.name=other", "audit.roots=${lake}2", "trigger.callback=true", keyCallbackKey+"=another")
		r.write("jobs/deaf.job", "job.name=deaf", "audit.roots=${lake}3", "job.schedule=@yearly", keyCallbackKey+"="+testKey)
		folder, err := OpenFolder(r.path("jobs"))
		must(t, err)
		log := &recorder{}
		s, lake := New(Options{Folder: folder, Log: slog.New(log)}), r.path("lake")
		for _, key := range []string{"", defaultCallbackKey, testKey + "x"} {
			if err := s.Callback(key, iotest.ErrReader(io.ErrClosedPipe)); !errors.Is(err, ErrBadKey) {
				t.Errorf("the key %q gives %v", key, err)
			}
		}
		for want, bodies := range map[error][]string{
			ErrNoTable: {
				message(lake + "2/orders"), message(lake + "3/orders"), message(lake + "/../jobs"), message(r.dir), message(lake + "/staging/orders"),
				message(lake + "/orders/.hoodie/metadata"), message("s3://bucket/named/below"), message("s3://bucket/named/../other"),
				message("hdfs://nn" + lake),
			},
			ErrBadCallback: {
				"", "[]", "{}", `{"basePath":7}`, `{"x":{"basePath":"/a"}}`, `{"basePath":"/cut`, message(""),
				message("lake/orders"), message("./a:/b"),
				message(lake + "/a\x00"), message("file://" + filepath.ToSlash(lake) + "/a%00"), message(lake + strings.Repeat("/a", maxPathBytes)),
			},
		} {
			for _, body := range bodies {
				if err := s.Callback(testKey, strings.NewReader(body)); !errors.Is(err, want) {
					t.Errorf("%.200s gives %v, want %v", body, err, want)
				}
			}
		}
		same(t, "the complaints", log.logged("callback refused"), 3)

		endless := io.MultiReader(strings.NewReader(`{"basePath":"s3a://bucket/named/","hoodieWriteStat":[`), iotest.ErrReader(io.ErrClosedPipe))
		must(t, s.Callback(testKey, endless))
		if heard, _ := s.inbox.takeAll(); len(heard) != 1 || heard[0] != (jobTable{"lake", "s3://bucket/named"}) {
			t.Errorf("heard of %v", heard)
		}
	})
}

func TestACallbackReadsOnlyWhatASearchWouldFind(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.table("orders/nested")
		r.table("../private/salaries")
		r.table("../mounted/linked")
		r.table("aliased")
		r.write("lake/plain/file")
		for link, target := range map[string]string{"lake/up": ".", "lake/mount": "mounted", "lake/alias": "lake/aliased", "front": "lake"} {
			if err := os.Symlink(r.path(target), r.path(link)); err != nil {
				t.Skip("this account cannot make links")
			}
		}
		r.write("jobs/lake.job", append(callbackLines, "job.name=lake", "audit.roots=../front")...)
		p := r.start()
		for _, path := range []string{"orders/nested", "up/private/salaries", "plain", "absent", "mount/linked", "alias"} {
			must(t, p.commit(r.path("lake/"+path)))
		}
		time.Sleep(5 * time.Second)
		r.expect("lake", "00:00:03 callback aliased linked")

		must(t, p.Start(t.Context(), "lake"))
		time.Sleep(time.Second)
		paths := map[string]int{}
		for _, run := range r.history("lake") {
			for _, task := range run.Tasks {
				paths[task.Properties[execution.PropertyPath]]++
			}
		}
		same(t, "the paths of both runs", paths, map[string]int{
			r.path("front/aliased"): 2, r.path("front/mount/linked"): 2, r.path("front/orders"): 1,
		})
	})
}

func TestCapturedCallbacks(t *testing.T) {
	folder, ok := fixture.Corpus("jobs")
	if !ok {
		t.Skip("the corpus is not there")
	}
	archives, _ := filepath.Glob(filepath.Join(folder, "*.zip"))
	read := 0
	for _, archive := range archives {
		files, err := zip.OpenReader(archive)
		must(t, err)
		for _, file := range files.File {
			if !strings.HasSuffix(file.Name, ".body.json") {
				continue
			}
			body, err := fs.ReadFile(files, file.Name)
			var want struct{ BasePath string }
			must(t, errors.Join(err, json.Unmarshal(body, &want)))
			if got, err := basePath(bytes.NewReader(body)); err != nil || got.String() != want.BasePath {
				t.Errorf("%s: %s, %v", file.Name, got, err)
			}
			read++
		}
		must(t, files.Close())
	}
	if read == 0 {
		t.Error("the corpus has no callback")
	}
}

// FuzzCallback checks that whatever is accepted lies under the job's root.
func FuzzCallback(f *testing.F) {
	for _, path := range []string{
		"s3://lake/sales/orders", "s3a://id:se/cret@lake/sales/a/../b", "s3://lake/sales/../hr", "file:///lake/%2e%2e", "/lake",
	} {
		f.Add(message(path))
	}
	dir := f.TempDir()
	text := strings.Join(append(callbackLines, "job.name=sales", "audit.roots=s3://lake/sales"), "\n")
	if err := os.WriteFile(filepath.Join(dir, "sales.job"), []byte(text), 0o600); err != nil {
		f.Fatal(err)
	}
	folder, err := OpenFolder(dir)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, body string) {
		_, heard, err := New(Options{Folder: folder}).accept(testKey, strings.NewReader(body))
		if (err == nil) != (len(heard) == 1) {
			t.Fatalf("the answer is %v, and %v is queued", err, heard)
		}
		for _, h := range heard {
			if !strings.HasPrefix(h.table+"/", "s3://lake/sales/") || strings.Contains(h.table+"/", "/../") {
				t.Errorf("%s is queued", h.table)
			}
		}
	})
}
