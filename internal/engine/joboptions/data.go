package joboptions

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/safe"
)

// maxNodes bounds the walk of a document, which aliases can multiply.
const maxNodes = 200_000

var (
	yamlStart    = text.Pattern(`^\s*(---|(- +)?["']?[\w./-]+["']?:(\s|$))`)
	endsInComma  = text.Pattern(`(?m),[ \t]*(#.*)?$`)
	templatePart = text.Pattern(`\{\{[^{}\n]*\}\}`)
)

// readData reads a piece that is JSON or YAML, and reports whether it is.
func (r *reader) readData(p piece) bool {
	ext := strings.ToLower(filepath.Ext(p.path))
	named := ext == ".yaml" || ext == ".yml" || ext == ".json"
	lines := strings.Split(p.text, "\n")
	first := slices.IndexFunc(lines, saysSomething)
	if first < 0 || len(p.text) > maxCodeBytes {
		return false
	}
	source := p.text
	switch start := strings.TrimSpace(lines[first])[0]; {
	case (start == '{' || start == '[') && json.Valid([]byte(source)):
		source = strings.NewReplacer("\t", " ", `\\`, `\\`, `\/`, "/").Replace(source) // the two ways in which JSON is not YAML
	case ext == ".json" && !strings.Contains(source, "{{"): // YAML also takes JSON that has a last comma
	case start == '{' || start == '[', !named && (!yamlStart().MatchString(lines[first]) || endsInComma().MatchString(source)):
		return false // a map in a program, whose bare words are variables
	default:
		source = templatePart().ReplaceAllLiteralString(source, unknownPart)
	}
	documents, err := parseYAML(source)
	if err != nil {
		if named {
			r.fail(err)
		}
		return named
	}
	d := &dataReader{reader: r, piece: p}
	if !named && !slices.ContainsFunc(documents, d.holdsOptions) {
		return false
	}
	for _, document := range documents {
		d.walk(document, nil, r.newGroup(facts.FormData))
	}
	if d.cells != nil {
		r.readPiece(p.inner(strings.Join(d.cells, "\n"), p.line))
	}
	return true
}

func parseYAML(source string) (documents []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil { // its text may quote a secret
			line := 1
			_, _ = fmt.Sscanf(err.Error(), "yaml: line %d", &line)
			return nil, safe.Errorf("it is not valid YAML or JSON, near line %d: look for a tab, or an open quote or bracket", line)
		}
		documents = append(documents, document.Content...)
	}
}

type dataReader struct {
	*reader
	piece
	nodes int
	cells []string // the lines of a notebook's code, each at its place in the file
}

// holdsOptions tells a document from a heading with lines of another form below it, which YAML folds into one string.
func (d *dataReader) holdsOptions(n *yaml.Node) bool {
	if n.Kind != yaml.MappingNode {
		return n.Kind == yaml.SequenceNode
	}
	return !slices.ContainsFunc(n.Content, func(part *yaml.Node) bool {
		return part.Kind == yaml.ScalarNode && part.Style == 0 && nextOption().MatchString(" "+part.Value)
	})
}

func (d *dataReader) lineOf(n *yaml.Node) int { return d.line + n.Line - 1 }

func (d *dataReader) walk(n *yaml.Node, path []string, g *group) {
	if d.nodes++; d.nodes > maxNodes || len(path) > 100 {
		d.fail(safe.NewError("it nests or repeats more than the limit of 100 levels and 200,000 values"))
	}
	switch {
	case d.err != nil:
	case n.Kind == yaml.AliasNode:
		d.walk(n.Alias, append(slices.Clip(path), ""), g)
	case n.Kind == yaml.MappingNode:
		d.walkMap(n, path, g)
	case n.Kind == yaml.SequenceNode:
		d.walkList(n, path, g)
	case mention().MatchString(n.Value) || strings.Contains(n.Value, "--conf ") || listOpener().MatchString(n.Value):
		line := d.lineOf(n)
		if n.Style == yaml.LiteralStyle || n.Style == yaml.FoldedStyle {
			line++
		}
		if strings.Contains(n.Value, " --conf ") && len(path) > 0 && path[len(path)-1] == "--conf" { // as AWS Glue takes several
			d.readPiece(d.inner("--conf "+n.Value, line))
		} else {
			d.readPiece(d.inner(n.Value, line))
		}
	}
}

