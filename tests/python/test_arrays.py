import os
import sys

import ml_dtypes
import numpy as np
import pytest
from doubling import command, logs, statuses, tune

import tunefarm
from tunefarm._executor.problem import Functions
from tunefarm._executor.survey import survey

SOURCE = """
__global__ void axpy(const float* x, float* y, float a, int n) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i >= n) return;
  y[i] += a * x[i] + (FLAW == 1);
  if (FLAW == 2) const_cast<float*>(x)[i] = 0;
  if (FLAW == 3) *(volatile float*)8 = 1;
  for (volatile int forever = FLAW == 4; forever;) {}
}
"""


def surveyed(inputs, reference=lambda x: {"y": x}):
    return survey(Functions(inputs, reference), {}, 1, []).tensors


@pytest.mark.parametrize("n", [1, 5, 200, 5000, 1 << 20])
def test_only_memory_that_inputs_leaves_unset_is_poisoned(n):
    def role(make, reference=lambda x: {"y": x}):
        return surveyed(lambda rng: {"x": rng.standard_normal(n), "y": make(rng)}, reference)["y"].role

    assert role(lambda rng: np.empty(n)) == "output"
    assert role(lambda rng: np.zeros(n)) == "inout"
    assert role(lambda rng: rng.random(n)) == "output" or n == 1
    assert role(lambda rng: rng.random(n), lambda x, y: {"y": x + y}) == "inout"
    assert role(lambda rng: rng.random(n), lambda x, y: {"y": x + 0 * y}) == "inout"


def test_only_plain_draws_that_nothing_depends_on_may_be_replaced():
    def domain(make):
        return surveyed(lambda rng: make(rng) | {"y": np.empty(1)}, lambda: {"y": 1})["x"].domain

    assert domain(lambda rng: {"x": 0.1 * rng.standard_normal((30, 20)).astype("float16").T}).any_value
    assert domain(lambda rng: {"x": rng.standard_normal(99).astype(ml_dtypes.bfloat16)}).any_value
    bounded = domain(lambda rng: {"x": 1 + rng.random(500)})
    assert 1 <= bounded.low < 1.1 and 1.9 < bounded.high <= 2 and not bounded.any_value
    indices = domain(lambda rng: {"x": rng.integers(7, size=50)})
    assert (indices.low, indices.high, indices.any_value) == (0, 6, False)
    assert not domain(lambda rng: {"x": rng.normal(5, 0.1, 50)}).any_value
    assert domain(lambda rng: {"x": np.sort(rng.random(50))}) is None
    assert domain(lambda rng: {"x": rng.integers(2, size=50).astype(float)}) is None
    assert domain(lambda rng: {"x": (x := rng.random(50)), "total": float(x.sum())}) is None
    assert domain(lambda rng: {"x": (x := rng.random(50)), "twice": 2 * x}) is None
    assert domain(lambda rng: {"x": (x := rng.random(50)), "order": x.argsort()}) is None


def test_strides_and_scalars_reach_the_function_and_gaps_are_guarded():
    def inputs(rng, n):
        return {"x": rng.standard_normal((n, 6))[::-1].T, "y": np.empty((6, 2 * n))[:, ::2], "a": 3, "mode": "fast"}

    def scale(x, y, a, mode, n, FLAW):
        assert (x.strides, y.strides, mode) == ((8, -48), (16 * n, 16), "fast") or n == 1
        y[: 5 if FLAW == "short" else 6] = a * x[: 5 if FLAW == "short" else 6]
        if FLAW == "gap":
            np.lib.stride_tricks.as_strided(y, (2,), (8,))[1] = 1

    run = tune(scale, {"FLAW": ["none", "short", "gap"]}, inputs=inputs, reference=lambda x, a: {"y": a * x})
    assert statuses(run) == {"none": "ok", "short": "wrong_output", "gap": "wrong_output"}


def test_narrow_types_in_inputs_and_outputs():
    names = ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"]

    def inputs(rng, dtype):
        return {"x": rng.standard_normal(300).astype(dtype), "y": np.empty(300, dtype)}

    def halve(x, y, BY):
        y[:] = x.astype("float32") * BY

    problems = [{"dtype": getattr(ml_dtypes, name)} for name in names]
    run = tune(halve, {"BY": [0.5, 2]}, problems, inputs=inputs, reference=lambda x: {"y": x.astype(float) / 2})
    assert [(each.problem, each.config) for each in run.records] == [(each, {"BY": 0.5}) for each in problems]
    assert {each.status for each in run.trials if each.config["BY"] == 2} == {"wrong_output"}


def test_data_may_be_larger_than_a_solvers_files():
    def inputs(rng, n):
        return {"x": np.arange(n, dtype="int64"), "y": np.empty(1, "int64")}

    def total(x, y, SKIP):
        y[0] = x[: len(x) - SKIP].sum()

    run = tune(total, {"SKIP": [0, 1]}, [{"n": 4 << 20}], inputs=inputs, reference=lambda x: {"y": x.sum()})
    assert statuses(run) == {0: "ok", 1: "wrong_output"}


