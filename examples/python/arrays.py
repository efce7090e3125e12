"""usage: arrays.py torch|cupy|numpy [STATE]

Tunes one function on a library's arrays, which are on the GPU where it has one. Some of its configs are wrong on
purpose, and the script fails unless just those are rejected.
"""

import sys
from importlib import import_module
from typing import Any

import numpy as np

import tunefarm

LIBRARY = sys.argv[1]
xp = import_module(LIBRARY)
DEVICE = {"device": "cuda"} if LIBRARY == "torch" and xp.cuda.is_available() else {}


def inputs(rng: np.random.Generator, rows: int, cols: int) -> dict[str, Any]:
    x = xp.asarray(rng.standard_normal((rows, cols), dtype="float32"), **DEVICE)
    return {"x": x.T, "y": xp.empty_like(x[0])}


def reference(x: Any) -> dict[str, Any]:
    return {"y": (x * x).sum(1)}


def norms(x: Any, y: Any, PARTS: int, FLAW: str) -> None:
    step = -(-len(y) // PARTS)
    for start in range(0, len(y) - (step if FLAW == "skips" else 0), step):
        part = x[start : start + step]
        y[start : start + step] = (part * part).sum(1)
    if FLAW == "spoils":
        x[0, 0] = 0
    if FLAW == "raises":
        raise RuntimeError("on purpose")


run = tunefarm.tune(
    norms,
    space={"PARTS": [64, 8, 1], "FLAW": ["none", "skips", "spoils", "raises"]},
    problems=[{"rows": 256, "cols": 2048}],
    inputs=inputs,
    reference=reference,
    strategy="exhaustive",
    state=sys.argv[2] if sys.argv[2:] else None,
)
print(run)
expected = {"none": "ok", "skips": "wrong_output", "spoils": "input_changed", "raises": "raised"}
if surprises := [each for each in run.trials if each.status != expected[each.config["FLAW"]]]:
    sys.exit("\n".join(f"{each.config} was {each.status}: {each.log}" for each in surprises))
