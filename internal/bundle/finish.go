package bundle

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"runtime"
	"slices"
	"strconv"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/delivery"
	"hudidoctor/internal/process/version"
	"hudidoctor/internal/storage"
)

const (
	maxMissing   = 1000
	longTimeline = 5000 // files
)

// Contents is what a bundle needs once its table has been judged.
type Contents struct {
	Store     storage.Store
	Table     *facts.Table
	Carried   facts.Carried     // not yet masked
	Settings  map[string]string // only those that say what a report shows are kept
	Collected time.Time
	Report    func(io.Writer) error // writes the report that is made to be posted
}

// Finish copies the files that the report did not read, and returns the bundle. What cannot be read before ctx ends
// is named in the manifest.
func (b *Builder) Finish(ctx context.Context, c Contents) (delivery.Attachment, error) {
	if b.err != nil {
		return delivery.Attachment{}, b.err
	}
	if len(b.candidates) > longTimeline {
		runtime.GC() // what the collectors held is garbage now, but would set how far the heap grows from here
	}
	s := &selection{Builder: b, store: c.Store, table: c.Table}
	if !c.Table.JobOnly {
		s.choose(ctx)
	}
	listing, err := b.listing.finish()
	if err != nil {
		return delivery.Attachment{}, err
	}
	own := append([]*entry{b.mustPut(reportName, c.Report), b.putJSON(factsName, b.masker().Carried(c.Carried)), listing}, b.engine...)
	count := 0
	entries := s.assemble(c, own, count)
	if len(s.optional) > 0 {
		for count = s.fill(ctx, zipBytes(entries)); ; count-- {
			entries = s.assemble(c, own, count)
			if count == 0 || !b.overLimit(zipBytes(entries)) {
				break
			}
		}
	}
	zip := delivery.Attachment{What: "bundle", Suffix: ".zip", Write: func(_ context.Context, w io.Writer) error {
		return writeZip(w, entries)
	}}
	if size := zipBytes(entries); b.overLimit(size) {
		zip.Warning = fmt.Sprintf("The bundle takes %s even with a digest in place of the timeline, which is over the %s of --zip-max-size.",
			human.Bytes(size), human.Bytes(b.settings.ZipMaxSize))
	}
	return zip, b.err
}

// assembly is one version of the bundle.
type assembly struct {
	*selection
	manifest Manifest
	entries  []*entry
	counts   map[Rule]facts.Usage
}

// assemble returns the entries of the bundle that has the first count of the optional files.
func (s *selection) assemble(c Contents, own []*entry, count int) []*entry {
	a := assembly{selection: s, counts: maps.Clone(s.counts), manifest: Manifest{
		Version: Version, ToolVersion: version.Number, CollectedAt: c.Collected.UTC().Truncate(time.Millisecond),
		StandIns: s.masker().StandIns(), Settings: displaySettings(c.Settings), Missing: []Missing{}, Histories: map[string][]string{},
	}}
	for i, file := range s.optional {
		s.rules[file] = ruleFor(file, i < count)
	}
	a.manifest.Digest = s.needsDigest()
	if a.manifest.Digest {
		own = append(slices.Clip(own), s.digestEntry())
	}
	for _, manifest := range s.manifests {
		a.writeHistory(manifest)
	}
	for _, file := range slices.Sorted(maps.Keys(s.candidates)) {
		rule := a.place(file)
		usage := a.counts[rule]
		usage.Count(s.candidates[file].Size)
		a.counts[rule] = usage
	}
	for _, rule := range rules {
		a.manifest.Rules = append(a.manifest.Rules, RuleCount{rule, a.counts[rule].Files, a.counts[rule].Bytes})
	}
	head := append([]*entry{s.putJSON(manifestName, a.manifest)}, own...)
	if !s.table.JobOnly { // Hudi cannot open a table without its timeline's folder
		head = append(head, &entry{name: s.masker().Folder(s.table.Config.TimelineFolder()) + "/"})
	}
	for _, e := range head {
		e.modified = c.Collected
	}
	return append(head, a.entries...)
}

func (s *selection) digestEntry() *entry {
	if s.digested == nil {
		s.digested = s.mustPut(digestName, func(w io.Writer) error { return s.masker().Digest(w, s.digest) })
	}
	return s.digested
}

// place adds a file's entry if it has one, and returns the rule that it falls under.
func (a *assembly) place(file string) Rule {
	rule, allowed := a.rules[file]
	if !allowed {
		return ruleOther
	}
	if rule.Treatment == leftOut {
		return rule
	}
	e := a.entryOf(file)
	if e == nil {
		if len(a.manifest.Missing) < maxMissing {
			a.manifest.Missing = append(a.manifest.Missing, Missing{a.masker().Path(file), a.masker().Text(a.copies[file].reason)})
		}
		return ruleMissing
	}
	e.modified, a.entries = a.candidates[file].ModTime, append(a.entries, e)
	if a.copies[file].damaged {
		return ruleDamaged
	}
	return rule
}

func (a *assembly) entryOf(file string) *entry {
	o := a.copies[file]
	if o.damaged && o.entry == nil {
		o.entry = a.putText(file, a.masker().Damaged())
		a.copies[file] = o
	}
	return o.entry
}

func (a *assembly) putText(file, text string) *entry {
	return a.mustPut(a.masker().Path(file), func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// writeHistory makes a manifest and its version file, so that Hudi reads the history files that the bundle has.
func (a *assembly) writeHistory(manifest string) {
	folder := path.Dir(manifest)
	if n, _ := hudi.ManifestNumber(path.Base(manifest)); a.candidates[folder+"/"+hudi.HistoryVersionFile].Name != "" {
		file := folder + "/" + hudi.HistoryVersionFile
		a.rules[file], a.copies[file] = ruleArchive, outcome{entry: a.putText(file, strconv.Itoa(n))}
	}
	if o := a.copies[manifest]; o.damaged || o.reason != "" {
		return
	}
	names := a.histories[manifest]
	var present []historyEntry
	for _, name := range names {
		if file := folder + "/" + name; a.rules[file] == ruleArchive && a.entryOf(file) != nil {
			present = append(present, historyEntry{name, a.entryOf(file).size})
		}
	}
	if len(present) < len(names) {
		a.manifest.Histories[a.masker().Path(manifest)] = names
	}
	a.copies[manifest] = outcome{entry: a.putText(manifest, string(encodeHistoryManifest(present)))}
}

// historyEntry is a file in a manifest (HoodieLSMTimelineManifest).
type historyEntry struct {
	Name   string `json:"fileName"`
	Length int64  `json:"fileLen"`
}

func encodeHistoryManifest(files []historyEntry) []byte {
	text, _ := json.Marshal(map[string][]historyEntry{"files": append([]historyEntry{}, files...)}) // it always encodes
	return text
}
