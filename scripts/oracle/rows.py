#!/usr/bin/env python3
"""Has real Spark count the rows of each test table, and saves them in testdata/tables/rows.json.

Run it with the tools' Python and scripts/fixtures on PYTHONPATH, as `make fixtures` does. A table that Spark cannot
read is left out.
"""

import calendar
import json
import os
import subprocess
import tempfile
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from engine import Engine
from view import HERE, HUDI_0, HUDI_1, release_for

TABLES = HERE.parents[1] / "testdata/tables"


def unpack(table: Path, folder: Path) -> Path:
    """Keeps the files' times, by which Hudi orders some instants."""
    with zipfile.ZipFile(table) as archive:
        for entry in archive.infolist():
            modified = calendar.timegm(entry.date_time)
            os.utime(archive.extract(entry, folder), (modified, modified))
    return folder


def count(spark: SparkSession, table: Path) -> dict[str, Any] | None:
    """Returns the rows of a snapshot query, in all and by partition. Without meta fields, they have no partition."""
    with suppress(Py4JJavaError, PySparkException):
        rows, column = spark.read.format("hudi").load(str(table)), "_hoodie_partition_path"
        counted = rows.groupBy(column).count().collect() if column in rows.columns else []
        return {"rows": rows.count(), "partitions": dict(sorted((name, n) for name, n in counted if name is not None))}
    return None


def main() -> None:
    tools = Path(subprocess.check_output([HERE.parent / "tools.sh", "python", "hudi"], text=True).strip())
    answers: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as lake:
        tables = [unpack(table, Path(lake, table.stem)) for table in TABLES.glob("*.zip")]
        for release in HUDI_0, HUDI_1:
            with tempfile.TemporaryDirectory() as scratch, closing(Engine(release, tools, Path(scratch))) as engine:
                answers |= {t.name: count(engine.spark, t) for t in tables if release_for(str(t)) == release}
    lines = [f"{json.dumps(name)}: {json.dumps(answer)}" for name, answer in sorted(answers.items()) if answer]
    (TABLES / "rows.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
