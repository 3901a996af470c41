package parquet

import (
	"github.com/parquet-go/parquet-go/format"
)

// Verify reads every page of every column, one at a time. A page is checked by its checksum, or if it has none, by unpacking it.
// The error is a Damage if the file is not valid.
func (f *File) Verify() error {
	column := &Column{leaf: element{Type: format.Int32}, source: f.source} // no value is decoded, so any type will do
	r := column.ReadAll(maxFooter)
	for _, group := range f.footer.Groups {
		for _, c := range group.Chunks {
			if group.Rows == 0 {
				break
			}
			r.chunks = []rowChunk{{c, group.Rows}}
			if err := r.verifyChunk(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reader) verifyChunk() error {
	if err := r.nextChunk(); err != nil {
		return err
	}
	for r.chunkLen > 0 {
		header, err := r.readPage()
		if err != nil {
			return err
		}
		if header.CRC == 0 && header.Type != format.DataPageV2 {
			if r.plain, err = r.codec(r.plain, r.raw, int(header.UncompressedPageSize)); err != nil {
				return errPage
			}
		}
	}
	return nil
}
