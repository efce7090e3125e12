"""HIP, CUDA and OpenCL source, for `tune`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ._executor.arrays import TYPES
from ._executor.errors import InputError
from ._executor.problem import Problem

Size: TypeAlias = int | str

_CASTS = {"fp16": "f16", "bf16": "bf16", "fp32": "f32", "fp64": "f64"}
_C_TYPES: dict[type, type[np.generic]] = {bool: np.bool_, int: np.int32, float: np.float32}


@dataclass(frozen=True)
class Kernel:
    """A kernel in a HIP, CUDA or OpenCL (.cl) file. Each parameter of the space is a macro.

    Sizes are numbers, or expressions in the parameters and the problem's fields; `grid` is in blocks. The kernel takes
    what `inputs` gives, in that order, unless `args` lists its arguments as a manifest does.
    """

    file: str | os.PathLike[str]
    name: str
    _: KW_ONLY
    block: Size | Sequence[Size]
    grid: Size | Sequence[Size]
    shared_bytes: Size | None = None
    cluster: Size | Sequence[Size] | None = None
    cooperative: bool = False
    args: Sequence[str | Sequence[str]] | None = None
    options: Sequence[str] = ()
    macros: Mapping[str, Size | float] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return Path(self.file).absolute()


@dataclass(frozen=True)
class Signature:
    """What a manifest must say of the arguments that `inputs` gives."""

    args: list[str]
    tensors: dict[str, dict[str, object]]


def signature_of(problem: Problem, order: Sequence[str]) -> Signature:
    signature = Signature([], {})
    for name in order:
        if name in problem.tensors:
            signature.args.append(name)
            signature.tensors[name] = {}
            continue
        value = problem.constants[name]
        if value is None:
            signature.args.append("nullptr")
            continue
        scalar = _C_TYPES[type(value)](value) if type(value) in _C_TYPES else value
        element = TYPES.get(scalar.dtype.name, "") if isinstance(scalar, np.generic) else ""
        if not element or "complex" in str(type(scalar)) or (element[0] not in "iu" and element not in _CASTS):
            raise InputError(f"a kernel cannot take {name}={value!r}; give an array, an integer, a float or None")
        cast = _CASTS.get(element, element)
        if name not in problem.fields:
            signature.args.append(f"{cast}(*{name})")
            signature.tensors[name] = {"type": element, "size": 1}
        elif np.asarray(problem.fields[name]).astype(np.asarray(scalar).dtype) == scalar:
            signature.args.append(f"{cast}({name})")
        else:
            raise InputError(f"inputs gives {name}={value!r}, but the problem's field has another value; rename one")
    return signature


def manifest_part(kernel: Kernel, signature: Signature) -> dict[str, object]:
    def extent(key: str, sizes: Size | Sequence[Size]) -> list[Size]:
        if callable(sizes):
            raise InputError(
                f'{key} is an expression, such as "ceil_div(n, BLOCK)", since applications evaluate it too'
            )
        return list(sizes) if isinstance(sizes, list | tuple) else [sizes]  # type: ignore[list-item]

    table = {
        "file": kernel.path.name,
        "name": kernel.name,
        "block": extent("block", kernel.block),
        "grid": extent("grid", kernel.grid),
        "shared_bytes": kernel.shared_bytes,
        "cluster": None if kernel.cluster is None else extent("cluster", kernel.cluster),
        "cooperative": kernel.cooperative or None,
        "args": signature.args if kernel.args is None else kernel.args,
    }
    return {"kernels": [table], "options": kernel.options, "macros": kernel.macros}
