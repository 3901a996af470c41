package spark

import (
	"testing"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/engine/classpath"
)

func TestHudiVersion(t *testing.T) {
	for jars, want := range map[string]string{
		"/lib/hudi-spark3-bundle_2.12-0.14.0-amzn-1.jar,/job/hudi-loader-2.1.0.jar":         "0.14.0",
		"/ivy/org.apache.hudi_hudi-spark3.5-bundle_2.13-1.0.2.jar,/lib/hudi-aws-bundle.jar": "1.0.2",
		"hudi-utilities-slim-bundle_2.12-0.15.0.jar,hudi-spark3.5-bundle_2.12-1.2.0.jar":    "",
		"/usr/lib/hudi/hudi-spark-bundle.jar":                                               "",
	} {
		env := readEnvironment(gjson.Parse(`{"spark.jars":"`+jars+`"}`), gjson.Result{}, gjson.Result{})
		if got := classpath.HudiVersion(env.jars); got != want || len(env.jars) == 0 {
			t.Errorf("%s gave %q from %v", jars, got, env.jars)
		}
	}
}
