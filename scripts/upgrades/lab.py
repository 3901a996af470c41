"""Writes the tables with one release, moves their jobs to another, and notes what becomes of them."""

import io
import json
import re
import shutil
import subprocess
import tarfile
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from engine import Engine, Java
from job import SMALL_AND_QUICK, START, WRITE, Job, Options
from tables import NEXT, ROLES, ZOOKEEPER, Table, Trial

SAVED = Path(__file__).resolve().parents[2] / "testdata/upgrades"
FAILURES = Py4JJavaError, PySparkException
HOUR = 3600

Seen = dict[str, Any]
Rows = dict[str, list[str]]
"""By role."""


def first_line(error: Exception) -> str:
    """Returns the start of the innermost exception's message."""
    causes = re.findall(r"^(?:: |Caused by: )(.*(?:\nConfig.*|\n.*\t.*\t.*)*)", str(error), re.MULTILINE)
    return " ".join((causes or [str(error)])[-1].split())[:300]


def read(job: Job) -> Rows:
    found = job.read().select("id", "region", "ts", "amount", "note").collect()
    return {role: sorted(str(tuple(r)) for r in found if int(r.id[3:]) in keys) for role, keys in ROLES.items()}


def differing(got: Rows, wanted: Rows) -> list[str]:
    return [role for role in ROLES if got[role] != wanted[role]]


def on_disk(job: Job) -> Seen:
    lines = (job.path / ".hoodie/hoodie.properties").read_text().splitlines()
    stored = dict(line.split("=", 1) for line in lines if "=" in line)
    done = {name.name[:17] for name in job.timeline.iterdir() if not name.name.endswith(("requested", "inflight"))}
    return {
        "table_version": int(stored["hoodie.table.version"]),
        "timeline_moved": job.timeline.name == "timeline",
        "indexes": sorted(filter(None, stored.get("hoodie.table.metadata.partitions", "").split(","))),
        "merge_mode": stored.get("hoodie.record.merge.mode", ""),
        "payload": stored.get("hoodie.compaction.payload.class", ""),
        "compactions": len(job.instants(".commit")) * (stored["hoodie.table.type"] == "MERGE_ON_READ"),
        "savepoints": len(job.instants(".savepoint")),
        "pending": len(set(job.instants("requested")) - done),
    }


def job_options(table: Table, more: Options) -> dict[str, str]:
    fields = {"recordkey": "id", "precombine": "ts", "partitionpath": "region"}
    named = {f"{WRITE}{kind}.field": column for kind, column in fields.items()}
    options = {**SMALL_AND_QUICK, "hoodie.table.name": table.name, **named, **table.options, **more}
    return {key: value for key, value in options.items() if value is not None}


class Lab:
    """One release's JVM, and a folder that keeps tables from one JVM to the next."""

    def __init__(self, engine: Engine, work: Path, doctor: Path) -> None:
        self.engine, self.work, self.doctor = engine, work, doctor

    @cached_property
    def zookeeper(self) -> Java:
        jvm = self.engine.jvm
        package, folder = jvm.org.apache.zookeeper.server, jvm.java.io.File(str(self.engine.scratch / "zookeeper"))
        server = package.ServerCnxnFactory.createFactory(jvm.java.net.InetSocketAddress("127.0.0.1", 0), 0)
        server.startup(package.ZooKeeperServer(folder, folder, 2000))
        return server

    def job(self, table: Table, options: Options, kept: str = "", hours: int = 0) -> Job:
        """Returns a job on a copy of a kept table, which lies where it was written, since plans hold that path."""
        job = Job(self.engine, table.name, tarfile.open(fileobj=io.BytesIO(), mode="w"))  # noqa: SIM115
        job.options = {**job_options(table, options)}
        if ZOOKEEPER + "url" in options:
            job.options[ZOOKEEPER + "url"] = f"127.0.0.1:{self.zookeeper.getLocalPort()}"
        if kept:
            shutil.copytree(self.work / kept, job.path)  # with the files' times
        self.engine.begin(START.timestamp() + hours * HOUR, "UTC")
        return job

    def keep(self, job: Job, name: str) -> None:
        shutil.rmtree(self.work / name, ignore_errors=True)
        shutil.move(job.path, self.work / name)

    def note(self, name: str, value: object) -> None:
        (self.work / f"{name}.json").write_text(json.dumps(value))

    def noted(self, name: str) -> Any:
        return json.loads((self.work / f"{name}.json").read_text())

    def create(self, table: Table) -> None:
        """Writes and saves a table, and notes the rows that it has now, and would have if its job kept its release."""
        job = self.job(table, {})
        table.history(job)
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            archive.add(job.path, "table", filter=lambda e: e.replace(uid=0, gid=0, uname="", gname="", deep=False))
        data = pyarrow.Codec("zstd", compression_level=12).compress(packed.getvalue(), asbytes=True)
        (SAVED / f"{table.name}.tar.zst").write_bytes(data)
        before = read(job)
        self.keep(job, table.name)
        job = self.job(table, {}, table.name, hours=24)
        job.write(NEXT[0])
        job.write(NEXT[1], table.finally_with)
        self.note(table.name, {"before": before, "after": read(job)})
        shutil.rmtree(job.path)

    def move(self, job: Job, table: Table, name: str) -> Seen:
        """Has this release read the table and write to it twice, and keeps the result for other releases to read."""
        wanted = self.noted(table.name)
        seen: Seen = {"read_differs": differing(read(job), wanted["before"]), "writes": 0, "error": ""}
        compactions = on_disk(job)["compactions"]
        try:
            for query, options in zip(NEXT, ({}, table.finally_with), strict=True):
                job.write(query, options)
                seen["writes"] += 1
                if seen["writes"] == 1:
                    seen["compacted"] = on_disk(job)["compactions"] > compactions
        except FAILURES as error:
            seen["error"] = first_line(error)
        seen |= {key: value for key, value in on_disk(job).items() if key != "compactions"}
        try:
            rows = read(job)
        except FAILURES as error:
            return seen | {"read_error": first_line(error)}
        seen["rows_differ"] = differing(rows, wanted["before" if seen["writes"] == 0 else "after"])
        seen["rows"], seen["rows_wanted"] = (sum(map(len, some.values())) for some in (rows, wanted["after"]))
        self.note(name, rows)
        return seen

    def as_is(self, trial: Trial, name: str) -> Seen:
        job = self.job(trial.table, trial.options, trial.table.name, hours=24)
        seen = self.move(job, trial.table, name)
        self.keep(job, name)
        return seen

    def can_read(self, table: Table, name: str) -> bool:
        job = self.job(table, {}, name, hours=48)
        try:
            return bool(read(job) == self.noted(name))
        except FAILURES:
            return False
        finally:
            shutil.rmtree(job.path)

    def report(self, job: Job, target: str) -> Any:
        props = self.work / "job.properties"
        props.write_text("".join(f"{key}={value}\n" for key, value in job.options.items() if value is not None))
        flags = "--no-save --no-cache --sample-keys --format json --as-of 2026-10-05T18:00:00Z"
        releases = f"--hudi-version {self.engine.version} --upgrade-to {target}"
        command = [str(self.doctor), "report", str(job.path), "--props", str(props), *flags.split()]
        return json.loads(subprocess.check_output(command + releases.split()))
