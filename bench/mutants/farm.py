"""Asks a tunefarm program, under its defaults, which configs are right."""

import csv
import json
import subprocess
import tempfile
from pathlib import Path

from subjects import Subject

Config = tuple[int, int]  # M and BLOCK.
Rejections = dict[tuple[str, Config], str]  # By a subject's name: the status and the log.

# Anything else, such as a failed compile, would be the benchmark's own fault.
VERDICTS = {"wrong_output", "out_of_bounds", "input_changed", "crashed", "launch_failed", "timed_out"}


def rejections_of(tunefarm: Path, subjects: list[Subject], asked: dict[str, list[Config]]) -> Rejections:
    """A search tries all configs at once. Each of those asked about that is then neither rejected nor a finalist gets a
    problem of its own, on which it is the only config and so the winner. So speed has no part in the verdict."""
    rejections: Rejections = {}
    finalists: set[tuple[str, Config]] = set()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        for subject in subjects:
            subject.write_solver(folder)

        def undecided() -> list[tuple[Subject, Config]]:
            pairs = [(subject, config) for subject in subjects for config in asked[subject.name]]
            return [
                pair for pair in pairs if (key := (pair[0].name, pair[1])) not in finalists and key not in rejections
            ]

        def tune(problems: list[str]) -> None:
            solvers = sorted({f"{problem.split()[0]}.toml" for problem in problems})
            campaign = f'solvers = {json.dumps(solvers)}\nproblems = {json.dumps(problems)}\nstrategy = "exhaustive"\n'
            (folder / "campaign.toml").write_text(campaign, encoding="utf-8")
            state = ["--state", str(folder / "state")]
            options = ["--backend", "host", "--dashboard", "off", "--workers", "1"]
            run = [str(tunefarm), "run", "campaign.toml", *options, *state]
            # It fails if some problem has no right config, as many have.
            log = subprocess.run(run, cwd=folder, capture_output=True, text=True, check=False).stderr
            trials = subprocess.run([tunefarm, "trials", "--csv", *state], capture_output=True, text=True, check=False)
            if trials.returncode != 0:
                raise RuntimeError(log + trials.stderr)
            for trial in csv.DictReader(trials.stdout.splitlines(keepends=True)):
                m, block = trial["config"].split(",")
                key = (trial["solver"], (int(m), int(block)))
                if trial["status"] in VERDICTS:
                    rejections[key] = f"{trial['status']}: {trial['log']}"
                elif trial["status"] != "ok":
                    raise RuntimeError(f"{key} ended as {trial['status']}: {trial['log']}")
                elif trial["purpose"] == "final":
                    finalists.add(key)

        tune([subject.problem() for subject in subjects])
        if undecided():
            tune([subject.problem(config) for subject, config in undecided()])
        if undecided():
            raise RuntimeError(f"{undecided()[0][0].problem(undecided()[0][1])} got no verdict")
    return rejections
