"""Noting a program's distinct calls in a folder, which folder.py describes."""

from __future__ import annotations

import linecache
import os
import sys
from collections import defaultdict
from pathlib import Path

from .._executor.errors import InputError
from . import folder, packing
from .kernel import Call, Kernel, digest
from .sampling import take_sample
from .source import files_of
from .support import say
from .tally import Tally

# In one process. A program with growing sequences has no end of layouts for one key.
_MOST_FOR_A_KEY = 8
_MOST_FOR_A_KERNEL = 1024


class Capture:
    def __init__(self, run: str) -> None:
        self._folder = Path(run).parent.parent
        self.count = Tally(run).add
        # By the kernel's folder, then by key.
        self._noted: dict[str, dict[object, list[str]]] = {}

    @staticmethod
    def can_look_now() -> bool:
        """Reading a tensor would break a CUDA graph that is being recorded."""
        torch = sys.modules.get("torch")
        return not (torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())

    def note(self, call: Call) -> str | None:
        """The name to count the call under. Nothing that goes wrong here stops the program."""
        try:
            return self._note(call)
        except Exception as error:
            cause = error if isinstance(error, InputError | OSError) else repr(error)
            say(f"a call of {call.kernel.name} is not captured: {cause}")
            return None

    def _note(self, call: Call) -> str:
        kernel = call.kernel
        name = f"{kernel.name[:80]}-{digest(kernel.version, list(map(kernel.row_of, kernel.listed)))}"
        if name not in self._noted:
            self._write_kernel(kernel, self._folder / name)
            self._noted[name] = defaultdict(list)
        layouts = self._noted[name][tuple(call.key.values())]
        if call.layout not in layouts:
            if len(layouts) == _MOST_FOR_A_KEY:
                say(
                    f"{kernel.name} has over {_MOST_FOR_A_KEY} layouts for one key; the rest count as the last of those"
                )
                return f"{name}/{layouts[-1]}"
            if sum(map(len, self._noted[name].values())) == _MOST_FOR_A_KERNEL:
                raise InputError(f"it has over {_MOST_FOR_A_KERNEL} distinct calls")
            folder.write_whole(self._folder / name / f"{call.layout}.zip", take_sample(call).to_bytes())
            layouts.append(call.layout)
        return f"{name}/{call.layout}"

    def _write_kernel(self, kernel: Kernel, place: Path) -> None:
        snapshot = packing.pack(
            {name: getattr(kernel, name) for name in ("inner", "names", "objects", "hooks", "pre_hook")}
        )
        for name in ("numpy", "torch"):
            snapshot.imports.add(name)
        described = folder.KernelFile(
            name=kernel.name,
            file=os.path.abspath(kernel.function.__code__.co_filename),
            qualified_name=kernel.function.__qualname__,
            version=kernel.version,
            text=digest(*map(linecache.getlines, sorted(files_of(kernel.function)))),
            parameters=kernel.names,
            packages=snapshot.imports.packages(with_requirements=False),
            roots=sorted(snapshot.imports.roots),
        )
        place.mkdir(mode=0o700, exist_ok=True)
        folder.write_whole(place / "kernel.snapshot", snapshot.data)
        folder.write_whole(place / "kernel.json", folder.to_json(described))
        folder.write_whole(self._folder / "python", os.fsencode(sys.executable))
