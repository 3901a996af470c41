"""Queries that fail on their path or their options."""

from collections.abc import Mapping

from case import NEW
from job import WRITE, Job, orders
from refusal import fails

QUERY, BEGIN = "hoodie.datasource.query.type", "hoodie.datasource.read.begin.instanttime"
INCREMENTAL = {QUERY: "incremental", BEGIN: "000"}


def mend_query(job: Job, text: str, wrong: Mapping[str, str], right: Mapping[str, str], rows: int = 20) -> None:
    job.used = dict(wrong)
    with job.failing(text):
        job.read(wrong).collect()
    job.sick()
    job.cure(right)
    job.used = dict(right)
    assert len(job.read(right).collect()) == rows


def mend_path(job: Job, text: str, wrong: str) -> None:
    job.write(orders())
    with job.failing(text):
        job.engine.spark.read.format("hudi").load(wrong).collect()
    job.sick()
    assert job.read().count() == 20


@fails("read", r"\.hoodie", props=False)
def path_is_not_a_table(job: Job) -> None:
    """A query is given a folder that holds no table."""
    empty = job.path.with_name(job.name + "_old")
    empty.mkdir(exist_ok=True)
    mend_path(job, "root path" if job.old else "table not found", str(empty))


@fails("read", "glob|wildcard", on=[NEW], props=False)
def path_with_wildcards(job: Job) -> None:
    """After an upgrade, a query whose path ends in wildcards fails."""
    mend_path(job, "Glob paths are not supported", f"{job.path}/*/*")


@fails("read", r"begin\.instanttime")
def incremental_without_begin(job: Job) -> None:
    """An incremental query is not told where to begin."""
    job.write(orders())
    mend_query(job, "begin.instanttime", {QUERY: "incremental"}, INCREMENTAL)


@fails("read", "meta")
def incremental_without_meta_fields(job: Job) -> None:
    """An incremental query fails on a table that stores no meta fields."""
    job.write(orders(), {"hoodie.populate.meta.fields": "false", WRITE + "operation": "bulk_insert"})
    mend_query(job, "meta fields", INCREMENTAL, {QUERY: "snapshot"})


@fails("read", r"cdc\.enabled")
def changes_not_logged(job: Job) -> None:
    """A query for change data fails on a table that does not log it."""
    job.write(orders())
    key = QUERY.replace("type", "incremental.format")
    mend_query(job, "CDC", INCREMENTAL | {key: "cdc"}, INCREMENTAL | {key: "latest_state"})


@fails("read", "yyyy-MM-dd HH:mm:ss", props=False)
def time_travel_in_other_format(job: Job) -> None:
    """A time travel query gives its time with the day first."""
    job.write(orders())
    mend_query(job, "06/10/2026", {"as.of.instant": "06/10/2026"}, {"as.of.instant": "2026-10-06 00:00:00.000"})


@fails("read", "read_optimized")
def query_type_misspelt(job: Job) -> None:
    """A query names a type that Hudi does not have."""
    job.write(orders())
    mend_query(job, "read-optimized", {QUERY: "read-optimized"}, {QUERY: "read_optimized"})


@fails("read", "`sold_on`", on=[NEW])
def partition_path_does_not_cast(job: Job) -> None:
    """A query fails on a table whose partition folders do not have the type of their column."""
    time = "hoodie.keygen.timebased."
    job.options |= {
        WRITE + "partitionpath.field": "sold_on:TIMESTAMP",
        WRITE + "keygenerator.class": "org.apache.hudi.keygen.CustomKeyGenerator",
        time + "timestamp.type": "EPOCHMILLISECONDS",
        time + "output.dateformat": "yyyy-MM-dd",
    }
    job.write(orders(sold_on="1790000000000L"))
    with job.failing("Failed to cast value"):
        job.read().collect()
    job.sick()
    job.sql("set spark.sql.sources.validatePartitionColumns=false")
    assert {row.sold_on for row in job.read().collect()} == {1790000000000}
