"""Failures of indexes."""

from case import ISSUES, NEW, OLD
from job import WRITE, Job, orders
from mishaps import CURE, failed_write, north, versions

INDEX = "hoodie.index.type"
BUCKETS = {INDEX: "BUCKET", "hoodie.bucket.index.num.buckets": "1"}
BULK = {WRITE + "operation": "bulk_insert"}


@failed_write(["north", "{second}"], releases=[OLD], thread=ISSUES + "7216", also=["duplicate-bucket-id"])
def two_groups_in_bucket(job: Job) -> None:
    """Every upsert to one partition of a table with a bucket index fails."""
    job.options |= BUCKETS
    job.write(orders(), BULK)
    job.write(orders(20, 30) + " where n % 2 = 0", BULK)
    with job.failing("same bucket id"):
        job.write(north(200))
    job.note(second=job.instants()[1])
    job.sick()
    job.write(orders(0, 0), {WRITE + "operation": "delete_partition", WRITE + "partitions.to.delete": "north"})
    job.write(orders(0, 30) + " where n % 2 = 0", BULK)
    job.write(north(200))


@failed_write(["bucket"], proves=CURE)
def bucket_index_on_plain_files(job: Job) -> None:
    """Since the index was changed to BUCKET, every write fails to parse a number."""
    job.write(orders())
    with job.failing("NumberFormatException"):
        job.write(orders(ts="200L"), BUCKETS)
    job.sick()
    job.cure({INDEX: "SIMPLE"})
    job.write(orders(ts="200L"))
    assert versions(job) == {200}


@failed_write(["region", "`id`"], releases=[NEW], proves=CURE)
def bucket_hash_field(job: Job) -> None:
    """The first write to a table with a bucket index is refused."""
    job.options |= BUCKETS | {"hoodie.bucket.index.hash.field": "region"}
    with job.failing("subset of record key"):
        job.write(orders())
    job.sick()
    job.cure({"hoodie.bucket.index.hash.field": "id"})
    job.write(orders())


@failed_write(["copy-on-write"], releases=[NEW], proves=CURE)
def consistent_hashing_on_copy_on_write(job: Job) -> None:
    """The first write to a table with consistent hashing is refused."""
    job.options |= BUCKETS | {"hoodie.index.bucket.engine": "CONSISTENT_HASHING"}
    with job.failing("Consistent hashing bucket index does not work"):
        job.write(orders())
    job.sick()
    job.cure({"hoodie.index.bucket.engine": "SIMPLE"})
    job.write(orders())


@failed_write(["bulk"], releases=[NEW], proves=CURE)
def bulk_insert_into_bucket(job: Job) -> None:
    """The second bulk insert into a table with a bucket index is refused."""
    job.options |= BUCKETS | BULK | {WRITE + "row.writer.enable": "false"}
    job.write(orders())
    with job.failing("Multiple bulk inserts"):
        job.write(orders(20, 30))
    job.sick()
    job.cure({WRITE + "operation": "upsert"})
    job.write(orders(20, 30))
    assert job.read().count() == 30
