package bundle

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// A bundle holds the engine's facts in engine/application.json. Stages are most of them, so those that follow the first
// stagesInFile go in engine/stages-1.json and on, which bounds the memory that writing a file takes.
const (
	engineInBundle = "application"
	stagesInFile   = 2000
)

type firstEngineFile struct {
	facts.Engine
	StageFiles int `json:"stage_files,omitempty"`
}

type moreStages struct {
	Stages []*facts.SparkStage `json:"stages"`
}

func stageFile(n int) string { return "stages-" + strconv.Itoa(n) }

var errEngineDamaged = safe.NewError("the bundle's engine data is damaged")

// Engine returns the bundle's engine data, or nil if it has none.
func (s *Source) Engine(ctx context.Context) (*facts.Engine, error) {
	var e firstEngineFile
	if found, err := s.engineFile(ctx, engineInBundle, &e); !found {
		return nil, err
	}
	for n := range e.StageFiles {
		var more moreStages
		if found, err := s.engineFile(ctx, stageFile(n+1), &more); !found {
			return nil, cmp.Or(err, errEngineDamaged)
		}
		e.Stages = append(e.Stages, more.Stages...)
	}
	if !e.WellFormed() {
		return nil, errEngineDamaged
	}
	return &e.Engine, nil
}

// PutEngine masks the engine data and adds it to the bundle. Call it after the table has been collected and before Finish.
// It does nothing with nil.
func (b *Builder) PutEngine(engine *facts.Engine) {
	if engine == nil {
		return
	}
	masker, first := b.masker(), firstEngineFile{Engine: *engine}
	first.Stages = first.Stages[:min(len(first.Stages), stagesInFile)]
	first.Jobs = first.Jobs[max(0, len(first.Jobs)-stagesInFile):] // the newest, for people: no check reads them
	for stages := range slices.Chunk(engine.Stages[len(first.Stages):], stagesInFile) {
		first.StageFiles++
		b.putEngineFile(stageFile(first.StageFiles), moreStages{masker.Engine(&facts.Engine{Stages: stages}).Stages})
	}
	first.Engine = *masker.Engine(&first.Engine)
	b.putEngineFile(engineInBundle, &first)
}
