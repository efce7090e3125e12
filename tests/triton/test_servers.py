"""From a model's config.json or a server's log to the server's files. The servers here are test doubles."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from driving import NEW

from tunefarm import InputError
from tunefarm._llm.fused_moe import routing_tables
from tunefarm._llm.layers import BlockGemm, Moe, Options, Precision
from tunefarm._llm.logs import layers_of_log
from tunefarm._llm.models import layers_of_model

DOUBLES = Path(__file__).parent / "doubles"
BF16 = Precision("bfloat16")
BLOCKED = Precision("bfloat16", "fp8_w8a8", 128, 128)
FP8 = {"quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]}}
MIXTRAL = {
    "architectures": ["MixtralForCausalLM"],
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_local_experts": 8,
    "num_experts_per_tok": 2,
    "torch_dtype": "bfloat16",
}
QWEN = {
    "model_type": "qwen3_moe",
    "hidden_size": 2048,
    "intermediate_size": 6144,
    "moe_intermediate_size": 768,
    "num_experts": 128,
    "num_experts_per_tok": 8,
    "num_attention_heads": 32,
    "num_key_value_heads": 4,
    "head_dim": 128,
    "mlp_only_layers": [],
}
DEEPSEEK = FP8 | {
    "model_type": "deepseek_v3",
    "hidden_size": 7168,
    "intermediate_size": 18432,
    "moe_intermediate_size": 2048,
    "n_routed_experts": 256,
    "n_shared_experts": 1,
    "num_experts_per_tok": 8,
    "first_k_dense_replace": 3,
    "num_attention_heads": 128,
    "q_lora_rank": 1536,
    "kv_lora_rank": 512,
    "qk_nope_head_dim": 128,
    "qk_rope_head_dim": 64,
    "v_head_dim": 128,
}
TINY = QWEN | FP8 | {"hidden_size": 256, "moe_intermediate_size": 128, "num_experts": 4, "num_experts_per_tok": 2}
TINY |= {"num_attention_heads": 1, "num_key_value_heads": 1, "torch_dtype": "float16"}
VLLM_LINE = (
    "\x1b[1;36m(Worker pid=7)\x1b[0;0m WARNING 09-01 [fused_moe.py:727] Using default MoE config. Performance might be "
    "sub-optimal! Config file not found at ['/x/configs/E=8,N=7168,device_name=NVIDIA_H100_80GB_HBM3.json']"
)


def with_server(name):
    return {"TUNEFARM_PYTHON": NEW, "PYTHONPATH": f"{DOUBLES / name}:{DOUBLES / 'common'}"}


@pytest.fixture
def layers(tmp_path):
    def read(config, server="vllm", **options):
        (tmp_path / "config.json").write_text(json.dumps(config))
        return layers_of_model(tmp_path / "config.json", Options(**options), server)

    return read


def test_ranks_share_the_intermediate_size_or_the_experts(layers):
    assert layers(MIXTRAL, tp_size=2) == [Moe(8, 7168, 4096, 2, 1, BF16)]
    assert layers(MIXTRAL, tp_size=4, ep_size=4) == layers(MIXTRAL, ep_size=4) == [Moe(2, 14336, 4096, 2, 4, BF16)]
    assert layers(QWEN, tp_size=8, ep_size=4) == [Moe(32, 384, 2048, 8, 4, BF16)]
    assert layers({"model_type": "qwen3_vl_moe", "text_config": QWEN}) == layers(QWEN)
    assert layers(MIXTRAL, dtype="int8_w8a16")[0].precision == Precision("bfloat16", "int8_w8a16")


def test_a_block_fp8_model_also_has_its_linear_layers(layers):
    moe, *gemms = layers(DEEPSEEK, tp_size=8)
    assert moe == Moe(256, 256, 7168, 8, 1, BLOCKED)
    attention = [(2112, 7168), (3072, 1536), (4096, 512), (7168, 2048)]
    assert gemms == [
        BlockGemm(*each, BLOCKED) for each in [*attention, (512, 7168), (7168, 256), (4608, 7168), (7168, 2304)]
    ]
    assert layers(DEEPSEEK, "sglang", tp_size=8)[:2] == [moe, Moe(257, 256, 7168, 9, 1, BLOCKED)]
    assert layers(QWEN | FP8, tp_size=2)[1:] == [BlockGemm(2560, 2048, BLOCKED), BlockGemm(2048, 2048, BLOCKED)]


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        (MIXTRAL | {"architectures": ["GptOssForCausalLM"]}, {}, "the layout of GptOssForCausalLM is unknown"),
        ({"model_type": "llama", "hidden_size": 8}, {}, "the layout of llama is unknown"),
        (MIXTRAL, {"tp_size": 3}, "intermediate size, 14336, cannot be split 3 ways"),
        (MIXTRAL, {"ep_size": 16}, "the number of experts, 8, cannot be split 16 ways"),
        (MIXTRAL | {"hidden_size": "4096"}, {}, 'hidden_size must be a positive whole number, and is "4096"'),
        (MIXTRAL | {"quantization_config": {"quant_method": "awq"}}, {}, "the quantisation 'awq' is unknown"),
        ([], {}, "not a model's config"),
    ],
)
def test_what_cannot_be_tuned_is_named(layers, config, options, message):
    with pytest.raises(InputError, match=message):
        layers(config, **options)


def test_a_log_names_the_layers_and_what_it_lacks_is_said():
    block = "device_name=NVIDIA_H200,dtype=fp8_w8a8,block_shape=[128, 128].json"
    lines = [
        VLLM_LINE,
        VLLM_LINE.replace("pid=7", "pid=8"),
        f"Using default MoE kernel config. Config file not found at /triton_3_6_0/E=257,N=256,{block}, you can create",
        f"Using default W8A8 Block FP8 kernel config. Config file not found at /configs/N=576,K=7168,{block}",
        "Using default MoE config. Config file not found at /E=8,N=64,device_name=A,dtype=int4_w4a16.json",
    ]
    warnings = []
    assert layers_of_log(lines, Options(hidden_size=7168), warnings) == [
        Moe(257, 256, 7168, 8, 1, BLOCKED),
        Moe(8, 7168, 7168, 2, 1, BF16),
        BlockGemm(576, 7168, BLOCKED),
    ]
    assert ["is tuned for 7168" in each for each in warnings] == [True, False, True]
    assert "int4_w4a16.json is for a quantisation" in warnings[1]
    with pytest.raises(InputError, match="does not name a whole config file"):
        layers_of_log([VLLM_LINE[:-10]], Options(), [])


@pytest.mark.parametrize("seed", range(20))
def test_routing_tables_hold_each_choice_once_in_a_block_of_its_expert(seed):
    choose = random.Random(seed)
    experts, rows = choose.randint(2, 12), choose.choice([1, 4, 16])
    local = choose.randint(1, experts)
    chosen = np.array([choose.sample(range(experts), 2) for _ in range(choose.randint(1, 30))], np.int32)
    positions, owners, (used,) = routing_tables(chosen, rows, experts, local)
    places = np.flatnonzero(positions < chosen.size)
    assert sorted(positions[places]) == list(range(chosen.size))
    assert used % rows == 0 and places.max() < used <= len(positions)
    its_experts = chosen.ravel()[positions[places]]
    assert (owners[places // rows] == np.where(its_experts < local, its_experts, -1)).all()


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
def test_one_layers_18_token_counts_take_at_most_600_trials(desk, target):
    desk.write("server.log", f"INFO starting\n{VLLM_LINE}\n")
    desk.write("config.json", json.dumps(MIXTRAL))
    for source in ("config.json", ".", "server.log"):
        (forecast,) = desk.table("submit", source, "--dry-run", "--target", target, **with_server("vllm"))
        assert (forecast["searches"], forecast["configs"]) == (18, 576)


def test_configs_that_the_launcher_makes_equal_are_one(desk):
    def configs(config):
        desk.write("config.json", json.dumps(config))
        options = ("--dry-run", "--target", "sm_90", "--tokens", "4096", "--max-configs", "9999")
        return desk.table("submit", "config.json", *options, **with_server("vllm"))[0]["configs"]

    def blocked(side):
        return TINY | {"quantization_config": {"quant_method": "fp8", "weight_block_size": [side, side]}}

    # Each step along K that is longer than a block's side would be cut to that.
    assert configs(blocked(64)) < configs(blocked(128)) < configs(blocked(256)) <= 3 * 1920


def test_no_server_or_two_are_explained(desk):
    desk.write("config.json", json.dumps(MIXTRAL))
    assert "has neither vllm nor sglang" in desk.run("run", "config.json", status=2, TUNEFARM_PYTHON=NEW).stderr
    both = with_server("vllm")
    both["PYTHONPATH"] += f":{DOUBLES / 'sglang'}"
    assert "choose one with --server" in desk.run("run", "config.json", status=2, **both).stderr


def test_vllms_kernels_are_checked_and_their_files_written(desk):
    desk.write("config.json", json.dumps(TINY))
    options = ("--ep-size", "2", "--tokens", "5", "--max-configs", "3", "--strategy", "random", "--out", "out")
    said = desk.run("run", "config.json", *options, **with_server("vllm")).stderr
    assert f"VLLM_TUNED_CONFIG_FOLDER={desk.folder}/out" in said
    verdicts = {
        (config.split(",")[3] == "64", status) for each in desk.statuses().values() for config, status in each.items()
    }
    assert verdicts == {(False, "ok"), (True, "wrong_output")}
    records = desk.table("best")
    assert len(records) == len(list(desk.folder.glob("out/*.json"))) == 3
    for record in records:
        fields = dict(each.split("=") for each in record["problem"].split()[1:])
        start = f"E=2,N={fields['N']}" if "E" in fields else f"N={fields['N']},K={fields['K']}"
        (file,) = desk.folder.glob(f"out/{start},device_name=*,dtype=fp8_w8a8,block_shape=[[]128,128].json")
        assert json.loads(file.read_text()) == {"5": dict(list(record["parameters"].items())[:6])}
        assert (record["verification"], record["interpreted"]) == ("reference", 1)
    refused = desk.run("export", "--format", "vllm", "--out", "gpu", "--device-name", "NVIDIA_H200", status=2)
    assert "never written under a GPU's name" in refused.stderr


def test_sglangs_launcher_gets_activations_that_it_quantises_without_loss(desk):
    name = "E=4,N=128,device_name=X,dtype=fp8_w8a8,block_shape=[128, 128].json"
    desk.write("server.log", f"Using default MoE kernel config. Config file not found at {name}")
    options = ("--hidden-size", "256", "--top-k", "2", "--dtype", "float16", "--tokens", "3", "--max-configs", "1")
    said = desk.run("run", "server.log", *options, "--out", "out", **with_server("sglang")).stderr
    assert f"SGLANG_MOE_CONFIG_DIR={desk.folder}/out" in said
    (file,) = desk.folder.glob("out/configs/triton_3_6_0/E=4,N=128,*,block_shape=[[]128, 128].json")
    assert list(json.loads(file.read_text())) == ["3"]
