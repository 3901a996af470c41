"""Has real Hudi upgrade the tables of tables.py, as they are and by hudi-doctor's steps, and saves what it saw.

Run it with `make upgrades`. It needs Linux, gcc, JDK 17 and leave to write in /data/lake.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from engine import Engine
from follow import finish, prepare
from lab import SAVED, Lab, job_options
from tables import READERS, RELEASES, TABLES, TRIALS, Trial

ROOT = Path(__file__).resolve().parents[2]

Task = tuple[str, Callable[[Lab], object]]
"""The name of a note, and the work that makes it or returns its value."""


def moves() -> Iterator[tuple[Trial, str, str]]:
    """Yields each trial with each later release, and the name of the pair."""
    for trial in TRIALS:
        for target in RELEASES[RELEASES.index(trial.table.writer) + 1 :]:
            yield trial, target, f"{trial.name}-{target}"


def writing(release: str, work: Path) -> Iterator[Task]:
    for table in TABLES.values():
        if table.writer == release:
            yield table.name, partial(Lab.create, table=table)
    for trial, target, name in moves():
        if trial.table.writer == release and trial.follow is not False:
            yield name + ".prepared", partial(prepare, trial=trial, target=target, name=name)
        if target == release:
            yield name + ".seen", partial(Lab.as_is, trial=trial, name=name)
            if noted(work, name + ".prepared"):
                yield name + ".followed.seen", partial(finish, trial=trial, name=name)


def reading(release: str, work: Path) -> Iterator[Task]:
    for trial, target, name in moves():
        for result in name, name + ".followed":
            if trial.read and target != release and noted(work, result):
                yield f"{result}.read-by-{release}", partial(Lab.can_read, table=trial.table, name=result)


def noted(work: Path, name: str) -> Any:
    file = work / f"{name}.json"
    return json.loads(file.read_text()) if file.exists() else None


@contextmanager
def open_lab(release: str, work: Path, doctor: Path) -> Iterator[Lab]:
    install = [str(ROOT / "scripts/tools.sh"), "python", f"hudi@{RELEASES[0]}", f"hudi@{release}"]
    tools = Path(subprocess.check_output(install, text=True).strip())
    with tempfile.TemporaryDirectory() as scratch:
        # The job's own payload is compiled against the oldest release, as it would be before an upgrade.
        class_path = f"{tools}/hudi/hudi-spark3.5-bundle_2.12-{RELEASES[0]}.jar:{tools}/spark/jars/*"
        payload = ROOT / "scripts/remedies/KeepStoredValues.java"
        subprocess.run(["javac", "-proc:none", "-nowarn", "-cp", class_path, "-d", scratch, payload], check=True)
        with closing(Engine(release, tools, Path(scratch))) as engine:
            engine.spark.sparkContext.setLogLevel("OFF")
            yield Lab(engine, work, doctor)


def run(release: str, tasks: Iterator[Task], work: Path, doctor: Path) -> None:
    todo = [(name, task) for name, task in tasks if not (work / f"{name}.json").exists()]
    if not todo:
        return
    with open_lab(release, work, doctor) as lab:
        for name, task in todo:
            result = task(lab)
            if result is not None:
                lab.note(name, result)
            print(release, name, "" if result is None else result, flush=True)


def outcome(work: Path, name: str) -> Any:
    seen = noted(work, name + ".seen")
    readers = {release: noted(work, f"{name}.read-by-{release}") for release in READERS}
    return seen and seen | {"readers": {release: can for release, can in readers.items() if can is not None}}


def save(work: Path) -> None:
    lines = [
        json.dumps(
            {
                "name": trial.name,
                "table": trial.table.name,
                "from": trial.table.writer,
                "to": target,
                "as_is": outcome(work, name),
                "followed": outcome(work, name + ".followed"),
                "options": job_options(trial.table, trial.options),
            }
        )
        for trial, target, name in moves()
    ]
    (SAVED / "record.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("doctor", type=Path, help="the binary whose steps are followed")
    parser.add_argument("--work", type=Path, help="keep the tables in this folder, and do only what it lacks")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as fresh:
        work = args.work or Path(fresh)
        work.mkdir(exist_ok=True)
        for phase, releases in (writing, RELEASES), (reading, READERS):
            for release in releases:
                run(release, phase(release, work), work, args.doctor.resolve())
        save(work)


if __name__ == "__main__":
    main()
