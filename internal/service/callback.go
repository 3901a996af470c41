package service

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode"

	"hudidoctor/internal/audit"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// The reasons why a callback is refused.
var (
	ErrBadKey      = errors.New("HUDI-CALLBACK-KEY is not the key of a job with trigger.callback=true")
	ErrBadCallback = errors.New("the body is not Hudi's commit callback: JSON with a basePath that is an absolute path, or a " +
		drivers.SchemeList("or") + " URL")
	ErrNoTable = errors.New("no job with that key names the table at basePath")
)

const (
	maxPathBytes = 4096
	// maxWriterWait is how long a writer is kept waiting for the history.
	maxWriterWait = 25 * time.Millisecond
)

// callbackTarget is the key and the paths for which a job accepts callbacks.
type callbackTarget struct {
	key [sha256.Size]byte
	audit.Coverage
}

// Callback takes Hudi's HoodieWriteCommitCallbackMessage, and returns when the table is in the queue. The writer waits for
// the reply, so if the history is slow or down, Callback returns after maxWriterWait and the table is queued later.
func (s *Service) Callback(key string, body io.Reader) error {
	path, tables, err := s.accept(key, body)
	if err != nil {
		if s.refusals.shouldLog(err) {
			s.log.Warn("callback refused", "error", err, "path", path)
		}
		return err
	}
	written, err := s.inbox.add(tables)
	if err != nil {
		return err
	}
	select {
	case <-written:
	case <-time.After(maxWriterWait):
	}
	return nil
}

// accept returns the table as each of its jobs spells it, and the path for the log, if known. It reads the body only if
// the key is right, and only up to basePath.
func (s *Service) accept(key string, body io.Reader) (path string, tables []jobTable, err error) {
	given := sha256.Sum256([]byte(strings.TrimSpace(key)))
	var jobs []*job
	for _, j := range s.options.Folder.current.Load().jobs {
		if j.callback != nil && subtle.ConstantTimeCompare(given[:], j.callback.key[:]) == 1 {
			jobs = append(jobs, j)
		}
	}
	if jobs == nil {
		return "", nil, ErrBadKey
	}
	at, err := basePath(body)
	if err != nil {
		return "", nil, err
	}
	path = at.String()
	for _, j := range jobs {
		if j.plan.Anonymizes() {
			path = "<hidden>"
		}
		if table, covered := j.callback.Covers(at); covered {
			tables = append(tables, jobTable{j.Name, table.String()})
		}
	}
	if tables == nil {
		err = ErrNoTable
	}
	return path, tables, err
}

// refusals keeps a writer that is set up wrongly from filling the log.
type refusals struct {
	mu     sync.Mutex
	logged map[error]time.Time
}

// shouldLog is true once a minute for each reason.
func (r *refusals) shouldLog(reason error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.logged[reason]) < time.Minute {
		return false
	}
	r.logged[reason] = time.Now()
	return true
}

// basePath reads up to that member. Hudi writes it before the statistics, which have an element for each file.
func basePath(body io.Reader) (storage.Location, error) {
	message := json.NewDecoder(body)
	if open, err := message.Token(); err != nil || open != json.Delim('{') {
		return storage.Location{}, ErrBadCallback
	}
	for message.More() {
		var value json.RawMessage
		name, err := message.Token()
		if err != nil || message.Decode(&value) != nil {
			break
		}
		if name != "basePath" {
			continue
		}
		var text string
		if json.Unmarshal(value, &text) != nil || !plainPath(text) {
			break
		}
		at, err := drivers.Parse(text)
		if _, unsupported := errors.AsType[*drivers.UnsupportedSchemeError](err); unsupported {
			return at, ErrNoTable
		} else if err != nil || !plainPath(at.String()) {
			break
		}
		return at, nil
	}
	return storage.Location{}, ErrBadCallback
}

// plainPath refuses a relative path, an overlong one, and one with control characters.
func plainPath(text string) bool {
	scheme, _, isURL := strings.Cut(text, ":/")
	return len(text) <= maxPathBytes && !strings.ContainsFunc(text, unicode.IsControl) &&
		(filepath.IsAbs(text) || isURL && len(scheme) > 1 && !strings.ContainsFunc(scheme, notInScheme))
}

func notInScheme(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
}
