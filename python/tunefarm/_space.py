"""Parameters and problems as the farm names them, and conditions as its expressions."""

from __future__ import annotations

import inspect
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from ._database import Values
from ._executor import spelling
from ._executor.calls import bind, name_of
from ._executor.errors import InputError

Condition: TypeAlias = str | Callable[..., object]
_Row: TypeAlias = tuple[str, ...]  # Literals of the farm's expressions.

_MOST_COMBINATIONS = 1 << 20
# Well within the farm's limit on an expression's operators.
_LONGEST_EXPRESSION = 3000


class Axis:
    """The values of one parameter or field, by their spelling."""

    def __init__(self, name: str, values: Iterable[object], as_source: bool = False) -> None:
        """With `as_source`, a string is a piece of C++, and keeps its spelling."""
        if not isinstance(name, str) or not name.isidentifier():
            raise InputError(f"{name!r} is not a name; use letters, digits and '_'")
        if isinstance(values, str | bytes) or not isinstance(values, Iterable):
            raise InputError(f"{name} needs a list of values, not {values!r}")
        self.name = name
        self.listed = [
            spelling.plain(each) for each in (sorted(values, key=repr) if isinstance(values, set) else values)
        ]
        self.is_boolean = all(isinstance(each, bool) for each in self.listed)
        self._as_source = as_source
        self.values = {self.spell(each): each for each in self.listed}

    def spell(self, value: object) -> str:
        value = spelling.plain(value)
        if isinstance(value, bool) and not self.is_boolean:
            return spelling.escape(repr(value))
        return value if self._as_source and isinstance(value, str) else spelling.spell(value)

    def is_native(self, word: str) -> bool:
        value = self.values[word]
        return value == word or (spelling.is_native(value) and self.is_boolean == isinstance(value, bool))

    def literal(self, word: str) -> object:
        """What stands for the value in a manifest."""
        return self.values[word] if self.is_native(word) else word


class Field(Axis):
    def spell(self, value: object) -> str:
        return spelling.spell_field(value)

    def is_native(self, word: str) -> bool:
        return spelling.is_native(self.values[word])

    @property
    def type(self) -> type | None:
        """What a worker must turn its integers back into."""
        if self.is_boolean:
            return bool
        return float if any(isinstance(each, float) for each in self.listed) else None


