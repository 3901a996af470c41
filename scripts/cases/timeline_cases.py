"""Failures of the timeline: rollbacks, heartbeats, instants' files, savepoints and restores."""

from case import ISSUES, NEW, OLD, case
from job import WRITE, Job, orders
from mishaps import (
    CURE,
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
    pending,
    replace,
    south,
    versions,
)


@failed_write(["{dead}", "{later}"], thread=ISSUES + "8025", proves=CURE, also=["stale-pending-write"])
def rollback_blocked(job: Job) -> None:
    """Every write fails at its start, and asks for later commits to be rolled back first."""
    job.write(orders())
    dead = die_at_commit(job, north(200))
    job.write(south(300), {**lazy(job), "hoodie.clean.automatic": "false"})
    with job.failing("greater commits"):
        job.write(orders(ts="400L"))
    job.note(dead=dead, later=job.instants()[-1])
    job.sick()
    job.cure({**lazy(job), "hoodie.clean.automatic": "true"})
    job.write(orders(ts="400L"))
    assert not pending(job) and versions(job) == {400}


@failed_write(["{slow}"], thread=ISSUES + "10306", proves=CURE)
def heartbeat_expired(job: Job) -> None:
    """A write whose driver stood still for minutes is refused as it commits."""
    job.options |= lazy(job)
    job.write(orders())
    with job.failing("has expired"), during(job, north(200), hold=False) as slow:
        job.wait(5)
    job.note(slow=slow)
    job.sick()
    job.cure({"hoodie.client.heartbeat.tolerable.misses": "10"})
    with during(job, north(200), hold=False):
        job.wait(5)
    assert versions(job) == {100, 200}


@failed_write(["{dead}"], thread=ISSUES + "9023", proves=CURE)
def markers_unreadable(job: Job) -> None:
    """After a driver died, every write fails to roll its write back."""
    job.write(orders())
    dead = die_at_commit(job, north(200))
    (job.path / ".hoodie/.temp" / dead / "MARKERS.type").write_bytes(bytes(21))
    with job.failing("MarkerType"):
        job.write(north(300))
    job.note(dead=dead)
    job.sick()
    job.cure({"hoodie.rollback.using.markers": "false"})
    job.write(north(300))
    assert not pending(job) and versions(job) == {100, 300} and not list(job.path.glob(f"north/*{dead}*"))


@failed_write(["{undone}", "{rollback}"], also=["orphan-files"])
def write_undone_by_other(job: Job) -> None:
    """A write fails as it commits, whenever a second job starts in the meantime."""
    job.options |= locked(job)
    job.write(orders())
    with job.failing("Exception"), during(job, north(200)) as undone:
        overtake(job, south(300), dict.fromkeys([MODE, LOCK + "provider", *lazy(job)]))
    job.note(undone=undone, rollback=job.instants("rollback")[0])
    job.sick()
    for orphan in job.path.glob(f"north/*{undone}.parquet"):  # Written after the rollback had looked.
        orphan.unlink()
    with during(job, north(200)):
        overtake(job, south(300))
    assert versions(job) == {200, 300}


@failed_write(["{commit}"], also=["corrupt-instant-file"])
def commit_file_cut_short(job: Job) -> None:
    """Writes fail as they read the last commit."""
    job.write(orders())
    job.write(north(200))
    file = max(job.timeline.glob("*.commit"))
    good = replace(file, file.read_bytes()[:300])
    with job.failing("Exception"):
        job.write(north(300))
    job.note(commit=file.name[:17])
    job.sick()
    replace(file, good)
    job.write(north(300))
    assert versions(job) == {100, 300}


@failed_write(["{plan}"], also=["corrupt-instant-file"])
def plan_file_cut_short(job: Job) -> None:
    """Writes to a merge-on-read table fail as they read the plan of a compaction."""
    job.options |= {WRITE + "table.type": "MERGE_ON_READ", "hoodie.compact.inline.max.delta.commits": "2"}
    job.write(orders())
    job.write(north(200), {"hoodie.compact.schedule.inline": "true", "hoodie.compact.inline": "false"})
    [file] = job.timeline.glob("*.compaction.requested")
    good = replace(file, file.read_bytes()[:2])
    with job.failing("Exception"):
        job.write(north(300))
    job.note(plan=file.name[:17])
    job.sick()
    replace(file, good)
    job.write(north(300), {"hoodie.compact.inline": "true"})
    assert versions(job) == {100, 300}


@case("statement-failed", ["{last}"], releases=[OLD])
def savepoint_of_no_commit(job: Job) -> None:
    """A savepoint is refused for a time at which the table surely had data."""
    job.write(orders())
    with job.failing("not found in Commits"):
        call(job, "create_savepoint", "commit_time => '20261005070400000'")
    job.note(last=job.instants()[0])
    job.sick()
    call(job, "create_savepoint", f"commit_time => '{job.instants()[0]}'")
    assert job.instants("savepoint")


@case("service-failed", ["{first}", "{kept}"], releases=[NEW])
def savepoint_too_old(job: Job) -> None:
    """A savepoint is refused for a commit that is on the timeline."""
    job.options["hoodie.clean.commits.retained"] = "1"
    for ts in 100, 200, 300:
        job.write(north(ts))
    first, _, kept = job.instants()
    with job.failing("lookup window"):
        call(job, "create_savepoint", f"commit_time => '{first}'")
    job.note(first=first, kept=kept)
    job.sick()
    call(job, "create_savepoint", f"commit_time => '{kept}'")
    assert job.instants("savepoint") == [kept]


@case("statement-failed", ["{saved}"], releases=[NEW])
def restore_without_savepoint(job: Job) -> None:
    """A restore to a commit is refused."""
    job.write(orders())
    call(job, "create_savepoint")
    job.write(north(200))
    saved, other = job.instants()
    with job.failing("Exception"):
        call(job, "rollback_to_savepoint", f"instant_time => '{other}'")
    job.note(saved=saved, other=other)
    job.sick()
    call(job, "rollback_to_savepoint", f"instant_time => '{saved}'")
    assert versions(job) == {100}


@failed_write(["{restore}", "{saved}"], releases=[OLD])
def restore_unfinished(job: Job) -> None:
    """After a restore died, every write is refused."""
    job.write(orders())
    call(job, "create_savepoint")
    job.write(north(200))
    with job.engine.dying_at(job.name + r"/\.hoodie/(timeline/)?[\d_]+\.restore$"):
        call(job, "rollback_to_savepoint")
    with job.failing("pending restore"):
        job.write(north(300))
    job.note(restore=job.instants("restore.requested")[0], saved=job.instants()[0])
    job.sick()
    call(job, "rollback_to_savepoint")
    job.write(north(300))
    assert versions(job) == {100, 300}


@failed_write(["SqlQuerySingleResultPreCommitValidator"])
def validator_refused(job: Job) -> None:
    """A write is refused just before its commit."""
    job.write(orders())
    job.options |= {
        "hoodie.precommit.validators": "org.apache.hudi.client.validator.SqlQuerySingleResultPreCommitValidator",
        "hoodie.precommit.validators.single.value.sql.queries": "select count(*) from <TABLE_NAME> where amount < 0#0",
    }
    with job.failing("validation failed"):
        job.write(north(200, amount="-n"))
    job.sick()
    job.write(north(200))
    assert versions(job) == {100, 200}
