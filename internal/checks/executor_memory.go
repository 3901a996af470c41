package checks

import (
	"maps"
	"slices"
	"time"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/privacy/safe"
)

var executorMemoryPressure = Check{
	ID:    "executor-memory-pressure",
	Title: "The writer runs short of memory",
	Needs: NeedsEngine,
	Signal: `A task or an executor was lost to OutOfMemoryError, to exit code 52 or 137, or to its container's limit, which is
		critical if the write then failed; or garbage collection takes much of a long stage.`,
	Quiet: `Executors that were released, decommissioned or preempted, and the fetch failures that follow; losses while no
		stage of this table ran. Exit code 137 alone is only likely to mean memory.`,
	Remedy: `For a container that was killed, raise the overhead. For the heap, give each core more, or let merges use less.`,
	Causes: []string{"log-file-buildup", "oversized-files", "write-amplification", "index-mismatch"},
	Thresholds: []Threshold{
		share("gc_share", "20%", "Garbage collection must take more than this share of a stage's run time,"),
		span("stage_duration", "1m", "in a stage that is longer than this."),
	},
	run: findExecutorMemoryPressure,
}

// memoryKinds are in the order of how much they tell.
var memoryKinds = []facts.FailureKind{facts.FailureContainer, facts.FailureHeap, facts.FailureKilled}

// memoryLoss is an executor, or some tasks, that memory took.
type memoryLoss struct {
	kind  facts.FailureKind
	when  time.Time
	phase facts.WritePhase
}

func findExecutorMemoryPressure(t table) result {
	failures := t.failures(memoryKinds...)
	losses := t.executorsLostToMemory()
	executors := len(losses)
	for _, f := range failures {
		losses = append(losses, memoryLoss{f.Kind, f.First, f.Phase})
	}
	if len(losses) == 0 {
		return t.slowCollection().or(t.needStages())
	}
	loss := slices.MinFunc(losses, func(a, b memoryLoss) int {
		return slices.Index(memoryKinds, a.kind) - slices.Index(memoryKinds, b.kind)
	})
	first := slices.MinFunc(losses, func(a, b memoryLoss) int { return a.when.Compare(b.when) })
	f := finding{since: t.lastSuccessBefore(first.when)}
	f.Severity = criticalIf(slices.ContainsFunc(t.failures(), func(x *facts.Failure) bool {
		failed := x.EndedWrite && !x.Recovered || t.stopsFlink(x, 3)
		return failed && slices.Contains(causesByKind[x.Kind], "executor-memory-pressure")
	}))
	tasks := 0
	for _, x := range failures {
		if x.Origin == facts.OriginTask {
			tasks += x.Count
		}
	}
	f.Evidence = t.memoryEvidence()
	if len(failures) > 0 {
		maps.Copy(f.Evidence, failureEvidence(failures[0]))
		confidenceIn(failures[0], &f)
	}
	f.Evidence["kind"], f.Evidence["executors_lost"], f.Evidence["tasks_lost"] = loss.kind, executors, tasks
	if loss.phase != "" {
		f.Evidence["phase"] = loss.phase
	}
	f.Summary = "The writer ran out of heap"
	switch loss.kind {
	case facts.FailureContainer:
		f.Summary = "A container was killed for passing its memory limit"
	case facts.FailureKilled:
		f.Summary, f.Confidence = "An executor was killed, probably for its memory (exit code 137)", likely
	}
	f.Summary += inPhase(loss.phase) + "."
	if executors+tasks > 0 {
		f.Summary += safe.Sprintf(" That cost %s and %s.", safe.Plural(executors, "executor"), safe.Plural(tasks, "task"))
	}
	f.Consequence = "What was lost is done again, and a task that fails too often fails the write."
	f.Remedy = t.memoryRemedy(loss.kind, executors+tasks == 0 && t.Engine.Kind == facts.EngineSpark)
	return found(f)
}

// executorsLostToMemory counts an executor against the table if one of its stages was running. The driver may learn of
// the loss a little after that stage has failed.
func (t table) executorsLostToMemory() (losses []memoryLoss) {
	const lag = 30 * time.Second
	stages := t.stages()
	if len(stages) == 0 {
		return nil
	}
	for i := range t.Engine.Executors {
		x := &t.Engine.Executors[i]
		if !slices.Contains(memoryKinds, x.Removal) {
			continue
		}
		for _, s := range slices.Backward(stages) {
			end := s.CompletionTime
			if s.Status == facts.SparkFailed {
				end = end.Add(lag)
			}
			if !s.SubmissionTime.After(x.RemoveTime) && (s.CompletionTime.IsZero() || !end.Before(x.RemoveTime)) {
				losses = append(losses, memoryLoss{x.Removal, x.RemoveTime, s.Phase})
				break
			}
		}
	}
	return losses
}

