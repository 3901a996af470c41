package checks_test

import (
	"strings"
	"testing"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
)

var _ = tell([]story{
	{"an array of over 2 GB, which no heap cures", "write-failed critical", func(l *lake) {
		spark(l).failWrite(facts.FailureHeap).Chain[0].Message = "Requested array size exceeds VM limit"
	}},
})

func TestAStaleLockNamesTheWriteThatLeftIt(t *testing.T) {
	var dead string
	found := judge(t, story{tell: func(l *lake) {
		l.writes(12)
		dead = l.begin(facts.KindWrite, hudi.Inflight).Time
		l.wait(minute)
		lock(l)
		l.wait(35 * minute)
	}}.facts()).Findings
	for _, f := range found {
		if f.ID == "stale-lock" && strings.Contains(plain(f.Summary), dead) {
			return
		}
	}
	t.Errorf("no finding lays the lock to %s: %v", dead, found)
}
