"""Looking configs up in a system DB, through libtunefarm."""

from __future__ import annotations

import ctypes
import enum
import functools
import os
from collections.abc import Iterable
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass

from ._executor import spelling
from ._executor.errors import Error, InputError
from ._places import LIBRARY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class NoAnswer(Error, LookupError):
    """The DB has no config that is known to be right for the problem."""

    __module__ = "tunefarm"


class Word(str, enum.Enum):
    """Equal to its name, and shown as it."""

    __str__ = str.__str__
    __repr__ = str.__repr__


class Origin(Word):
    USER = "user"
    SYSTEM = "system"
    SIBLING = "sibling"
    PREDICTION = "prediction"
    DEFAULT = "default"


class Values(dict[str, "Any"]):
    """A dict that cannot be changed, since every lookup of a problem gives the same one."""

    def _refuse(self, *_: object, **__: object) -> Any:
        raise TypeError("this cannot be changed; make a copy with dict(...)")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type[Values], tuple[dict[str, Any]]]:
        return Values, (dict(self),)


@dataclass(frozen=True)
class Answer:
    config: Values
    origin: Origin
    time_ms: float | None  # As measured or predicted.
    solver: str


# The starts of the structs in tunefarm.h.
class _Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("system_dbs", POINTER(c_char_p)),
        ("system_db_count", c_size_t),
        ("arch", c_char_p),
        ("product", c_char_p),
        ("compute_units", c_int64),
        ("manifests", c_void_p),
        ("manifest_count", c_size_t),
        ("user_db", c_char_p),
        ("miss_log", c_char_p),
        ("miss_log_bytes", c_uint64),
    )


class _Answer(ctypes.Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("problem", "solver", "config", "backend", "arch", "code_hash")),
        ("origin", c_int),
        ("time_ms", c_double),
    )


class _Parameter(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("text", c_char_p), ("kind", c_int), ("integer", c_int64), ("real", c_double))

    def read(self) -> object:
        return bool(self.integer) if self.kind == _BOOLEAN else spelling.read(self.text.decode(), {})


_BOOLEAN = 3
_ANY_WORKSPACE = c_uint64(-1)
_ERRORS = {1: NoAnswer, 2: InputError, 3: InputError}


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(LIBRARY)
    library.tunefarm_last_error.restype = c_char_p
    return library


def _check(status: int) -> None:
    if status != 0:
        raise _ERRORS.get(status, Error)(_library().tunefarm_last_error().decode(errors="replace"))


class Database:
    """System DBs, as they were when they were opened. Any thread may look up."""

    def __init__(self, handle: c_void_p, paths: list[str]) -> None:
        self._handle = handle
        self._paths = paths
        self._answers: dict[tuple[object, ...], Answer] = {}
        self._close = _library().tunefarm_close

    def __del__(self) -> None:
        self._close(self._handle)

    def __repr__(self) -> str:
        return f"tunefarm.open({self._paths[0] if len(self._paths) == 1 else self._paths!r})"

    def lookup(self, primitive: str, /, **fields: object) -> Answer:
        """The best config for a problem, such as `lookup("scale", n=1000)`. Raises NoAnswer."""
        key = (primitive, *fields.items())
        try:
            return self._answers[key]
        except KeyError:
            return self._answers.setdefault(key, self._ask(primitive, fields))
        except TypeError:
            # A field's value is a list.
            return self._ask(primitive, fields)

    def _ask(self, primitive: str, fields: dict[str, object]) -> Answer:
        problem = " ".join(
            [
                spelling.spell_primitive(primitive),
                *(f"{name}={spelling.spell_field(value)}" for name, value in fields.items()),
            ]
        )
        library = _library()
        answer = POINTER(_Answer)()
        _check(library.tunefarm_lookup(self._handle, problem.encode(), _ANY_WORKSPACE, c_uint64(0), byref(answer)))
        parameters, count = POINTER(_Parameter)(), c_size_t()
        _check(library.tunefarm_get_parameters(answer, byref(parameters), byref(count)))
        return Answer(
            config=Values((each.name.decode(), each.read()) for each in parameters[: count.value]),
            origin=list(Origin)[answer.contents.origin],
            time_ms=answer.contents.time_ms or None,
            solver=answer.contents.solver.decode(),
        )


def open(
    db: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    arch: str | None = None,
    product: str | None = None,
    compute_units: int = 0,
    miss_log: str | os.PathLike[str] | None = None,
) -> Database:
    """Opens `.tfdb` files, or folders of them. `arch`, `product` and `compute_units` choose among their targets."""
    paths = [os.fspath(each) for each in ([db] if isinstance(db, str | os.PathLike) else db)]
    options = _Options(
        size=ctypes.sizeof(_Options),
        system_dbs=(c_char_p * len(paths))(*map(os.fsencode, paths)),
        system_db_count=len(paths),
        arch=arch and arch.encode(),
        product=product and product.encode(),
        compute_units=compute_units,
        miss_log=miss_log and os.fsencode(miss_log),
    )
    handle = c_void_p()
    _check(_library().tunefarm_open(byref(options), byref(handle)))
    return Database(handle, paths)
