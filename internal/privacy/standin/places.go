package standin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"hudidoctor/internal/format/shell"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// The two files are hidden, so that they are not picked up with the reports beside them.
const (
	keyFile = ".stand-ins.key"
	mapFile = ".stand-ins.map"

	keyBytes    = 32
	maxMapBytes = 1 << 30
)

// Places is where a table's key may be.
type Places struct {
	Opener *drivers.Opener
	Table  storage.Location
	Folder *storage.Location // its report folder, if it has one
	Saving bool              // a report is about to be saved in that folder

	// Limit bounds each use of that folder, which may be in a store that has stopped answering.
	Limit func(context.Context) (context.Context, context.CancelFunc)
}

var errBadKey = errors.New(keyFile + " is not a key that this program wrote")

// Open returns the table's stand-ins, under the key in its report folder, or else the one in the user's state folder,
// or else a new one. It writes nothing to the table, which may be about to be listed: Save does.
func Open(ctx context.Context, p Places) *Names {
	n := New(openKey(ctx, p))
	n.kept = func() Map {
		limited, stop := p.Limit(ctx)
		defer stop()
		known, _ := Known(limited, p) // without it the order is made anew, and Save reports a map that cannot be read
		return known
	}
	return n
}

func openKey(ctx context.Context, p Places) []byte {
	limited, stop := p.Limit(ctx)
	defer stop()
	if folder, err := p.folder(limited); err == nil {
		if key, err := loadKey(limited, folder); err == nil {
			return key
		}
	}
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key) // it cannot fail
	if state, err := p.state(ctx, !p.Saving); err == nil {
		if !p.Saving {
			_ = keepKey(ctx, state, key) // so that reports which start together agree; Save reports a failure
		}
		if kept, err := loadKey(ctx, state); err == nil {
			key = kept
		}
	}
	return key
}

func (p Places) folder(ctx context.Context) (storage.Destination, error) {
	if p.Folder == nil {
		return nil, storage.ErrNotFound
	}
	return p.Opener.DestinationFor(ctx, *p.Folder, p.Table)
}

// state returns the table's own folder under the user's state folder.
func (p Places) state(ctx context.Context, create bool) (storage.Destination, error) {
	root, err := shell.Expand(cmp.Or(os.Getenv("XDG_STATE_HOME"), "~/.local/state"))
	if err != nil {
		return nil, errors.New("neither XDG_STATE_HOME nor a home folder is set")
	}
	table := sha256.Sum256([]byte(p.Table.String()))
	dir := filepath.Join(root, "hudi-doctor", "stand-ins", hex.EncodeToString(table[:12]))
	if create && os.MkdirAll(dir, 0o700) != nil {
		return nil, errors.New("the state folder cannot be created")
	}
	location, err := drivers.Parse(dir)
	if err != nil {
		return nil, err
	}
	return p.Opener.Destination(ctx, location)
}

// keepKey stores a key, unless the folder has one already.
func keepKey(ctx context.Context, h storage.Destination, key []byte) error {
	_, err := loadKey(ctx, h)
	if errors.Is(err, storage.ErrNotFound) {
		err = h.Create(ctx, keyFile, []byte(hex.EncodeToString(key)+"\n"))
		if errors.Is(err, storage.ErrExists) {
			return nil // another report got there first; one map can serve both keys
		}
	}
	return err
}

func loadKey(ctx context.Context, h storage.Destination) ([]byte, error) {
	text, err := storage.ReadFile(ctx, h.Store(), keyFile, 1024)
	if err != nil {
		return nil, err
	}
	key, err := hex.DecodeString(string(bytes.TrimSpace(text)))
	if err != nil || len(key) != keyBytes {
		return nil, errBadKey
	}
	return key, nil
}

func loadMap(ctx context.Context, h storage.Destination, file string) (map[string]string, error) {
	names := map[string]string{}
	data, err := storage.ReadFile(ctx, h.Store(), file, maxMapBytes)
	if errors.Is(err, storage.ErrNotFound) {
		return names, nil
	}
	if err == nil && (json.Unmarshal(data, &names) != nil || names == nil) {
		err = errors.New(file + " is not a JSON object")
	}
	return names, err
}

