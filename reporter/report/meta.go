package report

import "time"

// MetaInfo describes the table's configuration and timeline.
type MetaInfo struct {
	Configs Configs `json:"configs"`
	// The writer options that checks rely on. A table does not store them.
	WriterSettings []WriterSetting `json:"writer_settings"`
	// The newest commits, oldest first. Each object has the one key "<instant>.<action>".
	Commits []map[string]Commit `json:"commits" privacy:"text"`
	// The whole active timeline, oldest first.
	Actions []Action `json:"actions"`
	Totals  Totals   `json:"totals"`
	// Null if the table has none.
	MetadataTable *MetadataTable `json:"metadata_table"`
	// Null if the table has no commit, or a clean could not be read.
	Reach *Reach `json:"reach"`
}

// Configs holds config values that are known to be harmless. The others are masked.
type Configs struct {
	Engine map[string]string `json:"engine_config" privacy:"config"`
	// The table's properties, and the writer's options where they were given.
	Hoodie map[string]string `json:"hoodie_config" privacy:"config"`
}

// WriterSetting is one writer option.
type WriterSetting struct {
	Key    string `json:"key" privacy:"key"`
	Value  string `json:"value" privacy:"text"`
	Source Source `json:"source" privacy:"constant"`
}

// Commit is commit metadata under Hudi's own field names, less the fields that hold cell values.
type Commit struct {
	// At most 1000 write stats.
	WriteStats        map[string][]WriteStat `json:"partitionToWriteStats" privacy:"partition"`
	WriteStatsLeftOut int64                  `json:"writeStatsLeftOut"`
	// At most 1000 file ids; only in a replace commit.
	ReplacedFileIDs map[string][]string `json:"partitionToReplaceFileIds,omitempty" privacy:"partition,fileid"`
	ReplacedLeftOut int64               `json:"replaceFileIdsLeftOut,omitempty"`
	Compacted       bool                `json:"compacted"`
	// The entries that Hudi itself writes.
	ExtraMetadata        map[string]string `json:"extraMetadata" privacy:"extras"`
	ExtraMetadataLeftOut int               `json:"extraMetadataLeftOut"`
	OperationType        string            `json:"operationType" privacy:"word"`
}

// WriteStat is one file that a commit wrote. The counts that only a compaction has are left out when they are zero.
type WriteStat struct {
	FileID                       string       `json:"fileId" privacy:"fileid"`
	Path                         string       `json:"path" privacy:"path"`
	PartitionPath                string       `json:"partitionPath" privacy:"partition"`
	PrevCommit                   string       `json:"prevCommit" privacy:"instant"`
	NumWrites                    int64        `json:"numWrites"`
	NumInserts                   int64        `json:"numInserts"`
	NumUpdateWrites              int64        `json:"numUpdateWrites"`
	NumDeletes                   int64        `json:"numDeletes"`
	TotalWriteBytes              int64        `json:"totalWriteBytes"`
	TotalWriteErrors             int64        `json:"totalWriteErrors"`
	FileSizeInBytes              int64        `json:"fileSizeInBytes"`
	TotalLogRecords              int64        `json:"totalLogRecords,omitempty"`
	TotalLogBlocks               int64        `json:"totalLogBlocks,omitempty"`
	TotalLogFilesCompacted       int64        `json:"totalLogFilesCompacted,omitempty"`
	TotalLogSizeCompacted        int64        `json:"totalLogSizeCompacted,omitempty"`
	TotalUpdatedRecordsCompacted int64        `json:"totalUpdatedRecordsCompacted,omitempty"`
	TotalCorruptLogBlock         int64        `json:"totalCorruptLogBlock,omitempty"`
	TotalRollbackBlocks          int64        `json:"totalRollbackBlocks,omitempty"`
	RuntimeStats                 RuntimeStats `json:"runtimeStats,omitzero"`
}

