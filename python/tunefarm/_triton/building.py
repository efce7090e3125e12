"""Compiling Triton's kernels for a GPU that need not be there, and handing the result to another process's Triton.

The code that travels is the files of Triton's cache, the first binary first, and then a line of JSON that lists them.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from .._executor.errors import Error
from . import site

_MOST_THREADS = 1024
_MOST_TENSOR_MEMORY = 512

_compiled: list[Any] = []
_failures: list[Exception] = []


@dataclass(frozen=True)
class Built:
    symbol: str = ""
    code: bytes = b""
    shared_bytes: int = 0
    obstacle: str | None = None  # Why the target cannot launch it.


def _capability(target: site.Target) -> int:
    return int(target.processor.removeprefix("sm_").rstrip("af"))


class _Driver:
    """All that Triton asks of a driver in order to compile."""

    def __init__(self, target: site.Target) -> None:
        arch = _capability(target) if target.backend == "cuda" else target.processor
        self._target = import_module("triton.backends.compiler").GPUTarget(target.backend, arch, target.warp_size)

    def get_current_target(self) -> Any:
        return self._target

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, _device: int) -> int:
        return 0


def _nothing() -> None:
    pass


def set_up(target: site.Target) -> None:
    """From here on, a launch only compiles. It does so through Triton's own launcher, which specialises."""
    triton = import_module("triton")
    triton.runtime.driver.set_active(_Driver(target))
    launch = triton.runtime.JITFunction.run

    def compile_only(kernel: Any, /, *args: object, **keywords: object) -> Any:
        try:
            _compiled.append(launch(kernel, *args, **keywords | {"warmup": True}))
        except Exception as error:
            _failures.append(error)
            raise
        return _compiled[-1]

    triton.runtime.JITFunction.run = compile_only
    # What fails here would fail for every config, and be held against each.
    try:
        triton.jit(_nothing)[(1,)]()
    except Exception as error:
        raise Error(f"Triton {triton.__version__} cannot compile for {target.processor} here: {error}") from None


def build(call: Callable[[], object]) -> Built:
    """Raises what the compiler raises."""
    _compiled.clear()
    _failures.clear()
    try:
        call()
    except Exception as error:
        if _failures:
            raise
        # It may need a GPU or real values, so the worker that measures it is the one to judge.
        return Built(symbol=f"not compiled ahead: {error!r:.200}")
    kernels = list({each.hash: each for each in _compiled}.values())
    return Built(
        symbol=" ".join(dict.fromkeys(each.name for each in kernels)),
        code=_pack(kernels),
        shared_bytes=max((each.metadata.shared for each in kernels), default=0),
        obstacle=next(filter(None, map(_obstacle, kernels)), None),
    )


def _obstacle(kernel: Any) -> str | None:
    """Triton itself finds these only when it loads the kernel."""
    target, facts = site.target(), kernel.metadata
    for needed, limit, what in (
        (facts.shared, target.shared_bytes, "bytes of shared memory"),
        (facts.num_warps * target.warp_size, _MOST_THREADS, "threads in a block"),
        (getattr(facts, "tmem_size", None) or 0, _MOST_TENSOR_MEMORY, "columns of tensor memory"),
    ):
        if needed > limit:
            return f"{kernel.name} needs {needed} {what}, and {target.processor} has {limit}"
    return None


def _cache_of(key: str) -> Any:
    return import_module("triton.runtime.cache").get_cache_manager(key)


def _pack(kernels: list[Any]) -> bytes:
    files = [
        (kernel.hash, file.name, file.read_bytes())
        for kernel in kernels
        for pattern in ("*.cubin", "*.hsaco", "*.json")
        for file in Path(_cache_of(kernel.hash).cache_dir).glob(pattern)
        if not file.name.startswith("__grp__")
    ]
    index = json.dumps([(key, name, len(data)) for key, name, data in files])
    return b"".join(data for _, _, data in files) + f"\n{index}\n".encode()


def install(code: bytes) -> None:
    """Triton finds it under the same key only if it would compile the same, and else compiles again."""
    rest, _, index = code.rstrip(b"\n").rpartition(b"\n")
    groups: dict[str, dict[str, str]] = {}
    for key, name, size in json.loads(index):
        groups.setdefault(key, {})[name] = _cache_of(key).put(rest[:size], Path(name).name)
        rest = rest[size:]
    for key, group in groups.items():
        _cache_of(key).put_group(next(name for name in group if name.endswith(".json")), group)
