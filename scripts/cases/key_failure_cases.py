"""Writes that fail on their keys, their ordering field or their partition path."""

from case import ISSUES, OLD, case
from job import WRITE, Job, orders

CURE = ["cure-failure"]


@case("write-failed", ["`id` is null or empty"], level="critical", proves=CURE)
def null_record_key(job: Job) -> None:
    """An upsert fails on a batch in which some rows have no key."""
    job.write(orders())
    batch = orders(20, 30, id="if(n = 25, null, concat('zqv', n))")
    with job.failing("cannot be null or empty"):
        job.write(batch)
    job.sick()
    job.write(f"select * from ({batch}) where id is not null")


@case("write-failed", ["`changed_at`", "coalesce"], level="critical", proves=CURE, releases=[OLD], thread=ISSUES + "9390")
def null_ordering_value(job: Job) -> None:
    """An upsert that has worked for days fails while it builds its records."""
    job.options[WRITE + "precombine.field"] = "changed_at"
    job.write(orders(ts=None, changed_at="nullif(100L, 0L)"))
    changed_at = "if(n % 5 = 0, null, 200L)"
    with job.failing("Ordering value is null"):
        job.write(orders(10, 30, ts=None, changed_at=changed_at))
    job.sick()
    job.write(orders(10, 30, ts=None, changed_at=f"coalesce({changed_at}, 150L)"))
