"""Options of the cleaner, archival, compaction and clustering that are not read, or that have no effect."""

from case import NEW, OLD
from job import MOR, Job, orders
from option_rule import (
    CLUSTERING,
    NEW_FILES,
    NO_EFFECT,
    NOT_READ,
    PLAN,
    REFUSED,
    REMOVE,
    TABLE_TYPE,
    count,
    live_files,
    load,
    refuse,
    rows,
    rule,
    treat,
    update,
)

POLICY, COMMITS, HOURS = "hoodie.cleaner.policy", "hoodie.cleaner.commits.retained", "hoodie.cleaner.hours.retained"
VERSIONS = "hoodie.cleaner.fileversions.retained"
INLINE, TRIGGER = "hoodie.compact.inline", "hoodie.compact.inline.trigger.strategy"
DELTA_COMMITS, DELTA_SECONDS = "hoodie.compact.inline.max.delta.commits", "hoodie.compact.inline.max.delta.seconds"
FILTER = "hoodie.clustering.plan.partition.filter.mode"
DAYS = {"region": "concat('2026-10-0', n % 5 + 1)"}


def clusterings(job: Job) -> int:
    return count(job, "replacecommit")


def compactions(job: Job) -> int:
    return count(job, "commit")


def unclustered(job: Job, options: dict[str, str], cure: dict[str, str | None]) -> None:
    """Two batches of small files are not clustered under the options, and the next one is after the cure."""
    job.options |= {**NEW_FILES, **options}
    load(job, 2)
    assert not job.instants("replacecommit.requested")
    treat(job, cure)
    load(job, 1, first=2)
    assert clusterings(job) == 1 and rows(job) == 30


def uncompacted(job: Job, options: dict[str, str], cure: dict[str, str | None]) -> None:
    """The same for two writes of a merge-on-read table, and compaction."""
    job.options |= {TABLE_TYPE: MOR, **options}
    update(job, 2)
    assert not job.instants("compaction.requested")
    treat(job, cure)
    update(job, 1)
    assert compactions(job) == 1


@rule(NOT_READ, "fileversions.retained=2", "KEEP_LATEST_COMMITS", "10 commits", releases=[OLD, NEW])
def retention_of_other_policy(job: Job) -> None:
    """The cleaner keeps more versions of each file than the job asks for."""
    job.options |= {POLICY: "KEEP_LATEST_COMMITS", VERSIONS: "2"}
    update(job, 3)
    assert not count(job, "clean")
    treat(job, {POLICY: "KEEP_LATEST_FILE_VERSIONS"})
    update(job, 1)
    assert len(list(job.path.glob("north/*.parquet"))) == 2


@rule(NOT_READ, "clean.automatic=false", level="info", cure="")
def retention_without_cleaner(job: Job) -> None:
    """Nothing is cleaned, whatever the retention."""
    job.options |= {"hoodie.clean.automatic": "false", POLICY: "KEEP_LATEST_FILE_VERSIONS", VERSIONS: "2"}
    update(job, 3)
    assert not count(job, "clean")
    treat(job, {"hoodie.clean.automatic": "true"})
    update(job, 1)
    assert count(job, "clean")


@rule(NO_EFFECT, "keep.max.commits=3", "retained=4", releases=[OLD, NEW], also=["cleaner-behind"])
def archival_starves_cleaner(job: Job) -> None:
    """After the cleaner was told to keep more commits, it never deletes a file."""
    job.options |= {"hoodie.keep.min.commits": "2", "hoodie.keep.max.commits": "3", COMMITS: "4"}
    for _ in range(7):
        job.write(orders(region="'north'"))
    assert len(list(job.path.glob("north/*.parquet"))) == 7
    treat(job, {"hoodie.keep.min.commits": "14", "hoodie.keep.max.commits": "24"})
    for _ in range(3):
        job.write(orders(region="'north'"))
    assert len(list(job.path.glob("north/*.parquet"))) < 7


