"""What an executor can ask of the user's code, with one problem at a time."""

from __future__ import annotations

import base64
import ctypes
import functools
import importlib
import inspect
import mmap
import os
import sys
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from .._triton import building, site
from . import spelling
from .arrays import TYPES, Array, HostBytes
from .calls import Function, bind, name_of, takes
from .clocks import Clock, clock_for
from .errors import Error, InputError
from .problem import Declared, Functions, Problem
from .rebuild import load_snapshot
from .survey import survey

Reply: TypeAlias = dict[str, object]


class Session:
    def __init__(self, folder: Path, exchange: int, untimed: Callable[[], AbstractContextManager[None]]) -> None:
        self._folder = folder
        self._exchange = exchange
        self._untimed = untimed
        self._snapshot: dict[str, Any] = {}
        self._problem = Problem(Functions(), {})
        self._function: Function | None = None
        self._clock = Clock()
        self._buffers: dict[str, Array] = {}
        self._views: dict[str, Array] = {}
        self._call: Callable[[], object] = lambda: None

    def answer(self, request: dict[str, Any]) -> Reply:
        try:
            return {"reply": "done", **(getattr(self, request.pop("request"))(**request) or {})}
        except InputError as error:
            return {"reply": "raised", "text": str(error)}
        except Error as error:
            return {"reply": "trouble", "text": str(error)}
        except BaseException as error:
            text = _traceback_of(error)
        try:
            self._clock.wait()
        except Exception:
            return {"reply": "device_lost", "text": text}
        return {"reply": "raised", "text": text}

    def aim(self, uses_triton: bool, only_compiles: bool, **described: Any) -> None:
        target = site.Target(**described)
        if target.is_gpu:
            # The interpreter's times would pass for the GPU's.
            os.environ.pop("TRITON_INTERPRET", None)
        if uses_triton:
            site.set_up(target, only_compiles)
        if uses_triton and only_compiles:
            building.set_up(target)

    def load(self, inputs: str, reference: str, check: str, function: str) -> None:
        self._problem = Problem(Functions(*map(self._find, (inputs, reference, check))), {})
        if found := self._find(function):
            # Reading a signature takes longer than a quick function runs.
            self._function = functools.partial(found)
            vars(self._function)["__signature__"] = inspect.signature(found)

    def _find(self, entry: str) -> Function | None:
        if not entry:
            return None
        file, _, name = entry.rpartition(":")
        path = self._folder / file
        if path.suffix == ".py":
            sys.path.insert(0, str(path.parent))
            found = vars(importlib.import_module(path.stem))
        else:
            found = self._snapshot = self._snapshot or load_snapshot(path.read_bytes())
        if not callable(found.get(name)):
            raise InputError(f"{file} has no function '{name}'")
        function: Function = found[name]
        return function

    def _value(self, word: str) -> object:
        return spelling.read(word, self._snapshot.get("objects", {}))

    def _fields(self, words: Mapping[str, str]) -> dict[str, object]:
        values = {name: self._value(word) for name, word in words.items()}
        for name, kind in self._snapshot.get("field_types", {}).items():
            values[name] = kind(values[name]) if isinstance(values[name], int) else values[name]
        return values

    def _bound(self, config: str, arguments: Mapping[str, object]) -> Callable[[], object]:
        assert self._function is not None
        pairs = (pair.partition("=") for pair in config.split(",") if pair)
        values = {name: self._value(word) for name, _, word in pairs}
        for name in values:
            if not takes(self._function, name):
                raise InputError(f"{name_of(self._function)} does not take the parameter '{name}'")
        return bind(self._function, {**arguments, **values}, self._problem.fields)

    def compile(self, fields: Mapping[str, str], config: str) -> Reply:
        self._problem = problem = Problem(self._problem.functions, self._fields(fields))
        built = building.build(lambda: self._bound(config, problem.generate(np.random.default_rng(0)))())
        return vars(built) | {"code": base64.b64encode(built.code).decode()}

    def prepare(self, fields: Mapping[str, str], seed: int, declared: Sequence[Mapping[str, Any]]) -> Reply:
        functions = self._problem.functions
        self._problem, self._buffers, self._views, self._call = Problem(functions, {}), {}, {}, lambda: None
        values = self._fields(fields)
        with self._untimed():
            self._problem = survey(functions, values, seed, [Declared(**each) for each in declared])
            self._clock = clock_for([tensor.layout.library for tensor in self._problem.tensors.values()])
        os.ftruncate(self._exchange, 0)
        described: list[Reply] = []
        for name, tensor in self._problem.tensors.items():
            if tensor.content is not None and tensor.role != "output":
                self._put(self._offset(name), tensor.content)
            described.append(
                {
                    "name": name,
                    "type": TYPES[tensor.layout.dtype_name],
                    "elements": tensor.layout.elements,
                    "role": tensor.role,
                    "is_given": tensor.content is not None,
                    "domain": tensor.domain and vars(tensor.domain),
                    "on_gpu": tensor.layout.library.on_gpu,
                    "rounding": tensor.rounding,
                }
            )
        return {"tensors": described}

    # The exchange file holds copies of all the tensors, one after another.
    def _offset(self, name: str, copy: int = 0) -> int:
        sizes = [tensor.layout.size for tensor in self._problem.tensors.values()]
        return copy * sum(sizes) + sum(sizes[: list(self._problem.tensors).index(name)])

    def _put(self, offset: int, data: HostBytes) -> None:
        rest = data.data
        while rest:
            rest = rest[os.pwrite(self._exchange, rest, offset + len(data) - len(rest)) :]

    def _get(self, offset: int, size: int) -> HostBytes:
        data = np.empty(size, np.uint8)
        rest = data.data
        while rest:
            count = os.preadv(self._exchange, [rest], offset + size - len(rest))
            if count == 0:
                raise Error("the exchange file ends too soon")
            rest = rest[count:]
        return data

    def _contents(self, copy: int, outputs_only: bool = False) -> dict[str, HostBytes]:
        return {
            name: self._get(self._offset(name, copy), tensor.layout.size)
            for name, tensor in self._problem.tensors.items()
            if not (outputs_only and tensor.role == "input")
        }

    def reference(self) -> Reply:
        contents = self._contents(0)
        with self._untimed():
            start = time.perf_counter()
            expected = self._problem.expect(contents)
            elapsed = time.perf_counter() - start
        outputs = [name for name, tensor in self._problem.tensors.items() if tensor.role != "input"]
        if sorted(expected) != sorted(outputs):
            raise InputError(f"the reference gives {', '.join(expected)}, but the outputs are {', '.join(outputs)}")
        for name, data in expected.items():
            self._put(self._offset(name, 1), data)
        return {"time_ms": 1000 * elapsed}

    def check(self) -> Reply:
        with self._untimed():
            refusal = self._problem.judge(self._contents(0), self._contents(2, True), self._contents(1, True))
        return {"text": refusal or ""}

    def allocate(self, tensor: str, size: int, start: int, shared_file: str) -> None:
        layout = self._problem.tensors[tensor].layout
        data = _map_between_fences(shared_file, size) if shared_file else np.zeros(size, np.uint8)
        self._buffers[tensor] = layout.library.upload(data)
        self._views[tensor] = self._buffers[tensor][start : start + layout.size]

    # These three are for buffers on a GPU. Their bytes pass through the start of the exchange file.
    def write(self, tensor: str, offset: int, size: int) -> None:
        library = self._problem.tensors[tensor].layout.library
        self._buffers[tensor][offset : offset + size] = library.upload(self._get(0, size))
        self._clock.wait()

    def read(self, tensor: str, offset: int, size: int) -> None:
        library = self._problem.tensors[tensor].layout.library
        self._put(0, library.download(self._buffers[tensor][offset : offset + size]))

    def fill(self, tensor: str, offset: int, size: int, value: int) -> None:
        self._buffers[tensor][offset : offset + size] = value
        self._clock.wait()

    def choose(self, config: str, code: str) -> None:
        if code:
            building.install(base64.b64decode(code))
        tensors = self._problem.tensors
        views = {
            name: tensors[name].layout.library.view(data, tensors[name].layout) for name, data in self._views.items()
        }
        self._call = self._bound(config, views | self._problem.constants)

    def run(self, cold: bool, is_first: bool) -> Reply:
        if not is_first:
            return {"time_ms": self._clock.time(self._call, cold)}
        with self._untimed():
            return {"time_ms": self._clock.time(self._call, cold)}


def _map_between_fences(file: str, size: int) -> HostBytes:
    """The file has a fence of equal size on each side of the buffer. An access to one faults."""
    with open(file, "r+b") as stream:
        whole = np.frombuffer(mmap.mmap(stream.fileno(), 0), np.uint8)
    padded = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
    fence = (len(whole) - padded) // 2
    for offset in (0, fence + padded):
        _LIBC.mprotect(ctypes.c_void_p(whole.ctypes.data + offset), ctypes.c_size_t(fence), 0)
    return whole[fence : fence + size]


_LIBC = ctypes.CDLL(None)


def _traceback_of(error: BaseException) -> str:
    """The error's own line first, for where there is room for one line. This package's frames are left out."""
    entry = error.__traceback__
    while entry is not None and entry.tb_frame.f_globals.get("__package__") == __package__:
        entry = entry.tb_next
    headline = traceback.format_exception_only(error)[-1].strip().splitlines()[0]
    return (
        headline if entry is None else "".join([headline, "\n", *traceback.format_exception(type(error), error, entry)])
    )
