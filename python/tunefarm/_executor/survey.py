"""Finds out, by calling `inputs` twice, what the user never states: each array's role, and what values it may take."""

import contextlib
import ctypes
import random
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .arrays import HostBytes
from .draws import Recorder
from .errors import InputError
from .problem import Annotated, Declared, Functions, Problem, Tensor, refuse_shared_outputs

# Large in every floating type, and neither 0 nor -1 in any other.
_JUNK = 0x5A
_NAN = 0xFF
_MALLOC_PERTURB = -6


def survey(functions: Functions, fields: Mapping[str, object], seed: int, declared: Sequence[Declared]) -> Problem:
    problem = Problem(functions, fields)
    recorder = Recorder(seed)
    given = _generate(problem, recorder, seed)
    problem.adopt(given, declared)
    if isinstance(given, Annotated):
        for name, note in given.notes.items():
            vars(problem.tensors[name]).update(vars(note))
    if functions.inputs is None or isinstance(given, Annotated):
        return problem

    drawn = {
        name: found
        for name, tensor in problem.tensors.items()
        if name in given and name not in problem.constants
        if (found := recorder.find(given[name], tensor.layout.dtype_name))
    }
    # Two arrays from one draw depend on each other.
    uses = Counter(position for position, _ in drawn.values())
    drawn = {name: found for name, found in drawn.items() if uses[found[0]] == 1}
    again = _generate_again(problem, Recorder(seed, {position for position, _ in drawn.values()}), seed)

    stated = {each.name for each in declared if each.elements > 0 or each.role != "input"}
    _find_roles(problem, again, stated)
    refuse_shared_outputs(given, problem)
    if again and all(name in drawn or _is_unchanged(name, problem, again) for name in given):
        for name, (_, domain) in drawn.items():
            problem.tensors[name].domain = domain
    for tensor in problem.tensors.values():
        if tensor.role != "input" and tensor.layout.has_gaps:
            _guard_gaps(tensor)
    return problem


def _generate(problem: Problem, recorder: Recorder, seed: int) -> dict[str, object]:
    """Every worker must get the same inputs, also from the libraries' global generators."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
    if "cupy" in sys.modules:
        sys.modules["cupy"].random.seed(seed)
    with recorder.watching_torch():
        return problem.generate(recorder.generator)


def _generate_again(first: Problem, recorder: Recorder, seed: int) -> Problem | None:
    """With other values for the draws, and junk in all memory that is only allocated. None if it needs those values."""
    again = Problem(first.functions, first.fields)
    try:
        with _junk_in_new_memory(first):
            given = _generate(again, recorder, seed)
        again.adopt(given)
    except Exception:
        return None
    return again


@contextlib.contextmanager
def _junk_in_new_memory(problem: Problem) -> Iterator[None]:
    # The libraries hand freed blocks out again without asking malloc.
    layouts = [tensor.layout for tensor in problem.tensors.values()]
    freed = [
        layout.library.upload(np.full(layout.size, _JUNK, np.uint8))
        for layout in layouts
        for _ in range(16 if layout.size < 4096 else layout.library.on_gpu)
    ]
    del freed
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_MALLOC_PERTURB, ~_JUNK & 0xFF)
    try:
        yield
    finally:
        mallopt(_MALLOC_PERTURB, 0)


def _items(tensor: Tensor) -> bytes:
    assert tensor.content is not None
    return tensor.layout.items(tensor.content).tobytes()


def _is_unchanged(name: str, problem: Problem, again: Problem) -> bool:
    if name in problem.constants:
        return repr(problem.constants[name]) == repr(again.constants.get(name))
    tensor = problem.tensors[name]
    return tensor.role == "output" or (name in again.tensors and _items(tensor) == _items(again.tensors[name]))


def _find_roles(problem: Problem, again: Problem | None, stated: set[str]) -> None:
    """An output starts as poison, unless `inputs` fills it with one value or the reference reads it."""
    contents = problem.contents
    if stated >= problem.tensors.keys():
        return
    expected = problem.expect(contents)
    if not expected:
        raise InputError("nothing says which arrays are outputs; give a reference, or name them")
    for name in expected.keys() - stated:
        tensor = problem.tensors[name]
        items = _items(tensor)
        is_constant = items == items[: tensor.layout.item_bytes] * (len(items) // tensor.layout.item_bytes)
        is_filled = is_constant and items[0] != _JUNK and (again is None or _is_unchanged(name, problem, again))
        trials = ({**contents, name: np.full(tensor.layout.size, byte, np.uint8)} for byte in (_JUNK, _NAN))
        is_read = is_filled or not all(_agree(problem, expected, problem.expect(each)) for each in trials)
        tensor.role = "inout" if is_read else "output"


def _agree(problem: Problem, one: Mapping[str, HostBytes], other: Mapping[str, HostBytes]) -> bool:
    """Loosely, since a reference that sums with atomics rounds differently each time."""
    for name, data in one.items():
        layout = problem.tensors[name].layout
        first, second = (layout.library.numbers(layout.array(each)) for each in (data, other[name]))
        slack = 0.01 * np.abs(first[np.isfinite(first)]).max(initial=0) if first.dtype.kind in "fc" else 0
        if not np.allclose(first, second, rtol=0, atol=slack, equal_nan=True):
            return False
    return True


def _guard_gaps(tensor: Tensor) -> None:
    """The gaps between a strided output's elements become part of it, as zeros that must stay."""
    assert tensor.content is not None
    source = np.full_like(tensor.content, _NAN) if tensor.role == "output" else tensor.content
    content = np.zeros_like(tensor.content)
    tensor.layout.items(content)[...] = tensor.layout.items(source)
    tensor.content, tensor.role, tensor.domain = content, "inout", None
