package policy

import (
	"io"
	"slices"

	"hudidoctor/internal/facts/digest"
)

// digestMasker applies a masker's rules to the texts in a digest.
type digestMasker struct{ m *masker }

// Digest writes the bundle's digest, masked.
func (b *Bundler) Digest(w io.Writer, raw *digest.Bundled) error {
	d := *raw
	d.Active, d.Archived = withKnownOperations(d.Active), withKnownOperations(d.Archived)
	return d.Encode(w, digestMasker{b.m})
}

// withKnownOperations gives each summary the operation that its timeline file has in a bundle.
func withKnownOperations(summaries []digest.Summary) []digest.Summary {
	summaries = slices.Clone(summaries)
	for i := range summaries {
		summaries[i].Operation = constant(summaries[i].Operation)
	}
	return summaries
}

// ForCache returns the masker of what a cache holds. It keeps names, and removes what even the owner's report may not show.
func ForCache() digest.Masker { return digestMasker{&masker{}} }

func (d digestMasker) Partition(name string) string           { return d.m.partition(name) }
func (d digestMasker) FileName(partition, name string) string { return d.m.fileName(partition, name) }
func (d digestMasker) FileID(id string) string                { return d.m.fileID(id) }
func (d digestMasker) Schema(text string) string              { return d.m.schema(text) }
func (d digestMasker) Checkpoint(value string) string         { return d.m.checkpoint(value) }
