package bundle

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

const (
	maxFileBytes  = 1 << 30
	bytesInFlight = 32 << 20 // of files that are in memory at once; a larger one is read alone

	propertiesPath     = hudi.MetaFolder + "/" + hudi.PropertiesFile
	metaPropertiesPath = hudi.MetadataTable + "/" + propertiesPath
)

// selection is the files of a table that go into its bundle.
type selection struct {
	*Builder
	store storage.Store
	table *facts.Table

	rules     map[string]Rule // by path, for each file on the allow-list
	own, meta history         // of the table, and of its metadata table
	optional  []string        // the files of both that go in as far as there is room, those that matter most first
	manifests []string        // the history manifests in force
	digested  *entry
}

// choose applies the allow-list, and copies what the report has not read. It leaves the optional files to fill.
func (s *selection) choose(ctx context.Context) {
	s.listUnlisted()
	s.rules = map[string]Rule{}
	s.copyValidConfig()
	s.own = s.chooseTable(ctx, "", s.table.Config, ruleTimeline)
	if _, listed := s.candidates[metaPropertiesPath]; listed {
		s.meta = s.chooseTable(ctx, hudi.MetadataTable, s.metadataConfig(ctx), ruleMetaTimeline)
	}
	s.rank()
	var wanted []string
	for file, rule := range s.rules {
		if rule.Treatment != leftOut && rule != ruleArchive {
			wanted = append(wanted, file)
		}
	}
	s.read(ctx, wanted)
	for _, a := range s.table.Timeline.Active {
		if a.Damage != nil && a.Damage.Size > 0 {
			s.copies[a.Damage.Path] = outcome{damaged: true}
		}
	}
}

// listUnlisted lists the files that the report read and the walk of .hoodie did not find, as during archival.
func (s *selection) listUnlisted() {
	for file, o := range s.copies {
		if _, listed := s.candidates[file]; !listed && o.reason == "" {
			s.Add(storage.Folder{Path: path.Dir(file), Files: []storage.File{{Name: path.Base(file), Size: o.size, ModTime: time.Now()}}})
		}
	}
}

// copyValidConfig writes hoodie.properties from what the report used, since a writer may be replacing the file.
func (s *selection) copyValidConfig() {
	if s.table.Properties.Fault == "" && !s.table.Properties.Inferred && !s.table.Properties.FromBackup {
		s.copies[propertiesPath] = outcome{
			entry: s.mustPut(propertiesPath, func(w io.Writer) error { return s.masker().Config(w, s.table.Config) }),
		}
	}
}

func (s *selection) metadataConfig(ctx context.Context) hudi.TableConfig {
	data, err := storage.ReadFile(ctx, s.store, metaPropertiesPath, bytesInFlight)
	s.copy(metaPropertiesPath, data, err)
	if file, err := properties.ParseStored(data); err == nil && len(file.Entries) > 0 {
		return file.Map()
	}
	return hudi.TableConfig{"hoodie.table.version": strconv.Itoa(s.table.Config.Version())}
}

// chooseTable picks the files of the data table, or of the metadata table.
func (s *selection) chooseTable(ctx context.Context, root string, config hudi.TableConfig, timeline Rule) (h history) {
	meta := storage.Join(root, hudi.MetaFolder)
	active, archived := storage.Join(root, config.TimelineFolder()), storage.Join(root, config.ArchiveFolder())
	if s.settings.ZipCommitsOnly && timeline == ruleMetaTimeline {
		timeline = ruleCommitsOnly
	}
	var logs, history []string
	for file, f := range s.candidates {
		folder := file[:len(file)-len(f.Name)-1]
		switch kind := kindOf(folder, f.Name); {
		case kind == propertiesFile && folder == meta:
			s.rules[file] = ruleProperties
		case kind == instantFile && folder == active:
			s.rules[file] = timeline
			if timeline != ruleCommitsOnly {
				h.active = append(h.active, file)
			}
		case kind == schemaFile, kind == indexDefinitions:
			s.rules[file] = ruleDefinitions
		case kind == heartbeatFile:
			s.rules[file] = ruleHeartbeats
		case folder != archived:
		case kind == archiveFile && config.Layout() < 2:
			logs = append(logs, file)
		case kind == historyManifest && config.Layout() >= 2:
			history = append(history, file)
		}
	}
	number := func(file string) int { n, _ := hudi.ArchiveNumber(path.Base(file)); return n }
	slices.SortFunc(logs, func(a, b string) int { return cmp.Or(cmp.Compare(number(b), number(a)), strings.Compare(b, a)) })
	if len(history) > 0 {
		logs = s.chooseHistory(ctx, archived, history)
	}
	for _, file := range logs {
		s.rules[file] = ruleCommitsOnly
		if !s.settings.ZipCommitsOnly {
			s.rules[file], h.archive = ruleArchive, append(h.archive, file)
		}
	}
	h.withheld = s.settings.ZipCommitsOnly && len(logs) > 0
	return h
}

// chooseHistory returns the files that the manifest in force lists, newest first.
func (s *selection) chooseHistory(ctx context.Context, folder string, manifests []string) []string {
	manifest := s.manifestInForce(ctx, folder, manifests)
	s.read(ctx, []string{manifest})
	s.rules[manifest], s.manifests = ruleArchive, append(s.manifests, manifest)
	var files []string
	for _, name := range s.histories[manifest] {
		if _, listed := s.candidates[folder+"/"+name]; listed {
			files = append(files, folder+"/"+name)
		}
	}
	newest := func(file string) string { _, t, _ := hudi.HistoryRange(path.Base(file)); return t }
	slices.SortFunc(files, func(a, b string) int { return cmp.Or(strings.Compare(newest(b), newest(a)), strings.Compare(b, a)) })
	return slices.Compact(files)
}

// manifestInForce returns the one that the report read, or else the one that Hudi would.
func (s *selection) manifestInForce(ctx context.Context, folder string, listed []string) string {
	for file := range maps.Keys(s.histories) {
		if path.Dir(file) == folder {
			return file
		}
	}
	text, _ := storage.ReadFile(ctx, s.store, folder+"/"+hudi.HistoryVersionFile, 100)
	if n, err := strconv.Atoi(string(bytes.TrimSpace(text))); err == nil {
		return folder + "/" + hudi.ManifestName(n)
	}
	return slices.MaxFunc(listed, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) })
}

// read copies those of the files that have not been copied, in bounded memory.
func (s *selection) read(ctx context.Context, files []string) {
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { _, done := s.copies[file]; return done })
	memory := semaphore.NewWeighted(bytesInFlight)
	var readers errgroup.Group
	readers.SetLimit(s.settings.Concurrency)
	for _, file := range files {
		f, listed := s.candidates[file]
		if kind := kindOf(path.Split(file)); listed && f.Size == 0 && kind == instantFile || kind == heartbeatFile {
			s.mu.Lock()
			s.copies[file] = outcome{entry: &entry{name: s.masker().Path(file)}}
			s.mu.Unlock()
			continue
		}
		readers.Go(func() error {
			var data []byte
			weight := min(f.Size, bytesInFlight)
			err := memory.Acquire(ctx, weight)
			if err == nil {
				defer memory.Release(weight)
				data, err = storage.ReadFile(ctx, s.store, file, maxFileBytes)
			}
			s.copy(file, data, err)
			return nil
		})
	}
	_ = readers.Wait() // failures are recorded with their files
}
