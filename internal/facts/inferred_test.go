package facts

import (
	"testing"

	"hudidoctor/internal/hudi"
)

func TestSettingsSayHowTheyAreKnown(t *testing.T) {
	v6 := hudi.TableConfig{"hoodie.table.version": "6"}
	buckets := func(n int64) *Files { return &Files{Live: Live{Groups: 10}, Partitions: []Partition{{Buckets: n}}} }
	for _, c := range []struct {
		table  Table
		option Option
		want   string
	}{
		{Table{Config: v6, Writer: writerWith("hoodie.index.type=BLOOM"), Files: buckets(10)}, IndexType, "BLOOM given"},
		{Table{Config: v6, Files: buckets(9)}, IndexType, "BUCKET inferred"},
		{Table{Config: v6, Files: buckets(8)}, IndexType, "SIMPLE assumed"},
		{Table{Config: hudi.TableConfig{"hoodie.table.metadata.partitions": "files, record_index"}}, IndexType, "RECORD_INDEX inferred"},
		{Table{Config: hudi.TableConfig{"hoodie.table.version": "3"}}, IndexType, "BLOOM assumed"},
		{Table{Config: v6, Traces: &Traces{Flink: true}}, IndexType, "FLINK_STATE assumed"},
		{Table{Retention: Retention{Policy: KeepCommits, Commits: 48, Source: Inferred}}, CommitsRetained, "48 inferred"},
		{Table{Retention: Retention{Policy: KeepCommits, Commits: 30, Source: Assumed}}, CommitsRetained, "10 assumed"},
		{Table{Timeline: Timeline{Active: []*Action{completedAt(0, hudi.ActionCommit)}}}, MetadataEnabled, "false inferred"},
		{Table{}, MetadataEnabled, "true assumed"},
		{Table{Traces: &Traces{StorageLock: true}}, LockProvider, "org.apache.hudi.client.transaction.lock.StorageBasedLockProvider inferred"},
	} {
		if value, source := c.table.Setting(c.option); value+" "+string(source) != c.want {
			t.Errorf("%s is %s %s, want %s", c.option.Key, value, source, c.want)
		}
	}
}

func TestOptionNamesFollowTheRelease(t *testing.T) {
	for _, c := range []struct{ version, release, want string }{
		{"6", "", "hoodie.cleaner.policy"}, {"8", "", "hoodie.clean.policy"}, {"6", "1.1.1", "hoodie.clean.policy"},
		{"6", "0.14.1-amzn-0", "hoodie.cleaner.policy"},
	} {
		table := Table{Config: hudi.TableConfig{"hoodie.table.version": c.version}, Writer: Writer{HudiVersion: c.release}}
		if got := table.Key(CleanPolicy); got != c.want {
			t.Errorf("version %s, release %q: %s", c.version, c.release, got)
		}
	}
}
