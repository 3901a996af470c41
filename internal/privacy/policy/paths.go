package policy

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/hudi"
)

// The names that Hudi itself gives to folders and files. Any other may be a user's.
var (
	metaFolders = []string{
		hudi.MetaFolder, "timeline", "history", "archived", "metadata", "report", ".temp", ".heartbeat", ".aux", ".bootstrap",
		".partitions", ".fileids", ".locks", ".schema", ".index_defs", ".bucket_index", "consistent_hashing_metadata",
		"partition_bucket_index_meta", "configs", ".rollback_backup", ".sample_writes", "ckp_meta", "manifest",
		"absolute-path-manifest",
	}
	// Flink puts the job's own client id after these.
	flinkNames   = []string{"ckp_meta", "view_storage_conf"}
	plainIndexes = []string{"files", "column_stats", "partition_stats", "bloom_filters", "record_index"}
	namedIndexes = []string{"secondary_index_", "expr_index_", "func_index_"}
	plainFiles   = []string{"_SUCCESS", hudi.PropertiesFile, hudi.BackupFile}
	metaFiles    = regexp.MustCompile(`^(hoodie\.properties\.updated|lock|table_lock\.json|index\.json|` +
		`_version_|manifest_\d+|mergeArchivePlan|MARKERS(\d+|\.type)|view_storage_conf(\.properties)?|` +
		`\d{14,20}(_\d{14,20})?\.schemacommit(\.requested|\.inflight)?|\.commits_\.archive\.\d+(_[\d-]+)?)$`)
	indexFileID = regexp.MustCompile(`^(files|col-stats|partition-stats|bloom-filters|record-index)-\d{4}(-\d{1,2})?$`)
	markerType  = regexp.MustCompile(`\.marker\.(CREATE|MERGE|APPEND)$`)
	extension   = regexp.MustCompile(`\.(parquet|orc|hfile|lance|avro|json|csv|zip|html|crc)$`)
)

// path masks a file's path inside the table, so that it still parses as it did.
func (m *masker) path(path string) string {
	if m.names == nil || path == "" || path == hudi.MetaFolder || path == hudi.MetadataTable {
		return path
	}
	cut := strings.LastIndexByte(path, '/')
	if cut < 0 {
		return m.fileName("", path)
	}
	return m.folder(path[:cut]) + "/" + m.fileName(path[:cut], path[cut+1:])
}

func inMetaFolder(path string) bool {
	return path == hudi.MetaFolder || strings.HasPrefix(path, hudi.MetaFolder+"/")
}

// folder masks a folder's path inside the table.
func (m *masker) folder(path string) string {
	if m.names == nil || !inMetaFolder(path) {
		return m.partition(path)
	}
	levels := strings.Split(path, "/")
	out, metadata := slices.Clone(levels), len(levels) > 1 && levels[1] == "metadata"
	for i := 1; i < len(levels); i++ {
		level, parent := levels[i], levels[i-1]
		marked := i >= 2 && levels[i-2] == ".temp"
		switch {
		case metadata && (marked || i == 2 && level != hudi.MetaFolder):
			out[i] = m.index(level)
		case marked, parent == "consistent_hashing_metadata", parent == ".sample_writes": // copies of the partition folders
			return strings.Join(out[:i], "/") + "/" + m.partition(strings.Join(levels[i:], "/"))
		case slices.Contains(metaFolders, level), parent == ".temp" && hudi.Digits(level):
		default:
			out[i] = flinkPrefix(level) + m.standIn("folder", level)
		}
	}
	return strings.Join(out, "/")
}

func flinkPrefix(name string) string {
	for _, prefix := range flinkNames {
		if strings.HasPrefix(name, prefix) {
			return prefix + "_"
		}
	}
	return ""
}

// index masks the name of a partition of the metadata table.
func (m *masker) index(name string) string {
	if slices.Contains(plainIndexes, name) {
		return name
	}
	for _, prefix := range namedIndexes {
		if own, ok := strings.CutPrefix(name, prefix); ok {
			return prefix + m.standIn("index", own)
		}
	}
	return m.standIn("index", name)
}

