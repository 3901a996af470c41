package collectors

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"hudidoctor/internal/storage/disk"
)

func TestAFolderWithoutPluginReportsCostsOneRequest(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.json"), []byte(`{"trigger": "cli"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	folder := disk.NewStore(dir)
	newest, failed := PluginReports(t.Context(), folder, time.Now())
	var requests int64
	for _, n := range folder.Requests() {
		requests += n
	}
	if newest != nil || failed != nil || requests != 1 {
		t.Errorf("found %s and %s in %d requests", newest, failed, requests)
	}
}