@rule(REFUSED, "compact.inline=true", "COPY_ON_WRITE", "committed", cure=REMOVE, releases=[OLD, NEW])
def inline_compaction_on_copy_on_write(job: Job) -> None:
    """Each write of a copy-on-write table fails, although its rows are there."""
    text = "not supported on a CopyOnWrite table"
    with job.failing(text):
        job.write(orders(), {"hoodie.compact.schedule.inline": "true"})
    assert rows(job) == 20
    refuse(job, text, {INLINE: "true"}, {INLINE: None})


@rule(NOT_READ, "delta.commits=1", "COPY_ON_WRITE", level="info", cure=REMOVE)
def compaction_on_copy_on_write(job: Job) -> None:
    """A copy-on-write table is never compacted."""
    job.options[DELTA_COMMITS] = "1"
    update(job, 2)
    assert not job.instants("compaction.requested")
    treat(job, {DELTA_COMMITS: None})
    update(job, 1)


@rule(NOT_READ, "delta.seconds=600", "NUM_COMMITS")
def limit_of_other_trigger(job: Job) -> None:
    """A job that asks for a compaction every ten minutes has had none in an hour."""
    uncompacted(job, {INLINE: "true", DELTA_SECONDS: "600"}, {TRIGGER: "NUM_OR_TIME"})


@rule(NO_EFFECT, "compaction.async.enable=true", "batch", releases=[OLD, NEW], issue=10183)
def async_compaction_in_batch(job: Job) -> None:
    """A batch job with asynchronous compaction never compacts."""
    uncompacted(job, {"hoodie.datasource.compaction.async.enable": "true", DELTA_COMMITS: "2"}, {INLINE: "true"})


@rule(NOT_READ, "compact.inline=false", "delta.commits=2", level="info", cure="")
def compaction_limit_without_compaction(job: Job) -> None:
    """A batch job never compacts, whatever its number of delta commits."""
    uncompacted(job, {INLINE: "false", DELTA_COMMITS: "2"}, {INLINE: "true"})


@rule(NO_EFFECT, "table.services.enabled=false", "compact.inline=true")
def services_switched_off(job: Job) -> None:
    """Inline compaction is on, and never runs."""
    services = "hoodie.table.services.enabled"
    uncompacted(job, {INLINE: "true", DELTA_COMMITS: "2", services: "false"}, {services: "true"})


@rule(NO_EFFECT, "compact.schedule.inline=true", "3 writes", also=["compaction-stuck"])
def compaction_planned_never_run(job: Job) -> None:
    """A plan of compaction waits on the timeline, and never runs."""
    schedule = "hoodie.compact.schedule.inline"
    job.options |= {TABLE_TYPE: MOR, INLINE: "false", schedule: "true", DELTA_COMMITS: "1"}
    update(job, 5)
    assert len(job.instants("compaction.requested")) == 1 and not compactions(job)
    treat(job, {INLINE: "true", schedule: "false"})
    update(job, 1)
    assert compactions(job) == 2


@rule(NO_EFFECT, "clustering.schedule.inline=true", "3 writes", also=["clustering-stuck"])
def clustering_planned_never_run(job: Job) -> None:
    """A plan of clustering waits on the timeline, and never runs."""
    schedule = "hoodie.clustering.schedule.inline"
    job.options |= {**NEW_FILES, schedule: "true", "hoodie.clustering.inline.max.commits": "1"}
    load(job, 4)
    assert len(job.instants("replacecommit.requested")) == 1 and not clusterings(job)
    treat(job, {"hoodie.clustering.inline": "true", schedule: "false"})
    load(job, 1, first=4)
    assert clusterings(job) == len(job.instants("replacecommit.requested")) and rows(job) == 50


@rule(NO_EFFECT, "clustering.async.enabled=true", "batch", releases=[OLD, NEW], issue=7388)
def async_clustering_in_batch(job: Job) -> None:
    """A batch job with asynchronous clustering never clusters."""
    options = {"hoodie.clustering.async.enabled": "true", "hoodie.clustering.async.max.commits": "2"}
    unclustered(job, options, {**CLUSTERING, "hoodie.clustering.async.enabled": "false"})


@rule(NOT_READ, "sort.columns=amount", level="info", cure="")
def clustering_options_without_clustering(job: Job) -> None:
    """Nothing is clustered, although the job says how."""
    options = {"hoodie.clustering.inline.max.commits": "2", PLAN + "sort.columns": "amount"}
    unclustered(job, options, {"hoodie.clustering.inline": "true"})


