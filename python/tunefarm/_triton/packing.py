"""Snapshots of a kernel or of a call's arguments, which take no more of the program along than they use.

Importing the program's modules on a worker would run the program there, and any edit to them would be a new version.
"""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import io
import types
from collections.abc import Callable, Mapping
from typing import Any

from .._executor import arrays, rebuild
from .._executor.errors import InputError
from .._modules import Imports, is_installed
from .._snapshot import Pickler, Reduction, Snapshot, dump, snapshot_of
from .source import is_triton_function


@dataclasses.dataclass(frozen=True, eq=False)
class _Excerpt:
    name: str
    members: dict[str, object]

    def __reduce__(self) -> Reduction:
        return rebuild.empty_module, (self.name,), self.members, None, None, rebuild.fill


def _refuse_tensor(_tensor: Any) -> object:
    raise InputError("its hooks or heuristics hold a tensor")


class _SparingPickler(Pickler):
    def __init__(
        self, stream: io.BytesIO, imports: Imports, with_places: bool, refer_to: Callable[[Any], object]
    ) -> None:
        super().__init__(stream, imports, with_places)
        self._refer_to = refer_to

    def persistent_id(self, obj: object) -> object:
        return self._refer_to(obj) if arrays.library_of(obj) is not arrays.NUMPY else None

    def _goes_by_name(self, obj: Any) -> bool:
        return super()._goes_by_name(obj) and (isinstance(obj, type) or is_installed(obj.__module__))

    def _shares_its_module(self, function: types.FunctionType) -> bool:
        """A kernel never does, so that its version has its helpers even where they come from a package."""
        return id(function) not in self._also_named and super()._shares_its_module(function)

    def _as_used(self, value: object, names: frozenset[str]) -> object:
        if not isinstance(value, types.ModuleType) or value.__name__.partition(".")[0] == "triton":
            return value
        used = {name: vars(value)[name] for name in sorted(names & vars(value).keys())}
        if is_installed(value.__name__) and not any(map(is_triton_function, used.values())):
            return value
        return _Excerpt(value.__name__, {name: self._as_used(each, names - {name}) for name, each in used.items()})


def pack(objects: Mapping[str, object], refer_to: Callable[[Any], object] = _refuse_tensor) -> Snapshot:
    """`refer_to` gives what stands for a tensor, whose contents never enter the snapshot."""
    imports = Imports()
    pickler = functools.partial(_SparingPickler, refer_to=refer_to)
    return snapshot_of(dump((objects, rebuild.State({}, None)), imports, True, pickler), imports)


def version_of(value: object) -> str:
    """Comments, layout and line numbers do not count."""
    imports = Imports()
    hasher = hashlib.sha256(dump(value, imports, False, functools.partial(_SparingPickler, refer_to=_refuse_tensor)))
    hasher.update(repr(sorted((name, module.digest) for name, module in imports.modules.items())).encode())
    return hasher.hexdigest()[:16]
