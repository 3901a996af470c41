"""One person's Spark job and its table, with what they could hand over: the last options, and the log."""

import io
import json
import shutil
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from engine import Engine

LAKE = Path("/data/lake")  # Hudi writes a table's absolute path into its plans.
START = datetime(2026, 10, 5, 6, tzinfo=UTC)
COW, MOR = "COPY_ON_WRITE", "MERGE_ON_READ"
WRITE = "hoodie.datasource.write."

Options = Mapping[str, str | None]
"""An option that is None is left out."""

SMALL_AND_QUICK = {
    "hoodie.metadata.enable": "false",
    "hoodie.embed.timeline.server": "false",
    "hoodie.write.markers.type": "DIRECT",
    "hoodie.index.bloom.num_entries": "100",  # The default filter adds 430 KB to every file.
    "hoodie.memory.dfs.buffer.max.size": "65536",
}


def orders(first: int = 0, last: int = 20, **columns: str | None) -> str:
    """Returns a query for the orders numbered `n`. Keywords add or replace columns, and None leaves one out.

    "zqv" marks a row's value, which no report may hold.
    """
    usual = {"id": "concat('zqv', n)", "ts": "100L", "region": "if(n % 2 = 0, 'north', 'south')", "amount": "n * 7"}
    select = ", ".join(f"{sql} as {name}" for name, sql in {**usual, **columns}.items() if sql)
    return f"select {select} from range({first}, {last}) as numbers(n)"


class Job:
    def __init__(self, engine: Engine, name: str, archive: tarfile.TarFile) -> None:
        self.engine, self.name, self.path, self._archive = engine, name, LAKE / name, archive
        self.options: dict[str, str | None] = {
            **SMALL_AND_QUICK,
            "hoodie.table.name": name,
            WRITE + "recordkey.field": "id",
            WRITE + "precombine.field": "ts",
            WRITE + "partitionpath.field": "region",
        }
        self.used: dict[str, str] = {}
        """The options that the report is given."""
        self.log = ""
        self._notes: dict[str, str] = {}
        self._cure: dict[str, str] = {}
        self._sick_keys: set[str] | None = None
        self.was_sick = False
        shutil.rmtree(self.path, ignore_errors=True)
        engine.spark.sql("reset")
        engine.spark.sql(f"drop table if exists {name}")
        engine.jvm.SimFileSystem.revive()
        engine.begin(START.timestamp(), "UTC")

    @property
    def old(self) -> bool:
        """Whether this is Hudi 0.x."""
        return self.engine.version < "1"

    def wait(self, minutes: float) -> None:
        self.engine.set_time(self.engine.now() + minutes * 60)

    def write(self, query: str, options: Options | None = None, mode: str = "append", after: float = 60) -> None:
        """Writes the rows of a query, so many minutes from now."""
        self.wait(after)
        self.used = {key: value for key, value in {**self.options, **(options or {})}.items() if value is not None}
        self.sql(query).write.format("hudi").options(**self.used).mode(mode).save(str(self.path))

    def sql(self, text: str) -> DataFrame:
        return self.engine.spark.sql(text)

    def read(self, options: Mapping[str, str] | None = None) -> DataFrame:
        return self.engine.spark.read.format("hudi").options(**(options or {})).load(str(self.path))

    @property
    def timeline(self) -> Path:
        layout2 = self.path / ".hoodie/timeline"
        return layout2 if layout2.is_dir() else self.path / ".hoodie"

    def instants(self, suffix: str = "commit") -> list[str]:
        """Returns the times of the timeline's files that end so, oldest first. By default, the completed writes."""
        names = (file.name for file in self.timeline.iterdir())
        return sorted(name[:17] for name in names if name[0].isdigit() and name.endswith(suffix))

    @contextmanager
    def failing(self, text: str, unless: bool = False) -> Iterator[None]:
        """The block must throw an error that holds `text`, which goes into the log as a driver prints it."""
        try:
            yield
        except (Py4JJavaError, PySparkException) as error:
            java = getattr(error, "java_exception", None) or getattr(error, "_origin", None)
            trace = self.engine.jvm.org.apache.spark.util.Utils.exceptionString(java) if java else str(error)
            assert text in trace and not unless, trace
            when = datetime.fromtimestamp(self.engine.now(), UTC)
            self.log += f"{when:%y/%m/%d %H:%M:%S} ERROR ApplicationMaster: User class threw exception: \n{trace}"
        else:
            assert unless, f"nothing threw {text}"

    def note(self, **values: object) -> None:
        """Keeps values that differ from run to run, such as instants, for the case's expressions."""
        self._notes |= {name: str(value) for name, value in values.items()}

    def cure(self, options: Options) -> None:
        """Changes the job's options as the remedy says. A step that the case proves may print no others."""
        self.options |= options
        self._cure |= {key: value for key, value in options.items() if value is not None}

    def sick(self, drops_keys: bool = False) -> None:
        """Saves the table as it is. Unless the cure is meant to drop some, every key must be there at the end."""
        keys = self.save("sick")
        self._sick_keys = None if drops_keys or keys is None else set(keys)
        self.was_sick, self.log = True, ""

    def cured(self) -> None:
        keys = self.save("cured")
        assert (self._sick_keys or set()) <= set(keys or ()), "the cure lost rows"

    def save(self, folder: str) -> list[str] | None:
        """Adds the table, the options and the log to the archive, and returns the key of each row that Spark reads."""
        keys = None
        with suppress(Py4JJavaError, PySparkException):
            keys = [row[0] for row in self.read().select("_hoodie_record_key").collect()]
        if self.path.exists():
            self._archive.add(self.path, f"{folder}/table", filter=without_owner)
        as_of = datetime.fromtimestamp(self.engine.now() + 300, UTC)
        state: dict[str, Any] = {"as_of": f"{as_of:%Y-%m-%dT%H:%M:%SZ}", "notes": self._notes, "cure": self._cure}
        state["rows"] = None if keys is None else len(keys)
        properties = "".join(f"{key}={value}\n".replace("\\", "\\\\") for key, value in self.used.items())
        for name, text in ("job.properties", properties), ("driver.log", self.log), ("state.json", json.dumps(state)):
            if text:
                entry = tarfile.TarInfo(f"{folder}/{name}")
                entry.size, entry.mtime = len(text.encode()), int(self.engine.now())
                self._archive.addfile(entry, io.BytesIO(text.encode()))
        return keys


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)
