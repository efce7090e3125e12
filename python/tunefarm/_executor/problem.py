"""One problem's arguments, and what the user's reference and check say of them."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from . import arrays
from .arrays import TYPES, HostBytes, Layout
from .calls import Function, bind, name_of
from .draws import Domain
from .errors import InputError

Role: TypeAlias = Literal["input", "output", "inout"]
Contents: TypeAlias = Mapping[str, HostBytes]


@dataclass(frozen=True)
class Functions:
    inputs: Function | None = None
    reference: Function | None = None
    check: Function | None = None


@dataclass(frozen=True)
class Declared:
    """A tensor of the manifest. With no elements, its type, its size and perhaps its role are left to `inputs`."""

    name: str
    type: str
    elements: int
    role: Role


@dataclass
class Tensor:
    layout: Layout
    content: HostBytes | None  # None where the farm draws it.
    role: Role = "input"
    domain: Domain | None = None  # Set if the farm may put other values in its place.
    rounding: float = 0  # The share of its usual size by which an element of an output may be off.


@dataclass(frozen=True)
class Note:
    role: Role = "input"
    domain: Domain | None = None
    rounding: float = 0


class Annotated(dict[str, object]):
    """Arguments from an `inputs` of this package, which knows what a survey would have to find out."""

    def __init__(self, arguments: Mapping[str, object], notes: Mapping[str, Note]) -> None:
        super().__init__(arguments)
        self.notes = notes


@dataclass
class Problem:
    functions: Functions
    fields: Mapping[str, object]
    tensors: dict[str, Tensor] = field(default_factory=dict)
    # The arguments that are not arrays. One that a kernel takes by value is also among the tensors.
    constants: dict[str, object] = field(default_factory=dict)

    def generate(self, generator: np.random.Generator) -> dict[str, object]:
        inputs = self.functions.inputs
        if inputs is None:
            return {}
        if (first := next(iter(inspect.signature(inputs).parameters), None)) is None or first in self.fields:
            raise InputError(f"{name_of(inputs)} must take the random generator first, as in inputs(rng, n)")
        given = bind(functools.partial(inputs, generator), self.fields, {})()
        if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
            raise InputError(f"{name_of(inputs)} must return a dict of the arguments by name, not {_describe(given)}")
        return given if isinstance(given, Annotated) else dict(given)

    def adopt(self, given: Mapping[str, object], declared: Sequence[Declared] = ()) -> None:
        """Takes copies of what `generate` gave."""
        for name, value in given.items():
            if arrays.is_array(value) and math.prod(arrays.library_of(value).layout(value).shape) > 0:
                self.tensors[name] = Tensor(arrays.layout_of(name, value), arrays.bytes_of(value))
            else:
                _refuse_hidden_arrays(name, value)
                self.constants[name] = value
        for each in declared:
            self._apply(each)

    def _apply(self, declared: Declared) -> None:
        name = declared.name
        if name not in self.tensors:
            if declared.elements == 0:
                raise InputError(f"inputs gives no array '{name}' with an element in it")
            layout = arrays.flat_layout(declared.type, declared.elements)
            content = None
            if name in self.constants:
                content = arrays.bytes_of(np.full(layout.shape, self.constants[name], layout.dtype))
            self.tensors[name] = Tensor(layout, content)
        tensor = self.tensors[name]
        found = (tensor.layout.elements, TYPES[tensor.layout.dtype_name])
        if declared.elements > 0 and found != (declared.elements, declared.type):
            raise InputError(
                f"inputs gives '{name}' {found[0]} elements of {found[1]}, but its tensor has "
                f"{declared.elements} of {declared.type}"
            )
        tensor.role = declared.role

    @property
    def contents(self) -> dict[str, HostBytes]:
        """As `inputs` gave them, and zeros for the rest."""
        return {
            name: np.zeros(tensor.layout.size, np.uint8) if tensor.content is None else tensor.content
            for name, tensor in self.tensors.items()
        }

    def arguments(self, contents: Contents) -> dict[str, object]:
        """Copies, so that a function may change them."""
        return {name: self.tensors[name].layout.array(data.copy()) for name, data in contents.items()} | self.constants

    def expect(self, contents: Contents) -> dict[str, HostBytes]:
        """The outputs that the reference gives for these contents."""
        reference = self.functions.reference
        if reference is None:
            return {
                name: np.zeros_like(contents[name]) for name, tensor in self.tensors.items() if tensor.role != "input"
            }
        with np.errstate(all="ignore"):
            results = bind(reference, self.arguments(contents), self.fields)()
            if not isinstance(results, Mapping) or not results:
                raise InputError(
                    f"{name_of(reference)} must return a dict of the outputs by name, not {_describe(results)}"
                )
            return {name: self._cast(name_of(reference), name, result) for name, result in results.items()}

    def _cast(self, source: str, name: str, result: object) -> HostBytes:
        if name not in self.tensors or name in self.constants:
            raise InputError(f"{source} gives '{name}', but the arrays are {', '.join(self.tensors)}")
        layout = self.tensors[name].layout
        if not arrays.is_array(result):
            result = np.asarray(result)
        found = arrays.layout_of(name, result)
        # A tensor that only a manifest declares has no shape, and a reduction gives a scalar.
        if self.tensors[name].content is None or math.prod(layout.shape) == 1:
            fits = math.prod(found.shape) == math.prod(layout.shape)
        else:
            fits = found.shape == layout.shape
        if not fits:
            raise InputError(f"{source} gives '{name}' the shape {found.shape}, but that array has {layout.shape}")
        buffer = layout.library.upload(np.zeros(layout.size, np.uint8))
        output = layout.library.view(buffer, layout)
        layout.library.assign(output, result.reshape(layout.shape))  # type: ignore[attr-defined]
        if "float" not in layout.dtype_name and not layout.dtype_name.startswith("complex"):
            held, meant = layout.library.numbers(output), found.library.numbers(result)
            if not np.array_equal(held.ravel(), meant.ravel()):
                raise InputError(f"{source} gives '{name}' values that its type, {layout.dtype_name}, cannot hold")
        return layout.library.download(buffer)

    def judge(self, contents: Contents, got: Contents, expected: Contents) -> str | None:
        """Why the user's check refuses the outputs, if it does."""
        check = self.functions.check
        assert check is not None
        outputs = {
            side: {name: self.tensors[name].layout.array(data) for name, data in each.items()}
            for side, each in (("got", got), ("expected", expected))
        }
        try:
            verdict = bind(check, self.arguments(contents), {**self.fields, **outputs})()
        except AssertionError as error:
            return f"{name_of(check)} failed: {error}"
        return None if verdict is None or verdict else f"{name_of(check)} returned False"


