"""The ways in which a Spark job writes a Hudi table."""

from pathlib import Path

from lake import LAKE, options
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.streaming.query import StreamingQuery

ROWS = 3
FAILURES = (Py4JJavaError, PySparkException)
POISON = "if(id >= 0, raise_error('bad row CANARY-cell'), 1L) as ts"


def rows(spark: SparkSession, batch: int = 0, ts: str = "1L as ts") -> DataFrame:
    return spark.range(batch * ROWS, (batch + 1) * ROWS, numPartitions=1).selectExpr("id", ts)


def save(
    frame: DataFrame,
    table: str,
    operation: str,
    extra: dict[str, str] | None = None,
    root: str = "",
    mode: str = "append",
) -> None:
    chosen = {**options(table), "hoodie.datasource.write.operation": operation, **(extra or {})}
    frame.write.format("hudi").options(**chosen).mode(mode).save(f"{root or LAKE}/{table}")


def count(spark: SparkSession, table: str) -> int:
    return spark.read.format("hudi").load(str(LAKE / table)).count()


def create(spark: SparkSession, table: str) -> None:
    given = {key: value for key, value in options(table).items() if not key.startswith("hoodie.datasource.")}
    properties = ", ".join(f"'{k}'='{v}'" for k, v in {**given, "primaryKey": "id", "preCombineField": "ts"}.items())
    spark.sql(
        f"create table {table} (id long, ts long) using hudi location '{LAKE / table}' tblproperties ({properties})"
    )


def merge(spark: SparkSession, table: str) -> None:
    spark.sql(f"merge into {table} t using (select 7L id, 2L ts) s on t.id = s.id when not matched then insert *")


def stream(spark: SparkSession, table: str, ts: str = "1L as ts", extra: dict[str, str] | None = None) -> None:
    """Writes one micro-batch."""
    start_stream(spark, table, ts, extra).awaitTermination()


def start_stream(spark: SparkSession, table: str, ts: str, extra: dict[str, str] | None) -> StreamingQuery:
    source = Path(f"{table}-source").resolve()
    source.mkdir()
    (source / "rows.csv").write_text("1\n2\n")
    chosen = {
        **options(table),
        "hoodie.datasource.write.operation": "insert",
        "hoodie.datasource.write.streaming.retry.count": "1",
        "hoodie.datasource.write.streaming.retry.interval.ms": "1",
        "checkpointLocation": f"{source}-checkpoint",
        **(extra or {}),
    }
    writer = spark.readStream.schema("id long").csv(str(source)).selectExpr("id", ts).writeStream
    return writer.format("hudi").options(**chosen).trigger(availableNow=True).start(str(LAKE / table))
