package handover

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/settings"
)

const (
	memorySetting = "max.memory"
	defaultMemory = "384MB"
	minMemory     = 32 << 20
	maxThreads    = 2
	memoryCheck   = 20 * time.Millisecond
)

// Limit keeps this process from taking memory from the writer, whose container may be killed for the memory of both. The
// collector works to stay within three quarters of the cap. If the cap is still passed before ctx ends, abort is
// called with the reason, and must end the process.
func (r *Request) Limit(ctx context.Context, abort func(error)) error {
	text := cmp.Or(r.Given[memorySetting], defaultMemory)
	limit, err := human.ParseBytes(text)
	if err != nil || limit < minMemory {
		return settings.Errorf("%s cannot be %q: give a size of at least %s", memorySetting, text, human.Bytes(minMemory))
	}
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxThreads))
	debug.SetMemoryLimit(limit / 4 * 3)
	go func() {
		for heldMemory() <= uint64(limit) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(memoryCheck):
			}
		}
		abort(safe.Errorf("the report needs more than %s of memory: raise %s", safe.Bytes(limit), safe.Key(settings.Prefix+memorySetting)))
	}()
	return nil
}

func heldMemory() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}
