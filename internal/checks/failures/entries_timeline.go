package failures

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const heartbeatMisses = "hoodie.client.heartbeat.tolerable.misses"

var _ = catalogue(Area{"Timeline and rollback", facts.DoingWrite}, []Entry{
	{
		ID:    "rollback-blocked",
		Signs: []Sign{{Text: "Found commits after time :{instant}, please rollback greater commits first"}},
		Cause: "The write {instant} never completed, and another writer has committed after it[[, last as {instant2}]]. " +
			"Under the EAGER policy each write first rolls back what is pending, which Hudi refuses once there is a later commit.",
		Cure: "Leave the rollback to the cleaner, which may do it out of order. The next write then works, and the later commits stay. " +
			"Keep this on every writer, and do not roll the later commits back.",
		Options: []safe.Text{"hoodie.clean.failed.writes.policy=LAZY"},
		Warning: "First make sure that the job which began {instant} has ended. It has no heartbeat, so the cleaner deletes its files " +
			"even if it still runs.",
		Explain: explainBlockedRollback,
		Causes:  []string{"multi-writer-without-lock", "stale-pending-write"},
		Case:    "rollback_blocked",
	},
	{
		ID:    "rollback-behind-pending-write",
		Signs: []Sign{{Text: "Found in-flight commits after time :{instant}, please rollback greater commits first"}},
		Cause: "The writer tried to roll back {instant} while a later write[[, {instant2},]] was in flight. So two jobs write the table " +
			"at once, and this one takes the other's work for dead.",
		Cure: "Run one writer at a time, or give every writer the same lock and the LAZY policy for failed writes.",
		Explain: func(s *Scene) {
			s.setAction("instant2", measure.Last(measure.After(s.Table.Timeline.Pending(facts.KindWrite), s.Slot("instant"))))
			s.Steps = s.Table.Cure().ShareLock()
		},
		Causes: []string{"multi-writer-without-lock"},
		Composed: thrownAt(hudiException+"HoodieRollbackException: Found in-flight commits after time :20260101000000000, please rollback "+
			"greater commits first", "table.action.rollback.BaseRollbackActionExecutor.validateRollbackCommitSequence"),
	},
	{
		ID:    "heartbeat-expired",
		Signs: []Sign{{Text: "Heartbeat for instant {instant} has expired"}},
		Cause: "The driver did not renew the heartbeat of {instant}[[ for over {n} seconds]], as in a long pause for garbage collection " +
			"or on slow storage. A cleaner may take such a write for dead, so Hudi does not let it commit.",
		Cure:    "Allow longer pauses, in every writer and cleaner of the table, and run the write again.",
		Options: []safe.Text{heartbeatMisses + "={n2}"},
		Explain: explainHeartbeat,
		Causes:  []string{"executor-memory-pressure", "storage-throttling"},
		Case:    "heartbeat_expired",
	},
	{
		ID: "markers-unreadable",
		Signs: []Sign{
			{Text: "Error rolling back using marker files written for {instant}"}, {Text: "No enum constant …marker.MarkerType"},
		},
		Confirm: func(s *Scene) bool { return !s.storeFailed() },
		Cause: "The markers that the dead write[[ {instant}]] left under .hoodie/.temp cannot be read, so it cannot be rolled back by them. " +
			"Each write tries that first.",
		Cure:    "Have the rollback find that write's files by listing the partitions. Take the option out again afterwards.",
		Options: []safe.Text{"hoodie.rollback.using.markers=false"},
		Explain: func(s *Scene) {
			s.Says("using marker files written for {instant}")
			s.Guess = !s.Says("MarkerType") // the wrapper is that of any fault in a rollback
		},
		Case: "markers_unreadable",
	},
	{
		ID:     "markers-of-completed-instant",
		Signs:  []Sign{{Text: "Cannot use marker based rollback strategy on completed instant:{instant}"}},
		Cause:  "Hudi was asked to roll back {instant} by its markers, but that write had completed, and its markers were gone.",
		Cure:   "If you did not ask for that rollback, a second writer took the live write for dead. Give all writers one lock.",
		Causes: []string{"multi-writer-without-lock"},
		Explain: func(s *Scene) {
			s.Otherwise = append(s.Otherwise, remedy.Note("To take back the rows of a completed write, write their right values again."))
		},
		Composed: thrownAt("java.lang.IllegalArgumentException: Cannot use marker based rollback strategy on completed instant:"+
			"[20260101000000000__commit__COMPLETED]", "table.action.rollback.BaseRollbackActionExecutor.<init>"),
	},
	{
		ID: "marker-exists",
		Signs: []Sign{
			{Text: "Failed to create marker file", With: "FileAlreadyExistsException"},
			{Class: "FileAlreadyExistsException", Text: ".marker."},
		},
		Cause: "The marker of a file that was to be written is there already. An earlier attempt at the same instant left it, " +
			"or a second job runs the same rollback or table service.",
		Cure:    "Make sure that only one job cleans and compacts the table. If a rollback keeps failing so, let it work without markers.",
		Options: []safe.Text{"hoodie.rollback.using.markers=false"},
		Causes:  []string{"multi-writer-without-lock"},
		Composed: thrownAt(hudiException+"HoodieException: Failed to create marker file /t/.hoodie/.temp/20260101000000000/p/f.marker.APPEND\n"+
			"Caused by: org.apache.hadoop.fs.FileAlreadyExistsException: f.marker.APPEND", "table.marker.DirectWriteMarkers.create"),
	},
	{
		ID: "write-undone-by-other",
		Signs: []Sign{
			{Class: "IllegalArgumentException", Text: "File {file} does not exist!", Frame: ".transition"},
			{Class: "IllegalArgumentException", Frame: "ActiveTimeline.transitionState"},
		},
		Cause: "The files of its instant[[ {instant}]] had left the timeline while it ran[[: rollback {instant2} removed them]]. " +
			"A second writer does that if it has no lock or the EAGER policy, since it then takes every pending write for dead.",
		Cure:    "Give every writer the same lock and the LAZY policy, and run the write again.",
		Explain: explainUndoneWrite,
		Causes:  []string{"multi-writer-without-lock"},
		Case:    "write_undone_by_other",
	},
	{
		ID: "instant-exists",
		Signs: []Sign{
			{Class: "FileAlreadyExistsException", Frame: "ActiveTimeline"},
			{Text: "Failed to create file {file}", With: "already exists", Frame: "ActiveTimeline"},
		},
		Cause: "The timeline file[[ {file}]] that it was to create was there already. Two jobs chose the same instant, " +
			"or both ran the same plan.",
		Cure:    "Give every writer the same lock, and leave table services to one of them.",
		Explain: func(s *Scene) { s.Says("Failed to create file {file}"); s.Steps = s.Table.Cure().ShareLock() },
		Causes:  []string{"multi-writer-without-lock"},
		Composed: thrownAt(hudiException+"HoodieIOException: Failed to create file /t/.hoodie/20260101000000000.commit.requested\n"+
			"Caused by: org.apache.hadoop.fs.FileAlreadyExistsException: File already exists",
			"common.table.timeline.HoodieActiveTimeline.createNewInstant"),
	},
	{
		ID: "instant-file-unreadable",
		Signs: []Sign{
			{Text: "unable to read commit metadata"}, {Text: "Not an Avro data file", Frame: "TimelineMetadataUtils"},
			{Class: "EOFException", Frame: "TimelineMetadataUtils"}, {Text: "Invalid sync!", Frame: "TimelineMetadataUtils"},
			{Text: "Failed to archive commits", With: "Not an Avro data file"},
			{Text: "Not an Avro data file", Frame: "AvroUtils.deserializeAvroMetadata"},
		},
		Confirm: func(s *Scene) bool { return !s.storeFailed() && s.Failure.Kind != facts.FailureMissingFile },
		Cause:   "A file of the timeline[[, that of {instant},]] is empty or cut short, so Hudi cannot decode it.",
		Cure: "Restore that file, under the same name, from an earlier object version or a backup. Do not delete a commit or a plan: " +
			"data files depend on it.",
		Explain: explainUnreadableInstant,
		Causes:  []string{"corrupt-instant-file"},
		Case:    "commit_file_cut_short plan_file_cut_short",
	},
	{
		ID:      "instant-file-gone",
		Signs:   []Sign{{Text: "Could not read commit details from {file}", Kind: facts.FailureMissingFile}},
		Cause:   "The job listed the timeline, and by the time that it opened an instant's file[[, {file}]], another job had removed it.",
		Cure:    "Run it again, with a new session or after `refresh table`. Leave archival and rollbacks to one writer.",
		Explain: explainGoneInstant,
		Causes:  []string{"multi-writer-without-lock"},
		Composed: thrownAt(hudiException+"HoodieIOException: Could not read commit details from /t/.hoodie/20260101000000000.commit\n"+
			"Caused by: java.io.FileNotFoundException: No such file or directory", "common.table.timeline.HoodieActiveTimeline.readDataFromPath"),
	},
	{
		ID:      "archive-merge-failed",
		Signs:   []Sign{{Text: "Failed to merge small archive files"}},
		General: true,
		Cause:   "Archival failed as it merged the small files of the archive, which no query needs.",
		Cure:    "Stop merging them.",
		Options: []safe.Text{"hoodie.archive.merge.enable=false"},
		Composed: thrownAt(hudiException+"HoodieCommitException: Failed to merge small archive files",
			"client.HoodieTimelineArchiver.mergeArchiveFiles"),
	},
	{
		ID: "savepoint-of-no-commit",
		Signs: []Sign{
			{Text: "Commit {instant} not found in Commits", Frame: "CreateSavepointProcedure"},
			{Text: "Could not savepoint non-existing commit {instant}"},
		},
		Cause: "A savepoint is made at the exact instant of a completed commit on the active timeline, and {instant} is none.",
		Cure:  "Give the instant of such a commit[[. The newest is {instant2}]].",
		Explain: func(s *Scene) {
			s.setAction("instant2", measure.Last(s.Table.Timeline.Commits()))
			s.Consequence = "No savepoint was made, and no row has changed."
		},
		Case: "savepoint_of_no_commit",
	},
	{
		ID:      "savepoint-too-old",
		Signs:   []Sign{{Text: "Could not savepoint commit {instant} as this is beyond the lookup window {instant2}"}},
		Cause:   "The cleaner has already deleted files that {instant} needs, so the table could not be restored to it.",
		Cure:    "Make the savepoint at a later commit[[: {instant2} is the oldest that is whole]].",
		Explain: func(s *Scene) { s.Consequence = "No savepoint was made, and no row has changed." },
		Case:    "savepoint_too_old",
	},
	{
		ID: "restore-without-savepoint",
		Signs: []Sign{
			{Text: "Commit {instant} not found in Commits", Frame: "RollbackToSavepointProcedure"},
			{Text: "No savepoint for instantTime {instant}"}, {Text: "Could not restore to savepoint. Savepoint timeline is empty"},
		},
		Cause:   "A restore can go only to a savepoint, and there is none[[ at {instant}]].",
		Cure:    "Make a savepoint at the commit that you mean, or name one that the table has[[. Its newest is {instant2}]].",
		Warning: "A restore deletes every write after the savepoint for good[[: {n} after {instant2}]]. Stop the writers first.",
		Explain: func(s *Scene) {
			if newest := measure.Last(measure.Active(s.Table.Timeline.Completed(facts.KindSavepoint))); newest != nil {
				s.setAction("instant2", newest)
				s.setNumber("n", int64(len(measure.After(s.Table.Timeline.Commits(), newest.Time))))
			}
			s.Consequence = "The restore did not begin, so no row has changed."
		},
		Case: "restore_without_savepoint",
	},
	{
		ID:      "rollback-of-savepoint",
		Signs:   []Sign{{Text: "Could not rollback a savepointed commit"}},
		Cause:   "The commit that was to be rolled back[[, {instant},]] has a savepoint, which exists to keep it.",
		Cure:    "Decide first whether that savepoint is still needed. Hudi undoes no commit that has one, also in a restore to an older one.",
		Explain: func(s *Scene) { s.Says("Failed to rollback … commits {instant}") },
		Composed: thrownAt(hudiException+"HoodieRollbackException: Could not rollback a savepointed commit. Delete savepoint first before "+
			"rolling back20260101000000000", "table.action.rollback.BaseRollbackActionExecutor.validateSavepointRollbacks"),
	},
	{
		ID:    "restore-unfinished",
		Signs: []Sign{{Text: "Found pending restore in active timeline"}},
		Cause: "The restore[[ {instant}]] died half way, and Hudi refuses every write until it has finished.",
		Cure: "Run `rollback_to_savepoint` again, to the same savepoint as before.[[ The table has one, {instant2}.]] " +
			"Do not delete the restore's files.",
		Warning: "A restore deletes every write after the savepoint for good. An older savepoint undoes more than was meant.",
		Explain: explainUnfinishedRestore,
		Case:    "restore_unfinished",
	},
	{
		ID:    "validator-refused",
		Signs: []Sign{{Text: "At least one pre-commit validation failed"}, {Text: "Query validation failed for"}},
		Cause: "A check in `hoodie.precommit.validators`[[, {class},]] refused the table as this batch would have left it.",
		Cure: "Mend the rows that fail the check, and write them again. The driver's log has the query and its result, just before " +
			"this trace.",
		Explain: func(s *Scene) {
			if validators := splitList(s.Value("hoodie.precommit.validators")); len(validators) == 1 {
				s.Set("class", validators[0])
			}
		},
		Case: "validator_refused",
	},
})

