"""Loading a snapshot: the functions that its pickle calls, and the import of the user's modules that it holds."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import io
import linecache
import pickle
import sys
import types
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array, Layout
from .errors import Error


@dataclass(frozen=True)
class UserModule:
    path: str  # On the machine that submits. Empty for a namespace package.
    is_package: bool
    source: bytes | None  # None for a compiled extension, which a worker must have at the same path.
    digest: str


@dataclass(frozen=True)
class TorchSettings:
    """Those that change what a call computes, or how fast."""

    dtype: object
    device: str
    matmul_precision: str
    has_gradients: bool
    cudnn: Mapping[str, bool]

    @staticmethod
    def current() -> TorchSettings:
        torch = sys.modules["torch"]
        cudnn = {name: getattr(torch.backends.cudnn, name) for name in ("benchmark", "deterministic")}
        precision = "highest"
        # These two refuse to be read once the newer `fp32_precision` has been set.
        with contextlib.suppress(RuntimeError):
            precision = torch.get_float32_matmul_precision()
            cudnn["allow_tf32"] = torch.backends.cudnn.allow_tf32
        device = torch.empty(0).device.type
        return TorchSettings(torch.get_default_dtype(), device, precision, torch.is_grad_enabled(), cudnn)

    def restore(self) -> None:
        torch = importlib.import_module("torch")
        torch.set_default_dtype(self.dtype)
        if self.device != "cpu":
            torch.set_default_device(self.device)
        torch.set_float32_matmul_precision(self.matmul_precision)
        torch.set_grad_enabled(self.has_gradients)
        fill(torch.backends.cudnn, self.cudnn)


@dataclass(frozen=True)
class State:
    variables: Mapping[str, Mapping[str, object]]  # By module, then by a name that may have dots.
    torch: TorchSettings | None

    def restore(self) -> None:
        for module, values in self.variables.items():
            for path, value in values.items():
                *owners, name = path.split(".")
                setattr(functools.reduce(getattr, owners, importlib.import_module(module)), name, value)
        if self.torch:
            self.torch.restore()


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, modules: Mapping[str, UserModule]) -> None:
        self._modules = modules

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        module = self._modules.get(name)
        if module is None:
            return None
        if module.source is None:
            file = Path(module.path)
            if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != module.digest:
                raise Error(f"{file} is not on this worker as it was when the function was submitted")
            return importlib.util.spec_from_file_location(name, file)
        spec = importlib.machinery.ModuleSpec(name, self, origin=module.path, is_package=module.is_package)
        spec.has_location = bool(module.path)
        return spec

    def exec_module(self, module: types.ModuleType) -> None:
        found = self._modules[module.__name__]
        text = importlib.util.decode_source(found.source or b"")
        _show_source(found.path, 1, text.splitlines(keepends=True))
        exec(compile(text, found.path, "exec", dont_inherit=True), vars(module))


def load_snapshot(data: bytes, find_tensor: Callable[[Any], object] | None = None) -> dict[str, Any]:
    """A snapshot is two pickles: the user's modules, then the objects by name and the State.

    `find_tensor` gives a tensor that the snapshot only refers to.
    """
    stream = io.BytesIO(zlib.decompress(data))
    if modules := pickle.load(stream):
        sys.meta_path.insert(0, _Finder(modules))
    unpickler = type("Unpickler", (pickle.Unpickler,), {"persistent_load": staticmethod(find_tensor or id)})
    objects: dict[str, Any]
    objects, state = unpickler(stream).load()
    state.restore()
    return objects


def _show_source(file: str, first: int, lines: Sequence[str]) -> None:
    """For tracebacks, and for compilers that read a function's source, as Triton's does."""
    entry = linecache.cache.get(file, ())
    known = list(entry[2]) if len(entry) == 4 and entry[1] is None else []
    # Not blank lines, after which an indented function would be read as more of the one above.
    known += ["pass\n"] * (first - 1 - len(known))
    known[first - 1 : first - 1 + len(lines)] = lines
    linecache.cache[file] = (0, None, known, file)


def codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from codes_in(constant)


def code(fields: Mapping[str, Any], lines: Sequence[str]) -> types.CodeType:
    built = codes_in.__code__.replace(**fields)
    if lines:
        _show_source(built.co_filename, built.co_firstlineno, lines)
    return built


def cell() -> types.CellType:
    return types.CellType()


def fill_cell(target: types.CellType, content: tuple[object]) -> None:
    (target.cell_contents,) = content


def function(
    body: types.CodeType, scope: dict[str, Any] | types.ModuleType, closure: tuple[types.CellType, ...] | None
) -> types.FunctionType:
    if isinstance(scope, dict):
        scope.setdefault("__builtins__", __builtins__)
    return types.FunctionType(body, scope if isinstance(scope, dict) else vars(scope), closure=closure)


def fill_function(target: types.FunctionType, state: tuple[Mapping[str, object], Mapping[str, object]]) -> None:
    variables, attributes = state
    target.__globals__.update(variables)
    fill(target, attributes)
    names = {name for each in codes_in(target.__code__) for name in each.co_names}
    for value in variables.values():
        _import_submodules(value, names)


def _import_submodules(package: object, names: set[str]) -> None:
    """After `import scipy.signal`, a function holds only `scipy`."""
    if not isinstance(package, types.ModuleType) or not hasattr(package, "__path__"):
        return
    for name in names:
        full = f"{package.__name__}.{name}"
        with contextlib.suppress(ImportError, ValueError):
            if name not in vars(package) and importlib.util.find_spec(full):
                importlib.import_module(full)
        if full in sys.modules:
            _import_submodules(sys.modules[full], names - {name})


def new_class(name: str, bases: tuple[type, ...], metaclass: type, body: Mapping[str, object]) -> type:
    def write(namespace: dict[str, Any]) -> None:
        # One by one, as an enum's namespace needs.
        for key, value in body.items():
            namespace[key] = value

    return types.new_class(name, bases, {"metaclass": metaclass}, write)


def fill(target: object, attributes: Mapping[str, object]) -> None:
    for name, value in attributes.items():
        setattr(target, name, value)


def empty_module(name: str) -> types.ModuleType:
    return types.ModuleType(name)


def triton_function(body: types.FunctionType, maker: Any, options: Mapping[str, object]) -> object:
    # The interpreter looks for this among a function's globals, whether or not the function uses it.
    body.__globals__.setdefault("tl", importlib.import_module("triton.language"))
    return (maker or importlib.import_module("triton").jit)(body, **options)


def read_only(mapping: dict[Any, Any]) -> types.MappingProxyType[Any, Any]:
    return types.MappingProxyType(mapping)


def array(layout: Layout, data: bytes) -> Array:
    return layout.array(np.frombuffer(data, np.uint8).copy())


def call(target: Any, args: Sequence[object], keywords: Mapping[str, object]) -> object:
    return target(*args, **keywords)
