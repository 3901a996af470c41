package attribution

import (
	"slices"
	"testing"

	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
)

func TestLogsTellWhatSparkDidNot(t *testing.T) {
	const refusal = "org.apache.hudi.exception.HoodieLockException"
	thrown := func(origin facts.FailureOrigin, class string) facts.Failure {
		return facts.Failure{
			Origin: origin, Count: 1, InWrite: class != "", Ended: origin == facts.OriginLog, Kind: facts.FailureOther,
			Chain: []facts.Exception{{Class: class}},
		}
	}
	for name, c := range map[string]struct {
		status string
		seen   []facts.Failure
		want   facts.FailureOrigin // of the one failure that ended a write
	}{
		"Spark before 3.4 says no outcome": {facts.SparkUnknown, nil, facts.OriginLog},
		"the driver died":                  {facts.SparkRunning, nil, facts.OriginLog},
		"another task was retried": {
			facts.SparkUnknown, []facts.Failure{thrown(facts.OriginTask, "java.io.IOException")}, facts.OriginLog,
		},
		"the log repeats a retried task":    {facts.SparkUnknown, []facts.Failure{thrown(facts.OriginTask, refusal)}, ""},
		"the write succeeded":               {facts.SparkSucceeded, nil, ""},
		"both have the failure":             {facts.SparkFailed, []facts.Failure{thrown(facts.OriginExecution, refusal)}, facts.OriginExecution},
		"the UI has it, but not its reason": {facts.SparkFailed, []facts.Failure{thrown(facts.OriginExecution, "")}, facts.OriginExecution},
	} {
		e := &facts.Engine{Kind: facts.EngineSpark, Failures: c.seen, Executions: []facts.SQLExecution{
			{Writes: true, Status: c.status, ExecutionText: facts.ExecutionText{Table: "orders"}},
		}}
		logs.Logs{Failures: []facts.Failure{thrown(facts.OriginLog, refusal)}}.AddTo(e)
		ended := slices.DeleteFunc(Join(e, Table{Name: "orders"}).Failures, func(f facts.Failure) bool { return !f.EndedWrite })
		if c.want == "" && len(ended) > 0 || c.want != "" && (len(ended) != 1 || ended[0].Origin != c.want || ended[0].Root().Class != refusal) {
			t.Errorf("%s: writes ended by %+v", name, ended)
		}
	}
}

func TestLogsAloneAreKnownByAnInstant(t *testing.T) {
	for instant, want := range map[string]string{"20260102030405000": facts.MatchedByInstant, "20260102030406000": ""} {
		var e facts.Engine
		logs.Logs{Writer: logs.Writer{
			Jars: []string{"hudi-loader-2.1.0.jar", "org.apache.hudi_hudi-spark3.5-bundle_2.12-0.15.0.jar"}, Instants: []string{instant},
		}}.AddTo(&e)
		if got := Join(&e, Table{Windows: []Window{{Instant: "20260102030405000"}}}); got.Table.MatchedBy != want || got.HudiVersion != "0.15.0" {
			t.Errorf("%s: matched by %q, with Hudi %q", instant, got.Table.MatchedBy, got.HudiVersion)
		}
	}
}
