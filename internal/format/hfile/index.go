package hfile

import (
	"bytes"
	"encoding/binary"
	"errors"

	"hudidoctor/internal/privacy/safe"
)

// The index of data blocks, as HFileBlockIndex defines it. An entry's key is at most the first key of its block.
//
//	root:          entries of: int64 offset | int32 size | Hadoop vint key length | key
//	lower levels:  int32 count | count + 1 int32 positions | entries of: int64 offset | int32 size | key
const (
	rootMagic, innerMagic, leafMagic = "IDXROOT2", "IDXINTE2", "IDXLEAF2"

	pointerLength = 12
	maxLevels     = 16
)

type rootIndex struct {
	offset        int64
	count, levels uint64
}

var errPassed = safe.NewError("the key has been reached")

// Get returns the first value of a key, or nil. The index only says where to look first, since a key that is reported
// missing must be missing: when that finds nothing, the file is searched from its start.
func (f *File) Get(key string) ([]byte, error) {
	if offset := f.seek([]byte(key)); offset > 0 {
		if value, _ := search(f.blocks(offset, f.infoOffset, tailLength), key); value != nil {
			return value, nil
		}
	}
	return search(f.blocks(0, f.infoOffset, readLength), key)
}

func search(blocks *blockReader, want string) (found []byte, err error) {
	err = entries(blocks, func(key, value []byte) error {
		if string(key) < want {
			return nil
		}
		if string(key) == want {
			found = value
		}
		return errPassed
	})
	if errors.Is(err, errPassed) {
		return found, nil
	}
	return nil, err
}

// seek returns the offset of the last data block that starts before key, or 0 if the index does not say.
func (f *File) seek(key []byte) int64 {
	offset := f.index.offset
	for level := range min(f.index.levels, maxLevels) {
		if offset <= 0 || offset >= f.infoOffset {
			return 0
		}
		block, err := f.blocks(offset, f.infoOffset, tailLength).next(rootMagic, innerMagic, leafMagic)
		if err != nil {
			return 0
		}
		offset = 0
		consider := func(pointer, entryKey []byte) {
			if first, ok := row(entryKey); ok && bytes.Compare(first, key) < 0 {
				offset = int64(binary.BigEndian.Uint64(pointer))
			}
		}
		if level == 0 {
			eachRootEntry(block, f.index.count, consider)
		} else {
			eachLowerEntry(block, consider)
		}
	}
	if offset >= f.infoOffset {
		return 0
	}
	return offset
}

func eachRootEntry(block []byte, count uint64, visit func(pointer, key []byte)) {
	for ; count > 0 && len(block) > pointerLength+2; count-- {
		length, rest := int(block[pointerLength]), block[pointerLength+1:]
		switch length { // a vint over 127 opens with a byte that says how many follow
		case 0x8f:
			length, rest = int(rest[0]), rest[1:]
		case 0x8e:
			length, rest = int(binary.BigEndian.Uint16(rest)), rest[2:]
		}
		if length > len(rest) {
			return
		}
		visit(block, rest[:length])
		block = rest[length:]
	}
}

func eachLowerEntry(block []byte, visit func(pointer, key []byte)) {
	if len(block) < 4 {
		return
	}
	count := int64(binary.BigEndian.Uint32(block))
	base := 4 * (count + 2)
	if base > int64(len(block)) {
		return
	}
	for i := range count {
		if start := base + int64(binary.BigEndian.Uint32(block[4+4*i:])); start+pointerLength <= int64(len(block)) {
			visit(block[start:], block[start+pointerLength:])
		}
	}
}
