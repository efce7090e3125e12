"""NumPy's, PyTorch's and CuPy's arrays as raw bytes with a layout, which is how the farm holds tensors."""

from __future__ import annotations

import ctypes
import math
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

# An array of any of the three libraries, two of which may be absent.
Array: TypeAlias = Any
HostBytes: TypeAlias = NDArray[np.uint8]

# The farm's names of element types, by the libraries' names. A complex number is two elements.
TYPES = {
    "float16": "fp16",
    "bfloat16": "bf16",
    "float32": "fp32",
    "float64": "fp64",
    "float8_e4m3fn": "fp8_e4m3",
    "float8_e5m2": "fp8_e5m2",
    "float8_e4m3fnuz": "fp8_e4m3fnuz",
    "float8_e5m2fnuz": "fp8_e5m2fnuz",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    "bool": "u8",
    "complex64": "fp32",
    "complex128": "fp64",
}


@dataclass(frozen=True)
class Layout:
    """Where an array's elements lie among the bytes from its lowest address to its highest."""

    library: Library
    dtype: Any
    item_bytes: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In bytes.
    requires_grad: bool = False

    @property
    def dtype_name(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    @property
    def first(self) -> int:
        """The offset of the element whose indices are all 0."""
        return -sum(min(0, (length - 1) * stride) for length, stride in zip(self.shape, self.strides, strict=True))

    @property
    def size(self) -> int:
        """In bytes."""
        reach = sum((length - 1) * abs(stride) for length, stride in zip(self.shape, self.strides, strict=True))
        return reach + self.item_bytes

    @property
    def elements(self) -> int:
        """As the farm counts them."""
        return self.size // self.item_bytes * (2 if self.dtype_name.startswith("complex") else 1)

    @property
    def has_gaps(self) -> bool:
        return self.size > math.prod(self.shape) * self.item_bytes

    def array(self, data: HostBytes) -> Array:
        """An array with this content. On the CPU it uses the same memory."""
        return self.library.view(self.library.upload(data), self)

    def items(self, data: HostBytes) -> NDArray[np.void]:
        """The elements of `data`, without the gaps between them."""
        return np.ndarray(self.shape, f"V{self.item_bytes}", data, self.first, self.strides)


class Library(ABC):
    """One library's arrays on one kind of device. A *buffer* is its flat array of bytes."""

    on_gpu = False

    def layout(self, array: Array) -> Layout:
        return Layout(self, array.dtype, array.itemsize, array.shape, array.strides)

    @abstractmethod
    def address(self, array: Array) -> int: ...

    @abstractmethod
    def buffer_of(self, array: Array) -> Array:
        """The array's own memory."""

    @abstractmethod
    def view(self, buffer: Array, layout: Layout) -> Array: ...

    @abstractmethod
    def upload(self, data: HostBytes) -> Array:
        """A buffer with this content."""

    @abstractmethod
    def download(self, buffer: Array) -> HostBytes: ...

    @abstractmethod
    def numbers(self, array: Array) -> NDArray[Any]:
        """Its values on the host, in a type that NumPy computes with."""

    def release(self) -> None:  # noqa: B027
        """Gives the device back the memory that freed arrays had."""

    def assign(self, array: Array, values: Array) -> None:
        """From an array of any library, with a cast."""
        array[...] = library_of(values).numbers(values)


class _NumPy(Library):
    def address(self, array: Array) -> int:
        return int(array.ctypes.data)

    def buffer_of(self, array: Array) -> Array:
        layout = self.layout(array)
        memory = (ctypes.c_uint8 * layout.size).from_address(self.address(array) - layout.first)
        return np.frombuffer(memory, np.uint8)

    def view(self, buffer: Array, layout: Layout) -> Array:
        return np.ndarray(layout.shape, layout.dtype, buffer, layout.first, layout.strides)

    def upload(self, data: HostBytes) -> Array:
        return data

    def download(self, buffer: Array) -> HostBytes:
        return np.asarray(buffer)

    def numbers(self, array: Array) -> NDArray[Any]:
        values = np.asarray(array)
        return values.astype(np.float32) if values.dtype.name.startswith(("bfloat", "float8")) else values


@dataclass(frozen=True)
class _Torch(Library):
    on_gpu: bool

    def layout(self, array: Array) -> Layout:
        width = array.element_size()
        strides = tuple(step * width for step in array.stride())
        return Layout(self, array.dtype, width, tuple(array.shape), strides, array.requires_grad)

    def address(self, array: Array) -> int:
        return int(array.data_ptr())

    def buffer_of(self, array: Array) -> Array:
        length = self.layout(array).size // array.element_size()
        return array.detach().as_strided((length,), (1,)).view(import_module("torch").uint8)

    def view(self, buffer: Array, layout: Layout) -> Array:
        strides = [step // layout.item_bytes for step in layout.strides]
        return buffer.view(layout.dtype).as_strided(layout.shape, strides).requires_grad_(layout.requires_grad)

    def upload(self, data: HostBytes) -> Array:
        return import_module("torch").from_numpy(data).to("cuda" if self.on_gpu else "cpu")

    def download(self, buffer: Array) -> HostBytes:
        return np.asarray(buffer.cpu())

    def numbers(self, array: Array) -> NDArray[Any]:
        values = array.detach().cpu().resolve_conj()
        return np.asarray(values.float() if values.is_floating_point() and values.element_size() < 4 else values)

    def release(self) -> None:
        import_module("torch").cuda.empty_cache()

    def assign(self, array: Array, values: Array) -> None:
        torch = import_module("torch")
        array.detach().copy_(
            values.detach() if torch.is_tensor(values) else torch.tensor(library_of(values).numbers(values).copy())
        )


class _CuPy(Library):
    on_gpu = True

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def buffer_of(self, array: Array) -> Array:
        layout = self.layout(array)
        return import_module("cupy").ndarray((layout.size,), np.uint8, array.data - layout.first)

    def view(self, buffer: Array, layout: Layout) -> Array:
        return import_module("cupy").ndarray(layout.shape, layout.dtype, buffer.data + layout.first, layout.strides)

    def upload(self, data: HostBytes) -> Array:
        return import_module("cupy").asarray(data)

    def download(self, buffer: Array) -> HostBytes:
        return np.asarray(buffer.get())

    def numbers(self, array: Array) -> NDArray[Any]:
        return NUMPY.numbers(array.get())

    def release(self) -> None:
        import_module("cupy").get_default_memory_pool().free_all_blocks()

    def assign(self, array: Array, values: Array) -> None:
        array[...] = import_module("cupy").asarray(library_of(values).numbers(values).astype(array.dtype))


NUMPY = _NumPy()
CUPY = _CuPy()


def _is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or library_of(value) is not NUMPY


def library_of(value: object) -> Library:
    """NumPy, for whatever is not another's array."""
    if _is_instance(value, "torch", "Tensor"):
        return _Torch(on_gpu=bool(getattr(value, "is_cuda", False)))
    return CUPY if _is_instance(value, "cupy", "ndarray") else NUMPY


def layout_of(name: str, array: Array) -> Layout:
    layout = library_of(array).layout(array)
    if layout.dtype_name not in TYPES:
        raise InputError(f"'{name}' has the type {layout.dtype_name}; use one of {', '.join(TYPES)}")
    if any(stride % layout.item_bytes for stride in layout.strides):
        raise InputError(f"the strides of '{name}' are not whole elements; give a copy of it")
    return layout


def flat_layout(element_type: str, elements: int) -> Layout:
    name = next(name for name, known in TYPES.items() if known == element_type)
    dtype = np.dtype(getattr(import_module("ml_dtypes"), name) if name.startswith(("bfloat", "float8")) else name)
    return Layout(NUMPY, dtype, dtype.itemsize, (elements,), (dtype.itemsize,))


def bytes_of(array: Array) -> HostBytes:
    """A copy, gaps included."""
    library = library_of(array)
    return library.download(library.buffer_of(array)).copy()
