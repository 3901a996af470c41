"""Options whose key or value Hudi does not read as it was meant."""

import shutil
from collections.abc import Callable, Sequence

import pyarrow.parquet

from case import ISSUES, NEW, OLD, Play, case
from job import MOR, WRITE, Job, Options, orders

IGNORED, WRONG, TWICE = "option-ignored", "option-value-wrong", "option-set-twice"
OLD_RETAINED, NEW_RETAINED = "hoodie.cleaner.commits.retained", "hoodie.clean.commits.retained"
CODEC, MAX_SIZE = "hoodie.parquet.compression.codec", "hoodie.parquet.max.file.size"


def mistake(
    finds: str,
    *says: str,
    release: str = OLD,
    level: str = "warning",
    cure: str = "change-options",
    issue: int = 0,
    also: str = "",
) -> Callable[[Play], Play]:
    return case(
        finds,
        says,
        level=level,
        also=also.split(),
        releases=[release],
        flags=["--hudi-version", release],
        proves=[cure] if cure else [],
        thread=f"{ISSUES}{issue}" if issue else "",
    )


def update(job: Job, writes: int) -> None:
    for _ in range(writes):
        job.write(orders(0, 2))


def never_cleans(job: Job, wrong: Options, cure: Options) -> None:
    """One commit is meant to be retained, so the third write should clean."""
    job.options |= wrong
    update(job, 3)
    assert not job.instants(".clean")
    job.sick()
    job.cure(cure)
    update(job, 1)
    assert job.instants(".clean")


def refuses(job: Job, text: str, key: str, wrong: str, right: str) -> None:
    update(job, 1)
    with job.failing(text):
        job.write(orders(0, 2), {key: wrong})
    job.log = ""
    job.sick()
    job.cure({key: right})
    update(job, 1)


def codecs(job: Job) -> Sequence[str]:
    """Returns how the files of the last write are compressed."""
    files = job.path.glob(f"*/*_{job.instants()[-1]}.parquet")
    return sorted({pyarrow.parquet.read_metadata(file).row_group(0).column(0).compression for file in files})


@mistake(IGNORED, "commit\\.retained` \\(line \\d+\\) is not a key", OLD_RETAINED, "the default, 10")
def key_misspelt(job: Job) -> None:
    """Old files stay, though the job retains one commit."""
    wrong = "hoodie.cleaner.commit.retained"
    never_cleans(job, {wrong: "1"}, {wrong: None, OLD_RETAINED: "1"})


@mistake(IGNORED, "0.15.0 does not have `" + NEW_RETAINED, OLD_RETAINED)
def key_of_a_later_release(job: Job) -> None:
    """Old files stay, though the job retains one commit as the newest manual says."""
    never_cleans(job, {NEW_RETAINED: "1"}, {NEW_RETAINED: None, OLD_RETAINED: "1"})


@mistake(IGNORED, "still works", NEW_RETAINED, release=NEW, level="info")
def key_renamed(job: Job) -> None:
    """The manual no longer has the option by which the job retains one commit."""
    job.options[OLD_RETAINED] = "1"
    update(job, 3)
    assert len(job.instants(".clean")) == 1
    job.sick()
    job.cure({OLD_RETAINED: None, NEW_RETAINED: "1"})
    update(job, 1)
    assert len(job.instants(".clean")) == 2


@mistake(
    IGNORED, "compaction\\.delta_commits", "Flink's", "hoodie\\.compact\\.inline\\.max\\.delta\\.commits=2", issue=8975
)
def key_of_flink(job: Job) -> None:
    """A Spark job that asks for a compaction after two delta commits has had none after three."""
    job.options |= {WRITE + "table.type": MOR, "compaction.delta_commits": "2"}
    update(job, 3)
    assert not job.instants(".commit")
    job.sick()
    job.cure({"compaction.delta_commits": None, "hoodie.compact.inline.max.delta.commits": "2"})
    update(job, 1)
    assert job.instants(".commit")


@mistake(IGNORED, "does not take `spark\\.` in front", CODEC + "=snappy")
def key_with_spark_in_front(job: Job) -> None:
    """The files are compressed with gzip, though the job asks for snappy."""
    job.options["spark." + CODEC] = "snappy"
    update(job, 1)
    assert codecs(job) == ["GZIP"]
    job.sick()
    job.cure({"spark." + CODEC: None, CODEC: "snappy"})
    update(job, 1)
    assert codecs(job) == ["SNAPPY"]


@mistake(
    IGNORED,
    "hoodie\\.table\\.type",
    "is what the table stores",
    "load a new table",
    cure="",
    also="option-differs-from-table",  # which refuses the next write
)
def key_of_the_table(job: Job, cured: bool) -> None:
    """A table that was asked to be merge-on-read has no log files."""
    job.options[WRITE + "table.type" if cured else "hoodie.table.type"] = MOR
    update(job, 1)
    assert bool(job.instants(".deltacommit")) == cured


@mistake(TWICE, OLD_RETAINED + "=1`", f"`{NEW_RETAINED}` counts", release=NEW, cure="remove-options")
def two_names_of_one_option(job: Job) -> None:
    """Old files stay, though the last line of the job's options retains one commit."""
    job.options |= {NEW_RETAINED: "50", OLD_RETAINED: "1"}
    update(job, 3)
    job.sick()
    job.cure({OLD_RETAINED: None})
    update(job, 1)
    assert not job.instants(".clean")