def refuse_shared_outputs(given: Mapping[str, object], problem: Problem) -> None:
    """Each array gets memory of its own, which would change what a function does with an output that had none."""

    def extent(name: str) -> range:
        layout = problem.tensors[name].layout
        start = layout.library.address(given[name]) - layout.first
        return range(start, start + layout.size)

    names = [name for name in problem.tensors if name in given and name not in problem.constants]
    for pair in itertools.combinations(names, 2):
        one, other = map(extent, pair)
        is_written = any(problem.tensors[name].role != "input" for name in pair)
        are_dense = not any(problem.tensors[name].layout.has_gaps for name in pair)
        if is_written and (one.start == other.start or (are_dense and (one.start in other or other.start in one))):
            raise InputError(f"'{pair[0]}' and '{pair[1]}' share memory; give an array that is written only once")


def _describe(value: object) -> str:
    return repr(value) if value is None or isinstance(value, dict) else f"a value of type {type(value).__name__}"


def _refuse_hidden_arrays(name: str, value: object) -> None:
    """The farm could neither guard nor restore them."""
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    if any(map(arrays.is_array, parts)):
        raise InputError(f"'{name}' holds arrays; give each array a name of its own")
    is_foreign = any(hasattr(type(value), face) for face in ("__dlpack__", "__cuda_array_interface__"))
    if is_foreign and not arrays.is_array(value):
        raise InputError(f"'{name}' is an array of {type(value).__module__}; use NumPy's, PyTorch's or CuPy's")
