package render

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"html/template"
	"io"
	"strings"
)

var (
	//go:embed web/page.html
	pageSource string
	//go:embed web/page.css
	rawStyle string
	//go:embed web/page.js
	rawScript string

	// A browser turns CRLF into LF before it hashes, and a checkout on Windows may have CRLF.
	pageStyle  = strings.ReplaceAll(rawStyle, "\r", "")
	pageScript = strings.ReplaceAll(rawScript, "\r", "")
)

// Frame is what a family of pages adds to web/page.html. The zero Frame is for a page that is saved as a file.
type Frame struct {
	// Style is CSS that follows web/page.css.
	Style string
	// Forms lets forms post to the server that the page came from.
	Forms bool
	Funcs template.FuncMap
}

func (f Frame) style() string { return pageStyle + strings.ReplaceAll(f.Style, "\r", "") }

// Policy is a Content-Security-Policy that allows the frame's own style and script, and nothing else. Each page carries
// it; a server should send it as a header too.
func (f Frame) Policy() string {
	forms := "'none'"
	if f.Forms {
		forms = "'self'"
	}
	return "default-src 'none'; style-src " + hashSource(f.style()) + "; script-src " + hashSource(pageScript) +
		"; img-src data:; base-uri 'none'; form-action " + forms
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Page is a kind of HTML page that holds all that it needs, and is complete without its script.
type Page struct{ template *template.Template }

// Page parses html/templates that define "title" and "body", and panics if it cannot. The body may call the templates
// "badge" (a status or a severity), "prose" (text with `backquoted` names) and "table" (a Table), and draw a chart with
// its HTML method.
func (f Frame) Page(sources ...string) Page {
	policy, style := f.Policy(), template.CSS(f.style())
	t := template.New("page").Funcs(f.Funcs).Funcs(template.FuncMap{
		"policy":  func() string { return policy },
		"style":   func() template.CSS { return style },
		"script":  func() template.JS { return template.JS(pageScript) },
		"phrases": splitCode,
	})
	template.Must(t.Parse(pageSource))
	for _, source := range sources {
		template.Must(t.Parse(source))
	}
	return Page{t}
}

// Write writes the whole page or nothing. Invisible characters in it are made visible, as Safe does.
func (p Page) Write(w io.Writer, data any) error {
	var raw, out bytes.Buffer
	if err := p.template.Execute(&raw, data); err != nil {
		return err
	}
	out.Grow(raw.Len())
	for line := range strings.Lines(raw.String()) {
		out.WriteString(Safe(strings.TrimRight(line, "\r\n")))
		out.WriteByte('\n')
	}
	_, err := out.WriteTo(w)
	return err
}

// Table is a table on a Page, which sorts by the column whose heading is clicked.
type Table struct {
	// ID is the element's, and Title says what the table holds to those who cannot see it.
	ID, Title string
	Head      []Heading
	Rows      []Row
}

// Heading names a column.
type Heading struct {
	Text    string
	Numeric bool
}

// Row is a row of a Table. A marked row stands out.
type Row struct {
	Cells  []Cell
	Marked bool
}

// Cell is a cell of a Table. A numeric column sorts by Value, with empty cells last.
type Cell struct {
	Text  string
	Value int64
}

// texts returns the head and the rows.
func (t *Table) texts() [][]string {
	texts := make([][]string, 1+len(t.Rows))
	for column, heading := range t.Head {
		texts[0] = append(texts[0], heading.Text)
		for i := range texts[1:] {
			texts[i+1] = append(texts[i+1], t.Rows[i].Cells[column].Text)
		}
	}
	return texts
}

// headings names a table's columns, of which those after the first few hold numbers.
func headings(words int, names ...string) []Heading {
	head := make([]Heading, len(names))
	for i, name := range names {
		head[i] = Heading{name, i >= words}
	}
	return head
}
