package hudi

import (
	"net/url"
	"strconv"
	"strings"

	"hudidoctor/internal/storage"
)

// FileKind is the part that a data file plays in its slice.
type FileKind uint8

// The kinds of data file.
const (
	BaseFile FileKind = iota
	LogFile
	CDCFile
)

// DataFile is a file of a file group. Its strings are parts of its name (FSUtils, ExternalFilePathUtil):
//
//	<fileId>_<token>_<instant>.<format>                                    base
//	.<fileId>_<instant>.log.<version>[_<token>][.cdc]                      log, or change data
//	<fileId>_<token>_<instant>_<version>.<log|deletes|cdc>.<format>        the same from table version 10
//	<foreign name>_<instant>[_fg%3D<sub-folder>]_hudiext                   base, as the metadata calls an XTable file
//
// A log's instant is its slice's base instant up to table version 6, and the delta commit that wrote it after that.
type DataFile struct {
	*storage.File
	Kind                   FileKind
	FileID, Instant, Token string
	Version                int

	// Set by View.Groups.
	Class Class
	Slice string // the base instant of the file's slice
}

const externalSuffix = "_hudiext"

// PartitionMarker is the usual name of the file that makes a folder a partition.
const PartitionMarker = ".hoodie_partition_metadata"

// IsPartitionMarker reports whether a file of this name makes its folder a partition.
func IsPartitionMarker(name string) bool {
	format, ok := strings.CutPrefix(name, PartitionMarker)
	return ok && (format == "" || format == ".parquet" || format == ".orc")
}

// IsExternal reports whether a name or path in Hudi's metadata stands for a file that another format's writer made.
func IsExternal(name string) bool { return strings.HasSuffix(name, externalSuffix) }

// ParseDataFile reports false for any other name. It leaves File unset.
func ParseDataFile(name string) (DataFile, bool) {
	switch {
	case name == "":
		return DataFile{}, false
	case name[0] == '.':
		return parseLog(name[1:])
	case IsExternal(name):
		return parseExternal(strings.TrimSuffix(name, externalSuffix))
	}
	var f DataFile
	var rest, format string
	f.FileID, rest, _ = strings.Cut(name, "_")
	f.Token, rest, _ = strings.Cut(rest, "_")
	f.Instant, format, _ = strings.Cut(rest, ".")
	if instant, version, native := strings.Cut(f.Instant, "_"); native {
		var kind string
		kind, format, _ = strings.Cut(format, ".")
		switch kind {
		case "log", "deletes":
			f.Kind = LogFile
		case "cdc":
			f.Kind = CDCFile
		default:
			return DataFile{}, false
		}
		f.Instant = instant
		if !f.setVersion(version) {
			return DataFile{}, false
		}
	}
	known := format == "parquet" || format == "orc" || format == "hfile" || format == "lance"
	return f, known && f.FileID != "" && Digits(f.Instant)
}

func parseLog(name string) (DataFile, bool) {
	f := DataFile{Kind: LogFile}
	head, tail, ok := strings.Cut(name, ".log.")
	if !ok || strings.HasPrefix(head, ".") {
		return DataFile{}, false
	}
	tail, isCDC := strings.CutSuffix(tail, ".cdc")
	if isCDC {
		f.Kind = CDCFile
	}
	var version string
	f.FileID, f.Instant, _ = strings.Cut(head, "_")
	version, f.Token, _ = strings.Cut(tail, "_")
	return f, f.FileID != "" && Digits(f.Instant) && f.setVersion(version) && isToken(f.Token)
}

// isToken tells a log's write token, or none, from one with the suffix of a checksum or of somebody's copy.
func isToken(s string) bool {
	for i := range len(s) {
		if (s[i] < '0' || s[i] > '9') && s[i] != '-' {
			return false
		}
	}
	return true
}

func parseExternal(name string) (DataFile, bool) {
	name, folder, nested := strings.Cut(name, "_fg%3D")
	cut := strings.LastIndexByte(name, '_')
	if cut < 1 {
		return DataFile{}, false
	}
	f := DataFile{FileID: name[:cut], Instant: name[cut+1:]}
	if nested {
		if plain, err := url.PathUnescape(folder); err == nil {
			folder = plain
		}
		f.FileID = folder + "/" + f.FileID
	}
	return f, Digits(f.Instant)
}

func (f *DataFile) setVersion(digits string) bool {
	if !Digits(digits) {
		return false
	}
	var err error
	f.Version, err = strconv.Atoi(digits)
	return err == nil
}

// Bucket returns the number that a bucket index wrote at the start of a file id (BucketIdentifier). A random UUID
// starts with so small a number once in 43,000 times.
func Bucket(fileID string) (int, bool) {
	const width = 8
	if len(fileID) <= width || fileID[width] != '-' || !strings.HasPrefix(fileID, "000") || !Digits(fileID[:width]) {
		return 0, false
	}
	n, _ := strconv.Atoi(fileID[:width])
	return n, true
}

// FileName returns the last element of a path or URL in a commit or a plan.
func FileName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// StoredName returns a base file's path inside its partition, which for an external file is not its name in the metadata.
func StoredName(f *DataFile) string {
	if IsExternal(f.Name) {
		return f.FileID
	}
	return f.Name
}
