package collectors

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/format/reportname"
	"hudidoctor/internal/storage"
	"hudidoctor/reporter/report"
)

const (
	reportHeadBytes = 1024     // they cover a report's fields up to generated_at
	maxReportBytes  = 64 << 20 // a thousand stages take about 2MB
	maxReportsTried = 100
)

// PluginReports returns the text of the plugin's newest report in a report folder, and of its newest on a failure,
// among those made by asOf. Either may be nil. A folder that the plugin never saved in costs one request.
func PluginReports(ctx context.Context, folder storage.Store, asOf time.Time) (newest, failed []byte) {
	if _, err := folder.Stat(ctx, reportname.PluginMarker); err != nil {
		return nil, nil
	}
	listed, _ := folder.List(ctx, "")
	files := slices.DeleteFunc(listed.Files, func(f storage.File) bool { return !strings.HasSuffix(f.Name, ".json") })
	slices.SortFunc(files, func(a, b storage.File) int { return b.ModTime.Compare(a.ModTime) })
	for _, f := range files[:min(len(files), maxReportsTried)] {
		onFailure := strings.HasSuffix(f.Name, reportname.FailedSuffix+".json")
		if newest != nil && (!onFailure || failed != nil) || !isPluginReport(ctx, folder, f.Name, asOf) {
			continue
		}
		text, err := storage.ReadFile(ctx, folder, f.Name, maxReportBytes)
		if err != nil || !gjson.ValidBytes(text) || onFailure && endedNoWrite(text) {
			continue
		}
		if newest == nil {
			newest = text
		}
		if onFailure {
			failed = text
		}
	}
	return newest, failed
}

// endedNoWrite is true of a report on a failed read or statement. Its options are not the writer's, and nothing would show that
// its failure is over.
func endedNoWrite(report []byte) bool {
	failures := gjson.GetBytes(report, "engine_info.failures")
	return failures.Get("#(ended==true)").Exists() && !failures.Get("#(ended_write==true)").Exists()
}

func isPluginReport(ctx context.Context, folder storage.Store, name string, asOf time.Time) bool {
	head := make([]byte, reportHeadBytes)
	n, err := folder.ReadAt(ctx, name, head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return false
	}
	fields := gjson.GetManyBytes(head[:n], "trigger", "generated_at")
	trigger := report.Trigger(fields[0].Str)
	return (trigger == report.TriggerCommit || trigger == report.TriggerFailure) && !fields[1].Time().After(asOf)
}