func explainBlockedRollback(s *Scene) {
	target := s.action(s.Slot("instant"))
	s.setAction("instant2", measure.Last(measure.After(s.Table.Timeline.Commits(), s.Slot("instant"))))
	s.Options = []safe.Text{s.pair(facts.FailedWrites, "LAZY")}
	if target != nil && !target.Pending() || s.Through("RollbackToInstantTimeProcedure") {
		s.Cause = "Hudi rolls back only the newest commit, and {instant} has later ones[[, up to {instant2}]]."
		s.instead("To take back the rows of an older commit, write their right values again. Only a restore to a savepoint undoes " +
			"several commits, and it undoes all the later ones.")
	} else if automatic, _ := s.Table.Setting(facts.CleanAutomatic); strings.EqualFold(automatic, "false") {
		s.Otherwise = append(s.Otherwise, remedy.Note("This writer does not clean, so the write stays pending until another job does. "+
			"Do not turn cleaning on for that: by default it keeps only ten commits' files."))
	}
}

func explainHeartbeat(s *Scene) {
	misses, interval := s.number(2, heartbeatMisses), s.number(60_000, "hoodie.client.heartbeat.interval_in_ms")
	s.setNumber("n2", max(10, 2*misses))
	if s.Table.Writer.Known() {
		s.setNumber("n", misses*interval/1000)
	}
	if !s.Says("last heartbeat 0") {
		return
	}
	rollback := s.undoer(s.Slot("instant"))
	s.setAction("instant2", rollback)
	s.Cause = "The heartbeat file of {instant} was gone when the write came to commit[[: rollback {instant2} had taken the write for dead]]."
	if s.onFlink() && rollback == nil {
		s.Cause += " The coordinator had been restarted since it began that instant."
		s.instead("Restart the job from its last checkpoint.")
		s.Guess = true
	}
}

