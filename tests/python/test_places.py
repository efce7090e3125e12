"""Tuning from a notebook, from a terminal that is interrupted, and on a farm."""

import contextlib
import csv
import os
import pty
import signal
import subprocess
import sys
import time

import pytest
from doubling import PROGRAM, command, inputs, reference, scale, tune
from jupyter_client.manager import start_new_kernel
from test_versions import install

import tunefarm

CELL = """
import time, numpy as np, tunefarm
def scale(x, y, BLOCK):
    time.sleep(PAUSE)
    y[:] = 2 * x
    assert BLOCK != 3
def go(blocks):
    return tunefarm.tune(scale, {"BLOCK": range(blocks)}, [{"n": 8}], reference=lambda x: {"y": 2 * x},
                         inputs=lambda rng, n: {"x": np.arange(n), "y": np.empty(n)}, strategy="exhaustive")
"""


def stored_trials():
    return list(csv.DictReader(command("trials", "--csv").stdout.splitlines(keepends=True)))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_notebook_shows_a_bar_and_a_table():
    manager, client = start_new_kernel(kernel_name="python3")
    shown = []
    try:
        for cell in ("PAUSE = 0", CELL, "(run := go(4))", "print(next(each.log for each in run.trials if each.log))"):
            reply = client.execute_interactive(
                cell, timeout=120, output_hook=lambda each: shown.append(each["content"])
            )
            assert reply["content"]["status"] == "ok", reply["content"]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    pages = [each["data"].get("text/html", "") for each in shown if "data" in each]
    assert any("<progress" in each for each in pages)
    assert "<table>" in pages[-1] and "3 passed, 1 rejected" in pages[-1]
    assert "assert BLOCK != 3" in "".join(each.get("text", "") for each in shown)


def test_ctrl_c_stops_and_the_same_call_resumes(home):
    (home / "slow.py").write_text(f"PAUSE = 0.01\n{CELL}\nrun = go(40)\nprint(run.campaign, len(run.trials))")
    screen, terminal = pty.openpty()
    child = subprocess.Popen(
        [sys.executable, "slow.py"], stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    os.close(terminal)
    seen = b""
    while b"[#" not in seen:
        seen += os.read(screen, 4096)
    child.send_signal(signal.SIGINT)
    assert child.wait() == -signal.SIGINT
    before = stored_trials()
    assert 0 < len(before) < 40
    assert subprocess.check_output([sys.executable, "slow.py"], text=True).split() == ["1", "40"]
    assert stored_trials()[: len(before)] == before


def test_scripts_that_start_together_take_turns(home):
    (home / "quick.py").write_text(f"PAUSE = 0\n{CELL}\ngo(2)")
    children = [subprocess.Popen([sys.executable, "quick.py"]) for _ in range(3)]
    assert [each.wait(timeout=120) for each in children] == [0, 0, 0]


@contextlib.contextmanager
def farm(home, *environments):
    """A coordinator, and a worker for each environment, each with a folder of its own."""
    endpoint = f"ipc://{home}/farm"
    processes = [subprocess.Popen([*PROGRAM, "coordinator", "--listen", endpoint, "--dashboard", "off"])]
    try:
        for number, environment in enumerate(environments):
            (home / f"node{number}").mkdir()
            with open(home / f"node{number}/log", "w") as log:
                arguments = ["--connect", endpoint, "--backend", "host", "--allow-commands", "--name", f"w{number}"]
                processes.append(
                    subprocess.Popen(
                        [*PROGRAM, "worker", *arguments], cwd=f"node{number}", env=os.environ | environment, stderr=log
                    )
                )
        wait_until(lambda: all(" is " in (home / f"node{n}/log").read_text() for n in range(len(environments))))
        yield
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


def test_the_same_call_runs_on_a_farms_workers(home):
    with farm(home, {}, {}):
        run = tunefarm.tune(
            scale,
            {"BLOCK": [1, 2, 512]},
            [{"n": 500 + n} for n in range(4)],
            inputs=inputs,
            reference=reference,
            out="db",
        )
        assert {each["worker"] for each in stored_trials()} == {"w0", "w1"}
    assert [each.config for each in run.records] == [{"BLOCK": 512}] * 4
    assert tunefarm.open("db").lookup("scale", n=503).origin == "system"


def test_a_worker_that_lacks_a_package_says_which(home, monkeypatch):
    install(home / "site", "1.0")
    monkeypatch.syspath_prepend(home / "site")
    import vendored as package

    def scale(x, y, BLOCK):
        y[:] = 2 * package.ONE * x

    with farm(home, {}), pytest.raises(tunefarm.TuningError, match="the package vendored 1.0 is not installed"):
        tune(scale, {"BLOCK": [1]})
    assert "the package vendored 1.0 is not installed" in (home / "node0/log").read_text()
