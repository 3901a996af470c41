package disk

import (
	"context"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/storage"
)

// manyFolders is the number of sub-folders above which their buffer is freed instead of reused.
const manyFolders = 10_000

// Walk implements storage.Store.
func (s *Store) Walk(ctx context.Context, dir string, skip []string, visit func(storage.Folder) error) error {
	if storage.Skipped(dir, skip) {
		return storage.Stopped(ctx, "list", dir)
	}
	queue := newQueue(dir)
	group, running := errgroup.WithContext(ctx)
	defer context.AfterFunc(running, queue.close)()
	// With a warm cache more threads than cores gain nothing, but a cold disk or a network file system needs a few.
	for range min(max(runtime.GOMAXPROCS(0), 4), 16) {
		group.Go(func() error {
			var c contents
			for path, ok := queue.take(); ok; path, ok = queue.take() {
				s.Lists.Add(1)
				err := c.read(running, s.local(path))
				if stopped := storage.Stopped(running, "list", dir); stopped != nil {
					return stopped
				}
				queue.finish(s.below(path, c.folders, skip))
				if len(c.folders) > manyFolders {
					c.folders = nil
				}
				folder := storage.Folder{Path: path, Files: c.files}
				if err != nil && !absent(err) {
					folder.Err = describe("list", path, err)
				}
				if len(folder.Files) > 0 || folder.Err != nil {
					if err := visit(folder); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return storage.Stopped(ctx, "list", dir)
}

// below returns the paths of those sub-folders of dir that a walk enters.
func (s *Store) below(dir string, folders []subfolder, skip []string) []string {
	paths := make([]string, 0, len(folders))
	for _, sub := range folders {
		path := storage.Join(dir, sub.name)
		if !storage.Skipped(path, skip) && (!sub.linked || !s.loops(path)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// loops reports whether the link at path leads to a folder that holds, at any depth, one on the way to the link.
func (s *Store) loops(path string) bool {
	const separator = string(filepath.Separator)
	resolve := func(path string) (string, error) {
		resolved, err := filepath.EvalSymlinks(s.local(path))
		return strings.TrimSuffix(resolved, separator) + separator, err
	}
	target, err := resolve(path)
	if err != nil {
		return false // Reading it will say what is wrong.
	}
	for path != "" {
		path = path[:max(strings.LastIndexByte(path, '/'), 0)]
		if passed, err := resolve(path); err == nil && strings.HasPrefix(passed, target) {
			return true
		}
	}
	return false
}

// queue holds the folders that a walk has yet to read. The newest goes first, which keeps it short.
type queue struct {
	mu      sync.Mutex
	changed sync.Cond
	paths   []string
	reading int // taken and not finished
	closed  bool
}

func newQueue(first string) *queue {
	q := &queue{paths: []string{first}}
	q.changed.L = &q.mu
	return q
}

// take waits for a folder to read. It returns false when there will be no more.
func (q *queue) take() (string, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.paths) == 0 && q.reading > 0 && !q.closed {
		q.changed.Wait()
	}
	if len(q.paths) == 0 || q.closed {
		return "", false
	}
	path := q.paths[len(q.paths)-1]
	q.paths = q.paths[:len(q.paths)-1]
	q.reading++
	return path, true
}

// finish ends the reading of a folder, and adds those found in it.
func (q *queue) finish(found []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.paths = append(q.paths, found...)
	q.reading--
	if len(found) > 0 || q.reading == 0 {
		q.changed.Broadcast()
	}
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.changed.Broadcast()
}
