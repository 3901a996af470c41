package rendertest

import (
	"time"

	"hudidoctor/reporter/report"
)

func spark() *report.EngineInfo {
	stage := func(id int, owner, phase, name string, took time.Duration) report.RuntimeInfo {
		return report.RuntimeInfo{Name: name, Status: "COMPLETE", Owner: owner, Stage: &report.Stage{
			StageID: id, Phase: phase, SubmissionTime: AsOf.Add(-took), CompletionTime: AsOf, NumTasks: 200, JVMGCTime: 9000,
			ShuffleReadBytes: 3 << 30,
			TaskSummary:      &report.TaskSummary{ExecutorRunTime: report.Quantiles{Median: 4000, Max: 110_000}},
		}}
	}
	return &report.EngineInfo{
		Engine: "spark", MatchedBy: "path", Application: report.Application{ID: "application_1_7", Name: "load-trips", Version: "3.5.6"},
		HudiJars: []report.HudiJar{{Artifact: "hudi-spark3.5-bundle_2.12", Version: "0.15.0"}},
		Phases: []report.Phase{
			{Phase: "index lookup", Share: 0.75, Work: report.Work{Stages: 1, WallMS: 360_000}},
			{Phase: "write", Share: 0.25, Work: report.Work{Stages: 1, WallMS: 120_000}},
		},
		Commits: []report.CommitWork{{Instant: "20260314115000000", BytesWritten: new(int64(1 << 30))}},
		Runtime: []report.RuntimeInfo{
			stage(9, "this table", "write", "collect at HoodieJavaRDD.java:177", 2*time.Minute),
			stage(4, "this table", "index lookup", "mapToPair at HoodieJavaRDD.java:149", 6*time.Minute),
			stage(1, "application", "", "count at Load.scala:12", time.Hour),
		},
		Failures: []report.Failure{{
			Origin: "task", ID: new(4), Kind: "throttling", Count: 3, Owner: "this table",
			Chain: []report.Exception{{Message: "Please reduce your request rate"}},
		}, {
			Origin: "job", ID: new(5), Kind: "out of memory", Count: 1, Owner: "this table", Phase: "write",
			Instant: "20260314093000000", EndedWrite: true,
			Chain: []report.Exception{
				{Class: "org.apache.hudi.exception.HoodieUpsertException", Message: "Failed to upsert"},
				{Class: "java.lang.OutOfMemoryError", Message: "Java heap space", Frames: []string{"java.util.Arrays.copyOf(Arrays.java:3236)"}},
			},
		}},
	}
}

// Flink returns a job whose writer holds its source back, and whose newest checkpoint failed.
func Flink() *report.EngineInfo {
	vertex := func(name string, pressure *report.Pressure, roles ...string) report.RuntimeInfo {
		return report.RuntimeInfo{Name: name, Status: "RUNNING", Vertex: &report.Vertex{
			Roles: roles, Parallelism: 4, ReadRecords: 1_500_000, WriteRecords: 1_400_000, Pressure: pressure,
		}}
	}
	return &report.EngineInfo{
		Engine: "flink", MatchedBy: "name", Application: report.Application{ID: "c0ffee", Name: "orders", Version: "1.20.1"},
		Flink: &report.FlinkJob{State: "RUNNING", Restarts: 2, Checkpoints: &report.Checkpoints{
			IntervalMS: 60_000, Completed: 40, Failed: 1, LastCompletedAt: new(AsOf.Add(-time.Hour)),
			History: []report.Checkpoint{
				{ID: 41, Status: "FAILED", TriggeredAt: new(AsOf), DurationMS: 600_000, Message: "Checkpoint expired before completing."},
				{ID: 40, Status: "COMPLETED", DurationMS: 9000, StateBytes: 80 << 20},
			},
		}},
		Runtime: []report.RuntimeInfo{
			vertex("Source: orders", &report.Pressure{BackPressured: 0.9, Busy: 0.1}),
			vertex("stream_write", &report.Pressure{Busy: 1}, "write"),
			vertex("clean_commits", nil, "clean"),
		},
	}
}
