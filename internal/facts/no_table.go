package facts

import "hudidoctor/internal/privacy/safe"

// ErrNoTable is for a place that holds no Hudi table.
var ErrNoTable = safe.NewError("no Hudi table")

// NoTable is what was found in place of a Hudi table.
type NoTable struct {
	Kind  NoTableKind
	Table string `privacy:"location"` // the location of a table nearby, for InsideTable and FolderOfTables
}

// NoTableKind is the kind of thing that was found.
type NoTableKind int

// The kinds of NoTable.
const (
	Nothing NoTableKind = iota
	PlainFile
	JSONFile
	PlainFolder
	EmptyMetaFolder
	DeltaTable
	IcebergTable
	InsideTable
	FolderOfTables
)
