//go:build integration

package integration

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"hudidoctor/internal/storage/storagetest"
	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter"
	"hudidoctor/reporter/report"
)

const sparkBundle = "hudi-spark3.5-bundle_2.12"

var (
	afterCommit  = []string{".html", ".json"}
	afterFailure = []string{".failed.html", ".failed.json", ".failed.zip"}
)

func TestPlugin(t *testing.T) {
	jar := pluginJar(t)
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	server := startS3(t)
	server.CreateBucket(t, "lake")
	// Only the job's fs.s3a settings lead to the table.
	refuser := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer refuser.Close()
	storagetest.IsolateAWS(t, refuser.URL)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")

	t.Run("every_write", func(t *testing.T) {
		eachRelease(t, func(t *testing.T, release string) { testEveryWrite(t, jar, release, server) })
	})
	t.Run("conflict", func(t *testing.T) {
		eachRelease(t, func(t *testing.T, release string) { testConflict(t, jar, release, release != "0.15.0") })
	})
	t.Run("plugin_installed", func(t *testing.T) {
		eachRelease(t, func(t *testing.T, release string) { testPluginInstalled(t, jar, release, release != "0.15.0") })
	})
	t.Run("java_client", func(t *testing.T) {
		flink := startFlink(t)
		eachRelease(t, func(t *testing.T, release string) { testJavaClient(t, jar, release, flink) })
	})
}

// eachRelease tests the releases side by side, since each job keeps only one core busy.
func eachRelease(t *testing.T, test func(t *testing.T, release string)) {
	var running sync.WaitGroup
	for _, release := range []string{"0.15.0", "1.2.0"} {
		running.Go(func() { t.Run(release, func(t *testing.T) { test(t, release) }) })
	}
	running.Wait()
}

