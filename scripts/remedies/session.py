"""A Spark session with one Hudi release, for the tests that follow the report's remedies.

It answers each line of JSON on stdin with one on stdout, {"rows": [...]} or {"error": "..."}, until stdin closes. A
request names a method of Session under "do", and its other keys are that method's arguments.
"""

import argparse
import io
import json
import os
import re
import subprocess
import sys
import zipfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

HERE = Path(__file__).parent

Row = dict[str, Any]
Options = dict[str, str]


def start(bundle: str, scratch: Path, conf: Options) -> SparkSession:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", AWS_EC2_METADATA_DISABLED="true", TZ="UTC")
    sources = [HERE / "KeepStoredValues.java", HERE.parent / "fixtures/SimFileSystem.java"]
    class_path = f"{bundle}:{os.environ['SPARK_HOME']}/jars/*"
    subprocess.run(["javac", "-proc:none", "-nowarn", "-cp", class_path, "-d", scratch, *sources], check=True)
    # This hides Hadoop's own defaults file, which Hudi would parse many times in each commit.
    (scratch / "core-default.xml").write_text(
        "<configuration><property><name>fs.file.impl</name><value>SimFileSystem</value></property></configuration>"
    )
    settings: dict[str, Any] = {
        "spark.master": "local[1]",
        "spark.driver.extraClassPath": f"{scratch}:{bundle}",
        "spark.driver.extraJavaOptions": "-XX:+UseSerialGC -Xms1g -XX:TieredStopAtLevel=1 "
        "-XX:ReservedCodeCacheSize=512m -Djol.skipDynamicAttach=true -Djol.skipHotspotSAAttach=true",
        "spark.driver.memory": "3g",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.local.dir": str(scratch),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.default.parallelism": "1",
        **conf,
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


def rows_of(frame: DataFrame) -> list[Row]:
    return [row.asDict(recursive=True) for row in frame.collect()]


class Session:
    def __init__(self, spark: SparkSession, bundle: str, scratch: Path) -> None:
        self.spark, self.bundle, self.scratch = spark, bundle, scratch
        self.names: dict[str, Any] = {}
        self.jvm: Any = spark._jvm
        self.lock: Any = None
        self.server: Any = None

    def reset(self, checksums: bool = False) -> None:
        """Makes the session as good as new."""
        self.spark.sql("reset")
        self.names = {"spark": self.spark}
        self.jvm.SimFileSystem.revive()
        self.jvm.org.apache.hadoop.fs.FileSystem.getLocal(self.hadoop_conf()).useChecksums(checksums)

    def hadoop_conf(self) -> Any:
        return self.spark.sparkContext._jsc.hadoopConfiguration()

    def sql(self, text: str) -> list[Row]:
        return rows_of(self.spark.sql(text))

    def python(self, text: str) -> list[Row]:
        """Runs lines as the pyspark shell would, and gives what they print."""
        with redirect_stdout(io.StringIO()) as printed:
            exec(text, self.names)
        return [{"printed": printed.getvalue()}]

    def option_keys(self) -> list[Row]:
        """Gives every string in this release's classes of options that looks like a key."""
        with zipfile.ZipFile(self.bundle) as jar:
            names = (n for n in jar.namelist() if re.fullmatch(r"org/apache/hudi/.*(Config|Options)\w*\$?\.class", n))
            found = {key for name in names for key in re.findall(rb"hoodie(?:\.[a-z0-9_]+)+", jar.read(name))}
        return [{"key": key.decode()} for key in found]

    def conf(self) -> list[Row]:
        return [dict(self.spark.sparkContext.getConf().getAll())]

    def read(self, path: str, options: Options | None = None) -> list[Row]:
        """Gives the table's rows without Hudi's own columns."""
        frame = self.spark.read.format("hudi").options(**options or {}).load(path)
        return rows_of(frame.drop(*(name for name in frame.columns if name.startswith("_hoodie_"))))

    def write(self, path: str, schema: str, rows: list[Row], options: Options) -> None:
        source = self.scratch / "rows.json"
        source.write_text("\n".join(json.dumps(row) for row in rows))
        (self.scratch / ".rows.json.crc").unlink(missing_ok=True)
        frame = self.spark.read.schema(schema).json(str(source))
        frame.write.format("hudi").options(**options).mode("append").save(path)

    def die_at(self, text: str) -> None:
        """From the first attempt to create a path that matches, every change to storage fails."""
        self.jvm.SimFileSystem.dieAt(text, 1)

    def revive(self) -> list[Row]:
        return [{"died": self.jvm.SimFileSystem.revive()}]

    def zookeeper(self) -> list[Row]:
        """Starts a server on loopback, unless one runs, and gives its port."""
        if not self.server:
            package, folder = self.jvm.org.apache.zookeeper.server, self.jvm.java.io.File(str(self.scratch / "zk"))
            self.server = package.ServerCnxnFactory.createFactory(
                self.jvm.java.net.InetSocketAddress("127.0.0.1", 0), 0
            )
            self.server.startup(package.ZooKeeperServer(folder, folder, 2000))
        return [{"port": self.server.getLocalPort()}]

    def hold_lock(self, options: Options) -> None:
        """Takes the ZooKeeper lock as another writer would."""
        hudi, properties = self.jvm.org.apache.hudi, self.jvm.java.util.Properties()
        for key, value in options.items():
            properties.setProperty(key, value)
        config = (
            hudi.config.HoodieWriteConfig.newBuilder().withPath(str(self.scratch)).withProperties(properties).build()
        )
        self.lock = hudi.client.transaction.lock.ZookeeperBasedLockProvider(
            hudi.common.config.LockConfiguration(config.getProps()),
            hudi.storage.hadoop.HadoopStorageConfiguration(self.hadoop_conf()),
        )
        if not self.lock.tryLock(10, self.jvm.java.util.concurrent.TimeUnit.SECONDS):
            raise TimeoutError("the lock is held")

    def release_lock(self) -> None:
        self.lock.unlock()
        self.lock.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bundle", help="Hudi's Spark bundle")
    parser.add_argument("scratch", type=Path, help="a folder for Spark's own files")
    parser.add_argument("conf", nargs="*", metavar="KEY=VALUE", help="more of Spark's configuration")
    args = parser.parse_args()
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # The JVM prints there too.
    spark = start(args.bundle, args.scratch, dict(pair.split("=", 1) for pair in args.conf))
    session = Session(spark, args.bundle, args.scratch)
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply: dict[str, Any] = {"rows": getattr(session, request.pop("do"))(**request)}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(reply, default=str), file=answers, flush=True)
    spark.stop()


if __name__ == "__main__":
    main()