// RuntimeStats is in milliseconds.
type RuntimeStats struct {
	TotalScanTime   int64 `json:"totalScanTime"`
	TotalCreateTime int64 `json:"totalCreateTime"`
	TotalUpsertTime int64 `json:"totalUpsertTime"`
}

// Action is one instant of a timeline.
type Action struct {
	Instant string `json:"instant" privacy:"instant"`
	// The name on the file of the highest state, so a finished compaction is "commit".
	Action string `json:"action" privacy:"word"`
	// What it does: write, compaction, logcompaction, clustering, clean, rollback, restore, savepoint or indexing.
	Kind  string `json:"kind" privacy:"constant"`
	State State  `json:"state" privacy:"constant"`
	// Hudi's operation type; empty where there is none.
	Operation string `json:"operation" privacy:"word"`
	// Null, like the next two, where it cannot be known.
	RequestedAt *time.Time `json:"requested_at"`
	CompletedAt *time.Time `json:"completed_at"`
	DurationMS  *int64     `json:"duration_ms"`
	Counts
	// By how much a completed commit changed the table's rows. Absent, like the next, where that is unknown.
	RowChange *Rows `json:"row_change,omitempty"`
	// The table's rows after it.
	RowsAfter *Rows `json:"rows_after,omitempty"`
	// The instants that a rollback or a restore is aimed at, oldest first.
	Undid []string `json:"undid,omitempty" privacy:"instant"`
	// The rollback that undid a write which is completed all the same.
	UndoneBy string `json:"undone_by,omitempty" privacy:"instant"`
	// Set if its file could not be read, so that the counts are unknown.
	Unread   bool `json:"unread,omitempty"`
	Archived bool `json:"archived,omitempty"`
}

// State is how far an instant has come.
type State string

// The states.
const (
	StateRequested State = "requested"
	StateInflight  State = "inflight"
	StateCompleted State = "completed"
)

// Counts is what completed commits wrote.
type Counts struct {
	Inserts      int64 `json:"inserts"`
	Updates      int64 `json:"updates"`
	Deletes      int64 `json:"deletes"`
	Errors       int64 `json:"errors"`
	BytesWritten int64 `json:"bytes_written"`
}

// Totals sums the active timeline, and the archived one too if all of it was asked for.
type Totals struct {
	ByAction map[string]ActionTotals `json:"by_action" privacy:"word"`
	// Empty, like the next, if there are no instants.
	FirstInstant string `json:"first_instant" privacy:"instant"`
	LastInstant  string `json:"last_instant" privacy:"instant"`
	// True if they cover the table's whole life.
	Lifetime bool `json:"lifetime"`
}

// ActionTotals sums the instants of one action.
type ActionTotals struct {
	Completed int64 `json:"completed"`
	Pending   int64 `json:"pending"`
	Counts
}

// MetadataTable describes .hoodie/metadata.
type MetadataTable struct {
	Partitions []MetadataPartition `json:"partitions"`
	// Its active timeline, from the file names alone, so without counts.
	Timeline []Action `json:"timeline"`
	// Null if its active timeline has none.
	LastCompaction              *string `json:"last_compaction" privacy:"instant"`
	DeltaCommitsSinceCompaction int     `json:"delta_commits_since_compaction"`
	// Null unless its file index was compared with storage.
	Validation *Validation `json:"validation"`
}

// MetadataPartition is one index, counting the files of its latest slices.
type MetadataPartition struct {
	Name string `json:"name" privacy:"index"`
	// ready, building, missing (declared but not stored) or undeclared.
	State     string `json:"state" privacy:"constant"`
	BaseFiles int64  `json:"base_files"`
	LogFiles  int64  `json:"log_files"`
	Bytes     int64  `json:"bytes"`
}

// Validation compares the live files by the metadata table with those on storage.
type Validation struct {
	FilesCompared int64 `json:"files_compared"`
	OnlyIndexed   int64 `json:"only_indexed"`
	OnlyStored    int64 `json:"only_stored"`
	OtherSize     int64 `json:"other_size"`
}
