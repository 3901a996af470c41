package assemble

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// How many stage attempts and instants of an application a report lists. Checks and totals use all of them.
const (
	maxStages     = 5000
	maxCommitWork = 1000
)

// notableStages takes the stages that findings and failures name. Then it takes in turns those in trouble, this table's
// slowest, those with the most run time, and the newest. Both results are in the order of their ids.
func notableStages(e *facts.Engine, findings []report.Finding) (listed, others []*facts.SparkStage) {
	if len(e.Stages) <= maxStages {
		return e.Stages, nil
	}
	named := map[int]bool{}
	for _, f := range findings {
		if id, ok := f.Evidence["stage"].(int); ok {
			named[id] = true
		}
	}
	for _, f := range e.Failures {
		if f.Origin == facts.OriginTask || f.Origin == facts.OriginStage {
			named[f.ID] = true
		}
	}
	chosen := map[*facts.SparkStage]bool{}
	for _, s := range e.Stages {
		if named[s.StageID] && len(chosen) < maxStages/2 {
			chosen[s] = true
		}
	}
	var rankings [][]*facts.SparkStage
	for _, measure := range []func(*facts.SparkStage) int64{trouble, ownWall, runTime, stageID} {
		ranking := slices.DeleteFunc(slices.Clone(e.Stages), func(s *facts.SparkStage) bool { return measure(s) == 0 })
		slices.SortStableFunc(ranking, func(a, b *facts.SparkStage) int { return cmp.Compare(measure(b), measure(a)) })
		rankings = append(rankings, ranking)
	}
	for rank := range maxStages {
		for _, ranking := range rankings {
			if rank < len(ranking) && len(chosen) < maxStages {
				chosen[ranking[rank]] = true
			}
		}
	}
	for _, s := range e.Stages {
		if chosen[s] {
			listed = append(listed, s)
		} else {
			others = append(others, s)
		}
	}
	return listed, others
}

func runTime(s *facts.SparkStage) int64 { return s.ExecutorRunTime }
func stageID(s *facts.SparkStage) int64 { return int64(s.StageID) + 1 }

func trouble(s *facts.SparkStage) int64 {
	if s.Status == facts.SparkFailed || s.Status == facts.SparkActive || s.NumFailedTasks > 0 {
		return stageID(s)
	}
	return 0
}

func ownWall(s *facts.SparkStage) int64 {
	if s.Owner != facts.OwnerThisTable {
		return 0
	}
	return int64(s.Wall())
}

// sumStages adds up every count and metric of a listed stage, which are its fields of type int64.
func sumStages(stages []*facts.SparkStage) (sums []report.StageSum) {
	keys := map[int]string{} // by field
	for field := range reflect.TypeFor[report.Stage]().Fields() {
		if field.Type.Kind() == reflect.Int64 {
			keys[field.Index[0]] = field.Tag.Get("json")
		}
	}
	byStatus := map[string]*report.StageSum{}
	for _, s := range stages {
		sum := byStatus[s.Status]
		if sum == nil {
			sum = &report.StageSum{Status: s.Status, Totals: map[string]int64{}}
			byStatus[s.Status] = sum
		}
		sum.Stages++
		row := reflect.ValueOf(&s.Stage).Elem()
		for field, key := range keys {
			sum.Totals[key] += row.Field(field).Int()
		}
	}
	for _, status := range slices.Sorted(maps.Keys(byStatus)) {
		sums = append(sums, *byStatus[status])
	}
	return sums
}

// engineNotes says what engine_info does not list.
func engineNotes(info *report.EngineInfo) (notes []safe.Text) {
	all := len(info.Runtime)
	for _, sum := range info.StagesLeftOut {
		all += sum.Stages
	}
	if all > len(info.Runtime) {
		notes = append(notes, "Of the application's "+safe.Plural(all, "stage attempt")+", the report lists "+
			safe.Count(len(info.Runtime))+" that stand out. Checks and totals cover all of them.")
	}
	if info.CommitsLeftOut > 0 {
		notes = append(notes, "The engine's work is listed by instant for the newest "+safe.Count(len(info.Commits))+
			", and not for "+safe.Plural(info.CommitsLeftOut, "older one")+".")
	}
	return notes
}
