"""`tune`: a function or a kernel becomes a manifest and a campaign, which the farm runs like any other."""

from __future__ import annotations

import functools
import inspect
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from . import _toml
from ._client import MANIFEST, Options, run_campaign
from ._executor import spelling
from ._executor.calls import Function, name_of
from ._executor.errors import InputError
from ._executor.problem import Functions
from ._kernel import Kernel, manifest_part
from ._progress import Progress
from ._rehearsal import Findings, rehearse
from ._results import Record, Run, Status, Trial, TuningError
from ._snapshot import Snapshot, has_users_code, take_snapshot, version_of
from ._space import Axis, Condition, Space

__all__ = ["Kernel", "Record", "Run", "Status", "Trial", "TuningError", "tune"]

_Path: TypeAlias = str | os.PathLike[str]

_SNAPSHOT = "tune.snapshot"
_DURATIONS = ("max_time", "budget", "deadline", "run_timeout", "compile_timeout")


def tune(
    function: Function | Kernel,
    /,
    space: Mapping[str, Iterable[object]],
    problems: Iterable[Mapping[str, object]] = ({},),
    *,
    inputs: Function,
    reference: Function | None = None,
    check: Function | None = None,
    outputs: Sequence[str] = (),
    constraints: Condition | Iterable[Condition] = (),
    tolerance: float | Mapping[str, float | str] | None = None,
    verify: bool = True,
    primitive: str | None = None,
    state: _Path | None = None,
    db: str | None = None,
    out: _Path | None = None,
    backend: str | None = None,
    workers: int | None = None,
    allow_unverified: bool = False,
    precheck: bool = True,
    progress: bool = True,
    verbose: bool = False,
    **campaign: object,
) -> Run:
    """Finds the fastest correct config of a function or a `Kernel` for each problem. The same call resumes.

    `inputs(rng, **problem)` gives the arguments by name, and `reference(**arguments)` gives the outputs by name. The
    function takes the arguments and a config, and writes into the outputs. Other keywords are a campaign's keys, such
    as `max_configs` and `budget`. docs/reference/python.md describes them all.

    Raises InputError before any tuning where it can, and TuningError if a problem gets no record.
    """
    kernel = function if isinstance(function, Kernel) else None
    callee = None if isinstance(function, Kernel) else function
    for role, given in (("the first argument", callee), ("inputs", inputs), ("reference", reference), ("check", check)):
        if given is not None and not callable(given):
            raise InputError(f"{role} must be a function, not {given!r:.80}")
    outputs = [outputs] if isinstance(outputs, str) else list(outputs)
    if verify and reference is None and not (check and outputs):
        raise InputError("nothing can tell a right config from a wrong one; give a reference, or check and outputs")
    name = primitive or _name_for(function)
    shapes = [problems] if isinstance(problems, Mapping) else list(problems)
    axes = Space(space, shapes, as_source=kernel is not None)
    listed = [constraints] if isinstance(constraints, str) or callable(constraints) else constraints
    conditions = [each for condition in listed for each in axes.expressions(condition)]

    functions = Functions(inputs, reference, check)
    snapshot, entries = _pack(callee, functions, axes)
    findings = Findings(on_gpu=True)
    if precheck or kernel:
        findings = rehearse(callee, functions, shapes, [axis.name for axis in axes.params], outputs)
    tensors = findings.signature.tensors if findings.signature else {}
    manifest = {
        "format": 1,
        "id": name,
        "algorithm": "python",
        "function": entries.pop("function", None),
        "constraints": conditions,
        "params": [{"name": axis.name, "values": list(map(axis.literal, axis.values))} for axis in axes.params],
        "python": {"packages": snapshot.imports.packages()},
        "primitive": {
            "name": spelling.spell_primitive(name),
            "fields": [axis.name for axis in axes.fields],
            "tensors": tensors | {each: {"role": "output"} for each in outputs},
            "tolerance": {"absolute": tolerance, "relative": tolerance}
            if isinstance(tolerance, int | float)
            else tolerance,
            "verify": verify,
            **entries,
        },
        **(manifest_part(kernel, findings.signature) if kernel and findings.signature else {}),
    }
    # With arrays on the CPU, the times are the CPU's, whatever else the machine has.
    if callee and not findings.on_gpu and backend in (None, "host") and not {"target", "targets"} & campaign.keys():
        campaign["targets"] = ["host"]
    folders = (None if each is None else os.path.expanduser(each) for each in (state, out))
    result = run_campaign(
        {MANIFEST: _toml.document(manifest).encode(), _SNAPSHOT: snapshot.data},
        _home_of(function, name),
        _campaign_text(name, axes, campaign),
        Options(db, next(folders), next(folders), backend, workers, verbose, allow_unverified),
        sorted(snapshot.imports.roots),
        Progress(name, has_bar=progress),
    )
    return _run_of(name, axes, result, wrote=out is not None)


