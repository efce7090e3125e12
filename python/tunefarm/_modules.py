"""What a function imports: installed packages, which workers must have too, and the user's modules, which travel."""

from __future__ import annotations

import ast
import functools
import hashlib
import importlib.util
import os
import re
import site
import struct
import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path

from ._executor.errors import InputError
from ._executor.rebuild import UserModule, codes_in


def is_importable(name: str | None) -> bool:
    """A script or a notebook is not, nor a module that is calling `tune` as it is imported."""
    spec = getattr(sys.modules.get(name or ""), "__spec__", None)
    return spec is not None and name not in ("__main__", "__mp_main__") and not getattr(spec, "_initializing", False)


def is_installed(name: str) -> bool:
    top = name.partition(".")[0]
    root = (spec := _spec_of(top)) and _root_of(spec)
    return top == "tunefarm" or not root or _is_standard(top, root) or bool(_distributions_of(top, root))


class Imports:
    def __init__(self) -> None:
        self.modules: dict[str, UserModule] = {}
        self.used_names: set[str] = set()  # Every global and attribute that the user's code mentions.
        self.roots: set[str] = set()  # Folders with packages, which a new interpreter would not search.
        self._distributions: list[metadata.Distribution] = []
        self._seen: set[str] = set()

    def packages(self, with_requirements: bool = True) -> list[str]:
        """As "numpy==2.1.0", with Python itself."""
        versions = {"python": "{}.{}".format(*sys.version_info)}
        waiting = list(self._distributions)
        while waiting:
            fields = waiting.pop(0).metadata
            name = _canonical(fields["Name"])
            if name in versions:
                continue
            versions[name] = fields["Version"]
            for requirement in (with_requirements and fields.get_all("Requires-Dist")) or ():
                if not re.search(r";.*\bextra\b", requirement):
                    waiting += list(metadata.distributions(name=re.split(r"[^\w.-]", requirement)[0]))[:1]
        return sorted(f"{name}=={version}" for name, version in versions.items())

    def add(self, name: str) -> None:
        """With all that it imports. A name that is no module is passed over."""
        top = name.partition(".")[0]
        if name in self._seen or top in ("tunefarm", "__main__") or (spec := _spec_of(top)) is None:
            return
        self._seen.add(name)
        root = _root_of(spec)
        if root is None or _is_standard(top, root):
            return
        if distributions := _distributions_of(top, root):
            self._distributions += distributions
            if str(root) not in (*site.getsitepackages(), site.getusersitepackages()):
                self.roots.add(str(root))
        elif (spec := _spec_of(name)) is not None:
            self.add(name.rpartition(".")[0])
            self._add_module(name, spec)

    def _add_module(self, name: str, spec: ModuleSpec) -> None:
        is_package = spec.submodule_search_locations is not None
        path = spec.origin or "" if spec.has_location else ""
        try:
            content = Path(path).read_bytes() if path else b""
        except OSError as error:
            raise InputError(f"the module {name} cannot be sent to the workers: {error}") from None
        if name in sys.modules and _is_edited_since_import(spec):
            raise InputError(f"{path} has changed since it was imported; reload the module, or restart Python")
        is_source = not path or path.endswith(".py")
        digest = hashlib.sha256(content).hexdigest()
        self.modules[name] = UserModule(path, is_package, content if is_source else None, digest)
        if is_source:
            tree = ast.parse(content, path)
            self.used_names.update(*(each.co_names for each in codes_in(compile(tree, path, "exec"))))
            for imported in _imports_in(tree, name if is_package else name.rpartition(".")[0]):
                self.add(imported)

    def add_submodules(self) -> bool:
        """After `import mine.part`, a function holds only `mine`. Returns whether it found any."""
        wanted = [
            name
            for name in list(sys.modules)
            if name not in self._seen
            if (parts := name.rpartition("."))[0] in self.modules and parts[2] in self.used_names
        ]
        for name in wanted:
            self.add(name)
        return bool(wanted)


def _is_edited_since_import(spec: ModuleSpec) -> bool:
    """A worker would get its new code with its old variables. Each import notes the file's time in the bytecode."""
    if (
        type(spec.loader) is not SourceFileLoader
        or sys.dont_write_bytecode
        or not os.access(spec.cached or "", os.W_OK)
    ):
        return False
    _, flags, time = struct.unpack_from("<III", Path(str(spec.cached)).read_bytes())
    return bool(flags == 0 and time != int(os.stat(str(spec.origin)).st_mtime) & 0xFFFFFFFF)


def _imports_in(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _spec_of(name: str) -> ModuleSpec | None:
    try:
        return importlib.util.find_spec(name) if name else None
    except (ImportError, ValueError):
        return None


def _root_of(spec: ModuleSpec) -> Path | None:
    """The entry of the module search path that a top-level module is in. None for one that is built in."""
    places = list(spec.submodule_search_locations or ()) or ([str(spec.origin)] if spec.has_location else [])
    return Path(places[0]).parent if places else None


def _is_standard(top: str, root: Path) -> bool:
    return top in sys.stdlib_module_names and root.is_relative_to(sysconfig.get_path("stdlib"))


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _distributions_of(top: str, root: Path) -> list[metadata.Distribution]:
    # The egg-info beside a project's source says nothing of edits since.
    kinds = (".dist-info", ".egg-info") if root.name in ("site-packages", "dist-packages") else (".dist-info",)
    folders = [each for each in root.iterdir() if each.suffix in kinds] if root.is_dir() else []
    named = [each for each in folders if _canonical(each.stem.partition("-")[0]) == _canonical(top)]
    return [metadata.Distribution.at(each) for each in named or (each for each in folders if top in _tops_of(each))]


@functools.cache
def _tops_of(folder: Path) -> set[str]:
    distribution = metadata.Distribution.at(folder)
    lines = (distribution.read_text("top_level.txt") or distribution.read_text("RECORD") or "").splitlines()
    return {re.split(r"[/.,]", line, maxsplit=1)[0] for line in lines}
