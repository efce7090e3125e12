"""How Triton runs in an executor: on the GPU, in its interpreter, or only to compile."""

from __future__ import annotations

import os
import tempfile
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from .._executor.errors import InputError
from .support import load_triton


@dataclass(frozen=True)
class Target:
    backend: str
    processor: str
    warp_size: int
    shared_bytes: int

    @property
    def is_gpu(self) -> bool:
        return self.backend in ("hip", "cuda")


_target = Target("host", "", 0, 0)
_device = "cpu"


def target() -> Target:
    return _target


def device() -> str:
    """PyTorch's name for where tensors go. On "meta" they have no values, which compiling does not need."""
    return _device


def set_up(chosen: Target, only_compiles: bool) -> None:
    """Call it before anything imports Triton."""
    global _target, _device
    _target, _device = chosen, "meta" if only_compiles else "cuda" if chosen.is_gpu else "cpu"
    os.environ["TRITON_INTERPRET"] = str(int(not chosen.is_gpu))
    # The store keeps what is compiled, and thousands of configs would fill the user's own cache.
    os.environ.setdefault("TRITON_CACHE_DIR", os.path.join(tempfile.gettempdir(), "triton"))
    triton = load_triton()
    if not chosen.is_gpu:
        _refuse_bf16(import_module("triton.runtime.interpreter").TensorHandle)
    elif hasattr(triton, "set_allocator"):
        # For descriptors that a kernel makes.
        torch = import_module("torch")
        triton.set_allocator(lambda size, _alignment, _stream: torch.empty(size, dtype=torch.int8, device=_device))


def _refuse_bf16(handle: Any) -> None:
    """Every value in the interpreter has a handle. It takes the bits of a bf16 for an integer, and says nothing."""
    make = handle.__init__

    def checked(self: Any, *args: Any, **keywords: Any) -> None:
        make(self, *args, **keywords)
        if getattr(getattr(self.dtype, "scalar", None), "name", "") == "bf16":
            raise InputError("Triton's interpreter computes wrongly in bf16; tune on a GPU, or check it in fp16")

    handle.__init__ = checked
