package listing

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hudidoctor/internal/storage"
)

const (
	maxLineLength = 64 << 10
	maxPreamble   = 500 // lines of warnings or titles before the first file
)

var (
	errFormat = errors.New("not a listing: give the output of `hadoop fs -ls -R`, `gsutil ls -lR` or " +
		"`aws s3 ls --recursive`, or CSV of path, size and time")
	errGzip         = errors.New("the gzip file is cut short or damaged")
	errNoFiles      = errors.New("the listing has no files")
	errNotRecursive = errors.New("the listing has folders without their files: list again with -R or --recursive")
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

	tree     *Tree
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
}

// Parse reads the output of `hadoop fs -ls -R`, `gsutil ls -lR` or `aws s3 ls --recursive`, or a table of path, size
// and time that is separated by commas, tabs, semicolons or bars. Either may be gzipped.
func Parse(r io.Reader) (*Listing, error) {
	r, err := unpacked(r)
	if err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, maxLineLength), maxLineLength)
	lines.Split(scanLine)
	var p parser
	number := 1
	for ; lines.Scan(); number++ {
		line := lines.Text()
		if !utf8.ValidString(line) {
			line, _ = charmap.Windows1252.NewDecoder().String(line)
		}
		if err := p.read(strings.Trim(line, " \ufeff\x1a")); err != nil && lines.Err() == nil { // or the line is half read
			if early, ok := errors.AsType[*preambleError](err); ok {
				number = early.line
			}
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d: %w", number, errFormat)
	} else if _, fromGzip := r.(*gzip.Reader); err != nil && fromGzip {
		return nil, errGzip
	} else if err != nil {
		return nil, err
	}
	if first := slices.IndexFunc(p.preamble, func(line string) bool { return line != "" }); p.format == nil && first >= 0 {
		return nil, fmt.Errorf("line %d: %w", first+1, errFormat)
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
func scanLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	searched := data
	if advance > 0 {
		searched = line
	}
	if i := bytes.IndexByte(searched, '\r'); i >= 0 && i+1 < len(searched) {
		return i + 1, data[:i], nil
	}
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
	}
	r, err := p.format(line)
	if err != nil || r.path == "" {
		return err
	}
	path, absolute := cleanPath(r.path)
	if p.absolute = p.absolute || absolute; path == "" {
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
	if p.preamble = append(p.preamble, line); len(p.preamble) > maxPreamble && p.format == nil {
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
	var roots []string
	for path, f := range p.tree.folders {
		// Some tools list a folder as they list a file.
		if len(f.folders) > 0 {
			f.files = slices.DeleteFunc(f.files, func(e entry) bool { return p.tree.folders[storage.Join(path, e.name)] != nil })
		}
		if dir, name := split(path); name == storage.MetaFolder {
			roots = append(roots, dir)
		}
	}
	// A table holds other tables, such as its metadata table.
	roots = slices.DeleteFunc(roots, p.insideTable)
	l := &Listing{Precision: p.clock.precision, ZoneKnown: p.clock.precision > 0 && !p.clock.local, RootGuessed: len(roots) == 0}
	switch len(roots) {
	case 0:
		l.tree = p.tree.cut(p.guessRoot())
	case 1:
		l.tree = p.tree.cut(roots[0])
		if meta := l.tree.folders[storage.MetaFolder]; len(meta.files)+len(meta.folders) == 0 {
			return nil, errNotRecursive
		}
	default:
		return nil, fmt.Errorf("the listing covers %d tables: list the folder of one, with a / at its end", len(roots))
	}
	l.tree.sort()
	for _, f := range l.tree.folders {
		l.Files += len(f.files)
	}
	if l.Files == 0 {
		return nil, errNoFiles
	}
	return l, nil
}

func (p *parser) insideTable(dir string) bool {
	for dir != "" {
		if dir, _ = split(dir); p.tree.folders[storage.Join(dir, storage.MetaFolder)] != nil {
			return true
		}
	}
	return false
}

var partitionLike = regexp.MustCompile(`=|^[\d-]+$`)

// guessRoot takes relative paths as they are. Of others it takes the folder that holds them all, less what looks
// like the start of a partition's path.
func (p *parser) guessRoot() string {
	root := ""
	for f := p.tree.folders[root]; p.absolute && len(f.files) == 0 && len(f.folders) == 1; f = p.tree.folders[root] {
		root = storage.Join(root, f.folders[0])
	}
	for {
		dir, name := split(root)
		if !partitionLike.MatchString(name) {
			return root
		}
		root = dir
	}
}
