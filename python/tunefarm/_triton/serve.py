"""Choosing a call's config from the records of a system DB."""

from __future__ import annotations

import functools
import json
import math
import re
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, TypeAlias

from .._executor import spelling
from .._executor.errors import InputError
from .._modules import Imports
from .._places import program
from .configs import OPTIONS, Plain, Row
from .folder import DESCRIPTION
from .kernel import Call, Kernel
from .support import say

Outcome: TypeAlias = Literal["served", "predicted", "missed"]

_MOST_LOGGED = 100
# In doublings of a size. Another type or word usually means other code.
_OTHER_KIND = 16


@dataclass(frozen=True)
class Choice:
    outcome: Outcome | None  # None where there was nothing to choose.
    config: Any  # None leaves the call to Triton's autotuner.


@dataclass(frozen=True)
class Device:
    backend: str
    processor: str = ""
    compute_units: int = 0
    product: str = ""

    def __str__(self) -> str:
        return f"{self.processor}:{self.compute_units} ({self.product})" if self.processor else "Triton's interpreter"


_INTERPRETER = Device("host")


@dataclass(frozen=True)
class _Record:
    kernel: str
    version: str
    is_widened: bool
    device: Device
    packages: frozenset[str]
    layout: str
    bytes: int
    key: Mapping[str, object]
    config: Mapping[str, Plain]
    failed_elsewhere: bool


def _read_key(words: Mapping[str, str]) -> dict[str, object]:
    return {name: spelling.read(word, {}) for name, word in words.items()}


def _record_of(row: Mapping[str, Any]) -> _Record | None:
    named = re.fullmatch(DESCRIPTION.format(name=r"(\w+)", version=r"(\w+)", space=r"(\w+)"), row["description"])
    if named is None:
        return None
    fields = dict(word.split("=") for word in row["problem"].split()[1:])
    on_gpu = Device(row["backend"], row["processor"], row["compute_units"], row["product"])
    return _Record(
        kernel=named[1],
        version=named[2],
        is_widened=named[3] == "wide",
        device=_INTERPRETER if row["interpreted"] else on_gpu,
        packages=frozenset(row["compiler"].split()),
        layout=fields.pop("call").partition(".")[0],
        bytes=int(fields.pop("bytes")),
        key=_read_key(fields),
        config=row["parameters"],
        failed_elsewhere=bool(row["failed_elsewhere"]),
    )


def current_device(kernel: Kernel) -> Device:
    if kernel.is_interpreted:
        return _INTERPRETER
    driver = import_module("triton").runtime.driver.active
    target = driver.get_current_target()
    found = import_module("torch").cuda.get_device_properties(driver.get_current_device())
    processor = f"sm_{target.arch}" if target.backend == "cuda" else str(target.arch).partition(":")[0]
    return Device(target.backend, processor, found.multi_processor_count, found.name)


@functools.cache
def _installed_triton() -> frozenset[str]:
    imports = Imports()
    imports.add("triton")
    return frozenset(each for each in imports.packages(with_requirements=False) if not each.startswith("python=="))


def _distance(record: _Record, key: Mapping[str, object], size: int) -> float:
    def between(one: object, other: object) -> float:
        if isinstance(one, int | float) and isinstance(other, int | float):
            return abs(math.asinh(one) - math.asinh(other)) / math.log(2)
        return 0 if one == other else _OTHER_KIND

    return between(record.bytes, size) / 2 + sum(between(record.key.get(name), each) for name, each in key.items())


def _allowed_rows(call: Call, tuned: Sequence[tuple[Row, bool]]) -> set[Row]:
    """Without those that the program has since taken off its list, or prunes. The flags say which came from --widen."""
    kernel = call.kernel
    listed = list(map(kernel.row_of, kernel.listed))

    def is_a_mix(row: Row) -> bool:
        columns = zip(kernel.names, row, zip(*listed, strict=True), strict=True)
        return all(value in column or name in OPTIONS for name, value, column in columns)

    rows = dict.fromkeys([*listed, *(row for row, is_widened in tuned if is_widened and is_a_mix(row))])
    return set(map(kernel.row_of, call.prune(list(map(kernel.config_of, rows)), by_model=False))) if tuned else set()


