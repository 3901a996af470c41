package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"runtime"
	"slices"
	"unsafe"

	"github.com/klauspost/compress/gzip"
	"github.com/tidwall/gjson"

	"hudidoctor/masking"
)

// Packed is a masked report, made small. The zero value is no report.
type Packed struct{ stored packed }

// packed is a report's JSON, with the sections that the next report may have too cut out. Each piece is gzipped.
type packed struct {
	Rest     []byte
	Sections []section
}

type section struct {
	At   int64  // where in the rest it belongs
	Key  string // the digest of its text
	Gzip []byte
}

// sectionPaths are the parts of a report that can be large. They are stored separately because they change at different
// times.
var sectionPaths = []string{
	"findings", "data_info", "meta_info.configs", "meta_info.commits", "meta_info.actions", "meta_info.metadata_table", "engine_info",
}

// minSectionBytes is the size from which a section, once gzipped, outweighs the rows that refer to it.
const minSectionBytes = 4 << 10

// packers has one compressor for each core, made when it is first needed.
var packers = func() chan *gzip.Writer {
	free := make(chan *gzip.Writer, runtime.GOMAXPROCS(0))
	for range cap(free) {
		free <- nil
	}
	return free
}()

func compress(text []byte) []byte {
	w := <-packers
	if w == nil {
		w, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	}
	defer func() { packers <- w }()
	var out bytes.Buffer
	w.Reset(&out)
	_, _ = w.Write(text) // writing to a buffer cannot fail
	_ = w.Close()
	return out.Bytes()
}

func newSection(at int, text []byte) section {
	sum := sha256.Sum256(text)
	return section{At: int64(at), Key: hex.EncodeToString(sum[:16]), Gzip: compress(text)}
}

// Pack makes a report small, so that the report itself need not wait for the history.
func Pack(r masking.Report) (Packed, error) {
	text, err := json.Marshal(r.Data())
	if err != nil {
		return Packed{}, err
	}
	var p packed
	var rest []byte
	done := 0
	for _, span := range findSections(text) {
		rest, done = append(rest, text[done:span[0]]...), span[1]
		p.Sections = append(p.Sections, newSection(len(rest), text[span[0]:done]))
	}
	p.Rest = compress(append(rest, text[done:]...))
	return Packed{p}, nil
}

// findSections returns where each starts and ends, in order.
func findSections(text []byte) (spans [][2]int) {
	whole := unsafe.String(unsafe.SliceData(text), len(text)) // gjson.GetBytes would copy each section
	for _, path := range sectionPaths {
		if found := gjson.Get(whole, path); len(found.Raw) >= minSectionBytes && found.Index > 0 {
			spans = append(spans, [2]int{found.Index, found.Index + len(found.Raw)})
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	return spans
}

// text returns the report's JSON.
func (p packed) text() (io.Reader, error) {
	rest, err := gzip.NewReader(bytes.NewReader(p.Rest))
	if err != nil {
		return nil, err
	}
	var pieces []io.Reader
	var done int64
	for _, s := range p.Sections {
		text, err := gzip.NewReader(bytes.NewReader(s.Gzip))
		if err != nil {
			return nil, err
		}
		pieces, done = append(pieces, io.LimitReader(rest, s.At-done), text), s.At
	}
	return io.MultiReader(append(pieces, rest)...), nil
}

// MarshalJSON implements json.Marshaler, so that an executor can send a report to the driver.
func (p Packed) MarshalJSON() ([]byte, error) { return json.Marshal(p.stored) }

// UnmarshalJSON implements json.Unmarshaler.
func (p *Packed) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &p.stored) }
