package checks_test

import (
	"regexp"
	"strings"
	"testing"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
)

var anyInstant = regexp.MustCompile(`\d{17}`)

// The integration tests run the main remedies. These are the ways in which the commands vary.
func TestCommands(t *testing.T) {
	dead := func(l *lake) { deadWrite(l, 5) }
	clustering := func(l *lake) { plan(l, facts.KindClustering, hudi.Requested, 5) }
	uncleaned := func(l *lake) { l.writes(40); l.reclaimable(2 * gb) }
	for _, c := range []struct {
		name string
		tell func(*lake)
		want string // the first commands of the first finding
	}{
		{"a procedure that needs the catalog", dead, `set hoodie.metadata.enable=false;
create table if not exists zq_orders using hudi location '/zq-lake/zq_orders';
call rollback_to_instant(table => 'zq_orders', instant_time => 'I')
hoodie.clean.automatic=true`},
		{"names that the catalog refuses, and a path that would end the string", func(l *lake) {
			l.Config["hoodie.database.name"], l.Config["hoodie.table.name"], l.Location = "raw", "o'brien-`x", `/lake/o'b\${x}`
			l.withMetadata()
			dead(l)
		}, `create database if not exists raw;
create table if not exists raw.o_brien__x using hudi location '/lake/o\'b\\$\{x}';
call rollback_to_instant(table => 'raw.o_brien__x', instant_time => 'I')`},
		{"a release with no such procedure", func(l *lake) { l.version(5); dead(l) }, "connect --path '/zq-lake/zq_orders'\ncommit rollback --commit I"},
		{"a path that would end the CLI's string", func(l *lake) { l.version(5); l.Location = "/o'b\nexit"; dead(l) }, `connect --path '/o\'b\nexit'`},
		{"a name that would add a property", func(l *lake) {
			l.Config["hoodie.table.name"], l.Properties = "a\nb=c", facts.Properties{Fault: "fails its checksum"}
		}, `hoodie.table.name=a\nb=c` + "\nhoodie.table.type="},
		{"indexes that a default writer would drop, on S3", func(l *lake) {
			l.withMetadata()
			l.Config["hoodie.table.metadata.partitions"], l.Location = "files,record_index", "s3://bucket/t"
			l.Metadata.Partitions["record_index"] = facts.MetadataPartition{}
			clustering(l)
		}, `set hoodie.metadata.record.index.enable=true;
call run_clustering(path => 's3a://bucket/t', op => 'execute', instants => 'I')`},
		{"a table that 1.x holds at version 6", func(l *lake) {
			l.Writer.HudiVersion = "1.1.1"
			l.given("hoodie.write.table.version=6")
			clustering(l)
		}, "set hoodie.write.table.version=6;\nset hoodie.write.auto.upgrade=false;"},
		{"a utility", func(l *lake) { l.version(5); l.Location = "/o'b"; clustering(l) },
			`spark-submit --class org.apache.hudi.utilities.HoodieClusteringJob hudi-utilities-bundle.jar --base-path '/o'\''b' --table-name 'zq_orders' ` +
				"--spark-memory 4g --mode execute --instant-time I --hoodie-conf hoodie.metadata.enable=false"},
		{"a clean keeps the writer's retention, by 1.x names", func(l *lake) { l.version(8); l.given("hoodie.cleaner.hours.retained=12"); uncleaned(l) },
			`set hoodie.metadata.enable=false;
create table if not exists zq_orders using hudi location '/zq-lake/zq_orders';
call run_clean(table => 'zq_orders', options => 'hoodie.clean.policy=KEEP_LATEST_BY_HOURS,hoodie.clean.hours.retained=12,hoodie.clean.incremental.enabled=false')`},
		{"a savepoint", func(l *lake) { l.savepoint(l.writes(1)); l.writes(160) },
			"set hoodie.metadata.enable=false;\ncall delete_savepoint(path => '/zq-lake/zq_orders', instant_time => 'I')"},
		{"a savepoint that archival has passed pins nothing", func(l *lake) { l.savepoint(l.writes(1)); l.archive(l.writes(1)); l.writes(160) },
			"hoodie.archive.automatic=true"},
		{"hidden files are not moved out", hiddenFiles,
			"hoodie.archive.beyond.savepoint=false\nset hoodie.metadata.enable=false;\ncall delete_savepoint(path => '/zq-lake/zq_orders', instant_time => 'I')"},
		{"a lost marker", func(l *lake) {
			l.Files.Missing = top(1, facts.FileFault{Path: "zq_shop=x/" + hudi.PartitionMarker, Instant: l.writes(1).Time, Kind: facts.FaultNoMarker})
		}, "cp '/zq-lake/zq_orders/zq_shop=zq00000/.hoodie_partition_metadata' '/zq-lake/zq_orders/zq_shop=x/.hoodie_partition_metadata'"},
	} {
		var commands []string
		for _, step := range judge(t, story{tell: c.tell}.facts()).Findings[0].Remedy {
			if step.Command != "" {
				commands = append(commands, anyInstant.ReplaceAllString(plain(step.Command), "I"))
			}
		}
		if got := strings.Join(commands, "\n"); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s:\n%s\nwant it to start with:\n%s", c.name, got, c.want)
		}
	}
}

func TestFindingsSay(t *testing.T) {
	for want, tell := range map[string]func(*lake){
		"Log compaction I was planned":                func(l *lake) { plan(l, facts.KindLogCompaction, hudi.Requested, 5) },
		"Run the plan. Or abandon the plan.":          func(l *lake) { plan(l, facts.KindCompaction, hudi.Requested, 5) },
		"The cleaner cannot pass the pending write I": func(l *lake) { deadWrite(l, 40); l.reclaimable(2 * gb) },
		"Only 5h30m of its history was read":          func(l *lake) { l.writes(12); l.wait(16 * hour); l.Timeline.WholeArchive = false },
		"Restore I has been inflight": func(l *lake) {
			plan(l, facts.KindRestore, hudi.Inflight, 0)
			l.begin(facts.KindRollback, hudi.Inflight) // as a restore leaves one for each write that it has undone
			l.wait(3 * hour)
		},
	} {
		var said []string
		for _, f := range judge(t, story{tell: tell}.facts()).Findings {
			said = append(said, f.Summary)
			for _, step := range f.Remedy {
				said = append(said, step.Action)
			}
		}
		if got := anyInstant.ReplaceAllString(strings.Join(said, " "), "I"); !strings.Contains(got, want) {
			t.Errorf("no %q in: %s", want, got)
		}
	}
}

func TestATableIsNotDowngradedToItsOwnVersion(t *testing.T) {
	table := story{tell: func(l *lake) { a := spark(l); a.runs("0.15.0"); a.failWrite(facts.FailureTableVersion) }}.facts()
	if remedy := judge(t, table).Findings[0].Remedy; len(remedy) != 1 {
		t.Errorf("%+v", remedy)
	}
}

func TestWhatChangesTheTableCarriesAWarning(t *testing.T) {
	changes := regexp.MustCompile(`(?m)^(call |rm |aws s3 rm |compaction |commit |savepoint |table )|--mode (repair|execute)|HoodieCleaner`)
	for _, s := range stories {
		for _, f := range judge(t, s.facts()).Findings {
			for _, step := range f.Remedy {
				if changes.MatchString(step.Command) && step.Warning == "" {
					t.Errorf("%s: no warning on %s", s.name, plain(step.Command))
				}
			}
		}
	}
}
