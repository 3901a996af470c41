"""What befalls a table in the cases of failures: a writer that dies, one that is overtaken, and faulty storage."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from case import case
from job import Job, Options, orders

LOCK = "hoodie.write.lock."
FILE_LOCK = "org.apache.hudi.client.transaction.lock.FileSystemBasedLockProvider"
MODE = "hoodie.write.concurrency.mode"
METADATA = "hoodie.metadata.enable"
CURE = ["cure-failure"]

failed_write = partial(case, "write-failed", level="critical")


def north(ts: int, **columns: str) -> str:
    return orders(0, 20, ts=f"{ts}L", **columns) + " where n % 2 = 0"


def south(ts: int) -> str:
    return orders(ts=f"{ts}L") + " where n % 2 = 1"


def lazy(job: Job) -> dict[str, str]:
    return {"hoodie.cleaner.policy.failed.writes" if job.old else "hoodie.clean.failed.writes.policy": "LAZY"}


def locked(job: Job) -> dict[str, str]:
    waits = {LOCK + "client.wait_time_ms_between_retry": "200", LOCK + "client.num_retries": "500"}
    return {**lazy(job), MODE: "optimistic_concurrency_control", LOCK + "provider": FILE_LOCK, **waits}


def pending(job: Job) -> list[str]:
    return sorted(set(job.instants("commit.requested")) - set(job.instants()))


def die_at_commit(job: Job, query: str) -> str:
    """Returns the instant of a write whose driver dies with all its data files in place."""
    with job.engine.dying_at(job.name + r"/\.hoodie/(timeline/)?[\d_]+\.commit$"):
        job.write(query)
    return pending(job)[-1]


@contextmanager
def during(job: Job, query: str, options: Options | None = None, hold: bool = True) -> Iterator[str]:
    """The block runs while a write is in flight, and is given its instant. `hold` keeps the lock from the write."""
    before, lock = set(job.instants("inflight")), job.path / ".hoodie/lock"
    with ThreadPoolExecutor() as pool:
        write = pool.submit(job.write, query, options)
        while not (begun := set(job.instants("inflight")) - before) and not write.done():
            time.sleep(0.002)
        if hold:
            lock.touch()
        try:
            yield begun.pop()
        finally:
            lock.unlink(missing_ok=True)
        write.result()


def overtake(job: Job, query: str, options: Options | None = None) -> None:
    """Writes as another job, which `during` does not hold up."""
    used = job.used
    job.write(query, {LOCK + "filesystem.path": str(job.engine.scratch), **(options or {})}, after=0.1)
    job.used = used


def replace(file: Path, data: bytes) -> bytes:
    """Changes a file as faulty storage would, so that its time stays. Returns what it held."""
    held, stat = file.read_bytes(), file.stat()
    file.write_bytes(data)
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    return held


def zero(file: Path, at: int = 0, length: int = 64) -> bytes:
    data = bytearray(file.read_bytes())
    data[at : at + length] = bytes(length)
    return replace(file, bytes(data))


def call(job: Job, procedure: str, more: str = "") -> None:
    job.wait(5)
    job.sql(f"set {METADATA}={job.options[METADATA]}")
    job.sql("set hoodie.embed.timeline.server=false")
    job.sql(f"call {procedure}(path => '{job.path}'{more and ', '}{more})").collect()


def versions(job: Job) -> set[int]:
    return {row.ts for row in job.read().collect()}
