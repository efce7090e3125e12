"""Which versions of Triton can be driven, and how this package speaks inside a user's program."""

import re
import sys
from importlib import import_module
from typing import Any

from .._executor.errors import InputError

_OLDEST = (3, 2)
_said: set[str] = set()


def load_triton() -> Any:
    """Raises InputError for a version whose autotuner is not as this package knows it."""
    triton = import_module("triton")
    version = tuple(map(int, re.findall(r"\d+", triton.__version__)[:2]))
    if version < _OLDEST:
        raise InputError(f"Triton {triton.__version__} is too old for tunefarm, which needs 3.2 or later")
    tuner = getattr(triton.runtime, "Autotuner", None)
    if not (hasattr(tuner, "run") and hasattr(tuner, "prune_configs") and hasattr(triton.Config, "all_kwargs")):
        raise InputError(f"tunefarm does not know the autotuner of Triton {triton.__version__}; it works with 3.6")
    return triton


def say(text: str) -> None:
    """Each text once."""
    if text not in _said:
        _said.add(text)
        print(f"tunefarm: {text}", file=sys.stderr, flush=True)
