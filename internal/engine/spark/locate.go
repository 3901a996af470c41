package spark

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

// The layouts of org.apache.spark.deploy.history.EventLogFileWriter, where APP is <id>[_<attempt>]:
//
//	APP[.<codec>][.inprogress]
//	eventlog_v2_APP/events_<n>_APP[.<codec>][.compact]      n counts from 1
//	eventlog_v2_APP/appstatus_APP[.inprogress]              empty
//
// Databricks delivers one application as eventlog-<time>.gz files followed by one named eventlog.
const rollingPrefix = "eventlog_v2_"

var (
	rollingPart    = regexp.MustCompile(`^events_(\d{1,9})_([^.]+)`)
	databricksPart = regexp.MustCompile(`^eventlog-\d{4}-\d\d-\d\d--`)
	attemptSuffix  = regexp.MustCompile(`^(application_\d+_\d+)(?:_(\d+))?$|^(.+)_(\d{1,3})$`)
	unsafeInName   = regexp.MustCompile(`[^\w.-]`)
)

// logFile is a file in a store or in a zip.
type logFile struct {
	name  string
	index int
	open  func() (io.ReadCloser, error)
}

// eventLog is the files of one attempt, in order.
type eventLog struct {
	name       string // APP
	files      []logFile
	inProgress bool
	compacted  bool
	missing    int // parts of a rolling log
}

// logSet gathers files into logs, by APP.
type logSet map[string]*eventLog

func (s logSet) add(name string, open func() (io.ReadCloser, error)) {
	if strings.HasPrefix(name, ".") {
		return
	}
	app, _, _ := strings.Cut(name, ".")
	app, isStatus := strings.CutPrefix(app, "appstatus_")
	file := logFile{name: name, open: open}
	if m := rollingPart.FindStringSubmatch(name); m != nil {
		file.index, _ = strconv.Atoi(m[1])
		app = m[2]
	} else if databricksPart.MatchString(name) {
		file.index, app = -1, "eventlog"
	}
	if s[app] == nil {
		s[app] = &eventLog{name: app}
	}
	if isStatus {
		s[app].inProgress = strings.HasSuffix(name, ".inprogress")
		return
	}
	s[app].files = append(s[app].files, file)
}

// arrange orders a log's files and drops those that another stands for: the parts before a compacted one, and copies.
func (l *eventLog) arrange() {
	compact := func(f logFile) bool { return strings.Contains(f.name, ".compact") }
	rank := func(f logFile) int {
		switch {
		case compact(f):
			return 0
		case strings.Contains(f.name, ".inprogress"):
			return 2
		}
		return 1
	}
	slices.SortFunc(l.files, func(a, b logFile) int {
		return cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(rank(a), rank(b)), cmp.Compare(a.name, b.name))
	})
	l.files = slices.CompactFunc(l.files, func(a, b logFile) bool { return a.index == b.index && a.index >= 0 })
	for i, f := range slices.Backward(l.files) {
		if compact(f) {
			l.files, l.compacted = l.files[i:], true
			break
		}
	}
	if last := l.files[len(l.files)-1]; last.index > 0 {
		l.files = slices.DeleteFunc(l.files, func(f logFile) bool { return f.index <= 0 })
		l.missing = last.index - len(l.files)
		if l.compacted {
			l.missing -= l.files[0].index - 1
		}
	} else {
		l.inProgress = strings.Contains(last.name, ".inprogress")
	}
}

var errNoLog = safe.NewError("there is no Spark event log there; it is what spark.eventLog.dir holds")

// locate finds the one log that where and app mean.
func locate(ctx context.Context, store storage.Store, where, app string) (*eventLog, error) {
	logs := logSet{}
	file, err := store.Stat(ctx, where)
	switch {
	case errors.Is(err, storage.ErrNotFound):
		err = logs.addFolder(ctx, store, where, app)
		if errors.Is(err, storage.ErrNotFound) {
			err = errNoLog
		}
	case err != nil:
	case isZip(ctx, store, where):
		err = logs.addZip(&blockCache{r: storage.ReaderAt(ctx, store, where)}, file.Size)
	default:
		logs.add(strings.TrimLeft(file.Name, "."), opener(ctx, store, where))
	}
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(logs, func(_ string, l *eventLog) bool { return len(l.files) == 0 })
	return logs.choose(app)
}

func opener(ctx context.Context, store storage.Store, file string) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		r, _, err := store.Open(ctx, file)
		return r, err
	}
}

