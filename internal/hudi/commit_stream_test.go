package hudi

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

type partitionStat struct {
	Partition string
	Stat      WriteStat
}

func gather(into *[]partitionStat) func(string, *WriteStat) {
	return func(partition string, s *WriteStat) {
		kept := *s
		kept.FileID, kept.Path, kept.PrevCommit = strings.Clone(s.FileID), strings.Clone(s.Path), strings.Clone(s.PrevCommit)
		*into = append(*into, partitionStat{strings.Clone(partition), kept})
	}
}

// FuzzStreamCommit holds the stream to the reader of whole files.
func FuzzStreamCommit(f *testing.F) {
	const whole = `{"partitionToWriteStats" : {"a=1/b" : [{"fileId":"f","path":"a=1/b/f_0_1.parquet","numWrites":7,` +
		`"runtimeStats":{"totalScanTime":3}},
		{"fileId":"g","recordsStats":{"val":{"c":[1,{}]}}}], "" : [ ], "x" : null},
		"partitionToReplaceFileIds":{"a":["1","2"]},"compacted":true,"extraMetadata":{"schema":"{\"a\":1}"},"operationType":"UPSERT"} `
	for end := 1; end <= len(whole); end += 7 {
		f.Add([]byte(whole[:end]))
	}
	deep := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for _, seed := range []string{
		whole, whole + "{}", whole + "\x00", `[]`, "\x00\x00", `{"partitionToWriteStats":null}`, `{"a":` + deep(199) + `}`,
		`{"a":` + deep(200) + `}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want []partitionStat
		var read Commit
		wantErr := readJSONCommit(data, &read, gather(&want))
		streamed, err := StreamCommit(bytes.NewReader(data), 1<<30, gather(&got))
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("the stream gives %v, and the whole %v", err, wantErr)
		}
		if err != nil || !utf8.Valid(data) || bytes.Contains(data, []byte(`\u`)) { // the two libraries mend bad text differently
			return
		}
		if diff := cmp.Diff(want, got) + cmp.Diff(&read, streamed); diff != "" {
			t.Error(diff)
		}
	})
}

func TestStreamCommitBoundsOneValue(t *testing.T) {
	stats := `{"partitionToWriteStats":{"a":[` + strings.Repeat(`{"numWrites":1},`, 1000) + `{}]}`
	var rows int64
	if _, err := StreamCommit(strings.NewReader(stats+"}"), 100, func(_ string, s *WriteStat) { rows += s.Writes }); err != nil ||
		rows != 1000 {
		t.Errorf("%d rows, %v", rows, err)
	}
	large := stats + `,"operationType":"` + strings.Repeat("x", 1000) + `"}`
	if _, err := StreamCommit(strings.NewReader(large), 100, func(string, *WriteStat) {}); !errors.Is(err, ErrLargeValue) {
		t.Errorf("a large value gives %v", err)
	}
}
