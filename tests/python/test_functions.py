import ctypes
import dataclasses
import json
import os
import time

import numpy as np
import pytest
from doubling import command, inputs, logs, statuses, tune

import tunefarm


def test_a_function_is_tuned_and_looked_up():
    run = tune(problems=[{"n": 256}, {"n": 1000}], out="db")
    assert [(each.problem, each.config) for each in run.records] == [({"n": n}, {"BLOCK": 128}) for n in (256, 1000)]
    assert run.records[0].speed_up > 2
    assert len(run.trials) == 4
    assert "BLOCK=128" in repr(run) and "<td>BLOCK=128</td>" in run._repr_html_()
    with pytest.raises(dataclasses.FrozenInstanceError):
        run.records[0].time_ms = 0

    db = tunefarm.open("db")
    answer = db.lookup("scale", n=np.int64(1000))
    assert (answer.config, answer.origin) == ({"BLOCK": 128}, "system")
    assert db.lookup("scale", n=77).origin == "default"
    with pytest.raises(TypeError):
        answer.config["BLOCK"] = 1
    with pytest.raises(tunefarm.NoAnswer):
        db.lookup("other", n=1)
    with pytest.raises(tunefarm.InputError, match="no field 'm'"):
        db.lookup("scale", m=1)
    assert json.loads(command("best", "--json").stdout)[0]["parameters"] == {"BLOCK": 128}


def test_each_way_of_going_wrong_is_a_stored_rejection(home):
    starts = str(home / "starts")

    def flawed(x, y, FLAW):
        with open(starts, "a") as file:
            print(FLAW, os.getpid(), file=file)
        if FLAW != "idle":
            y[:] = 2 * x
        if FLAW == "wrong":
            y[7] += 0.01
        if FLAW == "raises":
            raise KeyError("no such tile")
        if FLAW == "spoils":
            x[3] = 0
        if FLAW == "clamps":
            y[:] = np.minimum(y, 100)
        if FLAW == "overruns":
            ctypes.memset(y.ctypes.data + y.nbytes, 0, 4)
        if FLAW == "faults":
            ctypes.memset(y.ctypes.data + (1 << 20), 0, 4)
        if FLAW == "exits":
            os._exit(3)
        while FLAW == "hangs":
            pass

    harmless = {"none": "ok", "idle": "wrong_output", "wrong": "wrong_output", "raises": "raised"}
    harmless |= {"spoils": "input_changed", "clamps": "wrong_output"}
    assert statuses(run := tune(flawed, {"FLAW": harmless})) == harmless
    assert "KeyError: 'no such tile'" in logs(run)["raises"] and 'raise KeyError("no such' in logs(run)["raises"]
    assert len({line.split()[1] for line in open(starts)}) == 1

    fatal = {"overruns": "out_of_bounds", "faults": "crashed", "exits": "crashed", "hangs": "timed_out", "none": "ok"}
    assert statuses(run := tune(flawed, {"FLAW": fatal}, run_timeout=0.5)) == fatal
    assert "in flawed" in logs(run)["faults"] and "in flawed" in logs(run)["hangs"]
    assert "status 3" in logs(run)["exits"]
    assert run.records[0].config == {"FLAW": "none"}
    raised = next(each for each in run.trials if each.status == "crashed")
    assert "crashed" in command("reproduce", str(raised.id), "--allow-commands").stdout


def test_a_first_call_is_never_timed_and_may_compile_for_long():
    ready = set()

    def compile_it(seconds):
        time.sleep(seconds)

    def scale(x, y, SLOW):
        if SLOW not in ready:
            ready.add(SLOW)
            compile_it(SLOW)
        y[:] = 2 * x

    run = tune(scale, {"SLOW": [0, 1.5]}, run_timeout=1)
    assert [each.time_ms < 500 for each in run.trials] == [True, True]


def test_a_machine_that_was_busy_in_an_earlier_run_is_not_quarantined(home):
    busy = home / "busy"

    def scale(x, y, BLOCK):
        if os.path.exists(busy):
            time.sleep(0.003)
        y[:] = 2 * x

    keywords = {"inputs": lambda rng, n: {"x": np.arange(n), "y": np.empty(n)}}
    tune(scale, {"BLOCK": [1]}, **keywords)
    busy.touch()
    assert tune(scale, {"BLOCK": [1, 2]}, **keywords).records[0].time_ms > 3


def test_a_numba_function():
    import numba

    @numba.njit
    def kernel(x, y, step):
        for i in range(0, len(x), step):
            y[i] = 2 * x[i]

    def scale(x, y, STEP):
        kernel(x, y, STEP)

    assert statuses(tune(scale, {"STEP": [1, 2]})) == {1: "ok", 2: "wrong_output"}


def test_a_config_that_is_right_only_for_round_sizes_is_not_served_for_others():
    def scale(x, y, BLOCK):
        end = len(x) // BLOCK * BLOCK
        y[:end] = 2 * x[:end]

    tune(scale, {"BLOCK": [64]}, out="db")
    assert tunefarm.open("db").lookup("scale", n=256).config == {"BLOCK": 64}
    with pytest.raises(tunefarm.NoAnswer):
        tunefarm.open("db").lookup("scale", n=100)


def test_a_model_predicts_a_functions_config():
    tune(
        space={"BLOCK": [2, 4, 64, 128]},
        problems=[{"n": 100 * n} for n in range(1, 9)],
        strategy="random",
        max_configs=2,
    )
    assert "--allow-commands" in command("model", "--out", "db").stderr
    assert command("model", "--out", "db", "--allow-commands").returncode == 0
    assert tunefarm.open("db").lookup("scale", n=333).origin == "prediction"


def test_no_right_config_is_an_error_that_holds_the_trials():
    def scale(x, y, BLOCK):
        return 1 / 0

    with pytest.raises(tunefarm.TuningError, match="ZeroDivisionError") as error:
        tune(scale)
    assert statuses(error.value.run) == {2: "raised", 128: "raised"}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"reference": lambda x: {"y": x[1:]}}, r"shape \(255,\), but that array has \(256,\)"),
        ({"reference": lambda x: {"y": x.no_such}}, "the reference raised AttributeError"),
        ({"reference": lambda x: 2 * x}, "must return a dict"),
        ({"reference": lambda x: {"z": x}}, "gives 'z', but the arrays are x, y"),
        ({"reference": lambda a: {"y": a}}, "takes 'a'"),
        ({"reference": None}, "give a reference"),
        ({"inputs": lambda n: {}}, "the random generator first"),
        ({"inputs": lambda rng, n: 1 / 0}, "inputs raised ZeroDivisionError"),
        ({"inputs": lambda rng, n: {"x": (x := np.ones(n)), "y": x}}, "share memory"),
        ({"inputs": lambda rng, n: inputs(rng, n) | {"more": [np.ones(2)]}}, "holds arrays"),
        ({"space": {"BLOCK": [1], "TILE": [1]}}, "does not take the parameter 'TILE'"),
        ({"space": {"BLOCK": 64}}, "needs a list"),
        ({"space": {"BLOCK": [2, 2]}}, "twice"),
        ({"problems": [{"n": 1}, {"m": 1}]}, "same fields"),
        ({"constraints": lambda BLOK: True}, "takes 'BLOK'"),
        ({"constraints": "BLOK > 1"}, "BLOCK"),
        ({"max_config": 3}, "max_configs"),
        ({"backend": "gpu"}, "cuda"),
    ],
)
def test_a_mistake_is_named_before_any_tuning(keywords, message):
    with pytest.raises(tunefarm.InputError, match=message):
        tune(**keywords)
    assert not os.path.exists("state")
