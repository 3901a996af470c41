package hudi

import (
	"strconv"
	"strings"

	"hudidoctor/internal/format/avro"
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

// ArchiveEntry is one record of an archive file (HoodieArchivedMetaEntry). Its payload is decoded only when asked for.
type ArchiveEntry struct {
	Time, Completion string
	Action           Action
	Completed        bool // the record is of a completed instant

	schema     string
	record     []byte
	commit     avro.Walker // at its commit metadata
	commitType *avro.Type
}

// ReadArchiveEntry reads what a record says of its instant.
func ReadArchiveEntry(schema string, record []byte) (*ArchiveEntry, error) {
	root, err := avro.Layout(schema)
	if err != nil {
		return nil, err
	}
	e, w, state := &ArchiveEntry{schema: schema, record: record}, avro.Walk(record), ""
	w.Record(root, func(name string, t *avro.Type) {
		switch name {
		case "commitTime":
			e.Time = strings.Clone(w.Text(t))
		case "stateTransitionTime":
			e.Completion = strings.Clone(w.Text(t))
		case "actionType":
			e.Action = Action(strings.Clone(w.Text(t)))
		case "actionState":
			state = w.Text(t)
		case "hoodieCommitMetadata", "hoodieReplaceCommitMetadata": // the second wins
			if start := w; w.Skip(t) {
				e.commit, e.commitType = start, t
			}
		default:
			w.Skip(t)
		}
	})
	// Archives from before Hudi 0.5.1 have no state, and hold completed instants only.
	e.Completed = (state == "COMPLETED" || state == "") && Digits(e.Time) && e.Action.Completed() != ""
	return e, w.Err()
}

// ReadCommit is the package's ReadCommit for the entry's commit metadata. It returns nil if there is none.
func (e *ArchiveEntry) ReadCommit(each func(partition string, s *WriteStat)) (*Commit, error) {
	if e.commitType == nil {
		return nil, nil
	}
	w := e.commit
	return walkCommit(&w, e.commitType, each)
}

// ReadService returns the entry's clean or rollback, or neither.
func (e *ArchiveEntry) ReadService() (*CleanMetadata, *RollbackMetadata, error) {
	var payloads struct {
		Clean    *CleanMetadata    `avro:"hoodieCleanMetadata"`
		Rollback *RollbackMetadata `avro:"hoodieRollbackMetadata"`
	}
	schema, err := avro.Parse([]byte(e.schema))
	if err == nil {
		_, err = schema.Decode(e.record, &payloads)
	}
	return payloads.Clean, payloads.Rollback, err
}
