"""Answers an executor's requests, one JSON line each. worker/python/interpreter.h describes them."""

from __future__ import annotations

import contextlib
import faulthandler
import itertools
import json
import os
import re
import select
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path

# A thread that is in a module or a function with such a name is making progress, however long it takes.
_COMPILING = re.compile("compil|importlib|subprocess|_dynamo|_inductor|cpp_extension|autotun")
_SPIN_SECONDS = 300e-6


class Channel:
    def __init__(self) -> None:
        self._socket = socket.socket(fileno=os.dup(0))
        self._lock = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def requests(self) -> Iterator[bytes]:
        waiting = select.poll()
        waiting.register(self._socket, select.POLLIN)
        for line in self._socket.makefile("rb"):
            yield line
            # The next run is asked for within microseconds. A core that slept meanwhile would start it late and cold.
            until = time.perf_counter() + _SPIN_SECONDS
            while not waiting.poll(0) and time.perf_counter() < until:
                os.sched_yield()

    def send(self, reply: Mapping[str, object]) -> None:
        with self._lock:
            self._socket.sendall(json.dumps(reply).encode() + b"\n")

    @contextlib.contextmanager
    def excusing_compilers(self, seconds: float) -> Iterator[None]:
        """Keeps the worker's deadline away for so long, but only while the main thread compiles or imports."""
        done = threading.Event()
        deadline = time.monotonic() + seconds
        main = threading.get_ident()

        def watch() -> None:
            while not done.wait(0.05) and time.monotonic() < deadline:
                frames = (frame for frame, _ in traceback.walk_stack(sys._current_frames()[main]))
                called = itertools.takewhile(lambda each: each.f_globals.get("__name__") != __name__, frames)
                if any(_COMPILING.search(f"{each.f_globals.get('__name__')} {each.f_code.co_name}") for each in called):
                    self.send({"reply": "alive"})

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            done.set()


def missing_package(required: list[str]) -> str | None:
    for requirement in required:
        name, _, wanted = requirement.partition("==")
        try:
            found = "{}.{}".format(*sys.version_info) if name == "python" else metadata.version(name)
        except metadata.PackageNotFoundError:
            return f"the package {name} {wanted}".rstrip() + f" is not installed for {sys.executable}"
        if wanted and found != wanted:
            return f"{name} {wanted} is needed, and {sys.executable} has {found}"
    return None


def main() -> None:
    faulthandler.enable(all_threads=False)
    # The worker sends this before it kills what has hung.
    faulthandler.register(signal.SIGQUIT, all_threads=True, chain=True)
    channel = Channel()
    requests = channel.requests()
    start = json.loads(next(requests))
    if missing := missing_package([*start["packages"], "numpy"]):
        channel.send({"reply": "trouble", "text": missing})
        return
    from .session import Session

    session = Session(Path(start["folder"]), start["exchange"], lambda: channel.excusing_compilers(start["patience_s"]))
    channel.send({"reply": "done"})
    for line in requests:
        channel.send(session.answer(json.loads(line)))


main()
# Threads and exit handlers of the user's code must not keep the process.
os._exit(0)
