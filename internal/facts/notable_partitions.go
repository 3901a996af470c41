package facts

import "slices"

// maxPartitions is how many partitions a report lists.
const maxPartitions = 100

// NotablePartitions takes the largest, the most fragmented and the most written in turns. Figures break ties before
// names do, so that a bundle gives the rows that its table does.
func NotablePartitions(partitions []Partition) (chosen []*Partition) {
	measures := []func(*Partition) int64{(*Partition).Bytes, (*Partition).Files, func(p *Partition) int64 { return p.Written }}
	var rankings [][]*Partition
	for _, measure := range measures {
		rankings = append(rankings, Largest(partitions, maxPartitions, slices.Insert(slices.Clip(measures), 0, measure)...))
	}
	for rank := range rankings[0] {
		for _, ranking := range rankings {
			if len(chosen) < maxPartitions && !slices.Contains(chosen, ranking[rank]) {
				chosen = append(chosen, ranking[rank])
			}
		}
	}
	return chosen
}
