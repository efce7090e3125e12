"""The example program, unchanged but for one wrong config, from its capture to its serving."""

import shutil
import sqlite3
import stat
import subprocess
import zipfile

import pytest
from driving import NEW, OLD, REFUSED, Desk

from tunefarm._places import program

RIGHT = ["matmul is right"] * 3 + ["softmax is right", "scatter_add is right", "gather is right"]
# It counts launches, and so would show any benchmarking.
COUNTING = """
import triton.runtime.interpreter as interpreter
launches = []
launch = interpreter.GridExecutor.__call__
interpreter.GridExecutor.__call__ = lambda *args, **keywords: launches.append(launch(*args, **keywords))
import program
try:
    program.main()
finally:
    print(len(launches), "launches")
"""


@pytest.fixture(scope="module")
def tuned(shared_desk):
    desk = shared_desk
    desk.copy_example()
    # The first config of the gather leaves its last element out.
    desk.edit("kernels.py", "    tl.store(out + at,", "    n -= BLOCK == 128\n    tl.store(out + at,")
    captured = desk.run("exec", "--capture", "calls", "--", NEW, "program.py")
    assert "captured 4 distinct calls of 4 kernels, 6 in all" in captured.stderr
    desk.tuning = desk.run("run", "calls", "--out", "db")
    return desk


def serve(desk, python, *arguments):
    done = desk.run("exec", "--use", "db", "--", python, *(arguments or ["program.py"]))
    return done.stdout.splitlines(), done.stderr


def copy_of(desk, folder):
    shutil.copytree(desk.folder, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("state"))
    return Desk(folder)


def test_each_distinct_call_is_a_problem_with_its_count(tuned):
    problems = {each["primitive"]: each for each in tuned.table("problems", "calls")}
    assert {name: each["weight"] for name, each in problems.items()} == {
        "matmul_kernel": 3,
        "softmax_kernel": 1,
        "scatter_add_kernel": 1,
        "gather_kernel": 1,
    }
    assert problems["matmul_kernel"]["problem"].startswith("matmul_kernel M=48 N=64 K=56 types=fp16 ")


def test_a_wrong_config_is_rejected_though_it_is_listed_first(tuned):
    rejected = {
        (problem.split()[0], config, status)
        for problem, configs in tuned.statuses().items()
        for config, status in configs.items()
        if status != "ok"
    }
    assert rejected == {("gather_kernel", "128,4,3", "wrong_output")}


def test_records_say_what_stood_in_for_a_reference_and_that_they_are_interpreted(tuned):
    for records in (tuned.table("best"), tuned.table("db", "records", "db")):
        assert [(each["verification"], each["interpreted"]) for each in records] == [("agreement", 1)] * 4
    assert tuned.tuning.stdout.count("interpreted: says nothing of speed; checked against other configs") == 4


def test_a_capture_is_private_and_its_data_stays_out_of_the_db(tuned):
    assert stat.S_IMODE((tuned.folder / "calls").stat().st_mode) == 0o700
    kept = {name for file in tuned.folder.glob("calls/*/*.zip") for name in zipfile.ZipFile(file).namelist()}
    assert kept == {"call.json", "arguments.snapshot", "indices.bin", "bins.bin"}
    with sqlite3.connect(next(tuned.folder.glob("db/*.tfdb"))) as db:
        names = {name for (name,) in db.execute("SELECT name FROM solver_file")}
    assert names == {"solver.toml", "captured.py", "kernel.snapshot"}
    tuned.run("db", "check", next(tuned.folder.glob("db/*.tfdb")))


def test_a_served_program_is_right_and_launches_each_call_once(tuned):
    printed, said = serve(tuned, NEW, "-c", COUNTING)
    # The gather is in the child.
    assert printed == [*RIGHT, "5 launches"]
    assert said == "Triton calls: 6 served, 0 predicted, 0 missed\n"


