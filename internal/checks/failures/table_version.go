package failures

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "table-version-mismatch",
	Title: "The job's Hudi release does not fit the table",
	Needs: check.NeedsBoth,
	Signal: `The table's version is newer than the writer's release knows, two releases share its class path, or a failure
		names the table version, all of which are critical; or a newer writer is about to upgrade the table; or the timeline's layout
		disagrees with the table version.`,
	Quiet:  `An old table with a matching release; a 1.x writer that is told to hold the version.`,
	Remedy: `Upgrade readers first, and remove stray jars. Hold the version until they are ready.`,
	Run:    findTableVersionMismatch,
})

func findTableVersionMismatch(t check.Table) check.Result {
	version, layout := t.Config.Version(), t.Config.Layout()
	release, source := t.Release()
	var f check.Finding
	f.Evidence = check.Evidence{"table_version": version, "oldest_reader": safe.Of(hudi.FirstWriter(version))}
	if source == facts.Given {
		f.Evidence["writer_release"] = safe.Version(t.Writer.HudiVersion)
	}
	held, pinned := app.Conf(t, "hoodie.write.table.version")
	refusals, mixed, older := versionFailures(t), hudiReleases(t), olderRelease(t)
	switch {
	case t.Properties.OtherLayout || !t.Properties.Inferred && (version >= 8) != (layout >= 2):
		f.Severity, f.Evidence["timeline_layout"] = check.CriticalIf(t.Properties.OtherLayout), layout
		f.Summary = safe.Sprintf("The table says version %d, but its timeline is laid out as in other versions.", version)
		f.Consequence = "An upgrade or a downgrade was cut short, or the properties were edited. Readers that find no instants take the " +
			"table for empty."
		f.Remedy = check.Steps{
			remedy.Advice("Stop the writers, and keep a copy of .hoodie. Then restore the hoodie.properties that matches the timeline."),
		}
	case len(mixed) > 1:
		f.Severity, f.Confidence = check.Critical, check.Likely
		f.Summary = "The job has several Hudi releases on its class path: " + safe.Join(safe.Each(mixed, safe.Version), ", ") + "."
		f.Evidence["jars"] = measure.Each(t.Engine.HudiJars, jarName)
		f.Consequence = "Which release a class comes from depends on the order of the jars, so the job can fail, or upgrade the table, " +
			"from one run to the next."
		f.Remedy = check.Steps{remedy.Advice("Remove every Hudi jar but those of one release. A platform's image often brings one of its own.")}
	case older != "":
		old, _ := hudi.ParseRelease(older)
		f.Severity, f.Evidence["writer_release"] = check.Critical, safe.Version(older)
		f.Summary = safe.Sprintf("The job runs Hudi %s, which knows table versions up to %d. This table is version %d.",
			safe.Version(older), old.TableVersion(), version)
		f.Consequence = "The job cannot open the table."
		f.Remedy = newerReleaseRemedy(t)
	case len(refusals) > 0:
		failure := refusals[len(refusals)-1]
		maps.Copy(f.Evidence, app.FailureEvidence(failure))
		app.SetConfidence(failure, &f)
		f.Severity = check.Critical
		if failure.Recovered {
			f.Severity = check.Info
		}
		f.Summary = safe.Sprintf("The job failed on a table version with %s. This table is version %d.", app.Thrown(failure), version)
		scene := explain(t, failure)
		if scene.Entry != nil {
			f.Summary = scene.Cause
		}
		f.Consequence, f.Remedy = "A job with that release cannot open the table.", scene.Steps
	case source != facts.Given:
		return check.NotChecked(cmp.Or(app.NeedEngine(t),
			&check.Gap{Code: "release-unnamed", Reason: "neither the class path nor the logs name the job's Hudi release"}))
	case release.TableVersion() > version && held != strconv.Itoa(version) && !app.ConfIs(t, "false", "hoodie.write.auto.upgrade") &&
		!engineCommitted(t):
		f.Confidence = check.Likely
		if !pinned && !t.Writer.Known() {
			f.Confidence = check.Possible
		}
		f.Summary = safe.Sprintf("The job runs Hudi %s, whose next write upgrades this table from version %d to %d.",
			safe.Version(t.Writer.HudiVersion), version, release.TableVersion())
		f.Consequence = safe.Sprintf("Readers and writers older than Hudi %s will no longer open it.", hudi.FirstWriter(release.TableVersion()))
		f.Remedy = check.Steps{remedy.Advice("Upgrade every reader first. Hudi 1.x upgrades only from table version 6, so an older table " +
			"has to pass through 0.14 or 0.15.")}
		if release.AtLeast(1, 0) && version >= 6 {
			f.Remedy = append(f.Remedy, t.Cure().HoldVersion())
		}
	default:
		return check.Result{}
	}
	return check.Found(f)
}

// mayUseTable reports whether the application is not known to be only another table's writer. One that cannot open this
// table has no work on it to show.
func mayUseTable(t check.Table) bool {
	return t.Engine != nil && (app.WritesTable(t) || !app.WritesOthers(t))
}

func hudiReleases(t check.Table) []string {
	if !mayUseTable(t) {
		return nil
	}
	versions := measure.Where(measure.Each(t.Engine.HudiJars, func(j facts.HudiJar) string { return j.Version }),
		func(v string) bool { return v != "" })
	slices.Sort(versions)
	return slices.Compact(versions)
}

// olderRelease returns the job's release if that does not know the table's version.
func olderRelease(t check.Table) string {
	version := t.Writer.HudiVersion
	if mayUseTable(t) {
		version = cmp.Or(version, t.Engine.HudiVersion)
	}
	if release, ok := hudi.ParseRelease(version); ok && release.TableVersion() < t.Config.Version() {
		return version
	}
	return ""
}

// versionFailures counts those of reads too.
func versionFailures(t check.Table) (failures []*facts.Failure) {
	if mayUseTable(t) {
		for i := range t.Engine.Failures {
			if f := &t.Engine.Failures[i]; f.Owner != facts.OwnerOtherTable && refusedVersion(t, f) {
				failures = append(failures, f)
			}
		}
	}
	return failures
}

// engineCommitted reports whether the application has written to the table, which would have upgraded the table.
func engineCommitted(t check.Table) bool {
	done := measure.Instants(t.Timeline.Completed(facts.KindWrite))
	return t.Engine != nil && (t.Engine.Table.MatchedBy == facts.MatchedByInstant ||
		slices.ContainsFunc(t.Engine.Table.Commits, func(c facts.CommitWork) bool { return slices.Contains(done, c.Instant) }))
}

// refusedVersion goes by the catalogue. An upgrade that failed for another reason says nothing against the release.
func refusedVersion(t check.Table, f *facts.Failure) bool {
	if e := match(t, f).Entry; e != nil {
		return e.Area.Title == tableVersions
	}
	return f.Kind == facts.FailureTableVersion
}

// newerReleaseRemedy offers no downgrade of the table: that procedure takes no lock and none of a session's settings, and
// it compacts the logs by defaults.
func newerReleaseRemedy(t check.Table) check.Steps {
	return check.Steps{
		remedy.Advice(safe.Sprintf("Run the job with Hudi %s or later, and remove older Hudi jars from its class path.",
			hudi.FirstWriter(t.Config.Version()))),
	}
}

func jarName(j facts.HudiJar) safe.Text {
	if j.Version == "" {
		return safe.Artifact(j.Artifact)
	}
	return safe.Artifact(j.Artifact) + "-" + safe.Version(j.Version)
}
