"""Failures of locks, and conflicts between writers."""

import os
import threading

from case import ISSUES, NEW, OLD
from job import Job, orders
from mishaps import (
    CURE,
    FILE_LOCK,
    LOCK,
    MODE,
    call,
    die_at_commit,
    during,
    failed_write,
    lazy,
    locked,
    north,
    overtake,
    south,
    versions,
)

IMPATIENT = {LOCK + "client.num_retries": "1", LOCK + "wait_time_ms": "200"}


@failed_write(["{dead}"], thread="https://github.com/apache/hudi/pull/11347", proves=CURE, also=["stale-lock"])
def lock_file_left(job: Job) -> None:
    """After a driver was killed, the next write cannot get the lock."""
    job.options |= locked(job) | IMPATIENT
    job.write(orders())
    dead = die_at_commit(job, north(200))
    lock = job.path / ".hoodie/lock"
    left = lock.stat().st_mtime
    with job.failing("Unable to acquire"):
        job.write(north(300))
    job.note(dead=dead)
    job.sick()
    lock.touch()  # The writer that gave up may have deleted it as it closed.
    os.utime(lock, (left, left))
    job.cure({LOCK + "filesystem.expire": "30"})
    job.write(north(300))
    assert versions(job) == {100, 300}


@failed_write(["lock"], releases=[NEW], thread=ISSUES + "6711", proves=CURE)
def lock_held(job: Job) -> None:
    """A write gives up on a lock that another job holds for a while."""
    job.options |= locked(job) | IMPATIENT
    job.write(orders())
    lock = job.path / ".hoodie/lock"
    lock.touch()
    with job.failing("Unable to acquire"):
        job.write(north(200))
    lock.unlink(missing_ok=True)
    job.sick()
    job.cure({LOCK + "wait_time_ms": "300000", LOCK + "client.num_retries": "100"})
    lock.touch()
    threading.Timer(2, lock.unlink, [True]).start()
    job.write(north(200))
    assert versions(job) == {100, 200}


@failed_write(["zookeeper"], proves=CURE)
def lock_without_address(job: Job) -> None:
    """Since optimistic concurrency control was turned on, every write fails at its start."""
    job.write(orders())
    job.options |= {**lazy(job), MODE: "optimistic_concurrency_control"}
    if not job.old:  # In which it is the default.
        job.options[LOCK + "provider"] = "org.apache.hudi.client.transaction.lock.ZookeeperBasedLockProvider"
    with job.failing("Zookeeper"):
        job.write(north(200))
    job.sick()
    job.cure({LOCK + "provider": FILE_LOCK, LOCK + "filesystem.expire": "30"})
    job.write(north(200))


@failed_write(["{lost}", "{won}", "north"], thread=ISSUES + "8670", proves=CURE)
def writers_conflict(job: Job) -> None:
    """Of two writers that share a lock, one fails as it commits."""
    job.options |= locked(job)
    job.write(orders())
    with job.failing("Cannot resolve conflicts"), during(job, north(300)) as lost:
        overtake(job, orders(ts="200L"))
    job.note(lost=lost, won=job.instants()[-1], group=next(job.path.glob("north/*.parquet")).name[:8])
    job.sick()
    job.cure({"hoodie.write.num.retries.on.conflict.failures": "3"})
    with during(job, north(300)):
        overtake(job, orders(ts="250L"))
    job.write(south(400))
    assert versions(job) == {300, 400}


@failed_write(["{first}"])
def early_conflict(job: Job) -> None:
    """A write fails half way, while another one runs."""
    job.options |= locked(job) | {"hoodie.write.concurrency.early.conflict.detection.enable": "true"}
    job.write(orders())
    with during(job, north(200)) as first:
        while not list(job.path.glob(f"north/*{first}.parquet")):
            threading.Event().wait(0.01)
        with job.failing("Early conflict"):
            overtake(job, north(300))
    job.note(first=first)
    job.sick()
    job.write(north(300))
    assert versions(job) == {100, 300}


@failed_write(["{lost}", "{won}"], releases=[NEW])
def schema_conflict(job: Job) -> None:
    """Of two writers with partitions of their own, one fails as it commits."""
    job.options |= locked(job)
    job.write(orders())
    voucher, carrier = "nullif(n, 1)", "nullif(n, 2)"
    with job.failing("concurrent schema evolution"), during(job, north(200, voucher=voucher)) as lost:
        overtake(job, orders(ts="300L", carrier=carrier) + " where n % 2 = 1")
    job.note(lost=lost, won=job.instants()[-1])
    job.sick()
    job.write(north(200, carrier=carrier, voucher=voucher))
    assert versions(job) == {200, 300}


@failed_write(["{plan}", "north"], releases=[OLD, NEW])
def update_under_clustering(job: Job) -> None:
    """Upserts fail since a clustering was planned."""
    job.write(north(100))
    job.write(orders(20, 30) + " where n % 2 = 0", {"hoodie.parquet.small.file.limit": "0"})
    call(job, "run_clustering", "op => 'schedule'")
    [plan] = job.instants("replacecommit.requested") + job.instants("clustering.requested")
    with job.failing("Not allowed to update the clustering"):
        job.write(north(200))
    job.note(plan=plan)
    job.sick()
    call(job, "run_clustering", f"op => 'execute', instants => '{plan}'")
    job.write(north(200))
    assert versions(job) == {100, 200}
