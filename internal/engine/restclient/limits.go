package restclient

import (
	"io"
)

// MaxBytes limits the JSON from an engine, in a reply or in one line of an event log.
const MaxBytes = 256 << 20

// cappedReader counts bytes after any gzip encoding has been undone.
type cappedReader struct {
	r    io.Reader
	left int64
}

func (c *cappedReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.left -= int64(n)
	if c.left < 0 {
		return 0, errTooLarge
	}
	return n, err
}
