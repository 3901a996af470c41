"""Problems with a table's schema."""

from case import OLD, case
from job import Job, orders


@case("schema-incompatible-change", ["`amount` was dropped", "{dropped}"], releases=[OLD])
def column_dropped(job: Job, cured: bool) -> None:
    """After a batch that lacked a column, queries no longer have it."""
    job.options["hoodie.datasource.write.schema.allow.auto.evolution.column.drop"] = "true"
    job.write(orders())
    job.write(orders(20, 30) if cured else orders(20, 30, amount=None))
    assert ("amount" in job.read().columns) == cured
    job.note(dropped=job.instants()[1])
