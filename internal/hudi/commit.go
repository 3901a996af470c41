package hudi

import (
	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/privacy/safe"
)

// Commit is the content of a completed commit, delta commit or replace commit (HoodieCommitMetadata,
// HoodieReplaceCommitMetadata). It is JSON in timeline layout 1 and Avro in layout 2.
type Commit struct {
	Operation     string              `avro:"operationType" privacy:"word"`
	Compacted     bool                `avro:"compacted"`
	ExtraMetadata map[string]string   `avro:"extraMetadata" privacy:"extras"`
	ReplacedIDs   map[string][]string `avro:"partitionToReplaceFileIds" privacy:"partition,fileid"`

	// ReadCommit streams the write stats, and leaves Stats to whoever keeps some.
	Stats map[string][]WriteStat `avro:"partitionToWriteStats" privacy:"partition"`
}

// WriteStat describes one file that a commit wrote (HoodieWriteStat). The fields that hold cell values, which are
// recordsStats and the event time bounds, are left out on purpose.
type WriteStat struct {
	FileID         string `avro:"fileId" privacy:"fileid"`
	Path           string `avro:"path" privacy:"path"`
	PrevCommit     string `avro:"prevCommit" privacy:"instant"` // the text "null" for a new file group
	Writes         int64  `avro:"numWrites"`
	Inserts        int64  `avro:"numInserts"`
	Updates        int64  `avro:"numUpdateWrites"`
	Deletes        int64  `avro:"numDeletes"`
	Errors         int64  `avro:"totalWriteErrors"`
	BytesWritten   int64  `avro:"totalWriteBytes"`
	FileSize       int64  `avro:"fileSizeInBytes"`
	LogRecords     int64  `avro:"totalLogRecords"`
	LogBlocks      int64  `avro:"totalLogBlocks"`
	LogsCompacted  int64  `avro:"totalLogFilesCompacted"`
	LogBytes       int64  `avro:"totalLogSizeCompacted"`
	UpdatesMerged  int64  `avro:"totalUpdatedRecordsCompacted"`
	CorruptBlocks  int64  `avro:"totalCorruptLogBlock"`
	RollbackBlocks int64  `avro:"totalRollbackBlocks"`
	Runtime        struct {
		Scan   int64 `avro:"totalScanTime"`
		Create int64 `avro:"totalCreateTime"`
		Upsert int64 `avro:"totalUpsertTime"`
	} `avro:"runtimeStats"`
}

// number returns the numeric field that Hudi gives a name, or nil.
func (s *WriteStat) number(name string) *int64 {
	switch name {
	case "numWrites":
		return &s.Writes
	case "numInserts":
		return &s.Inserts
	case "numUpdateWrites":
		return &s.Updates
	case "numDeletes":
		return &s.Deletes
	case "totalWriteErrors":
		return &s.Errors
	case "totalWriteBytes":
		return &s.BytesWritten
	case "fileSizeInBytes":
		return &s.FileSize
	case "totalLogRecords":
		return &s.LogRecords
	case "totalLogBlocks":
		return &s.LogBlocks
	case "totalLogFilesCompacted":
		return &s.LogsCompacted
	case "totalLogSizeCompacted":
		return &s.LogBytes
	case "totalUpdatedRecordsCompacted":
		return &s.UpdatesMerged
	case "totalCorruptLogBlock":
		return &s.CorruptBlocks
	case "totalRollbackBlocks":
		return &s.RollbackBlocks
	case "totalScanTime":
		return &s.Runtime.Scan
	case "totalCreateTime":
		return &s.Runtime.Create
	case "totalUpsertTime":
		return &s.Runtime.Upsert
	}
	return nil
}

// Rewrites reports whether the file continues a file group that was there before.
func (s *WriteStat) Rewrites() bool { return s.PrevCommit != "" && s.PrevCommit != "null" }

var errNotCommit = safe.NewError("the content is neither JSON nor Avro")

// ReadCommit decodes a commit and calls each for every write stat, so that they need not all be in memory.
// The stat is reused, and its strings and the partition may point into data. Hudi reads an empty file as an empty commit.
func ReadCommit(data []byte, each func(partition string, s *WriteStat)) (*Commit, error) {
	var c Commit
	switch {
	case len(data) == 0:
		return &c, nil
	case !avro.IsContainer(data):
		return &c, readJSONCommit(data, &c, each)
	}
	w, root, err := avro.WalkContainer(data)
	if err != nil {
		return nil, err
	}
	return walkCommit(&w, root, each)
}
