package pipeline

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"hudidoctor/internal/pipeline/save"
	"hudidoctor/internal/testutil/fixture"
)

func TestASourceNeedsNoTable(t *testing.T) {
	options := Options{Settings: map[string]string{"save": "false"}, WriterConfig: map[string]string{"hoodie.table.name": "trips"}}
	result, err := Run(t.Context(), Job{}, Manual(options))
	if err != nil {
		t.Fatal(err)
	}
	r := result.Report().Data()
	if r.Table.Name != "trips" || len(r.Findings) > 0 || len(r.NotChecked) == 0 || result.Plan().Folder != nil {
		t.Errorf("table %q, findings %v, %d not checked, folder %v", r.Table.Name, r.Findings, len(r.NotChecked), result.Plan().Folder)
	}
}

func TestOnlyACommandThatSavesByDefaultSuggestsNoSave(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	table := fixture.Table(t, "unpartitioned_v6")
	given := map[string]string{"output": filepath.Join(table, "inside"), "zip.meta": "false"}
	for _, c := range []struct {
		trigger  Trigger
		suggests bool
	}{{Manual(Options{Settings: given}), true}, {&Audit{Settings: given}, false}} {
		result, err := Run(t.Context(), Path(table), c.trigger)
		if err != nil {
			t.Fatal(err)
		}
		_, err = result.Save(t.Context())
		failure, ok := errors.AsType[*save.Error](err)
		if !ok || strings.Contains(failure.Error(), "--no-save") != c.suggests || strings.Contains(failure.Reason(), "--out") {
			t.Errorf("%T: %v", c.trigger, err)
		}
	}
}