class Server:
    def __init__(self, db: str, count: Callable[[Outcome], None]) -> None:
        self._db = db
        self.count = count
        self._records: list[_Record] | None = None
        self._logged: set[str] = set()

    def load(self) -> list[_Record]:
        """The newest first. Raises InputError."""
        if self._records is None:
            self._records = []
            done = subprocess.run([program("tunefarm"), "db", "records", "--json", self._db], capture_output=True)
            if done.returncode != 0:
                raise InputError(done.stderr.decode(errors="replace").removeprefix("tunefarm: ").strip())
            rows = sorted(json.loads(done.stdout), key=lambda row: row["measured_at"], reverse=True)
            self._records = [record for row in rows if (record := _record_of(row))]
        return self._records

    def choices(self, call: Call) -> Iterator[Choice]:
        """The best first. All have passed verification with this kernel, this Triton and this processor."""
        kernel = call.kernel
        try:
            device = current_device(kernel)
            records = self._records_for(call, device)
        except (InputError, OSError) as error:
            return say(f"{kernel.name} is not served: {error}")
        key = _read_key(call.key)
        records.sort(key=lambda each: (each.device != device, _distance(each, key, call.bytes)))

        def row_of(record: _Record) -> Row:
            return tuple(record.config[name] for name in kernel.names)

        allowed = _allowed_rows(call, [(row_of(each), each.is_widened) for each in records])
        own = [each for each in records if (each.layout, each.device) == (call.layout, device)]
        # Several were tuned on different data, and a config that is wrong for any of it is not to be trusted.
        for record in own:
            if row_of(record) in allowed and (len(own) == 1 or not record.failed_elsewhere):
                yield Choice("served", kernel.config_of(row_of(record)))
        sound = [each for each in records if not each.failed_elsewhere]
        for record in sound:
            if row_of(record) not in allowed:
                continue
            allowed.remove(row_of(record))
            is_tuned = (record.key, record.device) == (key, device)
            if not is_tuned:
                elsewhere = f" on {record.device}" if record.device != device else ""
                self._log_miss(call, f"it gets a predicted config, that of the nearest call that was tuned{elsewhere}")
            yield Choice("served" if is_tuned else "predicted", kernel.config_of(row_of(record)))
        if records and len(call.listed) > 1:
            self._log_miss(call, "no tuned config is known to suit it")

    def _records_for(self, call: Call, device: Device) -> list[_Record]:
        """Says why, if there are none."""
        kernel = call.kernel
        named = [each for each in self.load() if each.kernel == kernel.name]
        same_source = [each for each in named if each.version == kernel.version]
        same_code = [each for each in same_source if each.device.processor == device.processor]
        current = [each for each in same_code if _installed_triton() <= each.packages]
        if current or len(call.listed) < 2:
            return current
        if same_code:
            theirs = " ".join(sorted(each for each in same_code[0].packages if "triton" in each))
            why = f"it was tuned with {theirs}, and this is {' '.join(sorted(_installed_triton()))}"
        elif same_source:
            why = f"it was tuned for {same_source[0].device}, and this is {device}"
        else:
            why = (
                "its source, or Python's version, has changed since a kernel of its name was tuned"
                if named
                else "it was never tuned"
            )
        say(f"{kernel.name} is not served: {why}; capture it and tune it")
        return []

    def _log_miss(self, call: Call, what_happens: str) -> None:
        key = " ".join([call.kernel.name, *map("=".join, call.key.items())])
        if len(self._logged) < _MOST_LOGGED:
            self._logged.add(key)
            say(f"miss: {key}: {what_happens}")
        elif key not in self._logged:
            say("further misses are only counted")
