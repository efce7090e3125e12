"""A call's tensors as buffers: what is noted of them in the program, and how a worker fills and views them."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from .._executor.arrays import TYPES
from .._executor.draws import Domain
from .folder import Buffer, Spread

# Triton compiles for whether an address is a multiple of this.
_ALIGNMENT = 16
_ALWAYS_KEPT_BYTES = 64 << 10
_MOST_KEPT_BYTES = 64 << 20
_SAMPLED_ELEMENTS = 1 << 16
# Values of another size in a tensor that is written are taken for what `torch.empty` left there.
_PLAUSIBLE = (1e-6, 1e4)


def _torch() -> Any:
    return import_module("torch")


def _name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def _signed(width: int) -> Any:
    return getattr(_torch(), f"int{8 * width}")


def rounding_for(dtypes: Iterable[Any], multiplies_matrices: bool) -> float:
    """The share of its usual size by which an output may be off: four steps of the coarsest type on the way to it."""
    steps = [
        min(_torch().finfo(each).eps, 2**-7) for each in dtypes if _name_of(each) in TYPES and each.is_floating_point
    ]
    # GPUs multiply fp32 matrices in TF32, which has fp16's precision.
    is_tf32 = multiplies_matrices and 2**-23 in steps
    coarsest = max([*steps, 2**-10 * is_tf32])
    return float(4 * coarsest if coarsest >= 2**-10 else 0)


class Place(NamedTuple):
    """Where a tensor lies."""

    buffer: str | None  # None for a tensor with no elements.
    offset: int  # In bytes.
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    storage_bytes: int


def _reach(shape: Sequence[int], strides: Sequence[int]) -> int:
    """In elements."""
    return 1 + sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))


@dataclass
class _Region:
    name: str
    first: Any  # The tensor with the lowest address.
    end: int
    arguments: set[str]

    @property
    def start(self) -> int:
        return int(self.first.data_ptr() // _ALIGNMENT * _ALIGNMENT)


def _regions(tensors: Mapping[str, Sequence[Any]]) -> list[_Region]:
    named = [
        (f"{argument}_{at}" if at else argument, argument, tensor)
        for argument, group in tensors.items()
        for at, tensor in enumerate(group)
        if tensor.numel() > 0
    ]
    regions: list[_Region] = []
    for name, argument, tensor in sorted(named, key=lambda each: each[2].data_ptr()):
        if not regions or regions[-1].end <= tensor.data_ptr():
            regions.append(_Region(name, tensor, 0, set()))
        end = tensor.data_ptr() + _reach(tensor.shape, tensor.stride()) * tensor.element_size()
        regions[-1].end = max(regions[-1].end, end)
        regions[-1].arguments.add(argument)
    return sorted(regions, key=lambda each: each.name)


class Memory:
    """The tensors of a call in the program, by argument."""

    def __init__(self, tensors: Mapping[str, Sequence[Any]], written: Collection[str], zeroed: Collection[str]) -> None:
        self._regions = _regions(tensors)
        self.buffers: list[Buffer] = []
        self.contents: dict[str, bytes] = {}
        for region in self._regions:
            self._add(region, not region.arguments.isdisjoint(written), region.arguments <= set(zeroed))

    def locate(self, tensor: Any) -> tuple[object, ...]:
        """A Place, as a plain tuple."""
        address = tensor.data_ptr()
        found = [each for each in self._regions if each.first.data_ptr() <= address < each.end and tensor.numel() > 0]
        buffer, offset = (found[0].name, address - found[0].start) if found else (None, 0)
        storage = tensor.untyped_storage().nbytes()
        return buffer, offset, _name_of(tensor.dtype), tuple(tensor.shape), tuple(tensor.stride()), storage

    def _add(self, region: _Region, is_written: bool, is_zeroed: bool) -> None:
        first = region.first.detach()
        width = first.element_size()
        values = first.as_strided(((region.end - first.data_ptr()) // width,), (1,))
        is_known = _name_of(first.dtype) in TYPES
        elements = -(-(region.end - region.start) // width)
        if is_zeroed:
            spread = Spread("constant", 0)
        elif is_known and first.is_floating_point():
            spread = _spread_of_floats(values, is_written)
        else:
            spread, may_be_indices = _spread_of_integers(values.view(_signed(width)))
            size = elements * width
            if size <= _ALWAYS_KEPT_BYTES or (may_be_indices and size <= _MOST_KEPT_BYTES):
                data = values.view(_torch().uint8).cpu().numpy().tobytes()
                self.contents[region.name] = (bytes(first.data_ptr() - region.start) + data).ljust(size, b"\0")
        dtype = first.dtype if is_known else _signed(width)
        self.buffers.append(Buffer(region.name, _name_of(dtype), elements, is_written, spread))


def _spread_of_floats(values: Any, is_written: bool) -> Spread:
    # An odd step, which does not keep to one column of a matrix.
    sampled = values[:: values.numel() // _SAMPLED_ELEMENTS | 1].float().cpu().double().numpy()
    finite = sampled[np.isfinite(sampled)]
    is_constant = bool((sampled == sampled[0]).all())
    if is_constant and (finite.size == 0 or (sampled[0] == 0 if is_written else sampled.size <= _ALIGNMENT)):
        return Spread("constant", float(sampled[0]))
    size = math.sqrt(np.square(finite).mean()) if finite.size else 0
    is_junk = is_written and (finite.size < sampled.size or not _PLAUSIBLE[0] <= size <= _PLAUSIBLE[1])
    if size == 0 or is_junk:
        return Spread("normal", 0, 1)
    low, high, mean = float(finite.min()), float(finite.max()), float(finite.mean())
    # Equal values would hide a config that reads the wrong one.
    if low == high:
        return Spread("uniform", *sorted((mean / 2, mean)))
    # The figures are part of a call's name. Coarse ones stay the same when the program draws other random values.
    deviation = float(finite.std())
    if low < 0 < high:
        step = 2.0 ** round(math.log2(deviation))
        return Spread("normal", round(mean / step) * step, step)
    low, high = max(low, mean - math.sqrt(3) * deviation), min(high, mean + math.sqrt(3) * deviation)
    step = 2.0 ** round(math.log2(high - low)) / 8
    return Spread("uniform", (math.floor(low / step) + 1) * step, (math.ceil(high / step) - 1) * step)


def _spread_of_integers(values: Any) -> tuple[Spread, bool]:
    """Also whether they may be indices. Packed weights and hashes fill their type."""
    low, high = (int(each) for each in _torch().aminmax(values))
    may_be_indices = high - low < 2 ** (8 * values.element_size() - 1)
    if may_be_indices and bool((values[1:] >= values[:-1]).all()):
        return Spread("sorted", low, high), True
    could_differ = may_be_indices and values.numel() <= high - low + 1
    is_distinct = could_differ and values.unique().numel() == values.numel()
    return Spread("distinct" if is_distinct else "integers", low, high), may_be_indices


def fill(buffer: Buffer, content: bytes | None, rng: np.random.Generator, device: str) -> tuple[Any, Domain | None]:
    """A flat tensor, and the range of its values if they are random floats. On the device "meta" it has no values."""
    torch = _torch()
    dtype = getattr(torch, buffer.dtype)
    if content is not None:
        # A heuristic may read these, even while the kernel is only compiled.
        return torch.frombuffer(bytearray(content), dtype=dtype).to("cpu" if device == "meta" else device), None
    if device == "meta":
        return torch.empty(buffer.elements, dtype=dtype, device=device), None
    kind, first, second = buffer.spread.kind, buffer.spread.first, buffer.spread.second
    if kind == "constant":
        return torch.full((buffer.elements,), first, dtype=torch.float64, device=device).to(dtype), None
    if kind in ("normal", "uniform"):
        generator = torch.Generator(device).manual_seed(int(rng.integers(2**62)))
        drawn = torch.empty(
            buffer.elements, dtype=torch.float64 if dtype == torch.float64 else torch.float32, device=device
        )
        (drawn.normal_ if kind == "normal" else drawn.uniform_)(first, second, generator=generator)
        values = drawn.clamp_(torch.finfo(dtype).min, torch.finfo(dtype).max).to(dtype)
        low, high = (float(each) for each in torch.aminmax(drawn.copy_(values)))
        return values, Domain(low, high) if low < high else None
    integers = np.dtype(f"i{dtype.itemsize}")
    if kind == "distinct" and buffer.elements <= second - first + 1:
        numbers = rng.choice(int(second - first) + 1, buffer.elements, replace=False) + int(first)
    else:
        numbers = rng.integers(int(first), int(second), buffer.elements, integers, endpoint=True)
    numbers = np.sort(numbers) if kind == "sorted" else numbers
    return torch.from_numpy(numbers.astype(integers)).view(dtype).to(device), None


def view(place: Place, buffers: Mapping[str, Any], device: str) -> Any:
    torch = _torch()
    dtype = getattr(torch, place.dtype)
    if place.buffer is None:
        return torch.empty_strided(place.shape, place.strides, dtype=dtype, device=device)
    end = place.offset + _reach(place.shape, place.strides) * dtype.itemsize
    tensor = (
        buffers[place.buffer].view(torch.uint8)[place.offset : end].view(dtype).as_strided(place.shape, place.strides)
    )
    # For AMD's GPUs, Triton compiles for whether the whole allocation is below 2 GiB.
    tensor.ptr_range = lambda: place.storage_bytes
    return tensor
