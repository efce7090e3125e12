"""Finding a server's launcher, whose place and parameters change between its versions."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Mapping, Sequence
from importlib import import_module, metadata
from typing import Any

from .._executor.errors import InputError
from .layers import ServerName


@functools.cache
def find_launcher(server: ServerName, modules: tuple[str, ...], names: tuple[str, ...]) -> Any:
    """The first of these functions in the first of these modules that has one."""
    if not import_module("torch").cuda.is_available():
        # Unless this is set, vLLM takes a machine with no GPU for one with no Triton.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    for place in modules:
        try:
            module = import_module(f"{server}.{place}")
        except ModuleNotFoundError as error:
            if not f"{server}.{place}.".startswith(f"{error.name}."):
                raise
            continue
        for name in names:
            if hasattr(module, name):
                return getattr(module, name)
    raise InputError(f"{_version_of(server)} has no {' or '.join(names)} where tunefarm knows to look")


def arguments_for(server: ServerName, launcher: Any, known: Mapping[str, object]) -> dict[str, object]:
    """Those of `known` that the launcher takes."""
    required, names = _parameters_of(launcher)
    if unknown := [name for name in required if name not in known]:
        raise InputError(
            f"in {_version_of(server)}, {launcher.__name__} takes '{unknown[0]}', which tunefarm does not know"
        )
    return {name: known[name] for name in names if name in known}


@functools.cache
def _parameters_of(launcher: Any) -> tuple[Sequence[str], Sequence[str]]:
    named = [each for each in inspect.signature(launcher).parameters.values() if each.kind is not each.VAR_KEYWORD]
    return [each.name for each in named if each.default is each.empty], [each.name for each in named]


def _version_of(server: ServerName) -> str:
    return f"{server} {metadata.version(server)}"


def config_of(given: Mapping[str, object]) -> dict[str, object]:
    """The parameters among a launch's arguments, as a config file has them."""
    options = ("num_warps", "num_stages", "waves_per_eu", "matrix_instr_nonkdim", "kpack")
    return {
        name: value
        for name, value in given.items()
        if (name.startswith(("BLOCK_", "GROUP_")) or name in options) and value
    }
