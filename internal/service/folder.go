package service

import (
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"hudidoctor/internal/audit"
	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/service/metastore"
	"hudidoctor/internal/settings"
)

// rereadInterval catches the changes that no fingerprint shows, such as a new master password.
const rereadInterval = time.Minute

// Folder is a folder of job files that is read again when it changes.
type Folder struct {
	dir     string
	current atomic.Pointer[jobSet]

	// Only reload uses these.
	logged     *jobSet
	read, seen string // the fingerprints of what was last read, and of what was there a tick ago
	readAt     time.Time
	revisions  int
}

// jobSet is the jobs at one time. It does not change.
type jobSet struct {
	jobs map[string]*job
	idle []Job // disabled, or broken with no good version

	root      jobfile.Values
	broker    metastore.Broker // the zero value if there is none
	retention history.Retention
}

// OpenFolder reads the jobs below dir. It fails, with a *settings.Error, only for what would break every job.
func OpenFolder(dir string) (*Folder, error) {
	f := &Folder{dir: dir, read: jobfile.Fingerprint(dir), readAt: time.Now(), logged: &jobSet{}}
	set, err := f.load(f.logged)
	if err != nil {
		return nil, settings.Errorf("%w", err)
	}
	f.current.Store(set)
	return f, nil
}

// Root returns the values that hold for all jobs.
func (f *Folder) Root() jobfile.Values { return f.current.Load().root }

// reload reads the files once a change has lasted for a tick, so that it sees no half-written file, and does not take one
// that is being replaced for removed. It reports whether it read them.
func (f *Folder) reload(log *slog.Logger) bool {
	defer func() { f.logChanges(log) }()
	old := f.current.Load()
	fingerprint := jobfile.Fingerprint(f.dir, old.mutes()...)
	steady := fingerprint == f.seen
	f.seen = fingerprint
	if !steady || fingerprint == f.read && time.Since(f.readAt) < rereadInterval {
		return false
	}
	set, err := f.load(old)
	if jobfile.Fingerprint(f.dir, old.mutes()...) != fingerprint {
		return false
	}
	if err != nil {
		set = &jobSet{jobs: map[string]*job{}, root: old.root, broker: old.broker, retention: old.retention}
		set.addBroken(jobfile.Broken{File: f.dir, Err: err}, old)
	}
	f.read, f.readAt = fingerprint, time.Now()
	f.current.Store(set)
	return true
}

func (f *Folder) load(old *jobSet) (*jobSet, error) {
	files, err := jobfile.Load(f.dir)
	if err != nil {
		return nil, err
	}
	set := &jobSet{jobs: map[string]*job{}, root: files.Root}
	if set.retention, err = audit.ReadRetention(files.Root); err != nil {
		return nil, err
	}
	broker, err := metastore.ParseBroker(files.Root)
	if err != nil {
		return nil, err
	} else if broker != nil {
		set.broker = *broker
	}
	for _, file := range files.Jobs {
		if file.Disabled {
			set.idle = append(set.idle, Job{Name: file.Name, File: file.File, State: Disabled})
			continue
		}
		j, err := newJob(file)
		if err == nil && j.rule != nil && broker == nil {
			err = file.Values["trigger.datasets"].Error(errNoBroker)
		}
		if err != nil {
			files.Broken = append(files.Broken, jobfile.Broken{File: file.File, Name: file.Name, Err: err})
			continue
		}
		j.plan = j.plan.For(audit.Audience{}, set.retention)
		if before := old.jobs[j.Name]; before != nil && sameValues(before.Values, j.Values) {
			j.revision = before.revision
		} else {
			f.revisions++
			j.revision = f.revisions
		}
		set.jobs[j.Name] = j
	}
	for _, broken := range files.Broken {
		set.addBroken(broken, old)
	}
	return set, nil
}

func sameValues(a, b jobfile.Values) bool {
	return maps.EqualFunc(a, b, func(a, b jobfile.Value) bool { return a.Text == b.Text })
}

// addBroken keeps the last good version of each job in a broken file or folder.
func (set *jobSet) addBroken(b jobfile.Broken, old *jobSet) {
	shown := false
	for name, before := range old.jobs {
		rest, err := filepath.Rel(b.File, before.File)
		if inside := err == nil && filepath.IsLocal(rest); set.jobs[name] == nil && (inside || name == b.Name) {
			kept := *before
			kept.broken = b.Err
			set.jobs[name], shown = &kept, shown || rest == "." || name == b.Name
		}
	}
	if !shown {
		set.idle = append(set.idle, Job{Name: b.Name, File: b.File, State: Broken, Error: b.Err.Error()})
	}
}

// names returns the jobs that are there, even if broken. It returns false if a broken file may hold yet another, in
// which case nothing that is kept for a job may be dropped.
func (set *jobSet) names() (names []string, all bool) {
	names, all = slices.Collect(maps.Keys(set.jobs)), true
	for _, idle := range set.idle {
		if idle.State == Broken {
			names, all = append(names, idle.Name), all && idle.Name != ""
		}
	}
	slices.Sort(names)
	return names, all
}

func (set *jobSet) mutes() (files []string) {
	for _, j := range set.jobs {
		if j.Mutes != "" {
			files = append(files, j.Mutes)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// problems returns why files are broken.
func (set *jobSet) problems() map[string]bool {
	problems := map[string]bool{}
	for _, j := range set.jobs {
		if j.broken != nil {
			problems[j.broken.Error()] = true
		}
	}
	for _, idle := range set.idle {
		if idle.State == Broken {
			problems[idle.Error] = true
		}
	}
	return problems
}

func (f *Folder) logChanges(log *slog.Logger) {
	old, set := f.logged, f.current.Load()
	f.logged = set
	if set == old {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(set.jobs)) {
		if j, before := set.jobs[name], old.jobs[name]; before == nil || before.revision != j.revision ||
			before.broken != nil && j.broken == nil {
			log.Info("job loaded", "job", name, "file", j.File)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old.jobs)) {
		if set.jobs[name] == nil {
			log.Info("job unloaded", "job", name)
		}
	}
	known := old.problems()
	for _, problem := range slices.Sorted(maps.Keys(set.problems())) {
		if !known[problem] {
			log.Error("job file is broken", "error", problem)
		}
	}
	if old.jobs == nil && len(set.jobs)+len(set.idle) == 0 {
		log.Warn("there is no .job or .pull file yet", "folder", f.dir)
	}
	if old.jobs != nil && !sameValues(historyValues(old.root), historyValues(set.root)) {
		log.Warn("job.history.store.* has changed, which takes a restart")
	}
}

func historyValues(root jobfile.Values) jobfile.Values {
	values := maps.Clone(root)
	maps.DeleteFunc(values, func(key string, _ jobfile.Value) bool { return !strings.HasPrefix(key, "job.history.store.") })
	return values
}