// field returns the scalar under one of the names, in any letter case, or nil.
func field(n *yaml.Node, names ...string) *yaml.Node {
	for i := 0; i+1 < len(n.Content); i += 2 {
		if slices.Contains(names, strings.ToLower(n.Content[i].Value)) && n.Content[i+1].Kind == yaml.ScalarNode {
			return n.Content[i+1]
		}
	}
	return nil
}

func (d *dataReader) walkMap(n *yaml.Node, path []string, g *group) {
	if key, value := field(n, "name", "key"), field(n, "value"); key != nil && value != nil && dottedKey().MatchString(key.Value) {
		d.addNode(g, key, key.Value, value)
		return
	}
	if kind := field(n, "cell_type"); kind != nil {
		if kind.Value == "code" {
			d.addCell(n)
		}
		return
	}
	defaults := g.partial || field(n, "classification") != nil // as EMR has them
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		below := append(slices.Clip(path), key.Value)
		name := dataKey(below)
		if value.Kind == yaml.AliasNode && value.Alias.Kind == yaml.ScalarNode {
			value = value.Alias
		}
		switch {
		case key.Value == "<<":
			d.walk(value, path, d.newGroup(facts.FormData))
		case name != "" && value.Kind == yaml.ScalarNode, isHudiKey(name) && value.Kind == yaml.SequenceNode:
			d.addNode(g, key, name, value)
		case name != "" || key.Value == "hoodie" || key.Value == "spark" || value.Kind == yaml.ScalarNode:
			d.walk(value, below, g)
		default:
			inner := d.newGroup(facts.FormData)
			inner.partial = defaults
			d.walk(value, below, inner)
		}
	}
}

// addCell keeps the code of a notebook's cell, since later cells use its variables.
func (d *dataReader) addCell(cell *yaml.Node) {
	for i := 0; i+1 < len(cell.Content); i += 2 {
		if source := cell.Content[i+1]; cell.Content[i].Value == "source" {
			for _, line := range append([]*yaml.Node{source}, source.Content...) {
				if d.nodes++; line.Kind == yaml.ScalarNode {
					d.cells = append(d.cells, make([]string, max(line.Line-1-len(d.cells), 0))...)
					d.cells = append(d.cells, strings.TrimSuffix(line.Value, "\n"))
				}
			}
		}
	}
}

// dataKey returns the option that a path of keys ends in, whether it is spelt flat or nested, or "".
func dataKey(path []string) string {
	path = slices.DeleteFunc(slices.Clone(path), func(key string) bool { return key == "" })
	if len(path) == 0 {
		return ""
	}
	last := path[len(path)-1]
	if dottedKey().MatchString(last) && (strings.HasPrefix(nameOf(last), "hoodie.") || isEngineKey(last)) {
		return last
	}
	for i := range path {
		key := strings.Join(path[i:], ".")
		if dottedKey().MatchString(key) && (isHudiKey(key) || isDeclared(key)) {
			return key
		}
	}
	if dottedKey().MatchString(last) || isWord(last, facts.FormData) {
		return last
	}
	return ""
}

func (d *dataReader) addNode(g *group, at *yaml.Node, key string, value *yaml.Node) {
	text := value.Value
	if value.Kind != yaml.ScalarNode || value.ShortTag() == "!!null" || !strings.HasPrefix(value.ShortTag(), "!!") {
		text = unknownPart
	}
	if value.Style == yaml.LiteralStyle || value.Style == yaml.FoldedStyle {
		text = strings.TrimSpace(text)
	}
	d.add(g, d.piece, d.lineOf(at), key, text)
}

// walkList reads a list of strings as a command's arguments, or else as lines.
func (d *dataReader) walkList(n *yaml.Node, path []string, g *group) {
	var words []word
	var lines []string
	for _, item := range n.Content {
		if item.Kind != yaml.ScalarNode {
			inner := g
			if field(item, "name", "key") == nil || field(item, "value") == nil {
				inner = d.newGroup(facts.FormData)
			}
			d.walk(item, append(slices.Clip(path), ""), inner)
			continue
		}
		words, lines = append(words, word{item.Value, d.lineOf(item)}), append(lines, strings.TrimSuffix(item.Value, "\n"))
	}
	d.nodes += len(words)
	if slices.ContainsFunc(words, isOptionFlag) {
		d.readCommand(d.piece, words)
	} else if all := strings.Join(lines, "\n"); mention().MatchString(all) {
		d.readPiece(d.inner(all, words[0].line))
	}
}

func isOptionFlag(w word) bool {
	flag, _, _ := strings.Cut(w.text, "=")
	return flag == "--conf" || flag == "--hoodie-conf" || facts.StreamerFlags[flag] != ""
}
