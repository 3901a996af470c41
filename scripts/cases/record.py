"""Has real Hudi play the cases of this folder, and saves each in testdata/cases.

Run it with `make cases`. It needs Linux, gcc, JDK 17 and leave to write in /data/lake.
"""

import argparse
import importlib
import io
import json
import subprocess
import sys
import tarfile
import tempfile
import time
import traceback
import zlib
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path

import pyarrow

from case import CASES, Case
from engine import Engine
from job import Job

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SAVED = ROOT / "testdata/cases"


def choose(patterns: list[str]) -> list[Case]:
    """Returns the cases whose name or module matches, and writes their labels."""
    for module in sorted(HERE.glob("*_cases.py")):
        importlib.import_module(module.stem)
    chosen = [
        c for c in CASES.values() if any(fnmatch(c.name, p) or fnmatch(c.play.__module__, p) for p in patterns or ["*"])
    ]
    if not chosen:
        sys.exit(f"no case matches {patterns}")
    for c in chosen:
        (SAVED / f"{c.name}.json").write_text(json.dumps(c.label, indent=1) + "\n")
    return chosen


def record(engine: Engine, c: Case) -> None:
    # The table's name must not give the answer away, nor be that of another case or release.
    name = f"orders_{zlib.crc32(f'{c.name}{engine.version}'.encode()) % 1_000_000}"
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        job = Job(engine, name, archive)
        if c.has_twin:
            c.play(job, cured=False)
            job.sick()
            job = Job(engine, name + "b", archive)
            c.play(job, cured=True)
        else:
            c.play(job)
            assert job.was_sick, "the case never calls job.sick()"
        job.cured()
    data = pyarrow.Codec("zstd", compression_level=12).compress(packed.getvalue(), asbytes=True)
    (SAVED / f"{c.name}-{engine.version}.tar.zst").write_bytes(data)


def record_all(engine: Engine, cases: list[Case]) -> bool:
    """Plays those of the cases that are for the engine's release, and reports whether all went as they say."""
    passed = True
    for c in (c for c in cases if engine.version in c.releases):
        began = time.monotonic()
        try:
            record(engine, c)
            print(f"ok {c.name} {engine.version} {time.monotonic() - began:.0f}s", flush=True)
        except Exception:
            passed = False
            lines = [line[:400] for line in traceback.format_exc().splitlines() if not line.startswith("\tat ")]
            print(f"FAILED {c.name} {engine.version}", *lines[:60], sep="\n", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="of cases or modules; all by default")
    parser.add_argument("--release", help="play only this release of Hudi")
    parser.add_argument("--labels", action="store_true", help="write the labels alone, with no JVM")
    args = parser.parse_args()
    cases, passed = choose(args.patterns), True
    for release in sorted({r for c in cases for r in c.releases if args.release in (None, r) and not args.labels}):
        install = [str(ROOT / "scripts/tools.sh"), "python", f"hudi@{release}"]
        tools = Path(subprocess.check_output(install, text=True).strip())
        with tempfile.TemporaryDirectory() as scratch, closing(Engine(release, tools, Path(scratch))) as engine:
            passed &= record_all(engine, cases)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
