// Package known says whether a text is a library's own: one of the classes, methods, keys or string constants of Hudi,
// Spark, Flink, Parquet, Avro, Hadoop, the JDK and what they ship with. Such text says nothing of their user.
//
// scripts/known/update.sh generates the table from their jars. It holds only hashes, and is searched where it lies in
// the binary, so it costs nothing until it is asked:
//
//	ends    65,536 × uint32   for each value of a hash's top 16 bits, where its entries end
//	tails        n × uint32   the next 32 bits of each hash, ascending within those
//
// A text that is not in the table is taken for one that is about once in 500 million lookups.
package known

import (
	_ "embed"
	"encoding/binary"
	"slices"
	"sort"
)

// Kind is a set of texts in the table.
type Kind byte

// The kinds.
const (
	Class       Kind = 'c' // a top-level class of Java, Scala or Python, with its package
	Package     Kind = 'p' // one that holds a class
	Identifier  Kind = 'i' // a part, between "$" signs, of the name of a method or a nested class
	SourceFile  Kind = 'f' // as "HoodieTable.java"
	PythonFrame Kind = 'y' // as "readwriter.py save"
	Key         Kind = 'k' // of an option or a system property
	KeyHead     Kind = 'h' // the start of a key, up to a dot
	KeyTail     Kind = 't' // the end of a key, after a dot
	JVMFlag     Kind = 'j' // as "UseG1GC"
	Word        Kind = 'w' // a constant of one word, in lower case: what an option's value is compared with
	Enum        Kind = 'e' // the name of an enum's constant, or of one of Spark's error classes

	run        Kind = 'r' // several words of a string constant
	label      Kind = 'l' // a word in camel case that a constant has before ":" or "="
	neighbours Kind = 'n' // two runs or words that follow each other in one method
	beforeInt  Kind = 'd' // a run or word after which an int is printed
)

//go:embed table.bin
var table string

// Has reports whether the text is in the set.
func (k Kind) Has(text string) bool { return contains(k.Hash(text)) }

// Hash returns what the table holds for a text of this kind.
func (k Kind) Hash(text string) Hash { return k.start().add(text) }

// Hash is FNV-1a, which can be continued.
type Hash uint64

func (k Kind) start() Hash { return Hash(14695981039346656037).addByte(byte(k)) }

func (h Hash) addByte(c byte) Hash { return (h ^ Hash(c)) * 1099511628211 }

func (h Hash) add(text string) Hash {
	for i := range len(text) {
		h = h.addByte(text[i])
	}
	return h
}

func (h Hash) join(other Hash) Hash {
	for shift := 0; shift < 64; shift += 8 {
		h = h.addByte(byte(other >> shift))
	}
	return h
}

// stored returns the 48 bits that the table keeps. FNV leaves a text's last bytes out of the top bits until it is mixed.
func (h Hash) stored() uint64 {
	h = (h ^ h>>32) * 0x9e3779b97f4a7c15
	h = (h ^ h>>29) * 0xbf58476d1ce4e5b9
	return uint64(h >> 16)
}

const buckets = 1 << 16

func number(i int) uint32 { return binary.BigEndian.Uint32([]byte(table[4*i : 4*i+4])) }

func contains(h Hash) bool {
	bits := h.stored()
	bucket, tail := int(bits>>32), uint32(bits)
	from, to := buckets, buckets+int(number(bucket))
	if bucket > 0 {
		from += int(number(bucket - 1))
	}
	at := from + sort.Search(to-from, func(i int) bool { return number(from+i) >= tail })
	return at < to && number(at) == tail
}

// Encode returns the table of the given hashes.
func Encode(hashes []Hash) []byte { return encode(nil, hashes) }

// Extend returns the built-in table with the given hashes added.
func Extend(hashes []Hash) []byte {
	var all []uint64
	for bucket := range buckets {
		for len(all) < int(number(bucket)) {
			all = append(all, uint64(bucket)<<32|uint64(number(buckets+len(all))))
		}
	}
	return encode(all, hashes)
}

func encode(all []uint64, hashes []Hash) []byte {
	for _, h := range hashes {
		all = append(all, h.stored())
	}
	slices.Sort(all)
	all = slices.Compact(all)
	var out []byte
	for bucket := range uint64(buckets) {
		end, _ := slices.BinarySearch(all, (bucket+1)<<32)
		out = binary.BigEndian.AppendUint32(out, uint32(end))
	}
	for _, bits := range all {
		out = binary.BigEndian.AppendUint32(out, uint32(bits))
	}
	return out
}
