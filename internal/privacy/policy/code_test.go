package policy

import "testing"

func TestOnlyALibrarysCodeIsPosted(t *testing.T) {
	for frame, want := range map[string]string{
		"org.apache.hudi.table.action.commit.BaseWriteHelper.write(BaseWriteHelper.java:70)":                         "",
		"org.apache.hudi.HoodieSparkSqlWriter$.$anonfun$write$1(HoodieSparkSqlWriter.scala:187)":                     "",
		"org.apache.hudi.sink.StreamWriteFunction.flushRemaining(StreamWriteFunction.java:470)":                      "",
		"org.apache.hudi.utilities.streamer.StreamSync.syncOnce(StreamSync.java:450)":                                "",
		"org.apache.flink.streaming.runtime.tasks.StreamTask.invoke(StreamTask.java:858)":                            "",
		"jdk.internal.reflect.GeneratedMethodAccessor12.invoke(Unknown Source)":                                      "",
		"sun.reflect.NativeMethodAccessorImpl.invoke0(Native Method)":                                                "",
		"org.apache.spark.sql.catalyst.expressions.GeneratedClass$SpecificUnsafeProjection.apply(generated.java:31)": "",
		sparkGenerated + "GeneratedIteratorForCodegenStage1.project_doConsume_0$(Unknown Source)":                    "",
		"save(readwriter.py:1463)": "",

		"com.examplebank.falcon.SeveranceJob.main(SeveranceJob.java:42)": "user.code.class#.main(source#.java:42)",
		"com.examplebank.Main.validate(Main.java:7)":                     "user.code.class#.method#(source#.java:7)",
		"org.apache.hudi.falcon.Job$.run(Job.scala:7)":                   "org.apache.hudi.class#.method#(source#.scala:7)",

		"org.apache.hudi.table.HoodieTable$Falcon.severance(Falcon.java:1)": "org.apache.hudi.table.HoodieTable$class#.method#(source#.java:1)",

		"org.apache.hudi.table.HoodieTable.create(HoodieTable.java:123456789)": "org.apache.hudi.table.HoodieTable.create(source#)",
		"com.acme.shaded.org.apache.avro.Schema.parse(Schema.java:1)":          "package#.org.apache.avro.Schema.parse(Schema.java:1)",
		"save(severance.py:12)":                          "method#(source#.py:12)",
		"<module>(severance.py:3)":                       "<module>(source#.py:3)",
		"year(./functions.py:12)":                        "method#(source#.py:12)",
		"com.sun.proxy.$Proxy32.balance(Unknown Source)": "com.sun.proxy.$Proxy32.method#(Unknown Source)",
		"com.acme.scala.Product.apply(Product.scala:4)":  "user.code.class#.method#(source#.scala:4)",
		"ann@example.org":                                "frame#",
	} {
		if want == "" {
			want = frame
		}
		if got := outline(posting().frame(frame)); got != want || owners().frame(frame) != frame {
			t.Errorf("%s is posted as %s", frame, got)
		}
	}
	for class, want := range map[string]string{
		"ValueError": "ValueError", "MetaException": "MetaException", "py4j.protocol.Py4JJavaError": "py4j.protocol.Py4JJavaError",
		"SeveranceError": "user.code.class#", "java.lang.Severance": "java.lang.class#",
	} {
		if got := outline(posting().class(class)); got != want {
			t.Errorf("%s is posted as %s", class, got)
		}
	}
}

func TestAStageNamesNoFileOfTheJob(t *testing.T) {
	for name, want := range map[string]string{
		"collect at HoodieJavaRDD.java:177":       "collect at HoodieJavaRDD.java:177",
		"save at NativeMethodAccessorImpl.java:0": "save at NativeMethodAccessorImpl.java:0",
		"save at <console>:24":                    "save at <console>:24",
		"count at Job.java:5":                     "count at name#:5",
		"run at Client.scala:1":                   "run at name#:1",
		"save at SeveranceJob.scala:1":            "save at name#:1",
	} {
		if got := outline(posting().callSite(name)); got != want || owners().callSite(name) != name {
			t.Errorf("%s is posted as %s", name, got)
		}
	}
}

func TestVersions(t *testing.T) {
	for version, want := range map[string]string{
		"0.14.x": "", "1.2.0-SNAPSHOT": "", "3.5.1-amzn-0": "", "1.0.0-beta2": "", "": "",
		"0.15.0-acme": "0.15.0-version#", "1.0.4111111111111111": "1.0.version#", "acme": "version#", "20110412": "version#",
		"1984.03.07": "version#", "7.3.1984": "7.3.version#", "1.12.262": "", "1.8.0_392": "",
	} {
		if want == "" {
			want = version
		}
		if got := outline(posting().version(version)); got != want {
			t.Errorf("%s is posted as %s", version, got)
		}
	}
}

func TestAJobsScriptKeepsItsMarkOnlyWherePySparkHasTheSameFrame(t *testing.T) {
	for frame, want := range map[string]string{
		"process(./job.py:7)": "process(job.py:7)", "process(./worker.py:7)": "process(./worker.py:7)",
	} {
		if got := owners().frame(frame); got != want {
			t.Errorf("the owner sees %s as %s", frame, got)
		}
	}
}
