// Package jobfile reads a folder of job files, by the conventions of Gobblin's PullFileLoader.
//
//	jobs/lake.properties          inherited by every job; names the history
//	jobs/sales/sales.properties   inherited by the jobs in and below sales, and beats the file above
//	jobs/sales/orders.job         a job, whose own keys beat both; .pull is the same
//
// Unlike Gobblin it resolves ${name} after merging, and takes an unknown name or a value that it cannot decrypt for an error.
package jobfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/format/shell"
)

// Folder is all that a folder of job files holds.
type Folder struct {
	// Root has the values of the top folder's .properties file that hold for all jobs: job.history.* and trigger.stomp.*.
	Root Values
	// Jobs are in the order of their files' paths, the disabled ones included.
	Jobs   []*Job
	Broken []Broken
}

// Broken is a job file, or a folder of them, that cannot be used. The cause may be in a file that it inherits.
type Broken struct {
	File string
	Name string // the job's, if it could be read
	Err  error
}

// Load reads every job below dir. A broken file stops only the jobs that depend on it, so Load fails only if dir
// cannot be listed or the values in Folder.Root cannot be had.
func Load(dir string) (*Folder, error) {
	dir, err := shell.Expand(dir)
	if err != nil {
		return nil, err
	}
	l := &loader{Folder: &Folder{}, referred: map[string]bool{}}
	shared, err := l.walk(dir, nil, nil)
	if err != nil {
		return nil, err
	}
	if l.Root, err = merge(shared).resolve(isRootKey); err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, layers := range l.found {
		file := layers[len(layers)-1].path
		job, err := newJob(layers, l.referred)
		if first, taken := files[job.Name]; err == nil && taken && !job.Disabled {
			err = job.Values[keyName].errorf("%s has this name already", first)
		}
		if err != nil {
			l.Broken = append(l.Broken, Broken{file, job.Name, err})
			continue
		}
		l.Jobs = append(l.Jobs, job)
		if !job.Disabled {
			files[job.Name] = file
		}
	}
	return l.Folder, nil
}

// layer is one parsed file.
type layer struct {
	path    string
	entries []properties.Entry
	root    bool // it is the top folder's .properties file
}

type loader struct {
	*Folder
	found    [][]layer       // for each job, its files from the top down
	referred map[string]bool // the names inside any ${}, in lower case
}

// walk notes the jobs below a folder, and returns the files that they all inherit.
func (l *loader) walk(dir string, inherited []layer, parents []fs.FileInfo) ([]layer, error) {
	self, err := os.Stat(dir)
	if err == nil && !self.IsDir() {
		return nil, fmt.Errorf("%s is a file: name the folder of job files, and choose one job with --job", dir)
	}
	if err == nil && slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, self) }) {
		return inherited, nil
	}
	shared, jobs, folders, err := list(dir)
	if err != nil {
		return nil, err
	}
	if len(shared) > 1 {
		return nil, fmt.Errorf("%s and %s are in one folder, which may have only one .properties file", shared[0], shared[1])
	}
	for _, path := range shared {
		file, err := l.read(path)
		if err != nil {
			return nil, err
		}
		file.root = len(parents) == 0
		inherited = append(slices.Clip(inherited), file)
	}
	for _, path := range jobs {
		if file, err := l.read(path); err != nil {
			l.Broken = append(l.Broken, Broken{File: path, Err: err})
		} else {
			l.found = append(l.found, append(slices.Clip(inherited), file))
		}
	}
	for _, path := range folders {
		if _, err := l.walk(path, inherited, append(parents, self)); err != nil {
			l.Broken = append(l.Broken, Broken{File: path, Err: err})
		}
	}
	return inherited, nil
}

// list sorts a folder's entries by kind. Hidden ones are editors' leftovers, or the copies behind a Kubernetes volume.
func list(dir string) (shared, jobs, folders []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, nil, fmt.Errorf("cannot list the job folder %s: %w", dir, cmp.Or(errors.Unwrap(err), err))
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch extension := strings.ToLower(filepath.Ext(strings.TrimSpace(path))); {
		case strings.HasPrefix(entry.Name(), "."), err == nil && !info.IsDir() && !info.Mode().IsRegular():
		case err == nil && info.IsDir():
			folders = append(folders, path)
		case extension == ".properties":
			shared = append(shared, path)
		case extension == ".job", extension == ".pull":
			jobs = append(jobs, path)
		}
	}
	return shared, jobs, folders, nil
}

func (l *loader) read(path string) (layer, error) {
	data, err := properties.ReadFile(path)
	if err != nil {
		return layer{}, fmt.Errorf("cannot read %s: %w", path, err)
	}
	file, err := properties.Parse(data)
	if err != nil {
		return layer{}, fmt.Errorf("%s, %w", path, err)
	}
	for _, entry := range file.Entries {
		for _, part := range strings.Split(entry.Value, "${")[1:] {
			name, _, _ := strings.Cut(part, "}")
			l.referred[strings.ToLower(strings.TrimSpace(name))] = true
		}
	}
	return layer{path: path, entries: file.Entries}, nil
}
