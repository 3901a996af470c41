"""Options that differ from the table's."""

from case import NEW, OLD
from job import COW, MOR, WRITE, Job, orders
from option_rule import (
    BUCKETS,
    CLUSTERING,
    DIFFERS,
    INDEX,
    KEY,
    KEY_GENERATOR,
    KEYGEN,
    METADATA,
    MODEL,
    NEW_FILES,
    ORDERING,
    PARTITION,
    PAYLOAD,
    PLAN,
    REMOVE,
    TABLE_TYPE,
    count,
    load,
    refuse,
    rows,
    rule,
    stored,
    treat,
    trial,
)

CONFLICT, BOTH = "Config conflict", [OLD, NEW]
PARTIAL, MERGE_MODE = MODEL + "OverwriteNonDefaultsWithLatestAvroPayload", "hoodie.write.record.merge.mode"


@rule(DIFFERS, "recordkey.field=amount", "`id`")
def record_key_differs(job: Job) -> None:
    """A write with another record key is refused."""
    job.write(orders())
    refuse(job, CONFLICT, {KEY: "amount"}, {KEY: "id"})


@rule(DIFFERS, "precombine.field=amount", "`ts`", releases=BOTH, issue=10587)
def ordering_field_differs(job: Job) -> None:
    """A write with another precombine field is refused."""
    job.write(orders())
    refuse(job, CONFLICT, {ORDERING: "amount"}, {ORDERING: "ts"})


@rule(DIFFERS, "partitionpath.field=ts", "`region`")
def partition_field_differs(job: Job) -> None:
    """A write with another partition field is refused."""
    job.write(orders())
    refuse(job, CONFLICT, {PARTITION: "ts"}, {PARTITION: "region"})


@rule(DIFFERS, "ComplexKeyGenerator", "SimpleKeyGenerator", releases=BOTH)
def key_generator_differs(job: Job) -> None:
    """A write with another key generator is refused."""
    job.write(orders())
    wrong, right = KEYGEN + "ComplexKeyGenerator", KEYGEN + "SimpleKeyGenerator"
    refuse(job, CONFLICT, {KEY_GENERATOR: wrong}, {KEY_GENERATOR: right})


@rule(DIFFERS, "invoices")
def table_name_differs(job: Job) -> None:
    """A write under another table's name is refused."""
    job.write(orders())
    refuse(job, CONFLICT, {"hoodie.table.name": "invoices"}, {"hoodie.table.name": job.name})


@rule(DIFFERS, "hive_style_partitioning=true", "urlencode=true", releases=BOTH)
def partition_spelling_differs(job: Job) -> None:
    """A write that would spell the partitions' folders in another way is refused."""
    job.write(orders())
    keys = WRITE + "hive_style_partitioning", WRITE + "partitionpath.urlencode"
    with job.failing("urlencode"):
        job.write(orders(), {keys[1]: "true"})
    refuse(job, "hive_style_partitioning", dict.fromkeys(keys, "true"), dict.fromkeys(keys, "false"))


@rule(DIFFERS, "cdc.enabled=true", cure=REMOVE, releases=BOTH)
def table_property_differs(job: Job) -> None:
    """A write that would turn change capture on is refused."""
    job.write(orders())
    refuse(job, CONFLICT, {"hoodie.table.cdc.enabled": "true"}, {"hoodie.table.cdc.enabled": None})


@rule(DIFFERS, MOR, COW, releases=BOTH)
def table_type_differs(job: Job) -> None:
    """A job that asks for merge-on-read goes on rewriting base files, and fails when it tries to compact them."""
    job.write(orders())
    job.write(orders(), {TABLE_TYPE: MOR, "hoodie.compact.inline": "false"})
    with job.failing("not supported on a CopyOnWrite table"):
        job.write(orders(), {TABLE_TYPE: MOR})
    job.log = ""
    assert count(job, "commit") == 3 and stored(job, "hoodie.table.type") == COW
    treat(job, {TABLE_TYPE: COW})
    job.write(orders())
    with trial(job):
        job.write(orders(), {TABLE_TYPE: MOR}, mode="overwrite")
        job.write(orders(), {"hoodie.compact.inline.max.delta.commits": "1"})
        assert count(job, "deltacommit") == 2 and not job.instants("compaction.requested")


@rule(DIFFERS, "COMMIT_TIME_ORDERING", "EVENT_TIME_ORDERING", releases=[NEW])
def merge_mode_differs(job: Job) -> None:
    """A write with another merge mode is refused."""
    job.write(orders())
    refuse(job, CONFLICT, {MERGE_MODE: "COMMIT_TIME_ORDERING"}, {MERGE_MODE: "EVENT_TIME_ORDERING"})


@rule(DIFFERS, "OverwriteNonDefaults", "OverwriteWithLatestAvroPayload", "quer", cure="", releases=[OLD], issue=2936)
def payload_differs_for_readers(job: Job, cured: bool) -> None:
    """A partial update of a merge-on-read table turns the columns that it left empty into nulls."""
    job.options |= {TABLE_TYPE: MOR}
    job.write(orders(amount="nullif(n + 1, 0)"), {PAYLOAD: PARTIAL if cured else None})
    job.write(orders(ts="200L", amount="cast(null as long)"), {PAYLOAD: PARTIAL})
    assert rows(job, "amount is null") == (0 if cured else 20)


