package jsondepth

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheLimitCountsEnclosingLevels(t *testing.T) {
	deepest := strings.Repeat("[", Max)
	if Exceeded(deepest) || !ExceededAt(deepest, 1) || Exceeded(strings.Repeat("[]", 2*Max)) {
		t.Error("the limit is not at Max")
	}
}

func FuzzExceeded(f *testing.F) {
	f.Add(strings.Repeat(`[\"{`, 300))
	f.Fuzz(func(t *testing.T, text string) {
		quoted := fmt.Sprintf("%q", text)
		if Exceeded(quoted) || !Exceeded("["+quoted+","+strings.Repeat("[", Max)) {
			t.Error("brackets inside a string were counted, or those after it were not")
		}
	})
}
