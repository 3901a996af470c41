"""Options that Hudi refuses together."""

from case import NEW, OLD
from job import MOR, WRITE, Job, orders
from option_rule import (
    BEGIN,
    BUCKETS,
    CLUSTERING,
    INDEX,
    KEY,
    KEY_GENERATOR,
    KEYGEN,
    LOCKS,
    MODE,
    OPERATION,
    OPTIMISTIC,
    ORDERING,
    PARTITION,
    PROVIDER,
    QUERY_TYPE,
    REFUSED,
    REMOVE,
    TABLE_TYPE,
    refuse,
    rows,
    rule,
    treat,
    trial,
)

TIME_BASED = "hoodie.keygen.timebased."


@rule(REFUSED, "keep.min.commits=30", "keep.max.commits=30")
def archive_bounds_crossed(job: Job) -> None:
    """After the least number of commits to keep was raised, no write starts."""
    refuse(job, "to be greater than", {"hoodie.keep.min.commits": "30"}, {"hoodie.keep.max.commits": "40"})


@rule(REFUSED, "compact.schedule.inline", "batch", releases=[OLD, NEW])
def compaction_run_and_only_planned(job: Job) -> None:
    """A batch job that only plans compactions is told that it also runs them."""
    wrong = {TABLE_TYPE: MOR, "hoodie.compact.schedule.inline": "true"}
    refuse(job, "Either of inline compaction", wrong, {"hoodie.compact.inline": "false"})


@rule(REFUSED, "clustering.schedule.inline")
def clustering_run_and_only_planned(job: Job) -> None:
    """A job that both plans and runs clustering does not start."""
    wrong = {"hoodie.clustering.inline": "true", "hoodie.clustering.schedule.inline": "true"}
    refuse(job, "Either of inline clustering", wrong, {"hoodie.clustering.schedule.inline": "false"})


@rule(REFUSED, "BUCKET")
def clustering_on_simple_buckets(job: Job) -> None:
    """A job with a bucket index fails whenever clustering is due."""
    job.options |= {INDEX: "BUCKET", BUCKETS: "1"}
    job.write(orders(), CLUSTERING)
    with trial(job):
        with job.failing("not compatible with table layout"):
            job.write(orders(10, 30), CLUSTERING)
        assert rows(job) == 30
        with job.failing("Not allowed to update the clustering file group"):
            job.write(orders())
    treat(job, {"hoodie.clustering.inline": "false"})
    job.write(orders(10, 30))


@rule(REFUSED, "SINGLE_WRITER")
def early_conflict_detection_alone(job: Job) -> None:
    """A single writer that asks for early conflict detection does not start."""
    key = "hoodie.write.concurrency.early.conflict.detection.enable"
    refuse(job, "To use early conflict detection", {key: "true"}, {key: "false"})


@rule(REFUSED, "COPY_ON_WRITE", releases=[NEW])
def non_blocking_without_buckets(job: Job) -> None:
    """Non-blocking concurrency control is refused on a copy-on-write table."""
    wrong = {MODE: "NON_BLOCKING_CONCURRENCY_CONTROL", PROVIDER: LOCKS + "InProcessLockProvider"}
    refuse(job, "requires the MOR table", wrong, {MODE: OPTIMISTIC})


@rule(REFUSED, "lock.provider", cure="", releases=[OLD, NEW])
def multi_writer_without_provider(job: Job) -> None:
    """With optimistic concurrency control and no lock provider, no write commits."""
    job.write(orders())
    refuse(job, "LockManager", {MODE: OPTIMISTIC}, {PROVIDER: LOCKS + "FileSystemBasedLockProvider"})
    job.write(orders())  # which rolls back what the failure left