// Save keeps the key, and adds the stand-ins that were made since the last call to the reverse map. They go to the table's
// report folder if a report is being saved there, since its readers know the names anyway, and otherwise to the user's
// state folder.
func (n *Names) Save(ctx context.Context, p Places) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.anyUnsaved() {
		return nil
	}
	limited, stop := p.Limit(ctx)
	defer stop()
	if folder, err := p.folder(limited); err == nil && p.Saving && n.saveInFolder(limited, folder) == nil {
		return nil
	}
	state, err := p.state(ctx, true)
	if err != nil {
		return err
	}
	if err := keepKey(ctx, state, n.key); err != nil {
		return err
	}
	return n.addTo(ctx, state, mapFile)
}

// saveInFolder gives a map of its own to a key that is not the folder's. That happens when a table's first reports are
// made at once, and each would write the one map over the others' names.
func (n *Names) saveInFolder(ctx context.Context, folder storage.Destination) error {
	kept, err := loadKey(ctx, folder)
	if errors.Is(err, storage.ErrNotFound) {
		if err = keepKey(ctx, folder, n.key); err == nil {
			kept, err = loadKey(ctx, folder)
		}
	}
	if err != nil {
		return err
	}
	if bytes.Equal(kept, n.key) {
		return n.addTo(ctx, folder, mapFile)
	}
	sum := sha256.Sum256(n.key)
	return n.addTo(ctx, folder, mapFile+"."+hex.EncodeToString(sum[:4]))
}

func (n *Names) addTo(ctx context.Context, h storage.Destination, file string) error {
	names, err := loadMap(ctx, h, file)
	if err != nil {
		return err
	}
	known := len(names)
	maps.Insert(names, n.allUnsaved)
	if len(names) > known {
		if _, err := h.Put(ctx, file, func(w io.Writer) error { return json.NewEncoder(w).Encode(names) }); err != nil {
			return err
		}
	}
	n.markSaved()
	return nil
}

// Map holds names by their stand-ins.
type Map map[string]string

// Known returns the names from both places that a table's map may be in.
func Known(ctx context.Context, p Places) (Map, error) {
	known := Map{}
	folder, folderErr := p.folder(ctx)
	state, stateErr := p.state(ctx, false)
	for _, place := range []struct {
		home storage.Destination
		err  error
	}{{folder, folderErr}, {state, stateErr}} {
		if place.err != nil {
			continue
		}
		names, err := loadMap(ctx, place.home, mapFile)
		if err != nil {
			return nil, fmt.Errorf("cannot read the map of stand-ins: %w", err)
		}
		if len(known) == 0 {
			known = names
		} else {
			maps.Copy(known, names)
		}
	}
	return known, nil
}

// All returns what Known does, and the names under the keys that did not become the report folder's.
func All(ctx context.Context, p Places) (Map, error) {
	known, err := Known(ctx, p)
	if err != nil || p.Folder == nil {
		return known, err
	}
	folder, err := p.folder(ctx)
	if err != nil {
		return nil, err
	}
	listed, _ := folder.Store().List(ctx, "") // there may be no folder
	for _, f := range listed.Files {
		if !strings.HasPrefix(f.Name, mapFile+".") {
			continue
		}
		names, err := loadMap(ctx, folder, f.Name)
		if err != nil {
			return nil, fmt.Errorf("cannot read the map of stand-ins: %w", err)
		}
		maps.Copy(known, names)
	}
	return known, nil
}

var standInText = regexp.MustCompile(`part_[a-z](?:[a-z2-7]{11})+(?:-(?:year|month|day|hour))?|` +
	`(?:user\.code\.)?(?i:[a-z]+[_-][a-z2-7]{12})`)

// Reveal puts the names back into a text, and reports whether it held any known stand-in.
func (m Map) Reveal(text string) (string, bool) {
	found := false
	revealed := standInText.ReplaceAllStringFunc(text, func(standIn string) string {
		key := strings.Replace(strings.TrimPrefix(standIn, OwnPackage), "-", "_", 1)
		if strings.HasPrefix(standIn, orderedPrefix) {
			key, _, _ = strings.Cut(standIn, "-")
		}
		name, ok := m[key]
		if !ok {
			return standIn
		}
		found = true
		return name
	})
	return revealed, found
}
