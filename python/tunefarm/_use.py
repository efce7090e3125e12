"""`use`: what `tunefarm exec --use` does, from inside the program."""

from __future__ import annotations

import atexit
import collections
import os


def use(db: str | os.PathLike[str]) -> collections.Counter[str]:
    """From now on, serves this process's autotuned Triton kernels from a `.tfdb` file or a folder of them.

    Returns the running counts of the calls that were `served`, `predicted` and `missed`, which are printed at exit.
    """
    from ._triton import hooks, serve, support

    counts: collections.Counter[str] = collections.Counter()

    def count(outcome: str) -> None:
        counts[outcome] += 1

    server = serve.Server(os.path.abspath(db), count)
    server.load()
    hooks.install(server=server)
    summary = "Triton calls: {0[served]} served, {0[predicted]} predicted, {0[missed]} missed"
    atexit.register(lambda: support.say(summary.format(counts)))
    return counts
