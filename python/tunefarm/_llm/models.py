"""The layers of a model, from its Hugging Face config.json."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .._executor.errors import InputError
from .layers import BlockGemm, Layer, Moe, Options, Precision, ServerName


class _Config:
    def __init__(self, path: Path) -> None:
        try:
            whole = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not JSON: {error}") from None
        if not isinstance(whole, dict):
            raise InputError(f"{path} is not a model's config, which is a JSON object")
        # A model that also takes images has its language model's keys one level down.
        inner = whole.get("text_config")
        everything = whole | (inner if isinstance(inner, dict) else {})
        self._values: Mapping[str, Any] = {key: value for key, value in everything.items() if value is not None}
        self.path = path
        self.kind = str(self.get("architectures") or self.get("model_type") or "an unnamed model").strip("[']")

    def get(self, key: str) -> Any:
        return self._values.get(key)

    def size(self, *keys: str, usual: int | None = None) -> int:
        """That of the first key that it has."""
        key = next((each for each in keys if each in self._values), keys[0])
        value = self._values.get(key, usual)
        if type(value) is not int or value < (0 if usual == 0 else 1):
            raise InputError(f"{self.path}: {key} must be a positive whole number, and is {json.dumps(value)}")
        return value


def layers_of_model(path: Path, options: Options, server: ServerName) -> list[Layer]:
    if options.hidden_size or options.top_k:
        raise InputError(f"--hidden-size and --top-k are for a server's log; {path} says both")
    config = _Config(path)
    experts, intermediate = _experts_of(config)
    precision = _precision_of(config, options)
    tp, ep = options.tp_size or 1, options.ep_size or 1
    top_k = config.size("num_experts_per_tok")
    if top_k > experts:
        raise InputError(f"{path}: each token takes {top_k} experts, and there are only {experts}")
    # The ranks that hold one expert split its intermediate size.
    sharing = _share(max(tp, ep), ep, "--tp-size", "--ep-size")
    moe = Moe(
        E=_share(experts, ep, "the number of experts", "--ep-size"),
        N=_share(intermediate, sharing, "the experts' intermediate size", "--tp-size"),
        hidden=config.size("hidden_size"),
        top_k=top_k,
        ep=ep,
        precision=precision,
    )
    layers: list[Layer] = [moe]
    # Depending on the GPU and its options, SGLang runs DeepSeek-V3's shared expert as one more of the others.
    if server == "sglang" and ep == 1 and experts == 256 and config.get("n_shared_experts") == 1:
        layers.append(Moe(moe.E + 1, moe.N, moe.hidden, top_k + 1, ep, precision))
    if precision.block_n:
        shapes = [*_attention_shapes(config, tp), *_dense_shapes(config, tp)]
        layers += [BlockGemm(n, k, precision) for n, k in dict.fromkeys(shapes)]
    return layers


def _share(whole: int, parts: int, what: str, option: str) -> int:
    if whole % parts:
        raise InputError(f"{what}, {whole}, cannot be split {parts} ways; check {option}")
    return whole // parts


def _experts_of(config: _Config) -> tuple[int, int]:
    """Their number, and the intermediate size of each."""
    counts = ("n_routed_experts", "num_experts", "num_local_experts")
    if config.get("moe_intermediate_size") and any(map(config.get, counts)):
        return config.size(*counts), config.size("moe_intermediate_size")
    # Other models have these two keys as well, and mean other things by them.
    if "mixtral" in config.kind.lower():
        return config.size("num_local_experts"), config.size("intermediate_size")
    raise InputError(
        f"{config.path}: the layout of {config.kind} is unknown; those of Mixtral, Qwen-MoE and DeepSeek are known. "
        'Give the server\'s log instead, if it says "Using default MoE config"'
    )


def _precision_of(config: _Config, options: Options) -> Precision:
    activations = options.activations(config.get("dtype") or config.get("torch_dtype"))
    quantisation = config.get("quantization_config") or {}
    method = quantisation.get("quant_method") if isinstance(quantisation, dict) else quantisation
    if method not in (None, "fp8") and options.weights is None:
        raise InputError(
            f"{config.path}: the quantisation {method!r} is unknown; if the server's log says dtype=fp8_w8a8 or "
            "dtype=int8_w8a16, give that as --dtype"
        )
    weights = options.weights or ("fp8_w8a8" if method else "plain")
    block = quantisation.get("weight_block_size") if method == "fp8" and weights == "fp8_w8a8" else None
    if block is None:
        return Precision(activations, weights)
    if not (isinstance(block, list) and len(block) == 2 and all(type(each) is int and each > 0 for each in block)):
        raise InputError(f"{config.path}: weight_block_size must be two sizes, such as [128, 128]")
    return Precision(activations, weights, *block)


def _attention_shapes(config: _Config, tp: int) -> Iterator[tuple[int, int]]:
    """The rows and columns of each projection's weights."""
    hidden, all_heads = config.size("hidden_size"), config.size("num_attention_heads")
    heads = _share(all_heads, tp, "the number of attention heads", "--tp-size")
    if not config.get("kv_lora_rank"):
        width = config.size("head_dim", usual=hidden // all_heads)
        shared_heads = max(1, config.size("num_key_value_heads", usual=all_heads) // tp)
        yield from (((heads + 2 * shared_heads) * width, hidden), (hidden, heads * width))
        return
    # DeepSeek's latent attention. The servers join its two first projections, which every rank has whole.
    latent, query_latent = config.size("kv_lora_rank"), config.size("q_lora_rank", usual=0)
    plain, rotary, value = (config.size(f"{part}_head_dim") for part in ("qk_nope", "qk_rope", "v"))
    yield query_latent + latent + rotary, hidden
    yield heads * (plain + rotary), query_latent or hidden
    yield from ((heads * (plain + value), latent), (hidden, heads * value))


def _dense_shapes(config: _Config, tp: int) -> Iterator[tuple[int, int]]:
    """Of the shared experts, and of the layers that have no experts."""
    sizes = [config.size("shared_expert_intermediate_size", usual=0)]
    sizes += [config.size("n_shared_experts", usual=0) * config.size("moe_intermediate_size", usual=0)]
    if (
        config.get("first_k_dense_replace")
        or config.get("mlp_only_layers")
        or config.size("decoder_sparse_step", usual=1) > 1
    ):
        sizes.append(config.size("intermediate_size"))
    for size in filter(None, sizes):
        hidden, part = config.size("hidden_size"), _share(size, tp, "an intermediate size", "--tp-size")
        yield from ((2 * part, hidden), (hidden, part))
