"""Records what a real Hive metastore publishes while Spark and Hudi change tables, for the listener's tests.

usage: "$(scripts/tools.sh python hudi hcatalog activemq)/python/bin/python" scripts/metastore/record.py

The metastore is Hive 2.3.9, embedded in Spark and set up as docs/triggers.md says. The broker is ActiveMQ.
"""

import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from pyspark.sql import SparkSession

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(subprocess.check_output([ROOT / "scripts/tools.sh", "--where"], text=True).strip())
CLIENT_JARS = ["activemq-client", "geronimo-jms_1.1_spec", "geronimo-j2ee-management-1.1-spec", "hawtbuf"]
HIVE_SITE = """<configuration>
  <property><name>hive.metastore.event.listeners</name>
    <value>org.apache.hive.hcatalog.listener.NotificationListener</value></property>
  <property><name>datanucleus.schema.autoCreateAll</name><value>true</value></property>
  <property><name>hive.metastore.schema.verification</name><value>false</value></property>
</configuration>
"""
JNDI = """java.naming.factory.initial=org.apache.activemq.jndi.ActiveMQInitialContextFactory
java.naming.provider.url=tcp://127.0.0.1:{port}
userName=hive
password=hive
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


class Subscriber:
    def __init__(self, port: int) -> None:
        for _ in range(1200):
            try:
                self.socket = socket.create_connection(("127.0.0.1", port), timeout=120)
                break
            except ConnectionRefusedError:
                time.sleep(0.1)
        self.unread = b""
        self.socket.sendall(b"CONNECT\naccept-version:1.2\nhost:localhost\nlogin:hive\npasscode:hive\n\n\0")
        self.socket.sendall(b"SUBSCRIBE\nid:1\ndestination:/topic/hcat.>\n\n\0")
        list(self.drain())

    def drain(self) -> Iterator[dict[str, object]]:
        """Yields the messages that come before a mark of its own."""
        self.socket.sendall(b"SEND\ndestination:/topic/hcat.mark\n\n\0")
        while True:
            while b"\0" not in self.unread:
                if not (more := self.socket.recv(1 << 16)):
                    raise ConnectionError("the broker hung up")
                self.unread += more
            frame, self.unread = self.unread.split(b"\0", 1)
            head, body = frame.decode().lstrip().split("\n\n", 1)
            header = dict(line.split(":", 1) for line in head.splitlines()[1:])
            if header.get("destination") == "/topic/hcat.mark":
                return
            if head.startswith("MESSAGE"):
                kept = {k: v for k, v in sorted(header.items()) if k.startswith(("HCAT", "destination", "persistent"))}
                yield {"header": kept, "body": body}


def start_spark(folder: Path, openwire: int) -> SparkSession:
    (folder / "hive-site.xml").write_text(HIVE_SITE)
    (folder / "jndi.properties").write_text(JNDI.format(port=openwire))
    jars = [folder, TOOLS / "hudi/hudi-spark3.5-bundle_2.12-0.15.0.jar", *(TOOLS / "hcatalog").glob("*.jar")]
    jars += [TOOLS / f"activemq/lib/{name}.jar" for name in CLIENT_JARS]
    builder = SparkSession.builder.master("local[1]").enableHiveSupport()
    for key, value in {
        "spark.driver.extraClassPath": ":".join(map(str, jars)),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.driver.host": "127.0.0.1",
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.sql.shuffle.partitions": "1",
        "spark.ui.enabled": "false",
    }.items():
        builder = builder.config(key, value)
    spark: SparkSession = builder.getOrCreate()
    return spark


def steps(spark: SparkSession, folder: Path) -> dict[str, Callable[[], object]]:
    def write(table: str, kind: str, *hours: str) -> None:
        rows = ", ".join(f"('{hour}', 1, '2026-01-01', '{hour}')" for hour in hours)
        spark.sql(f"select * from values {rows} as t(id, amount, dt, hr)").write.format("hudi").options(
            **{
                "hoodie.table.name": table,
                "hoodie.datasource.write.table.type": kind,
                "hoodie.datasource.write.recordkey.field": "id",
                "hoodie.datasource.write.precombine.field": "amount",
                "hoodie.datasource.write.partitionpath.field": "dt,hr",
                "hoodie.datasource.meta.sync.enable": "true",
                "hoodie.datasource.hive_sync.mode": "hms",
                "hoodie.datasource.hive_sync.metastore.uris": "",
                "hoodie.datasource.hive_sync.database": "sales",
                "hoodie.datasource.hive_sync.table": table,
                "hoodie.embed.timeline.server": "false",
                "hoodie.metadata.enable": "false",
            }
        ).mode("append").save(str(folder / table))

    def sql(statement: str) -> Callable[[], object]:
        return lambda: spark.sql(statement)

    partition = "partition (region='eu', year=2026, month=1, day=2)"
    return {
        "create a database": sql("create database Sales"),
        "Hudi writes hour 00 of orders": lambda: write("orders", "COPY_ON_WRITE", "00"),
        "Hudi writes hour 00 of orders again": lambda: write("orders", "COPY_ON_WRITE", "00"),
        "Hudi writes hours 01 to 03 of orders": lambda: write("orders", "COPY_ON_WRITE", "01", "02", "03"),
        "Hudi writes hours 00 and 01 of merge-on-read trips": lambda: write("trips", "MERGE_ON_READ", "00", "01"),
        "create Clicks": sql(
            "create table Sales.Clicks (n int) partitioned by (region string, year int, month int, day int)"
        ),
        "add a partition": sql(f"alter table sales.clicks add {partition}"),
        "alter the partition": sql(f"alter table sales.clicks {partition} set serdeproperties ('a'='b')"),
        "drop the partition": sql(f"alter table sales.clicks drop {partition}"),
        "drop clicks": sql("drop table sales.clicks"),
    }


def main() -> None:
    stomp, openwire = free_port(), free_port()
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", AWS_EC2_METADATA_DISABLED="true")
    with tempfile.TemporaryDirectory() as name:
        os.chdir(name)
        command = ["java", "-XX:TieredStopAtLevel=1", f"-Dactivemq.home={TOOLS}/activemq", f"-Dactivemq.base={name}"]
        command += [f"-Dconnector=stomp://127.0.0.1:{stomp}", f"-Dother=tcp://127.0.0.1:{openwire}"]
        command += ["-jar", f"{TOOLS}/activemq/bin/activemq.jar", "start"]
        with subprocess.Popen([*command, f"xbean:file:{ROOT}/integration/testdata/activemq.xml"]) as broker:
            try:
                subscriber, spark, lines = Subscriber(stomp), start_spark(Path(name), openwire), []
                for step, do in steps(spark, Path(name)).items():
                    do()
                    lines += [json.dumps({"step": step, **message}) + "\n" for message in subscriber.drain()]
                spark.stop()
            finally:
                broker.kill()
    (ROOT / "internal/service/metastore/testdata/hive-2.3.9.jsonl").write_text("".join(lines))


main()
