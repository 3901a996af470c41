package failures

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

const (
	compactionStrategies = "org.apache.hudi.table.action.compact.strategy."
	sortColumns          = "hoodie.clustering.plan.strategy.sort.columns"
	viewType             = "hoodie.filesystem.view.type"
)

var _ = catalogue(Area{"Table services", facts.DoingService}, []Entry{
	{
		ID:      "archival-limits",
		Signs:   []Sign{{Text: "Increase hoodie.keep.max.commits={n} to be greater than hoodie.keep.min.commits={n2}"}},
		Cause:   "`hoodie.keep.max.commits`[[, which is {n},]] must be greater than `hoodie.keep.min.commits`[[, which is {n2}]].",
		Cure:    "Raise the upper limit.",
		Options: []safe.Text{"hoodie.keep.max.commits={n3}"},
		Explain: func(s *Scene) { s.setNumber("n3", max(s.slotNumber("n2"), s.number(20, "hoodie.keep.min.commits"))+10) },
		Case:    "archival_limits",
	},
	{
		ID:      "archival-before-cleaning",
		Signs:   []Sign{{Text: "Increase hoodie.keep.min.commits={n} to be greater than hoodie.cleaner.commits.retained={n2}"}},
		Cause:   "Archival would keep fewer commits[[ ({n})]] than the cleaner does[[ ({n2})]], which releases before 0.14 refuse.",
		Cure:    "Keep more commits on the active timeline than the cleaner retains.",
		Options: []safe.Text{"hoodie.keep.min.commits={n3}", "hoodie.keep.max.commits={n4}"},
		Explain: func(s *Scene) {
			retained := max(s.slotNumber("n2"), s.number(10, facts.CommitsRetained.Key))
			s.setNumber("n3", retained+10)
			s.setNumber("n4", retained+20)
		},
		Composed: thrownAt("java.lang.IllegalArgumentException: Increase hoodie.keep.min.commits=20 to be greater than "+
			"hoodie.cleaner.commits.retained=30. Otherwise, there is risk of incremental pull missing data",
			"config.HoodieWriteConfig$Builder.build"),
	},
	{
		ID:      "compaction-inline-and-scheduled",
		Signs:   []Sign{{Text: "Either of inline compaction"}},
		Cause:   "`hoodie.compact.inline` plans and runs compactions, and `hoodie.compact.schedule.inline` only plans them. Both are on.",
		Cure:    "Keep the first, unless another job runs the plans.",
		Options: []safe.Text{"hoodie.compact.schedule.inline=false"},
		Case:    "compaction_inline_and_scheduled",
	},
	{
		ID:    "clustering-inline-and-scheduled",
		Signs: []Sign{{Text: "Either of inline clustering"}},
		Cause: "`hoodie.clustering.inline` plans and runs clusterings, and `hoodie.clustering.schedule.inline` only plans them. " +
			"Both are on.",
		Cure:    "Keep the first, unless another job runs the plans.",
		Options: []safe.Text{"hoodie.clustering.schedule.inline=false"},
		Case:    "clustering_inline_and_scheduled",
	},
	{
		ID: "compaction-of-copy-on-write",
		Signs: []Sign{
			{Text: "Compaction is not supported on a CopyOnWrite table"}, {Text: "Can only compact table of type"},
			{Text: "Compaction is not supported from a CopyOnWrite table"},
		},
		Cause:   "Compaction merges log files into base files, and a copy-on-write table has no log files.",
		Cure:    "Take the compaction out of the job. What packs small files is clustering.",
		Explain: func(s *Scene) { s.Consequence = "No row has changed, and there is nothing to compact." },
		Case:    "compaction_of_copy_on_write",
	},
	{
		ID:    "compaction-by-day",
		Signs: []Sign{{Text: "Invalid Partition Date Format"}},
		Cause: "`hoodie.compaction.strategy` is DayBasedCompactionStrategy or built on it, which reads each partition's path as " +
			"yyyy/MM/dd. This table's paths[[, such as {partition},]] are not of that form.",
		Cure:    "Choose the slices by the size of their logs.",
		Options: []safe.Text{"hoodie.compaction.strategy=" + compactionStrategies + "LogFileSizeBasedCompactionStrategy"},
		Explain: func(s *Scene) {
			if files := s.Table.Files; files != nil && len(files.Partitions) > 0 {
				s.Set("partition", files.Partitions[0].Name)
			}
		},
		Case: "compaction_by_day",
	},
	{
		ID:    "compaction-behind-pending-write",
		Signs: []Sign{{Text: "Earliest write inflight instant time must be later than compaction time. Earliest :{instant}"}},
		Cause: "This release plans no compaction while an earlier write[[, here {instant},]] is pending.",
		Cure: "Let the writer plan compactions between its own commits, and have the other job only run them. " +
			"If that write is dead, it has to be rolled back first.",
		Options: []safe.Text{"hoodie.compact.schedule.inline=true", "hoodie.compact.inline=false"},
		Causes:  []string{"stale-pending-write"},
		Composed: thrownAt("java.lang.IllegalArgumentException: Earliest write inflight instant time must be later than compaction time. "+
			"Earliest :[==>20260101000000000__deltacommit__INFLIGHT]", "table.action.compact.ScheduleCompactionActionExecutor.execute"),
	},
	{
		ID: "no-such-plan",
		Signs: []Sign{
			{Text: "No Compaction request available at {instant}"}, {Text: "Requested compaction instant {instant} is not present as pending"},
		},
		Cause: "No compaction is waiting at the instant[[ {instant}]] that the job was told to run.",
		Cure:  "Plan one first, or give the instant of a pending plan[[, such as {instant2}]].",
		Explain: func(s *Scene) {
			if plans := s.Table.Timeline.Pending(facts.KindCompaction); len(plans) > 0 {
				s.setAction("instant2", plans[0])
			}
			if a := s.action(s.Slot("instant")); a != nil && a.Kind == facts.KindCompaction && !a.Pending() {
				s.Cause, s.Cure = "Another job has already run the compaction {instant}.", "Leave compactions to one job."
			}
		},
		Composed: thrownAt("java.lang.IllegalStateException: No Compaction request available at 20260101000000000 to run compaction",
			"table.action.compact.HoodieSparkMergeOnReadTableCompactor.preCompact"),
	},
	{
		ID:    "plan-run-by-other",
		Signs: []Sign{{Text: "Cannot execute instant {instant} due to heartbeat by concurrent writer"}},
		Cause: "Another job is running the plan {instant}, or was a moment ago: its heartbeat is still live.",
		Cure:  "Leave table services to one job. If that job has died, run this again once its heartbeat has expired.",
		Composed: thrownAt(hudiException+"HoodieLockException: Cannot execute instant 20260101000000000 due to heartbeat by concurrent "+
			"writer/job", "client.BaseHoodieTableServiceClient.compact"),
	},
	{
		ID: "group-in-two-plans",
		Signs: []Sign{
			{Text: "has more than 1 pending compactions"}, {Text: "FileId MUST NOT have multiple pending compactions"},
			{Text: "Error getting all file groups in pending clustering", With: "Duplicate key"},
		},
		Cause: "Two pending plans claim the same file group. Two jobs planned them at once, with no lock between them.",
		Cure: "Stop the jobs, and leave planning to one of them. Do not delete the plan of a compaction: newer log files are named " +
			"after it, and their updates would go with it.",
		Causes: []string{"multi-writer-without-lock", "compaction-stuck", "clustering-stuck"},
		Composed: thrownAt("java.lang.IllegalStateException: Hudi File Id (zqv) has more than 1 pending compactions. Instants: zqv",
			"common.util.CompactionUtils.getAllPendingCompactionOperations"),
	},
	{
		ID: "clustering-sort-column",
		Signs: []Sign{
			{Frame: "JobExecutionStrategy"}, {Frame: "SortAndSizeExecutionStrategy"}, {Frame: "CustomColumnsSortPartitioner"},
			{Class: "AnalysisException", Text: "'Sort [_hoodie_partition_path"},
		},
		Confirm: lacksSortColumn,
		Cause: "`" + sortColumns + "` names a column that the table does not have[[, `{column}`]]. " +
			"The plan[[ {instant}]] has stored that name, so it fails again even with the option mended.",
		Cure: "Mend the option[[, which may mean `{column2}`]]. Then stop the writers, and move that plan's files out of the timeline: " +
			"it has written no data file.",
		Explain: explainSortColumn,
		Causes:  []string{"clustering-stuck"},
		Warning: "First check that no data file has the plan's instant in its name. One that does would later pass as committed.",
		Case:    "clustering_sort_column",
	},
})

