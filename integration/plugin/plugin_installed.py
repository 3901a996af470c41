"""Runs with only the plugin on the class path. It ends when Hudi's streaming sink gives up and exits the JVM."""

from contextlib import suppress

from lake import record
from pyspark.sql import SparkSession
from writes import FAILURES, POISON, create, merge, rows, save, stream

spark = SparkSession.builder.getOrCreate()
record("application", spark.sparkContext.applicationId)
save(rows(spark), "frames", "bulk_insert")
create(spark, "inserted")
spark.sql("insert into inserted values (1, 1)")
with suppress(*FAILURES):
    spark.sql(f"insert into inserted select id, {POISON} from range(1)")
create(spark, "merged")
merge(spark, "merged")
stream(spark, "streamed")
stream(spark, "stream_failed", POISON, {"hoodie.datasource.write.streaming.ignore.failed.batch": "false"})
