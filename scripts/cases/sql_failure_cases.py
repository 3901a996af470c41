"""Statements that Hudi or Spark refuses."""

from case import NEW, OLD
from job import Job, orders
from refusal import create, fails, in_catalog, mend_statement

CHANGES = orders(15, 25, ts="200L")
UPSERT = "when matched then update set * when not matched then insert *"


def merge(job: Job, source: str = CHANGES, on: str = "t.id = s.id", then: str = UPSERT) -> str:
    return f"merge into {job.name} t using ({source}) s on {on} {then}"


def insert(job: Job, columns: str) -> str:
    return f"insert into {job.name} select {columns} from ({orders(20, 30)})"


@fails("statement", "equal")
def merge_on_inequality(job: Job) -> None:
    """MERGE INTO is refused for a condition that also compares the ordering field."""
    in_catalog(job)
    right = merge(job, then="when matched and s.ts > t.ts then update set * when not matched then insert *")
    mend_statement(job, "Currently only equality", merge(job, on="t.id = s.id and s.ts > t.ts"), right)


@fails("statement", "`ts`")
def merge_without_ordering_field(job: Job) -> None:
    """MERGE INTO is refused because neither its source nor its assignments have the ordering field."""
    in_catalog(job, recordMergeMode="EVENT_TIME_ORDERING")
    update = "when matched then update set t.amount = s.amount"
    mend_statement(job, "ts", merge(job, orders(ts=None), then=update), merge(job, then=update + ", t.ts = s.ts"))


@fails("statement", "`ts`", "cast", on=[NEW])
def merge_with_other_type(job: Job) -> None:
    """MERGE INTO is refused because the source has the ordering field as an int."""
    in_catalog(job)
    mend_statement(job, "data type mismatch", merge(job, orders(15, 25, ts="200")), merge(job))


@fails("statement", "`id`", on=[NEW])
def update_of_key(job: Job) -> None:
    """UPDATE is refused for setting the record key."""
    in_catalog(job)
    copy = f"insert into {job.name} select 'zqv99', ts, amount, region from {job.name} where id = 'zqv1'"
    mend_statement(job, "disallowed assignment", f"update {job.name} set id = 'zqv99' where id = 'zqv1'", copy)


@fails("statement", "column")
def insert_with_too_few_columns(job: Job) -> None:
    """INSERT is refused for a query that has fewer columns than the table."""
    in_catalog(job)
    mend_statement(job, "data columns", insert(job, "id, ts, region"), insert(job, "id, ts, amount, region"))


@fails("statement", "`amount`", "position")
def insert_in_other_order(job: Job) -> None:
    """INSERT is refused for a query that has the partition column in the middle."""
    in_catalog(job)
    mend_statement(
        job, "safely cast", insert(job, "id, ts, region, concat(amount)"), insert(job, "id, ts, amount, region")
    )


@fails("write", "MERGE INTO", on=[NEW])
def insert_of_known_key(job: Job) -> None:
    """INSERT in strict mode fails on a key that the table has."""
    in_catalog(job)
    job.sql("set hoodie.datasource.insert.dup.policy=fail")
    job.sql("set hoodie.spark.sql.insert.into.operation=insert")
    wrong = f"insert into {job.name} select id, ts, amount, region from ({CHANGES})"
    mend_statement(job, "Duplicate key found", wrong, "reset hoodie.datasource.insert.dup.policy", merge(job))


@fails("statement", "no table")
def create_over_no_table(job: Job) -> None:
    """CREATE TABLE with no columns is refused for a location that holds no table."""
    mend_statement(job, "Missing schema", f"create table {job.name} using hudi location '{job.path}'", create(job))


@fails("statement", "`order_id`")
def create_with_unknown_key(job: Job) -> None:
    """CREATE TABLE is refused for a primary key that is none of its columns."""
    mend_statement(job, "order_id", create(job, primaryKey="order_id"), create(job))


@fails("statement", r"schema\.on\.read\.enable")
def rename_column_without_schema_on_read(job: Job) -> None:
    """ALTER TABLE cannot rename a column."""
    in_catalog(job)
    rename = f"alter table {job.name} rename column amount to total"
    allow = "set hoodie.datasource.write.schema.allow.auto.evolution.column.drop=true"
    mend_statement(job, "RENAME COLUMN", rename, "set hoodie.schema.on.read.enable=true", allow, rename)
    assert job.sql(f"select sum(total) from {job.name}").collect()[0][0] == 1330


@fails("statement", "`amount`", r"schema\.on\.read\.enable")
def alter_type_without_schema_on_read(job: Job) -> None:
    """ALTER TABLE cannot widen a column."""
    in_catalog(job)
    widen = f"alter table {job.name} change column amount amount double"
    mend_statement(job, "changing column", widen, "set hoodie.schema.on.read.enable=true", widen)
    assert job.sql(f"select sum(amount) from {job.name}").collect()[0][0] == 1330


@fails("statement", "procedure")
def procedure_misspelt(job: Job) -> None:
    """CALL is refused for a procedure that Hudi does not have."""
    in_catalog(job)
    mend_statement(
        job, "show_commit", *(f"call {name}(table => '{job.name}')" for name in ("show_commit", "show_commits"))
    )


@fails("statement", "`instant_time`")
def procedure_without_argument(job: Job) -> None:
    """CALL is refused for leaving out an argument."""
    in_catalog(job)
    call = f"call show_commit_files(table => '{job.name}'%s)"
    mend_statement(job, "instant_time", call % "", call % f", instant_time => '{job.instants()[0]}'")


@fails("statement", "CREATE TABLE", on=[OLD])
def table_not_in_catalog(job: Job) -> None:
    """A table that was written by its path cannot be queried by its name."""
    job.write(orders())
    query = f"select * from {job.name}"
    mend_statement(job, "cannot be found", query, f"create table {job.name} using hudi location '{job.path}'", query)


@fails("statement", "`amont`", "`amount`", on=[OLD])
def column_misspelt(job: Job) -> None:
    """UPDATE is refused for a column that the table does not have."""
    in_catalog(job)
    mend_statement(job, "amont", *(f"update {job.name} set amount = {name} + 1" for name in ("amont", "amount")))


def without_extension(job: Job, text: str, statement: str) -> None:
    """A session that lacks Hudi's extension refuses a statement that the usual one takes."""
    jvm, spark = job.engine.jvm, job.engine.spark
    shared, sql = jvm.scala.Option.apply(spark._jsparkSession.sharedState()), jvm.org.apache.spark.sql
    nothing, no_options = jvm.scala.Option.empty(), jvm.PythonUtils.toScalaMap({})
    plain = sql.SparkSession(spark._jsc.sc(), shared, nothing, sql.SparkSessionExtensions(), no_options)
    plain.conf().unset("spark.sql.catalog.spark_catalog")
    with job.failing(text):
        plain.sql(statement)
    job.sick()
    job.wait(60)
    job.sql(statement).collect()


@fails("statement", "HoodieSparkSessionExtension", on=[OLD])
def merge_without_extension(job: Job) -> None:
    """MERGE INTO is refused because its source lacks `_hoodie_commit_time`."""
    in_catalog(job)
    without_extension(job, "_hoodie_commit_time", merge(job))


@fails("statement", "HoodieSparkSessionExtension", on=[OLD])
def call_without_extension(job: Job) -> None:
    """Spark says that CALL is a syntax error."""
    in_catalog(job)
    without_extension(job, "Syntax error", f"call show_commits(table => '{job.name}')")
