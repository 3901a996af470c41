"""Failures of table services and of their options, and of the timeline server."""

import socket

from case import ISSUES, NEW, OLD, case
from job import MOR, WRITE, Job, Options, orders
from mishaps import CURE, MODE, call, failed_write, locked, north, versions


def refuse(job: Job, text: str, mistake: Options, cure: Options) -> None:
    job.write(orders())
    job.options |= mistake
    with job.failing(text):
        job.write(orders(0, 10, ts="200L"))
    job.sick()
    job.cure(cure)
    job.write(orders(0, 10, ts="200L"))
    assert versions(job) == {100, 200}


@failed_write(["hoodie.keep.max.commits"], releases=[OLD], proves=CURE)
def archival_limits(job: Job) -> None:
    """Since more commits are to be kept, every write is refused."""
    refuse(job, "to be greater than", {"hoodie.keep.min.commits": "50"}, {"hoodie.keep.max.commits": "60"})


@failed_write(["compact"], releases=[NEW], proves=CURE)
def compaction_inline_and_scheduled(job: Job) -> None:
    """A write with both options of inline compaction is refused."""
    job.options[WRITE + "table.type"] = MOR
    both = {"hoodie.compact.inline": "true", "hoodie.compact.schedule.inline": "true"}
    refuse(job, "Either of inline", both, {"hoodie.compact.schedule.inline": "false"})


@failed_write(["clustering"], releases=[OLD], proves=CURE)
def clustering_inline_and_scheduled(job: Job) -> None:
    """A write with both options of inline clustering is refused."""
    both = {"hoodie.clustering.inline": "true", "hoodie.clustering.schedule.inline": "true"}
    refuse(job, "Either of inline", both, {"hoodie.clustering.schedule.inline": "false"})


@failed_write(["early"], releases=[NEW], proves=CURE)
def early_detection_without_lock(job: Job) -> None:
    """A lone writer with early conflict detection is refused."""
    detect = "hoodie.write.concurrency.early.conflict.detection.enable"
    refuse(job, "To use early conflict detection", {detect: "true"}, {detect: "false"})


@failed_write(["copy-on-write"], releases=[NEW], proves=CURE)
def non_blocking_unsupported(job: Job) -> None:
    """A write with non-blocking concurrency control is refused."""
    mistake = locked(job) | {MODE: "NON_BLOCKING_CONCURRENCY_CONTROL"}
    refuse(job, "Non-blocking concurrency control", mistake, {MODE: "optimistic_concurrency_control"})


@case("service-failed", ["copy-on-write"], releases=[NEW])
def compaction_of_copy_on_write(job: Job) -> None:
    """A compaction, run to get rid of small files, is refused."""
    job.write(orders())
    with job.failing("ompaction"):
        call(job, "run_compaction", "op => 'schedule'")
    job.sick()
    job.write(north(200))


@case("service-failed", ["DayBased"], releases=[NEW], proves=CURE)
def compaction_by_day(job: Job) -> None:
    """Writes fail whenever a compaction is due."""
    strategy, package = "hoodie.compaction.strategy", "org.apache.hudi.table.action.compact.strategy."
    job.options |= {WRITE + "table.type": MOR, "hoodie.compact.inline.max.delta.commits": "2"}
    mistake = {"hoodie.compact.inline": "true", strategy: package + "DayBasedCompactionStrategy"}
    refuse(job, "Invalid Partition Date Format", mistake, {strategy: package + "LogFileSizeBasedCompactionStrategy"})
    assert job.instants(".commit")


@case("service-failed", ["amout"])
def clustering_sort_column(job: Job) -> None:
    """Writes fail whenever a clustering is due."""
    sort = "hoodie.clustering.plan.strategy.sort.columns"
    job.write(orders())
    job.options |= {"hoodie.clustering.inline": "true", "hoodie.clustering.inline.max.commits": "2", sort: "amout"}
    with job.failing("amout"):
        job.write(north(200))
    [plan] = job.instants("replacecommit.requested") + job.instants("clustering.requested")
    job.note(plan=plan)
    job.sick()
    assert not list(job.path.glob(f"*/*{plan}.parquet"))
    for file in job.timeline.glob(plan + ".*"):
        file.unlink()
    job.cure({sort: "amount"})
    job.write(north(300))
    assert versions(job) == {100, 300} and job.instants("replacecommit")


@failed_write(["timeline server"], thread=ISSUES + "4230", proves=CURE)
def timeline_server_unreachable(job: Job) -> None:
    """Tasks fail to connect to a port of the driver."""
    view = "hoodie.filesystem.view."
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = str(deaf.getsockname()[1])
        remote = {view + "type": "REMOTE_ONLY", view + "remote.host": "127.0.0.1", view + "remote.port": port}
        direct = {"hoodie.embed.timeline.server": "false", "hoodie.write.markers.type": "DIRECT"}
        refuse(job, "HoodieRemoteException", remote, {**direct, view + "type": "MEMORY"})


@failed_write(["spill"])
def spill_folder(job: Job) -> None:
    """Large upserts fail as they merge, and small ones work."""
    path = "hoodie.memory.spillable.map.path"
    mistake = {path: "/dev/null/spill", "hoodie.memory.merge.max.size": "100"}
    refuse(job, "/dev/null/spill", mistake, {path: None})


@failed_write(["maxResultSize"], releases=[NEW], proves=CURE)
def result_too_large(job: Job) -> None:
    """A write is aborted for the size of what its tasks return."""
    job.write(orders())
    conf = job.engine.jvm.org.apache.spark.SparkEnv.get().conf()
    try:
        conf.set("spark.driver.maxResultSize", "10b")
        with job.failing("maxResultSize"):
            job.write(north(200))
        conf.set("spark.driver.maxResultSize", "2048m")
        job.sick()
        job.write(north(200))
    finally:
        conf.remove("spark.driver.maxResultSize")
    assert versions(job) == {100, 200}
