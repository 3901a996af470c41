"""The tables that are upgraded, the jobs that write them, and the rows that each job writes next."""

from collections.abc import Callable
from dataclasses import dataclass, field

from job import MOR, WRITE, Job, Options

RELEASES = "0.15.0", "1.0.2", "1.1.1", "1.2.0"
READERS = RELEASES[:2]

ROLES = {
    "untouched": range(4),
    "updated before": range(4, 8),
    "updated": range(8, 12),
    "updated with a null": range(12, 14),
    "late": range(14, 15),  # The next job sends it with a lower ordering value than the stored row has.
    "late before": range(15, 16),  # The old job did so.
    "repeated": range(16, 17),  # It is twice in one batch, the newer row first.
    "inserted": range(17, 20),
}
"""The keys, by what happens to them. A trial says for which of these the rows differ from the old release's."""


def rows(ts: int, *roles: str, note: str = "'kept'", region: str = "north") -> str:
    keys = ", ".join(f"({n})" for role in roles for n in ROLES[role])
    columns = f"concat('zqv', n) id, {ts}L ts, '{region}' region, n + {ts} amount, if(n < 0, null, {note}) note"
    return f"select {columns} from values {keys} as numbers(n)"


def together(*queries: str) -> str:
    return f"select /*+ coalesce(1) */ * from ({' union all '.join(queries)})"


FIRST = rows(100, *(role for role in ROLES if role != "inserted"))
SECOND = together(rows(200, "updated before"), rows(50, "late before"))
NEXT = (
    rows(300, "updated", "inserted"),
    together(
        rows(400, "updated with a null", note="string(null)"),
        rows(50, "late"),
        rows(500, "repeated"),
        rows(450, "repeated"),
    ),
)
"""Two writes, since the first is checked against the old properties, and the second against those of the upgrade."""


NO_COMPACTION = {"hoodie.compact.inline": "false"}


def plain(job: Job) -> None:
    job.write(FIRST)
    job.write(SECOND)


def late_in_logs(job: Job) -> None:
    plain(job)
    job.write(rows(150, "updated before"))


def with_history(job: Job) -> None:
    plain(job)
    for ts in range(201, 205):
        job.write(rows(ts, "updated before"))
    assert any((job.path / ".hoodie/archived").iterdir())
    assert job.sql(f"call create_savepoint(path => '{job.path}')").collect()[0][0]


def planned_compaction(job: Job) -> None:
    job.write(FIRST)
    plan = {"hoodie.compact.schedule.inline": "true", "hoodie.compact.inline.max.delta.commits": "1"}
    job.write(SECOND, plan | NO_COMPACTION)
    job.write(rows(210, "updated before"), NO_COMPACTION)
    assert job.instants("compaction.requested")


def dead_compaction(job: Job) -> None:
    job.write(FIRST)
    with job.engine.dying_at(r"\d{17}\.commit"):
        job.write(SECOND, {"hoodie.compact.inline": "true", "hoodie.compact.inline.max.delta.commits": "1"})
    assert job.instants("compaction.inflight")


def dead_write(job: Job) -> None:
    plain(job)
    with job.engine.dying_at(r"\.hoodie/\d{17}\.deltacommit(\.[^ri].*)?$"):
        job.write(rows(250, "untouched"))


def dead_clean(job: Job) -> None:
    plain(job)
    with job.engine.dying_at(r"\d{17}\.clean$"):
        job.write(rows(210, "updated before"), {"hoodie.cleaner.commits.retained": "1"})
    assert job.instants("clean.inflight")


CLUSTER_WEST = {
    "hoodie.clustering.inline.max.commits": "1",
    "hoodie.clustering.plan.strategy.partition.selected": "west",  # The next writes leave it alone.
}


def planned_clustering(job: Job) -> None:
    plain(job)
    job.write(rows(100, "untouched", region="west"), {**CLUSTER_WEST, "hoodie.clustering.schedule.inline": "true"})
    assert job.instants("replacecommit.requested")


def dead_clustering(job: Job) -> None:
    plain(job)
    with job.engine.dying_at(r"\d{17}\.replacecommit(\.[^ri].*)?$"):
        job.write(rows(100, "untouched", region="west"), {**CLUSTER_WEST, "hoodie.clustering.inline": "true"})
    assert job.instants("replacecommit.inflight")


def version_five(job: Job) -> None:
    """No release that writes version 5 runs on this Spark."""
    plain(job)
    job.sql(f"create table {job.name} using hudi location '{job.path}'")
    assert job.sql(f"call downgrade_table(table => '{job.name}', to_version => 'FIVE')").collect()[0][0]
    job.sql(f"drop table {job.name}")


@dataclass
class Table:
    name: str
    options: Options = field(default_factory=dict)
    history: Callable[[Job], None] = plain
    writer: str = RELEASES[0]
    finally_with: Options = field(default_factory=dict)
    """Options of the last write alone, which have it run the plans that are pending."""


