"""Writes that Hudi refuses for their options."""

from case import OLD
from job import WRITE, Job, orders
from refusal import fails, mend_options


@fails("write", r"precombine\.field=ts", "`revised_at`", thread=10587)
def ordering_field_conflict(job: Job) -> None:
    """An upsert into an existing table is refused with a config conflict."""
    rows, key = orders(revised_at="5L"), WRITE + "precombine.field"
    job.write(rows)
    mend_options(job, "Config conflict", {key: "revised_at"}, {key: "ts"}, rows)


@fails("write", r"recordkey\.field=id", r"partitionpath\.field=region")
def key_and_partition_conflict(job: Job) -> None:
    """A job that was copied from another table's keeps that one's key and partition."""
    job.write(orders())
    key, partition = WRITE + "recordkey.field", WRITE + "partitionpath.field"
    mend_options(job, "Config conflict", {key: "amount", partition: "ts"}, {key: "id", partition: "region"})


@fails("write", r"keygenerator\.class=org\.apache\.hudi\.keygen\.SimpleKeyGenerator")
def key_generator_conflict(job: Job) -> None:
    """A second job names another key generator than the one that made the table."""
    key, package = WRITE + "keygenerator.class", "org.apache.hudi.keygen."
    job.options[key] = package + "SimpleKeyGenerator"
    job.write(orders())
    mend_options(
        job, "Config conflict", {key: package + "GlobalDeleteKeyGenerator"}, {key: package + "SimpleKeyGenerator"}
    )


@fails("write", "`sales`", r"hoodie\.table\.name=orders_")
def table_name_conflict(job: Job) -> None:
    """A job appends to a table under another name than it has."""
    job.write(orders())
    mend_options(job, "sales", {"hoodie.table.name": "sales"}, {"hoodie.table.name": job.name})


@fails("write", r"hoodie\.table\.name")
def table_name_absent(job: Job) -> None:
    """A first write gives no name for the table."""
    mend_options(job, "must be set", {"hoodie.table.name": None}, {"hoodie.table.name": job.name})


@fails("write", "append")
def save_mode_left_out(job: Job) -> None:
    """The second run of a job that sets no save mode is refused."""
    job.write(orders())
    with job.failing("already exists"):
        job.write(orders(10, 30), mode="errorifexists")
    job.sick()
    job.write(orders(10, 30))


@fails("write", r"write\.operation", "bulk_insert")
def operation_misspelt(job: Job) -> None:
    """A write names an operation that Hudi does not have."""
    mend_options(
        job, "Invalid value of Type", {WRITE + "operation": "bulkinsert"}, {WRITE + "operation": "bulk_insert"}
    )


@fails("write", r"hoodie\.index\.type", "BLOOM")
def index_type_misspelt(job: Job) -> None:
    """A write names an index that Hudi does not have."""
    mend_options(job, "BLOOOM", {"hoodie.index.type": "BLOOOM"}, {"hoodie.index.type": "BLOOM"})


@fails("write", r"table\.type", "MERGE_ON_READ")
def table_type_misspelt(job: Job) -> None:
    """A write gives the table's type as SQL spells it."""
    mend_options(job, "No enum constant", {WRITE + "table.type": "mor"}, {WRITE + "table.type": "MERGE_ON_READ"})


@fails("write", r"max\.file\.size=134217728")
def size_with_unit(job: Job) -> None:
    """A write gives a size with a unit, as Spark would take it."""
    key = "hoodie.parquet.max.file.size"
    mend_options(job, "NumberFormatException", {key: "128MB"}, {key: "134217728"})


@fails("write", "operation=insert")
def bulk_insert_drops_duplicates(job: Job) -> None:
    """A bulk insert is asked to drop the rows whose keys the table has."""
    wrong = {WRITE + "operation": "bulk_insert", WRITE + "insert.drop.duplicates": "true"}
    mend_options(job, "Dropping duplicates with bulk_insert", wrong, {WRITE + "operation": "insert"})


@fails("write", "KryoSerializer", on=[OLD])
def serializer_not_kryo(job: Job) -> None:
    """A session that was started with Spark's own serializer cannot write."""
    conf = job.engine.spark.sparkContext._jsc.sc().conf()
    kryo = conf.get("spark.serializer")
    conf.remove("spark.serializer")
    try:
        with job.failing("KryoSerializer"):
            job.write(orders())
    finally:
        conf.set("spark.serializer", kryo)
    job.sick()
    job.write(orders())