// testEveryWrite gives one release the UI and an installed Hudi, and the other neither.
func testEveryWrite(t *testing.T, jar, release string, server *s3Server) {
	ui, hudiInstalled := release == "0.15.0", release == "0.15.0"
	var callbacks atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { callbacks.Add(1) }))
	defer other.Close()
	flags := placeJars(t, jar, fixture.HudiJar(t, sparkBundle, release), hudiInstalled)
	for _, conf := range []string{
		"ui.enabled=" + strconv.FormatBool(ui), "hoodie.write.diagnostic.reporter.commits.number=1",
		"hadoop.fs.s3a.endpoint=" + server.Endpoint, "hadoop.fs.s3a.path.style.access=true",
		"hadoop.fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
		"hadoop.fs.s3a.access.key=" + storagetest.AccessKey, "hadoop.fs.s3a.bucket.lake.secret.key=" + storagetest.SecretKey,
	} {
		flags = append(flags, "--conf", "spark."+conf)
	}
	j := submit(t, release, append(flags, fixture.Root("integration", "plugin", "every_write.py"), other.URL, "s3a://lake/"+release)...)

	t.Run("the last commit is reported at the end, with the stages since the first", func(t *testing.T) {
		j.saved(t, "frames", afterCommit...)
		r := j.report(t, "frames", ".json")
		checkCommitReport(t, r, release)
		writes := slices.DeleteFunc(r.MetaInfo.Actions, func(a report.Action) bool { return a.Action != "commit" })
		if work := r.EngineInfo.Commits; len(writes) != 2 || len(work) != 1 || work[0].Instant != writes[1].Instant {
			t.Errorf("commits %+v, and work on %+v", writes, work)
		}
		if *r.Collection.Listing != "metadata" || len(r.MetaInfo.Commits) != 1 {
			t.Errorf("listed from %s, with %d commits in full", *r.Collection.Listing, len(r.MetaInfo.Commits))
		}
		if n := strings.Count(j.log, "frames after a commit: healthy"); n != 2 || !strings.Contains(j.pluginLines(), j.folder("frames")) {
			t.Errorf("the log tells of %d reports, or not of their place", n)
		}
	})
	t.Run("the user's callback is called", func(t *testing.T) {
		if callbacks.Load() != 2 {
			t.Errorf("%d calls", callbacks.Load())
		}
	})
	t.Run("streaming and the RDD client", func(t *testing.T) {
		for _, table := range []string{"streamed", "rdd"} {
			j.saved(t, table, afterCommit...)
			checkCommitReport(t, j.report(t, table, ".json"), release)
		}
		j.saved(t, "disabled")
	})
	t.Run("a table that is overwritten gets its report again", func(t *testing.T) {
		j.saved(t, "replaced", afterCommit...)
		r := j.report(t, "replaced", ".json")
		checkCommitReport(t, r, release)
		if j.result("replaced") != "3" || len(r.MetaInfo.Actions) != 1 {
			t.Errorf("%s rows, after %+v", j.result("replaced"), r.MetaInfo.Actions)
		}
	})
	t.Run("on S3", func(t *testing.T) {
		object, err := server.API.GetObject(t.Context(), &s3.GetObjectInput{
			Bucket: new("lake"), Key: new(release + "/remote/.hoodie/report/" + j.name("remote") + ".json"),
		})
		if err != nil {
			t.Fatal(err)
		}
		defer object.Body.Close()
		var r report.Report
		text, _ := io.ReadAll(object.Body)
		if err := json.Unmarshal(text, &r); err != nil || strings.Contains(string(text), storagetest.SecretKey) {
			t.Fatal("the report is damaged or holds the secret key: ", err)
		}
		checkCommitReport(t, &r, release)
	})
	t.Run("a broken plugin loses no row", func(t *testing.T) {
		if rows := j.result("sturdy"); rows != "12" || j.result("catalog_names_plugin") != "False" {
			t.Errorf("%q rows; the catalog names the plugin: %s", rows, j.result("catalog_names_plugin"))
		}
		checkCommitReport(t, loadOnly(t, j.path("tmp", "hudi-doctor-reports-*", j.name("sturdy")+".json")), release)
	})
	t.Run("failed writes", func(t *testing.T) {
		if j.exitCode != 1 {
			t.Errorf("the job exited with %d", j.exitCode)
		}
		for table, class := range map[string]string{
			"first_failed": "RuntimeException", "stream_failed": "RuntimeException", "rdd_failed": "ClassCastException",
		} {
			j.saved(t, table, afterFailure...)
			checkFailed(t, j.report(t, table, ".failed.json"), class, report.SeverityCritical)
			checkFailed(t, reportOn(t, filepath.Join(j.folder(table), j.name(table)+".failed.zip")), class, report.SeverityCritical)
		}
	})
	t.Run("a failed sync, read, statement and batch", func(t *testing.T) { checkOtherFailures(t, j) })
	t.Run("a write that fails before there is a table", func(t *testing.T) {
		local := j.path("tmp", "hudi-doctor-reports-*", j.name("unborn")+".failed")
		checkFailed(t, loadOnly(t, local+".json"), "IllegalArgumentException", report.SeverityCritical)
		if _, err := os.Stat(j.path("lake", "unborn", ".hoodie")); err == nil {
			t.Error(".hoodie was created")
		}
	})
	t.Run("report recalls the config and the failure", func(t *testing.T) {
		j.saved(t, "by_sql", slices.Concat(afterCommit, afterFailure)...)
		for table, severity := range map[string]report.Severity{"first_failed": report.SeverityCritical, "by_sql": report.SeverityInfo} {
			r := reportOn(t, j.path("lake", table))
			checkGiven(t, r, release)
			checkFailed(t, r, "RuntimeException", severity)
		}
	})
	t.Run("audit recalls the failure", func(t *testing.T) { checkAuditRecalls(t, j.path("lake", "first_failed")) })
	j.leftNothing(t, storagetest.SecretKey)
}

