package cli

import (
	"io"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/render"
)

// progressDelay is how long a run may take before it shows its progress.
const progressDelay = time.Second

// progressBar fills as instants are read. The number of files is not known in advance, so they are only counted.
type progressBar struct {
	out       io.Writer
	started   time.Time
	container *mpb.Progress
	bar       *mpb.Bar
	now       atomic.Pointer[pipeline.Progress]
}

// showProgress has the options drive a bar on stderr, if that is a terminal.
func showProgress(cmd *cobra.Command, o *pipeline.Options) *progressBar {
	b := &progressBar{out: cmd.ErrOrStderr(), started: time.Now()}
	if render.IsTerminal(b.out) {
		o.Progress = b.update
	}
	return b
}

func (b *progressBar) update(p pipeline.Progress) {
	b.now.Store(&p)
	if time.Since(b.started) < progressDelay {
		return
	}
	if b.bar == nil {
		b.container = mpb.New(mpb.WithOutput(b.out), mpb.WithWidth(24))
		b.bar = b.container.AddBar(0, mpb.PrependDecorators(decor.Name("Reading ")), mpb.AppendDecorators(decor.Any(b.describe)))
	}
	b.bar.SetTotal(p.TotalInstants+1, false) // the last step is the listing
	b.bar.SetCurrent(p.Instants)
}

func (b *progressBar) describe(decor.Statistics) string {
	p := b.now.Load()
	return progressText(*p) + ", " + human.Duration(time.Since(b.started).Truncate(time.Second))
}

// progressText names what is being read now, so that it fits a narrow terminal.
func progressText(p pipeline.Progress) string {
	if p.Files > 0 && p.Instants >= p.TotalInstants {
		return human.Plural(p.Files, "file")
	}
	return human.Count(p.Instants) + " of " + human.Plural(p.TotalInstants, "instant")
}

func (b *progressBar) clear() {
	if b.bar != nil {
		b.bar.Abort(true)
		b.container.Wait()
	}
}
