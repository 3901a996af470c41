package save

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/storage"
	"hudidoctor/reporter/report"
)

// headBytes covers the fields that open a JSON report, up to the table's path.
const headBytes = 8 << 10

// companions are the files that may be saved beside <name>.json.
var companions = []string{".html", "_logs.zip", ".zip"}

// savedReport is a JSON file that this program wrote under the name that it has now.
type savedReport struct {
	name, table string
	trigger     report.Trigger
	generated   time.Time
}

// readHead returns the zero value for a file that is not such a report. A file counts only if it starts as a report does
// and holds its own name, so a report that someone copied or renamed does not.
func readHead(ctx context.Context, store storage.Store, name string) (savedReport, error) {
	head := make([]byte, headBytes)
	n, err := store.ReadAt(ctx, name+".json", head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return savedReport{}, err
	}
	fields := gjson.GetManyBytes(head[:n], "report_version", "name", "table.base_path", "trigger", "generated_at")
	if fields[0].Int() < 1 || fields[1].Str != name {
		return savedReport{}, nil
	}
	return savedReport{name, fields[2].Str, report.Trigger(fields[3].Str), fields[4].Time()}, nil
}
