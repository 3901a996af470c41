package checks_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/reporter/report"
)

var anyInstant, catalogName = regexp.MustCompile(`\d{17}`), regexp.MustCompile(`hudi_doctor_[0-9a-f]{16}`)

// `make remedies` runs the steps. These are the preconditions under which each is printed, and the ways in which it varies.
func TestCommands(t *testing.T) {
	dead := func(l *lake) { deadWrite(l, 5) }
	compaction := func(l *lake) { plan(l, facts.KindCompaction, hudi.Inflight, 5) }
	clustering := func(l *lake) { plan(l, facts.KindClustering, hudi.Requested, 5) }
	uncleaned := func(l *lake) { l.writes(40); l.reclaimable(2 * gb) }
	const zookeeper = "hoodie.write.lock.provider=org.apache.hudi.client.transaction.lock.ZookeeperBasedLockProvider"
	for _, c := range []struct {
		name       string
		tell       func(*lake)
		has, lacks string // lines that the first finding's commands contain, and that they do not
	}{
		{"a procedure that needs the catalog", dead,
			"create table default.NAME using hudi location '/zq-lake/zq_orders';\ncall run_clean(table => 'default.NAME', schedule_in_line " +
				"=> false);",
			"if not exists\nrollback_to_instant"},
		{"the table's own database", func(l *lake) { l.Config["hoodie.database.name"] = "raw"; dead(l) },
			"create database if not exists raw;\ntable => 'raw.NAME'", ""},
		{"a path that the catalog cannot hold, and that would end a string", func(l *lake) { l.Location = `/lake/o'b\${x}"`; dead(l) },
			`(path '/lake/o\\'b\\\\$\\{x}\"')` + "\n" + `"/lake/o'b\\${x}\""` + "\n" + `client.rollback("I")`, "create table"},
		{"a release that nothing is proven on", func(l *lake) { l.version(5); dead(l) }, "hoodie.cleaner.policy.failed.writes=LAZY", "call "},
		{"a copy of .hoodie", func(l *lake) { l.Files.Source = facts.ListedFile; compaction(l) }, "path => <location of the table>", "/zq-lake"},
		{"a name that would add a property", func(l *lake) {
			l.Config["hoodie.table.name"], l.Properties = "a\nb=c", facts.Properties{Fault: "fails its checksum"}
		}, `hoodie.table.name=a\nb=c`, ""},

		{"the ordering field and the payload are the table's", func(l *lake) {
			l.Config["hoodie.table.precombine.field"], l.Config["hoodie.compaction.payload.class"] = "seq", "com.example.Sum"
			l.given("hoodie.datasource.write.precombine.field=ts")
			compaction(l)
		}, "set hoodie.payload.ordering.field=seq;\nset hoodie.datasource.write.payload.class=com.example.Sum;", "=ts\nunschedule"},
		{"a value that would end a SET", func(l *lake) { l.Config["hoodie.table.precombine.field"] = "a;b"; compaction(l) },
			`"hoodie.payload.ordering.field": "a;b",`, "set hoodie"},
		{"a merger that is not known", func(l *lake) { l.Config["hoodie.compaction.record.merger.strategy"] = "1-2-3"; compaction(l) },
			`"hoodie.datasource.write.record.merger.impls": <class of the writers' record merger>,`, "set hoodie"},
		{"indexes that a default writer would drop, on S3", func(l *lake) {
			l.withMetadata()
			l.Config["hoodie.table.metadata.partitions"], l.Location = "files,record_index", "s3://bucket/t"
			l.Metadata.Partitions["record_index"] = facts.MetadataPartition{}
			clustering(l)
		}, "set hoodie.metadata.record.index.enable=true;\ncall run_clustering(path => 's3a://bucket/t', op => 'execute', instants => 'I')", ""},
		{"the version is held whatever the release", clustering, "set hoodie.write.table.version=6;\nset hoodie.write.auto.upgrade=false;", ""},
		{"the writers' lock, without its secrets", func(l *lake) {
			l.given("hoodie.write.concurrency.mode=optimistic_concurrency_control", zookeeper, "hoodie.write.lock.zookeeper.url=zk1:2181,zk2:2181",
				"hoodie.write.lock.custom.password=hunter2")
			dead(l)
		}, "set " + zookeeper + ";\nset hoodie.write.lock.zookeeper.url=zk1:2181,zk2:2181;\nset hoodie.cleaner.policy.failed.writes=LAZY;",
			"hunter2"},
		{"or a password in its address", func(l *lake) { l.given(zookeeper, "hoodie.write.lock.zookeeper.url=bob:hunter2@zk1"); dead(l) },
			`"hoodie.write.lock.zookeeper.url": <`, "hunter2"},
		{"a default provider that nothing was set up for", func(l *lake) {
			l.given("hoodie.write.concurrency.mode=SINGLE_WRITER", zookeeper)
			compaction(l)
		}, "set hoodie.cleaner.policy.failed.writes=NEVER;", "Zookeeper"},
		{"a plan that is only requested is not abandoned", func(l *lake) {
			l.Writer.HudiVersion = "1.1.1"
			l.given("hoodie.write.table.version=6")
			clustering(l)
		},
			"run_clustering", "run_rollback_inflight_tableservice"},

		{"a clean keeps the writer's retention", func(l *lake) { l.version(8); l.given("hoodie.cleaner.hours.retained=12"); uncleaned(l) },
			"set hoodie.clean.incremental.enabled=false;\nclean_policy => 'KEEP_LATEST_BY_HOURS', hours_retained => 12)", ""},
		{"or the last clean's", func(l *lake) { l.writes(20); l.clean(15); uncleaned(l) }, "retain_commits => 15)", ""},
		{"and asks for any other", uncleaned, "retain_commits => <commits to keep>)", ""},
		{"also where only the policy is given", func(l *lake) { l.given("hoodie.cleaner.policy=KEEP_LATEST_FILE_VERSIONS"); uncleaned(l) },
			"file_versions_retained => <file versions to keep>)", ""},
		{"a savepoint", func(l *lake) { l.savepoint(l.writes(1)); l.writes(160) },
			"call delete_savepoint(path => '/zq-lake/zq_orders', instant_time => 'I')", ""},
		{"a remedy's own savepoint is not the owner's", func(l *lake) { l.writes(20); l.savepoint(l.writes(1)); uncleaned(l) },
			"create_savepoint(path => '/zq-lake/zq_orders', commit_time => 'I')", "delete_savepoint(path => '/zq-lake/zq_orders')"},
		{"a savepoint that archival has passed pins nothing", func(l *lake) { l.savepoint(l.writes(1)); l.archive(l.writes(1)); l.writes(160) },
			"hoodie.archive.automatic=true", "archive_commits"},
		{"hidden files are not moved out", hiddenFiles, "hoodie.archive.beyond.savepoint=false", "mv "},
		{"nor are files that only a lost commit may explain", func(l *lake) {
			l.Files.Orphans[l.writes(3).Time[:16]+"1"] = facts.Orphans{Activity: l.files(2), Visible: true}
		}, "", "mv "},
		{"a lost marker", func(l *lake) {
			l.Files.Missing = top(1, facts.FileFault{
				Path: "zq_shop=x/" + hudi.PartitionMarker, Instant: l.writes(1).Time, Kind: facts.FaultNoMarker,
			})
		}, "cp '/zq-lake/zq_orders/zq_shop=zq00000/.hoodie_partition_metadata' '/zq-lake/zq_orders/zq_shop=x/.hoodie_partition_metadata'", ""},
	} {
		var commands []string
		for _, step := range judge(t, story{tell: c.tell}.facts()).Findings[0].Remedy {
			commands = append(commands, anyInstant.ReplaceAllString(catalogName.ReplaceAllString(plain(step.Command), "NAME"), "I"))
		}
		got := strings.Join(commands, "\n")
		for line := range strings.Lines(c.has) {
			line = strings.TrimSpace(line)
			if !strings.Contains(got, line) {
				t.Errorf("%s: no %s in:\n%s", c.name, line, got)
			}
		}
		for line := range strings.Lines(c.lacks) {
			line = strings.TrimSpace(line)
			if strings.Contains(got, line) {
				t.Errorf("%s: %s in:\n%s", c.name, line, got)
			}
		}
	}
}

