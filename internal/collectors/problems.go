package collectors

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// problemLog gathers what could not be read. It is safe for concurrent use.
type problemLog struct {
	mu       sync.Mutex
	bySource map[string]*facts.Top[facts.Problem]
	timedOut map[string]bool
}

// add records err.
func (l *problemLog) add(source, path string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bySource == nil {
		l.bySource, l.timedOut = map[string]*facts.Top[facts.Problem]{}, map[string]bool{}
	}
	problem := facts.Problem{Source: source, Path: path, Reason: safe.ErrorText(err)}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		if l.timedOut[source] {
			return
		}
		l.timedOut[source], problem.Path, problem.Reason = true, "", "time ran out before all of it was read"
	}
	if l.bySource[source] == nil {
		l.bySource[source] = &facts.Top[facts.Problem]{}
	}
	l.bySource[source].Add(problem, func(a, b facts.Problem) int { return cmp.Compare(a.Path, b.Path) })
}

func (l *problemLog) list() []facts.Problem {
	l.mu.Lock()
	defer l.mu.Unlock()
	var problems []facts.Problem
	for _, source := range slices.Sorted(maps.Keys(l.bySource)) {
		top := l.bySource[source]
		problems = append(problems, top.Items...)
		if more := top.Count - int64(len(top.Items)); more > 0 {
			problems = append(problems, facts.Problem{Source: source, Reason: safe.Sprintf("%d more could not be read", more)})
		}
	}
	return problems
}
