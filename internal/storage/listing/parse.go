package listing

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"

	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

const (
	maxLineLength = 64 << 10
	maxPreamble   = 500 // lines of warnings or titles before the first file
)

var (
	errFormat = safe.NewError("not a listing: give the output of `hadoop fs -ls -R`, `gsutil ls -lR` or " +
		"`aws s3 ls --recursive`, an S3 Inventory's CSV, or CSV of path, size and time")
	errEncoding = safe.NewError("the path is not valid UTF-8: save the listing as UTF-8")
	errGzip     = safe.NewError("the gzip file is cut short or damaged")
)

// Listing is the files of one table, as a user listed them.
type Listing struct {
	Files int // under the table's root
	// Precision is that of the times: a minute for Hadoop, and 0 if there are none.
	Precision time.Duration
	// ZoneKnown is false if the times are the lister's wall clock, which is then read as UTC.
	ZoneKnown bool
	// RootGuessed is set if no .hoodie showed where the table starts.
	RootGuessed bool
	// CutShort is set if its last line, or after Store the copy of .hoodie, shows that a part of it is missing.
	CutShort bool

	tree     *Tree
	root     string   // of the table, among the paths as they were listed
	roots    []string // of several tables, until Store has chosen one
	order    order
	openSize string // the file whose size ends the listing
	uncopied map[string]storage.File
}

// record is what one line says. A folder's path ends in "/", and a line that says nothing has no path.
type record struct{ path, size, time string }

// format reads the lines of one kind of listing.
type format func(line string) (record, error)

type parser struct {
	tree     Tree
	format   format
	preamble []string
	clock    clock
	absolute bool // paths do not start at the table's root

	order    order
	unended  bool // the line being read is the last, and has no line end
	cutShort bool
	openSize string
}

// Parse reads the output of `hadoop fs -ls -R`, `gsutil ls -lR` or `aws s3 ls --recursive`, an S3 Inventory's CSV, or a
// table of path, size and time that is separated by commas, tabs, semicolons or bars. Each may be gzipped.
func Parse(r io.Reader) (*Listing, error) {
	r, err := unpacked(r)
	if err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(text.NewReader(r))
	lines.Buffer(make([]byte, maxLineLength), maxLineLength)
	var p parser
	lines.Split(p.scanLine)
	number := 1
	for ; lines.Scan(); number++ {
		line := strings.Trim(lines.Text(), " \ufeff\x1a")          // files that were joined have a byte order mark each
		if err := p.read(line); err != nil && lines.Err() == nil { // or the line is half read
			if early, ok := errors.AsType[*preambleError](err); ok {
				number = early.line
			}
			return nil, safe.Errorf("line %d: %w", number, err)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, safe.Errorf("line %d: %w", number, errFormat)
	} else if _, fromGzip := r.(*gzip.Reader); err != nil && fromGzip {
		return nil, errGzip
	} else if err != nil {
		return nil, err
	}
	if first := slices.IndexFunc(p.preamble, func(line string) bool { return line != "" }); p.format == nil && first >= 0 {
		return nil, safe.Errorf("line %d: %w", first+1, errFormat)
	}
	if err := p.clock.settle(&p.tree); err != nil {
		return nil, err
	}
	return p.finish()
}

// unpacked returns what r holds, inflated if it is gzip.
func unpacked(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(start) != "\x1f\x8b" {
		return buffered, nil
	}
	inflated, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, errGzip
	}
	return inflated, nil
}

// scanLine ends lines at LF, CRLF or CR.
func (p *parser) scanLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	searched := data
	if advance > 0 {
		searched = line
	}
	if i := bytes.IndexByte(searched, '\r'); i >= 0 && i+1 < len(searched) {
		return i + 1, data[:i], nil
	}
	p.unended = advance > 0 && advance == len(line)
	return advance, line, err
}

// preambleError is about a line that was passed over before the format was known.
type preambleError struct {
	line int
	error
}

func (p *parser) read(line string) error {
	if p.format == nil {
		if err := p.detect(line); err != nil || p.format == nil {
			return err
		}
		return p.readRecord(line)
	}
	err := p.readRecord(line)
	if err != nil && p.unended && listerError(line) == nil {
		p.cutShort = true
		return nil
	}
	return err
}

func (p *parser) readRecord(line string) error {
	r, err := p.format(line)
	if err != nil || r.path == "" {
		p.order.totalled = p.order.totalled || isTotal(line)
		return err
	}
	if !utf8.ValidString(r.path) { // a wrong name would make the file look missing
		return errEncoding
	}
	path, absolute := cleanPath(r.path)
	p.absolute = p.absolute || absolute
	if path == "" {
		return nil
	}
	if strings.HasSuffix(path, "/") {
		return p.tree.Add(path, 0, time.Time{})
	}
	size, err := parseSize(r.size)
	if err != nil {
		return err
	}
	mtime, err := p.clock.parse(r.time)
	if err != nil {
		return err
	}
	if !p.unended { // or its path may be cut, and so out of order
		p.order.see(path, &p.tree)
	} else if strings.HasSuffix(line, r.size) {
		p.openSize = path
	}
	return p.tree.Add(path, size, mtime)
}

func (p *parser) detect(line string) (err error) {
	if err := listerError(line); err != nil {
		return err
	}
	for _, tool := range []format{hadoopLine, gsutilLine, awsLine} {
		if r, _ := tool(line); r.path != "" {
			p.format, p.absolute = tool, true
			return nil
		}
	}
	if p.format, err = detectTable(line, p.preamble); err != nil {
		return err
	}
	p.preamble = append(p.preamble, line)
	if len(p.preamble) > maxPreamble && p.format == nil {
		return &preambleError{1, errFormat}
	}
	return nil
}

// cleanPath drops a scheme, a drive and the leading "/" or "./". A host stays, as one more folder above the table.
func cleanPath(path string) (clean string, absolute bool) {
	if !strings.Contains(path, "/") {
		path = strings.ReplaceAll(path, `\`, "/")
	}
	for strings.Contains(path, "//") {
		path = strings.ReplaceAll(path, "//", "/")
	}
	if i := strings.IndexByte(path, '/'); i == 0 || i > 0 && path[i-1] == ':' {
		return path[i+1:], true
	}
	if path == "." {
		return "", false
	}
	return strings.TrimPrefix(path, "./"), false
}

func (p *parser) finish() (*Listing, error) {
	p.tree.folder("")
	for path, f := range p.tree.folders {
		// Some tools list a folder as they list a file.
		if len(f.folders) > 0 {
			f.files = slices.DeleteFunc(f.files, func(e entry) bool { return p.tree.folders[storage.Join(path, e.name)] != nil })
		}
	}
	l := &Listing{
		Precision: p.clock.precision, ZoneKnown: p.clock.precision > 0 && !p.clock.local, CutShort: p.cutShort,
		tree: &p.tree, roots: p.tree.tables(), order: p.order, openSize: p.openSize,
	}
	var err error
	l.RootGuessed = len(l.roots) == 0
	if l.RootGuessed {
		err = l.keepTable(p.guessRoot())
	} else if len(l.roots) == 1 {
		err = l.keepTable(l.roots[0])
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}
