package logfile

import (
	"encoding/binary"
	"maps"
	"slices"

	"hudidoctor/internal/format/cursor"
	"hudidoctor/internal/privacy/safe"
)

// The content of an Avro data block (HoodieAvroDataBlock) and of a CDC block:
//
//	int32 content version | int32 count | for each record: int32 length | a bare datum of the Schema header
//
// The content version is 1 up to Hudi 0.10, 2 up to 0.13 and 3 since. Only delete blocks differ between them.
const contentVersion = 3

var (
	errBlockType = safe.NewError("the log block is of another type")
	errContent   = safe.NewError("the log block's lengths do not add up")
)

// Records returns the datums of an AvroData or CDCData block, as parts of its Content.
func (b Block) Records() ([][]byte, error) {
	if b.Type != AvroData && b.Type != CDCData {
		return nil, errBlockType
	}
	c := cursor.Bytes{Rest: b.Content}
	c.Int32()
	count := int(c.Int32())
	if count < 0 || count > len(c.Rest)/4 {
		return nil, errContent
	}
	records := make([][]byte, count)
	for i := range records {
		records[i] = sized(&c)
	}
	if c.Short || len(c.Rest) > 0 {
		return nil, errContent
	}
	return records, nil
}

// AppendAvroBlock appends an AvroData block to a log file. The header must hold the records' Schema.
func AppendAvroBlock(dst []byte, header map[HeaderKey]string, records [][]byte) []byte {
	content := binary.BigEndian.AppendUint32(nil, contentVersion)
	content = binary.BigEndian.AppendUint32(content, uint32(len(records)))
	for _, record := range records {
		content = appendSized(content, record)
	}
	return Append(dst, Block{AvroData, header, content})
}

// Append appends a block to a log file.
func Append(dst []byte, b Block) []byte {
	be, start := binary.BigEndian, len(dst)
	dst = be.AppendUint64(append(dst, magic...), 0)
	dst = be.AppendUint32(dst, formatVersion)
	dst = be.AppendUint32(dst, uint32(b.Type))
	dst = be.AppendUint32(dst, uint32(len(b.Header)))
	for _, key := range slices.Sorted(maps.Keys(b.Header)) {
		dst = appendSized(be.AppendUint32(dst, uint32(key)), []byte(b.Header[key]))
	}
	dst = append(be.AppendUint64(dst, uint64(len(b.Content))), b.Content...)
	dst = be.AppendUint32(dst, 0)
	dst = be.AppendUint64(dst, uint64(len(dst)-start))
	be.PutUint64(dst[start+len(magic):], uint64(len(dst)-start-prefixLength))
	return dst
}

func appendSized(dst, value []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(value))), value...)
}
