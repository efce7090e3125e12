"""A linear layer with block-scaled FP8 weights, through the server's own launcher."""

from __future__ import annotations

import functools
import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._executor.errors import InputError
from .._executor.problem import Annotated, Note
from .._triton import site
from .layers import BlockGemm, Precision, ServerName
from .servers import config_of, find_launcher
from .tensors import Maker, Scaled

_MODULES = {
    "vllm": ("model_executor.layers.quantization.utils.fp8_utils",),
    "sglang": ("kernels.ops.gemm.fp8_kernel", "srt.layers.quantization.fp8_kernel"),
}
_LAUNCHERS = ("w8a8_triton_block_scaled_mm", "w8a8_block_fp8_matmul_triton", "w8a8_block_fp8_matmul")
_LOOKUP = "get_w8a8_block_fp8_configs"


@functools.lru_cache(maxsize=1)
def _weights_of(layer: BlockGemm) -> Scaled:
    one = Maker(layer.precision, seed=0).weights(1, layer.N, layer.K)
    return Scaled(one.values[0], one.scales[0], one.block)


@dataclass(frozen=True)
class _Batch:
    layer: BlockGemm
    tokens: Scaled


class BlockFp8:
    def __init__(self, server: ServerName) -> None:
        self._server = server

    def inputs(self, rng: np.random.Generator, tokens: int, N: int, K: int, **precision: Any) -> Annotated:
        layer = BlockGemm(N, K, Precision(**precision))
        if self._server == "sglang" and site.device() == "meta":
            raise NotImplementedError("SGLang's launcher needs a GPU")
        find_launcher(self._server, _MODULES[self._server], _LAUNCHERS)
        maker = Maker(layer.precision, int(rng.integers(2**62)))
        arguments = {"batch": _Batch(layer, maker.activations(tokens, K)), "product": maker.output(tokens, N)}
        return Annotated(arguments, {"product": Note("output", rounding=maker.rounding)})

    def launch(self, batch: _Batch, product: Any, **given: Any) -> None:
        """The launcher takes no config and no output, so it is handed both where it would get them."""
        launcher = find_launcher(self._server, _MODULES[self._server], _LAUNCHERS)
        weights, tokens = _weights_of(batch.layer), batch.tokens
        values = tokens.values.detach()
        values.new_empty = lambda size, **how: (
            product if size == product.shape else tokens.values.new_empty(size, **how)
        )
        asked = []

        def look_up(*_: object, **__: object) -> dict[int, object]:
            asked.append(True)
            return {len(product): config_of(given)}

        scope = inspect.unwrap(launcher).__globals__
        usual, scope[_LOOKUP] = scope.get(_LOOKUP), look_up
        try:
            result = launcher(values, weights.values, tokens.scales, weights.scales, list(weights.block), product.dtype)
        finally:
            scope[_LOOKUP] = usual
        if not asked:
            raise InputError(f"on this GPU, {launcher.__name__} of {self._server} reads no config file")
        if result is not product:
            product.copy_(result)

    def reference(self, batch: _Batch) -> dict[str, Any]:
        return {"product": batch.tokens.plain() @ _weights_of(batch.layer).plain().T}
