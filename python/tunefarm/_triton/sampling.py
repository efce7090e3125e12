"""Taking down one call, so that a worker can repeat it without the program."""

from __future__ import annotations

import hashlib
import itertools
import math
from collections import UserDict
from collections.abc import Mapping, Sequence
from typing import Any

from .._executor.errors import InputError
from . import configs, packing
from .buffers import Memory, rounding_for
from .configs import Plain, Row
from .folder import CallFile, Grids, Sample
from .kernel import Call, digest, tensors_in
from .source import multiplies_matrices, written_by

_MORE_VALUES: Mapping[str, tuple[int, ...]] = {"num_warps": (1, 2, 4, 8), "num_stages": (1, 2, 3, 4)}
_MOST_WIDE_CONFIGS = 1 << 16


def take_sample(call: Call) -> Sample:
    kernel = call.kernel
    tensors = {name: list(tensors_in(value)) for name, value in call.arguments.items()}
    for name, value in call.arguments.items():
        if hasattr(value, "data_ptr") and not tensors[name]:
            raise InputError(f"'{name}' is a {type(value).__name__}, and only PyTorch's tensors can be captured")
    written = {*written_by(kernel.function), *kernel.restore_value, *kernel.reset_to_zero}
    memory = Memory(tensors, written, kernel.reset_to_zero)
    snapshot = packing.pack(call.arguments, memory.locate).data

    grids = _GridTable(call)
    listed = list(dict.fromkeys(map(kernel.row_of, call.listed)))
    for row in listed:
        grids.add(row)
    wide_values, wide_rows = _widen(call, listed, grids)
    # What a trial is evidence about, beyond the layout.
    given = [hashlib.sha256(content).digest() for content in memory.contents.values()]
    identity = digest(snapshot, given, memory.buffers, grids.identity(), length=6)
    described = CallFile(
        fields=call.key | {"bytes": str(call.bytes), "call": f"{call.layout}.{identity}"},
        arguments=list(call.arguments),
        buffers=memory.buffers,
        rounding=rounding_for(
            [each.dtype for group in tensors.values() for each in group], multiplies_matrices(kernel.function)
        ),
        listed=listed,
        wide_values=wide_values,
        wide_rows=wide_rows,
        grids=grids.tables(),
    )
    return Sample(described, snapshot, memory.contents)


def _widen(call: Call, listed: list[Row], grids: _GridTable) -> tuple[list[list[Plain]] | None, list[Row] | None]:
    """The values of each parameter, and those of their mixes that the kernel allows, unless that is all."""
    kernel = call.kernel
    columns = zip(*listed, *map(kernel.row_of, kernel.listed), strict=True)
    values = [
        list(dict.fromkeys([*column, *_MORE_VALUES.get(name, ())]))
        for name, column in zip(kernel.names, columns, strict=True)
    ]
    if math.prod(map(len, values)) > _MOST_WIDE_CONFIGS:
        return None, None
    mixes = rows = list(itertools.product(*values))
    if call.autotuner.early_config_prune:
        try:
            left = set(map(kernel.row_of, call.prune(list(map(kernel.new_config, rows)), by_model=False)))
        except Exception:
            # It was written for the listed configs alone.
            left = set()
        rows = [row for row in rows if row in left or row in listed]
    rows = [row for row in rows if grids.add(row)]
    return values, rows if len(rows) < len(mixes) else None


class _Watched(UserDict[str, Any]):
    def __init__(self, values: Mapping[str, object]) -> None:
        super().__init__()
        self.data = dict(values)
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return self.data[name]


class _GridTable:
    """A grid is a closure over whatever its caller has, so what travels is what it gives for each config."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._grid: Any = call.keywords["grid"]
        # By the positions of the parameters that were read, then by their values.
        self._known: dict[tuple[int, ...], dict[Row, list[int]]] = {}

    def add(self, row: Row) -> bool:
        """False if the grid or a heuristic raises for this config."""
        if any(tuple(row[at] for at in read) in known for read, known in self._known.items()):
            return True
        kernel = self._call.kernel
        keywords = configs.keywords_of(row, kernel.names, kernel.objects)
        meta = _Watched(kernel.defaults | self._call.arguments | keywords)
        try:
            if callable(self._grid):
                for name, heuristic in kernel.heuristics:
                    meta[name] = heuristic(meta)
            grid: Sequence[int] = self._grid(meta) if callable(self._grid) else self._grid
            sizes = [int(each) for each in grid]
        except Exception:
            return False
        read = tuple(at for at, name in enumerate(kernel.names) if name in meta.read)
        self._known.setdefault(read, {})[tuple(row[at] for at in read)] = sizes
        return True

    def identity(self) -> object:
        """It does not change when a config is added to the end of the list."""
        code = getattr(self._grid, "__code__", None)
        first = [next(iter(known.items())) for known in self._known.values()][:1]
        return first, code and (
            code.co_code,
            code.co_names,
            [each for each in code.co_consts if isinstance(each, int | str)],
        )

    def tables(self) -> list[Grids]:
        names = self._call.kernel.names
        return [
            Grids([names[at] for at in read], [(list(values), grid) for values, grid in known.items()])
            for read, known in self._known.items()
        ]
