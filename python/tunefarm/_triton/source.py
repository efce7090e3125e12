"""What the source of a Triton kernel says."""

from __future__ import annotations

import ast
import inspect
import re
import types
from collections import ChainMap, defaultdict
from collections.abc import Mapping
from typing import Any

_STORES = re.compile(r"(.*_descriptor_)?store(_tensor_descriptor)?|scatter|atomic_\w+")
# What these give is data, and no longer an address within their argument.
_LOADS = re.compile(r"(.*_descriptor_)?load(_tensor_descriptor)?|gather|atomic_\w+")
_DESCRIPTIONS = ("dtype", "type", "shape")


def is_triton_function(value: object) -> bool:
    """Compiled or interpreted."""
    is_tritons = type(value).__module__.partition(".")[0] == "triton"
    return is_tritons and hasattr(value, "fn") and (hasattr(value, "src") or hasattr(value, "rewriter"))


def _definition_of(function: types.FunctionType) -> ast.FunctionDef:
    source = inspect.getsource(function)
    tree = ast.parse("if 1:\n" + source if source[0].isspace() else source)
    return next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def names_in_annotations_and_defaults(function: types.FunctionType) -> set[str]:
    """Triton's compiler looks these up among the globals, though the function's code never does."""
    definition = _definition_of(function)
    annotations = [each.annotation for each in ast.walk(definition) if isinstance(each, ast.AnnAssign)]
    return set[str]().union(*map(_names_in, [definition.args, *annotations]))


def written_by(function: types.FunctionType, callers: tuple[object, ...] = ()) -> set[str]:
    """The parameters that the kernel may store through. It errs towards too many, which costs only time."""
    nodes = [node for statement in _definition_of(function).body for node in ast.walk(statement)]
    origins: dict[str, set[str]] = defaultdict(set, {name: {name} for name in inspect.signature(function).parameters})
    while _follow_assignments(nodes, origins):
        pass
    addresses = (each for node in nodes if isinstance(node, ast.Call) for each in _stored_by(node, function, callers))
    return set[str]().union(*(_origins_of(each, origins) for each in addresses))


def _called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _origins_of(node: ast.AST, origins: Mapping[str, set[str]]) -> set[str]:
    """The parameters that an expression may be an address in."""
    if isinstance(node, ast.Name):
        return origins.get(node.id, set())
    is_data = isinstance(node, ast.Call) and _LOADS.fullmatch(_called_name(node))
    if is_data or (isinstance(node, ast.Attribute) and node.attr in _DESCRIPTIONS):
        return set()
    return set[str]().union(*(_origins_of(child, origins) for child in ast.iter_child_nodes(node)))


def _follow_assignments(nodes: list[ast.AST], origins: dict[str, set[str]]) -> bool:
    """Returns whether it learnt anything."""
    known = sum(map(len, origins.values()))
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.NamedExpr) and node.value:
            targets, value = node.targets if isinstance(node, ast.Assign) else [node.target], node.value
        elif isinstance(node, ast.For | ast.comprehension):
            targets, value = [node.target], node.iter
        else:
            continue
        for name in set[str]().union(*map(_names_in, targets)):
            origins[name] |= _origins_of(value, origins)
    return sum(map(len, origins.values())) > known


def _resolve(node: ast.expr, scope: Mapping[str, Any]) -> Any:
    if isinstance(node, ast.Attribute):
        return getattr(_resolve(node.value, scope), node.attr, None)
    return scope.get(node.id) if isinstance(node, ast.Name) else None


def _callee_of(call: ast.Call, function: types.FunctionType) -> Any:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return _resolve(call.func, ChainMap({name: cell.cell_contents for name, cell in cells}, function.__globals__))


def _stored_by(call: ast.Call, function: types.FunctionType, callers: tuple[object, ...]) -> list[ast.expr]:
    """The expressions whose addresses a call may write to."""
    everything = [*call.args, *(each.value for each in call.keywords)]
    if isinstance(call.func, ast.Name) and call.func.id in function.__code__.co_varnames:
        return everything
    callee = _callee_of(call, function)
    if is_triton_function(callee):
        if callee.fn in callers or any(isinstance(each, ast.Starred) for each in call.args):
            return everything
        given = dict(zip(inspect.signature(callee.fn).parameters, call.args, strict=False))
        given |= {str(each.arg): each.value for each in call.keywords}
        return [given[name] for name in written_by(callee.fn, (*callers, function)) & given.keys()]
    if _called_name(call) == "inline_asm_elementwise":
        return everything
    if not _STORES.fullmatch(_called_name(call)):
        return []
    # The address is the first argument, or the tensor or descriptor whose method this is.
    return [call.func, *call.args[:1], *(each.value for each in call.keywords if each.arg in ("pointer", "desc"))]


def multiplies_matrices(function: types.FunctionType, callers: tuple[object, ...] = ()) -> bool:
    for call in ast.walk(_definition_of(function)):
        if not isinstance(call, ast.Call):
            continue
        callee = _callee_of(call, function)
        is_helper = is_triton_function(callee) and callee.fn not in callers
        if _called_name(call) == "dot" or (is_helper and multiplies_matrices(callee.fn, (*callers, function))):
            return True
    return False


def files_of(function: types.FunctionType, callers: tuple[object, ...] = ()) -> set[str]:
    """Those that hold the kernel and its helpers."""
    calls = (each for each in ast.walk(_definition_of(function)) if isinstance(each, ast.Call))
    callees = (_callee_of(call, function) for call in calls)
    helpers = {each.fn for each in callees if is_triton_function(each) and each.fn not in callers}
    return {function.__code__.co_filename}.union(*(files_of(each, (*callers, function)) for each in helpers))
