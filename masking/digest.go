package masking

import (
	"hudidoctor/internal/digest"
	"hudidoctor/internal/inside"
)

// digestMasker applies a masker's rules to the texts in a digest.
type digestMasker struct{ m *masker }

// Digests returns the masker of the bundle's digest.
func (b *Bundler) Digests() digest.Masker { return digestMasker{b.m} }

// Harmless returns the masker of what a cache holds, and is not meant for outside programs. It keeps names, and takes out
// what even the owner's report may not show.
func Harmless(inside.Only) digest.Masker { return digestMasker{&masker{}} }

func (d digestMasker) Partition(name string) string           { return d.m.partition(name) }
func (d digestMasker) FileName(partition, name string) string { return d.m.fileName(partition, name) }
func (d digestMasker) FileID(id string) string                { return d.m.fileID(id) }
func (d digestMasker) Schema(text string) string              { return d.m.schema(text) }
func (d digestMasker) Checkpoint(value string) string         { return d.m.checkpoint(value) }
