package checks_test

import (
	"strings"
	"testing"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

// failDoing adds a failure that ended a piece of work other than a write.
func (a app) failDoing(work facts.FailedWork) *facts.Failure {
	f := a.fail(facts.OriginLog, facts.FailureOther, 1)
	f.Doing, f.Ended = work, true
	return f
}

func failing(work facts.FailedWork) func(*lake) {
	return func(l *lake) { logsAlone(l).failDoing(work) }
}

var _ = tell([]story{
	{"a read that failed", "read-failed", failing(facts.DoingRead)},
	{"a statement that failed", "statement-failed", failing(facts.DoingStatement)},
	{"a compaction job that failed", "service-failed", failing(facts.DoingService)},
	{"a job that failed before it reached Hudi", "job-failed", failing(facts.DoingOther)},
	{"a sync that failed after its commit", "sync-failed", func(l *lake) {
		f := logsAlone(l).failDoing(facts.DoingSync)
		f.EndedWrite, f.Rows, f.Instant = true, facts.RowsCommitted, newestWrite(l).Time
	}},
	{"a write that threw after its commit", "write-failed", func(l *lake) {
		spark(l).failWrite(facts.FailureOther).Rows = facts.RowsCommitted
	}},
	{"a read that failed and then worked", "read-failed info", func(l *lake) { logsAlone(l).failDoing(facts.DoingRead).Recovered = true }},
	{"another table's failed read", quiet, func(l *lake) { spark(l).failDoing(facts.DoingRead).Owner = facts.OwnerOtherTable }},
	{"a failed query of no Hudi table", quiet, func(l *lake) { spark(l).failDoing(facts.DoingRead).Owner = facts.OwnerApplication }},
})

func retried(id string, work facts.FailedWork) nearMiss {
	return nearMiss{id, "an exception that was only warned of",
		func(l *lake) { logsAlone(l).failDoing(work).Ended = false }, func(l *lake) { l.Engine.Failures[0].Ended = true }}
}

var _ = nearly([]nearMiss{
	retried("read-failed", facts.DoingRead), retried("sync-failed", facts.DoingSync), retried("statement-failed", facts.DoingStatement),
	retried("service-failed", facts.DoingService), retried("job-failed", facts.DoingOther),
})

func TestAFailureIsToldWithItsRows(t *testing.T) {
	nullKey := func(a app, column string) *facts.Failure {
		f := a.failWrite(facts.FailureRecordKey)
		f.Chain[0].Class = "org.apache.hudi.exception.HoodieKeyException"
		f.Chain[0].Message = `recordKey value: "null" for field: "` + column + `" cannot be null or empty.`
		return f
	}
	for _, c := range []struct {
		name       string
		tell       func(app)
		has, lacks string // separated by "|"
	}{
		{"pending", func(a app) {
			f := nullKey(a, "id")
			f.Rows, f.Instant = facts.RowsPending, a.l.begin(facts.KindWrite, hudi.Inflight).Time
		}, "Write I failed. The record key `id`|rows are not in the table|Leave the pending instant I", "HoodieKeyException"},
		{"committed", func(a app) {
			f := a.failWrite(facts.FailureOther)
			f.Rows, f.Instant = facts.RowsCommitted, newestWrite(a.l).Time
		}, "The rows are in the table: write I committed", "not in the table"},
		{"got over", func(a app) {
			f := nullKey(a, "id")
			f.Instant, f.Recovered, f.RecoveredBy = "20260101000000000", true, newestWrite(a.l).Time
		}, "Write I failed|write I succeeded later|Nothing needs doing", "no write has succeeded"},
		{"the same twice, and another", func(a app) { nullKey(a, "a"); nullKey(a, "b"); nullKey(a, "b") },
			"key `b` is null|It happened 2 times. Apart from that: A write failed. The record key `a`|Fill `a`|Fill `b`", "3 times"},
		{"one that stands comes before a newer one that is over", func(a app) { nullKey(a, "a"); nullKey(a, "b").Recovered = true },
			"Fill `a`", "Fill `b`|Nothing needs doing"},
		{"unknown", func(a app) {
			f := a.failWrite(facts.FailureJobCode)
			f.Phase, f.Chain[0].Message = facts.PhaseCommit, "Failed to complete commit zq-value due to finalize errors."
			f.Chain[0].Frames = []string{
				"org.apache.hudi.common.util.ValidationUtils.checkState(ValidationUtils.java:1)", "org.apache.hudi.client.Some.run(Some.java:2)",
			}
		}, "in the commit phase with SomeException|frame of Hudi is|Some.run(Some.java:2)|Search Hudi's issues|Failed to complete commit",
			"own code|zq-value"},
		{"the job's own", func(a app) { a.failWrite(facts.FailureJobCode) }, "The job's own code threw it|C.run(C.java:1)", "Search"},
		{"a file that a clean took", func(a app) {
			a.failDoing(facts.DoingRead).Files = []facts.TracedFile{{
				Path: "p/f.parquet", Role: facts.FileBase, State: facts.FileAbsent, WrittenBy: "20260101000000000",
				TakenBy: "20260102000000000", TakenKind: facts.TakenByClean,
			}}
		}, "p/f.parquet, which I wrote, is not on storage. The clean I took it|has cost no row", "unreadable"},
	} {
		f := judge(t, story{tell: func(l *lake) { c.tell(spark(l)) }}.facts()).Findings[0]
		summary, _ := safe.Unseal(f.Summary)
		said := summary.Resolve(withoutMessage) + " " + plain(f.Consequence)
		for _, step := range f.Remedy {
			said += " " + plain(step.Action)
		}
		said = strings.NewReplacer("a.b.", "").Replace(anyInstant.ReplaceAllString(said, "I"))
		for want := range strings.SplitSeq(c.has, "|") {
			if !strings.Contains(said, want) {
				t.Errorf("%s: no %q in: %s", c.name, want, said)
			}
		}
		for wrong := range strings.SplitSeq(c.lacks, "|") {
			if strings.Contains(said, wrong) {
				t.Errorf("%s: %q in: %s", c.name, wrong, said)
			}
		}
	}
}

// withoutMessage leaves out an exception's own text, which is masked later.
func withoutMessage(kind safe.Kind, text string) string {
	if kind == safe.KindMessage {
		return ""
	}
	return plain(safe.As(kind, text).Sealed())
}