func TestFindingsSay(t *testing.T) {
	for want, tell := range map[string]func(*lake){
		"Log compaction I was planned":                                    func(l *lake) { plan(l, facts.KindLogCompaction, hudi.Requested, 5) },
		"keeps about 360 commits on the active timeline, and up to 360MB": func(l *lake) { l.gap = minute; l.writes(30); l.clean(10) },
		"The cleaner cannot pass the pending write I":                     func(l *lake) { deadWrite(l, 40); l.reclaimable(2 * gb) },
		"Only 5h30m of its history was read": func(l *lake) {
			l.writes(12)
			l.wait(16 * hour)
			l.Timeline.History = facts.History{Deferred: true}
		},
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

var (
	// changes matches the commands that delete, move or rewrite anything in a table.
	changes = regexp.MustCompile(`call (run_|rollback_|delete_|archive_|repair_|\w+grade_)|client\.(rollback|clean)|` +
		`deleteMetadataTable|mode\("append"\)|` +
		`(?m:^(aws s3 |hadoop fs -)?(rm|mv|cp) )`)
	// What may come before such a command as its dry run or savepoint, and after it as its check.
	previews = []string{"count-rows", "make-savepoint", "preview-rollback", "preview-restore", "show-savepoints", "list-files"}
	results  = []string{"check-rows", "show-savepoints"}
)

func TestWhatChangesATableIsProvenAnnouncedAndChecked(t *testing.T) {
	proofs := map[string]remedy.Proof{}
	for _, k := range remedy.Kinds {
		proofs[k.ID] = k.Proof
	}
	if len(proofs) != len(remedy.Kinds) {
		t.Error("two kinds of step have one id")
	}
	seen := 0
	for _, s := range stories {
		for _, f := range judge(t, s.facts()).Findings {
			for i, step := range f.Remedy {
				proof, declared := proofs[step.ID]
				if !declared || proof == remedy.Words && step.Command != "" || proof == remedy.NotRun && !step.NotRun {
					t.Errorf("%s: package remedy did not make %+v", s.name, step)
				}
				if !changes.MatchString(plain(step.Command)) {
					continue
				}
				seen++
				has := func(steps []report.Step, ids ...string) bool {
					return slices.ContainsFunc(steps, func(other report.Step) bool { return slices.Contains(ids, other.ID) })
				}
				tidiesUp := step.ID == "drop-own-savepoint" || step.ID == "go-back"
				checked := tidiesUp || has(f.Remedy[i+1:], results...) || slices.ContainsFunc(f.Remedy[i+1:], func(other report.Step) bool {
					return strings.HasPrefix(plain(other.Action), "Report again to check")
				})
				if step.NotRun || step.Warning == "" || !has(f.Remedy[:i], "stop-writers") || !has(f.Remedy[:i], previews...) || !checked {
					t.Errorf("%s: %s is not proven, or lacks a warning, a stop, a dry run or a check", s.name, step.ID)
				}
			}
		}
	}
	if seen == 0 {
		t.Error("no story has such a command")
	}
}

// This is all that stands behind the steps that cannot be run: the tables of options come from the jars and Hudi's source.
func TestEveryAdvisedOptionExists(t *testing.T) {
	named := regexp.MustCompile("(?m)^([a-z][\\w-]*(?:\\.[\\w-]+)+)=|`((?:hoodie|spark|write)(?:\\.\\w+)+)[`=]")
	keys := map[string]bool{}
	for _, s := range stories {
		table := s.facts()
		for _, f := range judge(t, table).Findings {
			for _, step := range f.Remedy {
				for _, match := range named.FindAllStringSubmatch(plain(step.Action)+"\n"+plain(step.Command), -1) {
					if _, isTheUsers := table.Writer.Entry(match[2]); !isTheUsers {
						keys[match[1]+match[2]] = true
					}
				}
			}
		}
	}
	if !keys["write.tasks"] || !keys["execution.checkpointing.interval"] {
		t.Fatalf("the stories advise only %v", keys)
	}
	for key := range keys {
		if len(options.Hudi.Find(key))+len(options.Engines.Find(key)) == 0 {
			t.Errorf("no release has the option %s", key)
		}
	}
}