@mistake(WRONG, "hoodie\\.clean\\.automatic", "`yes`, which Hudi reads as false")
def yes_for_true(job: Job) -> None:
    """The cleaner never runs, though it is switched on."""
    never_cleans(job, {OLD_RETAINED: "1", "hoodie.clean.automatic": "yes"}, {"hoodie.clean.automatic": "true"})


@mistake(WRONG, "`128MB`", "whole number of bytes")
def size_with_a_unit(job: Job) -> None:
    """A write fails on a number that it cannot parse."""
    refuses(job, 'For input string: "128MB"', MAX_SIZE, "128MB", "134217728")


@mistake(WRONG, "is in bytes, so 128 is not 128 MB")
def megabytes_for_bytes(job: Job) -> None:
    """Eight rows make several files in each partition."""
    job.options |= {MAX_SIZE: "128", WRITE + "operation": "insert"}
    job.write(orders(0, 8))
    assert job.read().select("_hoodie_file_name").distinct().count() >= 4
    job.sick()
    job.cure({MAX_SIZE: "134217728"})
    job.write(orders(8, 16))
    assert job.read().where("amount >= 56").select("_hoodie_file_name").distinct().count() == 2


@mistake(WRONG, "`bloom`, but Hudi takes it only as `BLOOM`", release=NEW)
def choice_in_lower_case(job: Job) -> None:
    """A write fails on an index type that the manual lists."""
    refuses(job, "No enum constant", "hoodie.index.type", "bloom", "BLOOM")


@mistake(WRONG, "`bulkinsert`, which Hudi does not have")
def choice_misspelt(job: Job) -> None:
    """A write fails with "Invalid value of Type"."""
    update(job, 1)
    with job.failing("Invalid value of Type"):
        job.write(orders(2, 4), {WRITE + "operation": "bulkinsert"})
    job.log = ""
    job.sick()
    job.cure({WRITE + "operation": "bulk_insert"})
    job.write(orders(2, 4))


@mistake(WRONG, "It has `org.apache.hudi.keygen.SimpleKeyGenerator`")
def class_misspelt(job: Job) -> None:
    """The first write cannot load a key generator that Hudi has."""
    key = WRITE + "keygenerator.class"
    with job.failing("SimpleKeygenerator"):
        job.write(orders(0, 2), {key: "org.apache.hudi.keygen.SimpleKeygenerator"})
    job.log = ""
    job.sick()
    job.cure({key: "org.apache.hudi.keygen.SimpleKeyGenerator"})
    update(job, 1)


@mistake(WRONG, "the comment after the value of `" + OLD_RETAINED)
def comment_after_a_value(job: Job) -> None:
    """A write fails on a number that it cannot parse."""
    refuses(job, "For input string", OLD_RETAINED, "20  # for the auditors", "20")


@mistake(
    WRONG,
    "the quotes around the value of `[a-z.]*input\\.dateformat",
    "no date fits",
    "write to a new path",
    issue=4946,
)
def quotes_around_a_format(job: Job) -> None:
    """A write fails to parse dates that plainly fit the format."""
    timebased, query = "hoodie.keygen.timebased.", orders(0, 2, region="'05.10.2026'")
    job.options |= {
        WRITE + "keygenerator.class": "org.apache.hudi.keygen.TimestampBasedKeyGenerator",
        timebased + "timestamp.type": "DATE_STRING",
        timebased + "output.dateformat": "yyyy-MM-dd",
    }
    with job.failing("Invalid format"):
        job.write(query, {timebased + "input.dateformat": '"dd.MM.yyyy"'})
    job.log = ""
    job.sick()
    job.cure({timebased + "input.dateformat": "dd.MM.yyyy"})
    with job.failing("Config conflict"):
        job.write(query)
    job.log = ""
    shutil.rmtree(job.path)  # It stands for a new path.
    job.write(query)
    assert (job.path / "2026-10-05").is_dir()


@mistake(WRONG, "`zstandard`, which Hudi does not have")
def codec_misspelt(job: Job) -> None:
    """A write fails on a codec that Parquet knows by another name."""
    refuses(job, "No enum constant", CODEC, "zstandard", "zstd")


@mistake(WRONG, "`mm` is the minute", "`DD` is the day of the year", "load a new table", cure="")
def minutes_for_months(job: Job, cured: bool) -> None:
    """The rows of 5 October are in the folder of month 00, day 278."""
    timebased = "hoodie.keygen.timebased."
    job.options |= {
        WRITE + "keygenerator.class": "org.apache.hudi.keygen.TimestampBasedKeyGenerator",
        timebased + "timestamp.type": "DATE_STRING",
        timebased + "input.dateformat": "dd.MM.yyyy",
        timebased + "output.dateformat": "yyyy-MM-dd" if cured else "yyyy-mm-DD",
    }
    job.write(orders(0, 2, region="'05.10.2026'"))
    assert (job.path / ("2026-10-05" if cured else "2026-00-278")).is_dir()
