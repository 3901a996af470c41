package lookup

import (
	"cmp"
	"context"
	"errors"
	"math/big"
	"slices"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/recordkey"
	"hudidoctor/internal/storage"
)

const (
	probes       = 4  // files, from the oldest to the newest
	keysPerProbe = 64 // of each
	leastKeys    = 16
	maxBuckets   = 1 << 20
)

// useBuckets rules out the other buckets. The table stores neither their number nor the hashed fields, so both are worked out
// from the keys of a few files. If no number explains where those lie, as after a change of it, nothing is ruled out.
func (s *search) useBuckets(ctx context.Context) {
	if len(s.files) <= s.BucketsAbove {
		return
	}
	highest := 0
	for _, g := range s.groups {
		bucket, ok := hudi.Bucket(g.FileID)
		if !ok {
			return
		}
		highest = max(highest, bucket)
	}
	if _, err := s.Store.List(ctx, hudi.MetaFolder+"/.bucket_index"); !errors.Is(err, storage.ErrNotFound) {
		return // consistent hashing, or a number for each partition
	}
	if _, ok := recordkey.BucketHash(s.keys[0]); !ok {
		return
	}
	multiple, possible := s.probeBuckets(ctx), map[int]bool{}
	for count := highest + 1; count <= min(multiple, maxBuckets); count++ {
		if multiple%count != 0 {
			continue
		}
		for _, key := range s.keys {
			if hash, ok := recordkey.BucketHash(key); ok {
				possible[hash%count] = true
			}
		}
	}
	s.ruleOut(byBuckets, func(f *file) bool {
		bucket, _ := hudi.Bucket(f.FileID)
		return len(possible) > 0 && !possible[bucket]
	})
}

// probeBuckets returns a multiple of the number of buckets, or 0.
func (s *search) probeBuckets(ctx context.Context) int {
	files := slices.SortedStableFunc(slices.Values(s.files), func(a, b *file) int { return cmp.Compare(a.Instant, b.Instant) })
	prober, divisor := *s, new(big.Int)
	prober.NoFooters = true
	seen, regular := map[string]bool{}, true
	for i := range probes {
		f, left := files[i*(len(files)-1)/(probes-1)], keysPerProbe
		bucket, _ := hudi.Bucket(f.FileID)
		f.opened = true
		_, _, _ = prober.readFile(ctx, f, func(key string) bool { // a file that cannot be read gives no keys
			left--
			if left >= 0 {
				hash, ok := recordkey.BucketHash(key)
				seen[key], regular = true, regular && ok
				divisor.GCD(nil, nil, divisor, big.NewInt(int64(hash-bucket)))
			}
			return false
		})
	}
	if len(seen) < leastKeys || !regular {
		return 0
	}
	return int(divisor.Int64())
}
