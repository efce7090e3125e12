"""Random activations and weights in a layer's precision, and the plain values that they stand for."""

from __future__ import annotations

import math
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from .._triton import site
from .layers import Precision

# Both of fp8's e4m3 formats hold this, and its double or itself is the limit that the servers scale to.
_FP8_PEAK = 224
_FP8_DEVIATION = 48


@dataclass(frozen=True)
class Scaled:
    """A matrix, or one for each expert. Each block of so many rows and columns has one scale."""

    values: Any
    scales: Any = None
    block: tuple[int, int] = (1, 1)

    def plain(self, expert: int | None = None) -> Any:
        """In fp32."""
        values = (self.values if expert is None else self.values[expert]).float()
        if self.scales is None:
            return values
        scales = self.scales if expert is None else self.scales[expert]
        if scales.dim() < 2:
            return values * scales.reshape(-1, 1)
        spread = scales.repeat_interleave(self.block[0], 0).repeat_interleave(self.block[1], 1)
        return values * spread[: values.shape[0], : values.shape[1]]


class Maker:
    def __init__(self, precision: Precision, seed: int) -> None:
        self.torch = torch = import_module("torch")
        self._precision = precision
        self._device = site.device()
        self._generator = None if self._device == "meta" else torch.Generator(self._device).manual_seed(seed)
        self.activation_type = getattr(torch, precision.activations)
        self._fp8 = torch.float8_e4m3fnuz if site.target().processor.startswith("gfx94") else torch.float8_e4m3fn

    @property
    def rounding(self) -> float:
        """The share of its usual size by which an output may be off. Tensor cores sum fp8 products in fewer bits."""
        return 2**-5 if self._precision.weights == "fp8_w8a8" else 2 * float(self.torch.finfo(self.activation_type).eps)

    def output(self, *shape: int) -> Any:
        return self.torch.empty(shape, dtype=self.activation_type, device=self._device)

    def activations(self, rows: int, columns: int) -> Scaled:
        """Quantising `plain()` gives the same numbers again, so a server may do that itself."""
        if self._precision.weights != "fp8_w8a8":
            return Scaled(self._normal((rows, columns), 1).to(self.activation_type))
        step = self._precision.block_k
        values = self._normal((rows, columns), _FP8_DEVIATION).clamp_(-_FP8_PEAK, _FP8_PEAK)
        values[:, :: step or columns] = _FP8_PEAK
        scales = self._scales((rows, math.ceil(columns / step)) if step else (1,), 1 / _FP8_DEVIATION)
        return Scaled(values.to(self._fp8), scales, (1, step))

    def weights(self, experts: int, rows: int, columns: int) -> Scaled:
        """Their products with activations are of about the activations' size."""
        kind, block = self._precision.weights, (self._precision.block_n, self._precision.block_k)
        size = 1 / math.sqrt(columns)
        dtype, deviation, peak = {
            "plain": (self.activation_type, size, math.inf),
            "fp8_w8a8": (self._fp8, _FP8_DEVIATION, _FP8_PEAK),
            "int8_w8a16": (self.torch.int8, 32, 127),
        }[kind]
        values = self.torch.empty((experts, rows, columns), dtype=dtype, device=self._device)
        # One by one, since all of them in fp32 might not fit.
        for expert in range(experts if self._generator else 0):
            values[expert] = self._normal((rows, columns), deviation).clamp_(-peak, peak).to(dtype)
        if kind == "plain":
            return Scaled(values)
        blocks = (math.ceil(rows / block[0]), math.ceil(columns / block[1])) if block[0] else ()
        return Scaled(
            values, self._scales((experts, *((rows,) if kind == "int8_w8a16" else blocks)), size / deviation), block
        )

    def _normal(self, shape: tuple[int, ...], deviation: float) -> Any:
        return self.torch.empty(shape, device=self._device).normal_(0, deviation, generator=self._generator)

    def _scales(self, shape: tuple[int, ...], about: float) -> Any:
        """Powers of two that differ, so that a config which takes the wrong one shows."""
        exponents = self.torch.empty(shape, device=self._device).random_(-1, 2, generator=self._generator)
        return self.torch.exp2(exponents + round(math.log2(about)))
