"""Writes and reads that fail on a schema or a type."""

from collections.abc import Iterator
from contextlib import contextmanager

from case import NEW, OLD
from job import Job, orders
from refusal import fails, mend_options, mend_rows

STATS = "hoodie.metadata.index.column.stats."


@fails("write", "`voucher`", "overwrit", thread=8341)
def column_left_out(job: Job) -> None:
    """A batch is refused for its schema, though it adds nothing and changes no type."""
    job.write(orders(voucher="if(n % 3 = 0, null, concat('zqv', n))"))
    mend_rows(job, "MissingSchemaFieldException", orders(20, 30), orders(20, 30, voucher="cast(null as string)"))


@fails("write", "`amount`", "batch, boolean", "table, long")
def column_type_changed(job: Job) -> None:
    """A batch is refused after the source has changed a column's type."""
    job.write(orders())
    mend_rows(job, "amount", orders(20, 30, amount="n > 25"), orders(20, 30, amount="cast(n > 25 as bigint)"))


@fails("write", "`price`", r"table, decimal\(10,2\)", r"batch, decimal\(10,4\)", on=[NEW])
def decimal_scale_changed(job: Job) -> None:
    """A batch is refused after a calculation has changed a decimal's scale."""
    price = "cast(n as decimal(10, 2))"
    job.write(orders(price=price))
    mend_rows(job, "price", orders(20, 30, price="cast(n as decimal(10, 4))"), orders(20, 30, price=price))


@fails("write", "`address`", "batch, string", "table, record")
def struct_became_text(job: Job) -> None:
    """A batch is refused because a column that was a struct arrives as JSON text."""
    address = "named_struct('town', concat('zqv', n))"
    job.write(orders(address=address))
    mend_rows(job, "address", orders(20, 30, address=f"to_json({address})"), orders(20, 30, address=address))


@fails("write", "`channel`", "nullable")
def new_column_not_nullable(job: Job) -> None:
    """A batch that adds a constant column is refused."""
    job.write(orders())
    mend_rows(
        job, "channel", orders(10, 30, channel="'zqv'"), orders(10, 30, channel="if(n is null or n < 0, null, 'zqv')")
    )


@fails("write", "unit-price")
def column_name_illegal(job: Job) -> None:
    """A first write fails on a column with a hyphen in its name."""
    mend_rows(job, "Illegal character", orders(0, 20, **{"`unit-price`": "n"}), orders(unit_price="n"))


@fails("write", "`amount`")
def column_twice(job: Job) -> None:
    """After a join, the rows have two columns of one name."""
    mend_rows(job, "amount", f"select *, amount from ({orders()})", orders())


@fails("write", "cast")
def column_of_null_type(job: Job) -> None:
    """A first write fails on a column that was filled with a bare null."""
    mend_rows(job, "null", orders(note="null"), orders(note="cast(null as string)"))


@fails("write", "map", "string")
def map_with_number_keys(job: Job) -> None:
    """A first write fails on a map whose keys are numbers."""
    right = orders(sizes="cast(map(n, 1) as map<string, int>)")
    mend_rows(job, "MapType", orders(sizes="map(n, 1)"), right)


@contextmanager
def with_executor_log(job: Job) -> Iterator[None]:
    """Puts what Hudi's write handles log before what the driver does."""
    log4j, name = job.engine.jvm.org.apache.logging.log4j, "org.apache.hudi.io"
    text = job.engine.jvm.java.io.StringWriter()
    layout = log4j.core.layout.PatternLayout.newBuilder().withPattern("%d{yy/MM/dd HH:mm:ss} %p %c{1}: %m%n%ex").build()
    appender = log4j.core.appender.WriterAppender.createAppender(layout, None, text, "case", False, True)
    appender.start()
    log4j.core.config.Configurator.setLevel(name, log4j.Level.ERROR)
    context = log4j.LogManager.getContext(False)
    logger = context.getConfiguration().getLoggerConfig(name)
    logger.setAdditive(False)
    logger.addAppender(appender, None, None)
    try:
        yield
    finally:
        context.getConfiguration().removeLogger(name)
        context.updateLoggers()
    job.log = text.toString() + job.log


@fails("write", r"array holds a null[^\"]*no place for one\.\"", "filter", on=[NEW])
def null_in_array(job: Job) -> None:
    """A write fails with no reason given, and an executor has logged that an array holds a null."""
    tags = "array('zqv', if(n = 3, null, 'zqv'))"
    with with_executor_log(job), job.failing("Failed to write to Hudi"):
        job.write(orders(tags=tags))
    assert "Array contains a null element" in job.log
    job.sick()
    job.write(orders(tags=f"filter({tags}, x -> x is not null)"))


@fails("write", "_hoodie_is_deleted", "boolean")
def delete_marker_not_boolean(job: Job) -> None:
    """A write fails because the column that marks deletes is text."""
    mend_rows(
        job, "BOOLEAN", orders(_hoodie_is_deleted="'false'"), orders(_hoodie_is_deleted="cast('false' as boolean)")
    )


@fails("write", "`parcel_no`", r"column\.list=id,ts,region,amount", on=[OLD], thread=7732)
def decimal_too_big_for_stats(job: Job) -> None:
    """A write fails on a decimal's precision, though every value fits its column."""
    job.options |= {"hoodie.metadata.enable": "true", STATS + "enable": "true"}
    amount = "cast(n * 7.5 as decimal(10, 2))"
    job.write(orders(amount=amount, parcel_no="cast(5000 + n as decimal(38, 0))"))
    rows = orders(20, 30, amount=amount, parcel_no="cast(4000000000000000000 + n as decimal(38, 0))")
    mend_options(job, "as max precision 30", {}, {STATS + "column.list": "id,ts,region,amount"}, rows)


@fails("read", "`quantity`", "{widened}", "int", "long", on=[OLD], thread=10309, props=False)
def widened_column_old_files(job: Job) -> None:
    """After a column went from int to long, writes succeed but a reader that leaves the files to Spark fails."""

    def read_as_parquet() -> int:
        table = job.read()
        return len(job.engine.spark.read.schema(table.schema).parquet(*table.inputFiles()).collect())

    job.write(orders(quantity="cast(n as int)"))
    job.write(orders(ts="200L", quantity="n") + " where n % 2 = 0")
    job.note(widened=job.instants()[1])
    with job.failing("Parquet column cannot be converted"):
        read_as_parquet()
    job.sick()
    job.write(orders(quantity="n") + " where n % 2 = 1")
    assert read_as_parquet() == 20


@fails("write", "try_cast", "bigint", on=[OLD])
def value_does_not_cast(job: Job) -> None:
    """Under ANSI rules, a write fails on one value that is not a number."""
    job.sql("set spark.sql.ansi.enabled=true")
    text = "if(n = 5, 'zqv', string(n))"
    mend_rows(
        job,
        "CAST_INVALID_INPUT",
        orders(amount=f"cast({text} as bigint)"),
        orders(amount=f"try_cast({text} as bigint)"),
    )
