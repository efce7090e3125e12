import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test works in a folder of its own, which also has its store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("TUNEFARM_DB", raising=False)
    return tmp_path


@pytest.fixture
def script(home):
    """Saves a script with no __main__ guard, runs it, and gives what it printed."""

    def run(text, name="script.py", **environment):
        (home / name).write_text(textwrap.dedent(text))
        done = subprocess.run(
            [sys.executable, "-B", name], capture_output=True, text=True, env=os.environ | environment
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
