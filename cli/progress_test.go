package cli

import (
	"testing"

	"hudidoctor/internal/pipeline"
)

func TestProgressNamesWhatIsBeingRead(t *testing.T) {
	for want, p := range map[string]pipeline.Progress{
		"1,500 of 10,000 instants": {Instants: 1500, TotalInstants: 10000},
		"250,000 files":            {Instants: 10000, TotalInstants: 10000, Files: 250000},
	} {
		if got := progressText(p); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
