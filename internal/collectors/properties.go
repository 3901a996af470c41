package collectors

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

const (
	propertiesPath = hudi.MetaFolder + "/" + hudi.PropertiesFile
	backupPath     = hudi.MetaFolder + "/" + hudi.BackupFile

	maxPropertiesBytes = 64 << 20
)

var (
	errSyntax   = safe.NewError("does not parse") // for a properties file that Java would refuse
	errVanished = safe.NewError("the file is listed, but was gone each time it was read")
)

func readConfig(ctx context.Context, store storage.Store, path string) (hudi.TableConfig, error) {
	data, err := storage.ReadFile(ctx, store, path, maxPropertiesBytes)
	if err != nil {
		return nil, err
	}
	return parseConfig(data)
}

// Hudi opens hoodie.properties with the time in UTC, as "#Updated at 2026-11-21T15:00:33.537Z".
var savedComment = regexp.MustCompile(`(?m)^#.*?(\d{4}-\d\d-\d\dT[\d:.]+Z)`)

// savedAt returns that time, or the zero time.
func savedAt(text []byte) (saved time.Time) {
	if match := savedComment.FindSubmatch(text); match != nil {
		saved, _ = time.Parse(time.RFC3339, string(match[1]))
	}
	return saved
}

// maxSaveSkew is how far the file's time may be from that one, for clocks that differ.
const maxSaveSkew = 10 * time.Minute

func parseConfig(data []byte) (hudi.TableConfig, error) {
	file, err := properties.ParseStored(data)
	if err != nil {
		return nil, errSyntax
	}
	return file.Map(), nil
}

// resolveConfig judges hoodie.properties, and carries on from the backup or from inference where it is of no use.
// text and err are from reading it.
func (s *snapshot) resolveConfig(
	ctx context.Context, store storage.Store, text []byte, err error, meta storage.Folder, older, newer []hudi.Instant,
) error {
	var file storage.File
	at := slices.IndexFunc(meta.Files, func(f storage.File) bool { return f.Name == hudi.PropertiesFile })
	listed := at >= 0
	if listed {
		file = meta.Files[at]
	}
	if saved := savedAt(text); !saved.IsZero() && file.ModTime.Sub(saved).Abs() <= maxSaveSkew {
		s.properties.Saved = file.ModTime
	}
	short := err == nil && int64(len(text)) < file.Size
	if err == nil {
		s.config, err = parseConfig(text)
	}
	switch {
	case short && (err != nil || s.config.Fault() != ""):
		s.unread, s.unsettled, s.properties.Inferred = errShort, true, true
	case err == nil:
		s.properties.Fault = s.config.Fault()
	case errors.Is(err, storage.ErrNotFound) && listed: // it is being rewritten
		s.unread, s.unsettled = errVanished, true
	case errors.Is(err, storage.ErrNotFound):
		s.properties.Fault = "is missing"
	case errors.Is(err, errSyntax):
		s.properties.Fault = safe.ErrorText(err)
	case errors.Is(err, storage.ErrWithheld):
		s.unread = err
	default:
		return err
	}
	for _, f := range meta.Files {
		backup := f.Name == hudi.BackupFile
		s.properties.Backup = s.properties.Backup || backup
		suspect := backup || f.Name == hudi.PropertiesFile && s.properties.Fault != ""
		s.unsettled = s.unsettled || suspect && time.Since(f.ModTime).Abs() < updateWindow
	}
	if s.properties.Fault == "" && s.unread == nil {
		return nil
	}
	if s.properties.Backup {
		if backup, err := readConfig(ctx, store, backupPath); err == nil && backup.Fault() == "" {
			s.config, s.properties.FromBackup = backup, true
			return nil
		}
	}
	if !listed && len(older)+len(newer) == 0 {
		return facts.ErrNoTable
	}
	s.inferConfig(ctx, store, older, newer)
	return nil
}

// inferConfig fills in what a damaged config lacks. The metadata table's own config repeats the name and the version.
func (s *snapshot) inferConfig(ctx context.Context, store storage.Store, older, newer []hudi.Instant) {
	guess, instants := hudi.TableConfig{"hoodie.table.version": "6", "hoodie.timeline.layout.version": "1"}, older
	if len(newer) > 0 {
		guess, instants = hudi.TableConfig{"hoodie.table.version": "8", "hoodie.timeline.layout.version": "2"}, newer
	}
	guess["hoodie.table.type"] = hudi.CopyOnWrite
	if slices.ContainsFunc(instants, func(i hudi.Instant) bool { return i.Action == hudi.ActionDeltaCommit }) {
		guess["hoodie.table.type"] = hudi.MergeOnRead
	}
	if own, err := readConfig(ctx, store, hudi.MetadataTable+"/"+propertiesPath); err == nil && own.Fault() == "" {
		guess["hoodie.table.name"] = strings.TrimSuffix(own.Name(), "_metadata")
		guess["hoodie.table.version"] = strconv.Itoa(own.Version())
	}
	if s.config == nil {
		s.config = hudi.TableConfig{}
	}
	if version := "hoodie.table.version"; !hudi.Digits(strings.TrimSpace(s.config[version])) {
		delete(s.config, version)
	}
	for key, value := range guess {
		if _, known := s.config[key]; !known {
			s.config[key], s.properties.Inferred = value, true
		}
	}
}
