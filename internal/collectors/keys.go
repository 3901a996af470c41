package collectors

import (
	"context"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/keys"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

// keySampler offers each partition's live base files for the key sample. A nil one does nothing.
type keySampler struct {
	chooser  keys.Chooser
	inserted map[string]bool // partitions that an insert wrote to after the table's first load
}

func (p *pass) newKeySampler() *keySampler {
	if !p.Settings.SampleKeys {
		return nil
	}
	s := &keySampler{inserted: map[string]bool{}}
	for _, a := range p.table.Timeline.LateInserts() {
		for _, partition := range a.Write.Touched {
			s.inserted[partition] = true
		}
	}
	return s
}

type partitionSample struct {
	sampler *keySampler
	name    string
	files   []keys.File
}

func (s *keySampler) partition(name string) partitionSample {
	return partitionSample{sampler: s, name: name}
}

func (p *partitionSample) add(g *hudi.FileGroup) {
	if p.sampler == nil || g.Base == nil {
		return
	}
	f := keys.File{Path: storage.Join(p.name, hudi.StoredName(g.Base)), Size: g.Base.Size, FileID: g.ID, Instant: g.Base.Instant}
	for _, log := range g.Logs {
		f.Logs = append(f.Logs, storage.Join(p.name, log.Name))
	}
	p.files = append(p.files, f)
}

func (p *partitionSample) done() {
	if len(p.files) > 0 {
		p.sampler.chooser.Offer(p.name, p.files, p.sampler.inserted[p.name])
	}
}

func (p *pass) sampleKeys(ctx context.Context, join *joiner) {
	if join.sampler == nil || p.table.Files == nil {
		return
	}
	config := p.table.Config
	table := keys.Table{Fields: config.RecordKeyFields(), MetaFields: config.StoresKeys() && !p.ledger.external, Complex: config.ComplexKeys()}
	sample, err := keys.Sample(ctx, p.Store, join.sampler.chooser.Request(table))
	if err != nil {
		p.problems.add(facts.SourceKeys, "", err)
		return
	}
	for _, unread := range sample.Unread {
		p.problems.add(facts.SourceKeys, storage.Join(unread.File.Partition, unread.File.Name), safe.NewError(unread.Reason))
	}
	p.table.Keys = &sample
}
