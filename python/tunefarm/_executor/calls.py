"""Calling the user's functions, each with the values whose names it takes."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from .errors import InputError

Function: TypeAlias = Callable[..., Any]


def name_of(function: Function) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))


def takes(function: Function, name: str) -> bool:
    parameters = inspect.signature(function).parameters
    return name in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def bind(function: Function, given: Mapping[str, object], on_request: Mapping[str, object]) -> Callable[[], Any]:
    """A function with `**keywords` gets all of `given`, but of `on_request` only what it names."""
    values = {**on_request, **given}
    positional: list[object] = []
    named: dict[str, object] = {}
    parameters = inspect.signature(function).parameters
    for name, parameter in parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            continue
        if parameter.kind is parameter.VAR_KEYWORD:
            named |= {other: value for other, value in given.items() if other not in parameters}
        elif name not in values and parameter.default is parameter.empty:
            raise InputError(f"{name_of(function)} takes '{name}', but the names here are {', '.join(values)}")
        elif parameter.kind is parameter.KEYWORD_ONLY:
            named[name] = values.get(name, parameter.default)
        else:
            positional.append(values.get(name, parameter.default))
    return functools.partial(function, *positional, **named)
