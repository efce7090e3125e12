"""The layers that have a config file, as one rank of a server runs them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

ServerName: TypeAlias = Literal["vllm", "sglang"]
Activations: TypeAlias = Literal["float16", "bfloat16"]
Weights: TypeAlias = Literal["plain", "fp8_w8a8", "int8_w8a16"]


@dataclass(frozen=True)
class Options:
    """Those of the command line."""

    server: ServerName | None = None
    tp_size: int | None = None
    ep_size: int | None = None
    dtype: str | None = None
    tokens: str | None = None
    hidden_size: int | None = None
    top_k: int | None = None

    def activations(self, usual: object = None) -> Activations:
        chosen = self.dtype if self.dtype in ("float16", "bfloat16") else usual
        return "float16" if chosen == "float16" else "bfloat16"

    @property
    def weights(self) -> Weights | None:
        return "fp8_w8a8" if self.dtype == "fp8_w8a8" else "int8_w8a16" if self.dtype == "int8_w8a16" else None


@dataclass(frozen=True)
class Precision:
    activations: Activations
    weights: Weights = "plain"
    # The sides of a block of weights that share a scale. 0 where each expert, or for int8 each row, has one scale.
    block_n: int = 0
    block_k: int = 0


@dataclass(frozen=True)
class Moe:
    E: int  # The experts on one rank.
    N: int  # The intermediate size on one rank.
    hidden: int
    top_k: int
    ep: int  # So many ranks share the experts.
    precision: Precision


@dataclass(frozen=True)
class BlockGemm:
    N: int
    K: int
    precision: Precision


Layer: TypeAlias = Moe | BlockGemm


def fields_of(layer: Layer) -> dict[str, object]:
    """Those of its problems, after the token count."""
    return {name: value for name, value in vars(layer).items() if name != "precision"} | vars(layer.precision)
