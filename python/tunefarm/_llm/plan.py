"""A model's config.json, or a server's log, as a campaign on the installed server's kernels."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import get_args

from .._executor.errors import InputError
from .._modules import Imports
from .._plan import Plan, counted
from .layers import BlockGemm, Layer, Moe, Options, ServerName, fields_of
from .logs import layers_of_log
from .models import layers_of_model
from .spaces import space

# Those of the servers' own tuners.
TOKEN_COUNTS = (1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 256, 512, 1024, 1536, 2048, 3072, 4096)
CONFIGS_FOR_A_COUNT = 32
_MOST_TOKENS = 1 << 20

_KERNELS = {"fused_moe": (Moe, "FusedMoe"), "block_fp8": (BlockGemm, "BlockFp8")}
_ENTRIES = """from tunefarm._llm.{module} import {kernel}

_kernel = {kernel}({server!r})
inputs, launch, reference = _kernel.inputs, _kernel.launch, _kernel.reference
"""


def plan_server(path: Path, lines: Sequence[str] | None, options: Options) -> Plan:
    """`lines` are those of a log that name a missing file. Without them, `path` is a config.json."""
    plan = Plan(path.stem if lines else path.absolute().parent.name, {"max_configs": CONFIGS_FOR_A_COUNT})
    counts = _read_token_counts(options.tokens)
    installed: list[ServerName] = [each for each in get_args(ServerName) if find_spec(each)]
    server: ServerName = options.server or (installed[0] if installed else "vllm")
    layers = layers_of_log(lines, options, plan.warnings) if lines else layers_of_model(path, options, server)
    if server not in installed:
        raise InputError(
            f"{sys.executable} has {'no ' + server if options.server else 'neither vllm nor sglang'}, whose kernels "
            "are to be tuned; run this in the server's environment, or name its Python in TUNEFARM_PYTHON"
        )
    if len(installed) > 1 and not options.server:
        raise InputError("both vllm and sglang are installed; choose one with --server")
    for module, (kind, kernel) in _KERNELS.items():
        if its_layers := [each for each in layers if isinstance(each, kind)]:
            _add_kernel(plan, server, module, kernel, its_layers, counts)
    plan.summary = f"{counted(len(layers), 'layer')} of {server}, at {counted(len(counts), 'token count')}"
    return plan


def _read_token_counts(text: str | None) -> Sequence[int]:
    if text is None:
        return TOKEN_COUNTS
    words = re.split(r"\s*,\s*|\s+", text.strip())
    if not all(re.fullmatch(r"[1-9][0-9]{0,6}", each) and int(each) <= _MOST_TOKENS for each in words):
        raise InputError(f"--tokens: write counts from 1 to {_MOST_TOKENS}, such as 1,16,256, and not '{text}'")
    return sorted(set(map(int, words)))


def _add_kernel(
    plan: Plan, server: ServerName, module: str, kernel: str, layers: Sequence[Layer], counts: Sequence[int]
) -> None:
    name = f"{server}_{module}"
    imports = Imports()
    for package in ("numpy", "torch", "triton"):
        imports.add(package)
    # By its metadata, since the servers are often installed from a checkout, whose thousands of modules would travel.
    try:
        packages = [*imports.packages(with_requirements=False), f"{server}=={metadata.version(server)}"]
    except metadata.PackageNotFoundError:
        raise InputError(f"{server} has no version, by which its records are told apart; install it with pip") from None
    manifest = {
        "id": name,
        "triton": "server.py:launch",
        "python": {"packages": packages},
        **space(is_moe=isinstance(layers[0], Moe)),
        "primitive": {
            "name": name,
            "fields": ["tokens", *fields_of(layers[0])],
            "inputs": "server.py:inputs",
            "reference": "server.py:reference",
        },
    }
    entries = _ENTRIES.format(module=module, kernel=kernel, server=server)
    plan.add_solver(manifest, {"server.py": entries.encode()}, f"/{server}")
    plan.roots |= imports.roots
    for layer in layers:
        for tokens in counts:
            plan.add_problem(name, {"tokens": tokens, **fields_of(layer)})
