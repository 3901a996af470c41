package policy

import (
	"errors"
	"io"
	"strings"

	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/hudi"
)

// Bundler masks what goes into a bundle: paths, metadata files and carried facts. It is safe for concurrent use.
type Bundler struct {
	m              *masker
	base           string // the table's location without its scheme
	data, metadata *avro.Rewriter
}

// Bundler returns the masker of a bundle of the table at the given location.
func (p *Policy) Bundler(location string) *Bundler {
	b := &Bundler{m: p.forPosting()}
	b.m.bulk = true
	if b.m.names != nil {
		b.m.names.Recall() // before the table's digest is in memory too
	}
	_, b.base = cutScheme(location)
	b.base = "/" + strings.Trim(b.base, "/")
	rewriter := func(partition func(string) string) *avro.Rewriter {
		path := func(path string) string { return b.payloadPath(path, partition) }
		return &avro.Rewriter{Rules: b.m.timelineRules(partition, path), KeepType: hudiType.MatchString}
	}
	b.data, b.metadata = rewriter(b.m.partition), rewriter(b.m.index)
	return b
}

// StandIns reports whether the bundle has stand-ins for names.
func (b *Bundler) StandIns() bool { return b.m.hidden }

// Folder masks a folder's path inside the table.
func (b *Bundler) Folder(path string) string { return b.m.folder(path) }

// FileName masks the name of a file in a folder, whose path is not masked.
func (b *Bundler) FileName(folder, name string) string { return b.m.fileName(folder, name) }

// Path masks a file's path inside the table.
func (b *Bundler) Path(path string) string { return b.m.path(path) }

// payloadPath masks a path in a commit or a plan, which may be a bare name, relative to its table, or absolute.
func (b *Bundler) payloadPath(path string, partition func(string) string) string {
	cut := strings.LastIndexByte(path, '/')
	name := b.m.fileName("", path[cut+1:])
	switch {
	case cut < 0:
		return name
	case path[0] == '/' || strings.Contains(path, ":/"):
		return b.absoluteFolder(withoutCredentials(path[:cut])) + "/" + name
	}
	return partition(path[:cut]) + "/" + name
}

func (b *Bundler) absoluteFolder(url string) string {
	scheme, rest := cutScheme(url)
	end := strings.Index(rest, "/"+hudi.MetaFolder+"/")
	if rooted := "/" + strings.TrimLeft(rest, "/"); strings.HasPrefix(rooted+"/", b.base+"/") {
		end = len(rest) - len(rooted) + len(b.base)
	}
	switch {
	case end < 0: // the table has moved, so only a partition that was seen before can be recognised
		for i := range len(rest) {
			if rest[i] == '/' && b.m.knownPartitions.has(rest[i+1:]) {
				return b.m.location(scheme+rest[:i]) + "/" + b.m.partition(rest[i+1:])
			}
		}
		return b.m.location(url)
	case end >= len(rest):
		return b.m.location(url)
	}
	return b.m.location(scheme+rest[:end]) + "/" + b.m.folder(rest[end+1:])
}

func (b *Bundler) rewriter(path string) *avro.Rewriter {
	if strings.HasPrefix(path, hudi.MetadataTable+"/") {
		return b.metadata
	}
	return b.data
}

// Instant writes the masked content of the timeline file at path. After an error, what was written is of no use.
func (b *Bundler) Instant(w io.Writer, path string, data []byte) error {
	switch r := b.rewriter(path); {
	case len(data) == 0:
		return nil
	case avro.IsContainer(data):
		return r.Container(w, data)
	default:
		return rewriteJSON(w, data, r.Rules)
	}
}

// Schemas writes the masked content of a file in .schema.
func (b *Bundler) Schemas(w io.Writer, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	return rewriteJSON(w, data, b.m.internalSchemaRules())
}

// Indexes writes the masked definitions of the metadata table's indexes.
func (b *Bundler) Indexes(w io.Writer, data []byte) error {
	return rewriteJSON(w, data, b.m.indexRules())
}

var errProperties = errors.New("the properties file does not parse")

// Properties writes the masked content of a hoodie.properties.
func (b *Bundler) Properties(w io.Writer, data []byte) error {
	file, err := properties.ParseStored(data)
	if err != nil {
		return errProperties
	}
	return b.Config(w, file.Map())
}

// Config writes a masked hoodie.properties, whose checksum is valid if and only if the config's was.
func (b *Bundler) Config(w io.Writer, config hudi.TableConfig) error {
	const key = "hoodie.table.checksum"
	kept := hudi.TableConfig(b.m.config(config))
	switch stored := strings.TrimSpace(config[key]); stored {
	case "":
	case config.Checksum():
		kept[key] = kept.Checksum()
	default:
		kept[key] = "1" + kept.Checksum()
	}
	_, err := w.Write(properties.Format(nil, kept))
	return err
}