// addFolder lists only the rolling log that will be read: a shared log folder holds thousands.
func (s logSet) addFolder(ctx context.Context, store storage.Store, dir, app string) error {
	folder, err := store.List(ctx, dir)
	if err != nil {
		return err
	}
	for _, f := range folder.Files {
		s.add(f.Name, opener(ctx, store, storage.Join(dir, f.Name)))
	}
	var rolling []string
	for _, name := range folder.Folders {
		if name, ok := strings.CutPrefix(name, rollingPrefix); ok {
			rolling = append(rolling, name)
		}
	}
	if len(rolling) == 0 {
		return nil
	}
	if app != "" && len(matching(rolling, app)) == 0 && len(matching(slices.Collect(maps.Keys(s)), app)) > 0 {
		return nil
	}
	name, err := chooseName(append(rolling, s.realNames()...), app)
	if err != nil || !slices.Contains(rolling, name) {
		return err
	}
	clear(s)
	return s.addFolder(ctx, store, storage.Join(dir, rollingPrefix+name), "")
}

func isZip(ctx context.Context, store storage.Store, file string) bool {
	head := make([]byte, len(zipMagic))
	n, _ := store.ReadAt(ctx, file, head, 0)
	return string(head[:n]) == zipMagic
}

func (s logSet) addZip(r io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return safe.NewError("the zip of event logs is damaged or cut off")
	}
	if len(archive.File) == 0 {
		return safe.NewError("the zip is empty, as a live Spark UI's download is; use the UI's address, or the History Server's download")
	}
	for _, f := range archive.File {
		if !f.FileInfo().IsDir() {
			s.add(path.Base(strings.ReplaceAll(f.Name, `\`, "/")), f.Open)
		}
	}
	return nil
}

// realNames leaves out a README and the like, by reading the start of each file, unless there are too many to try.
func (s logSet) realNames() []string {
	var names []string
	for name, l := range s {
		if len(s) > 32 || slices.ContainsFunc(l.files, holdsEvents) {
			names = append(names, name)
		}
	}
	return names
}

func holdsEvents(f logFile) bool {
	raw, err := f.open()
	if err != nil {
		return true // reading it will say why not
	}
	defer raw.Close()
	text, release, err := decompress(raw)
	if err != nil {
		return false
	}
	defer release()
	head := make([]byte, 256)
	n, _ := io.ReadFull(text, head)
	return strings.Contains(string(head[:n]), `"Event"`)
}

func (s logSet) choose(app string) (*eventLog, error) {
	names := slices.Collect(maps.Keys(s))
	if len(names) > 1 && len(matching(names, app)) == 0 {
		names = s.realNames()
	}
	name, err := chooseName(names, app)
	if err != nil {
		return nil, err
	}
	s[name].arrange()
	return s[name], nil
}

// chooseName takes the last attempt of the application asked for, or of the only one.
func chooseName(names []string, app string) (string, error) {
	if len(names) == 0 {
		return "", errNoLog
	}
	wanted := matching(names, app)
	if len(wanted) > 0 {
		names = wanted
	}
	ids := map[string]bool{}
	for _, name := range names {
		id, _ := splitAttempt(name)
		ids[id] = true
	}
	if len(ids) > 1 {
		newestFirst := slices.Sorted(maps.Keys(ids))
		slices.Reverse(newestFirst)
		return "", errChoose(newestFirst, len(ids), app)
	}
	return slices.MaxFunc(names, func(a, b string) int {
		_, attemptA := splitAttempt(a)
		_, attemptB := splitAttempt(b)
		return cmp.Compare(attemptA, attemptB)
	}), nil
}

func matching(names []string, app string) []string {
	app = strings.NewReplacer("/", "_", ".", "_", " ", "-", ":", "-").Replace(app)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		id, _ := splitAttempt(name)
		return !strings.EqualFold(name, app) && !strings.EqualFold(id, app)
	})
}

func splitAttempt(name string) (id string, attempt int) {
	m := attemptSuffix.FindStringSubmatch(name)
	if m == nil {
		return name, 0
	}
	attempt, _ = strconv.Atoi(m[2] + m[4])
	return m[1] + m[3], attempt
}

// errChoose lists ids, which Spark makes up, and not names, which people do.
func errChoose(ids []string, total int, asked string) error {
	const shown = 10
	var list safe.Text
	for _, id := range ids[:min(len(ids), shown)] {
		list += ", " + safe.ID(unsafeInName.ReplaceAllString(id[:min(len(id), 80)], "-"))
	}
	if total > shown {
		list += safe.Sprintf(" and %d more", total-shown)
	}
	problem := safe.Sprintf("there are %d applications", total)
	if asked != "" {
		problem = "no application there has that id"
	}
	return safe.Errorf("%s; choose with --app: %s", problem, list[2:])
}

// blockCache turns the zip reader's small reads into few large ones, which matters on S3.
type blockCache struct {
	r      io.ReaderAt
	offset int64
	block  []byte
}

func (c *blockCache) ReadAt(p []byte, offset int64) (int, error) {
	if offset < c.offset || offset+int64(len(p)) > c.offset+int64(len(c.block)) {
		size := max(4<<20, len(p))
		block := slices.Grow(c.block[:0], size)[:size]
		n, err := c.r.ReadAt(block, offset)
		c.offset, c.block = offset, block[:n]
		if n < len(p) {
			return copy(p, c.block), err
		}
	}
	return copy(p, c.block[offset-c.offset:]), nil
}
