package facts

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"hudidoctor/internal/hudi"
)

// Release returns the writer's line of Hudi releases. Unless it was given, that is the oldest that writes such a table.
// With no table either, it is 0.15, whose keys later releases take too.
func (t *Table) Release() (hudi.Release, Source) {
	if release, ok := hudi.ParseRelease(t.Writer.HudiVersion); ok {
		return release, Given
	}
	if t.JobOnly {
		return hudi.Release{Minor: 15}, Assumed
	}
	return hudi.FirstWriter(t.Config.Version()), Inferred
}

// Key returns an option's name in the writer's release.
func (t *Table) Key(o Option) string {
	if release, _ := t.Release(); o.Key1x != "" && release.AtLeast(1, 0) {
		return o.Key1x
	}
	return o.Key
}

// Setting returns an option's value, from the writer's config, or else from its marks on the table, or else its default.
func (t *Table) Setting(o Option) (string, Source) {
	value, given := t.Text(o)
	if given {
		return value, Given
	}
	if inferred := t.infer(o); inferred != "" {
		return inferred, Inferred
	}
	if release, _ := t.Release(); o == IndexType && !t.Flink() && !release.AtLeast(0, 11) {
		value = "BLOOM" // the table of options starts at 0.12
	} else if o == LockProvider {
		value = t.defaultLockProvider()
	}
	return value, Assumed
}

func (t *Table) infer(o Option) string {
	measured := t.Retention.Source == Inferred
	switch {
	case o == IndexType && t.Engine != nil && t.Engine.Table.Index != "":
		return t.Engine.Table.Index
	case o == IndexType && t.Bucketed():
		return "BUCKET"
	case o == IndexType && slices.Contains(t.Config.MetadataPartitions(), "record_index"):
		return "RECORD_INDEX"
	case o == CleanPolicy && measured:
		return t.Retention.Policy
	case o == CommitsRetained && measured && t.Retention.Policy == KeepCommits:
		return strconv.Itoa(t.Retention.Commits)
	case o == HoursRetained && measured && t.Retention.Policy == KeepHours:
		return strconv.Itoa(int(t.Retention.Window / time.Hour))
	case o == MetadataEnabled && len(t.Timeline.Active) > 0:
		return strconv.FormatBool(t.Metadata != nil || len(t.Config.MetadataPartitions()) > 0)
	case o == FailedWrites && t.Traces != nil && slices.ContainsFunc(t.Timeline.Pending(KindWrite), t.Traces.hasHeartbeat):
		return "LAZY"
	case o == LockProvider && t.Traces != nil && t.Traces.StorageLock:
		return lockPackage + "StorageBasedLockProvider"
	case o == LockProvider && t.Traces != nil && t.Traces.Lock != nil:
		return lockPackage + "FileSystemBasedLockProvider"
	}
	return ""
}

const lockPackage = "org.apache.hudi.client.transaction.lock."

// defaultLockProvider returns the lock that a writer takes if it names none, or "". Flink has brought its own since 0.14
// (StreamerUtil.getLockConfig). Otherwise Hudi 0.x has a default, which only a multi-writer mode uses, and 1.x has none.
func (t *Table) defaultLockProvider() string {
	mode, _ := t.Writer.Text(ConcurrencyMode)
	switch release, _ := t.Release(); {
	case !MultiWriter(mode):
	case t.Flink() && release.AtLeast(0, 14):
		return lockPackage + "FileSystemBasedLockProvider"
	case !release.AtLeast(1, 0):
		return lockPackage + "ZookeeperBasedLockProvider"
	}
	return ""
}

// The concurrency modes (WriteConcurrencyMode). Under the last two, a writer allows for others.
const (
	SingleWriter = "SINGLE_WRITER"
	Optimistic   = "OPTIMISTIC_CONCURRENCY_CONTROL"
	NonBlocking  = "NON_BLOCKING_CONCURRENCY_CONTROL"
)

// MultiWriter reports whether a concurrency mode, in any letter case, allows for other writers.
func MultiWriter(mode string) bool {
	return strings.EqualFold(mode, Optimistic) || strings.EqualFold(mode, NonBlocking)
}

func (t *Traces) hasHeartbeat(a *Action) bool { return !t.Heartbeats[a.Time].IsZero() }

// Bucketed reports whether nine in ten live file groups have the ids of a simple bucket index.
func (t *Table) Bucketed() bool {
	if t.Files == nil || t.Files.Live.Groups == 0 {
		return false
	}
	var buckets int64
	for i := range t.Files.Partitions {
		buckets += t.Files.Partitions[i].Buckets
	}
	return buckets*10 >= t.Files.Live.Groups*9
}

// Flink reports whether Flink writes the table.
func (t *Table) Flink() bool {
	return t.Writer.Engine == FlinkEngine || t.Traces != nil && t.Traces.Flink ||
		t.Engine != nil && t.Engine.Flink != nil && t.Engine.Table.MatchedBy != "" ||
		slices.ContainsFunc(t.Timeline.Active, func(a *Action) bool { return a.Write != nil && a.Write.Flink })
}

// TakesUpserts reports whether any write that was read relies on keys being unique.
func (t *Table) TakesUpserts() bool {
	return slices.ContainsFunc(t.Timeline.Completed(KindWrite), func(a *Action) bool {
		return a.Write != nil && (a.Does("UPSERT", "DELETE") || a.Write.Updates > 0 && !a.Does("INSERT"))
	})
}

// Does reports whether the action's operation is one of those given, in its plain or its prepared form.
func (a *Action) Does(operations ...string) bool {
	return slices.Contains(operations, strings.TrimSuffix(a.Operation, "_PREPPED"))
}

// Name returns the table's name, or its folder's if hoodie.properties has lost it.
func (t *Table) Name() string {
	if name := t.Config.Name(); name != "" {
		return name
	}
	return t.Location[strings.LastIndexAny(t.Location, `/\`)+1:]
}
