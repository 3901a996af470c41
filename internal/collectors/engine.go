package collectors

import (
	"context"
	"errors"
	"sync"
	"time"

	"hudidoctor/internal/engine/attribution"
	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// EngineSources is where the writer's side of a report comes from. The text of their errors must be safe to print.
type EngineSources struct {
	// Application returns what a reader of package spark or flink returns. It may be nil, and so may Logs.
	Application func(context.Context) (*facts.Engine, error)
	Logs        func(context.Context) (logs.Logs, error)
	// Plugin returns what the plugin saw. It may be nil.
	Plugin func(context.Context) facts.PluginRecord
	// Table is the table's location, by which the application's work on it is known.
	Table string

	// Joined is an engine that was joined to this table before, as a bundle's was. It replaces the others.
	Joined *facts.Engine
}

// engineReading is the one reading of the engine that all passes share.
type engineReading struct {
	EngineSources
	done     chan struct{}
	engine   *facts.Engine // nil if nothing could be read
	plugin   facts.PluginRecord
	problems []facts.Problem
	missed   map[string]bool // the names of the data files that its failures could not find
}

// startEngine begins to read the sources. The listing waits for them, since the writer's options decide how files are
// judged, so they get only half of the time that is left.
func startEngine(ctx context.Context, sources EngineSources) (r *engineReading, stop func()) {
	var cancel context.CancelFunc
	if deadline, limited := ctx.Deadline(); limited {
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
	} else {
		ctx, cancel = context.WithCancel(ctx)
	}
	r = &engineReading{EngineSources: sources, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		r.engine = r.Joined
		if r.engine == nil {
			r.read(ctx)
		}
		r.missed = missedFiles(r.engine)
	}()
	return r, func() {
		cancel()
		<-r.done
	}
}

func (r *engineReading) read(ctx context.Context) {
	var problems problemLog
	noteGaps := func(source string, gaps []facts.EngineGap) {
		for _, gap := range gaps {
			if gap.Kind.Fault() {
				r.problems = append(r.problems, facts.Problem{Source: source, Reason: gap.Reason})
			}
		}
	}
	var logs logs.Logs
	var logsErr error
	var reading sync.WaitGroup
	if r.Logs != nil {
		reading.Go(func() { logs, logsErr = r.Logs(ctx) })
	}
	if r.Plugin != nil {
		reading.Go(func() { r.plugin = r.Plugin(ctx) })
	}
	if r.Application != nil {
		if engine, err := r.Application(ctx); errors.Is(err, context.DeadlineExceeded) {
			problems.add(facts.SourceEngine, "", safe.NewError("time ran out before it had answered; the engine gets half of --timeout"))
		} else if err != nil {
			problems.add(facts.SourceEngine, "", err)
		} else {
			r.engine = engine
			noteGaps(facts.SourceEngine, engine.Gaps)
		}
	}
	reading.Wait()
	if logsErr != nil {
		problems.add(facts.SourceLogs, "", logsErr)
	} else if r.Logs != nil {
		if r.engine == nil {
			r.engine = &facts.Engine{}
		}
		logs.AddTo(r.engine)
		noteGaps(facts.SourceLogs, logs.Gaps)
	}
	r.problems = append(r.problems, problems.list()...)
}

// wait reports whether it took so long that a listing of the timeline from before it is out of date.
func (r *engineReading) wait() (long bool) {
	started := time.Now()
	<-r.done
	return time.Since(started) > time.Second
}

func missedFiles(e *facts.Engine) map[string]bool {
	names := map[string]bool{}
	if e != nil {
		for i := range e.Failures {
			for _, name := range e.Failures[i].MissedFiles() {
				names[name] = true
			}
		}
	}
	return names
}

// joinEngine works out which of the engine's work is this table's.
func (p *pass) joinEngine() {
	e := p.engine.engine
	if e == nil {
		return
	}
	t := p.table
	if p.engine.Joined == nil {
		t.Location = p.engine.Table
		e = attribution.Join(e, attribution.TableOf(t, e, p.Writer))
	} else if len(e.Failures) > 0 {
		e = attribution.Complete(e, attribution.TableOf(t, e, p.Writer))
	}
	t.Engine = e
}
