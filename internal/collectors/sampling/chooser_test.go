package sampling

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestChooser(t *testing.T) {
	choose := func(seed uint64, partitions int, size func(p int) int) Selection {
		c := Chooser{MaxFiles: 128}
		var wg sync.WaitGroup
		for _, p := range rand.New(rand.NewPCG(seed, 0)).Perm(partitions) {
			wg.Go(func() {
				var files []File
				for _, i := range rand.New(rand.NewPCG(seed, 1)).Perm(size(p)) {
					files = append(files, File{Path: fmt.Sprint(p, "/", i), Instant: fmt.Sprintf("%04d", i)})
				}
				c.Offer(fmt.Sprint(p), files, p == 77)
			})
		}
		wg.Wait()
		return c.Selection()
	}
	for _, test := range []struct{ partitions, each, wantPartitions, wantFiles int }{
		{128, 1, 128, 128}, {1, 128, 1, 128}, {5, 25, 5, 125}, {1, 5000, 1, 128}, {1000, 1, 128, 128}, {1000, 40, 22, 128},
	} {
		got, files := choose(1, test.partitions, func(int) int { return test.each }), 0
		for _, p := range got.Partitions {
			files += len(p.Files)
		}
		if len(got.Partitions) != test.wantPartitions || files != test.wantFiles || got.LiveFiles != int64(test.partitions*test.each) {
			t.Errorf("%+v: %d files of %d partitions", test, files, len(got.Partitions))
		}
	}
	uneven := func(p int) int { return 1 + p%50 }
	got := choose(1, 1000, uneven)
	if diff := cmp.Diff(got, choose(2, 1000, uneven)); diff != "" {
		t.Errorf("the choice depends on the order:\n%s", diff)
	}
	if first := got.Partitions[0].Files[0].Path; !strings.HasPrefix(first, "77/27") {
		t.Errorf("%s comes before the newest file of the preferred partition", first)
	}
}
