"""Functions as a worker can load them, with all that they use, and a version that changes when any of that does.

Python's pickle names a function by its module, which a script, a notebook and a closure do not have. Those are written
out here: their code, and the values of the variables that the code mentions. The same objects always give the same
bytes.
"""

from __future__ import annotations

import contextlib
import dataclasses
import dis
import enum
import functools
import hashlib
import importlib
import inspect
import io
import os
import pickle
import sys
import types
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ._executor import arrays, rebuild
from ._executor.errors import InputError
from ._modules import Imports, is_importable, is_installed
from ._triton.source import is_triton_function, names_in_annotations_and_defaults

_LARGEST_SNAPSHOT = 20 << 20

_CODE_FIELDS = [
    name
    for name in (
        *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_nlocals", "co_stacksize", "co_flags"),
        *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_cellvars", "co_name", "co_qualname"),
        "co_exceptiontable",
    )
    if hasattr(types.CodeType, name)
]
_FUNCTION_FIELDS = ("__name__", "__qualname__", "__module__", "__defaults__", "__kwdefaults__", "__annotations__")
# Python makes these anew for a class, or they say nothing of what it does.
_CLASS_INTERNALS = frozenset(
    {"__dict__", "__weakref__", "_abc_impl", "__doc__", "__firstlineno__", "__annotate_func__", "__annotations_cache__"}
)
Reduction = tuple[Any, ...]


