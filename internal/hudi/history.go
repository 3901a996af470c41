package hudi

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/format/parquet"
	"hudidoctor/internal/privacy/safe"
)

// The archived timeline of layout 2 is an LSM tree of Parquet files with one row for each completed instant
// (LSMTimeline). Only the files that the current manifest lists count; the others would count twice.
//
//	_version_                          the number of the current manifest
//	manifest_<number>                  {"files": [{"fileName": ..., "fileLen": ...}]}
//	<oldest>_<newest>_<level>.parquet  by requested time

// HistoryVersionFile names the current manifest. It is absent for a moment during each update.
const HistoryVersionFile = "_version_"

const manifestPrefix = "manifest_"

var (
	errManifest = safe.NewError("the manifest lists a name that is not a history file")
	errHistory  = safe.NewError("the history file lacks the expected columns or rows")
)

// ManifestName returns the name of a manifest.
func ManifestName(number int) string { return manifestPrefix + strconv.Itoa(number) }

// ManifestNumber returns the number in the name of a manifest.
func ManifestNumber(name string) (int, bool) {
	digits, ok := strings.CutPrefix(name, manifestPrefix)
	n, err := strconv.Atoi(digits)
	return n, ok && err == nil
}

// HistoryRange returns the oldest and the newest instant in a history file, from its name.
func HistoryRange(name string) (oldest, newest string, ok bool) {
	stem, ok := strings.CutSuffix(name, ".parquet")
	parts := strings.Split(stem, "_")
	if !ok || len(parts) != 3 || !Digits(parts[0]) || !Digits(parts[1]) || !Digits(parts[2]) {
		return "", "", false
	}
	return parts[0], parts[1], true
}

// ReadManifest returns the names of the history files that a manifest lists.
func ReadManifest(data []byte) ([]string, error) {
	if CheckJSON(data) != nil {
		return nil, errBadJSON
	}
	var names []string
	for _, file := range members(gjson.GetBytes(data, "files")) {
		name := file.Get("fileName").Str
		if _, _, ok := HistoryRange(name); !ok {
			return nil, errManifest
		}
		names = append(names, name)
	}
	return names, nil
}

// HistoryRow is one completed instant (HoodieLSMTimelineInstant). Metadata and Plan are copies of its timeline files.
type HistoryRow struct {
	Time, Completion, Action string
	Metadata, Plan           []byte
	Version                  int
}

// HistoryColumns says how much of each row to read. Each value includes those before it.
type HistoryColumns int

// The values are counts of historyColumns.
const (
	HistoryTimes   HistoryColumns = 2
	HistoryResults HistoryColumns = 4
	HistoryAll     HistoryColumns = 6
)

var historyColumns = [HistoryAll]string{"instantTime", "completionTime", "action", "metadata", "plan", "version"}

// ReadHistory calls each for every row of a history file. The row and its bytes are reused.
func ReadHistory(r io.ReaderAt, size int64, wanted HistoryColumns, each func(*HistoryRow)) error {
	file, err := parquet.Open(r, size)
	if err != nil {
		return err
	}
	readers := make([]*parquet.Reader, wanted)
	for i := range readers {
		c := file.Column(historyColumns[i])
		if c == nil {
			return errHistory
		}
		readers[i] = c.ReadAll(MaxTimelineFile)
	}
	var row HistoryRow
	var values [HistoryAll][]byte
	for rows := int64(0); ; rows++ {
		for i, reader := range readers {
			values[i], _, err = reader.Next(values[i][:0])
			switch {
			case errors.Is(err, io.EOF) && i == 0:
				return nil
			case errors.Is(err, io.EOF), err == nil && rows > size: // rows differ, so each takes at least a byte
				return errHistory
			case err != nil:
				return err
			}
		}
		row = HistoryRow{Time: string(values[0]), Completion: string(values[1]), Action: string(values[2]), Metadata: values[3], Plan: values[4]}
		row.Version, _ = strconv.Atoi(string(values[5]))
		each(&row)
	}
}
