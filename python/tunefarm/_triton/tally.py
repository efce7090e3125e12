"""Counts that outlive a process which is killed, since they are in a file that is mapped into its memory.

Each process has a file of 128-byte slots: a 64-bit count, then a name that is padded with zeros.
"""

import mmap
import os
import struct
import tempfile
import threading
from collections import Counter
from pathlib import Path

_SLOT = struct.Struct("=q120s")
_SLOTS_AT_ONCE = 512


class Tally:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._start()
        os.register_at_fork(after_in_child=self._start)

    def _start(self) -> None:
        self._lock = threading.Lock()
        self._counts: dict[str, memoryview] = {}
        self._file: int | None = None

    def add(self, name: str) -> None:
        count = self._counts.get(name) or self._new_slot(name)
        count[0] += 1

    def _new_slot(self, name: str) -> memoryview:
        with self._lock:
            if name not in self._counts:
                start = len(self._counts) % _SLOTS_AT_ONCE * _SLOT.size
                if start == 0:
                    self._part = self._map_more()
                _SLOT.pack_into(self._part, start, 0, name.encode())
                self._counts[name] = memoryview(self._part)[start : start + 8].cast("q")
            return self._counts[name]

    def _map_more(self) -> mmap.mmap:
        size = _SLOTS_AT_ONCE * _SLOT.size
        try:
            self._file = tempfile.mkstemp(dir=self._folder)[0] if self._file is None else self._file
            # Written out, since a page that the disk has no room for would end the program.
            os.posix_fallocate(self._file, len(self._counts) * _SLOT.size, size)
            return mmap.mmap(self._file, size, offset=len(self._counts) * _SLOT.size)
        except (OSError, ValueError):
            # A process may outlive the `exec` that made the folder, and must go on all the same.
            return mmap.mmap(-1, size)


def read_tallies(folder: Path) -> Counter[str]:
    sums: Counter[str] = Counter()
    for file in folder.iterdir():
        data = file.read_bytes()
        for count, name in _SLOT.iter_unpack(data[: len(data) - len(data) % _SLOT.size]):
            sums[name.rstrip(b"\0").decode(errors="replace")] += count
    return +sums
