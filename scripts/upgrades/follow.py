"""Follows the steps that hudi-doctor prints for an upgrade, to the letter."""

import shutil
from typing import Any

from job import Job
from lab import Lab, Seen
from tables import Trial, rows

OLD_RELEASE_ENDS = "read-with-new-release"


def run_sql(job: Job, command: str) -> list[list[Any]]:
    """Runs each statement, and returns the rows of those that are queries."""
    results = [(line, job.sql(line.removesuffix(";")).collect()) for line in command.splitlines()]
    return [list(row) for line, found in results if line.startswith("select ") for row in found]


def take(job: Job, step: Any) -> Any:
    """Takes one step with the job's own release, and returns what a query gave."""
    if step["run_in"] == "Spark SQL":
        return run_sql(job, step["command"])
    if step["run_in"] == "writer options":
        job.options |= dict(line.split("=", 1) for line in step["command"].splitlines())
    elif step["run_in"] == "hoodie.properties":
        with (job.path / ".hoodie/hoodie.properties").open("a") as file:
            print(step["command"], file=file)
    elif step["id"] == "remove-option":
        del job.options[step["action"].split("`")[1]]
    elif step["id"] == "write-with-0.15":
        job.write(rows(100, "untouched"))
    else:
        assert step["id"] in ("note", "advice", "stop-writers"), step
    return None


def prepare(lab: Lab, trial: Trial, target: str, name: str) -> None:
    """Follows the findings' remedies, and the plan as far as it uses today's release, and keeps the result."""
    job = lab.job(trial.table, trial.options, trial.table.name, hours=13)
    before, taken, seen = dict(job.options), [], set[str]()
    while True:
        report = lab.report(job, target)
        new = [f for f in report["findings"] if f["id"] in set(report["upgrade"]["findings"]) - seen]
        if not new:
            break
        for finding in new:
            seen.add(finding["id"])
            results = {step["id"]: take(job, step) for step in finding["remedy"]}
            assert results.get("count-rows") == results.get("check-rows") or "check-rows" not in results, results
            taken += list(results)
            job.sql("reset")
    plan = [step for step in report["upgrade"]["steps"] if not step["action"].startswith("Or")]
    ids = [step["id"] for step in plan]
    if set(taken) <= {"note", "advice"} and not trial.follow:
        lab.note(name + ".prepared", None)
        shutil.rmtree(job.path)
        return
    figures = [take(job, step) for step in plan[: ids.index(OLD_RELEASE_ENDS)]][-1]
    changed = {key: job.options.get(key) for key in before | job.options if before.get(key) != job.options.get(key)}
    followed = {"steps": [step for step in taken + ids if step not in ("note", "advice")], "options": changed}
    followed |= {"readiness": report["upgrade"]["readiness"]}
    query = plan[ids.index("count-before-upgrade")]["command"]
    lab.note(name + ".prepared", {"followed": followed, "query": query, "figures": figures})
    lab.keep(job, name + ".prepared")


def finish(lab: Lab, trial: Trial, name: str) -> Seen:
    """Takes the rest of the plan with the new release."""
    prepared = lab.noted(name + ".prepared")
    job = lab.job(trial.table, {**trial.options, **prepared["followed"]["options"]}, name + ".prepared", hours=24)
    same_figures = run_sql(job, prepared["query"]) == prepared["figures"]
    seen = lab.move(job, trial.table, name + ".followed")
    [[_, _, repeated_before]], [[_, _, repeated]] = prepared["figures"], run_sql(job, prepared["query"])
    lab.keep(job, name + ".followed")
    return seen | {"passes_checks": same_figures and repeated == repeated_before, **prepared["followed"]}