var _ = catalogue(Area{"Timeline server", facts.DoingWrite}, []Entry{
	{
		ID: "timeline-server-unreachable",
		Signs: []Sign{
			{Class: "HoodieRemoteException", With: "Connect to"}, {Class: "HoodieRemoteException", With: "ConnectException"},
			{Class: "HoodieRemoteException", With: "UnknownHostException"}, {Class: "HoodieRemoteException", With: "NoRouteToHostException"},
		},
		Cause: "Tasks could not connect to the timeline server, which the driver runs on a port of its own. " +
			"Either the network does not let executors reach that port, or the server had stopped.",
		Cure:    "Write without the server. Tasks then write their markers, and list files, by themselves.",
		Options: withoutTimelineServer,
		Explain: explainTimelineServer,
		Case:    "timeline_server_unreachable",
	},
	{
		ID: "timeline-server-overloaded",
		Signs: []Sign{
			{Class: "HoodieRemoteException", With: "failed to respond"}, {Class: "HoodieRemoteException", With: "Read timed out"},
			{Class: "HoodieRemoteException", With: "Connection reset"},
		},
		Cause:   "The driver's timeline server took a task's request and did not answer, as when the driver is short of heap or cores.",
		Cure:    "Take the markers off the server, and have tasks ask again.",
		Options: []safe.Text{"hoodie.write.markers.type=DIRECT", "hoodie.filesystem.view.remote.retry.enable=true"},
		Causes:  []string{"executor-memory-pressure"},
		Composed: thrownAt(hudiException+"HoodieRemoteException: Failed to create marker file p/f.marker.MERGE\n"+
			"Caused by: java.net.SocketTimeoutException: Read timed out", "table.marker.TimelineServerBasedWriteMarkers.create"),
	},
	{
		ID:      "timeline-server-error",
		Signs:   []Sign{{Class: "HoodieRemoteException", With: "Server Error"}, {Class: "HoodieRemoteException", With: "status code: 500"}},
		General: true,
		Cause:   "The driver's timeline server threw as it served a task. The task's trace does not say what.",
		Cure: "Report again with the driver's log, which has that exception under RequestHandler. " +
			"Without the server, the task itself throws it.",
		Options: withoutTimelineServer,
		Composed: thrownAt(hudiException+"HoodieRemoteException: status code: 500, reason phrase: Server Error",
			"common.table.view.RemoteHoodieTableFileSystemView.getLatestBaseFile"),
	},
})

