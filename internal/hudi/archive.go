package hudi

import (
	"errors"
	"strconv"
	"strings"

	"hudidoctor/internal/avro"
	"hudidoctor/internal/hudi/logfile"
)

// The archived timeline of layout 1 is log files of Avro blocks, with one record for each state of each instant
// (HoodieTimelineArchiver). A higher number is newer.
//
//	.commits_.archive.<number>_1-0-1

// ArchiveNumber returns the number in the name of an archive file.
func ArchiveNumber(name string) (int, bool) {
	rest, ok := strings.CutPrefix(name, ".commits_.archive.")
	digits, token, _ := strings.Cut(rest, "_")
	n, err := strconv.Atoi(digits)
	return n, ok && err == nil && isToken(token)
}

// ArchiveEntry is one record of an archive file (HoodieArchivedMetaEntry). At most one payload is set.
type ArchiveEntry struct {
	Time       string            `avro:"commitTime"`
	Action     Action            `avro:"actionType"`
	State      string            `avro:"actionState"`
	Completion string            `avro:"stateTransitionTime"`
	Commit     *Commit           `avro:"hoodieCommitMetadata"`
	Replace    *Commit           `avro:"hoodieReplaceCommitMetadata"`
	Clean      *CleanMetadata    `avro:"hoodieCleanMetadata"`
	Rollback   *RollbackMetadata `avro:"hoodieRollbackMetadata"`
}

var errCorruptBlock = errors.New("the archive file has a corrupt block")

// ReadArchive calls each for the completed instants of an archive file. It goes on past damage, and returns the first.
func ReadArchive(data []byte, each func(*ArchiveEntry)) error {
	var first error
	for block := range logfile.Blocks(data) {
		if err := readArchiveBlock(block, each); first == nil {
			first = err
		}
	}
	return first
}

func readArchiveBlock(block logfile.Block, each func(*ArchiveEntry)) error {
	if block.Type != logfile.AvroData {
		return errCorruptBlock
	}
	schema, err := avro.Parse([]byte(block.Header[logfile.Schema]))
	if err != nil {
		return err
	}
	records, err := block.Records()
	if err != nil {
		return err
	}
	for _, record := range records {
		var e ArchiveEntry
		if _, err := schema.Decode(record, &e); err != nil {
			return err
		}
		// Archives from before Hudi 0.5.1 have no state, and hold completed instants only.
		if (e.State == "COMPLETED" || e.State == "") && Digits(e.Time) && e.Action.Completed() != "" {
			if !Digits(e.Completion) {
				e.Completion = ""
			}
			each(&e)
		}
	}
	return nil
}
