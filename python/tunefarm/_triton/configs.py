"""Triton's configs as rows of plain values, which JSON and manifests can hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from .._executor import spelling

Plain: TypeAlias = bool | int | float | str
Row: TypeAlias = tuple[Plain, ...]

# For a parameter that only other configs of the kernel have.
UNSET = spelling.escape("unset")
# The options of a Config that are none of its kwargs.
OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg")


def plain(value: Any) -> Plain:
    value = spelling.plain(value)
    return value if spelling.is_native(value) else spelling.spell(getattr(value, "fn", value))


def parameters_of(configs: Sequence[Any]) -> list[str]:
    names = [name for config in configs for name in config.kwargs] + ["num_warps", "num_stages"]
    names += ["num_ctas"] * any(config.num_ctas not in (None, 1) for config in configs)
    names += ["maxnreg"] * any(config.maxnreg is not None for config in configs)
    return list(dict.fromkeys(names))


def row_of(keywords: Mapping[str, object], names: Sequence[str]) -> Row:
    return tuple(plain(keywords[name]) if name in keywords else UNSET for name in names)


def objects_in(configs: Iterable[Any]) -> dict[Plain, object]:
    """The values that a row holds only by name."""
    values = (value for config in configs for value in config.kwargs.values() if not spelling.is_native(value))
    return {plain(value): value for value in values}


def keywords_of(row: Row, names: Sequence[str], objects: Mapping[Plain, object]) -> dict[str, object]:
    def read(value: Plain) -> object:
        return objects.get(value, spelling.read(value, {})) if isinstance(value, str) else value

    return {name: read(value) for name, value in zip(names, row, strict=True) if value != UNSET}


def hook_for(row: Row, hooks: Sequence[tuple[Row, Any]]) -> Any:
    """A config that is not listed gets the pre_hook of the listed one that is most like it."""
    return max(hooks, key=lambda each: sum(a == b for a, b in zip(row, each[0], strict=True)))[1]
