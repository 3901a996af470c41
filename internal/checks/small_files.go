package checks

import (
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var smallFiles = Check{
	ID:    "small-files",
	Title: "The table is made of many small files",
	Needs: NeedsTable,
	Signal: `Packing each partition's small live slices to the target size would remove many files, and a large share of
		them all.`,
	Quiet: `Old and replaced files; one file per partition; bucket tables; the dated partitions that are being filled now; files
		in a pending clustering plan; bootstrap skeletons.`,
	Remedy: `Cluster the table, and let inserts and upserts pack small files.`,
	Causes: []string{"too-many-partitions"},
	Thresholds: []Threshold{
		size("small_size", "25MB", "A slice under this is small; a quarter of the writer's small-file limit, if that is given and not 0."),
		count("files", "100", "Packing must remove at least this many files."),
		share("share", "50%", "And at least this share of all slices."),
	},
	run: findSmallFiles,
}

func smallSlice(l limits, w facts.Writer) int64 {
	limit, given := w.Int(facts.SmallFileLimit)
	return l.unless("small_size", limit/4, given && limit > 0)
}

func findSmallFiles(t table) result {
	if g := t.needFiles(); g != nil || t.Bucketed() || t.Traces != nil && t.Traces.BucketIndex {
		return notChecked(g)
	}
	target, _ := t.Writer.Int(facts.MaxFileSize)
	filling := t.partitionsBeingFilled()
	saving := func(p *facts.Partition) int64 {
		if p.Small.Files == 0 || filling[p.Name] {
			return 0
		}
		return max(0, p.Small.Files-1-p.Small.Bytes/max(target, 1))
	}
	var removable int64
	for i := range t.Files.Partitions {
		removable += saving(&t.Files.Partitions[i])
	}
	groups, sizes := t.Files.Live.Groups, &t.Files.Sizes
	if removable == 0 || removable < t.int64("files") || ratio(removable, groups) < t.float("share") {
		return result{}
	}
	if latest := last(t.Timeline.Completed(facts.KindWrite)); latest != nil && latest.Unread { // it may be filling those partitions
		return notChecked(noContent)
	} else if t.Traces == nil { // they may be buckets of consistent hashing
		return notChecked(noTraces)
	}
	worst := where(facts.Largest(t.Files.Partitions, facts.MaxExamples, saving), func(p *facts.Partition) bool { return saving(p) > 0 })
	var f finding
	f.Subject = safe.Partition(worst[0].Name)
	f.Summary = safe.Sprintf("The median file holds %s. Packing to %s would cut %s to %s.",
		safe.Bytes(sizes.Percentile(50)), safe.Bytes(target), safe.Plural(groups, "file slice"), safe.Count(groups-removable))
	f.Evidence = evidence{
		"slices": groups, "removable": removable, "p10_bytes": sizes.Percentile(10), "p50_bytes": sizes.Percentile(50), "p90_bytes": sizes.Percentile(90),
		"worst": each(worst, func(p *facts.Partition) evidence {
			return evidence{"partition": safe.Partition(p.Name), "small_slices": p.Small.Files, "small_bytes": p.Small.Bytes}
		}),
	}
	f.Consequence = "Each query and each index lookup pays a request and a footer for every file, and listings grow."
	operation, rowBytes := t.fileMakers()
	if operation != "" {
		f.Evidence["made_by"], f.Evidence["row_bytes"] = safe.Word(operation), rowBytes
	}
	f.Remedy = t.smallFilesRemedy(operation, rowBytes)
	return found(f)
}

// partitionsBeingFilled returns those of the newest date that the latest write went to, if it left others alone.
func (t table) partitionsBeingFilled() map[string]bool {
	latest := last(t.writes())
	if latest == nil || latest.Write.Partitions >= len(t.Files.Partitions) {
		return nil
	}
	newest, filling := "", map[string]bool{}
	for _, name := range latest.Write.Touched {
		levels, date := strings.Split(name, "/"), ""
		for i, dated := range hudi.DateLevels(levels) {
			if dated {
				date += levels[i] + "/"
			}
		}
		if date > newest {
			newest, filling = date, map[string]bool{}
		}
		filling[name] = date != "" && date == newest
	}
	return filling
}

// fileMakers returns the operation that opened the most file groups lately, and the bytes that a row took in them.
func (t table) fileMakers() (operation string, rowBytes int64) {
	made := map[string]int64{}
	var rows, bytes int64
	for _, a := range newest(t.writes(), 100) {
		if a.Write.NewGroups == 0 {
			continue
		}
		rows, bytes = rows+a.Write.Rows, bytes+a.Write.Bytes
		made[a.Operation] += a.Write.NewGroups
		if made[a.Operation] >= made[operation] {
			operation = a.Operation
		}
	}
	return operation, bytes / max(rows, 1)
}

func (t table) smallFilesRemedy(operation string, rowBytes int64) steps {
	cure := t.cure().ClusterSmallFiles()
	switch {
	case t.Flink():
		return append(cure, t.cure().KeepClustering("Flink's append mode"))
	case strings.HasPrefix(operation, "BULK_INSERT"):
		return append(cure, t.cure().KeepClustering("A bulk insert"))
	}
	cure = append(cure, t.cure().PackFiles())
	// In tiny files the footer outweighs the rows, so their bytes per row are no estimate.
	if rowBytes > 0 && t.Files.Sizes.Percentile(50) > 4<<20 {
		cure = append(cure, t.cure().SizeByRow(rowBytes))
	}
	return cure
}
