package reporter

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"hudidoctor/internal/facts"
)

// A bundle holds the engine's facts in engine/application.json. Stages are most of them, so those that follow the first
// stagesInFile go in engine/stages-1.json and on, which bounds the memory that writing a file takes.
const (
	engineInBundle = "application"
	stagesInFile   = 2000
)

type engineFile struct {
	facts.Engine
	StageFiles int `json:"stage_files,omitempty"`
}

type moreStages struct {
	Stages []*facts.SparkStage `json:"stages"`
}

func stageFile(n int) string { return "stages-" + strconv.Itoa(n) }

var errEngineDamaged = errors.New("the bundle's engine data is damaged")

// bundledEngine returns nil if the bundle has none.
func (r *run) bundledEngine(ctx context.Context) (*facts.Engine, error) {
	var e engineFile
	if found, err := r.source.Engine(ctx, engineInBundle, &e); !found {
		return nil, err
	}
	for n := range e.StageFiles {
		var more moreStages
		if found, err := r.source.Engine(ctx, stageFile(n+1), &more); !found {
			return nil, cmp.Or(err, errEngineDamaged)
		}
		e.Stages = append(e.Stages, more.Stages...)
	}
	if !e.Sound() {
		return nil, errEngineDamaged
	}
	return &e.Engine, nil
}

// bundleEngine returns a warning for whoever posts the bundle, if one is due.
func (r *run) bundleEngine(table *facts.Table) (warning string) {
	if table.Engine == nil {
		return ""
	}
	masker, first := r.bundle.Masker(), engineFile{Engine: *table.Engine}
	first.Stages = first.Stages[:min(len(first.Stages), stagesInFile)]
	first.Jobs = first.Jobs[max(0, len(first.Jobs)-stagesInFile):] // the newest, for people: no check reads them
	for stages := range slices.Chunk(table.Engine.Stages[len(first.Stages):], stagesInFile) {
		first.StageFiles++
		r.bundle.PutEngine(stageFile(first.StageFiles), moreStages{masker.Engine(&facts.Engine{Stages: stages}).Stages})
	}
	first.Engine = *masker.Engine(&first.Engine)
	r.bundle.PutEngine(engineInBundle, &first)
	if r.settings.KeepMessages {
		return "The bundle holds the whole text of exceptions, as --keep-messages asked. Read it before you post it."
	}
	return ""
}
