package cli_test

import (
	"bytes"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/tidwall/gjson"

	"hudidoctor/internal/storage/storagetest"
	"hudidoctor/internal/testutil/fixture"
)

// dyingStore serves a table under each of the names in bucket lake. From the first request for which dies is true it
// answers no more, so a command that waited for it would never end.
func dyingStore(t *testing.T, dies func(*http.Request) bool, names ...string) {
	t.Helper()
	objects, table := s3mem.New(), os.DirFS(fixture.Table(t, "mor_v9"))
	if err := objects.CreateBucket("lake"); err != nil {
		t.Fatal(err)
	}
	err := fs.WalkDir(table, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(table, path)
		for i := 0; i < len(names) && err == nil; i++ {
			_, err = objects.PutObject("lake", names[i]+"/"+path, map[string]string{}, bytes.NewReader(data), int64(len(data)), nil)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	var dead atomic.Bool
	store := gofakes3.New(objects).Server()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !dead.Load() && !dies(r) {
			store.ServeHTTP(w, r)
			return
		}
		dead.Store(true)
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Start()
	t.Cleanup(server.Close)
	storagetest.IsolateAWS(t, server.URL)
	t.Chdir(t.TempDir())
}

func atAnInstant(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, ".deltacommit") }

func TestTimeoutPrintsAndSavesWhatADyingStoreGave(t *testing.T) {
	dyingStore(t, atAnInstant, "t")
	o := succeed(t, "report", "s3://lake/t", "--timeout", "1s", "--format", "json")
	r := parseReport(t, o.stdout)
	if r.Complete || r.Status == "healthy" || len(r.MetaInfo.Actions) == 0 {
		t.Errorf("complete: %v, status: %s, actions: %d", r.Complete, r.Status, len(r.MetaInfo.Actions))
	}
	contains(t, "stderr", o.stderr, "the report goes to the current folder")
	if saved := visibleFiles("."); len(saved) != 3 {
		t.Errorf("the current folder has %q", saved)
	}
}

func TestTimeoutBoundsSaving(t *testing.T) {
	dyingStore(t, func(r *http.Request) bool { return r.Method == http.MethodPut }, "t")
	o := run(t, "report", fixture.Table(t, "mor_v9"), "--out", "s3://lake/reports", "--timeout", "500ms", "--format", "json")
	parseReport(t, o.stdout)
	if o.code != 1 {
		t.Errorf("exit %d", o.code)
	}
	contains(t, "the error", o.err, "cannot save the report")
}

func TestTimeoutBoundsOpeningABundle(t *testing.T) {
	dyingStore(t, func(*http.Request) bool { return true })
	contains(t, "the error", run(t, "timeline", "s3://lake/bundle.zip", "--timeout", "1ms").err, "the timeout ran out")
}

func TestTimeoutBoundsAnAuditsSearch(t *testing.T) {
	dyingStore(t, func(*http.Request) bool { return true })
	o := run(t, "audit", "s3://lake", "--timeout", "1ms", "--history", "none", "--format", "json")
	contains(t, "the error", o.err, "cannot look for tables here")
}

// Each table has the timeout, but only the first waits for it.
func TestAuditGivesUpADeadStore(t *testing.T) {
	dyingStore(t, atAnInstant, "a", "b", "c")
	o := run(t, "audit", "s3://lake", "--timeout", "1500ms", "--parallel", "1", "--history", "none", "--format", "json")
	contains(t, "the last table's error", gjson.Get(o.stdout, `tables.#(path=="s3://lake/c").error`).Str, "stopped answering")
	contains(t, "the first table's status", gjson.Get(o.stdout, `tables.#(path=="s3://lake/a").status`).Str, "incomplete")
}

func TestPluginFallsBackOnTheWritersDiskWhenTheStoreHangs(t *testing.T) {
	dyingStore(t, atAnInstant, "t")
	said, local := jarRequest{table: "s3://lake/t", settings: map[string]string{"timeout": "1s"}}.send(t)
	contains(t, "the writer's log", said, "time ran out", "goes to the writer's disk")
	if saved := visibleFiles(local); len(saved) != 2 {
		t.Errorf("the writer's disk has %q", saved)
	}
}
