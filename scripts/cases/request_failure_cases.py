"""Statements, procedures and writes that ask for something which the table or Hudi does not have."""

from case import NEW, OLD
from job import MOR, WRITE, Job, orders
from refusal import fails, in_catalog, mend_options, mend_rows, mend_statement


def call(job: Job, procedure: str, arguments: str) -> str:
    return f"call {procedure}(table => '{job.name}', {arguments})"


@fails("statement", "no savepoint")
def restore_with_no_savepoint_at_all(job: Job) -> None:
    """A restore is refused, with a message about a delete, on a table that has no savepoint."""
    in_catalog(job)
    commit = job.instants()[0]
    restore = call(job, "rollback_to_savepoint", f"instant_time => '{commit}'")
    save = call(job, "create_savepoint", f"commit_time => '{commit}'")
    mend_statement(job, "no completed savepoint", restore, save, restore)


@fails("statement", "`amont`", "`amount`")
def clustering_call_with_unknown_column(job: Job) -> None:
    """`run_clustering` is refused for a column to order by that the table does not have."""
    in_catalog(job)
    wrong, right = (call(job, "run_clustering", f"order => '{name}'") for name in ("amont", "amount"))
    mend_statement(job, "Order column not exist", wrong, right)


@fails("statement", "`amount`", "`region`")
def partition_clause_with_plain_column(job: Job) -> None:
    """A statement is refused for naming, in its PARTITION clause, a column by which the table is not partitioned."""
    in_catalog(job)
    drop = f"alter table {job.name} drop if exists partition (%s)"
    fill = f"insert into {job.name} values ('zqv99', 100, 7, 'east')"
    mend_statement(job, "not a valid partition column", drop % "amount = 7", fill, drop % "region = 'east'")


@fails("statement", "`amount`", on=[OLD])
def add_column_that_exists(job: Job) -> None:
    """ALTER TABLE is refused for adding a column that the table has."""
    in_catalog(job)
    add = f"alter table {job.name} add columns (%s)"
    mend_statement(job, "already exists", add % "amount bigint, note string", add % "note string")


@fails("statement", "TIMESTAMP AS OF", on=[OLD])
def version_as_of(job: Job) -> None:
    """A query that was written for another table format travels in time by a version."""
    in_catalog(job)
    query = f"select * from {job.name} "
    mend_statement(
        job, "Version expression", query + "version as of 1", query + f"timestamp as of '{job.instants()[0]}'"
    )


@fails("statement", "latest_state", on=[OLD])
def table_changes_in_unknown_format(job: Job) -> None:
    """`hudi_table_changes` is refused for its second argument."""
    in_catalog(job)
    query = f"select * from hudi_table_changes('{job.name}', '%s', 'earliest')"
    mend_statement(job, "doesn't support", query % "latest", query % "latest_state")


@fails("statement", "copy-on-write", "run_clustering", on=[OLD])
def compaction_statement_on_copy_on_write(job: Job) -> None:
    """RUN COMPACTION fails an assertion."""
    in_catalog(job)
    mend_statement(
        job, "Must compaction", f"run compaction on {job.name}", call(job, "run_clustering", "order => 'id'")
    )


@fails("statement", "interval", on=[OLD])
def interval_column(job: Job) -> None:
    """A write of the difference between two times is refused."""
    mend_rows(job, "interval data type", orders(took="interval 1 day"), orders(took="cast(interval 1 day as string)"))


@fails("write", "BrotliCodec", r"compression\.codec=gzip")
def codec_not_installed(job: Job) -> None:
    """A write with a codec that Parquet names, and Spark does not bring, fails on a missing class of Hadoop."""
    key = "hoodie.parquet.compression.codec"
    mend_options(job, "BrotliCodec", {key: "brotli"}, {key: "gzip"})


@fails("write", "`Op`", "AWSDmsAvroPayload", on=[OLD])
def payload_without_its_column(job: Job) -> None:
    """The full load of a DMS task has no Op column, and its write fails."""
    job.options[WRITE + "payload.class"] = "org.apache.hudi.common.model.AWSDmsAvroPayload"
    mend_rows(job, "Not a valid schema field", orders(), orders(Op="'I'"))


@fails("write", "colon", "`region`")
def colon_in_partition_value(job: Job) -> None:
    """A write fails on a malformed URI."""
    job.write(orders())
    mend_rows(job, "URISyntaxException", orders(20, 24, region="'east:1'"), orders(20, 24, region="'east-1'"))


@fails("read", "payload_combine", on=[OLD])
def merge_type_misspelt(job: Job) -> None:
    """A query of a merge-on-read table fails in its tasks."""
    key = "hoodie.datasource.merge.type"
    job.options[WRITE + "table.type"] = MOR
    job.write(orders())
    job.write(orders(0, 4, ts="200L"))
    with job.failing("Not supported merge type"):
        job.read({key: "combine"}).collect()
    job.sick()
    job.cure({key: "payload_combine"})
    assert len(job.read({key: "payload_combine"}).collect()) == 20


@fails("statement", "record index", on=[NEW])
def secondary_index_without_record_index(job: Job) -> None:
    """CREATE INDEX is refused on a table that has no record index."""
    in_catalog(job)
    job.sql("set hoodie.metadata.enable=true")
    job.sql("set hoodie.metadata.record.index.min.filegroup.count=1")
    job.sql(f"insert into {job.name} select id, ts, amount, region from ({orders(20, 22)})")
    index = f"create index by_amount on {job.name} (amount)"
    lock = "set hoodie.write.lock.provider=org.apache.hudi.client.transaction.lock.InProcessLockProvider"
    mend_statement(job, "Record index is required", index, lock, f"create index record_index on {job.name} (id)", index)
