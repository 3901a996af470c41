"""Jobs that lack a class."""

import os
import subprocess
from pathlib import Path

from case import OLD
from job import MOR, WRITE, Job, orders
from refusal import fails, mend_options

PARENT = "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload"
PAYLOAD = """package com.example.lake;

import org.apache.avro.generic.GenericRecord;
import org.apache.hudi.common.util.Option;

public class OrderPayload extends %s {
  public OrderPayload(GenericRecord record, Comparable order) { super(record, order); }
  public OrderPayload(Option<GenericRecord> record) { super(record); }
}
"""


def add_to_class_path(job: Job, name: str, source: str) -> None:
    """Compiles a class into the folder that the JVM's class path begins with."""
    folder, jars = job.engine.scratch, job.engine.spark.conf.get("spark.driver.extraClassPath")
    (folder / f"{name}.java").write_text(source)
    class_path = f"{jars}:{Path(os.environ['SPARK_HOME'])}/jars/*"
    subprocess.run(["javac", "-proc:none", "-cp", class_path, "-d", folder, folder / f"{name}.java"], check=True)


@fails("read", "OrderPayload", r"hoodie\.properties", on=[OLD], thread=14114, props=False)
def payload_class_not_on_reader(job: Job) -> None:
    """A job that only reads a merge-on-read table fails on its log files, while the writer runs well."""
    # A JVM cannot forget a class, so the table is written with the parent, which behaves alike, and then renamed.
    job.options |= {WRITE + "table.type": MOR, WRITE + "payload.class": PARENT}
    job.write(orders())
    job.write(orders(0, 6, ts="200L"))
    properties = job.path / ".hoodie/hoodie.properties"
    written = properties.stat().st_mtime
    properties.write_text(properties.read_text().replace(PARENT, "com.example.lake.OrderPayload"))
    os.utime(properties, (written, written))
    with job.failing("ClassNotFoundException"):
        job.read().collect()
    job.sick()
    add_to_class_path(job, "OrderPayload", PAYLOAD % PARENT)
    assert len(job.read().where("ts = 200").collect()) == 6


@fails("write", r"keygenerator\.class=org\.apache\.hudi\.keygen\.SimpleKeyGenerator")
def class_in_old_package(job: Job) -> None:
    """A job that was copied from an old example names a key generator where it no longer is."""
    key = WRITE + "keygenerator.class"
    wrong, right = "org.apache.hudi.SimpleKeyGenerator", "org.apache.hudi.keygen.SimpleKeyGenerator"
    mend_options(job, "ClassNotFoundException", {key: wrong}, {key: right})
