"""An autotuned kernel of the running program, and one call of it."""

from __future__ import annotations

import copy
import functools
import hashlib
import inspect
import re
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from .._executor import spelling
from .._executor.arrays import TYPES
from .._executor.errors import InputError
from . import configs, packing
from .configs import Row
from .source import is_triton_function

_OWN_FIELDS = ("types", "bytes", "call")
_LONGEST_VALUE = 64


def digest(*parts: object, length: int = 8) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:length]


def _is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def tensors_in(value: Any) -> Iterator[Any]:
    """Also those in tuples, descriptors and reinterpreted tensors."""
    if _is_tensor(value):
        yield value
    elif isinstance(value, tuple | list):
        for each in value:
            yield from tensors_in(each)
    elif _is_tensor(getattr(value, "base", None)):
        yield value.base


def type_of(tensor: Any) -> str:
    name = str(tensor.dtype).removeprefix("torch.")
    return TYPES.get(name, name)


def _describe(value: Any, is_exact: bool, addresses: list[int]) -> Hashable:
    """All about an argument that Triton compiles for, and a tensor's layout. This runs for every launch."""
    kind = type(value)
    if kind is int:
        return value if is_exact else (value == 1, value % 16 == 0, -(2**31) <= value < 2**31)
    if _is_tensor(value):
        addresses.append(address := value.data_ptr())
        return value.dtype, value.shape, value.stride(), address % 16 == 0, addresses.index(address)
    if value is None or kind in (bool, str):
        return value  # type: ignore[no-any-return]
    if isinstance(value, float):
        return value if is_exact else "float"
    if isinstance(value, tuple | list):
        return tuple(_describe(each, is_exact, addresses) for each in value)
    if _is_tensor(getattr(value, "base", None)):
        # Without a descriptor's block shape, which the configs' hooks set.
        layout = (getattr(value, name, None) for name in ("dtype", "shape", "strides"))
        return repr(list(layout)), _describe(value.base, is_exact, addresses)
    if is_triton_function(value):
        return _version_of_function(value)
    return re.sub(r" at 0x\w+", "", repr(value))


_versions: dict[object, str] = {}


def _version_of_function(function: Any) -> str:
    if function.fn not in _versions:
        try:
            _versions[function.fn] = packing.version_of(function)
        except InputError:
            # Such a call cannot be captured either, so no record has this name.
            _versions[function.fn] = repr(function.fn)
    return _versions[function.fn]


def _word(value: object) -> str:
    """As a problem's field."""
    described = _describe(value, True, [])
    is_plain = value is None or isinstance(value, int | float | str) or spelling.is_native(spelling.plain(value))
    name = spelling.spell_field(value if is_plain else described) if len(str(described)) < _LONGEST_VALUE else ""
    return name if 0 < len(name) <= _LONGEST_VALUE else "h" + digest(described)


