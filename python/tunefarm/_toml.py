"""Writing TOML, which the standard library only reads."""

import json
from collections.abc import Mapping

from ._executor.errors import InputError
from ._executor.spelling import plain


def document(table: Mapping[str, object]) -> str:
    """A key whose value is None is left out."""
    return "".join(f"{entry}\n" for entry in _entries(table))


def _entries(table: Mapping[str, object]) -> list[str]:
    return [f"{_value(key, key)} = {_value(key, value)}" for key, value in table.items() if value is not None]


def _value(key: str, value: object) -> str:
    value = plain(value)
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_entries(value))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_value(key, each) for each in value)}]"
    if isinstance(value, str | int | float):
        return json.dumps(value, ensure_ascii=False)
    raise InputError(f"{key} cannot be {value!r}")