class Space:
    def __init__(
        self, space: Mapping[str, Iterable[object]], problems: Sequence[Mapping[str, object]], as_source: bool
    ) -> None:
        if not isinstance(space, Mapping):
            raise InputError('space is a dict of each parameter\'s values, such as {"BLOCK": [64, 128]}')
        if not problems or not all(isinstance(each, Mapping) for each in problems):
            raise InputError('problems is a list of dicts, such as [{"n": 1000}]')
        for each in problems:
            if each.keys() != problems[0].keys():
                raise InputError(
                    f"every problem needs the same fields, but {dict(problems[0])} and {dict(each)} differ"
                )
        self.params = [Axis(name, values, as_source) for name, values in space.items()]
        # By name, so that the order in which a problem is written does not matter.
        self.fields = [Field(name, [each[name] for each in problems]) for name in sorted(problems[0], key=str)]
        self._problems = [{axis.name: axis.spell(each[axis.name]) for axis in self.fields} for each in problems]
        self._order = list(problems[0])
        self._axes = {axis.name: axis for axis in (*self.fields, *self.params)}
        for axis in self.params:
            if not axis.listed:
                raise InputError(f"{axis.name} has no values")
            if len(axis.values) < len(axis.listed):
                raise InputError(f"{axis.name} lists a value twice, or two with one name: {axis.listed}")
            if as_source and not all(map(axis.is_native, axis.values)):
                raise InputError(f"{axis.name} is a macro, so its values must be numbers, strings or booleans")

    def keys(self, primitive: str) -> list[str]:
        return [" ".join([primitive, *map("=".join, each.items())]) for each in self._problems]

    def problem(self, key: str) -> Values:
        words = dict(each.split("=") for each in key.split()[1:])
        return Values((name, self._read(name, words[name])) for name in self._order)

    def config(self, text: str) -> Values:
        return Values((axis.name, self._read(axis.name, word)) for axis, word in zip(self.params, text.split(",")))  # noqa: B905

    def _read(self, name: str, word: str) -> object:
        return spelling.read(word, self._axes[name].values)

    def expressions(self, condition: Condition) -> Iterator[str]:
        """The farm never calls Python to list a space, so a callable becomes the table of what it allows."""
        if callable(condition):
            names = [name for name in self._axes if name in inspect.signature(condition).parameters]
            takes_all = any(each.kind is each.VAR_KEYWORD for each in inspect.signature(condition).parameters.values())
            everything = dict.fromkeys(self._axes)
            bind(condition, everything, {})
            yield from self._tabulate(
                list(self._axes) if takes_all else names, lambda given: bind(condition, given, {})(), name_of(condition)
            )
            return
        if not isinstance(condition, str):
            raise InputError(f"a constraint is an expression or a callable, not {condition!r}")
        names = [name for name in self._axes if re.search(rf"\b{name}\b", condition)]
        if all(all(map(self._axes[name].is_native, self._axes[name].values)) for name in names):
            yield condition
        else:
            code = compile(condition, "<constraint>", "eval")
            yield from self._tabulate(names, lambda given: eval(code, dict(given)), repr(condition))

    def _tabulate(self, names: list[str], allows: Callable[[Mapping[str, object]], object], what: str) -> Iterator[str]:
        fields = [axis for axis in self.fields if axis.name in names]
        params = [axis for axis in self.params if axis.name in names]
        shapes = dict.fromkeys(tuple(each[axis.name] for axis in fields) for each in self._problems)
        count = len(shapes) * math.prod(len(axis.values) for axis in params)
        if count > _MOST_COMBINATIONS:
            raise InputError(
                f"the constraint {what} has {count} cases, and the limit is {_MOST_COMBINATIONS}; split it, or "
                "write it as an expression"
            )
        axes = [*fields, *params]
        literals = [{word: expression_of(axis.literal(word)) for word in axis.values} for axis in axes]
        rows = []
        for shape, config in itertools.product(shapes, itertools.product(*(axis.values for axis in params))):
            words = (*shape, *config)
            given = {axis.name: axis.values[word] for axis, word in zip(axes, words, strict=True)}
            try:
                if allows(given):
                    rows.append(tuple(each[word] for each, word in zip(literals, words, strict=True)))
            except ArithmeticError:
                continue
            except Exception as error:
                raise InputError(f"the constraint {what} raised {error!r} for {given}") from error
        yield from conjunction([axis.name for axis in axes], rows)


def expression_of(value: object) -> str:
    return repr(int(value) if isinstance(value, bool) else value)


def _by_first(rows: Sequence[_Row]) -> dict[str, list[_Row]]:
    groups: dict[str, list[_Row]] = defaultdict(list)
    for first, *rest in rows:
        groups[first].append(tuple(rest))
    return groups


def _decision_tree(names: Sequence[str], rows: Sequence[_Row]) -> str:
    if not names or not rows:
        return "True" if rows else "False"
    alike: dict[str, list[str]] = defaultdict(list)
    for value, rest in _by_first(rows).items():
        alike[_decision_tree(names[1:], rest)].append(value)
    branches = (
        f"{names[0]} in [{', '.join(values)}]" + f" and ({tree})" * (tree != "True") for tree, values in alike.items()
    )
    return " or ".join(branches)


def conjunction(names: Sequence[str], rows: Sequence[_Row]) -> Iterator[str]:
    """Expressions that are all true for just these rows."""
    tree = _decision_tree(names, rows)
    if len(tree) <= _LONGEST_EXPRESSION or len(names) == 1:
        yield tree
        return
    groups = _by_first(rows)
    yield f"{names[0]} in [{', '.join(groups)}]"
    for value, rest in groups.items():
        yield from (f"{names[0]} != {value} or {each}" for each in conjunction(names[1:], rest))