@pytest.mark.parametrize("with_reference", [True, False])
def test_a_custom_check_replaces_the_comparison(with_reference):
    def inputs(rng, n):
        return {"x": rng.integers(4, size=n), "y": np.empty(n, "int64")}

    def order(x, y, WAY):
        y[:] = {"ties_reversed": np.lexsort((-np.arange(len(x)), x)), "none": np.arange(len(x))}[WAY]

    def check(x, got):
        assert (np.diff(x[got["y"]]) >= 0).all(), "out of order"

    keywords = {"reference": lambda x: {"y": x.argsort(kind="stable")}} if with_reference else {"reference": None}
    run = tune(order, {"WAY": ["ties_reversed", "none"]}, inputs=inputs, check=check, outputs=["y"], **keywords)
    assert statuses(run) == {"ties_reversed": "ok", "none": "wrong_output"}
    assert "out of order" in logs(run)["none"]
    assert run.records[0].verified


def test_a_kernel_with_a_numpy_reference(home):
    (home / "axpy.cu").write_text(SOURCE)

    def inputs(rng, n):
        x, y = (rng.standard_normal(n, dtype="float32") for _ in range(2))
        return {"x": x, "y": y, "a": np.float32(1 + n / 100), "n": n}

    kernel = tunefarm.Kernel("axpy.cu", "axpy", block="BLOCK", grid="ceil_div(n, BLOCK)")
    run = tune(
        kernel,
        {"FLAW": range(5), "BLOCK": [64]},
        inputs=inputs,
        reference=lambda x, y, a: {"y": y + a * x},
        backend="host",
        run_timeout=1,
        out="db",
    )
    assert statuses(run) == {0: "ok", 1: "wrong_output", 2: "input_changed", 3: "crashed", 4: "timed_out"}
    assert tunefarm.open("db").lookup("axpy", n=999).config == {"FLAW": 0, "BLOCK": 64}


def test_an_opencl_kernel_with_a_numpy_reference(home):
    (home / "axpy.cl").write_text(
        "kernel void axpy(global const float* x, global float* y, float a) {"
        "  y[get_global_id(0)] += a * x[get_global_id(0)] + FLAW; }"
    )
    run = tune(
        tunefarm.Kernel("axpy.cl", "axpy", block=1, grid="n"),
        {"FLAW": [0, 1]},
        inputs=lambda rng, n: {"x": rng.random(n, dtype="float32"), "y": np.ones(n, "float32"), "a": np.float32(3)},
        reference=lambda x, y, a: {"y": y + a * x},
        backend=None,
        out="db",
    )
    assert statuses(run) == {0: "ok", 1: "wrong_output"}


def test_a_manifest_names_python_functions(home):
    (home / "axpy.cu").write_text(SOURCE)
    (home / "data.py").write_text(
        "import numpy as np\n"
        "def make(rng, n): return {'x': np.linspace(0, 1, n, dtype='float32')}\n"
        "def expect(x, y): return {'y': y + 2 * x}\n"
    )
    (home / "campaign.toml").write_text('solvers = ["axpy.toml"]\nproblems = ["axpy n=100"]\n')
    (home / "axpy.toml").write_text("""
format = 1
id = "Axpy"
algorithm = "direct"
params = [{ name = "FLAW", values = [1, 0] }, { name = "BLOCK", values = [32] }]
kernels = [{ file = "axpy.cu", name = "axpy", block = [32], grid = ["ceil_div(n, 32)"], args = ["x", "y", "f32(2)", "i32(n)"] }]
[primitive]
name = "axpy"
fields = ["n"]
inputs = "data.py:make"
reference = "data.py:expect"
tensors.x = {}
tensors.y = { type = "fp32", size = "n", role = "inout" }
""")  # noqa: E501
    assert "--allow-commands" in command("run", "campaign.toml", "--backend", "host").stderr
    done = command("run", "campaign.toml", "--backend", "host", "--allow-commands", "--csv")
    assert '"0,32"' in done.stdout and "1 config passed, 1 rejected" in done.stderr


def test_arrays_on_a_gpu_are_guarded_and_timed_by_events(script):
    doubles = os.path.join(os.path.dirname(__file__), "doubles")
    printed = script(
        """
        import cupy, tunefarm

        def inputs(rng, n):
            return {"x": cupy.asarray(rng.standard_normal(n)), "y": cupy.asarray(rng.random(n))}

        def scale(x, y, FLAW):
            y[...] = cupy.asarray(2 * x.get() + (FLAW == 1))
            if FLAW == 2:
                x[...] = y
            cupy.elapse(7)

        run = tunefarm.tune(scale, {"FLAW": [0, 1, 2]}, [{"n": 50}], inputs=inputs, backend="host",
                            reference=lambda x: {"y": 2 * x.get()}, strategy="exhaustive")
        print(sorted((each.status, each.time_ms or 0) for each in run.trials))
        """,
        PYTHONPATH=os.pathsep.join([doubles, *sys.path]),
    )
    assert printed == "[('input_changed', 0), ('ok', 7.0), ('wrong_output', 0)]"
