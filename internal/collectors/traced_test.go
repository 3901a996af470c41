package collectors_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/collectors"
	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/testutil/fixture"
)

// collectTraced reads a table with one failure, whose message names a file under another scheme and prefix.
func collectTraced(t *testing.T, store storage.Store, path, frame string, change ...func(*settings.Settings)) (*facts.Table,
	[]facts.TracedFile) {
	t.Helper()
	if path != "" {
		path = "abfss://box@account/elsewhere/" + path
	}
	f := logs.Parse("java.io.IOException: cannot read " + path + "\n\tat org.apache.hudi." + frame + "(Source.java:1)")
	f.Origin, f.Ended = facts.OriginLog, true
	s, _ := settings.Parse(nil)
	for _, apply := range change {
		apply(s)
	}
	judge, _ := checks.New(nil, nil)
	table, err := collectors.Collect(t.Context(), &collectors.Request{
		Store: store, Settings: s, Limits: judge.Limits, AsOf: time.Now(), Progress: new(collectors.Progress),
		Engine: collectors.EngineSources{Table: "/copy/elsewhere", Logs: func(context.Context) (logs.Logs, error) {
			return logs.Logs{Failures: []facts.Failure{f}}, nil
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return table, table.Engine.Failures[0].Files
}

// hudiFiles returns the data files, timeline files and properties of a table and of its metadata table.
func hudiFiles(t *testing.T, dir string) (paths []string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		_, data := hudi.ParseDataFile(entry.Name())
		_, instant := hudi.ParseInstantName(entry.Name())
		if !entry.IsDir() && (data || instant || entry.Name() == hudi.PropertiesFile) {
			paths = append(paths, filepath.ToSlash(path[len(dir)+1:]))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestFilesThatHudiWroteAreSound(t *testing.T) {
	for _, name := range []string{"mor_v6", "mor_v9", "log_compacted_v6"} {
		dir := fixture.Table(t, name)
		for some := range slices.Chunk(hudiFiles(t, dir), 16) {
			_, files := collectTraced(t, open(t, dir), strings.Join(some, " abfss://box@account/elsewhere/"), "X.y")
			if len(files) != len(some) {
				t.Errorf("%s: of %q, it found %+v", name, some, files)
			}
			for _, file := range files {
				if file.State != facts.FileSound {
					t.Errorf("%s: %+v", name, file)
				}
			}
		}
	}
}

// unreadable denies the content of one file.
type unreadable struct {
	storage.Store
	path string
}

var errDenied = &storage.Error{Op: "read", Reason: "permission denied", Err: storage.ErrDenied}

func (s unreadable) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	if path == s.path {
		return nil, 0, errDenied
	}
	return s.Store.Open(ctx, path)
}

func (s unreadable) ReadAt(ctx context.Context, path string, p []byte, offset int64) (int, error) {
	if path == s.path {
		return 0, errDenied
	}
	return s.Store.ReadAt(ctx, path, p, offset)
}

func TestWhatIsWrongWithATracedFile(t *testing.T) {
	for _, name := range []string{"mor_v6", "mor_v9"} {
		dir := fixture.Table(t, name)
		store, live := open(t, dir), map[string]facts.TracedFile{}
		for some := range slices.Chunk(hudiFiles(t, dir), 16) {
			_, files := collectTraced(t, store, strings.Join(some, " abfss://box@account/elsewhere/"), "X.y")
			for _, file := range files {
				isData := file.Role == facts.FileBase || file.Role == facts.FileLog
				if isData && file.Live && file.Recorded > 0 {
					live[map[bool]string{true: "metadata "}[file.Metadata]+string(file.Role)] = file
				} else if isData && !file.Live && file.SupersededBy <= file.WrittenBy {
					t.Errorf("%s: nothing has superseded %+v", name, file)
				}
			}
		}
		if len(live) < 3 {
			t.Fatalf("%s has only %+v", name, live)
		}
		for _, sound := range live {
			expectFaults(t, store, dir, sound)
		}
	}
}

func expectFaults(t *testing.T, store storage.Store, dir string, sound facts.TracedFile) {
	t.Helper()
	table, files := collectTraced(t, unreadable{store, sound.Path}, sound.Path, "X.y")
	if len(files) != 1 || files[0].State != facts.FileNotRead || !sound.Metadata && len(table.Collection.Problems) > 0 {
		t.Errorf("denied: %+v, with %+v", files, table.Collection.Problems)
	}
	forbid := func(s *settings.Settings) { s.NoDataFiles = true }
	watched := hookedStore{Store: store, before: func(op, path string) error {
		if (op == "open" || op == "read") && !strings.HasPrefix(path, hudi.MetaFolder) {
			t.Errorf("%s was opened, although that is forbidden", path)
		}
		return nil
	}}
	if _, files := collectTraced(t, watched, sound.Path, "X.y", forbid); (files[0].State == facts.FileSound) != sound.Metadata {
		t.Errorf("with no data file to be opened: %+v", files)
	}
	path := filepath.Join(dir, sound.Path)
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	write := func(content []byte) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	defer write(whole)
	damaged := slices.Concat(whole[:4], []byte(strings.Repeat("\xff", 60)), whole[64:])
	for want, content := range map[facts.FileState][]byte{
		facts.FileEmpty: {}, facts.FileOtherSize: whole[:len(whole)-9], facts.FileDamaged: damaged, facts.FileAbsent: nil,
	} {
		write(content)
		if content == nil {
			_ = os.Remove(path)
		}
		table, files := collectTraced(t, store, sound.Path, "X.y")
		if len(files) != 1 || files[0].State != want || !files[0].Live || files[0].WrittenBy != sound.WrittenBy || sound.WrittenBy == "" {
			t.Errorf("%s, %s: %+v", sound.Path, want, files)
		} else if told := len(table.Files.Invalid.Items); want != facts.FileAbsent && !sound.Metadata && told != 1 {
			t.Errorf("%s, %s: the checks are told of %d files", sound.Path, want, told)
		}
	}
	if sound.Role == facts.FileLog { // a trace that names no file
		write(damaged)
		frame := map[bool]string{true: "io.hfile.HFileReaderImpl.next", false: "common.table.log.HoodieLogFileReader.next"}[sound.Metadata]
		if _, files := collectTraced(t, store, "", frame); len(files) != 1 || files[0].Path != sound.Path {
			t.Errorf("the search for %s found %+v", sound.Path, files)
		}
	}
}

func TestATraceLeadsToNoFileOutsideTheTable(t *testing.T) {
	if _, files := collectTraced(t, open(t, fixture.Table(t, "mor_v6")), ".hoodie/../../.hoodie/hoodie.properties", "X.y"); len(files) > 0 {
		t.Errorf("%+v", files)
	}
}
