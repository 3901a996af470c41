package bundle

import (
	"io"
	"regexp"
	"strings"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/policy"
)

// fileKind is what a file under .hoodie is by its name. It is copied only if it also lies where Hudi keeps such files.
type fileKind int

const (
	otherFile fileKind = iota
	propertiesFile
	instantFile
	archiveFile
	historyFile
	historyManifest
	historyVersion
	schemaFile
	indexDefinitions
	heartbeatFile
)

// schemaName matches a completed schema commit, which in timeline layout 2 has its completion time too.
var schemaName = regexp.MustCompile(`^\d+(_\d+)?\.schemacommit$`)

func kindOf(folder, name string) fileKind {
	_, instant := hudi.ParseInstantName(name)
	if instant {
		return instantFile
	}
	_, archive := hudi.ArchiveNumber(name)
	_, _, history := hudi.HistoryRange(name)
	_, manifest := hudi.ManifestNumber(name)
	folder = strings.TrimSuffix(folder, "/")
	switch {
	case name == hudi.PropertiesFile, name == hudi.BackupFile:
		return propertiesFile
	case archive:
		return archiveFile
	case history:
		return historyFile
	case manifest:
		return historyManifest
	case name == hudi.HistoryVersionFile:
		return historyVersion
	case folder == hudi.MetaFolder+"/.schema" && schemaName.MatchString(name):
		return schemaFile
	case folder == hudi.MetaFolder+"/.index_defs" && name == "index.json":
		return indexDefinitions
	case folder == hudi.MetaFolder+"/.heartbeat" && hudi.Digits(name):
		return heartbeatFile
	}
	return otherFile
}

func (k fileKind) archive() bool { return k == archiveFile || k == historyFile }

// mask writes what a bundle may hold of a file, which for the kinds that it does not name is nothing.
func (k fileKind) mask(m *policy.Bundler, w io.Writer, path string, data []byte) error {
	switch k {
	case propertiesFile:
		return m.Properties(w, data)
	case instantFile:
		return m.Instant(w, path, data)
	case archiveFile:
		return m.Archive(w, path, data)
	case historyFile:
		return m.History(w, path, data)
	case schemaFile:
		return m.Schemas(w, data)
	case indexDefinitions:
		return m.Indexes(w, data)
	}
	return nil
}

// folderRule returns the rule for those of a folder's files that are not copied.
func folderRule(folder string) Rule {
	inside, ok := strings.CutPrefix(folder+"/", hudi.MetaFolder+"/")
	switch below, metadata := strings.CutPrefix(inside, "metadata/"); {
	case !ok:
		return ruleData
	case metadata && !strings.HasPrefix(below, hudi.MetaFolder+"/"):
		return ruleIndexes
	case strings.HasPrefix(strings.TrimPrefix(below, hudi.MetaFolder+"/"), ".temp/"):
		return ruleMarkers
	}
	return ruleOther
}