def test_an_unseen_key_is_predicted_and_an_edited_kernel_is_not_served(tuned, tmp_path):
    desk = copy_of(tuned, tmp_path)
    desk.edit("kernels.py", "import torch\n", "# A comment moves every line.\nimport torch\n\nUNUSED = 1\n")
    desk.edit(
        "kernels.py",
        "return powers / tl.sum(powers, axis=1)[:, None]",
        "return powers * (1 / tl.sum(powers, 1))[:, None]",
    )
    printed, said = serve(desk, NEW, "program.py", "56")
    assert printed == RIGHT
    assert "miss: matmul_kernel M=56 N=72 K=64 types=fp16: it gets a predicted config" in said
    assert "softmax_kernel is not served: its source, or Python's version, has changed" in said
    assert said.endswith("0 served, 5 predicted, 1 missed\n")


def test_another_triton_is_not_served_until_the_same_capture_is_tuned_with_it(tuned, tmp_path):
    desk = copy_of(tuned, tmp_path)
    _, said = serve(desk, OLD)
    assert "matmul_kernel is not served: it was tuned with triton==3.6.0" in said
    assert said.endswith("0 served, 0 predicted, 6 missed\n")
    desk.run("run", "calls", "--out", "db", TUNEFARM_PYTHON=OLD)
    done = desk.run("exec", "--use", "db", "--", OLD, "program.py")
    assert (done.stdout.splitlines(), done.stderr) == (RIGHT, "Triton calls: 6 served, 0 predicted, 0 missed\n")


def test_a_python_that_lacks_a_package_is_refused_before_any_work(tuned):
    assert "numpy" in tuned.run("run", "calls", status=2, TUNEFARM_PYTHON=REFUSED).stderr


def test_a_triton_that_cannot_be_driven_is_named_and_the_program_runs(desk):
    done = desk.run(
        "exec", "--capture", "calls", "--", REFUSED, "-c", "import triton; print('ran')", TRITON_INTERPRET="0"
    )
    assert done.stdout == "ran\n"
    assert "Triton 3.1.0 is too old for tunefarm, which needs 3.2 or later" in done.stderr
    assert "holds no call" in desk.run("run", "calls", status=2).stderr


def test_one_call_in_the_program_serves_it_but_never_gives_a_gpu_the_interpreters_records(tuned, monkeypatch, capsys):
    import torch

    import tunefarm
    from tunefarm._triton import serve

    monkeypatch.syspath_prepend(tuned.folder)
    from kernels import softmax

    counts = tunefarm.use(tuned.folder / "db")
    softmax(torch.randn(16, 50))
    # Another layout of a key that was tuned.
    softmax(torch.randn(5, 50))
    assert counts == {"served": 2}
    monkeypatch.setattr(serve, "current_device", lambda _: serve.Device("cuda", "sm_90", 132, "NVIDIA H100"))
    softmax(torch.randn(7, 50))
    assert counts == {"served": 2, "missed": 1}
    assert "it was tuned for Triton's interpreter, and this is sm_90:132 (NVIDIA H100)" in capsys.readouterr().err
    with pytest.raises(tunefarm.InputError, match="nowhere"):
        tunefarm.use(tuned.folder / "nowhere")


def test_another_users_capture_needs_leave_to_run(tuned, tmp_path):
    desk = copy_of(tuned, tmp_path)
    (desk.folder / "calls").chmod(0o755)
    assert "--allow-commands" in desk.run("run", "calls", status=2).stderr


def test_exec_passes_on_the_programs_streams_status_and_signals(desk):
    assert desk.run("exec", "--capture", "calls", "--", "sh", "-c", "echo out; exit 7", status=7).stdout == "out\n"
    script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
    command = [program("tunefarm"), "exec", "--capture", desk.folder / "calls", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait() == 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["exec", "--", "true"], "give --capture DIR, --use DB, or both"),
        (["exec", "--capture", "calls"], "name the program"),
        (["exec", "--capture", ".", "--", "true"], "holds other files"),
        (["exec", "--capture", "calls", "--", "no-such-program"], "cannot start no-such-program"),
        (["exec", "--use", ".", "--", "true"], "has no .tfdb file"),
        (["run", "."], "neither a capture"),
        (["run", "note.txt", "--widen"], "are for a folder from `tunefarm exec --capture`"),
        (["run", "note.txt", "--tp-size", "2"], "neither a model's config.json"),
    ],
)
def test_bad_usage_is_explained(desk, arguments, message):
    desk.write("note.txt", "gemm m=1 n=1 k=1\n")
    assert message in desk.run(*arguments, status=2).stderr
