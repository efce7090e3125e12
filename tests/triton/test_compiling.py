"""The real compilers, for GPUs that are not here."""

import csv
import os
import subprocess
from pathlib import Path

import pytest
from driving import NEW, OLD, Desk

# It compiles the matmul as a worker with a GPU would, from the code in a file, and fails if it has to run the compiler.
FROM_CACHE = """
import sys
from tunefarm._triton import building, site
target = site.Target(*sys.argv[2:4], int(sys.argv[4]), 65536)
site.set_up(target, only_compiles=True)
building.set_up(target)
import numpy, triton
from pathlib import Path
from tunefarm._triton.folder import SAMPLE_SUFFIX
from tunefarm._triton.replay import Replay
(sample,) = Path("calls").glob("matmul*/*.zip")
(sample.parent / ("call" + SAMPLE_SUFFIX)).write_bytes(sample.read_bytes())
replay = Replay(sample.parent)
given = replay.inputs(numpy.random.default_rng(0), call="call")
code, _, config = Path(sys.argv[1]).read_bytes().rpartition(b"\\n")
building.install(code)
triton.compiler.ASTSource.make_ir = None
values = {name: int(value) for name, value in (each.split("=") for each in config.decode().split(","))}
print(building.build(lambda: replay.launch(**given, **values)).symbol)
"""
TARGETS = {"sm_90": ("cuda", "sm_90", "32"), "gfx942": ("hip", "gfx942", "64")}


@pytest.fixture(scope="module", params=[NEW, OLD], ids=["new", "old"])
def captured(request, tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("compiling"))
    desk.python = request.param
    # As in an activated environment, Triton finds the ptxas that came with it.
    desk.environment["PATH"] = f"{Path(desk.python).parent}:{os.environ['PATH']}"
    desk.environment["TRITON_HIP_LLD_PATH"] = str(Path(OLD).with_name("ld.lld"))
    desk.copy_example()
    too_large = 'triton.Config({"BLOCK_M": 64, "BLOCK_N": 64, "BLOCK_K": 512}, num_warps=8, num_stages=3),'
    not_a_power_of_two = 'triton.Config({"BLOCK_M": 48, "BLOCK_N": 32, "BLOCK_K": 32}),'
    desk.edit("kernels.py", '    ],\n    key=["M"', f'{too_large}{not_a_power_of_two}],\n    key=["M"')
    desk.edit("program.py", "SIZE + 8", "SIZE + 16")
    desk.run("exec", "--capture", "calls", "--", desk.python, "program.py")
    return desk


@pytest.mark.parametrize("target", TARGETS)
def test_kernels_compile_with_no_gpu_and_a_measuring_triton_starts_from_that(captured, target):
    captured.run("run", "calls", "--compile-only", "--target", target, "--workers", "1", "--out", target)
    with open(captured.folder / target / "code-objects.csv") as index:
        built = list(csv.DictReader(index))
    assert len(built) == 13
    for each in built:
        assert each["symbol"] == each["solver"]
        assert (captured.folder / target / each["file"]).read_bytes().startswith(b"\x7fELF")
    rejected = {trial["config"]: trial for trial in captured.table("trials")}
    assert {config: each["status"] for config, each in rejected.items()} == {
        "64,64,512,8,3": "cannot_launch",
        "48,32,32,4,3": "compile_failed",
    }
    assert f"bytes of shared memory, and {target} has" in rejected["64,64,512,8,3"]["log"]

    matmul = next(each for each in built if each["solver"] == "matmul_kernel")
    done = subprocess.run(
        [captured.python, "-c", FROM_CACHE, f"{target}/{matmul['file']}", *TARGETS[target]],
        cwd=captured.folder,
        env=captured.environment
        | {
            "PYTHONPATH": os.environ["PYTHONPATH"],
            "TRITON_CACHE_DIR": str(captured.folder / "empty" / target),
        },
        capture_output=True,
        text=True,
    )
    assert done.stdout == "matmul_kernel\n", done.stderr


@pytest.mark.parametrize("captured", [NEW], indirect=True, ids=["new"])
def test_a_target_that_triton_cannot_compile_for_is_refused_before_any_work(captured):
    said = captured.run("run", "calls", "--compile-only", "--target", "sm_10", status=2).stderr
    assert "cannot compile for sm_10 here" in said
