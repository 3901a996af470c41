"""Measures what the plugin costs. `make bench-plugin` runs it; docs/plugin.md explains the figures."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
UPSERTS = 8

RETAINED = {"ui.retainedJobs": 100, "ui.retainedStages": 200, "sql.ui.retainedExecutions": 10}
"""Spark's record of a stream's work is full within 20 commits, so that its growth cannot hide a leak."""


class Spark:
    def __init__(self, plugin: Path, release: str) -> None:
        self.tools = subprocess.check_output([HERE.parents[1] / "scripts/tools.sh", "--where"], text=True).strip()
        self.hudi, self.plugin = f"{self.tools}/hudi/hudi-spark3.5-bundle_2.12-{release}.jar", str(plugin.resolve())

    def time_callbacks(self, commits: int) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.check_call(["javac", "-proc:none", "-cp", self.hudi, "-d", scratch, HERE / "CallbackTimer.java"])
            subprocess.check_call(["jar", "cf", "timer.jar", "CallbackTimer.class"], cwd=scratch)
            self.submit("callbacks", commits, self.plugin, f"{scratch}/timer.jar")

    def submit(self, job: str, size: int, *jars: str) -> tuple[float, float]:
        """Runs a job of cost_jobs.py and prints its results. Returns its seconds, by the clock and of CPU."""
        command = [f"{self.tools}/spark/bin/spark-submit", "--properties-file", str(HERE / "spark.conf")]
        if with_plugin := self.plugin in jars:
            command += ["--conf", "spark.plugins=hudidoctor.DoctorPlugin"]
        if job == "stream":
            command += [f"--conf=spark.{name}={count}" for name, count in RETAINED.items()]
        command += ["--jars", ",".join([self.hudi, *jars]), str(HERE / "cost_jobs.py"), job, str(size)]
        env = os.environ | {
            "SPARK_HOME": f"{self.tools}/spark",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PYSPARK_PYTHON": sys.executable,
            "PYTHONDONTWRITEBYTECODE": "1",
            # A full collection otherwise leaves some dead objects in place, which a histogram counts as arrays of int.
            "JAVA_TOOL_OPTIONS": "-XX:MarkSweepAlwaysCompactCount=1",
        }
        with tempfile.TemporaryDirectory() as scratch, Path(scratch, "job.log").open("w+", errors="replace") as output:
            start = os.times()
            code = subprocess.call(command, cwd=scratch, env=env, stdout=output, stderr=output)
            end = os.times()
            output.seek(0)
            log = output.read()
        reported = "hudi-doctor: saved" in log and not re.search("hudi-doctor: (no report|could not)", log)
        if code != 0 or reported != with_plugin:
            raise RuntimeError(f"the job failed, or did not report as it should:\n{log[-6000:]}")
        for name, value in re.findall(r"RESULT (.*?)=(.*)", log):
            print(f"{name}: {value}", flush=True)
        cpu = end.children_user + end.children_system - start.children_user - start.children_system
        return end.elapsed - start.elapsed, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", type=Path, help="the plugin's jar")
    parser.add_argument("--hudi", default="1.2.0", help="the release to write with")
    parser.add_argument("--calls", type=int, default=10_000, help="commits to time on the writing thread; 0 for none")
    parser.add_argument("--rounds", type=int, default=3, help="runs of a whole job, with and without the plugin")
    parser.add_argument("--commits", type=int, default=120, help="commits of a stream, with and without; 0 for none")
    args = parser.parse_args()
    spark = Spark(args.plugin, args.hudi)
    if args.calls:
        spark.time_callbacks(args.calls)
    for _ in range(args.rounds):
        without, with_plugin = spark.submit("upserts", UPSERTS), spark.submit("upserts", UPSERTS, spark.plugin)
        for kind, a, b in zip(("by the clock", "of CPU"), without, with_plugin, strict=True):
            print(f"whole job, {kind}: {a:.1f} s without, {b:.1f} s with, {b / a:.2f}x", flush=True)
    if args.commits:
        for label, jars in ("without", []), ("with", [spark.plugin]):
            print(f"streaming, {label} the plugin:", flush=True)
            spark.submit("stream", args.commits, *jars)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
