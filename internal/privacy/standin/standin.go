// Package standin makes the stand-ins for names, and keeps the key and the reverse map for the table's owner.
//
// A stand-in is a keyed hash, so it is the same from run to run, and nobody without the key can test a guess against it.
// Those of partition values keep their order instead, and are the same from run to run through the map.
package standin

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"math"
	"slices"
	"strings"
	"sync"
)

// length is in base-32 digits. Sixty bits keep a million names apart.
const length = 12

var alphabet = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// OwnPackage is put before the stand-in of a class that is in no library's package.
const OwnPackage = "user.code."

// manyNames is how many names are remembered before OneOfMany stops adding to them.
const manyNames = 100_000

// Names makes the stand-ins of one table. It is safe for concurrent use.
type Names struct {
	key     []byte
	mu      sync.RWMutex
	byName  map[[2]string]string
	unsaved map[string]string // names by stand-in, apart from those in levels

	// kept returns the stand-ins of earlier runs. Recall calls it once.
	kept   func() Map
	recall sync.Once
	levels []*level
}

// New returns stand-ins under the given key.
func New(key []byte) *Names {
	return &Names{key: key, byName: map[[2]string]string{}, unsaved: map[string]string{}, kept: func() Map { return nil }}
}

// allUnsaved yields the stand-ins that the reverse map may lack, with their names. The caller holds the lock.
func (n *Names) allUnsaved(yield func(standIn, name string) bool) {
	for standIn, name := range n.unsaved {
		if !yield(standIn, name) {
			return
		}
	}
	for _, l := range n.levels {
		more := true
		l.values.Ascend(func(p *placed) bool {
			more = !p.unsaved || yield(l.prefix+p.fraction(), p.value())
			return more
		})
		if !more {
			return
		}
	}
}

func (n *Names) anyUnsaved() bool {
	for range n.allUnsaved {
		return true
	}
	return false
}

func (n *Names) markSaved() {
	clear(n.unsaved)
	for _, l := range n.levels {
		l.values.Ascend(func(p *placed) bool { p.unsaved = false; return true })
	}
}

// Sum returns the keyed hash of a text, for stand-ins of other forms.
func (n *Names) Sum(purpose, text string) []byte {
	mac := hmac.New(sha256.New, n.key)
	mac.Write([]byte(purpose + "\x00" + text))
	return mac.Sum(nil)
}

// Of returns the stand-in for a name, as prefix_hash, which is a valid name in Avro and in SQL.
//
// Names that differ only in letter case get stand-ins that do so too, since such a change of a column is a finding.
func (n *Names) Of(prefix, name string) string { return n.of(prefix, name, math.MaxInt) }

// OneOfMany is Of for the names that a table may have millions of. Past a limit they are left out of the reverse map.
func (n *Names) OneOfMany(prefix, name string) string { return n.of(prefix, name, manyNames) }

func (n *Names) of(prefix, name string, limit int) string {
	n.mu.RLock()
	standIn, known := n.byName[[2]string{prefix, name}]
	full := len(n.byName) >= limit
	n.mu.RUnlock()
	if known {
		return standIn
	}
	standIn = n.spell(prefix, name)
	if !full {
		name = strings.Clone(name)
		n.mu.Lock()
		defer n.mu.Unlock()
		n.byName[[2]string{prefix, name}], n.unsaved[standIn] = standIn, name
	}
	return standIn
}

// exactKinds are the prefixes of the names in which letter case means nothing to a finding. Their stand-ins read better
// without capitals.
var exactKinds = []string{"Class", "package", "method", "source", "frame", "key", "value", "version", "text"}

func (n *Names) spell(prefix, name string) string {
	lower := strings.ToLower(name)
	if slices.Contains(exactKinds, prefix) {
		lower = name
	}
	text := []byte(prefix + "_" + alphabet.EncodeToString(n.Sum(prefix, lower))[:length])
	if name != lower {
		capitals := n.Sum("case", name)
		for i, c := range text {
			if c >= 'a' && c <= 'z' && (i == 0 || capitals[i%len(capitals)]&1 == 1) {
				text[i] -= 'a' - 'A'
			}
		}
	}
	return string(text)
}
