package hudi

import (
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// The keys in a commit's extra metadata under which Hudi Streamer keeps its place in the source, and the last place
// that it was told to restart from. The newer spelling comes first.
var (
	StreamerCheckpointKeys = []string{"streamer.checkpoint.key.v2", "deltastreamer.checkpoint.key"}
	StreamerResetKeys      = []string{
		"streamer.checkpoint.reset.key.v2", "deltastreamer.checkpoint.reset_key", "deltastreamer.checkpoint.ignore_key",
	}
)

// Checkpoint is a place in a source, of one of the forms that have an order:
//
//	orders,0:1500,1:1537    Kafka: a topic, then an offset for each partition
//	1761350400000           a number: a file time, an upstream instant or a column's value
type Checkpoint struct {
	Topic   string
	Offsets map[int]*big.Int // a number alone is partition 0 of no topic
}

const maxOffsetDigits = 64

// ParseCheckpoint reports false for any other form.
func ParseCheckpoint(text string) (Checkpoint, bool) {
	topic, list, kafka := strings.Cut(text, ",")
	if !kafka {
		topic, list = "", "0:"+text
	}
	c := Checkpoint{Topic: topic, Offsets: map[int]*big.Int{}}
	for pair := range strings.SplitSeq(list, ",") {
		number, offset, _ := strings.Cut(pair, ":")
		partition, err := strconv.Atoi(number)
		if err != nil || !Digits(offset) || len(offset) > maxOffsetDigits {
			return Checkpoint{}, false
		}
		c.Offsets[partition], _ = new(big.Int).SetString(offset, 10)
	}
	return c, !kafka || topic != ""
}

// Behind returns the partitions in which c is before an earlier checkpoint of the same source.
func (c Checkpoint) Behind(earlier Checkpoint) []int {
	var behind []int
	for _, partition := range slices.Sorted(maps.Keys(c.Offsets)) {
		if before, ok := earlier.Offsets[partition]; ok && c.Topic == earlier.Topic && c.Offsets[partition].Cmp(before) < 0 {
			behind = append(behind, partition)
		}
	}
	return behind
}

func (c Checkpoint) String() string {
	if c.Topic == "" {
		return c.Offsets[0].String()
	}
	text := c.Topic
	for _, partition := range slices.Sorted(maps.Keys(c.Offsets)) {
		text += "," + strconv.Itoa(partition) + ":" + c.Offsets[partition].String()
	}
	return text
}
