"""Run by scripts/check-miopen. Times are those of the stand-in's clock, which gives each kernel a fixed one."""

import csv
import io
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ENTER = HERE / "enter"
TUNEFARM = HERE.parents[2] / "build/release/bin/tunefarm"
POINTWISE = "conv -n 16 -c 64 -H 8 -W 8 -k 64 -y 1 -x 1 -F 1"
LISTED = "ConvHipImplicitGemmForwardV4R4Xdlops"  # It has 140 configs for that problem.
UNLISTED = "ConvOclDirectFwd1x1"


class Desk:
    def __init__(self, folder):
        self.folder = folder
        self.state = ["--state", folder / "state"]
        self.environment = os.environ | {"TUNEFARM_LOCK_DIR": str(folder)}

    def tunefarm(self, *arguments, status=0):
        done = subprocess.run(
            [TUNEFARM, *arguments], cwd=self.folder, env=self.environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def table(self, *arguments, status=0):
        return list(csv.DictReader(io.StringIO(self.tunefarm(*arguments, *self.state, "--csv", status=status).stdout)))

    def tune(self, commands, *more, variables=(), status=0):
        (self.folder / "calls.txt").write_text(commands)
        return self.table("run", "calls.txt", "--dashboard", "off", *miopen(*variables), *more, status=status)

    def inside(self, command, *variables):
        """Runs with new user dbs and a new kernel cache."""
        own = self.folder / f"run-{time.monotonic_ns()}"
        private = [f"MIOPEN_USER_DB_PATH={own}/db", f"MIOPEN_CUSTOM_CACHE_DIR={own}/cache"]
        return subprocess.run(
            [ENTER, "env", *private, *variables, *command.split()], capture_output=True, text=True, check=True
        )

    def drive(self, command, *variables):
        """The solver that the driver ends up running, and its time."""
        printed = self.inside(f"MIOpenDriver {command} -t 1 -i 2 -V 0", *variables).stdout
        return re.search(r"Solution: \d+/(\S+)", printed)[1], float(re.search(r"Elapsed: (\S+)", printed)[1])

    def time_of_own_search(self, solver):
        return self.drive(POINTWISE, "MIOPEN_FIND_ENFORCE=4", f"MIOPEN_DEBUG_FIND_ONLY_SOLVER={solver}")[1]


def miopen(*variables):
    named = ["MIOPEN_EXPERIMENTAL_GCN_ASM_PATH", *variables]
    return ["--miopen-prefix", ENTER, *(word for name in named for word in ("--miopen-env", name))]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def test_the_keys_of_a_thousand_awkward_calls_are_those_that_miopen_looks_up():
    subprocess.run([HERE / "check-keys", TUNEFARM, "/usr/bin/application"], check=True)


def test_an_application_finds_every_call_in_the_export_and_runs_its_configs(desk):
    log = desk.inside("application calls", "MIOPEN_ENABLE_LOGGING_CMD=1").stderr
    records = desk.tune(log, "--max-configs", "6", "--out", "db")
    winners = [record for record in records if record["rank"] == "1"]
    assert len(winners) == 6
    assert {record["verification"] for record in records} == {"exact", "reference"}

    (compiles := desk.folder / "compiles").touch()
    variables = [f"MIOPEN_SYSTEM_DB_PATH={desk.folder}/db", f"STAND_IN_COMPILES={compiles}", "MIOPEN_LOG_LEVEL=6"]
    again = desk.inside("application calls", *variables).stderr
    assert "Find-db regenerating" not in again
    assert "[EvaluateInvokers]" not in again
    for record in winners:
        assert f"Key match: {record['problem']}" in again
        assert not record["config"] or f"={record['solver']}:{record['config']}\n" in again
    assert any(record["config"] for record in winners)
    # MIOpen compiles its helpers, such as those that fill a tensor, only when it first runs them.
    assert [line for line in compiles.read_text().splitlines() if "SubTensorOp" not in line] == []


def test_four_workers_share_one_search_and_match_miopens_own_though_one_dies(desk):
    endpoint = f"ipc://{desk.folder}/socket"
    processes = []

    def start(*arguments, **variables):
        processes.append(subprocess.Popen([TUNEFARM, *arguments], env=desk.environment | variables, cwd=desk.folder))

    def wait_until(holds):
        deadline = time.monotonic() + 120
        while not holds():
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def searching():
        return [trial for trial in desk.table("trials") if trial["purpose"] == "search"]

    try:
        start("coordinator", "--listen", endpoint, "--lease", "3s", "--dashboard", "off", *desk.state)
        wait_until((desk.folder / "socket").exists)
        for number in range(4):
            (own := desk.folder / f"node{number}").mkdir()
            arguments = ["--connect", endpoint, "--name", f"node{number}", "--spool", own / "spool", "--compilers", "1"]
            start("worker", *arguments, *miopen(), TUNEFARM_LOCK_DIR=str(own), HIP_VISIBLE_DEVICES=str(number % 2))
        wait_until(lambda: "node3" in (text := desk.tunefarm("status", *desk.state).stdout) and "node0" in text)
        (desk.folder / "one.toml").write_text(
            f"problems = ['{POINTWISE}']\nmiopen_solvers = ['{LISTED}']\ntargets = ['miopen']\nstop_early = false"
        )
        start("submit", "one.toml", "--wait", *desk.state)
        wait_until(lambda: "one" in desk.tunefarm("status", *desk.state).stdout)
        wait_until(lambda: len({trial["worker"] for trial in searching()}) == 4)
        processes[1].kill()
        assert len(searching()) < 140
        assert processes[-1].wait(300) == 0
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()
    assert len({trial["config"] for trial in searching()}) == len(searching()) == 140
    [record] = desk.table("best")
    assert record["searched_whole"] == "0"
    assert float(record["time_ms"]) == pytest.approx(desk.time_of_own_search(LISTED), rel=1e-4)

    desk.tunefarm("export", "--out", "db", *desk.state)
    solver, elapsed = desk.drive(POINTWISE, f"MIOPEN_SYSTEM_DB_PATH={desk.folder}/db")
    assert (solver, elapsed) == (LISTED, pytest.approx(float(record["time_ms"]), rel=1e-4))


@pytest.mark.parametrize("solver", ["ConvAsm1x1U", LISTED])
def test_twenty_configs_cost_twenty_compiles_and_the_defaults(desk, solver):
    compiles = desk.folder / "compiles"
    desk.tune(POINTWISE, "--miopen-solver", solver, "--max-configs", "20", variables=[f"STAND_IN_COMPILES={compiles}"])
    # The naive kernel is that of the tiny convolution, which shows that a GPU works.
    # Some configs differ only in fields that change no kernel.
    assert 15 <= len([line for line in compiles.read_text().splitlines() if "naive" not in line]) <= 21
    assert len({trial["config"] for trial in desk.table("trials")}) == 21


def test_a_default_from_the_installed_perf_db_is_recorded_by_name(desk):
    (tuned,) = desk.tune(POINTWISE, "--miopen-solver", LISTED, "--max-configs", "8", "--out", "installed")
    assert tuned["config"]
    desk.state = ["--state", desk.folder / "other"]
    installed = f"MIOPEN_SYSTEM_DB_PATH={desk.folder}/installed"
    (kept,) = desk.tune(POINTWISE, "--miopen-solver", LISTED, "--max-configs", "1", variables=[installed])
    assert (kept["config"], kept["time_ms"]) == (tuned["config"], tuned["time_ms"])


def test_a_solver_that_cannot_be_listed_is_searched_whole_and_the_record_says_so(desk):
    [record] = desk.tune(POINTWISE, "--miopen-solver", UNLISTED)
    assert (record["searched_whole"], record["verification"]) == ("1", "exact")
    assert float(record["time_ms"]) == pytest.approx(desk.time_of_own_search(UNLISTED), rel=1e-4)


def test_with_no_compiler_the_driver_searches_and_verifies(desk):
    (programs := desk.folder / "bin").mkdir()
    (programs / "c++").symlink_to("/usr/bin/false")
    path = f"PATH={programs}:/usr/bin"
    assert "searched whole" in desk.tunefarm("doctor", *desk.state, *miopen(path)).stdout
    assert "FAILED" in desk.tunefarm("doctor", *desk.state, *miopen(path, "STAND_IN_BROKEN=1"), status=1).stdout
    [record] = desk.tune(POINTWISE, "--miopen-solver", LISTED, "--out", "db", variables=[path])
    assert (record["searched_whole"], record["verification"]) == ("1", "reference")
    assert float(record["time_ms"]) == pytest.approx(desk.time_of_own_search(LISTED), rel=1e-4)
    assert (desk.folder / "db/gfx90a68.kdb").exists()


def test_the_doctor_sees_a_gpu_that_computes_nothing(desk):
    assert "verified and ran" in desk.tunefarm("doctor", *desk.state, *miopen()).stdout
    assert "never written" in desk.tunefarm("doctor", *desk.state, *miopen("STAND_IN_BROKEN=1"), status=1).stdout


def test_a_crash_costs_one_config_and_can_be_reproduced(desk):
    crashes = "STAND_IN_CRASHES=7"
    [record] = desk.tune(POINTWISE, "--miopen-solver", LISTED, "--max-configs", "30", variables=[crashes])
    trials = [trial for trial in desk.table("trials") if trial["purpose"] == "search"]
    crashed = [trial for trial in trials if trial["status"] == "crashed"]
    assert len(trials) == 30
    assert 0 < len(crashed) < 15
    assert record["config"] not in {trial["config"] for trial in crashed}
    assert desk.table("reproduce", crashed[0]["trial"], *miopen(crashes), status=1)[1]["status"] == "crashed"
    assert desk.table("reproduce", crashed[0]["trial"], *miopen())[1]["status"] == "ok"


def test_a_longer_search_is_compared_with_a_shorter_and_forecast(desk):
    forecast = desk.tune(POINTWISE, "--miopen-solver", LISTED, "--dry-run")
    assert (forecast[0]["searches"], forecast[0]["configs"]) == ("1", "140")
    desk.tune(POINTWISE, "--miopen-solver", LISTED, "--max-configs", "1")
    desk.tunefarm("export", "--format", "native", "--out", "old", *desk.state)
    desk.tune(POINTWISE, "--miopen-solver", LISTED, "--max-configs", "40")
    assert [row["verdict"] for row in desk.table("compare", "calls.txt", "--against", "old", *miopen())] == ["faster"]
    forecast = desk.tune(POINTWISE, "--miopen-solver", LISTED, "--dry-run")
    assert (forecast[0]["configs"], forecast[0]["searches_with_history"]) == ("140", "1")
    assert int(desk.tune(POINTWISE, "--dry-run")[0]["searches"]) > 5


def test_the_default_of_every_solver_passes_our_reference_on_awkward_calls(desk):
    log = desk.inside("application random 6 120", "MIOPEN_ENABLE_LOGGING_CMD=1").stderr
    (desk.folder / "calls.txt").write_text(log)
    done = desk.tunefarm("run", "calls.txt", "--max-configs", "1", "--dashboard", "off", *desk.state, *miopen())
    assert "failed:" not in done.stderr
    assert {trial["status"] for trial in desk.table("trials")} == {"ok"}
    solved = {record["problem"] for record in desk.table("best")}
    assert len(solved) >= 20
    assert any("INT8" in key for key in solved)


def test_kernels_from_the_real_compiler_are_tuned_and_served(desk):
    real = "STAND_IN_REAL_COMPILER=1"
    command = "conv -n 16 -c 16 -H 28 -W 28 -k 16 -y 5 -x 5 -p 2 -q 2 -F 4"
    [record] = desk.tune(
        command, "--miopen-solver", "ConvOclBwdWrW2<1>", "--max-configs", "4", "--out", "db", variables=[real]
    )
    served = desk.drive(command, real, f"MIOPEN_SYSTEM_DB_PATH={desk.folder}/db")
    assert served == (record["solver"], pytest.approx(float(record["time_ms"]), rel=1e-4))
