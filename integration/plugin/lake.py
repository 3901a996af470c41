"""What the plugin's test jobs share. Each runs in a scratch folder, with its output going to job.log there."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Java = Any
"""An object inside the JVM, reached through py4j."""

SETTING = "hoodie.write.diagnostic.reporter."
LAKE = Path("lake").resolve()
SCHEMA = json.dumps(
    {"type": "record", "name": "r", "fields": [{"name": "id", "type": "long"}, {"name": "ts", "type": "long"}]}
)


def options(table: str) -> dict[str, str]:
    """Returns the options of a table that is as quick to write as can be."""
    return {
        "hoodie.table.name": table,
        "hoodie.datasource.write.recordkey.field": "id",
        "hoodie.datasource.write.precombine.field": "ts",
        "hoodie.metadata.enable": "false",
        "hoodie.embed.timeline.server": "false",
        "hoodie.write.markers.type": "DIRECT",
        "hoodie.index.bloom.num_entries": "100",
        "hoodie.cleaner.commits.retained": "17",
        "hoodie.acme.passphrase": "CANARY-secret",
    }


def wait_for(what: str, done: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)


def wait_for_log(text: str) -> None:
    wait_for("a line of the log", lambda: text in Path("job.log").read_text(errors="replace"))


def record(name: str, value: object) -> None:
    """Leaves a result for the test to check, in one write so that no line of the JVM's gets into it."""
    print(f"RESULT {name}={value}\n", end="", flush=True)


class Client:
    """A write client that is built by hand, as Hudi Streamer builds its own. `build` makes it from a config."""

    def __init__(
        self, jvm: Java, table: str, extra: dict[str, str], engine: str, build: Callable[[Java], Java]
    ) -> None:
        self.jvm, self.hudi = jvm, jvm.org.apache.hudi
        meta, path = self.hudi.common.table.HoodieTableMetaClient, str(LAKE / table)
        old = "withPropertyBuilder" in dir(meta)
        builder = meta.withPropertyBuilder() if old else meta.newTableBuilder()
        builder.setTableType("COPY_ON_WRITE").setTableName(table).setRecordKeyFields("id")
        builder.initTable(storage_conf(jvm), path)

        properties = jvm.java.util.Properties()
        for key, value in {**options(table), "hoodie.auto.commit": "false", **extra}.items():
            properties.setProperty(key, value)
        config = self.hudi.config.HoodieWriteConfig.newBuilder().withPath(path).withSchema(SCHEMA)
        config.withProperties(properties).withEngineType(self.hudi.common.engine.EngineType.valueOf(engine))
        self.client: Java = build(config.build())

    def records(self, key: int) -> Java:
        avro, model = self.jvm.org.apache.avro, self.hudi.common.model
        schema = avro.Schema.Parser().parse(SCHEMA)
        decoder = avro.io.DecoderFactory.get().jsonDecoder(schema, json.dumps({"id": key, "ts": 1}))
        payload = model.DefaultHoodieRecordPayload(avro.generic.GenericDatumReader(schema).read(None, decoder), 1)
        records = self.jvm.java.util.ArrayList()
        records.add(model.HoodieAvroRecord(model.HoodieKey(str(key), ""), payload))
        return records

    def insert(self, records: Java) -> None:
        instant = self.client.startCommit()
        if not self.client.commit(instant, self.client.insert(records, instant)):
            raise RuntimeError("Hudi did not commit")


def storage_conf(jvm: Java) -> Java:
    return jvm.org.apache.hudi.storage.hadoop.HadoopStorageConfiguration(jvm.org.apache.hadoop.conf.Configuration())
