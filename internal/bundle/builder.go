package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/facts/digest"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
)

// Builder makes a bundle while its table is read. As a collectors.Spool it takes the listing and the same bytes that
// the report is made from, so the two agree even on a table that is being archived. Nothing reaches its temporary files
// before it is masked. A failure is kept for Finish, so that it cannot end the report.
type Builder struct {
	settings *settings.Settings
	masker   func() *policy.Bundler

	spool   *spool
	listing *listingWriter

	mu         sync.Mutex
	err        error
	candidates map[string]storage.File // by path: the listed files whose names the allow-list may have
	copies     map[string]outcome      // by path
	counts     map[Rule]facts.Usage    // of the other files
	histories  map[string][]string     // the names in each history manifest that was read, by its path
	copied     facts.Usage             // the timeline files that have an entry
	engine     []*entry
	digest     *digest.Bundled
}

// outcome is what became of a file that was to be copied.
type outcome struct {
	entry   *entry
	size    int64 // of the original
	damaged bool
	reason  safe.Text // why there is no entry
}

// NewBuilder returns a builder. masker is first called when a table has been found.
func NewBuilder(s *settings.Settings, masker func() *policy.Bundler) *Builder {
	return &Builder{settings: s, masker: sync.OnceValue(masker)}
}

// Restart implements collectors.Spool.
func (b *Builder) Restart() {
	b.Discard()
	b.candidates, b.copies = map[string]storage.File{}, map[string]outcome{}
	b.counts, b.histories = map[Rule]facts.Usage{}, map[string][]string{}
	b.copied, b.engine, b.digest = facts.Usage{}, nil, nil
	entries, entriesErr := scratchFile()
	listed, listedErr := scratchFile()
	b.err = cmp.Or(entriesErr, listedErr)
	if b.err == nil {
		b.spool = &spool{file: entries}
		b.listing, b.err = newListingWriter(listed)
	}
	if b.err != nil {
		b.err = scratchFailure(b.err)
	}
}

// Discard frees the temporary files of a bundle that will not be saved. Otherwise the garbage collector does.
func (b *Builder) Discard() {
	if b.spool != nil {
		b.spool.file.Close()
		b.listing.file.Close()
		b.spool, b.listing = nil, nil
	}
}

// Add implements collectors.Spool.
func (b *Builder) Add(folder storage.Folder) {
	if b.spool == nil {
		return
	}
	b.list(folder)
	rule := folderRule(folder.Path)
	b.mu.Lock()
	defer b.mu.Unlock()
	usage := b.counts[rule]
	for _, f := range folder.Files {
		if rule != ruleOther || kindOf(folder.Path, f.Name) == otherFile {
			usage.Count(f.Size)
			continue
		}
		full := folder.Path + "/" + f.Name
		f.Name = full[len(folder.Path)+1:]
		b.candidates[full] = f
	}
	b.counts[rule] = usage
}

func (b *Builder) list(folder storage.Folder) {
	m, files := b.masker(), slices.Clone(folder.Files)
	for i := range files {
		files[i].Name = m.FileName(folder.Path, files[i].Name)
	}
	// The files of a group then follow each other, and its id deflates to nothing.
	slices.SortFunc(files, func(a, b storage.File) int {
		return strings.Compare(strings.TrimPrefix(a.Name, "."), strings.TrimPrefix(b.Name, "."))
	})
	b.listing.add(m.Folder(folder.Path), files)
}

// Keep implements collectors.Spool. Once it has more than a bundle can hold, it leaves Finish to read what it still needs.
func (b *Builder) Keep(file string, data []byte, err error) {
	b.mu.Lock()
	_, done := b.copies[file]
	full := b.tooLong(b.copied, facts.Usage{})
	b.mu.Unlock()
	if b.spool != nil && !done && (!full || kindOf(path.Split(file)) != instantFile) {
		b.copy(file, data, err)
	}
}

// KeepDigest implements collectors.Spool.
func (b *Builder) KeepDigest(d *digest.Bundled) { b.digest = d }

func (b *Builder) overLimit(size int64) bool {
	return b.settings.ZipMaxSize > 0 && size > b.settings.ZipMaxSize
}

// copy masks a file that was read, or notes why it was not.
func (b *Builder) copy(file string, data []byte, readErr error) {
	o := outcome{size: int64(len(data))}
	var names []string
	kind, m := kindOf(path.Split(file)), b.masker()
	switch {
	case errors.Is(readErr, storage.ErrNotFound):
		o.reason = "it was removed while the table was read"
	case errors.Is(readErr, context.DeadlineExceeded):
		o.reason = "time ran out"
	case readErr != nil:
		o.reason = safe.ErrorText(readErr)
	case kind == historyManifest: // it is written last, with the sizes of the new files
		var err error
		names, err = hudi.ReadManifest(data)
		o.damaged = err != nil
	default:
		o.entry = b.put(m.Path(file), func(w io.Writer) error { return kind.mask(m, w, file, data) })
		if o.entry == nil {
			o.damaged, o.reason = kind.archive(), "it cannot be decoded, and so not masked"
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.copies[file] = o
	if kind == historyManifest {
		b.histories[file] = names
	} else if o.entry != nil {
		b.copied.Count(o.size)
	}
}

// put returns nil if write fails.
func (b *Builder) put(name string, write func(io.Writer) error) *entry {
	e, err := b.spool.add(validUTF8(name), write)
	if _, fatal := errors.AsType[scratchError](err); fatal {
		b.fail(err)
	}
	return e
}

func (b *Builder) fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.err = cmp.Or(b.err, err)
}

// mustPut is put for what the bundle cannot do without.
func (b *Builder) mustPut(name string, write func(io.Writer) error) *entry {
	e, err := b.spool.add(validUTF8(name), write)
	if err != nil {
		b.fail(err)
		return &entry{name: name}
	}
	return e
}

func (b *Builder) putJSON(name string, value any) *entry {
	return b.mustPut(name, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

// putEngineFile stores a masked value as engine/<name>.json.
func (b *Builder) putEngineFile(name string, masked any) {
	if b.spool != nil {
		b.engine = append(b.engine, b.putJSON(engineFolder+name+".json", masked))
	}
}
