package collectors

import (
	"context"
	"maps"
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
)

// Carry returns what a bundle of the table needs beside its listing and its timeline.
func Carry(t *facts.Table, s *settings.Settings) facts.Carried {
	c := facts.Carried{
		Location: t.Location, AsOf: t.Clock.AsOf, CoarseTimes: t.Clock.Coarse, Undated: t.Clock.Undated,
		Writer: t.Writer, PropertiesFault: t.Properties.Fault, PropertiesSaved: t.Properties.Saved.UTC(), Damage: map[string]safe.Text{},
		MetaPartial: t.Traces == nil, MetadataUncopied: t.Collection.MetadataUncopied,
		Earlier: t.Timeline.Earlier, ValidationAsked: s.ValidateMetadata, Problems: t.Collection.Problems, Notes: t.Collection.Notes,
	}
	if t.JobOnly {
		c.JobOnly, c.TableName = true, t.Config.Name()
	}
	for _, sampler := range samplers {
		if sampler.Carry != nil {
			sampler.Carry(s, &t.Samples, &c)
		}
	}
	if !t.Clock.Copy {
		c.Lag = t.Clock.AsOf.Sub(t.Clock.Now)
	}
	for _, a := range t.Timeline.Active {
		if a.Damage != nil {
			c.Damage[a.Damage.Path] = a.Damage.Reason
		}
	}
	if t.Files != nil {
		c.Listed, c.Partial, c.Orphans = t.Files.Source, t.Files.Partial, slices.Sorted(maps.Keys(t.Files.Orphans))
		c.Misdated = t.MisdatedPartitions()
		if bytes, files := t.Files.Peaks(); bytes != nil {
			c.Peaks = facts.Peaks{Bytes: bytes.Name, Files: files.Name}
		}
	}
	if t.Metadata != nil {
		c.Validation = t.Metadata.Validation
	}
	return c
}

var errNoValidationCarried = safe.NewError("the bundle holds no validation: its owner has to make it with --validate-metadata")

// Replay is Collect for a bundle, whose store withholds the data files and the metadata table's indexes.
func Replay(ctx context.Context, req *Request, c *facts.Carried) (*facts.Table, error) {
	asked, own, again := *req.Settings, *req.Settings, *req
	own.ValidateMetadata, own.DataInfo = false, asked.DataInfo && c.Listed != ""
	again.Settings, again.Listed, again.CoarseTimes = &own, c.Listed, c.CoarseTimes
	shared := &sharedState{source: facts.ListedStorage, switched: true, replaying: true, propertiesSaved: c.PropertiesSaved}
	if c.Listed == facts.ListedMetadata {
		shared.source = facts.ListedMetadata
	}
	before := facts.Collection{Problems: c.Problems}
	t, err := runPasses(ctx, &again, shared, (*pass).readAll)
	if err != nil {
		return nil, err
	}
	// What the first report said of a source is more exact than that the bundle lacks it.
	found := slices.DeleteFunc(t.Collection.Problems, func(p facts.Problem) bool {
		return before.Failed(p.Source) || p.Source == facts.SourceProperties && c.PropertiesFault != ""
	})
	for _, sampler := range samplers {
		if sampler.NotCarried == nil {
			continue
		}
		if err := sampler.NotCarried(&asked, c); err != nil {
			found = append(found, facts.Problem{Source: sampler.Source, Reason: safe.ErrorText(err)})
		}
	}
	if asked.ValidateMetadata && !c.ValidationAsked && c.Validation == nil {
		found = append(found, facts.Problem{Source: facts.SourceMetadata, Reason: safe.ErrorText(errNoValidationCarried)})
	}
	t.Collection.Problems, t.Collection.Notes = slices.Concat(c.CodedProblems(), found), slices.Clone(c.Notes)
	t.Collection.FilesAsked, t.Collection.MetadataUncopied = asked.DataInfo, c.MetadataUncopied
	restore(t, c)
	t.Clock.Undated = c.Undated && asked.AsOf.IsZero()
	if !t.Clock.Copy {
		t.Clock.Now = t.Clock.AsOf.Add(-c.Lag)
	}
	return t, nil
}

func restore(t *facts.Table, c *facts.Carried) {
	t.Samples, t.Timeline.Earlier = c.Samples, c.Earlier
	if c.PropertiesFault != "" {
		t.Properties.Fault = c.PropertiesFault
	}
	for _, a := range t.Timeline.Active {
		if a.Damage != nil && c.Damage[a.Damage.Path] != "" {
			a.Damage.Reason = c.Damage[a.Damage.Path]
		}
	}
	if c.MetaPartial {
		t.Traces, t.Metadata = nil, nil
	}
	if t.Metadata != nil {
		t.Metadata.Validation = c.Validation
	}
	if files := t.Files; files != nil {
		files.TiesGoTo, files.Misdated = c.Peaks, c.Misdated
		// The first report looked at the timeline again after its listing, which a bundle cannot do.
		maps.DeleteFunc(files.Orphans, func(instant string, _ facts.Orphans) bool { return !slices.Contains(c.Orphans, instant) })
		if c.Partial {
			files.Missing, files.Partial = facts.Top[facts.FileFault]{}, true
			t.CountRows()
		}
	}
}

// replayIndex replaces the files index, of which a bundle's listing is then a copy.
func (p *pass) replayIndex(ctx context.Context, visit func(partition string, files []storage.File) error) error {
	return p.Store.Walk(ctx, "", []string{hudi.MetaFolder}, func(f storage.Folder) error { return visit(f.Path, f.Files) })
}
