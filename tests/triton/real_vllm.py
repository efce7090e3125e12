"""The real vLLM, with no GPU. scripts/check-vllm runs this."""

import ast
import csv
import inspect
import json
import os
import re
import sys

import numpy as np
import pytest
from test_servers import FP8, MIXTRAL, QWEN

from tunefarm._llm.fused_moe import routing_tables

os.environ["CUDA_VISIBLE_DEVICES"] = ""
SMALL = {"hidden_size": 256, "torch_dtype": "float16"}
SMALL_MIXTRAL = MIXTRAL | SMALL | {"intermediate_size": 128, "num_local_experts": 4}
SMALL_QWEN = QWEN | FP8 | SMALL | {"moe_intermediate_size": 128, "num_experts": 4, "num_experts_per_tok": 2}
SMALL_QWEN |= {"num_attention_heads": 1, "num_key_value_heads": 1}


@pytest.fixture(scope="module")
def moe():
    import vllm.model_executor.layers.fused_moe.fused_moe  # noqa: F401

    return sys.modules["vllm.model_executor.layers.fused_moe.fused_moe"]


def tune(desk, config, *options):
    desk.write("config.json", json.dumps(config))
    records = desk.table(
        "run", "config.json", "--max-configs", "2", "--out", "out", *options, TUNEFARM_PYTHON=sys.executable
    )
    assert {status for each in desk.statuses().values() for status in each.values()} == {"ok"}
    return records


def config_of(record):
    return {name: value for name, value in record["parameters"].items() if value}


@pytest.fixture
def as_server(desk, moe, monkeypatch):
    """Points vLLM at the exported files. Its device is called what the records' CPU is."""

    def point(record):
        product = re.search(r"\((.*)\)$", record["target"])[1]
        monkeypatch.setattr(moe.current_platform, "get_device_name", lambda: product, raising=False)
        monkeypatch.setenv("VLLM_TUNED_CONFIG_FOLDER", str(desk.folder / "out"))
        moe.get_moe_configs.cache_clear()

    return point


@pytest.mark.parametrize(
    ("options", "dtype", "shape"),
    [
        (["--tp-size", "2"], None, (4, 64)),
        (["--ep-size", "2", "--dtype", "fp8_w8a8"], "fp8_w8a8", (2, 128)),
        (["--dtype", "int8_w8a16"], "int8_w8a16", (4, 128)),
    ],
)
def test_vllm_returns_our_moe_configs(desk, moe, as_server, options, dtype, shape):
    few, many = tune(desk, SMALL_MIXTRAL, "--tokens", "1,21", *options)
    as_server(few)
    experts, size = shape

    def look_up(tokens):
        return moe.try_get_optimal_moe_config((experts, 2 * size, 256), (experts, 256, size), 2, dtype, tokens)

    assert moe.get_moe_configs(experts, size, dtype) == {1: config_of(few), 21: config_of(many)}
    assert [look_up(tokens) for tokens in (1, 11, 12, 4096)] == list(map(config_of, (few, few, many, many)))


def test_vllm_returns_our_block_fp8_configs(desk, moe, as_server, monkeypatch):
    from vllm.model_executor.layers.quantization.utils import fp8_utils

    layer, *gemms = tune(desk, SMALL_QWEN, "--tokens", "7")
    as_server(layer)
    assert moe.get_moe_configs(4, 128, "fp8_w8a8", 128, 128) == {7: config_of(layer)}
    # It looks only in `configs` beside its own file.
    (desk.folder / "out").rename(desk.folder / "configs")
    monkeypatch.setattr(fp8_utils, "__file__", str(desk.folder / "fp8_utils.py"))
    found = [fp8_utils.get_w8a8_block_fp8_configs(*shape, 128, 128) for shape in ((384, 256), (256, 128))]
    assert found == [{7: config_of(each)} for each in gemms]


def test_vllms_own_log_line_is_understood(desk, moe, monkeypatch):
    lines = []
    monkeypatch.setattr(moe.current_platform, "get_device_name", lambda: "NVIDIA H100 80GB HBM3", raising=False)
    monkeypatch.setattr(moe.logger, "warning", lambda text, *values: lines.append(text % values))
    moe.get_moe_configs(12, 384, "fp8_w8a8", 128, 128)
    desk.write("server.log", "\n".join(lines))
    keys = desk.run("problems", "server.log", TUNEFARM_PYTHON=sys.executable).stdout.splitlines()
    assert len(keys) == 18
    assert re.fullmatch(r"vllm_fused_moe tokens=1 E=12 N=384 .* weights=fp8_w8a8 block_n=128 block_k=128", keys[0])


@pytest.mark.parametrize(("target", "config"), [("sm_90", MIXTRAL), ("gfx942", MIXTRAL), ("sm_90", QWEN | FP8)])
def test_full_size_layers_compile_for_a_gpu(desk, target, config):
    desk.write("config.json", json.dumps(config))
    options = ("--compile-only", "--target", target, "--tokens", "512", "--max-configs", "2", "--workers", "1")
    desk.run("run", "config.json", *options, "--out", "out", TUNEFARM_PYTHON=sys.executable)
    with open(desk.folder / "out/code-objects.csv") as index:
        built = {(each["solver"], each["symbol"]) for each in csv.DictReader(index)}
    gemm = {("vllm_block_fp8", "_w8a8_block_fp8_matmul")} if "quantization_config" in config else set()
    assert built == {("vllm_fused_moe", "fused_moe_kernel"), *gemm}


def test_we_launch_the_two_gemms_as_the_layer_does(moe):
    tree = ast.parse(inspect.getsource(moe.fused_experts_impl))
    calls = [each for each in ast.walk(tree) if isinstance(each, ast.Call)]
    launches = [each for each in calls if ast.unparse(each.func) == "invoke_fused_moe_kernel"]
    names = inspect.signature(moe.invoke_fused_moe_kernel).parameters
    given = [dict(zip(names, map(ast.unparse, each.args))) for each in launches]
    assert [(each["B"], each["mul_routed_weight"], each["top_k"], each["config"]) for each in given] == [
        ("w1", "apply_router_weight_on_input", "top_k_num", "config"),
        ("w2", "not apply_router_weight_on_input", "1", "config"),
    ]
    capped = "BLOCK_SIZE_K = min(BLOCK_SIZE_K, min(block_shape[0], block_shape[1]))"
    assert capped in ast.unparse(ast.parse(inspect.getsource(moe.invoke_fused_moe_kernel)))


def test_our_routing_tables_are_those_that_vllm_documents(moe):
    """Its own are made by a CUDA kernel, so the example in its documentation has to stand for them."""
    text = " ".join(moe.moe_align_block_size.__doc__.split())
    chosen = np.array(ast.literal_eval(re.search(r"topk_ids = (\[\[.*?\]\])", text)[1]), np.int32)
    expected = ast.literal_eval(re.search(r"obtain token_ids (\[.*?\])", text)[1])
    positions, _, (used,) = routing_tables(chosen, rows=4, experts=5, local=5)
    assert positions[:used].tolist() == expected
    assert "topk_ids.numel() + num_experts * (block_size - 1)" in inspect.getsource(moe.moe_align_block_size)
    assert len(positions) == chosen.size + 5 * 3
