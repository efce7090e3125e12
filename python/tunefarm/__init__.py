"""Tune a Python function or a GPU kernel, and look the best config up. The guide is docs/guides/python.md."""

from __future__ import annotations

from ._database import Answer, Database, NoAnswer, Origin, open
from ._executor.errors import Error, InputError
from ._use import use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._kernel import Kernel
    from ._results import Record, Run, Status, Trial, TuningError
    from ._tune import tune

__all__ = [
    "Answer",
    "Database",
    "Error",
    "InputError",
    "Kernel",
    "NoAnswer",
    "Origin",
    "Record",
    "Run",
    "Status",
    "Trial",
    "TuningError",
    "open",
    "tune",
    "use",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """An application that only looks configs up does not wait for the rest, or for NumPy."""
        if name not in __all__:
            raise AttributeError(f"module 'tunefarm' has no attribute '{name}'")
        from . import _tune

        return getattr(_tune, name)

    def __dir__() -> list[str]:
        return __all__
