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

// ContentSecurityPolicy lets a Page use its own style and script, and nothing else. Each page carries it; a server
// should send it as a header too.
var ContentSecurityPolicy = "default-src 'none'; style-src " + hashSource(pageStyle) + "; script-src " + hashSource(pageScript) +
	"; img-src data:; base-uri 'none'; form-action 'none'"

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Page is a kind of HTML page that holds all that it needs, and is complete without its script.
type Page struct{ template *template.Template }

// NewPage parses an html/template that defines "title" and "body", and panics if it cannot. The body may call the
// templates "badge" (a status or a severity), "prose" (text with `backquoted` names) and "table" (a Table), and draw a
// chart with its HTML method.
func NewPage(source string) Page {
	t := template.New("page").Funcs(template.FuncMap{
		"policy":  func() string { return ContentSecurityPolicy },
		"style":   func() template.CSS { return template.CSS(pageStyle) },
		"script":  func() template.JS { return template.JS(pageScript) },
		"phrases": splitCode,
	})
	return Page{template.Must(template.Must(t.Parse(pageSource)).Parse(source))}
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