@rule(REFUSED, "zookeeper.url", cure="")
def zookeeper_lock_without_address(job: Job) -> None:
    """The ZooKeeper lock provider cannot be made."""
    job.write(orders())
    wrong = {MODE: OPTIMISTIC, PROVIDER: LOCKS + "ZookeeperBasedLockProvider"}
    refuse(job, "checkRequiredProps", wrong, {PROVIDER: LOCKS + "FileSystemBasedLockProvider"})
    job.write(orders())


@rule(REFUSED, "`region`", cure=REMOVE)
def hash_field_outside_key(job: Job) -> None:
    """A bucket index that hashes a column outside the record key is refused."""
    field = "hoodie.bucket.index.hash.field"
    refuse(job, "must be subset of record key", {INDEX: "BUCKET", BUCKETS: "1", field: "region"}, {field: None})


@rule(REFUSED, "CONSISTENT_HASHING")
def consistent_hashing_without_logs(job: Job) -> None:
    """A bucket index with consistent hashing is refused on a copy-on-write table."""
    engine = "hoodie.index.bucket.engine"
    wrong = {INDEX: "BUCKET", BUCKETS: "1", engine: "CONSISTENT_HASHING"}
    refuse(job, "does not work with COW", wrong, {engine: "SIMPLE"})


@rule(REFUSED, "bulk_insert")
def bulk_insert_cannot_drop_duplicates(job: Job) -> None:
    """A bulk insert that is told to drop known keys fails."""
    job.write(orders())
    wrong = {OPERATION: "bulk_insert", WRITE + "insert.drop.duplicates": "true"}
    refuse(job, "Dropping duplicates with bulk_insert", wrong, {OPERATION: "insert"})


@rule(REFUSED, "id,ts")
def simple_key_generator_with_several_fields(job: Job) -> None:
    """A key of two columns is refused by the simple key generator."""
    wrong = {KEY: "id,ts", KEY_GENERATOR: KEYGEN + "SimpleKeyGenerator"}
    refuse(job, "Single record-key field", wrong, {KEY_GENERATOR: KEYGEN + "ComplexKeyGenerator"})


@rule(REFUSED, "timestamp.type", cure="", also=["ingestion-stalled"])
def timestamp_key_generator_incomplete(job: Job) -> None:
    """The timestamp key generator cannot be made without the type of its input."""
    wrong = {PARTITION: "day", KEY_GENERATOR: KEYGEN + "TimestampBasedKeyGenerator"}
    cure = {TIME_BASED + "timestamp.type": "DATE_STRING", TIME_BASED + "output.dateformat": "yyyy"}
    query = orders(day="'2026-10-05'")
    with job.failing("input.dateformat"):
        job.write(query, {**wrong, **cure})
    refuse(job, "timestamp.type", wrong, {**cure, TIME_BASED + "input.dateformat": "yyyy-MM-dd"}, query)


@rule(REFUSED, "region:SIMPLE")
def custom_partition_without_type(job: Job) -> None:
    """The custom key generator refuses a partition field that has no type."""
    wrong = {KEY_GENERATOR: KEYGEN + "CustomKeyGenerator"}
    refuse(job, "Unable to find field names for partition path", wrong, {PARTITION: "region:SIMPLE"})


@rule(REFUSED, "combine.before.insert", cure=REMOVE)
def generated_keys_cannot_deduplicate(job: Job) -> None:
    """A table with no record key refuses to combine rows."""
    job.options |= {KEY: None, ORDERING: None, OPERATION: "insert"}
    job.write(orders())
    key = "hoodie.combine.before.insert"
    refuse(job, "not supported with auto generation", {key: "true"}, {key: None})


@rule(REFUSED, "begin.instanttime", cure="")
def incremental_query_without_begin(job: Job) -> None:
    """An incremental query with no instant to begin at fails."""
    job.write(orders(), {QUERY_TYPE: "incremental"})
    with job.failing("Specify the begin instant time"):
        job.read(job.used).count()
    job.log = ""
    job.sick()
    job.used[BEGIN] = "0"
    assert job.read(job.used).count() == 20
