"""A MoE layer's two grouped GEMMs, which share one config, through the server's own launcher.

The routing tables and the activation between the GEMMs do not use the config's kernel, so they are not timed.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._executor.problem import Annotated, Note
from .._triton import site
from .layers import Moe, Precision, ServerName
from .servers import arguments_for, config_of, find_launcher
from .tensors import Maker, Scaled

_MODULES = {
    "vllm": ("model_executor.layers.fused_moe.fused_moe",),
    "sglang": ("srt.layers.moe.moe_runner.triton_utils.fused_moe", "srt.layers.moe.fused_moe_triton.fused_moe"),
}
_LAUNCHERS = ("dispatch_fused_moe_kernel", "invoke_fused_moe_kernel")


def routing_tables(chosen: NDArray[np.int32], rows: int, experts: int, local: int) -> tuple[NDArray[np.int32], ...]:
    """What the servers' `moe_align_block_size` makes of each token's experts, for blocks of so many rows.

    These are the positions in `chosen` by expert, each expert's padded to whole blocks with a position past the end;
    each block's expert, or -1 if that is on another rank; and the number of rows in use.
    """
    flat = chosen.ravel()
    positions = np.full(flat.size + experts * (rows - 1), flat.size, np.int32)
    owners = np.full(-(-positions.size // rows), -1, np.int32)
    end = 0
    for expert in np.unique(flat):
        its = np.flatnonzero(flat == expert)
        start, end = end, end + -(-its.size // rows) * rows
        positions[start : start + its.size] = its
        owners[start // rows : end // rows] = expert if expert < local else -1
    return positions, owners, np.array([end], np.int32)


# The farm would copy gigabytes to the host and back for each config, were these among the tensors that it guards.
@functools.lru_cache(maxsize=1)
def _weights_of(layer: Moe) -> tuple[Scaled, Scaled]:
    maker = Maker(layer.precision, seed=0)
    return maker.weights(layer.E, 2 * layer.N, layer.hidden), maker.weights(layer.E, layer.hidden, layer.N)


def _to_device(array: NDArray[Any]) -> Any:
    return import_module("torch").from_numpy(array).to(site.device())


@dataclass
class _Batch:
    layer: Moe
    chosen: NDArray[np.int32]  # By token: its experts.
    # These two are on the device, and have that shape.
    experts: Any
    shares: Any
    inputs: list[Scaled]  # Of each GEMM.
    passed: list[Scaled]  # The same, as the launcher takes them.
    tables: dict[int, list[Any]] = field(default_factory=dict)


class FusedMoe:
    def __init__(self, server: ServerName) -> None:
        self._server = server

    def inputs(
        self, rng: np.random.Generator, tokens: int, E: int, N: int, hidden: int, top_k: int, ep: int, **precision: Any
    ) -> Annotated:
        layer = Moe(E, N, hidden, top_k, ep, Precision(**precision))
        if self._server == "sglang" and site.device() == "meta":
            raise NotImplementedError("SGLang's launcher needs a GPU")
        find_launcher(self._server, _MODULES[self._server], _LAUNCHERS)
        maker = Maker(layer.precision, int(rng.integers(2**62)))
        # Each token takes distinct experts, all equally often. The first is one of this rank's, so that there is work.
        order = rng.random((tokens, E * ep))
        order[0, 0] = -1
        chosen = np.ascontiguousarray(order.argsort(axis=1)[:, :top_k], np.int32)
        shares = _to_device(rng.uniform(0.5, 1, chosen.shape).astype(np.float32))
        inputs = [maker.activations(tokens, hidden), maker.activations(tokens * top_k, N)]
        passed = inputs
        if self._server == "sglang" and layer.precision.weights == "fp8_w8a8":
            # Its launcher quantises, with the scale that it is given unless there is one for each block.
            passed = [
                Scaled(each.plain().to(maker.activation_type), None if layer.precision.block_k else each.scales)
                for each in inputs
            ]
        outputs = {"up": maker.output(tokens, top_k, 2 * N), "down": maker.output(tokens, top_k, hidden)}
        batch = _Batch(layer, chosen, _to_device(chosen), shares, inputs, passed)
        return Annotated({"batch": batch, **outputs}, dict.fromkeys(outputs, Note("output", rounding=maker.rounding)))

    def launch(self, batch: _Batch, up: Any, down: Any, **given: Any) -> None:
        launcher = find_launcher(self._server, _MODULES[self._server], _LAUNCHERS)
        layer, precision, rows = batch.layer, batch.layer.precision, given["BLOCK_SIZE_M"]
        if rows not in batch.tables:
            batch.tables[rows] = list(map(_to_device, routing_tables(batch.chosen, rows, layer.E * layer.ep, layer.E)))
        common = {
            **dict(zip(("sorted_token_ids", "expert_ids", "num_tokens_post_padded"), batch.tables[rows], strict=True)),
            **dict.fromkeys(("B_zp", "bias")),
            **{
                f"use_{each}": each == precision.weights
                for each in ("fp8_w8a8", "int8_w8a8", "int8_w8a16", "int4_w4a16")
            },
            "topk_weights": batch.shares,
            "topk_ids": batch.experts,
            "compute_type": getattr(import_module("triton.language"), precision.activations),
            "per_channel_quant": False,
            "block_shape": [precision.block_n, precision.block_k] if precision.block_k else None,
            "filter_expert": layer.ep > 1,
        }
        for source, weights, result in zip(batch.passed, _weights_of(layer), (up, down), strict=True):
            own = {
                "A": source.values,
                "A_scale": source.scales,
                "B": weights.values,
                "B_scale": weights.scales,
                "C": result,
                "mul_routed_weight": result is down,
                "top_k": 1 if result is down else layer.top_k,
                "config": config_of(given),
            }
            launcher(**arguments_for(self._server, launcher, common | own))

    def reference(self, batch: _Batch, up: Any, down: Any) -> dict[str, Any]:
        """Rows whose expert is on another rank are zeros."""
        first, second = _weights_of(batch.layer)
        tokens, middle = (each.plain() for each in batch.inputs)
        up.zero_()
        down.zero_()
        for expert in range(batch.layer.E):
            token, slot = (batch.experts == expert).nonzero(as_tuple=True)
            if len(token) > 0:
                up[token, slot] = (tokens[token] @ first.plain(expert).T).to(up.dtype)
                product = middle[token * batch.layer.top_k + slot] @ second.plain(expert).T
                down[token, slot] = (product * batch.shares[token, slot, None]).to(down.dtype)
        return {"up": up, "down": down}
