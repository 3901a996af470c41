"""Failures of the metadata table."""

from case import ISSUES, OLD
from job import WRITE, Job, orders
from mishaps import CURE, METADATA, die_at_commit, failed_write, lazy, north, pending, versions, zero


def rebuild(job: Job) -> None:
    job.write(north(300), {METADATA: "false"})
    assert not (job.path / ".hoodie/metadata").exists()
    job.write(north(400))
    assert versions(job) == {100, 400}


@failed_write(["{file}"], thread=ISSUES + "19332")
def metadata_hfile_damaged(job: Job) -> None:
    """Writes fail as they look up the files of a partition."""
    job.options |= {METADATA: "true", "hoodie.metadata.compact.max.delta.commits": "2"}
    job.write(orders())
    job.write(north(200))
    job.write(north(210))
    file = max(job.path.glob(".hoodie/metadata/files/*.hfile"), key=lambda hfile: hfile.stem.rpartition("_")[2])
    zero(file, at=48)
    with job.failing("hfile"):
        job.write(north(300), {"hoodie.hfile.block.cache.enabled": "false"})
    job.note(file=file.name)
    job.sick()
    rebuild(job)


@failed_write(["{file}"])
def metadata_log_damaged(job: Job) -> None:
    """Writes fail on a log file, though the table is copy-on-write."""
    job.options[METADATA] = "true"
    job.write(orders())
    file = max(job.path.glob(".hoodie/metadata/files/.*.log.*"), key=lambda log: log.stat().st_size)
    zero(file)
    with job.failing("magic bytes"):
        job.write(north(300))
    job.note(file=file.name)
    job.sick()
    rebuild(job)


@failed_write(["files"], thread=ISSUES + "4719", also=["metadata-out-of-sync"])
def metadata_files_gone(job: Job) -> None:
    """After a rule of the bucket expired old objects, writes fail in the metadata table."""
    job.options[METADATA] = "true"
    job.write(orders())
    for file in job.path.glob(".hoodie/metadata/files/*files-0000*"):
        file.unlink()
    with job.failing("Exception"):
        job.write(north(300))
    job.sick()
    rebuild(job)


@failed_write(["{dead}"], releases=[OLD], proves=CURE, also=["stale-pending-write"])
def metadata_delta_commits(job: Job) -> None:
    """Writes that have worked for long fail, and say that the metadata table has too many delta commits."""
    limit = "hoodie.metadata.max.deltacommits.when_pending"
    job.options |= {METADATA: "true", **lazy(job), "hoodie.clean.automatic": "false", limit: "3"}
    job.write(orders())
    dead = die_at_commit(job, north(200))
    with job.failing("deltacommits exceeded"):
        for ts in 300, 310, 320:
            job.write(north(ts))
    job.note(dead=dead)
    job.sick()
    job.cure({limit: "1003"})
    job.write(north(400), {"hoodie.clean.automatic": "true"})
    assert dead not in pending(job) and versions(job) == {100, 400}


@failed_write(["record index"], proves=CURE)
def record_index_duplicate_key(job: Job) -> None:
    """Since the record index was turned on, every write fails."""
    job.write(orders(id="concat('zqv', n div 2)"))
    job.options |= {
        METADATA: "true",
        "hoodie.metadata.record.index.enable": "true",
        "hoodie.index.type": "RECORD_INDEX",
    }
    job.options |= {f"hoodie.metadata.record.index.{end}.filegroup.count": "1" for end in ("min", "max")}
    job.options |= {WRITE + "operation": "upsert", "hoodie.index.type": "RECORD_INDEX"}
    with job.failing("Duplicate recordKey"):
        job.write(orders(40, 44))
    job.sick()
    job.cure({"hoodie.metadata.record.index.enable": "false", "hoodie.index.type": "SIMPLE"})
    job.write(orders(40, 44))
    assert job.read().count() == 24