@rule(DIFFERS, "OverwriteNonDefaults", "EVENT_TIME_ORDERING", cure="", releases=[NEW])
def payload_ignored_for_merge_mode(job: Job, cured: bool) -> None:
    """A partial update nulls the columns that it left empty, although the job names a payload that keeps them."""
    job.options |= {TABLE_TYPE: MOR}
    job.write(orders(amount="nullif(n + 1, 0)"), {PAYLOAD: PARTIAL if cured else None})
    job.write(orders(ts="200L", amount="cast(null as long)"), {PAYLOAD: PARTIAL})
    assert rows(job, "amount is null") == (0 if cured else 20)


@rule(DIFFERS, "OverwriteNonDefaults", "HoodieAvroPayload", releases=[NEW])
def custom_payload_differs(job: Job) -> None:
    """A write with another payload than the table's own is refused."""
    own = {PAYLOAD: MODEL + "HoodieAvroPayload"}
    job.write(orders(), own)
    refuse(job, CONFLICT, {PAYLOAD: PARTIAL}, own)


@rule(DIFFERS, "`ts`", "COMMIT_TIME_ORDERING", cure="", releases=[NEW])
def ordering_field_not_stored(job: Job, cured: bool) -> None:
    """Late rows replace newer ones, although the job now sets a precombine field."""
    job.options |= {TABLE_TYPE: MOR}
    job.write(orders(), {ORDERING: "ts" if cured else None})
    job.write(orders(ts="50L"))
    assert rows(job, "ts = 50") == (0 if cured else 20)


@rule(DIFFERS, "BUCKET", "random ids")
def bucket_index_on_plain_table(job: Job) -> None:
    """An upsert fails on a number that it cannot parse, after the job took up the bucket index."""
    job.write(orders())
    job.write(orders(20, 40), NEW_FILES)  # One random id in fifty starts with eight digits.
    refuse(job, "NumberFormatException", {INDEX: "BUCKET", BUCKETS: "2"}, {INDEX: "SIMPLE"})


@rule(DIFFERS, "SIMPLE", "bucket", cure="")
def other_index_on_buckets(job: Job, cured: bool) -> None:
    """A job with another index puts a file group among the buckets that the bucket index cannot read."""
    buckets = {INDEX: "BUCKET", BUCKETS: "2"}
    job.write(orders(), buckets)
    job.write(orders(), buckets if cured else {INDEX: "SIMPLE"})
    with trial(job):
        job.write(orders(20, 60), {**job.used, "hoodie.parquet.small.file.limit": "0"})
        assert all(file.name.startswith("0000000") for file in job.path.glob("*/*.parquet")) == cured


@rule(DIFFERS, "num.buckets=7", "3 buckets")
def bucket_count_raised(job: Job) -> None:
    """After the number of buckets was raised, an upsert doubles rows."""
    job.options |= {INDEX: "BUCKET", BUCKETS: "3"}
    job.write(orders(0, 400))
    job.used[BUCKETS] = "7"
    treat(job, {BUCKETS: "3"})
    job.write(orders(0, 400))
    assert rows(job) == 400
    with trial(job):
        job.write(orders(0, 400), {BUCKETS: "7"})
        assert rows(job) > 400


@rule(DIFFERS, "metadata.enable=false", "deletes")
def metadata_table_switched_off(job: Job) -> None:
    """One job's write deletes the metadata table that the others keep."""
    job.write(orders(), {METADATA: "true"})
    with trial(job):
        job.write(orders())
        assert not (job.path / ".hoodie/metadata").exists()
    job.used[METADATA] = "false"
    treat(job, {METADATA: "true"})
    job.write(orders())
    assert stored(job, "hoodie.table.metadata.partitions") == "files"


@rule(DIFFERS, "column_stats", "deletes")
def metadata_index_switched_off(job: Job) -> None:
    """One job's write deletes the column stats index that the others keep."""
    stats = "hoodie.metadata.index.column.stats.enable"
    job.options |= {METADATA: "true", "hoodie.metadata.index.column.stats.file.group.count": "1"}
    job.write(orders(), {stats: "true"})
    with trial(job):
        job.write(orders())
        assert stored(job, "hoodie.table.metadata.partitions") == "files"
    del job.used[stats]
    treat(job, {stats: "true"})
    job.write(orders())
    assert "column_stats" in stored(job, "hoodie.table.metadata.partitions")


@rule(DIFFERS, "`revised`", cure="")
def ordering_field_not_in_schema(job: Job) -> None:
    """An upsert fails on a precombine field that the rows lack."""
    job.write(orders(), {ORDERING: None})
    refuse(job, "revised", {ORDERING: "revised"}, {ORDERING: "ts"})


@rule(DIFFERS, "`price`", cure="")
def sort_column_not_in_schema(job: Job, cured: bool) -> None:
    """Clustering fails on a column to sort by that the table lacks."""
    job.options |= {**NEW_FILES, **CLUSTERING, PLAN + "sort.columns": "amount" if cured else "price"}
    load(job, 1)
    with trial(job), job.failing("price", unless=cured):
        load(job, 1, first=1)


@rule(DIFFERS, "`price`", cure="", releases=[NEW])
def indexed_column_not_in_schema(job: Job, cured: bool) -> None:
    """The column stats index holds nothing for a column that the job lists."""
    column = "amount" if cured else "price"
    job.options |= {METADATA: "true", "hoodie.metadata.index.column.stats.enable": "true"}
    job.write(orders(), {"hoodie.metadata.index.column.stats.column.list": column})
    index = job.sql(f"select ColumnStatsMetadata.columnName from hudi_metadata('{job.path}') where type = 3")
    assert (column in {row[0] for row in index.collect()}) == cured