var withoutTimelineServer = []safe.Text{"hoodie.embed.timeline.server=false", "hoodie.write.markers.type=DIRECT"}

func explainTimelineServer(s *Scene) {
	if strings.HasPrefix(strings.ToUpper(s.Value(viewType)), "REMOTE") {
		s.Cause = "`" + viewType + "` has tasks ask a timeline server for the table's files, and they could not connect to it."
		s.Options = append(slices.Clip(s.Options), viewType+"=MEMORY")
		return
	}
	s.otherwise("Or fix the port with `hoodie.embed.timeline.server.port`, and open it from the executors to the driver.")
}

// lacksSortColumn takes the column from what Spark says, or else from the options and the schema.
func lacksSortColumn(s *Scene) bool {
	if s.Says("with name {column} cannot be resolved") || s.Says("Cannot resolve column name {column}") || s.Says("UNRESOLVED_COLUMN") {
		return true
	}
	if s.storeFailed() {
		return false
	}
	columns := s.Columns()
	for _, name := range splitList(s.Value(sortColumns)) {
		named := func(c hudi.Column) bool { return strings.EqualFold(strings.Join(c.Path, "."), name) }
		if columns != nil && !strings.HasPrefix(name, "_hoodie_") && !slices.ContainsFunc(columns, named) {
			s.Set("column", name)
			return true
		}
	}
	return false
}

func explainSortColumn(s *Scene) {
	s.Says("Did you mean one of the following? {column2}")
	plans := s.Table.Timeline.Pending(facts.KindClustering)
	// The files of a plan that has left the timeline pass as committed later, and under consistent hashing writers rely on the plan.
	hashing := s.indexType() == "BUCKET" || s.Table.Traces != nil && s.Table.Traces.BucketIndex
	if len(plans) != 1 || hashing || !s.listedStorage() || s.Table.Files.Pending[plans[0].Time].Files > 0 {
		s.instead("Mend the option[[, which may mean `{column2}`]], for later plans. Do not delete the pending plan by hand: files that " +
			"it has written would then pass as committed, and double their rows. The finding clustering-stuck is about such a plan.")
		return
	}
	s.setAction("instant", plans[0])
}