# The pickler that is written in C offers no say over sets, or over what is remembered by identity.
class Pickler(pickle._Pickler):
    def __init__(self, stream: io.BytesIO, imports: Imports, with_places: bool) -> None:
        super().__init__(stream, protocol=4)
        self._imports = imports
        self._with_places = with_places  # Files, line numbers and comments are no part of a version.
        self._scopes: dict[int, dict[str, object]] = {}
        self._names: dict[int, str] = {}
        self._also_named: dict[int, set[str]] = {}  # By function: the globals that its source has and its code has not.
        self._dispatchers = 0
        self.has_code = False

    def memoize(self, obj: object) -> None:
        # Whether two equal strings are one object is an accident.
        if type(obj) not in (str, bytes, tuple, frozenset):
            super().memoize(obj)  # type: ignore[misc]

    def save(self, obj: object, save_persistent_id: bool = True) -> None:
        try:
            super().save(obj, save_persistent_id)  # type: ignore[misc]
        except InputError:
            raise
        except Exception as error:
            if id(obj) not in self._names:
                raise
            raise InputError(
                f"{self._names[id(obj)]} cannot be sent to the workers ({error}); create it inside the function, or in "
                "a module that the function imports"
            ) from None

    def save_global(self, obj: Any, name: str | None = None) -> None:
        self._imports.add(pickle.whichmodule(obj, name or obj.__qualname__))  # type: ignore[attr-defined]
        super().save_global(obj, name)  # type: ignore[misc]

    def reducer_override(self, obj: Any) -> Any:
        kind = type(obj)
        if kind in (set, frozenset):
            return kind, (sorted(obj, key=repr),)
        if isinstance(obj, types.ModuleType):
            return self._module(obj)
        if kind is types.FunctionType or isinstance(obj, type):
            if not self._goes_by_name(obj):
                return self._class(obj) if isinstance(obj, type) else self._function(obj)
            self._imports.add(obj.__module__)
            return NotImplemented
        if kind is types.CodeType:
            return self._code(obj)
        return self._part_of_class(obj) or self._of_library(obj) or NotImplemented

    def _goes_by_name(self, obj: Any) -> bool:
        return _has_importable_name(obj)

    def _shares_its_module(self, function: types.FunctionType) -> bool:
        """Whether a worker can give it the globals of its own module, which it imports."""
        home = str(function.__globals__.get("__name__"))
        return is_importable(home) and vars(sys.modules[home]) is function.__globals__ and is_installed(home)

    def _as_used(self, value: object, names: frozenset[str]) -> object:
        """What is sent for a global of a function that mentions these names."""
        return value

    def _module(self, module: types.ModuleType) -> Reduction:
        if not is_importable(module.__name__):
            raise TypeError(f"the module {module.__name__} cannot be imported")
        self._imports.add(module.__name__)
        return importlib.import_module, (module.__name__,)

    def _function(self, function: types.FunctionType) -> Reduction:
        self.has_code = True
        everything = function.__globals__
        home = everything.get("__name__")
        instructions = [each for code in rebuild.codes_in(function.__code__) for each in dis.get_instructions(code)]
        scope: object
        variables: dict[str, object] = {}
        if self._shares_its_module(function):
            scope = sys.modules[str(home)]
        else:
            scope = self._scopes.setdefault(
                id(everything), {"__name__": home, "__package__": everything.get("__package__")}
            )
            names = {each.argval for each in instructions if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
            names |= self._also_named.get(id(function), set())
            mentioned = frozenset(name for code in rebuild.codes_in(function.__code__) for name in code.co_names)
            variables = {name: self._as_used(everything[name], mentioned) for name in sorted(names & everything.keys())}
            self._add_imports_of(instructions, everything.get("__package__") or "")
        self._imports.used_names.update(*(code.co_names for code in rebuild.codes_in(function.__code__)))
        held = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        for name, value in (variables | held).items():
            self._names[id(value)] = f"'{name}', which {function.__name__} uses,"
        attributes = {name: getattr(function, name) for name in _FUNCTION_FIELDS} | vars(function)
        arguments = (function.__code__, scope, function.__closure__)
        return rebuild.function, arguments, (variables, attributes), None, None, rebuild.fill_function

    def _add_imports_of(self, instructions: list[dis.Instruction], package: str) -> None:
        bases: list[str] = []
        for each in instructions:
            if each.opname == "IMPORT_NAME":
                # It may be relative.
                bases = [each.argval, f"{package}.{each.argval}".strip(".")]
                for base in bases:
                    self._imports.add(base)
            elif each.opname == "IMPORT_FROM":
                for base in bases:
                    self._imports.add(f"{base}.{each.argval}")

    def _code(self, code: types.CodeType) -> Reduction:
        fields = {name: getattr(code, name) for name in _CODE_FIELDS}
        lines: list[str] = []
        if self._with_places:
            # A notebook's cells are in a folder that is named for its process.
            file = (
                code.co_filename if os.path.exists(code.co_filename) else f"cell {os.path.basename(code.co_filename)}"
            )
            fields |= {"co_filename": file, "co_firstlineno": code.co_firstlineno, "co_linetable": code.co_linetable}
            with contextlib.suppress(Exception):
                source, first = inspect.getsourcelines(code)
                lines = source if first == code.co_firstlineno else []
        return rebuild.code, (fields, lines)

    def _class(self, cls: type) -> Reduction:
        self.has_code = True
        own = {name: value for name, value in vars(cls).items() if name not in _CLASS_INTERNALS}
        own = {name: value for name, value in own.items() if not isinstance(value, types.MemberDescriptorType)}
        body = {"__qualname__": cls.__qualname__} | {
            name: own.pop(name) for name in ("__module__", "__slots__") if name in own
        }
        if issubclass(cls, enum.Enum):
            body |= {name: member.value for name, member in cls.__members__.items()}
            methods = (types.FunctionType, property, classmethod, staticmethod)
            own = {name: value for name, value in own.items() if isinstance(value, methods) and name[0] != "_"}
        return rebuild.new_class, (cls.__name__, cls.__bases__, type(cls), body), own, None, None, rebuild.fill

    def _part_of_class(self, obj: Any) -> Reduction | None:
        if isinstance(obj, types.CellType):
            try:
                return rebuild.cell, (), (obj.cell_contents,), None, None, rebuild.fill_cell
            except ValueError:
                return rebuild.cell, ()
        if isinstance(obj, classmethod | staticmethod):
            return type(obj), (obj.__func__,)
        if type(obj) is property:
            return property, (obj.fget, obj.fset, obj.fdel)
        if isinstance(obj, functools.cached_property):
            return type(obj), (obj.func,), {"attrname": obj.attrname}
        if isinstance(obj, types.MappingProxyType):
            return rebuild.read_only, (dict(obj),)
        if type(obj).__module__ == "dataclasses":
            # Its markers are known by their identity.
            return next(
                ((getattr, (dataclasses, name)) for name, each in vars(dataclasses).items() if each is obj), None
            )
        return None

    def _of_library(self, obj: Any) -> Reduction | None:
        """Compiled functions are written as the call that made them, without what they have compiled since."""
        library = type(obj).__module__.partition(".")[0]
        if library == "functools" and hasattr(obj, "cache_parameters"):
            return rebuild.call, (_Made(functools.lru_cache, obj.cache_parameters()), (obj.__wrapped__,), {})
        if library.startswith("numba") and hasattr(obj, "_reduce_states"):
            state = obj._reduce_states()
            if "uuid" in state:
                self._dispatchers += 1
                state["uuid"] = f"tunefarm {self._dispatchers}"
            return rebuild.call, (type(obj)._rebuild, (), state)
        if library == "triton" and is_triton_function(obj):
            return self._triton_function(obj)
        if library == "torch" and type(obj).__name__ == "Tensor":
            # Its own pickle has addresses in it.
            return rebuild.array, (arrays.library_of(obj).layout(obj), arrays.bytes_of(obj).tobytes())
        return None

    def _triton_function(self, obj: Any) -> Reduction:
        """The same for a compiled and for an interpreted one, so that a worker may make either of it."""
        if obj.fn.__module__.startswith("triton."):
            return getattr, (sys.modules[obj.fn.__module__], obj.fn.__name__)
        self._imports.add("triton")
        self._also_named[id(obj.fn)] = names_in_annotations_and_defaults(obj.fn)
        given = getattr(obj, "kwargs", vars(obj))
        names = ("do_not_specialize", "do_not_specialize_on_alignment", "debug", "noinline")
        maker = None if type(obj).__name__ in ("JITFunction", "InterpretedFunction") else type(obj)
        return rebuild.triton_function, (obj.fn, maker, {name: given[name] for name in names if given.get(name)})


def _has_importable_name(obj: Any) -> bool:
    found: Any = sys.modules[obj.__module__] if is_importable(obj.__module__) else None
    for part in obj.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is obj or (isinstance(obj, type) and obj.__module__ == "builtins")


@dataclasses.dataclass(frozen=True)
class _Made:
    maker: Any
    keywords: Mapping[str, object]

    def __reduce__(self) -> Reduction:
        return rebuild.call, (self.maker, (), self.keywords)


def dump(value: object, imports: Imports, with_places: bool, pickler: Callable[..., Pickler] = Pickler) -> bytes:
    stream = io.BytesIO()
    try:
        pickler(stream, imports, with_places).dump(value)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"something that the function uses cannot be sent to the workers: {error}") from None
    return stream.getvalue()


