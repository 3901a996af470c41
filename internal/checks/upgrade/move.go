// Package upgrade judges a move of the job to the release of Hudi that --upgrade-to names. Its checks find what would stop
// the move or change rows, and Plan describes the rest. They run only with that flag.
//
// The rules follow Hudi's UpgradeDowngrade and its handlers, and are held to the real upgrades in testdata/upgrades.
package upgrade

import (
	"cmp"
	"strconv"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
)

const (
	writeVersion = "hoodie.write.table.version"
	autoUpgrade  = "hoodie.write.auto.upgrade"
	write        = "hoodie.datasource.write."
)

// move is a table and its job, between two releases.
type move struct {
	check.Table
	target   hudi.Release
	old, new options.View // old has no release if the job's is unknown
	from, to int          // table versions; from is 0 if there is no table
}

func newMove(t check.Table) move {
	m := move{Table: t}
	m.target, _ = hudi.ParseRelease(t.UpgradeTo)
	engine := options.Spark
	switch {
	case m.flink():
		engine = options.Flink
	case t.Writer.Engine == facts.HudiStreamer:
		engine = options.Streamer
	}
	m.new = options.In(t.UpgradeTo, engine)
	if release, source := t.Release(); source != facts.Assumed {
		m.old = options.In(cmp.Or(t.Writer.HudiVersion, newestLike(release, m.new.Release)), engine)
	}
	if !t.JobOnly {
		m.from = t.Config.Version()
	}
	m.to = m.versionAfter()
	return m
}

// newestLike returns the last release before another that writes the same table version as the first, so that a guess at
// the job's release lists only what changes for all of them.
func newestLike(first hudi.Release, before string) string {
	newest := first.String()
	for _, name := range options.Releases() {
		if release, _ := hudi.ParseRelease(name); release.TableVersion() == first.TableVersion() && options.Older(name, before) {
			newest = name
		}
	}
	return newest
}

// versionAfter returns the table version that the job would write, which its options may hold back. It is 0 for one that
// stays as it is, and is not known.
func (m move) versionAfter() int {
	newest := m.target.TableVersion()
	pinned, err := strconv.Atoi(m.given(writeVersion))
	switch {
	case !m.target.AtLeast(1, 0) || m.from > 0 && m.from < 6:
		return newest
	case m.Writer.Is("false", autoUpgrade) && m.from > 0:
		return m.from
	case err == nil:
		return max(m.from, min(pinned, newest))
	case m.Writer.Is("false", autoUpgrade):
		return 0
	}
	return newest
}

// ifNewer makes a check's Run of a function of the move. It finds nothing if the release is older than the table or the job.
func ifNewer(find func(move) check.Result) func(check.Table) check.Result {
	return func(t check.Table) check.Result {
		m := newMove(t)
		if m.backwards() {
			return check.Result{}
		}
		return find(m)
	}
}

func (m move) backwards() bool {
	return m.from > m.target.TableVersion() || m.Writer.HudiVersion != "" && options.Older(m.UpgradeTo, m.Writer.HudiVersion)
}

func (m move) name() safe.Text { return "Hudi " + safe.Version(m.UpgradeTo) }

func (m move) flink() bool { return m.Flink() || m.Writer.Engine == facts.FlinkEngine }

func (m move) mergeOnRead() bool { return m.Config.Type() == hudi.MergeOnRead }

// crosses reports whether the table reaches a version that it did not have.
func (m move) crosses(version int) bool { return m.from > 0 && m.from < version && m.to >= version }

// leavesZero reports whether the job goes from Hudi 0.x to 1.x.
func (m move) leavesZero() bool {
	return m.old.Release != "" && !m.AtLeast(1, 0) && m.target.AtLeast(1, 0)
}

func (m move) given(keys ...string) string {
	value, _ := m.Writer.Get(keys...)
	return value
}

func (m move) stored(keys ...string) string {
	value, _ := facts.Writer{Config: m.Config}.Get(keys...)
	return value
}

// partitioned reports whether the table, or with none the job, has a partition field.
func (m move) partitioned() bool {
	return len(m.Config.PartitionFields()) > 0 || m.JobOnly && m.given(write+"partitionpath.field") != ""
}

var (
	someOptions = &check.Gap{Code: "options-partly-read", Reason: "needs all of the writer's options", Flag: "--props"}
	noRelease   = &check.Gap{Code: "no-release", Reason: "needs the release that the job runs today", Flag: "--hudi-version"}
	noTable     = &check.Gap{Code: "no-table", Reason: "needs the table", Flag: "TABLE"}
)

// needJob returns why it is not known what the job sets and what it leaves to its release, or nil.
func (m move) needJob() *check.Gap {
	switch {
	case !m.Writer.Known():
		return check.NoConfig
	case !m.Writer.Whole:
		return someOptions
	case m.old.Release == "":
		return noRelease
	}
	return nil
}

// needTable returns why the table's properties are not known, or nil.
func (m move) needTable() *check.Gap {
	if m.JobOnly {
		return noTable
	}
	return m.NeedProperties()
}

func code(text safe.Text) safe.Text { return "`" + text + "`" }

func inWords(items []safe.Text) safe.Text {
	if len(items) < 2 {
		return safe.Join(items, "")
	}
	return safe.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

func hasSuffix(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(text, suffix) {
			return true
		}
	}
	return false
}
