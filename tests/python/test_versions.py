"""What travels with a function, and which edits have it measured again."""

import os
import sys
import threading

import pytest
from doubling import tune

import tunefarm

SCRIPT = """
import dataclasses, enum, functools, typing
import numpy as np, tunefarm
import helpers, vendored

helpers.OFFSET = {offset}

class Mode(enum.Enum):
    DOUBLE = 2

@dataclasses.dataclass(frozen=True)
class Settings:
    mode: Mode = Mode.DOUBLE
    tags: frozenset = frozenset({{"a", "b", "c"}})

class Pair(typing.NamedTuple):
    low: int

@functools.lru_cache
def factor(settings):
    return settings.mode.value if dataclasses.replace(settings).mode is Mode.DOUBLE else factor(None)

def make(pair):
    def scale(x, y, BLOCK):  {comment}
        y[:] = helpers.times(x, factor(Settings())) + 0 * pair.low * vendored.ONE
    return scale

def inputs(rng, n):
    return {{"x": rng.standard_normal(n), "y": np.empty(n)}}

run = tunefarm.tune(make(Pair({captured})), {{"BLOCK": {blocks}}}, [{{"n": 16}}], inputs=inputs,
                    reference=lambda x: {{"y": 2 * x}}, out="db")
assert tunefarm.open("db").lookup("scale", n=16).origin == "system"
print(run.campaign, next(each.id for each in run.trials if each.config == {{"BLOCK": 1}}))
"""


def install(folder, version):
    """A package as pip leaves it."""
    (folder / "vendored-0.dist-info").mkdir(parents=True, exist_ok=True)
    (folder / "vendored-0.dist-info/METADATA").write_text(f"Name: vendored\nVersion: {version}\n")
    (folder / "vendored.py").write_text("ONE = 1\n")


def test_a_function_is_measured_again_just_when_something_that_it_uses_has_changed(home, script):
    parts = {"offset": 0, "comment": "", "captured": 1, "blocks": [1]}
    (home / "helpers.py").write_text(
        "from inner import times as t\nOFFSET = 5\ndef times(x, k): return t(x, k) + OFFSET\n"
    )
    (home / "inner.py").write_text("def times(x, k): return x * k\n")
    install(home / "site", "1.0")

    def run(**changes):
        parts.update(changes)
        return script(SCRIPT.format(**parts), PYTHONPATH=os.pathsep.join([str(home / "site"), *sys.path])).split()

    campaign, trial = run()
    assert run() == [campaign, trial]
    assert run(comment="# A remark.", blocks=[1, 2])[1] == trial
    seen = [trial, run(captured=2)[1], run(offset=0.0)[1]]
    (home / "inner.py").write_text("def times(x, k): return k * x\n")
    seen.append(run()[1])
    install(home / "site", "1.1")
    seen.append(run()[1])
    assert len(set(seen)) == len(seen)


def test_a_module_may_tune_as_it_is_imported(home, script):
    (home / "tuned.py").write_text(
        "import numpy as np, tunefarm\n"
        "def fill(y, K): y[:] = 1\n"
        "run = tunefarm.tune(fill, {'K': [1]}, inputs=lambda rng: {'y': np.empty(4)},\n"
        "                    reference=lambda: {'y': np.ones(4)})\n"
    )
    assert script("import tuned; print(tuned.run.records[0].config)") == "{'K': 1}"


def test_a_value_that_cannot_travel_is_named():
    lock = threading.Lock()

    def scale(x, y, BLOCK):
        with lock:
            y[:] = 2 * x

    with pytest.raises(tunefarm.InputError, match="'lock', which scale uses"):
        tune(scale)


def test_looking_up_loads_neither_numpy_nor_a_server(script):
    tune(out="db")
    printed = script(
        """
        import sys, tunefarm
        print(tunefarm.open("db").lookup("scale", n=256).config, {"numpy", "subprocess"} & set(sys.modules))
        """
    )
    assert printed == "{'BLOCK': 128} set()"


def test_what_a_script_changes_in_a_module_travels(home, script):
    (home / "helper.py").write_text(
        "import numpy as np\n"
        "KIND, TABLE = np.float64, np.zeros(1 << 20)\n"
        "class Settings: scale = 1\n"
        "def fill(y, K): y[:] = np.dtype(KIND).itemsize, TABLE[-1], Settings.scale\n"
    )
    printed = script(
        """
        import helper, numpy as np, tunefarm
        helper.KIND, helper.TABLE[:], helper.Settings.scale = np.int8, 5, 7
        print(tunefarm.tune(helper.fill, {"K": [0]}, inputs=lambda rng: {"y": np.empty(3)},
                            reference=lambda: {"y": [1, 5, 7]}).trials[0].status)
        """
    )
    assert printed == "ok"


def test_a_module_that_was_edited_and_not_reloaded_is_refused(home, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.syspath_prepend(home)
    (home / "edited.py").write_text("def scale(x, y, BLOCK): y[:] = 2 * x")
    import edited

    os.utime(home / "edited.py", (0, 0))
    with pytest.raises(tunefarm.InputError, match="edited.py has changed since it was imported"):
        tune(edited.scale)
