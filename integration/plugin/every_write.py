"""Writes tables in every way that the plugin covers, and dies of a first write that fails."""

import sys
from contextlib import suppress
from pathlib import Path

from lake import LAKE, SETTING, Client, Java, record, wait_for, wait_for_log
from pyspark.sql import SparkSession
from writes import FAILURES, POISON, count, create, merge, rows, save, start_stream, stream


def data_frames(spark: SparkSession, callback_url: str) -> None:
    """The second commit falls within min.interval, so its report comes at shutdown."""
    extra = {
        "hoodie.metadata.enable": "true",
        "hoodie.metadata.index.column.stats.enable": "false",
        "hoodie.write.commit.callback.on": "true",
        "hoodie.write.commit.callback.http.url": callback_url,
    }
    save(rows(spark), "frames", "bulk_insert", extra)
    wait_for("the first report", lambda: list(LAKE.glob("frames/.hoodie/report/*.json")))
    save(rows(spark), "frames", "upsert", extra)
    with suppress(*FAILURES):
        rows(spark, ts=POISON).rdd._jrdd.count()  # No write, though it follows one on its thread.


def overwrite(spark: SparkSession) -> None:
    """The second write deletes the table's folder, perhaps while the first report is being made."""
    for batch in range(2):
        save(rows(spark, batch), "replaced", "bulk_insert", {SETTING + "min.interval": "0"}, mode="overwrite")
    record("replaced", count(spark, "replaced"))


def script(name: str, body: str) -> str:
    path = Path(name).resolve()
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def broken_plugin(spark: SparkSession) -> None:
    """These are bulk inserts, which Hudi 0.15.0 rolls back if a callback throws."""

    def write(batch: int, **settings: str) -> None:
        extra = {SETTING + name: value for name, value in {"min.interval": "0", **settings}.items()}
        save(rows(spark, batch), "sturdy", "bulk_insert", extra)

    write(0, binary="/nonexistent/hudi-doctor")
    wait_for_log('Cannot run program "/nonexistent/hudi-doctor"')
    write(1, binary=script("crash", "until [ -e written ]; do sleep 0.05; done; kill -SEGV $$"), timeout="1h")
    Path("written").touch()  # So the write did not wait for the binary.
    wait_for_log("the binary exited with 139")
    write(2, binary=script("hang", "sleep 3600"), timeout="1s")
    wait_for_log("did not finish in time")
    (LAKE / "sturdy/.hoodie/report").touch()  # Permissions would not stop root.
    write(3)
    record("sturdy", count(spark, "sturdy"))


def rdd_clients(spark: SparkSession) -> None:
    """Two clients take turns on one thread, and the older one fails."""
    jvm: Java = spark.sparkContext._jvm
    context, hudi = spark.sparkContext._jsc, jvm.org.apache.hudi

    def build(config: Java) -> Java:
        return hudi.client.SparkRDDWriteClient(hudi.client.common.HoodieSparkEngineContext(context), config)

    bad, good = Client(jvm, "rdd_failed", {}, "SPARK", build), Client(jvm, "rdd", {}, "SPARK", build)
    good.insert(context.parallelize(good.records(1), 1))
    no_records = jvm.java.util.ArrayList()
    no_records.add("text")
    with suppress(*FAILURES):
        bad.insert(context.parallelize(no_records, 1))
    with suppress(*FAILURES):
        rows(spark, ts=POISON).collect()  # This is no write either.
    good.client.close()
    bad.client.close()


def other_failures(spark: SparkSession) -> None:
    """A sync after its commit, a read, a statement, and a batch that the sink tries again for ever."""
    quiet = {SETTING + "trigger": "failure"}
    sync = {"hoodie.datasource.meta.sync.enable": "true", "hoodie.meta.sync.client.tool.class": "com.example.NoTool"}
    with suppress(*FAILURES):
        save(rows(spark), "unsynced", "bulk_insert", {**quiet, **sync})

    save(rows(spark), "unreadable", "bulk_insert", quiet)
    unreadable = spark.read.format("hudi").load(str(LAKE / "unreadable"))
    with suppress(*FAILURES):
        unreadable.selectExpr(POISON).collect()  # The job's own failure is not the table's.
    for file in (LAKE / "unreadable").glob("*.parquet"):
        file.write_bytes(bytes(file.stat().st_size))
        file.with_name(f".{file.name}.crc").unlink(missing_ok=True)
    with suppress(*FAILURES):
        unreadable.collect()

    create(spark, "called")
    with suppress(*FAILURES):
        spark.sql("call rollback_to_savepoint(table => 'called')")

    create(spark, "stuck")
    forever = {"hoodie.datasource.write.streaming.retry.count": "1000", "hoodie.datasource.write.recordkey.field": "ts"}
    query = start_stream(spark, "stuck", "1L as ts", forever)
    wait_for_log("stuck after a failed write")
    wait_for("ten tries", lambda: Path("job.log").read_text(errors="replace").count("Config conflict(") >= 10)
    query.stop()


def main(callback_url: str, s3_folder: str) -> None:
    spark = SparkSession.builder.getOrCreate()
    record("application", spark.sparkContext.applicationId)
    data_frames(spark, callback_url)
    broken_plugin(spark)
    overwrite(spark)
    save(rows(spark), "disabled", "bulk_insert", {SETTING + "enable": "false"})
    save(rows(spark), "remote", "bulk_insert", root=s3_folder)

    create(spark, "by_sql")
    with suppress(*FAILURES):
        spark.sql(f"insert into by_sql select id, {POISON} from range(1)")
    wait_for("the failure's report", lambda: list(LAKE.glob("by_sql/.hoodie/report/*.failed.json")))
    merge(spark, "by_sql")
    record("catalog_names_plugin", "hudidoctor" in str(spark.sql("show tblproperties by_sql").collect()))

    stream(spark, "streamed")
    stream(spark, "stream_failed", POISON, {"hoodie.datasource.write.streaming.ignore.failed.batch": "true"})
    other_failures(spark)
    rdd_clients(spark)
    with suppress(*FAILURES):
        save(rows(spark), "unborn", "bulk_insert", {"hoodie.datasource.write.table.type": "NO_SUCH_TYPE"})
    save(rows(spark, ts=POISON), "first_failed", "upsert")


if __name__ == "__main__":
    main(*sys.argv[1:])
