"""Failures on base and log files that are damaged or gone."""

from pathlib import Path

from case import ISSUES, NEW, case
from job import MOR, WRITE, Job, orders
from mishaps import METADATA, failed_write, north, replace, south, versions, zero


def put_back(job: Job, file: Path, good: bytes, commit: str) -> None:
    job.note(file=file.name, commit=commit)
    job.sick()
    file.touch()
    replace(file, good)
    job.write(north(300))
    assert versions(job) == {100, 300}


@failed_write(["{file}", "{commit}"], also=["invalid-data-file"])
def base_file_cut_short(job: Job) -> None:
    """Upserts to one partition fail on a file that is said not to be Parquet."""
    job.write(orders())
    [file] = job.path.glob("north/*.parquet")
    good = replace(file, file.read_bytes()[:1000])
    with job.failing("is not a Parquet file"):
        job.write(north(200))
    put_back(job, file, good, job.instants()[0])


@case("read-failed", ["{file}", "{commit}"], props=False, also=["invalid-data-file"])
def base_file_page_damaged(job: Job) -> None:
    """Queries fail on a file whose length and footer are right."""
    job.write(orders())
    [file] = job.path.glob("north/*.parquet")
    good = zero(file, at=4, length=600)
    with job.failing("Exception"):
        versions(job)
    put_back(job, file, good, job.instants()[0])


@case("read-failed", ["{file}", "{commit}"], props=False, thread=ISSUES + "1202", also=["invalid-data-file"])
def log_file_damaged(job: Job) -> None:
    """Snapshot queries of a merge-on-read table fail on one log file."""
    job.options[WRITE + "table.type"] = MOR
    job.write(orders())
    job.write(north(200))
    [file] = job.path.glob("north/.*.log.*")
    good = zero(file)
    with job.failing("magic bytes"):
        versions(job)
    put_back(job, file, good, job.instants()[1])


@failed_write(["{file}", "{commit}"], also=["missing-data-file"])
def base_file_deleted(job: Job) -> None:
    """Upserts to one partition fail on a file that is not there."""
    job.options[METADATA] = "true"
    job.write(orders())
    [file] = job.path.glob("north/*.parquet")
    good = file.read_bytes()
    file.unlink()
    with job.failing(file.name):
        job.write(north(200))
    put_back(job, file, good, job.instants()[0])


@case("read-failed", ["{file}", "{clean}"], thread=ISSUES + "8584", also=["retention-too-short"])
def reader_left_behind(job: Job) -> None:
    """A query that runs for hours fails on a file that is not there."""

    def slow_query() -> None:
        query = job.read()
        query.rdd.getNumPartitions()  # It has now chosen its files.
        for ts in 200, 300, 400:
            job.write(north(ts))
        assert len(query.collect()) == 20

    job.options["hoodie.cleaner.commits.retained" if job.old else "hoodie.clean.commits.retained"] = "1"
    job.write(orders())
    [file] = job.path.glob("north/*.parquet")
    with job.failing(file.name):
        slow_query()
    job.note(file=file.name, clean=job.instants("clean")[0], commit=job.instants()[0])
    job.sick()
    prefix = "hoodie.cleaner." if job.old else "hoodie.clean."
    job.cure({prefix + "policy": "KEEP_LATEST_BY_HOURS", prefix + "hours.retained": "10"})
    slow_query()


@case("read-failed", ["{file}", "{commit}"], releases=[NEW], props=False)
def reader_of_restored_table(job: Job) -> None:
    """A query fails on a file of the newest commit."""
    job.write(orders())
    job.sql(f"set {METADATA}=false")
    job.sql(f"call create_savepoint(path => '{job.path}')")
    job.write(south(200))
    commit, query = job.instants()[1], job.read()
    [file] = job.path.glob(f"south/*{commit}.parquet")
    query.rdd.getNumPartitions()
    job.wait(5)
    job.sql(f"call rollback_to_savepoint(path => '{job.path}')")
    with job.failing(file.name):
        query.collect()
    job.note(file=file.name, commit=commit)
    job.sick()
    assert versions(job) == {100}
