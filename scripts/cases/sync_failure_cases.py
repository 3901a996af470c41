"""Syncs to a Hive metastore that fail. The metastore runs inside the JVM."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from job import WRITE, Job, Options, orders
from refusal import fails, mend_options

SYNC = "hoodie.datasource.hive_sync."
EXTRACTOR, HIVE = SYNC + "partition_extractor_class", "org.apache.hudi.hive."


def mend_sync(job: Job, text: str, wrong: Options, right: Options, rows: str = orders()) -> None:
    for key, value in {
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "datanucleus.schema.autoCreateAll": "true",
        "hive.metastore.schema.verification": "false",
        "hive.metastore.connect.retries": "1",
        "hive.metastore.warehouse.dir": str(job.engine.scratch / "warehouse"),
        "derby.stream.error.file": str(job.engine.scratch / "derby.log"),
    }.items():
        job.engine.jvm.System.setProperty(key, value)
    job.options |= {
        SYNC + "enable": "true",
        SYNC + "mode": "hms",
        SYNC + "metastore.uris": "",
        SYNC + "table": job.name,
    }
    mend_options(job, text, wrong, right, rows)
    assert job.read().count() == 20


@contextmanager
def closed_port() -> Iterator[int]:
    """Holds a port on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@fails("sync", "SlashEncodedDay", "rows are in the table", thread=6875)
def extractor_splits_a_date(job: Job) -> None:
    """The job fails in its Hive sync, and the catalog's table has no partitions."""
    wrong = {WRITE + "partitionpath.field": "sold_on", EXTRACTOR: HIVE + "MultiPartKeysValueExtractor"}
    right = {EXTRACTOR: HIVE + "SlashEncodedDayPartitionValueExtractor"}
    mend_sync(job, "Invalid partition key & values", wrong, right, orders(sold_on="concat('2026/10/0', 3 + n % 2)"))


@fails("sync", "MultiPartKeysValueExtractor")
def extractor_wants_a_date(job: Job) -> None:
    """The sync fails on a partition that is not a date."""
    wrong = {EXTRACTOR: HIVE + "SlashEncodedDayPartitionValueExtractor"}
    mend_sync(job, "is not in the form yyyy/mm/dd", wrong, {EXTRACTOR: HIVE + "MultiPartKeysValueExtractor"})


@fails("sync", r"metastore\.uris")
def metastore_unreachable(job: Job) -> None:
    """The sync cannot connect to the metastore."""
    key = SYNC + "metastore.uris"
    with closed_port() as port:
        mend_sync(job, "Could not connect to meta store", {key: f"thrift://127.0.0.1:{port}"}, {key: ""})


@fails("sync", "mode=hms")
def sync_without_hive_server(job: Job) -> None:
    """The sync goes by JDBC, and there is no HiveServer2."""
    with closed_port() as port:
        wrong = {SYNC + "mode": "jdbc", SYNC + "jdbcurl": f"jdbc:hive2://127.0.0.1:{port}"}
        mend_sync(job, "Failed to create HiveMetaStoreClient", wrong, {SYNC + "mode": "hms"})


@fails("sync", "`sales`", "auto_create_database=true")
def database_absent(job: Job) -> None:
    """The sync fails for a database that nobody has made."""
    create = SYNC + "auto_create_database"
    mend_sync(job, "database does not exist", {SYNC + "database": "sales", create: "false"}, {create: "true"})


@fails("sync", "daily-orders", "daily_orders")
def catalog_name_illegal(job: Job) -> None:
    """The sync fails for a table with a hyphen in its name."""
    mend_sync(job, "not a valid object name", {SYNC + "table": "daily-orders"}, {SYNC + "table": "daily_orders"})
