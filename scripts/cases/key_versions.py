"""Has real Hudi write tables whose keys have many versions, and saves in testdata/versions the rows that Spark reads.

`explain --key` is held to them. Run it with `make versions`. It needs what record.py needs.
"""

import io
import json
import subprocess
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import pyarrow

from case import NEW, OLD
from engine import Engine
from job import COW, MOR, WRITE, Job, without_owner

ROOT = Path(__file__).resolve().parents[2]
KEYS = 6**3
EVENT_TIME = {WRITE + "payload.class": "org.apache.hudi.common.model.DefaultHoodieRecordPayload"}
LATEST = {WRITE + "payload.class": "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload"}
RECORD_INDEX = {
    "hoodie.metadata.enable": "true",
    "hoodie.metadata.record.index.enable": "true",
    "hoodie.metadata.record.index.min.filegroup.count": "2",
    "hoodie.metadata.index.column.stats.enable": "true",
    "hoodie.metadata.compact.max.delta.commits": "5",
    "hoodie.index.type": "RECORD_INDEX",
    "hoodie.record.index.update.partition.path": "true",
}
TABLES = {
    "cow_bloom": {
        WRITE + "table.type": COW,
        "hoodie.index.type": "GLOBAL_BLOOM",
        "hoodie.bloom.index.update.partition.path": "true",
        "hoodie.cleaner.commits.retained": "3",
        "hoodie.keep.min.commits": "4",
        "hoodie.keep.max.commits": "5",
        **EVENT_TIME,
    },
    "mor_bloom": {"hoodie.index.type": "BLOOM", **LATEST},
    "mor_bucket": {
        "hoodie.index.type": "BUCKET",
        "hoodie.bucket.index.num.buckets": "3",
        "hoodie.logfile.data.block.format": "parquet",
        WRITE + "recordkey.field": "id,shop",
        WRITE + "keygenerator.class": "org.apache.hudi.keygen.ComplexKeyGenerator",
        WRITE + "hive_style_partitioning": "true",
        **EVENT_TIME,
    },
    "mor_record": {**RECORD_INDEX, **EVENT_TIME},
}


def rows(where: str, ts: str = "100", deleted: str = "false", moved: bool = False) -> str:
    """A key is no secret here. "zqv" marks the other columns, which explain must not show."""
    region = f"if(n % 2 = {int(moved)}, 'north', 'south')"
    columns = f"concat('é', lpad(n, 3, '0')) as id, 7 as shop, bigint({ts}) as ts, {region} as region"
    return f"select {columns}, 'zqv' as note, {deleted} as _hoodie_is_deleted from range({KEYS}) t(n) where {where}"


def changes(turn: int) -> str:
    """In three turns, the keys get every sequence of: nothing, a late, equal or newer row, a late or newer delete."""
    digit = f"int(n div {6**turn} % 6)"
    return rows(f"{digit} > 0", ts=f"array(0, 50, 100, 200, 70, 150)[{digit}]", deleted=f"{digit} > 3")


def write(job: Job) -> None:
    job.write(rows("true"))
    job.write(changes(0))
    job.write(rows("n % 5 = 0"), {WRITE + "operation": "delete"})
    with job.engine.dying_at(job.name + r"/\.hoodie/(timeline/)?[\d_]+\.(delta)?commit$"):
        job.write(rows("n % 7 < 2", ts="900"))
    job.write(changes(1))  # It begins with a rollback.
    job.write(changes(2))
    job.write(rows("n % 11 = 0", ts="300", moved=True))
    with job.engine.dying_at(job.name + r"/\.hoodie/(timeline/)?[\d_]+\.(delta)?commit$"):
        job.write(rows("n % 7 = 3", ts="901"))


def record(engine: Engine, name: str) -> None:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        job = Job(engine, name + "_" + engine.version.replace(".", ""), archive)
        job.options |= {WRITE + "table.type": MOR, "hoodie.compact.inline": "false", **TABLES[name]}
        write(job)
        columns = ["_hoodie_record_key as key", "_hoodie_partition_path as partition", "_hoodie_commit_time as instant"]
        read = job.read().selectExpr(*columns, "string(ts) as ordering").collect()
        archive.add(job.path, "table", filter=without_owner)
        text = json.dumps([row.asDict() for row in read]).encode()
        entry = tarfile.TarInfo("rows.json")
        entry.size = len(text)
        archive.addfile(entry, io.BytesIO(text))
    saved = ROOT / f"testdata/versions/{name}-{engine.version}.tar.zst"
    saved.parent.mkdir(exist_ok=True)
    saved.write_bytes(pyarrow.Codec("zstd", compression_level=12).compress(packed.getvalue(), asbytes=True))
    print("ok", saved.name, flush=True)


def main() -> None:
    for release in OLD, NEW:
        install = [str(ROOT / "scripts/tools.sh"), "python", f"hudi@{release}"]
        tools = Path(subprocess.check_output(install, text=True).strip())
        with tempfile.TemporaryDirectory() as scratch, closing(Engine(release, tools, Path(scratch))) as engine:
            for name in TABLES:
                record(engine, name)


if __name__ == "__main__":
    main()
