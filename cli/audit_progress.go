package cli

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"hudidoctor/internal/audit"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/render"
)

// logEvery is how often progress is written when stderr is not a terminal. Cron mails whatever is written, so it is rare.
const logEvery = 5 * time.Minute

// auditBar shows on stderr how many tables have been found and done.
type auditBar struct {
	progressBar
	onTerminal bool
	logged     time.Time
	text       atomic.Value
}

func showAuditProgress(cmd *cobra.Command, a *audit.Auditor) *auditBar {
	now, stderr := time.Now(), cmd.ErrOrStderr()
	b := &auditBar{progressBar: progressBar{out: stderr, started: now}, onTerminal: render.IsTerminal(stderr), logged: now}
	a.Progress, a.Log = b.update, b.tell
	return b
}

func (b *auditBar) update(p audit.Progress) {
	text := human.Count(p.Done) + " of " + human.Plural(p.Tables, "table")
	if p.Searching {
		text = human.Plural(p.Tables, "table") + " found"
	}
	b.text.Store(text)
	if !b.onTerminal && time.Since(b.logged) >= logEvery {
		b.logged = time.Now()
		b.tell("Auditing: " + text)
	}
	if !b.onTerminal || time.Since(b.started) < progressDelay {
		return
	}
	if b.bar == nil {
		b.container = mpb.New(mpb.WithOutput(b.out), mpb.WithWidth(24))
		b.bar = b.container.AddBar(0, mpb.PrependDecorators(decor.Name("Auditing ")),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string {
				return fmt.Sprint(b.text.Load(), ", ", human.Duration(time.Since(b.started).Truncate(time.Second)))
			})))
	}
	b.bar.SetTotal(int64(p.Tables)+1, false) // another job may follow
	b.bar.SetCurrent(int64(p.Done))
}

// tell writes a line above the bar.
func (b *auditBar) tell(line string) {
	if b.container != nil {
		fmt.Fprintln(b.container, render.Safe(line))
	} else {
		fmt.Fprintln(b.out, render.Safe(line))
	}
}
