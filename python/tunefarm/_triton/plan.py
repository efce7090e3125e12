"""A capture as a campaign: a solver for each kernel, and a problem for each of its distinct calls."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import math
import re
import runpy
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path

from .._executor import spelling
from .._executor.calls import Function, bind
from .._executor.errors import InputError
from .._plan import Plan, counted
from .._space import conjunction, expression_of
from .configs import Plain, Row
from .folder import DESCRIPTION, SAMPLE_SUFFIX, KernelFile, Sample, read_kernel_file
from .tally import read_tallies

# Up to so many configs are all tried, and a model chooses as many of more.
_CONFIGS_FOR_A_CALL = 64
# A solver's files may take 24 MiB.
_MOST_SAMPLE_BYTES = 20 << 20
_CALLS_IN_A_LIST = 100

# The farm hashes this text, and no snapshot.
_ENTRIES = """# Kernel {version}, reference {reference}
from pathlib import Path

from tunefarm._triton.replay import Replay

_replay = Replay(Path(__file__).parent)
inputs, launch, reference = _replay.inputs, _replay.launch, _replay.reference
"""


@dataclasses.dataclass
class _Kernel:
    folder: Path
    file: KernelFile
    counts: Counter[str]  # By call.
    name: str = ""
    reference: Function | None = None


def plan_capture(folder: Path, widen: bool, references: Sequence[str], tolerance: str | None) -> Plan:
    plan = Plan(folder.resolve().name)
    kernels = _current_kernels(folder, plan.warnings)
    if not kernels:
        raise InputError(f"{folder} holds no call of an autotuned Triton kernel")
    for each in references:
        _name_reference(each, kernels)
    bound = _read_tolerance(tolerance)
    largest = max([_add_kernel(plan, kernel, widen, bound) for kernel in kernels])
    if not plan.problems:
        raise InputError(f"no call in {folder} has more than one config to choose from; --widen makes more")
    is_small = largest <= _CONFIGS_FOR_A_CALL
    plan.settings = {"strategy": "exhaustive"} if is_small else {"max_configs": _CONFIGS_FOR_A_CALL}
    plan.summary = f"{counted(len(plan.problems), 'distinct call')} of {counted(len(plan.solvers), 'kernel')}"
    plan.summary += f", for {sys.executable}"
    return plan


def _current_kernels(folder: Path, warnings: list[str]) -> list[_Kernel]:
    """A kernel that was edited is as the latest run had it. One function may make several, with other constants."""
    known: dict[str, _Kernel] = {}
    # By function, in the order of their first calls.
    current: dict[tuple[str, str], dict[str, _Kernel]] = {}
    for run in sorted(folder.glob("runs/*")):
        seen: dict[tuple[str, str], dict[str, _Kernel]] = defaultdict(dict)
        for entry, count in sorted(read_tallies(run).items()) if run.is_dir() else ():
            name, _, call = entry.partition("/")
            if not (folder / name / f"{call}.zip").exists():
                continue
            if name not in known:
                known[name] = _Kernel(folder / name, read_kernel_file(folder / name / "kernel.json"), Counter())
            known[name].counts[call] += count
            seen[known[name].file.file, known[name].file.qualified_name][name] = known[name]
        for function, latest in seen.items():
            texts = {each.file.text for each in latest.values()}
            variants = {name: each for name, each in current.get(function, {}).items() if each.file.text in texts}
            current[function] = variants | latest
    kernels = [each for group in current.values() for each in group.values()]
    for name, each in known.items():
        heirs = current[each.file.file, each.file.qualified_name]
        if lost := name not in heirs and set(each.counts).difference(*(heir.counts for heir in heirs.values())):
            warnings.append(
                f"left out: {counted(len(lost), 'call')} of {each.file.name} from before it or its configs were "
                "edited; capture those again"
            )
    # The first of a name keeps it, so that a namesake's arrival renames no solver.
    taken: set[str] = set()
    for each in kernels:
        suffix = next(
            end
            for end in ("", "_" + each.file.version[:8], "_" + each.folder.name[-8:])
            if each.file.name + end not in taken
        )
        taken.add(each.file.name + suffix)
        each.name = spelling.spell_primitive(each.file.name[:100] + suffix)
    return kernels


def _read_tolerance(text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE]-?\d{1,2})?", text):
        raise InputError(f"--tolerance: '{text}' is not a number such as 0.01 or 1e-3")
    return {"absolute": float(text), "relative": float(text)}


def _name_reference(option: str, kernels: Sequence[_Kernel]) -> None:
    parts = re.fullmatch(r"(\w+)=(.+):(\w+)", option)
    if parts is None:
        raise InputError(f"--reference: write KERNEL=FILE:NAME, as in matmul_kernel=checks.py:matmul, not '{option}'")
    name, file, function = parts.groups()
    named = [each for each in kernels if name in (each.name, each.file.name)]
    if not named:
        raise InputError(f"--reference: the kernels are {', '.join(each.name for each in kernels)}, and not {name}")
    if not Path(file).is_file():
        raise InputError(f"--reference: there is no file {file}")
    sys.path[:0] = [str(Path(file).resolve().parent), *named[0].file.roots]
    try:
        found = runpy.run_path(file).get(function)
    except Exception as error:
        raise InputError(f"--reference: {file} raised {error!r}") from None
    if not callable(found):
        raise InputError(f"--reference: {file} has no function '{function}'")
    for each in named:
        each.reference = found


def _space_of(kernel: _Kernel, sample: Sample, widen: bool) -> list[Row]:
    call = sample.call
    if not widen:
        return call.listed
    if call.wide_values is None:
        raise InputError(f"the values of {kernel.name} have too many mixes for --widen")
    mixes = itertools.product(*call.wide_values) if call.wide_rows is None else call.wide_rows
    return list(dict.fromkeys([*call.listed, *mixes]))


def _add_kernel(plan: Plan, kernel: _Kernel, widen: bool, tolerance: Mapping[str, float] | None) -> int:
    """Returns the size of its largest space."""
    samples: dict[str, Sample] = {}
    spaces: dict[str, list[Row]] = {}
    for layout, count in sorted(kernel.counts.items(), key=lambda each: (-each[1], each[0])):
        sample = Sample.read(kernel.folder / f"{layout}.zip")
        space = _space_of(kernel, sample, widen)
        if len(space) > 1:
            name = sample.call.fields["call"]
            samples[name], spaces[name] = sample, space
            plan.add_problem(kernel.name, sample.call.fields, count)
    if left_out := len(kernel.counts) - len(samples):
        plan.warnings.append(f"left out: {counted(left_out, 'call')} of {kernel.name}, with only one config")
    if not samples:
        return 0

    files = _sample_files(samples, plan.warnings) | {
        "kernel.snapshot": (kernel.folder / "kernel.snapshot").read_bytes()
    }
    packages, reference = set(_as_installed(kernel.file.packages)), "none"
    plan.roots.update(kernel.file.roots)
    if kernel.reference:
        from .._snapshot import take_snapshot, version_of

        for sample in samples.values():
            bind(kernel.reference, dict.fromkeys(sample.call.arguments), {})
        snapshot = take_snapshot({"reference": kernel.reference})
        files["reference.snapshot"], reference = snapshot.data, version_of(kernel.reference)
        packages.update(snapshot.imports.packages(with_requirements=False))
        plan.roots |= snapshot.imports.roots
    values = _values_by_parameter(kernel.file.parameters, [row for name in sorted(spaces) for row in spaces[name]])
    manifest = {
        "id": kernel.name,
        "description": DESCRIPTION.format(
            name=kernel.file.name, version=kernel.file.version, space="wide" if widen else "listed"
        ),
        "triton": "captured.py:launch",
        "python": {"packages": sorted(packages), "files": sorted(files)},
        "params": [{"name": name, "values": list(each.values())} for name, each in values.items()],
        "constraints": list(_constraints(values, spaces)),
        "primitive": {
            "name": kernel.name,
            "fields": list(next(iter(samples.values())).call.fields),
            "inputs": "captured.py:inputs",
            "tolerance": tolerance,
            **({"reference": "captured.py:reference"} if kernel.reference else {"agreement": True}),
        },
    }
    files["captured.py"] = _ENTRIES.format(version=kernel.file.version, reference=reference).encode()
    plan.add_solver(manifest, files, kernel.file.file)
    return max(map(len, spaces.values()))


def _as_installed(packages: Sequence[str]) -> Sequence[str]:
    """A capture outlives an upgrade of any package, but not of Python. A node that only submits may have none."""
    names = [each.partition("==")[0] for each in packages]
    python = "python=={}.{}".format(*sys.version_info)
    with contextlib.suppress(metadata.PackageNotFoundError):
        if python in packages:
            return [python if name == "python" else f"{name}=={metadata.version(name)}" for name in names]
    return packages


def _sample_files(samples: Mapping[str, Sample], warnings: list[str]) -> dict[str, bytes]:
    files = {name: sample.to_bytes() for name, sample in samples.items()}
    for name in sorted(files, key=lambda each: -len(files[each])):
        if sum(map(len, files.values())) <= _MOST_SAMPLE_BYTES:
            break
        small = {buffer: data for buffer, data in samples[name].contents.items() if len(data) <= 64 << 10}
        files[name] = dataclasses.replace(samples[name], contents=small).to_bytes()
        warnings.append(f"the integers of call={name} are too many to send, so they are drawn from their range")
    return {name + SAMPLE_SUFFIX: data for name, data in files.items()}


def _values_by_parameter(names: Sequence[str], rows: Sequence[Row]) -> dict[str, dict[Plain, Plain]]:
    """What stands for each value in the manifest. The first make the default config."""
    values = {}
    for name, column in zip(names, zip(*rows, strict=True), strict=True):
        is_boolean = all(isinstance(each, bool) for each in column)
        values[name] = {
            each: spelling.escape(repr(each)) if isinstance(each, bool) and not is_boolean else each for each in column
        }
    return values


def _constraints(values: Mapping[str, Mapping[Plain, Plain]], spaces: Mapping[str, list[Row]]) -> Iterator[str]:
    """True for just the configs of each call."""
    by_space = defaultdict(list)
    for call in sorted(spaces):
        by_space[tuple(spaces[call])].append(call)
    for space, calls in by_space.items():
        if len(space) == math.prod(map(len, values.values())):
            continue
        rows = [
            tuple(expression_of(known[each]) for known, each in zip(values.values(), row, strict=True)) for row in space
        ]
        for condition in conjunction(list(values), rows):
            if len(by_space) == 1:
                yield condition
                continue
            for start in range(0, len(calls), _CALLS_IN_A_LIST):
                yield f"call not in {calls[start : start + _CALLS_IN_A_LIST]} or ({condition})"
