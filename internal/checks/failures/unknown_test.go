package failures_test

import (
	"strings"
	"testing"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
)

func framesOf(frames ...string) string {
	return "\n\tat org.apache." + strings.Join(frames, "(A.java:1)\n\tat org.apache.") + "(A.java:1)"
}

func TestWhatIsSaidOfAFailureThatNoEntryKnows(t *testing.T) {
	const (
		thrown     = "org.apache.hudi.exception.HoodieException: "
		expression = "spark.sql.catalyst.expressions.GeneratedClass$GeneratedIteratorForCodegenStage1.processNext"
		feeding    = "hudi.HoodieSparkUtils$.$anonfun$createRdd$2"
		upsert     = "hudi.client.SparkRDDWriteClient.upsert"
		ownQuery   = "the job's own query"
		committed  = "the rows of that write are in the table"
	)
	options := map[string]string{
		"hoodie.clustering.inline": "true", "hoodie.cleaner.parallelism": "7", "hoodie.index.class": "org.apache.hudi.index.Other",
	}
	for _, c := range []struct{ trace, want, never string }{
		{"java.lang.RuntimeException: zqv" + framesOf(expression, feeding, upsert), ownQuery, "Hudi's issues"},
		{"java.io.FileNotFoundException: /in/zqv.csv" + framesOf("spark.sql.execution.datasources.FileScanRDD.b", upsert), ownQuery, "cleaner"},
		{"java.lang.RuntimeException: zqv" + framesOf("hudi.org.apache.spark.A.b", expression, feeding, upsert), "Hudi's issues", ownQuery},
		{thrown + "Error upserting bucketType UPDATE for partition :0", "down to its last `Caused by:`", "Hudi's issues"},
		{thrown + "There should be a cdc log file." + framesOf(upsert), `HoodieException. It says: "There should be a cdc log file."`, "zqv"},
		{thrown + "zqv and zqv of zqv" + framesOf(upsert), "HoodieException. The innermost", "zqv"},
		{thrown + "zqv 'hoodie.cleaner.parallelism'" + framesOf(upsert), "which the job has as `7`", "zqv"},
		{thrown + "zqv" + framesOf("hudi.index.Other.tag", upsert), "chose that class with `hoodie.index.class`", "zqv"},
		{thrown + "zqv" + framesOf("hudi.client.clustering.SparkSortAndSizeExecutionStrategy.run"), committed, "zqv"},
		{thrown + "zqv" + framesOf("spark.sql.hudi.command.procedures.RunClusteringProcedure.call"), "table service", committed},
	} {
		f := logs.Parse(c.trace)
		f.Origin, f.Ended = facts.OriginLog, true
		judge, err := checks.New(nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		said := ""
		table := facts.Table{Engine: &facts.Engine{Failures: []facts.Failure{f}}, Writer: facts.Writer{Config: options}}
		for _, found := range judge.Judge(&table).Findings {
			said += words(found)
		}
		if !strings.Contains(said, c.want) || strings.Contains(said, c.never) {
			t.Errorf("%s\nwants %q and never %q, in: %s", c.trace, c.want, c.never, said)
		}
	}
}
