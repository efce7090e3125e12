"""A progress bar, in a terminal or a notebook."""

import html
import math
import shutil
import sys
import time
from importlib import import_module
from typing import Any

_WIDTH = 24
# Workers take this long to join a run that has just started.
_QUIET_SECONDS = 3


class Progress:
    """Where standard error is a file, it writes only messages."""

    def __init__(self, name: str, has_bar: bool) -> None:
        self._name = name
        self._start = time.monotonic()
        self._awaited = ""
        self._tell_at = math.inf
        self._is_terminal = has_bar and sys.stderr.isatty()
        self._cell: Any = None
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        if has_bar and hasattr(shell, "kernel"):
            self._cell = import_module("IPython.display").display({"text/plain": ""}, raw=True, display_id=True)

    def show(self, done: int, planned: int | None, rejected: int, awaited: str) -> None:
        elapsed = time.monotonic() - self._start
        if awaited != self._awaited:
            self._awaited, self._tell_at = awaited, elapsed + _QUIET_SECONDS
        if awaited and elapsed > self._tell_at:
            self._tell_at = math.inf
            self.say(f"waiting for {awaited}")
        share = min(1, done / planned) if planned else 0
        text = f"{done}{f' of {planned}' if planned else ''} configs, {rejected} rejected, {elapsed:.0f} s"
        if self._cell is not None:
            bar = f'{html.escape(self._name)} <progress value="{share:.3f}"></progress> {text}'
            self._cell.update({"text/html": bar, "text/plain": f"{self._name}: {text}"}, raw=True)
        elif self._is_terminal:
            line = f"{self._name} [{'#' * round(share * _WIDTH):-<{_WIDTH}}] {text}"
            print(f"\r\033[K{line[: shutil.get_terminal_size().columns - 1]}", end="", file=sys.stderr, flush=True)

    def say(self, text: str) -> None:
        self.clear()
        print(f"tunefarm: {text}", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_terminal:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
