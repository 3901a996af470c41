package assemble

import (
	"fmt"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/reportname"
	"hudidoctor/reporter/report"
)

// AfterWrite makes r a report of the plugin. A writer keeps one name, and so replaces its own report: that of its Spark
// application, whether or not the engine was read, or else of its Flink job, or else of the time its JVM started.
func AfterWrite(r *report.Report, failed bool, spark *facts.Application, jvmStart time.Time) {
	named := *r
	named.GeneratedAt = jvmStart.UTC()
	if spark != nil {
		named.EngineInfo = engineInfo(&facts.Table{Engine: &facts.Engine{Kind: facts.EngineSpark, Application: *spark}})
	}
	r.Name, r.Trigger = name(&named), report.TriggerCommit
	if named.EngineInfo == nil || named.EngineInfo.Engine == "" { // two writers can start in one second
		r.Name = reportname.Tagged(r.Name, fmt.Sprintf("%03d", jvmStart.UnixMilli()%1000))
	}
	if failed {
		r.Name, r.Trigger = r.Name+reportname.FailedSuffix, report.TriggerFailure
	}
}
