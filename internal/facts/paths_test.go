package facts_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"hudidoctor/internal/facts"
)

func TestPathsKeepsTheFirstHundredWhateverTheOrder(t *testing.T) {
	var all []string
	for i := range 300 {
		all = append(all, fmt.Sprintf("p/%03d", i))
	}
	var kept facts.Paths
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(all)) {
		kept.Add(all[i], all[i])
	}
	if !slices.Equal(kept, all[:100]) {
		t.Errorf("kept %v", kept)
	}
}
