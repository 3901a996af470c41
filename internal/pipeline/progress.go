package pipeline

import (
	"sync"
	"time"
)

const progressInterval = 100 * time.Millisecond

// Progress is how much has been read so far.
type Progress struct {
	Instants, TotalInstants int64
	Files                   int64
}

// showProgress reports progress until the function that it returns is called.
func (r *run) showProgress() (stop func()) {
	done := make(chan struct{})
	var ticking sync.WaitGroup
	if r.inputs.Progress != nil {
		ticking.Go(func() {
			for {
				select {
				case <-done:
					return
				case <-time.After(progressInterval):
					var p Progress
					p.Instants, p.TotalInstants, p.Files = r.request.Progress.Read()
					r.inputs.Progress(p)
				}
			}
		})
	}
	return func() {
		close(done)
		ticking.Wait()
	}
}