def _name_for(function: Function | Kernel) -> str:
    name = (
        re.split(r"[<\s]", function.name)[0].rpartition(":")[2] if isinstance(function, Kernel) else name_of(function)
    )
    if not name.isidentifier():
        raise InputError(f"{name} has no name that its records could be looked up by; give one in primitive=")
    return name


def _home_of(function: Function | Kernel, name: str) -> Path:
    """The farm takes two solvers of one name from one file for versions of each other, and not for two projects."""
    if isinstance(function, Kernel):
        if not function.path.is_file():
            raise InputError(f"there is no file {function.path}")
        return function.path
    while isinstance(function, functools.partial):
        function = function.func
    file = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", "")
    return Path(file if os.path.isfile(file) else name).absolute()


def _pack(function: Function | None, functions: Functions, axes: Space) -> tuple[Snapshot, dict[str, str]]:
    """Also gives each function's entry for the manifest, which has its version in it."""

    def objects_in(group: Sequence[Axis]) -> dict[str, object]:
        words = {word: axis.values[word] for axis in group for word in axis.values if not axis.is_native(word)}
        return {word: value for word, value in sorted(words.items()) if repr(spelling.read(word, {})) != repr(value)}

    # A library's object, such as a dtype, is known by its name, so adding one to a list changes no version.
    def own_objects_in(group: Sequence[Axis]) -> list[object]:
        return [each for each in objects_in(group).values() if has_users_code(each)]

    types = {axis.name: axis.type for axis in axes.fields if axis.type}
    held: dict[str, object] = {"objects": objects_in([*axes.fields, *axes.params]), "field_types": types}
    entries = {}
    for role, each in {**vars(functions), "function": function}.items():
        if each is not None:
            more = own_objects_in(axes.params) if role == "function" else (own_objects_in(axes.fields), types)
            key = f"{role}_{version_of((each, more))}"
            held[key], entries[role] = each, f"{_SNAPSHOT}:{key}"
    return take_snapshot(held), entries


def _campaign_text(name: str, axes: Space, keys: dict[str, object]) -> str:
    if "target" in keys:
        keys["targets"] = keys.pop("target")
    if isinstance(keys.get("targets"), str):
        keys["targets"] = [keys["targets"]]
    for key in _DURATIONS:
        if isinstance(keys.get(key), int | float):
            keys[key] = f"{keys[key]:f}s"
    for key in {"solvers", "problem_files", "miopen_solvers"} & keys.keys():
        raise InputError(f"tune takes no {key}")
    return _toml.document({"name": name, **keys, "problems": axes.keys(spelling.spell_primitive(name))})


def _run_of(name: str, axes: Space, result: Mapping[str, Any], wrote: bool) -> Run:
    def named(row: Mapping[str, Any]) -> dict[str, Any]:
        return {**row, "problem": axes.problem(row["problem"]), "config": axes.config(row["config"])}

    run = Run(
        primitive=name,
        records=tuple(Record(**named(each)) for each in result["records"]),
        trials=tuple(Trial(**named(each | {"status": Status(each["status"])})) for each in result["trials"]),
        files=tuple(map(Path, result["files"])),
        campaign=result["campaign"],
    )
    if result["failures"] or not result["succeeded"]:
        ending = "an old record broke" if result["state"] == "done" else f"the campaign was {result['state']}"
        lines = result["failures"] or [ending]
        if run.trials and all(each.status == Status.WRONG_OUTPUT for each in run.trials):
            lines.append("The outputs are the arrays that are passed in; what a function returns is not looked at.")
        if wrote:
            lines.append("A record that the DB had for such a problem stays, though it may be of older code.")
        raise TuningError("\n".join(lines), run)
    return run
