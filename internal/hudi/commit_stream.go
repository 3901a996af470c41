package hudi

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"unsafe"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/format/jsondepth"
	"hudidoctor/internal/privacy/safe"
)

// ErrLargeValue is for a commit that may be sound, but of which one part does not fit in memory.
var ErrLargeValue = safe.NewError("one value in it is over the limit on what is held in memory")

// StreamCommit is ReadCommit for a JSON commit that is too large to hold. It is slower, and holds one write stat at a time.
// Any other value may take up to limit bytes. A failure of r is reported as malformed JSON.
func StreamCommit(r io.Reader, limit int64, each func(partition string, s *WriteStat)) (*Commit, error) {
	s := jsonStream{input: &io.LimitedReader{R: r}, limit: limit}
	s.decoder = json.NewDecoder(s.input)
	if s.token() != json.Delim('{') {
		return nil, errNotCommit
	}
	var c Commit
	var stat WriteStat
	s.rest(json.Delim('{'), func(key string) {
		if key != "partitionToWriteStats" {
			c.setJSON(key, s.value(1))
			return
		}
		s.rest(s.token(), func(partition string) {
			s.rest(s.token(), func(string) {
				stat.readJSON(s.value(3))
				if s.err == nil {
					each(partition, &stat)
				}
			})
		})
	})
	if _, err := s.decoder.Token(); s.err == nil && !errors.Is(err, io.EOF) {
		return nil, errBadJSON
	}
	return &c, s.err
}

// jsonStream keeps its first error, after which it reads nothing.
type jsonStream struct {
	input   *io.LimitedReader
	limit   int64
	decoder *json.Decoder
	raw     json.RawMessage
	err     error
}

func (s *jsonStream) check(err error) {
	switch {
	case err != nil && s.input.N == 0:
		s.err = cmp.Or(s.err, ErrLargeValue)
	case err != nil:
		s.err = cmp.Or(s.err, errBadJSON)
	}
	s.input.N = s.limit
}

func (s *jsonStream) token() json.Token {
	s.check(nil)
	if s.err != nil {
		return nil
	}
	token, err := s.decoder.Token()
	s.check(err)
	return token
}

// value reads a whole value that lies so deep. The next one takes its memory.
func (s *jsonStream) value(depth int) gjson.Result {
	if s.err == nil {
		s.check(s.decoder.Decode(&s.raw))
	}
	text := unsafe.String(unsafe.SliceData(s.raw), len(s.raw))
	if s.err == nil && jsondepth.ExceededAt(text, depth) {
		s.err = errTooDeep
	}
	if s.err != nil {
		return gjson.Result{}
	}
	return gjson.Parse(text)
}

// rest has member read each member of the object or array that first opened. Any other value has none.
func (s *jsonStream) rest(first json.Token, member func(key string)) {
	if first != json.Delim('{') && first != json.Delim('[') {
		return
	}
	for s.err == nil && s.decoder.More() {
		key := ""
		if first == json.Delim('{') {
			key, _ = s.token().(string)
		}
		member(key)
	}
	s.token()
}
