package listing

import (
	"encoding/csv"
	"slices"
	"strings"
	"unicode"

	"hudidoctor/internal/privacy/safe"
)

var (
	errNoSize = safe.NewError("the header has no column of sizes in bytes: name it \"size\"")
	errCells  = safe.NewError("the row does not have a path, a size and a time in the columns of the others")
	errNoPath = safe.NewError("the row has no path")
)

// The names of columns, best first, in lower case and without punctuation.
var (
	pathNames = []string{"path", "filepath", "fullpath", "fullname", "relativepath", "key", "objectkey", "url", "uri", "file", "filename",
		"name", "blobname", "object", "location"}
	sizeNames = []string{"size", "bytes", "sizebytes", "sizeinbytes", "filesize", "filesizebytes", "filesizeinbytes", "length",
		"contentlength", "len"}
	timeNames = []string{"mtime", "modificationtime", "lastmodified", "lastmodifieddate", "lastmodifiedtime", "modified", "modifiedtime",
		"modifiedat", "modtime", "lastwritetime", "updated", "time", "timestamp", "datetime", "date"}
	kindNames = []string{"isdir", "isdirectory", "isfolder", "type", "kind"}

	folderKinds = []string{"true", "1", "yes", "d", "dir", "directory", "folder"}
)

// table is where the columns of a CSV file are. One that is absent is -1.
type table struct {
	separator              string
	path, size, time, kind int
	width                  int
	header                 string

	bucket, latest, deleted int  // the columns of an S3 Inventory
	inventory               bool // it is as AWS wrote it
}

// detectTable returns a format if the line is a header, or a row of a path, a size and perhaps a time.
func detectTable(line string, preamble []string) (format, error) {
	for _, separator := range []string{"\t", ";", "|", ","} {
		t := &table{separator: separator}
		cells := t.cells(line)
		t.width = len(cells)
		if t.width < 2 {
			continue
		}
		if t.readHeader(cells) {
			t.header = line
			if t.size < 0 {
				return nil, errNoSize
			}
			return t.row, nil
		}
		if inventory, err := t.readInventoryRow(cells); err != nil {
			return nil, err
		} else if !inventory && !t.readRow(cells) {
			continue
		}
		// Without a header, a first row that is wrong must not be taken for a title.
		for i, earlier := range preamble {
			if cells := t.cells(earlier); len(cells) >= t.width && strings.ContainsAny(cells[t.path], "/.") && earlier[0] != '#' {
				return nil, &preambleError{i + 1, errCells}
			}
		}
		return t.row, nil
	}
	return nil, nil
}

func (t *table) readHeader(cells []string) bool {
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, cell)
	}
	find := func(known []string, suffixes ...string) int {
		for _, name := range known {
			for _, suffix := range append(suffixes, "") {
				if i := slices.Index(names, name+suffix); i >= 0 {
					return i
				}
			}
		}
		return -1
	}
	t.path, t.size, t.time, t.kind = find(pathNames), find(sizeNames), find(timeNames, "utc", "ms", "epoch"), find(kindNames)
	t.bucket, t.latest, t.deleted = -1, slices.Index(names, "islatest"), slices.Index(names, "isdeletemarker")
	if t.path >= 0 && names[t.path] == "key" {
		t.bucket = slices.Index(names, "bucket")
	}
	return t.path >= 0 && !slices.ContainsFunc(names, func(name string) bool { return fits(name, "9") })
}

// readRow takes the first cell that is neither a number nor a time for the path, and the others for size and time.
func (t *table) readRow(cells []string) bool {
	t.path, t.size, t.time, t.kind, t.bucket, t.latest, t.deleted = -1, -1, -1, -1, -1, -1, -1
	for i, cell := range cells {
		_, sizeErr := parseSize(cell)
		_, timeErr := new(clock).parse(cell)
		switch {
		case cell == "":
		case sizeErr == nil && t.size < 0:
			t.size = i
		case timeErr == nil && t.time < 0:
			t.time = i
		case t.path < 0:
			t.path = i
		case t.size < 0:
			return false
		case t.time < 0:
			t.time = i // its error will say what is wrong with it
		}
	}
	if t.time < 0 && t.path == 0 && t.size == 1 {
		t.time = 2
	}
	return t.path >= 0 && t.size >= 0 && strings.ContainsAny(cells[t.path], `/\.`)
}

// cells splits a line, and leaves out empty cells at its end.
func (t *table) cells(line string) []string {
	cells := strings.Split(line, t.separator)
	if strings.Contains(line, `"`) {
		for i := range cells { // blanks around a quoted cell
			if trimmed := strings.TrimSpace(cells[i]); strings.HasPrefix(trimmed, `"`) && strings.HasSuffix(trimmed, `"`) {
				cells[i] = trimmed
			}
		}
		r := csv.NewReader(strings.NewReader(strings.Join(cells, t.separator)))
		r.Comma, r.LazyQuotes, r.TrimLeadingSpace = rune(t.separator[0]), true, t.separator != "\t"
		if quoted, err := r.Read(); err == nil {
			cells = quoted
		}
	}
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (t *table) row(line string) (record, error) {
	cells := t.cells(line)
	if len(cells) == 0 || line == t.header || line[0] == '#' || line == "```" {
		return record{}, nil
	}
	// `find -printf` does not quote a partition that holds the separator.
	last := t.path + len(cells) - t.width
	if !t.inventory && last > t.path && strings.Contains(cells[last], "/") && !fits(cells[last], "9999/99/99 ") {
		if raw := strings.Split(line, t.separator); len(raw) >= len(cells) && !strings.Contains(line, `"`) {
			cells = slices.Replace(cells, t.path, last+1, strings.TrimSpace(strings.Join(raw[t.path:last+1], t.separator)))
		}
	}
	if len(cells) > max(t.width, t.time+1) && !t.inventory {
		return record{}, errCells
	}
	cell := func(i int) string {
		if i < 0 || i >= len(cells) {
			return ""
		}
		return cells[i]
	}
	r := record{cell(t.path), cell(t.size), cell(t.time)}
	if r.path == "" {
		return record{}, errNoPath
	}
	if slices.Contains(folderKinds, strings.ToLower(cell(t.kind))) {
		r.path += "/"
	}
	if strings.EqualFold(cell(t.latest), "false") || strings.EqualFold(cell(t.deleted), "true") {
		return record{}, nil
	}
	var err error
	if t.bucket >= 0 {
		r.path, err = t.objectPath(cell(t.bucket), r.path)
	}
	return r, err
}
