package hudi

import (
	"hash/crc32"
	"path"
	"strconv"
	"strings"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

// Places inside a table.
const (
	MetaFolder     = storage.MetaFolder
	PropertiesFile = "hoodie.properties"
	BackupFile     = "hoodie.properties.backup"
	MetadataTable  = ".hoodie/metadata"
)

// The table types.
const (
	CopyOnWrite = "COPY_ON_WRITE"
	MergeOnRead = "MERGE_ON_READ"
)

// NewestVersion is the newest table version whose file names are known.
const NewestVersion = 10

// TableConfig is the content of hoodie.properties (HoodieTableConfig).
type TableConfig map[string]string

func (c TableConfig) get(key string) string { return strings.TrimSpace(c["hoodie."+key]) }

func (c TableConfig) list(key string) []string {
	var items []string
	for item := range strings.SplitSeq(c.get(key), ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Name returns the table's name.
func (c TableConfig) Name() string { return c.get("table.name") }

// Database returns the name of the table's database, which may be empty.
func (c TableConfig) Database() string { return c.get("database.name") }

// Type returns CopyOnWrite or MergeOnRead.
func (c TableConfig) Type() string {
	if strings.EqualFold(c.get("table.type"), MergeOnRead) {
		return MergeOnRead
	}
	return CopyOnWrite
}

// Version returns the table version. Tables from before Hudi 0.6 have none, which is 0.
func (c TableConfig) Version() int {
	v, _ := strconv.Atoi(c.get("table.version"))
	return v
}

// InitialVersion returns the version that the table was created with, which Hudi records from 1.0.
func (c TableConfig) InitialVersion() (int, bool) {
	v, err := strconv.Atoi(c.get("table.initial.version"))
	return v, err == nil
}

// Layout returns the timeline's layout version.
func (c TableConfig) Layout() int {
	if v, err := strconv.Atoi(c.get("timeline.layout.version")); err == nil {
		return v
	}
	if c.Version() >= 8 {
		return 2
	}
	return min(c.Version(), 1)
}

// TimelineFolder returns the folder of the active timeline, relative to the table.
func (c TableConfig) TimelineFolder() string {
	if c.Layout() < 2 {
		return MetaFolder
	}
	return below(MetaFolder, c.get("timeline.path"), "timeline")
}

// ArchiveFolder returns the folder of the archived timeline, relative to the table.
func (c TableConfig) ArchiveFolder() string {
	if c.Layout() >= 2 {
		return below(c.TimelineFolder(), c.get("timeline.history.path"), "history")
	}
	if _, set := c["hoodie.archivelog.folder"]; set || c.Version() < 2 {
		return below(MetaFolder, c.get("archivelog.folder"), "")
	}
	return MetaFolder + "/archived"
}

// below joins a configured folder to its parent. One that would leave the parent is ignored.
func below(parent, name, fallback string) string {
	if joined := path.Join(parent, name); strings.HasPrefix(joined, parent+"/") {
		return joined
	}
	return path.Join(parent, fallback)
}

// RecordKeyFields returns the key columns. A table with generated keys has none.
func (c TableConfig) RecordKeyFields() []string { return c.list("table.recordkey.fields") }

// PartitionFields returns the partition columns, without the ":SIMPLE" or ":TIMESTAMP" of a custom key generator.
func (c TableConfig) PartitionFields() []string {
	fields := c.list("table.partition.fields")
	for i, field := range fields {
		fields[i], _, _ = strings.Cut(field, ":")
	}
	return fields
}

// KeyGenerator returns the generator's type, or else its class; "" if the table records neither.
func (c TableConfig) KeyGenerator() string {
	if kind := c.get("table.keygenerator.type"); kind != "" && kind != "USER_PROVIDED" {
		return kind
	}
	return c.get("table.keygenerator.class")
}

// ComplexKeys reports whether keys come from the complex key generator.
func (c TableConfig) ComplexKeys() bool {
	switch c.KeyGenerator() {
	case "COMPLEX", "COMPLEX_AVRO", "org.apache.hudi.keygen.ComplexKeyGenerator", "org.apache.hudi.keygen.ComplexAvroKeyGenerator":
		return true
	}
	return false
}

// StoresKeys reports whether rows carry _hoodie_record_key.
func (c TableConfig) StoresKeys() bool {
	if mode := c.get("meta.fields.mode"); mode != "" {
		return strings.EqualFold(mode, "ALL")
	}
	return !strings.EqualFold(c.get("populate.meta.fields"), "false")
}

// MetadataPartitions returns the metadata table's partitions that are ready for use.
func (c TableConfig) MetadataPartitions() []string { return c.list("table.metadata.partitions") }

// MetadataPartitionsInflight returns the metadata table's partitions that are being built.
func (c TableConfig) MetadataPartitionsInflight() []string {
	return c.list("table.metadata.partitions.inflight")
}

// Checksum returns what hoodie.table.checksum has to be. It covers the names of the database and the table only.
func (c TableConfig) Checksum() string {
	sum := crc32.ChecksumIEEE([]byte(c["hoodie.database.name"] + "." + c["hoodie.table.name"]))
	return strconv.FormatUint(uint64(sum), 10)
}

// Fault says why Hudi would refuse this config, as the end of a sentence about the file, or "" if it would not.
func (c TableConfig) Fault() safe.Text {
	stored, version := c.get("table.checksum"), c.get("table.version")
	switch {
	case len(c) == 0:
		return "is empty"
	case c.Name() == "":
		return "lacks the table's name"
	case version != "" && !Digits(version):
		return "has a table version that is no number"
	case stored == "" && c.Version() >= 4:
		return "lacks its checksum"
	case stored != "" && stored != c.Checksum():
		return "fails its checksum"
	}
	return ""
}
