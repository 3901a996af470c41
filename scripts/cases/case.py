"""Declares a problem that real Hudi is made to have, and what a right answer to it holds."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

OLD, NEW = "0.15.0", "1.2.0"
ISSUES = "https://github.com/apache/hudi/issues/"

Play = Callable[..., None]


@dataclass
class Case:
    name: str
    play: Play
    releases: Sequence[str]
    label: dict[str, Any]

    @property
    def has_twin(self) -> bool:
        return "cured" in inspect.signature(self.play).parameters


CASES: dict[str, Case] = {}


def case(
    finds: str,
    says: Sequence[str],
    *,
    level: str = "warning",
    never_says: Sequence[str] = (),
    also: Sequence[str] = (),
    proves: Sequence[str] = (),
    releases: Sequence[str] = (OLD, NEW),
    flags: Sequence[str] = (),
    props: bool = True,
    thread: str = "",
) -> Callable[[Play], Play]:
    """Declares a case, whose docstring gives the symptom. The function asserts the symptom and the cure in Hudi itself.

    `play(job)` runs once: it calls `job.sick()` when the symptom shows, and then cures the same table.
    `play(job, cured)` runs twice: with the mistake, and without it for the healthy twin.

    The report must have the finding `finds` at `level`, and that must match each expression in `says`, in which
    `{name}` is what the case gave to `job.note`. No finding may match one in `never_says`, and only those in `also` may
    be further warnings. `proves` names the steps of the remedy that the case follows. `props` is whether the report is
    given the options of the last write. `thread` credits the public thread that reported the problem.
    """

    def declare(play: Play) -> Play:
        assert play.__doc__, f"{play.__name__} does not give its symptom"
        assert play.__name__ not in CASES, f"two cases are called {play.__name__}"
        label = {
            "symptom": " ".join(play.__doc__.split()),
            "thread": thread,
            "releases": releases,
            "flags": flags,
            "props": props,
            "finds": finds,
            "level": level,
            "says": says,
            "never_says": never_says,
            "also": also,
            "proves": proves,
        }
        CASES[play.__name__] = Case(play.__name__, play, releases, {key: v for key, v in label.items() if v})
        return play

    return declare