func checkOtherFailures(t *testing.T, j *pluginJob) {
	for table, want := range map[string]struct{ doing, rows string }{
		"unsynced": {"catalog sync", "committed"}, "unreadable": {"read", ""}, "called": {"SQL statement", ""}, "stuck": {"write", "never begun"},
	} {
		j.saved(t, table, afterFailure...)
		r := j.report(t, table, ".failed.json")
		ended := slices.DeleteFunc(r.EngineInfo.Failures, func(f report.Failure) bool { return !f.Ended || f.Owner != "this table" })
		if len(ended) != 1 || ended[0].Doing != want.doing || ended[0].Rows != want.rows || r.Status == report.StatusHealthy {
			t.Errorf("%s is %s, after %+v", table, r.Status, ended)
		}
		if n := strings.Count(j.log, "hudi-doctor: "+table+" after a failed "); n != 1 {
			t.Errorf("%s got %d reports", table, n)
		}
	}
	damaged := func(f report.Finding) bool { return f.ID == "invalid-data-file" }
	if r := j.report(t, "unreadable", ".failed.json"); !slices.ContainsFunc(r.Findings, damaged) {
		t.Errorf("the file that the read failed on is not among %v", r.Findings)
	}
}

func testConflict(t *testing.T, jar, release string, hudiInstalled bool) {
	classes, hudi := t.TempDir(), fixture.HudiJar(t, sparkBundle, release)
	for _, args := range [][]string{
		{"javac", "-proc:none", "-cp", hudi + ":" + filepath.Join(fixture.Tool(t, "spark"), "jars", "*"), "-d", ".",
			fixture.Root("integration", "plugin", "ConflictJob.java")},
		{"jar", "cfe", "job.jar", "ConflictJob", "ConflictJob.class"},
	} {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir = classes
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	j := submit(t, release, append(placeJars(t, jar, hudi, hudiInstalled),
		"--conf", "spark.ui.enabled=false", filepath.Join(classes, "job.jar"), filepath.Join(t.ArtifactDir(), "lake", "contested"))...)
	if j.exitCode != 1 || !strings.Contains(j.log, `Exception in thread "main" org.apache.hudi.exception.HoodieWriteConflictException`) {
		t.Errorf("the job exited with %d, or its exception was not printed", j.exitCode)
	}
	j.saved(t, "contested", slices.Concat(afterCommit, afterFailure)...)
	r := j.report(t, "contested", ".failed.json")
	checkGiven(t, r, release)
	checkFailed(t, r, "ConcurrentModificationException", report.SeverityCritical)
	j.leftNothing(t)
}

// testPluginInstalled has the plugin where its class loader cannot see Hudi, so that it has only Spark's events.
func testPluginInstalled(t *testing.T, jar, release string, ui bool) {
	j := submit(t, release, "--driver-class-path", jar, "--jars", fixture.HudiJar(t, sparkBundle, release),
		"--conf", "spark.ui.enabled="+strconv.FormatBool(ui), fixture.Root("integration", "plugin", "plugin_installed.py"))
	if !strings.Contains(j.log, "reports follow SQL executions") || j.exitCode != 1 {
		t.Errorf("the log does not say how the plugin attached, or the job exited with %d", j.exitCode)
	}
	for _, table := range []string{"frames", "merged", "streamed"} {
		j.saved(t, table, afterCommit...)
		checkCommitReport(t, j.report(t, table, ".json"), release)
	}
	j.saved(t, "inserted", slices.Concat(afterCommit, afterFailure)...)
	j.saved(t, "stream_failed", afterFailure...)
	for _, table := range []string{"inserted", "stream_failed"} {
		checkFailed(t, j.report(t, table, ".failed.json"), "RuntimeException", report.SeverityCritical)
	}
	j.leftNothing(t)
}

func testJavaClient(t *testing.T, jar, release, flink string) {
	j := runPluginJob(t, release, fixture.Tool(t, "python"), fixture.Root("integration", "plugin", "java_client.py"), fixture.Tool(t, "spark"),
		fixture.HudiJar(t, sparkBundle, release), fixture.HudiJar(t, "hudi-java-client", release), jar, flink)
	if j.exitCode != 0 {
		t.Fatalf("the job exited with %d", j.exitCode)
	}
	r := loadOnly(t, filepath.Join(j.folder("plain"), "*.json"))
	checkGiven(t, r, release)
	named := regexp.MustCompile(`^plain_` + release + `_hudi-doctor_cli-\d{8}T\d{6}Z-\d{3}_0_true$`).MatchString(r.Name)
	if !named || r.Trigger != report.TriggerCommit || len(r.MetaInfo.Commits) != 3 || r.Status != report.StatusHealthy {
		t.Errorf("%s, after a %s, has %d commits and is %s: %v", r.Name, r.Trigger, len(r.MetaInfo.Commits), r.Status, summaries(r.Findings))
	}
	r = loadOnly(t, filepath.Join(j.folder("payments"), "payments_"+release+"_ingest-payments_*.json"))
	if e := r.EngineInfo; e.Engine != "flink" || len(e.Runtime) == 0 {
		t.Errorf("the engine is %+v", e)
	}
	j.leftNothing(t)
}

func checkAuditRecalls(t *testing.T, table string) {
	stdout, _, err := command(t, "audit", table, "--history", "none", "--format", "csv")
	if err != nil || !strings.Contains(stdout, "write-failed") {
		t.Errorf("%v\n%s", err, stdout)
	}
}

func reportOn(t *testing.T, table string) *report.Report {
	t.Helper()
	r, err := reporter.Generate(t.Context(), reporter.Options{Table: table, Settings: map[string]string{"save": "false"}})
	if err != nil {
		t.Fatal(err)
	}
	return r.Data()
}

func checkGiven(t *testing.T, r *report.Report, release string) {
	t.Helper()
	given := slices.ContainsFunc(r.MetaInfo.WriterSettings, func(s report.WriterSetting) bool {
		return strings.HasSuffix(s.Key, "commits.retained") && s.Value == "17" && s.Source == report.SourceGiven
	})
	if !given || r.Table.HudiVersion != (report.Sourced{Value: release, Source: report.SourceGiven}) {
		t.Errorf("%s: Hudi %+v with %+v", r.Table.Name, r.Table.HudiVersion, r.MetaInfo.WriterSettings)
	}
}

func checkCommitReport(t *testing.T, r *report.Report, release string) {
	t.Helper()
	checkGiven(t, r, release)
	if r.Trigger != report.TriggerCommit || r.Status != report.StatusHealthy || r.DataInfo == nil || r.DataInfo.Live.BaseFiles == 0 {
		t.Errorf("%s after a %s is %s: %+v %+v", r.Table.Name, r.Trigger, r.Status, r.Findings, r.Collection.Problems)
	}
	if r.EngineInfo == nil || len(r.EngineInfo.Phases) == 0 || len(r.EngineInfo.Executors) == 0 {
		t.Errorf("%s has no work of Spark's", r.Table.Name)
	}
}

// checkFailed checks that a report shows one failed write, whose root cause is of the given class.
func checkFailed(t *testing.T, r *report.Report, class string, severity report.Severity) {
	t.Helper()
	if r.EngineInfo == nil {
		t.Fatalf("%s has no failures", r.Table.Name)
	}
	ended := slices.DeleteFunc(slices.Clone(r.EngineInfo.Failures), func(f report.Failure) bool { return !f.EndedWrite })
	if len(ended) != 1 || !strings.HasSuffix(ended[0].Chain[len(ended[0].Chain)-1].Class, class) {
		t.Errorf("%s: want one %s, got %+v", r.Table.Name, class, ended)
	}
	if !slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.ID == "write-failed" && f.Severity == severity }) {
		t.Errorf("%s: want a %s write-failed, got %v", r.Table.Name, severity, r.Findings)
	}
}
