"""What `tune` gives back."""

from __future__ import annotations

import html
from dataclasses import dataclass
from pathlib import Path

from ._database import Values, Word
from ._executor.errors import Error


class Status(Word):
    OK = "ok"
    COMPILE_FAILED = "compile_failed"
    COMPILE_TIMED_OUT = "compile_timed_out"
    BAD_ARGUMENTS = "bad_arguments"
    CANNOT_LAUNCH = "cannot_launch"
    LAUNCH_FAILED = "launch_failed"
    RAISED = "raised"
    CRASHED = "crashed"
    TIMED_OUT = "timed_out"
    TOO_MUCH_OUTPUT = "too_much_output"
    OUT_OF_BOUNDS = "out_of_bounds"
    INPUT_CHANGED = "input_changed"
    WRONG_OUTPUT = "wrong_output"
    IMPOSSIBLE_TIME = "impossible_time"
    OVER_MEMORY_LIMIT = "over_memory_limit"


@dataclass(frozen=True)
class Record:
    """The best config for one problem on one kind of device."""

    problem: Values
    config: Values
    time_ms: float
    speed_up: float | None  # Over the default config, which has the first value of each parameter.
    target: str
    verified: bool


@dataclass(frozen=True)
class Trial:
    """What came of one config on one problem."""

    problem: Values
    config: Values
    status: Status
    time_ms: float | None  # None for a rejection.
    log: str  # Why it was rejected.
    target: str
    id: int  # For `tunefarm reproduce`.

    def __repr__(self) -> str:
        outcome = f"time_ms={self.time_ms:.4g}" if self.time_ms else f"log={_first_line(self.log)!r}"
        return f"Trial(problem={self.problem}, config={self.config}, status={self.status!r}, {outcome})"


@dataclass(frozen=True)
class Run:
    primitive: str  # The name to look it up by.
    records: tuple[Record, ...]  # In the order of the problems.
    trials: tuple[Trial, ...]
    files: tuple[Path, ...]  # The system DBs that were written.
    campaign: int

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n  ".join([f"Run of {self._summary()}", *lines])

    def _repr_html_(self) -> str:
        def row(cells: tuple[str, ...], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        heading, *rows = self._rows()
        body = "".join(row(each, "td") for each in rows)
        caption = f"<caption>{html.escape(self._summary())}</caption>"
        return f"<table>{caption}<thead>{row(heading, 'th')}</thead><tbody>{body}</tbody></table>"

    def _summary(self) -> str:
        rejected = sum(trial.status != Status.OK for trial in self.trials)
        return f"{self.primitive}: {len(self.trials) - rejected} passed, {rejected} rejected"

    def _rows(self) -> list[tuple[str, ...]]:
        heading: tuple[str, ...] = ("problem", "config", "ms", "speed-up", "target")
        return [heading] + [
            (
                _assignments(each.problem),
                _assignments(each.config),
                f"{each.time_ms:.4g}",
                f"{each.speed_up:.2f}" if each.speed_up else "-",
                each.target,
            )
            for each in self.records
        ]


class TuningError(Error):
    """A problem got no record. `run` has the records of the others, and every trial."""

    __module__ = "tunefarm"

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message, run)
        self.run = run

    def __str__(self) -> str:
        return str(self.args[0])


def _assignments(values: Values) -> str:
    return " ".join(f"{name}={value!r}" for name, value in values.items())


def _first_line(log: str) -> str:
    return log.partition("\n")[0][:200]