def _variables_in(module: str, used_names: set[str]) -> Iterator[tuple[str, object]]:
    """All but its own functions and classes. A class's variables go by names such as "Settings.scale"."""
    for name, value in sorted(getattr(sys.modules.get(module), "__dict__", {}).items()):
        if name not in used_names or name.startswith("__") or isinstance(value, types.ModuleType):
            continue
        if not callable(value) or (getattr(value, "__module__", None), getattr(value, "__name__", None)) != (
            module,
            name,
        ):
            yield name, value
        elif isinstance(value, type) and not issubclass(value, enum.Enum):
            for member, held in sorted(vars(value).items()):
                if member in used_names and not member.startswith("__") and not hasattr(type(held), "__get__"):
                    yield f"{name}.{member}", held


def _state_of_modules(imports: Imports) -> rebuild.State:
    """What a script may have changed since it imported them."""
    variables: dict[str, dict[str, object]] = {}
    while (waiting := sorted(imports.modules.keys() - variables.keys())) or imports.add_submodules():
        for module in waiting:
            variables[module] = {}
            for name, value in _variables_in(module, imports.used_names):
                # What cannot be pickled, such as an open library, is left to the import.
                with contextlib.suppress(InputError):
                    dump(value, imports, with_places=False)
                    variables[module][name] = value
    uses_torch = "torch" in sys.modules and any(each.startswith("torch==") for each in imports.packages())
    return rebuild.State(variables, rebuild.TorchSettings.current() if uses_torch else None)


def version_of(value: object) -> str:
    imports = Imports()
    hasher = hashlib.sha256(dump(value, imports, with_places=False))
    state = _state_of_modules(imports)
    modules = sorted((name, module.digest) for name, module in imports.modules.items())
    hasher.update(dump((modules, state), imports, with_places=False))
    return hasher.hexdigest()[:32]


def has_users_code(value: object) -> bool:
    imports = Imports()
    pickler = Pickler(io.BytesIO(), imports, with_places=False)
    pickler.dump(value)
    return pickler.has_code or bool(imports.modules)


@dataclasses.dataclass(frozen=True)
class Snapshot:
    data: bytes
    imports: Imports


def take_snapshot(objects: Mapping[str, object]) -> Snapshot:
    imports = Imports()
    imports.add("numpy")
    dump(objects, imports, with_places=False)
    return snapshot_of(dump((objects, _state_of_modules(imports)), imports, with_places=True), imports)


def snapshot_of(payload: bytes, imports: Imports) -> Snapshot:
    """`payload` is the pickle of the objects and the State."""
    data = zlib.compress(dump(dict(sorted(imports.modules.items())), imports, with_places=True) + payload, 1)
    if len(data) > _LARGEST_SNAPSHOT:
        raise InputError(
            f"the functions and the values that they use take {len(data) >> 20} MiB, and the limit is "
            f"{_LARGEST_SNAPSHOT >> 20}; make or load large arrays inside `inputs`"
        )
    return Snapshot(data, imports)
