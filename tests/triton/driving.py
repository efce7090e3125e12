"""Running the real program, as a user with no GPU and no tunefarm package does."""

import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

from tunefarm._places import program

ROOT = Path(__file__).resolve().parents[2]
NEW, OLD, REFUSED = (str(ROOT / "build/triton" / name / "bin/python") for name in ("new", "old", "refused"))

HEADER = "import sys, torch, triton, triton.language as tl\n"


class Desk:
    """A folder to work in, with a store of its own."""

    def __init__(self, folder):
        self.folder = folder
        unwanted = ("PYTHONPATH", "TUNEFARM_DB", "TUNEFARM_PYTHON")
        self.environment = {name: value for name, value in os.environ.items() if name not in unwanted}
        self.environment |= {"XDG_STATE_HOME": str(folder / "state"), "PYTHONDONTWRITEBYTECODE": "1"}

    def run(self, *arguments, status=0, **environment):
        done = subprocess.run(
            [program("tunefarm"), *map(str, arguments)],
            cwd=self.folder,
            env=self.environment | environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def table(self, *arguments, **environment):
        return json.loads(self.run(*arguments, "--json", **environment).stdout)

    def write(self, name, text):
        (self.folder / name).write_text(textwrap.dedent(text))

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new, 1))

    def copy_example(self):
        shutil.copytree(ROOT / "examples/triton", self.folder, dirs_exist_ok=True)

    def statuses(self):
        """Of the latest campaign, by problem and config. A rejection anywhere counts."""
        found = {}
        for trial in self.table("trials"):
            known = found.setdefault(trial["problem"], {})
            if known.get(trial["config"], "ok") == "ok":
                known[trial["config"]] = trial["status"]
        return found
