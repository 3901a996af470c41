package collectors

import (
	"context"

	"hudidoctor/internal/collectors/sampling"
	"hudidoctor/internal/collectors/sampling/keys"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

// samplers is everything that reads from data files. They run one after another, in this order.
var samplers = []*sampling.Sampler{
	&keys.Sampler,
	&keys.Probe,
}

// sample is one sampler's choice of files, which is made while the table is listed.
type sample struct {
	sampler   *sampling.Sampler
	chooser   sampling.Chooser
	preferred map[string]bool
}

func (p *pass) wantedSamples() (samples []*sample) {
	if p.replaying { // a bundle has no data files
		return nil
	}
	for _, sampler := range samplers {
		if !sampler.Wanted(p.Settings, p.table) {
			continue
		}
		s := &sample{sampler: sampler, chooser: sampling.Chooser{MaxFiles: sampler.Budget.Files}}
		if sampler.Prefer != nil {
			s.preferred = sampler.Prefer(p.table)
		}
		samples = append(samples, s)
	}
	return samples
}

// addCandidate notes a live file group's base file, if any sample is wanted.
func (p *partitionJoin) addCandidate(g *hudi.FileGroup) {
	if len(p.samples) == 0 || g.Base == nil {
		return
	}
	partition := p.summary.Name
	f := sampling.File{Path: storage.Join(partition, hudi.StoredName(g.Base)), Size: g.Base.Size, FileID: g.ID, Instant: g.Base.Instant}
	for _, log := range g.Logs {
		f.Logs = append(f.Logs, storage.Join(partition, log.Name))
	}
	p.candidates = append(p.candidates, f)
}

func (p *partitionJoin) offerCandidates() {
	for _, s := range p.samples {
		s.chooser.Offer(p.summary.Name, p.candidates, s.preferred[p.summary.Name])
	}
}

func (p *pass) readSamples(ctx context.Context, samples []*sample) {
	if p.table.Files == nil {
		return
	}
	for _, s := range samples {
		in := sampling.Input{
			Store: p.Store, Table: p.table, External: p.recorded.external, Selection: s.chooser.Selection(), Budget: s.sampler.Budget,
			Problem: func(path string, err error) { p.problems.add(s.sampler.Source, path, err) },
		}
		if err := s.sampler.Read(ctx, in, &p.table.Samples); err != nil {
			in.Problem("", err)
		}
	}
}
