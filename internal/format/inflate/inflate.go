// Package inflate decompresses blocks whose length a file declares, as HFile blocks and Parquet pages do. The declared
// length is a limit and a check. It never sizes an allocation that the compressed bytes could not fill.
//
// The codecs are libraries'. Only those bounds and Hadoop's framing, which the libraries lack, are written here.
package inflate

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"hudidoctor/internal/privacy/safe"
)

const (
	usualRatio    = 32  // past it, a stream's buffer grows with its real output
	bestLZ4Ratio  = 255 // Snappy's is lower
	maxZstdWindow = 128 << 20
)

var errDamaged = safe.NewError("compressed data is damaged")

// Codec returns the length bytes that src holds, in buffer if that is large enough.
type Codec func(buffer, src []byte, length int) ([]byte, error)

// None is for data that is not compressed. It copies, so that every Codec's result can be the next call's buffer.
func None(buffer, src []byte, length int) ([]byte, error) {
	if len(src) != length {
		return nil, errDamaged
	}
	return append(buffer[:0], src...), nil
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

// Gzip reads a gzip stream.
func Gzip(buffer, src []byte, length int) ([]byte, error) {
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	if r.Reset(bytes.NewReader(src)) != nil {
		return nil, errDamaged
	}
	return drain(buffer, r, len(src), length)
}

// Zstd reads Zstandard frames.
func Zstd(buffer, src []byte, length int) ([]byte, error) {
	r, err := zstd.NewReader(bytes.NewReader(src), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, errDamaged
	}
	defer r.Close()
	return drain(buffer, r, len(src), length)
}

func drain(buffer []byte, r io.Reader, compressed, length int) ([]byte, error) {
	out := bytes.NewBuffer(buffer[:0])
	out.Grow(max(0, min(length, usualRatio*compressed)) + bytes.MinRead)
	if _, err := out.ReadFrom(io.LimitReader(r, int64(length)+1)); err != nil || out.Len() != length {
		return nil, errDamaged
	}
	return out.Bytes(), nil
}

// Codecs for one bare block, and for the same blocks as Hadoop's codecs frame them.
var (
	Snappy       = sized(snappyBlock)
	LZ4          = sized(lz4.UncompressBlock)
	HadoopSnappy = sized(framed(snappyBlock))
	HadoopLZ4    = sized(framed(lz4.UncompressBlock))
)

// decoder decompresses src into out and returns how much of out it filled.
type decoder func(src, out []byte) (int, error)

func sized(decode decoder) Codec {
	return func(buffer, src []byte, length int) ([]byte, error) {
		if length < 0 || length > bestLZ4Ratio*len(src) {
			return nil, errDamaged
		}
		out := slices.Grow(buffer[:0], length)[:length]
		if n, err := decode(src, out); err != nil || n != length {
			return nil, errDamaged
		}
		return out, nil
	}
}

func snappyBlock(src, out []byte) (int, error) {
	if n, err := snappy.DecodedLen(src); err != nil || n > len(out) {
		return 0, errDamaged
	}
	out, err := snappy.Decode(out, src)
	return len(out), err
}

// framed reads the frames of Hadoop's BlockCompressorStream:
//
//	int32 length when decompressed | then, until that is reached, chunks of: int32 length | one block
func framed(decode decoder) decoder {
	return func(src, out []byte) (int, error) {
		filled := 0
		for frameEnd := 0; len(src) >= 4; {
			n := int64(binary.BigEndian.Uint32(src))
			src = src[4:]
			if filled == frameEnd {
				if n > int64(len(out)-filled) {
					return 0, errDamaged
				}
				frameEnd += int(n)
				continue
			}
			if n > int64(len(src)) {
				return 0, errDamaged
			}
			written, err := decode(src[:n], out[filled:frameEnd:frameEnd])
			if err != nil {
				return 0, err
			}
			filled, src = filled+written, src[n:]
		}
		return filled, nil
	}
}
