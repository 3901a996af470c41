package hudi

// The Avro payloads of the table services, with the fields that a report needs. Their schemas are in Hudi's
// hudi-common/src/main/avro. Decode them with avro.Decode.

// PlannedSlice is a file slice that a compaction or a clustering will read. Its paths are bare names or absolute.
type PlannedSlice struct {
	Partition string             `avro:"partitionPath"`
	FileID    string             `avro:"fileId"`
	BaseFile  string             `avro:"dataFilePath"`
	LogFiles  []string           `avro:"deltaFilePaths"`
	Metrics   map[string]float64 `avro:"metrics"`
}

// CompactionPlan is the request of a compaction or a log compaction (HoodieCompactionPlan).
type CompactionPlan struct {
	Slices []PlannedSlice `avro:"operations"`
}

// ReplaceRequest is the request of a clustering or an overwrite (HoodieRequestedReplaceMetadata).
type ReplaceRequest struct {
	Operation  string `avro:"operationType"`
	Clustering *struct {
		Groups []struct {
			Slices []PlannedSlice `avro:"slices"`
		} `avro:"inputGroups"`
	} `avro:"clusteringPlan"`
}

// CleanPlan is the request of a clean (HoodieCleanerPlan).
type CleanPlan struct {
	Policy string `avro:"policy"`
	Retain struct {
		Instant string `avro:"timestamp"`
	} `avro:"earliestInstantToRetain"`
}

// Deletions is what a clean or a rollback removed from one partition.
type Deletions struct {
	Policy string   `avro:"policy"` // of a clean
	Files  []string `avro:"successDeleteFiles"`
}

// CleanMetadata is a completed clean (HoodieCleanMetadata).
type CleanMetadata struct {
	Millis       int64                `avro:"timeTakenInMillis"`
	FilesDeleted int64                `avro:"totalFilesDeleted"`
	Retain       string               `avro:"earliestCommitToRetain"`
	Partitions   map[string]Deletions `avro:"partitionMetadata"`
}

// RollbackPlan is the request of a rollback (HoodieRollbackPlan).
type RollbackPlan struct {
	Target struct {
		Instant string `avro:"commitTime"`
	} `avro:"instantToRollback"`
}

// RollbackMetadata is a completed rollback (HoodieRollbackMetadata).
type RollbackMetadata struct {
	Millis       int64                `avro:"timeTakenInMillis"`
	FilesDeleted int64                `avro:"totalFilesDeleted"`
	Targets      []string             `avro:"commitsRollback"`
	Partitions   map[string]Deletions `avro:"partitionMetadata"`
	Instants     []struct {
		Action Action `avro:"action"`
	} `avro:"instantsRollback"`
}

// MayRunAgain reports whether what was rolled back may be a table service, which is retried under the same instant.
func (m *RollbackMetadata) MayRunAgain() bool {
	for _, i := range m.Instants {
		if i.Action != ActionCommit && i.Action != ActionDeltaCommit {
			return true
		}
	}
	return false
}

// RestoreMetadata is a completed restore (HoodieRestoreMetadata).
type RestoreMetadata struct {
	Millis  int64    `avro:"timeTakenInMillis"`
	Targets []string `avro:"instantsToRollback"`
}
