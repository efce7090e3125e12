"""Which of a problem's arrays are plain random draws. Only those may be replaced by the farm's stronger inputs."""

from __future__ import annotations

import contextlib
import math
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import TYPES, Array, library_of

_EPSILON = {"fp64": 2**-40, "fp32": 2**-20, "fp16": 2**-9, "bf16": 2**-6}
_FP8_EPSILON = 2**-2


@dataclass(frozen=True)
class Domain:
    low: float
    high: float
    any_value: bool = False  # The bounds then only say how large the values usually are.


@dataclass(frozen=True)
class _Draw:
    values: NDArray[Any]
    bounds: tuple[float, float] | None  # None for a normal distribution.
    mean: float = 0
    deviation: float = 1


class Recorder:
    """Notes the draws of one call of `inputs`. Those whose positions are in `changed` get other values."""

    def __init__(self, seed: int, changed: Collection[int] = ()) -> None:
        self._changed = changed
        self._draws: list[_Draw] = []
        self.generator = _Generator(np.random.PCG64(seed))
        self.generator.recorder = self

    def note(self, result: Array, bounds: tuple[Any, Any] | None, mean: Any = 0, deviation: Any = 1) -> Array:
        if np.ndim(result) == 0 or any(np.ndim(each) for each in (*(bounds or ()), mean, deviation)):
            return result
        library = library_of(result)
        values = library.numbers(result).copy()
        if len(self._draws) in self._changed and values.size > 0:
            # A shuffle alone would keep a sum or a maximum that another argument holds.
            values = np.random.default_rng(0).choice(values.ravel(), values.shape)
            values[values == values.max()] = values.min()
            library.assign(result, values)
        self._draws.append(_Draw(values, bounds and (float(bounds[0]), float(bounds[1])), mean, deviation))
        return result

    @contextlib.contextmanager
    def watching_torch(self) -> Iterator[None]:
        if "torch" not in sys.modules:
            yield
            return
        torch = sys.modules["torch"]
        known = {torch.randn: None, torch.randn_like: None, torch.rand: (0, 1), torch.rand_like: (0, 1)}

        def call(_mode: object, function: Any, _types: object, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
            result = function(*args, **(kwargs or {}))
            if function in known and result.is_floating_point():
                self.note(result.detach(), known[function])
            return result

        with type("Watch", (torch.overrides.TorchFunctionMode,), {"__torch_function__": call})():
            yield

    def find(self, array: Array, dtype_name: str) -> tuple[int, Domain] | None:
        """The position of the draw that the array is, perhaps scaled, shifted, cast or transposed."""
        if dtype_name == "bool" or dtype_name.startswith("complex"):
            return None
        values = library_of(array).numbers(array)
        epsilon = _EPSILON.get(TYPES[dtype_name], _FP8_EPSILON)
        for position, draw in enumerate(self._draws):
            if draw.values.size != values.size or (draw.values.dtype.kind == "f") != (values.dtype.kind == "f"):
                continue
            for flat in (values.ravel(), values.T.ravel()) if values.ndim > 1 else (values.ravel(),):
                if domain := _domain_if_drawn(flat, draw, epsilon):
                    return position, domain
        return None


def _domain_if_drawn(values: NDArray[Any], draw: _Draw, epsilon: float) -> Domain | None:
    drawn = draw.values.ravel()
    if values.dtype.kind != "f":
        return Domain(*draw.bounds) if draw.bounds and np.array_equal(values, drawn) else None
    # Any two points lie on a line.
    if values.size < 3 or not np.isfinite(values[:4096]).all() or np.ptp(drawn[:4096]) == 0:
        return None
    scale, shift = np.polyfit(drawn[:4096].astype(float), values[:4096].astype(float), 1)
    reach = abs(scale) * float(np.abs(drawn).max())
    slack = epsilon * (reach + abs(shift))
    if reach <= slack or not np.abs(values - (drawn * float(scale) + float(shift))).max() <= slack:
        return None
    if draw.bounds is None and abs(scale * draw.mean + shift) <= slack:
        usual = float(abs(scale) * draw.deviation * math.sqrt(3))
        return Domain(-usual, usual, any_value=True)
    # The values themselves, since the fitted ends of the range may be just outside it.
    return Domain(float(values.min()), float(values.max()))


def _noting(name: str, describe: Callable[..., tuple[Any, ...]]) -> Callable[..., Any]:
    method = getattr(np.random.Generator, name)

    def draw(self: _Generator, *args: Any, **kwargs: Any) -> Any:
        return self.recorder.note(method(self, *args, **kwargs), *describe(*args, **kwargs))

    return draw


def _integer_bounds(low: Any, high: Any = None, size: Any = None, dtype: Any = None, endpoint: bool = False) -> Any:
    first, last = (0, low) if high is None else (low, high)
    return ((first, np.asarray(last, dtype=object) - (0 if endpoint else 1)),)


class _Generator(np.random.Generator):
    recorder: Recorder

    standard_normal = _noting("standard_normal", lambda *_, **__: (None,))
    normal = _noting("normal", lambda loc=0.0, scale=1.0, size=None: (None, loc, scale))
    random = _noting("random", lambda *_, **__: ((0, 1),))
    uniform = _noting("uniform", lambda low=0.0, high=1.0, size=None: ((low, high),))
    integers = _noting("integers", _integer_bounds)