MODEL, KEYGEN = "org.apache.hudi.common.model.", "org.apache.hudi.keygen."
PAYLOAD = WRITE + "payload.class"
LOGS = {WRITE + "table.type": MOR, "hoodie.parquet.small.file.limit": "0"}
BY_EVENT_TIME = {PAYLOAD: MODEL + "DefaultHoodieRecordPayload"}
OVERWRITE = {PAYLOAD: MODEL + "OverwriteWithLatestAvroPayload"}
PARTIAL = {PAYLOAD: MODEL + "PartialUpdateAvroPayload"}
ORDERED_LOGS = LOGS | BY_EVENT_TIME
METADATA: dict[str, str | None] = {"hoodie.metadata.enable": None}
COMPLEX = {WRITE + "keygenerator.class": KEYGEN + "ComplexKeyGenerator"}
UNCHECKED = {"hoodie.write.complex.keygen.validation.enable": "false"}
HOLD = {"hoodie.write.table.version": "6", "hoodie.write.auto.upgrade": "false"}
COMPACT = {"hoodie.compact.inline": "true"}
CLUSTER = {**CLUSTER_WEST, "hoodie.clustering.inline": "true", "hoodie.clustering.inline.max.commits": "99"}
SHORT_TIMELINE = {
    "hoodie.keep.min.commits": "2",
    "hoodie.keep.max.commits": "3",
    "hoodie.cleaner.commits.retained": "1",
}
RECORD_INDEX = {
    "hoodie.index.type": "RECORD_INDEX",
    "hoodie.metadata.record.index.enable": "true",
    "hoodie.metadata.record.index.min.filegroup.count": "1",
}
ZOOKEEPER = "hoodie.write.lock.zookeeper."
DEFAULT_LOCK = {
    "hoodie.write.concurrency.mode": "OPTIMISTIC_CONCURRENCY_CONTROL",
    "hoodie.cleaner.policy.failed.writes": "LAZY",
    ZOOKEEPER + "url": "zookeeper.invalid",  # The lab puts its own server here.
    ZOOKEEPER + "base_path": "/locks",
    ZOOKEEPER + "lock_key": "orders",
}

TABLES = {
    table.name: table
    for table in (
        Table("cow"),
        Table("cow_history", SHORT_TIMELINE, with_history),
        Table("cow_record_index", METADATA | RECORD_INDEX),
        Table("cow_event_time", BY_EVENT_TIME),
        Table("cow_custom_payload", {PAYLOAD: "KeepStoredValues"}),
        Table("cow_partial", PARTIAL),
        Table("cow_overwrite", OVERWRITE),
        Table("cow_implied_ts", {WRITE + "precombine.field": None}),
        Table("cow_custom_keys", {WRITE + "keygenerator.class": KEYGEN + "CustomKeyGenerator"}
              | {WRITE + "partitionpath.field": "region:SIMPLE"}),
        Table("mor", LOGS | METADATA),
        Table("mor_bucket", ORDERED_LOGS | {"hoodie.index.type": "BUCKET", "hoodie.bucket.index.num.buckets": "2"}),
        Table("mor_late_in_logs", LOGS, late_in_logs),
        Table("mor_overwrite", LOGS | OVERWRITE),
        Table("mor_partial", LOGS | PARTIAL),
        Table("mor_custom_payload", LOGS | {PAYLOAD: "KeepStoredValues"}),
        Table("compaction_planned", ORDERED_LOGS, planned_compaction, finally_with=COMPACT),
        Table("compaction_died", ORDERED_LOGS, dead_compaction, finally_with=COMPACT),
        Table("compaction_left", ORDERED_LOGS | METADATA | NO_COMPACTION, planned_compaction),
        Table("clean_died", BY_EVENT_TIME, dead_clean),
        Table("write_died", ORDERED_LOGS, dead_write),
        Table("clustering_planned", {}, planned_clustering, finally_with=CLUSTER),
        Table("clustering_died", {}, dead_clustering, finally_with=CLUSTER),
        Table("bare_keys", COMPLEX),
        Table("version_five", {}, version_five),
        Table("mor_v8", LOGS | METADATA, writer="1.0.2"),
        Table("compaction_planned_v8", LOGS, planned_compaction, "1.0.2", COMPACT),
        Table("named_keys", COMPLEX | UNCHECKED | HOLD, writer="1.1.1"),  # as 0.14.0 and earlier spell them
    )
}  # fmt: skip


SAME_STEPS = "cow_partial", "mor_overwrite", "held", "bare_keys_unchecked", "compaction_planned", "compaction_died"
"""The trials whose steps another one follows."""


@dataclass
class Trial:
    """A table's job, moved to each later release."""

    name: str
    table: Table
    options: Options = field(default_factory=dict)
    """What this job has that the table's own lacks."""

    @property
    def follow(self) -> bool | None:
        """Whether the printed steps are followed. By default they are if a finding's remedy changes anything."""
        if self.name in SAME_STEPS:
            return False
        return self.name == "cow" or None

    @property
    def read(self) -> bool:
        """Whether older releases try to read the result."""
        return self.name in ("cow", "mor", "held", "held_by_switch", "bare_keys")


def variant(name: str, table: str, options: Options) -> Trial:
    return Trial(name, TABLES[table], options)


TRIALS = [
    *(Trial(name, table) for name, table in TABLES.items() if name != "named_keys"),
    variant("named_keys", "named_keys", dict.fromkeys(HOLD | UNCHECKED)),
    variant("bare_keys_unchecked", "bare_keys", UNCHECKED),
    variant("held", "mor", HOLD),
    variant("held_by_switch", "cow_record_index", {"hoodie.write.auto.upgrade": "false"}),
    variant("layout_pinned", "cow", {"hoodie.timeline.layout.version": "1"}),
    variant("spark_merger", "cow", {WRITE + "record.merger.impls": "org.apache.hudi.HoodieSparkRecordMerger"}),
    variant("default_lock", "cow", DEFAULT_LOCK),
]
