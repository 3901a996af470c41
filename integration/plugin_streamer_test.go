//go:build integration

package integration

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/fixture"
	"hudidoctor/reporter/report"
)

// testStreamer runs Hudi Streamer on a file a round. A validator refuses the second, which fails no job of Spark's.
func testStreamer(t *testing.T, jar string) {
	const release, hudiInstalled = "1.2.0", true
	dir := t.TempDir()
	write := func(name, text string, age time.Duration) string {
		path := filepath.Join(dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
		if err != nil {
			t.Fatal(err)
		}
		return path
	}
	write("source/1.json", `{"id": 1, "ts": 1}`, 2*time.Hour)
	write("source/2.json", `{"id": 2, "ts": 1}`, time.Hour)
	schema := write("schema.avsc", `{"type": "record", "name": "r", "fields": [{"name": "id", "type": "long"}, {"name": "ts", "type": "long"}]}`, 0)
	props := write("streamer.properties", `hoodie.streamer.source.dfs.root=`+filepath.Join(dir, "source")+`
hoodie.streamer.schemaprovider.source.schema.file=`+schema+`
hoodie.datasource.write.recordkey.field=id
hoodie.datasource.write.keygenerator.class=org.apache.hudi.keygen.NonpartitionedKeyGenerator
hoodie.metadata.enable=false
hoodie.embed.timeline.server=false
hoodie.write.markers.type=DIRECT
hoodie.cleaner.commits.retained=17
hoodie.acme.passphrase=CANARY-secret
hoodie.precommit.validators=org.apache.hudi.client.validator.SqlQuerySingleResultPreCommitValidator
hoodie.precommit.validators.single.value.sql.queries=select count(*) from <TABLE_NAME>#1
`, 0)

	const utilities = "org.apache.hudi.utilities."
	streamer := fixture.HudiJar(t, "hudi-utilities-slim-bundle_2.12", release)
	j := submit(t, release, slices.Concat(
		placeJars(t, jar, hudiInstalled, fixture.HudiJar(t, sparkBundle, release), streamer),
		[]string{"--conf", "spark.ui.enabled=false", "--class", utilities + "streamer.HoodieStreamer", streamer},
		[]string{"--props", props, "--target-base-path", filepath.Join(t.ArtifactDir(), "lake", "trips"), "--target-table", "trips", "--table-type", "COPY_ON_WRITE"},
		[]string{"--source-class", utilities + "sources.JsonDFSSource", "--schemaprovider-class", utilities + "schema.FilebasedSchemaProvider"},
		[]string{"--source-limit", "20", "--continuous", "--post-write-termination-strategy-class", utilities + "streamer.NoNewDataTerminationStrategy"},
	)...)
	if j.exitCode != 1 || !strings.Contains(j.log, `Exception in thread "main"`) {
		t.Errorf("the job exited with %d, or its exception was not printed", j.exitCode)
	}
	name := filepath.Join(j.folder("trips"), "trips_"+release+"_*streamer-trips_*_true")
	checkCommitReport(t, loadOnly(t, name+".json"), release)
	failed := loadOnly(t, name+".failed.json")
	checkGiven(t, failed, release)
	checkFailed(t, failed, "HoodieValidationException", report.SeverityCritical)
	j.leftNothing(t)
}
