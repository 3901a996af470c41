//go:build integration

package integration

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/google/go-cmp/cmp"

	"hudidoctor/cli"
	"hudidoctor/internal/storage/storagetest"
	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

// command runs the command line in this process.
func command(t *testing.T, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, errOut bytes.Buffer
	err = cli.Run(t.Context(), args, &out, &errOut)
	return out.String(), errOut.String(), err
}

// normalizedReport returns a report without what depends on where and when it was made.
func normalizedReport(t *testing.T, table string, flags ...string) report.Report {
	t.Helper()
	stdout, _, err := command(t, append([]string{"report", table, "--no-save", "--format", "json"}, flags...)...)
	if err != nil {
		t.Fatal(err)
	}
	stdout = regexp.MustCompile(`hudi_doctor_[0-9a-f]{16}`).ReplaceAllString(stdout, "hudi_doctor_PLACE") // a remedy's view
	var r report.Report
	if err := json.Unmarshal([]byte(strings.ReplaceAll(strings.ReplaceAll(stdout, "s3a://", "s3://"), table, "TABLE")), &r); err != nil {
		t.Fatal(err)
	}
	r.Name, r.GeneratedAt, r.Collection.Seconds, r.Collection.Requests = "", time.Time{}, 0, nil
	return r
}

func TestSameReportFromDiskAndFromS3(t *testing.T) {
	server := startS3(t)
	server.CreateBucket(t, "lake")
	for _, name := range []string{
		"cow_v6", "mor_v9", "compaction_died_v9", "odd_partitions_v9", "url_encoded_v6", "unpartitioned_v9", "duplicate_keys_v6",
	} {
		dir := fixture.Table(t, name)
		url := server.Upload(t, dir, "lake", "tables/"+name)
		// An upload loses the modification times, so the table on disk is made a copy as well.
		touch := func(path string, _ os.DirEntry, _ error) error { return os.Chtimes(path, time.Time{}, time.Now()) }
		if err := filepath.WalkDir(dir, touch); err != nil {
			t.Fatal(err)
		}
		for _, flags := range [][]string{{"--archive", "--sample-keys", "--validate-metadata"}, {"--listing", "metadata"}} {
			flags = append(flags, skipAges, "--as-of", "2030-01-01T00:00:00Z")
			disk, remote := normalizedReport(t, dir, flags...), normalizedReport(t, url, flags...)
			if diff := cmp.Diff(disk, remote); diff != "" || !remote.Complete || remote.DataInfo.Live.FileGroups == 0 {
				t.Errorf("%s %q is complete: %t (-disk +S3)\n%s", name, flags, remote.Complete, diff)
			}
		}
	}
}

func TestReportIsSavedInS3(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	server := startS3(t)
	server.CreateBucket(t, "lake")
	url := server.Upload(t, fixture.Table(t, "mor_v6"), "lake", "stock")
	save := func() (json string, paths []string) {
		stdout, stderr, err := command(t, "report", strings.Replace(url, "s3:", "s3a:", 1)+"/", "--format", "json", "--keep", "1",
			"--s3-endpoint", server.Endpoint, "--s3-sse", "aws:kms", "--s3-sse-kms-key-id", s3KMSKey)
		if err != nil {
			t.Fatal(err)
		}
		return stdout, strings.Fields(stderr)
	}
	get := func(url string) (*s3.GetObjectOutput, error) {
		return server.API.GetObject(t.Context(), &s3.GetObjectInput{
			Bucket: aws.String("lake"), Key: aws.String(strings.TrimPrefix(url, "s3://lake/")),
		})
	}

	_, first := save()
	printed, paths := save()
	for paths[0] == first[0] { // names are by the second
		printed, paths = save()
	}
	object, err := get(paths[0])
	if err != nil || !strings.HasPrefix(paths[0], url+"/.hoodie/report/stock_0.14.x_hudi-doctor_cli-") {
		t.Fatalf("saved %q: %v", paths, err)
	}
	defer object.Body.Close()
	if saved, _ := io.ReadAll(object.Body); string(saved) != printed || object.ServerSideEncryption != types.ServerSideEncryptionAwsKms {
		t.Errorf("the saved report has %d of %d bytes, and encryption %q", len(saved), len(printed), object.ServerSideEncryption)
	}
	for _, old := range first {
		if _, err := get(old); err == nil {
			t.Errorf("--keep 1 left %s", old)
		}
	}
}

func TestS3MistakesGetOneSentence(t *testing.T) {
	server := startS3(t)
	server.CreateBucket(t, "lake")
	url := server.Upload(t, fixture.Table(t, "cow_v6"), "lake", "sales/orders")
	expect := func(table string, want ...string) {
		t.Helper()
		_, _, err := command(t, "report", table, "--no-save")
		for _, part := range want {
			if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
				t.Errorf("%s: %v, want %q", table, err, part)
			}
		}
	}
	expect("s3://lake/nothing", "does not exist")
	expect("s3://no-such-bucket/orders", "bucket")
	expect("s3://lake/sales", "folder of tables")
	expect(url+"/chile", "partition", "hudi-doctor report "+url)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	expect(url, "cannot read "+url, "secret key")
	storagetest.Unsetenv(t, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
	expect(url, "cannot read "+url, "credentials", "AWS_ACCESS_KEY_ID")
}
