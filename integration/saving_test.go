//go:build integration

package integration

import (
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/storagetest"
	"hudidoctor/internal/testutil/fixture"
)

func TestProcessesThatSaveAtOnceKeepEveryReport(t *testing.T) {
	binary, server := doctorBinary(t), startS3(t)
	server.CreateBucket(t, "lake")
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	local := fixture.Table(t, "mor_v9")
	remote := server.Upload(t, local, "lake", "db/t")
	// With an application, all of them want the same name, whatever the second.
	events := fixture.Unzip(t, fixture.Root("testdata", "spark", "lz4.zip")) + "/eventlog"
	for _, table := range []string{local, remote} {
		const processes = 8
		var running errgroup.Group
		for range processes {
			running.Go(exec.CommandContext(t.Context(), binary, "report", table, "--event-log", events).Run)
		}
		if err := running.Wait(); err != nil {
			t.Fatal(err)
		}
		var saved []string
		for name := range storagetest.Sizes(t, openLocation(t, storage.Options{}, table+"/.hoodie/report").Store(), "") {
			if !strings.HasPrefix(name, ".") {
				saved = append(saved, name)
			}
		}
		if len(saved) != 3*processes {
			t.Errorf("%s has %q", table, saved)
		}
	}

	before := len(storagetest.Sizes(t, openLocation(t, storage.Options{}, remote).Store(), ""))
	if _, _, err := command(t, "report", remote+"/.hoodie/metadata"); err != nil {
		t.Error(err)
	}
	_, _, err := command(t, "report", local, "--out", remote+"/new/folder")
	if err == nil || !strings.Contains(err.Error(), "inside the table") {
		t.Errorf("--out in another table gives %v", err)
	}
	if after := len(storagetest.Sizes(t, openLocation(t, storage.Options{}, remote).Store(), "")); after != before {
		t.Errorf("the table has %d files, from %d", after, before)
	}
}
