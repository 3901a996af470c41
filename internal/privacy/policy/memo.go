package policy

import (
	"strings"
	"sync"
	"sync/atomic"
)

const memoBytes = 8 << 20

// memo remembers what a rule made of the texts that a table repeats, in bounded memory. The zero value is empty.
type memo struct {
	results sync.Map
	bytes   atomic.Int64
}

func (m *memo) has(text string) bool {
	_, ok := m.results.Load(text)
	return ok
}

func (m *memo) get(text string, rule func(string) string) string {
	if known, ok := m.results.Load(text); ok {
		return known.(string)
	}
	text = strings.Clone(text) // it may be part of a large file
	result := rule(text)
	const entryBytes = 128
	if m.bytes.Add(int64(entryBytes+len(text)+len(result))) > memoBytes {
		m.results.Clear()
		m.bytes.Store(0)
	}
	m.results.Store(text, result)
	return result
}