class Kernel:
    """It keeps no reference to the autotuner, so that it can be forgotten with that."""

    def __init__(self, autotuner: Any) -> None:
        self.inner = autotuner.fn  # With any heuristics.
        self.heuristics: list[tuple[str, Any]] = []
        layer = self.inner
        while not is_triton_function(layer):
            self.heuristics += getattr(layer, "values", {}).items()
            layer = layer.fn
        self.function = layer.fn
        self.is_interpreted = hasattr(layer, "rewriter")
        self.name = re.sub(r"\W", "_", self.function.__name__, flags=re.ASCII)
        self.listed = list(autotuner.configs)
        self.names = configs.parameters_of(self.listed)
        self.keys = [name for name in autotuner.keys if name in autotuner.arg_names and name not in self.names]
        self.reset_to_zero = list(autotuner.reset_to_zero)
        self.restore_value = list(autotuner.restore_value)
        self.pre_hook = autotuner.pre_hook if autotuner.user_defined_pre_hook else None
        parameters = inspect.signature(self.function).parameters
        self.defaults = {name: each.default for name, each in parameters.items() if each.default is not each.empty}
        self._exact = {name for name, each in parameters.items() if "constexpr" in str(each.annotation)}
        self._exact |= {*self.keys, *configs.OPTIONS}

    def signature(self, arguments: Mapping[str, object]) -> Hashable:
        """Equal for calls that are not distinct."""
        addresses: list[int] = []
        exact = self._exact
        return tuple([(name, _describe(each, name in exact, addresses)) for name, each in arguments.items()])

    def row_of(self, config: Any) -> Row:
        return configs.row_of(config.all_kwargs(), self.names)

    @functools.cached_property
    def objects(self) -> dict[configs.Plain, object]:
        return configs.objects_in(self.listed)

    @functools.cached_property
    def hooks(self) -> list[tuple[Row, Any]]:
        """One entry, if all configs have the same."""
        hooks = [(self.row_of(config), config.pre_hook) for config in self.listed]
        return hooks if len({hook for _, hook in hooks}) > 1 else [((configs.UNSET,) * len(self.names), hooks[0][1])]

    @functools.cached_property
    def version(self) -> str:
        """Of all that a launch runs, but not of the list of configs."""
        functions = [each for each in self.objects.values() if is_triton_function(each)]
        settings = (self.names, self.keys, self.reset_to_zero, self.restore_value)
        return packing.version_of((self.inner, self.hooks, self.pre_hook, functions, settings))

    def config_of(self, row: Row) -> Any:
        for config in self.listed:
            if self.row_of(config) == row:
                return config
        return self.new_config(row)

    def new_config(self, row: Row) -> Any:
        keywords = configs.keywords_of(row, self.names, self.objects)
        options = {name: keywords.pop(name) for name in configs.OPTIONS if name in keywords}
        return import_module("triton").Config(keywords, **options, pre_hook=configs.hook_for(row, self.hooks))


@dataclass(frozen=True)
class Call:
    kernel: Kernel
    autotuner: Any
    positional: Mapping[str, object]
    keywords: Mapping[str, object]  # With Triton's own, `grid` and `warmup`.

    @functools.cached_property
    def arguments(self) -> dict[str, object]:
        given = {**self.positional, **self.keywords}
        return {name: given[name] for name in sorted(given.keys() - {"grid", "warmup"})}

    @functools.cached_property
    def layout(self) -> str:
        """A name for the signature."""
        return "c" + digest(self.kernel.signature(self.arguments))

    @functools.cached_property
    def key(self) -> dict[str, str]:
        """The fields that stand for the autotuner's key."""
        given = self.kernel.defaults | self.arguments
        taken = (*_OWN_FIELDS, "workspace")
        key = {name + "_" * (name in taken): _word(given.get(name)) for name in self.kernel.keys}
        in_order = (self.arguments.get(name) for name in self.autotuner.arg_names)
        types = dict.fromkeys(type_of(tensor) for value in in_order for tensor in tensors_in(value))
        return key | {"types": ".".join(types)[:_LONGEST_VALUE] or "none"}

    @functools.cached_property
    def bytes(self) -> int:
        return sum(each.numel() * each.element_size() for each in tensors_in(list(self.arguments.values())))

    def prune(self, candidates: Sequence[Any], by_model: bool) -> list[Any]:
        """Those that the kernel's `early_config_prune` leaves, and with `by_model` its `perf_model`."""
        stand_in = copy.copy(self.autotuner)
        # Such functions may change the configs that they are given.
        stand_in.configs = [copy.copy(each) for each in candidates]
        for each in stand_in.configs:
            each.kwargs = dict(each.kwargs)
        stand_in.nargs = dict(self.positional)
        stand_in.perf_model = stand_in.perf_model if by_model else None
        return list(stand_in.prune_configs(dict(self.keywords)))

    @functools.cached_property
    def listed(self) -> list[Any]:
        """The configs that Triton would try."""
        return self.prune(self.kernel.listed, by_model=True) if len(self.kernel.listed) > 1 else self.kernel.listed
