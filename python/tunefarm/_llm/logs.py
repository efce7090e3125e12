"""The layers whose config files a server's log says are missing."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .._executor.errors import InputError
from .layers import BlockGemm, Layer, Moe, Options, Precision, Weights

_FILE_NAME = re.compile(
    r"(?<![\w,])(?:E=(?P<E>[1-9]\d*),)?N=(?P<N>[1-9]\d*)(?:,K=(?P<K>[1-9]\d*))?,device_name=[^,/]+?(?:,dtype=(?P<dtype>\w+?))?"
    r"(?:,block_shape=\[(?P<block_n>\d+), ?(?P<block_k>\d+)\])?(?P<per_channel>,per_channel_quant=True)?\.json"
)
_WEIGHTS: dict[str | None, Weights] = {None: "plain", "fp8_w8a8": "fp8_w8a8", "int8_w8a16": "int8_w8a16"}
_USUAL_HIDDEN_SIZE = 4096


def layers_of_log(lines: Sequence[str], options: Options, warnings: list[str]) -> list[Layer]:
    if options.tp_size or options.weights:
        raise InputError(
            "a log names one rank's sizes and the weights' type, so leave --tp-size and such a --dtype out"
        )
    names = {}
    for line in lines:
        if (name := _FILE_NAME.search(line)) is None or bool(name["E"]) == bool(name["K"]):
            raise InputError(f"this line does not name a whole config file: {line[:400]}")
        names[name[0]] = name
    layers = [layer for _, name in sorted(names.items()) if (layer := _layer_of(name, options, warnings))]
    if not layers:
        raise InputError(warnings[-1])
    return list(dict.fromkeys(layers))


def _layer_of(name: re.Match[str], options: Options, warnings: list[str]) -> Layer | None:
    block = int(name["block_n"] or 0), int(name["block_k"] or 0)
    weights = _WEIGHTS.get(name["dtype"])
    is_blocked = all(block) and weights == "fp8_w8a8"
    if weights is None or name["per_channel"] or (not is_blocked and (any(block) or name["K"])):
        warnings.append(f"{name[0]} is for a quantisation that tunefarm does not tune")
        return None
    precision = Precision(options.activations(), weights, *block)
    if name["K"]:
        return BlockGemm(int(name["N"]), int(name["K"]), precision)
    ep = options.ep_size or 1
    experts = int(name["E"]) * ep
    hidden, top_k = options.hidden_size or _USUAL_HIDDEN_SIZE, options.top_k or min(experts, 2 if experts <= 16 else 8)
    if top_k > experts:
        raise InputError(f"--top-k is {top_k}, and {name[0]} has only {experts} experts")
    if not (options.hidden_size and options.top_k):
        warnings.append(
            f"a log has neither the hidden size nor the experts for each token, so {name[0]} is tuned for {hidden} and "
            f"{top_k}; give --hidden-size and --top-k, or the model's config.json"
        )
    return Moe(int(name["E"]), int(name["N"]), hidden, top_k, ep, precision)
