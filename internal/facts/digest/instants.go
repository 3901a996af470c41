package digest

import (
	"encoding/binary"
	"slices"

	"hudidoctor/internal/hudi"
)

// MaxInstantDigits is the length of the longest instant that an archive's digest holds.
const MaxInstantDigits = 2 * len(packed{})

// packed is an instant in half a byte for each digit, which holds the digit plus one. It sorts as the text does.
type packed [12]byte

func pack(instant string) (p packed) {
	for i := range min(len(instant), MaxInstantDigits) {
		p[i/2] |= (instant[i] - '0' + 1) << (4 * (1 - i%2))
	}
	return p
}

func (p packed) String() string {
	digits := make([]byte, 0, MaxInstantDigits)
	for i := range MaxInstantDigits {
		if half := p[i/2] >> (4 * (1 - i%2)) & 15; half >= 1 && half <= 10 {
			digits = append(digits, '0'+half-1)
		}
	}
	return string(digits)
}

// instantKey tells archived instants apart. One time has at most one commit, but a savepoint or a clean can share it.
type instantKey struct {
	time    packed
	service uint8 // 0 for a commit
}

var services = []hudi.Action{hudi.ActionClean, hudi.ActionRollback, hudi.ActionRestore, hudi.ActionSavepoint, hudi.ActionIndexing}

func keyOf(instant string, action hudi.Action) instantKey {
	return instantKey{pack(instant), uint8(slices.Index(services, action) + 1)}
}

// archivedInstant is the little that is kept of every archived instant.
type archivedInstant struct {
	completion packed
	source     uint32 // the number of the file that it was found in
	sum        uint32 // of its bytes, by which it is known again in a merged file
	ingestion  bool
	unread     bool // it does not decode, which is damage to each file that has it
}

// Sum is a checksum of an archived record that does not depend on the order of its bytes. A merge of archive files
// encodes each record again, and may then give a map's entries in another order.
func Sum(record []byte) uint32 {
	const evenBytes, lanes = 0x00ff00ff00ff00ff, 0x0001000100010001
	sum := uint32(len(record)) << 16
	for ; len(record) >= 8; record = record[8:] {
		eight := binary.LittleEndian.Uint64(record)
		sum += uint32((eight&evenBytes + eight>>8&evenBytes) * lanes >> 48)
	}
	for _, b := range record {
		sum += uint32(b)
	}
	return sum
}
