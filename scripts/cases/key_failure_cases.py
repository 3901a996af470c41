"""Writes that fail on their keys, their ordering field or their partition path."""

from case import NEW, case
from job import WRITE, Job, orders
from refusal import fails, mend_options, mend_rows

KEY, PARTITION, GENERATOR = WRITE + "recordkey.field", WRITE + "partitionpath.field", WRITE + "keygenerator.class"
TIME = "hoodie.keygen.timebased."
BY_DAY = {
    PARTITION: "placed_at",
    GENERATOR: "org.apache.hudi.keygen.TimestampBasedKeyGenerator",
    TIME + "timestamp.type": "DATE_STRING",
    TIME + "input.dateformat": "dd.MM.yyyy HH:mm",
    TIME + "output.dateformat": "yyyy-MM-dd",
}
PLACED = orders(placed_at="concat('0', 3 + n % 2, '.10.2026 09:', 10 + n)")
SOME_NULL = "if(n = 25, null, concat('zqv', n))"


@fails("write", "`id` is null or empty")
def null_record_key(job: Job) -> None:
    """An upsert fails on a batch in which some rows have no key."""
    job.write(orders())
    batch = orders(20, 30, id=SOME_NULL)
    mend_rows(job, "cannot be null or empty", batch, f"select * from ({batch}) where id is not null")


@case("write-failed", ["{failed}", "{later}", "got over it"], level="info", releases=[NEW])
def failure_got_over(job: Job) -> None:
    """The driver's log holds a failed write, and whoever is on call asks whether anything is still wrong."""
    job.write(orders())
    with job.failing("cannot be null or empty"):
        job.write(orders(20, 30, id=SOME_NULL))
    failed = job.instants("requested")[-1]
    job.write(orders(20, 30))
    job.note(failed=failed, later=job.instants()[-1])
    job.sick()


@fails("write", "`id`, `shop`")
def null_complex_key(job: Job) -> None:
    """An upsert with a key of two fields fails on a row that has neither."""
    job.options[KEY] = "id,shop"
    batch = orders(20, 30, id=SOME_NULL, shop="nullif(n, 25)")
    mend_rows(job, "cannot be entirely null or empty", batch, f"select * from ({batch}) where id is not null")


@fails("write", "`id`")
def key_column_absent(job: Job) -> None:
    """An upsert fails after the source has renamed the key's column."""
    mend_rows(job, "cannot be null or empty", orders(id=None, order_id="concat('zqv', n)"), orders())


@fails("write", "`ts`", "`TS`")
def ordering_column_absent(job: Job) -> None:
    """A first write fails because the source spells the ordering column in capitals."""
    mend_rows(job, "field not found in record", orders(ts=None, TS="100L"), orders())


@fails("write", "`changed_at`", "coalesce", thread=9390)
def null_ordering_value(job: Job) -> None:
    """An upsert that has worked for days fails while it builds its records."""
    job.options[WRITE + "precombine.field"] = "changed_at"
    job.write(orders(ts=None, changed_at="nullif(100L, 0L)"))
    changed_at = "if(n % 5 = 0, null, 200L)"
    wrong, right = (orders(10, 30, ts=None, changed_at=sql) for sql in (changed_at, f"coalesce({changed_at}, 150L)"))
    mend_rows(job, "Ordering value is null" if job.old else "getOrderingValue", wrong, right)


@fails("write", r"input\.dateformat", "quotes", "new path", thread=4946)
def date_format_in_quotes(job: Job) -> None:
    """The first write fails to parse dates that plainly fit the format given."""
    formats = {key: value for key, value in BY_DAY.items() if key.endswith("dateformat")}
    quoted = {key: f'"{value}"' for key, value in formats.items()}
    mend_options(job, "Unable to parse input partition field", BY_DAY | quoted, formats, PLACED, "overwrite")
    assert len(list(job.path.glob("2026-10-0?"))) == 2


@fails("write", "`placed_at`", "yyyy-MM-dd", "9999-99-99 99:99:99")
def date_format_differs(job: Job) -> None:
    """The first write fails on dates that have a time of day, which the format has not."""
    key = TIME + "input.dateformat"
    wrong, rows = BY_DAY | {key: "yyyy-MM-dd"}, orders(placed_at="concat('2026-10-03 09:10:', 10 + n)")
    mend_options(job, "Unable to parse input partition", wrong, {key: "yyyy-MM-dd HH:mm:ss"}, rows, "overwrite")


@fails("write", r"timestamp\.type")
def timestamp_type_absent(job: Job) -> None:
    """The timestamp generator is given its formats, and is not told what the column holds."""
    key = TIME + "timestamp.type"
    mend_options(job, "timestamp.type", {**BY_DAY, key: None}, {key: "DATE_STRING"}, PLACED)


@fails("write", r"scalar\.time\.unit")
def scalar_without_unit(job: Job) -> None:
    """The timestamp generator is told that the column is a number, and not of what."""
    wrong = {**BY_DAY, TIME + "timestamp.type": "SCALAR", TIME + "timestamp.scalar.time.unit": "day"}
    mend_options(job, "TimeUnit", wrong, {TIME + "timestamp.scalar.time.unit": "days"}, orders(placed_at="20700L"))


@fails("write", "region:SIMPLE")
def custom_generator_without_types(job: Job) -> None:
    """The custom key generator refuses a plain list of partition fields."""
    wrong = {GENERATOR: "org.apache.hudi.keygen.CustomKeyGenerator"}
    mend_options(job, "in proper format", wrong, {PARTITION: "region:SIMPLE"})


@fails("write", "ComplexKeyGenerator")
def simple_generator_with_two_fields(job: Job) -> None:
    """The simple key generator is named for a key of two fields."""
    wrong = {KEY: "id,amount", GENERATOR: "org.apache.hudi.keygen.SimpleKeyGenerator"}
    mend_options(job, "Single record-key field", wrong, {GENERATOR: "org.apache.hudi.keygen.ComplexKeyGenerator"})


@fails("write", "NonpartitionedKeyGenerator")
def simple_generator_without_partition(job: Job) -> None:
    """The simple key generator is named for a table with no partitions."""
    wrong = {PARTITION: "", GENERATOR: "org.apache.hudi.keygen.SimpleKeyGenerator"}
    mend_options(job, "non-empty", wrong, {GENERATOR: "org.apache.hudi.keygen.NonpartitionedKeyGenerator"})


@fails("write", r"drop\.duplicates", r"recordkey\.field")
def duplicates_dropped_without_key(job: Job) -> None:
    """A job that names no record key asks Hudi to drop duplicates."""
    wrong = {KEY: None, WRITE + "operation": "insert", WRITE + "insert.drop.duplicates": "true"}
    mend_options(job, "auto generation of record keys", wrong, {KEY: "id"}, mode="overwrite")
