"""What the cases of failures that Hudi or Spark refuses outright have in common."""

from collections.abc import Callable, Sequence

from case import ISSUES, NEW, OLD, Play, case
from job import SMALL_AND_QUICK, Job, Options, orders

BOTH = (OLD, NEW)
ROWS = orders(10, 30)


def fails(
    work: str, *says: str, on: Sequence[str] = BOTH, thread: int = 0, also: Sequence[str] = (), props: bool = True
) -> Callable[[Play], Play]:
    """Declares a case in which a "write", "read", "sync" or "statement" fails, and the entry's cure is taken."""
    return case(
        f"{work}-failed",
        says,
        level="critical" if work == "write" else "warning",
        never_says=["own code"],
        also=also,
        proves=["cure-failure"],
        releases=on,
        props=props,
        thread=f"{ISSUES}{thread}" if thread else "",
    )


def mend_rows(job: Job, text: str, wrong: str, right: str) -> None:
    """The write of one query fails, and that of the other succeeds."""
    with job.failing(text):
        job.write(wrong)
    job.sick()
    job.write(right)


def mend_options(job: Job, text: str, wrong: Options, right: Options, rows: str = ROWS, mode: str = "append") -> None:
    """The same rows are refused under some options, and written under others."""
    job.options |= wrong
    with job.failing(text):
        job.write(rows)
    job.sick()
    job.cure(right)
    job.write(rows, mode=mode)


def create(job: Job, columns: str = "id string, ts bigint, amount bigint, region string", **more: str) -> str:
    """Returns the statement that makes the job's table."""
    properties = {**SMALL_AND_QUICK, "primaryKey": "id", "preCombineField": "ts", **more}
    listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
    return (
        f"create table {job.name} ({columns}) using hudi partitioned by (region) "
        f"location '{job.path}' tblproperties ({listed})"
    )


def in_catalog(job: Job, **more: str) -> None:
    """Makes the table by SQL, with twenty rows."""
    for key, value in SMALL_AND_QUICK.items():
        job.sql(f"set {key}={value}")
    job.sql(create(job, **more))
    job.wait(60)
    job.sql(f"insert into {job.name} select id, ts, amount, region from ({orders()})")


def mend_statement(job: Job, text: str, wrong: str, *right: str) -> None:
    """One statement is refused, and the others do what it was meant to."""
    job.wait(60)
    with job.failing(text):
        job.sql(wrong).collect()
    job.sick()
    job.wait(60)
    for statement in right:
        job.sql(statement).collect()
