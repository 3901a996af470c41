package recordkey

import (
	"encoding/base64"
	"encoding/binary"
	"slices"

	"hudidoctor/internal/format/cursor"
)

// A bloom filter in a footer is base64 of Hadoop's format, which no Go library reads. Integers are big-endian.
//
//	header:   int32 -1 | int32 hashes | 1 byte hash type | int32 bits
//	simple:   header | the bits, lowest first
//	dynamic:  header | int32 keys for each | int32 keys in the last | int32 count | so many simple filters
const (
	murmurType = 1
	maxHashes  = 256
)

// Bloom is the bloom filter of a base file.
type Bloom []bitSet

type bitSet struct {
	hashes, length int32
	bits           []byte
}

// ParseBloom reads a filter and its type code. It returns nil for one that it does not know.
func ParseBloom(text, typeCode string) Bloom {
	data, err := base64.StdEncoding.DecodeString(text)
	c, count := cursor.Bytes{Rest: data}, int32(1)
	if typeCode == "DYNAMIC_V0" {
		c.Take(13 + 8)
		count = c.Int32()
	}
	var filter Bloom
	for range count {
		version, hashes, hashType, length := c.Int32(), c.Int32(), c.Byte(), c.Int32()
		bits := c.Take((int64(length) + 7) / 8)
		if c.Short || version != -1 || hashType != murmurType || hashes < 1 || hashes > maxHashes || length < 1 {
			return nil
		}
		filter = append(filter, bitSet{hashes, length, bits})
	}
	if err != nil || len(c.Rest) > 0 {
		return nil
	}
	return filter
}

// MayHold reports false only for a key that the file does not have.
func (b Bloom) MayHold(key string) bool {
	return b == nil || slices.ContainsFunc(b, func(set bitSet) bool {
		var hash int32
		for range set.hashes {
			hash = murmur([]byte(key), hash)
			if bit := max(hash%set.length, -(hash % set.length)); set.bits[bit/8]>>(bit%8)&1 == 0 {
				return false
			}
		}
		return true
	})
}

// murmur is Hadoop's MurmurHash, which unlike MurmurHash2 takes the last bytes as signed and in the other order.
func murmur(data []byte, seed int32) int32 {
	const m = 0x5bd1e995
	h := uint32(seed) ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		k := binary.LittleEndian.Uint32(data) * m
		h = h*m ^ (k^k>>24)*m
	}
	for i, b := range data {
		h ^= uint32(int8(b)) << (8 * (len(data) - 1 - i))
	}
	if len(data) > 0 {
		h *= m
	}
	h = (h ^ h>>13) * m
	return int32(h ^ h>>15)
}