@rule(NOT_READ, "async.max.commits=2", "inline.max.commits=4")
def async_limit_under_inline_clustering(job: Job) -> None:
    """Inline clustering does not come after the number of commits that the job gives."""
    options = {"hoodie.clustering.inline": "true", "hoodie.clustering.async.max.commits": "2"}
    unclustered(job, options, {"hoodie.clustering.inline.max.commits": "2"})


@rule(NOT_READ, "begin.partition=south", "NONE")
def filter_of_other_mode(job: Job, cured: bool) -> None:
    """Clustering rewrites the partitions that the job meant to leave out."""
    job.options |= {**NEW_FILES, **CLUSTERING, PLAN + "cluster.begin.partition": "south"}
    if cured:
        job.cure({FILTER: "SELECTED_PARTITIONS", PLAN + "cluster.end.partition": "south"})
    load(job, 2)
    assert live_files(job, "region = 'north'") == (2 if cured else 1)


@rule(NO_EFFECT, "RECENT_DAYS", "3 of the 5 partitions", "2026-10-01", level="info", issue=9024)
def clustering_skips_old_partitions(job: Job) -> None:
    """Clustering merges the small files of a few daily partitions, and never those of the others."""
    job.options |= {**NEW_FILES, **CLUSTERING, FILTER: "RECENT_DAYS"}
    job.write(orders(0, 10, **DAYS))
    job.write(orders(10, 20, **DAYS))
    assert live_files(job) == 8
    treat(job, {FILTER: "NONE"})
    job.write(orders(20, 30, **DAYS))
    job.write(orders(30, 40, **DAYS))
    assert live_files(job) == 5


@rule(NO_EFFECT, "region=north", "none of the table's 2 partitions", cure=REMOVE)
def clustering_filter_selects_nothing(job: Job) -> None:
    """Inline clustering never makes a plan."""
    selected = PLAN + "partition.selected"
    unclustered(job, {**CLUSTERING, selected: "region=north"}, {selected: None})


@rule(NO_EFFECT, "small.file.limit=300", "bytes", cure=REMOVE, also=["option-value-wrong"])
def clustering_limit_selects_nothing(job: Job) -> None:
    """Inline clustering never makes a plan for files that are far under 300 MB."""
    limit = PLAN + "small.file.limit"
    unclustered(job, {**CLUSTERING, limit: "300"}, {limit: None})


@rule(NO_EFFECT, "clustering.inline=true", "4 writes", cure="")
def clustering_not_on_timeline(job: Job) -> None:
    """The options ask for inline clustering, but the job that writes the table does not get them."""
    job.options |= NEW_FILES
    load(job, 4)
    job.used |= CLUSTERING
    assert not clusterings(job)
    treat(job, CLUSTERING)
    load(job, 1, first=4)
    assert clusterings(job) == 1


@rule(NO_EFFECT, "compact.inline=true", "4 writes", cure="")
def compaction_not_on_timeline(job: Job) -> None:
    """The options ask for inline compaction, but the job that writes the table does not get them."""
    job.options |= {TABLE_TYPE: MOR, INLINE: "false"}
    update(job, 4)
    job.used |= {INLINE: "true", DELTA_COMMITS: "1"}
    assert not compactions(job)
    treat(job, {INLINE: "true", DELTA_COMMITS: "1"})
    update(job, 1)
    assert compactions(job) == 1


@rule(NOT_READ, "layout.optimize.strategy=ZORDER", "sort.columns", cure="")
def curve_without_columns(job: Job, cured: bool) -> None:
    """Z-order clustering leaves the rows in the order in which they came."""
    job.options |= {**NEW_FILES, **CLUSTERING, "hoodie.layout.optimize.strategy": "ZORDER"}
    job.options[PLAN + "sort.columns"] = "amount,ts" if cured else None
    for first in 0, 10:
        job.write(orders(first, first + 10, region="'north'", amount="n * 7 % 20"))
    amounts = [row[0] for row in job.read().select("amount").collect()]
    assert clusterings(job) == 1 and (amounts == sorted(amounts)) == cured