func explainUndoneWrite(s *Scene) {
	s.Set("instant", s.Failure.Instant)
	if name := s.Slot("file"); name != "" {
		s.slots["instant"] = take("instant", name)
	}
	rollback := s.undoer(s.Slot("instant"))
	s.setAction("instant2", rollback)
	s.Guess = rollback == nil
	if files := s.Table.Files; files != nil && files.Orphans[s.Slot("instant")].Files > 0 {
		s.Consequence = "Its rows are not in the table. It wrote files after the rollback had looked, which the finding orphan-files lists."
	}
	s.Steps = append(s.Table.Cure().ShareLock(), remedy.Note("Then run the write again."))
}

func explainUnreadableInstant(s *Scene) {
	if !s.Says("for instant {instant}") || s.Slot("instant") == "" {
		s.Says(".commit file: {instant}")
	}
	damaged := measure.Where(s.Table.Timeline.Active, func(a *facts.Action) bool { return a.Damage != nil })
	if s.Slot("instant") == "" && len(damaged) > 0 {
		s.setAction("instant", damaged[0])
	}
	a := s.action(s.Slot("instant"))
	switch {
	case s.Through("HoodieTimelineArchiveLog"):
		s.Cause = "Archival met an empty file of a clean or a rollback, which releases before 0.11 cannot archive."
		s.instead("Move the writer to Hudi 0.11 or later, which passes over such files.")
		s.Warning = upgradeWarning
	case a != nil && a.Damage != nil && a.Pending() && (a.Kind == facts.KindClean || a.Kind == facts.KindRollback):
		s.seeFinding("corrupt-instant-file")
	case a != nil && a.Damage == nil && !a.Unread:
		s.Cause = "Hudi could not decode the timeline file of {instant}, which is sound now. It was read while it was being written, " +
			"or by a release that is older than its writer's."
		s.instead("Run the job again, with the release of Hudi that writes the table.")
	}
}

func explainGoneInstant(s *Scene) {
	s.slots["instant"] = take("instant", s.Slot("file"))
	instant := s.Slot("instant")
	rollback := s.undoer(instant)
	switch {
	case rollback != nil:
		s.setAction("instant2", rollback)
		s.Cause = "The job had listed the instant {instant}, and rollback {instant2} removed it before the job opened its file."
	case slices.Contains(measure.Instants(s.Table.Timeline.Archived), instant):
		s.Cause = "The job had listed the instant {instant}, and archival moved it before the job opened its file."
		s.Cure = "Run it again, with a new session or after `refresh table`. If jobs run that long, raise `hoodie.keep.min.commits` and " +
			"`hoodie.keep.max.commits` in the writer."
	}
}

func explainUnfinishedRestore(s *Scene) {
	s.Says("Pending restores: {instant}")
	s.setAction("instant", measure.Last(s.Table.Timeline.Pending(facts.KindRestore)))
	if savepoints := measure.Active(s.Table.Timeline.Completed(facts.KindSavepoint)); len(savepoints) == 1 {
		s.setAction("instant2", savepoints[0])
	}
	s.Consequence = "The write did not begin. Until the restore has finished, queries may see some of the writes that it was to undo."
}
