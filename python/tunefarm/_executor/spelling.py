"""How a Python value is written in a config or a problem's key, where it must be one word.

Numbers and plain words stand as they are, and the tuple (16, 8) is `16x8`. Any other value is `_.` and its name, in
which `+` and two digits stand for each character that a word cannot have.
"""

import re
from collections.abc import Mapping

from .errors import InputError

_MARK = "_."
_LONGEST = 200
_PLAIN = r"(?!_\.)[A-Za-z_][\w.+-]*"
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_NOT_PLAIN = frozenset({"true", "false", "inf", "infinity", "nan"})


def plain(value: object) -> object:
    """NumPy's scalars as Python's own, also inside tuples and lists."""
    if isinstance(value, tuple | list) and type(value) in (tuple, list):
        return type(value)(map(plain, value))
    is_scalar = type(value).__module__ == "numpy" and getattr(value, "shape", None) == ()
    return value.item() if is_scalar and hasattr(value, "item") else value


def is_native(value: object) -> bool:
    """Whether the farm's expressions see the value itself. For them, True and False are 1 and 0."""
    if isinstance(value, str):
        return type(value) is str and bool(re.fullmatch(_PLAIN, value, re.ASCII)) and value.lower() not in _NOT_PLAIN
    if isinstance(value, float):
        return value - value == 0
    return isinstance(value, int) and type(value) in (int, bool) and abs(value) < 2**63


def spell(value: object) -> str:
    value = plain(value)
    if is_native(value):
        return str(int(value) if isinstance(value, bool) else value)
    if type(value) is tuple and len(value) > 1 and all(type(each) is int and each >= 0 for each in value):
        return "x".join(map(str, value))
    name = repr(value)
    if hasattr(value, "__qualname__"):
        name = f"{value.__module__}.{value.__qualname__}"
    if " at 0x" in name or len(name) > _LONGEST:
        raise InputError(f"{name[:_LONGEST]} has no short name to be stored under; use a word for it in its place")
    return escape(name)


def spell_field(value: object) -> str:
    """Values that are equal in Python, such as 200 and 200.0, are one problem."""
    value = plain(value)
    return spell(int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value)


def spell_primitive(name: str) -> str:
    """The farm writes the problems of its own `conv` in another way."""
    return "conv_" if name == "conv" else name


def escape(name: str) -> str:
    from urllib.parse import quote

    return _MARK + quote(name, safe="").replace("~", "%7E").replace("%", "+")


def read(word: str, objects: Mapping[str, object]) -> object:
    """The reverse of `spell`. A value that is neither a literal nor among `objects` comes back as its name."""
    if word in objects:
        return objects[word]
    if word in ("True", "False"):
        return word == "True"
    if re.fullmatch(_NUMBER, word):
        return int(word) if word.lstrip("+-").isdigit() else float(word)
    if re.fullmatch(r"\d+(x\d+)+", word):
        return tuple(map(int, word.split("x")))
    if not word.startswith(_MARK):
        return word
    from ast import literal_eval
    from urllib.parse import unquote

    name = unquote(word.removeprefix(_MARK).replace("+", "%"))
    try:
        return literal_eval(name)
    except (ValueError, SyntaxError):
        return name
