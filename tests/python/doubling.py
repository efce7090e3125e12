"""The problem that most tests tune."""

import subprocess
import sys

import numpy as np

import tunefarm

PROGRAM = [sys.executable, "-m", "tunefarm"]


def inputs(rng, n):
    return {"x": rng.standard_normal(n, dtype="float32"), "y": np.empty(n, "float32")}


def reference(x, y):
    return {"y": 2 * x}


def scale(x, y, BLOCK):
    for start in range(0, len(x), BLOCK):
        y[start : start + BLOCK] = 2 * x[start : start + BLOCK]


def tune(function=scale, space=None, problems=({"n": 256},), **keywords):
    keywords = {"inputs": inputs, "reference": reference, "strategy": "exhaustive"} | keywords
    return tunefarm.tune(function, space or {"BLOCK": [2, 128]}, problems, **keywords)


def statuses(run):
    return {next(iter(trial.config.values())): trial.status for trial in run.trials}


def logs(run):
    return {next(iter(trial.config.values())): trial.log for trial in run.trials}


def command(*arguments):
    return subprocess.run([*PROGRAM, *arguments], capture_output=True, text=True)
