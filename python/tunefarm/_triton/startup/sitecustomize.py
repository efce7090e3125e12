"""`tunefarm exec` puts this folder first on PYTHONPATH, so every Python of the program starts by running this file.

It costs nothing until Triton is imported. Any version of Python 3 must be able to read it.
"""

import importlib.machinery
import importlib.util
import os
import sys
import types

_HERE = os.path.dirname(os.path.abspath(__file__))


def _start() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.stderr.write("tunefarm: Python 3.10 or later is needed, so Triton's kernels are left as they are\n")
        return
    from tunefarm._triton.hooks import install_for_exec

    install_for_exec()


class _TritonWatch:
    is_searching = False

    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> "importlib.machinery.ModuleSpec | None":
        if name != "triton" or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec is not None and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            spec.loader = _TritonLoader(name, spec.loader.path)
        return spec


class _TritonLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: types.ModuleType) -> None:
        super().exec_module(module)
        _start()


def _run_the_usual_one() -> None:
    """This file hides the installation's own."""
    spec = importlib.machinery.PathFinder.find_spec(__name__, [each for each in sys.path if each != _HERE])
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


# Last, so that a program which has the package installed keeps its own.
sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(_HERE))))
sys.meta_path.insert(0, _TritonWatch())
_run_the_usual_one()