func (t table) slowCollection() result {
	slow := where(t.stages(), func(s *facts.SparkStage) bool {
		return wall(s) > t.duration("stage_duration") && ratio(s.JVMGCTime, s.ExecutorRunTime) > t.float("gc_share")
	})
	if len(slow) == 0 {
		return result{}
	}
	s := longest(slow)
	gc := ratio(s.JVMGCTime, s.ExecutorRunTime)
	f := finding{since: s.SubmissionTime, harmless: true}
	f.Subject, f.Evidence = safe.Instant(s.Instant), t.memoryEvidence()
	maps.Copy(f.Evidence, stageEvidence(s))
	f.Evidence["gc_share"] = gc
	f.Summary = safe.Sprintf("Stage %d ran for %s%s, and its tasks spent %s of their time in garbage collection.%s",
		s.StageID, safe.Duration(wall(s)), inPhase(s.Phase), safe.Percent(gc), inAll(len(slow), "stages"))
	f.Consequence = "The write is slower by that much, and a little more data will run it out of heap."
	f.Remedy = t.memoryRemedy(facts.FailureHeap, false)
	return found(f)
}

// sparkMemory reads a size as Spark does, for which a bare number is in MiB.
func (t table) sparkMemory(key string) (int64, bool) {
	text, _ := t.conf(key)
	if text != "" && text[len(text)-1] <= '9' {
		text += "m"
	}
	size, err := human.ParseBytes(text)
	return size, err == nil && size > 0
}

// heap returns the key that sizes the heap in which tasks run, and that size, which is Spark's default if it is not set.
func (t table) heap(driver bool) (key string, size int64) {
	key = remedy.ExecutorMemory
	if driver || t.Engine.Application.IsLocal {
		key = remedy.DriverMemory
	}
	if size, given := t.sparkMemory(key); given {
		return key, size
	}
	return key, 1 << 30
}

func (t table) overhead() int64 {
	if size, given := t.sparkMemory(remedy.MemoryOverhead); given {
		return size
	}
	_, heap := t.heap(false)
	return max(heap/10, 384<<20)
}

func (t table) memoryEvidence() evidence {
	e := evidence{}
	if t.Engine.Kind == facts.EngineSpark {
		_, heap := t.heap(false)
		var cores int64
		for i := range t.Engine.Executors {
			cores = max(cores, t.Engine.Executors[i].TotalCores)
		}
		e["heap_bytes"], e["heap_per_core_bytes"] = heap, heap/max(cores, 1)
		if !t.Engine.Application.IsLocal {
			e["overhead_bytes"] = t.overhead()
		}
	} else if size, given := t.conf(flinkMemory); given {
		e[flinkMemory] = safe.Setting(flinkMemory, size)
	}
	if t.Files != nil {
		var largest int64
		for i := range t.Files.Partitions {
			largest = max(largest, t.Files.Partitions[i].MaxFile)
		}
		for _, slice := range t.Files.Heavy.Items {
			largest = max(largest, slice.BaseBytes+slice.Logs.Bytes)
		}
		e["largest_slice_bytes"] = largest
	}
	return e
}

const flinkMemory = "taskmanager.memory.process.size"

func (t table) memoryRemedy(kind facts.FailureKind, driver bool) steps {
	merges := t.cure().SpillMerges()
	switch {
	case t.Engine.Flink != nil || t.Engine.Kind == "" && t.Flink():
		return steps{remedy.Advice("Raise `" + flinkMemory + "`, or give each task manager fewer slots. " +
			"Each writer buffers up to `write.task.max.size`, so lower that, or move compaction out of the job.")}
	case t.Engine.Kind == "" && kind == facts.FailureHeap:
		return steps{remedy.Advice("Raise `spark.executor.memory` or cut `spark.executor.cores`; if the driver threw it, raise `spark.driver.memory`."), merges}
	case t.Engine.Kind == "":
		return steps{remedy.Advice("Raise `spark.executor.memoryOverhead`: the container's limit covers the heap and all that lies beside it.")}
	case kind != facts.FailureHeap:
		return steps{remedy.DoubleMemory("Leave more room beside the heap, for native buffers and Python workers.", remedy.MemoryOverhead, t.overhead())}
	}
	key, size := t.heap(driver)
	if driver {
		return steps{remedy.DoubleMemory("Give the driver more heap.", key, size), t.cure().SpillView()}
	}
	return steps{remedy.DoubleMemory("Give each core more heap: raise this, or run fewer cores in each executor.", key, size), merges}
}