// fileName masks the name of a file in the given folder of the table, which is not masked.
func (m *masker) fileName(folder, name string) string {
	if m.names == nil || name == "" || hudi.IsPartitionMarker(name) || inMetaFolder(folder) && ownMetaFile(folder, name) {
		return name
	}
	if f, ok := hudi.ParseDataFile(name); ok {
		return m.dataFileName(name, f)
	}
	if inner, ok := strings.CutSuffix(name, ".crc"); ok && len(inner) > 1 && inner[0] == '.' {
		return "." + m.fileName(folder, inner[1:]) + ".crc"
	}
	if suffix := markerType.FindString(name); suffix != "" {
		return m.fileName(folder, strings.TrimSuffix(name, suffix)) + suffix
	}
	if slices.Contains(plainFiles, name) || inMetaFolder(folder) && metaFiles.MatchString(name) {
		return name
	}
	return flinkPrefix(name) + m.standIn("file", name) + extension.FindString(name)
}

// ownMetaFile reports whether a name under .hoodie is made of instants.
func ownMetaFile(folder, name string) bool {
	if _, instant := hudi.ParseInstantName(name); instant {
		return true
	}
	_, _, history := hudi.HistoryRange(name)
	return history || hudi.Digits(name) && strings.HasSuffix(folder, "/.heartbeat")
}

// reservedInstant starts the instants of a bootstrap and of the metadata table's first commits.
const reservedInstant = "00000000000"

// dataFileName keeps a write token only beside an id of Hudi's, and an instant only there or if it is a time, since a
// foreign file can look like a data file, as export_123-45-6789_5550123.parquet does.
func (m *masker) dataFileName(name string, f hudi.DataFile) string {
	id := m.fileID(f.FileID)
	if hudi.IsExternal(name) {
		return id + "_" + f.Instant + "_hudiext"
	}
	ownToken := f.Token == "" && name[0] == '.' || strings.Count(f.Token, "-") == 2 && numbers(f.Token, 19)
	if id == f.FileID && ownToken {
		return name
	}
	dot := name[:len(name)-len(strings.TrimPrefix(name, "."))]
	rest := name[len(dot)+len(f.FileID):]
	sum := m.names.Sum("token", f.Token)
	token := fmt.Sprintf("_%d-%d-0", binary.BigEndian.Uint16(sum), binary.BigEndian.Uint16(sum[2:]))
	if dot == "" {
		return id + token + "_" + m.foreignInstant(f.Instant) + rest[len("__")+len(f.Token)+len(f.Instant):]
	}
	rest = rest[len("_")+len(f.Instant):]
	if f.Token != "" {
		rest = strings.Replace(rest, "_"+f.Token, token, 1)
	}
	return dot + id + "_" + m.foreignInstant(f.Instant) + rest
}

// instant masks what stands where an instant should, as the name of a file does.
func (m *masker) instant(text string) string {
	switch {
	case m.names == nil, text == "", text == "null", strings.HasPrefix(text, reservedInstant) && numbers(text, 26):
		return text
	case hudi.Digits(text):
		return m.foreignInstant(text)
	}
	return m.undeclared(text)
}

// foreignInstant hides a number that stands where an instant should. It still sorts before or after the table's own.
func (m *masker) foreignInstant(digits string) string {
	_, dated := hudi.WallClock(digits)
	dated = dated && strings.HasPrefix(digits, "20") // the number of a card can read as a time of the year 4111
	if dated || strings.HasPrefix(digits, reservedInstant) || len(strings.TrimLeft(digits, "0")) <= 3 {
		return digits
	}
	lead := "1"
	if digits >= "21" {
		lead = "9"
	}
	return fmt.Sprintf("%s%010d", lead, binary.BigEndian.Uint32(m.names.Sum("instant", digits)))
}

// numbers reports whether text is numbers of at most the given digits, joined by "-".
func numbers(text string, digits int) bool {
	for part := range strings.SplitSeq(text, "-") {
		if len(part) > digits || !hudi.Digits(part) {
			return false
		}
	}
	return true
}

// fileID keeps the ids that Hudi makes up. Others can hold a partition's or a column's name.
func (m *masker) fileID(id string) string {
	if m.names == nil || id == "" || randomID(id) || indexFileID.MatchString(id) {
		return id
	}
	bucket := ""
	if _, ok := hudi.Bucket(id); ok {
		bucket = id[:strings.IndexByte(id, '-')+1]
	}
	return bucket + strings.ReplaceAll(m.standIn("id", id), "_", "-") // an id ends at the first "_"
}

// randomID reports whether id is a UUID with, at most, a few small numbers after it.
func randomID(id string) bool {
	const length = 36
	if len(id) < length || len(id) > length && (id[length] != '-' || !numbers(id[length+1:], 5)) {
		return false
	}
	for i := range length {
		if c := id[i]; i == 8 || i == 13 || i == 18 || i == 23 {
			if c != '-' {
				return false
			}
		} else if (c < '0' || c > '9') && (c < 'a' || c > 'f') {
			return false
		}
	}
	return true
}
