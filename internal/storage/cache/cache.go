// Package cache keeps a table's digests between reports. Whatever it holds can be deleted or damaged at any time, at the
// cost of reading the timeline again, so none of its failures is an error.
package cache

import (
	"context"
	"errors"
	"io"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// folderPrefix starts the names in a report folder. They are hidden, so that they are not picked up with the reports.
const folderPrefix = ".digest."

// Table is the cache of one table, for one report. Its methods may be called concurrently for different digests.
type Table struct {
	// Saving is set if the report goes to the report folder.
	Saving bool

	opener *drivers.Opener
	table  storage.Location
	folder *storage.Location // nil unless the table has a report folder inside it
	user   userFolder

	digests [Kinds]state
}

// Kind is one of a table's digests.
type Kind int

// The digests, and how many there are.
const (
	Active Kind = iota
	Archive
	Sightings // of the table, and of the one before it in its place; for the user alone
	Kinds
)

func (k Kind) String() string { return [Kinds]string{"active", "archive", "seen"}[k] }

type state struct {
	fromUser, fromFolder bool // where the digest in use was loaded from
	Update
}

// Update is a digest as a report has left it.
type Update struct {
	Encode  func(io.Writer) error
	Changed bool // since it was loaded
	Heavy   bool // it saves enough reading to be worth a request
}

// Open returns a table's cache. A report folder outside the table is not used: it may have readers who cannot read the table.
func Open(opener *drivers.Opener, table storage.Location, reportFolder *storage.Location) *Table {
	t := &Table{opener: opener, table: table, user: openUserFolder(table)}
	if reportFolder != nil && reportFolder.Within(table) {
		t.folder = reportFolder
	}
	return t
}

// FromUser passes the copy in the user's cache folder to take, which reports whether it accepts it.
func (t *Table) FromUser(kind Kind, take func(io.Reader) bool) {
	t.digests[kind].fromUser = t.user.read(kind, take)
}

// FromFolder is FromUser for the copy in the report folder.
func (t *Table) FromFolder(ctx context.Context, kind Kind, take func(io.Reader) bool) {
	if t.folder == nil {
		return
	}
	store, err := t.opener.Store(ctx, *t.folder)
	if err != nil {
		return
	}
	body, _, err := store.Open(ctx, folderPrefix+kind.String())
	if err != nil {
		return
	}
	defer body.Close()
	if take(body) {
		t.digests[kind].fromUser, t.digests[kind].fromFolder = false, true
	}
}

// Lasts reports whether the next report can expect to find the digests.
func (t *Table) Lasts() bool { return t.Saving && t.folder != nil || t.user.writable() }

// Keep notes what is to be saved.
func (t *Table) Keep(kind Kind, u Update) { t.digests[kind].Update = u }

// SaveForUser stores the digests in the user's cache folder.
func (t *Table) SaveForUser() {
	for kind := range Kinds {
		if s := t.digests[kind]; s.Encode != nil && (s.Changed || !s.fromUser) {
			t.user.write(kind, s.Encode)
		}
	}
}

// SaveInFolder stores the heavy digests in the report folder, for a process whose own folders do not outlast it.
func (t *Table) SaveInFolder(ctx context.Context) {
	for kind := range Kinds {
		if s := t.digests[kind]; s.Encode != nil && s.Heavy && t.folder != nil && (s.Changed || !s.fromFolder) {
			t.saveInFolder(ctx, folderPrefix+kind.String(), s.Update)
		}
	}
}

func (t *Table) saveInFolder(ctx context.Context, name string, u Update) {
	folder, err := t.opener.DestinationFor(ctx, *t.folder, t.table)
	if err != nil {
		return
	}
	if !u.Changed {
		if _, err := folder.Store().Stat(ctx, name); !errors.Is(err, storage.ErrNotFound) {
			return
		}
	}
	_, _ = folder.Put(ctx, name, u.Encode)
}
