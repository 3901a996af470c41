package collectors

import "sync/atomic"

// Progress counts the work of a report while it runs. It is safe for concurrent use. The zero value is ready.
type Progress struct {
	instants, expected, files atomic.Int64
}

// Reset starts the counts again.
func (p *Progress) Reset() {
	p.instants.Store(0)
	p.files.Store(0)
}

// ExpectInstants sets how many instants will be read.
func (p *Progress) ExpectInstants(n int) { p.expected.Store(int64(n)) }

// AddInstant counts one that has been read.
func (p *Progress) AddInstant() { p.instants.Add(1) }

// AddFiles counts listed files.
func (p *Progress) AddFiles(n int) { p.files.Add(int64(n)) }

// Read returns the counts so far.
func (p *Progress) Read() (instants, expected, files int64) {
	return p.instants.Load(), p.expected.Load(), p.files.Load()
}
