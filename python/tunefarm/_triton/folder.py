"""The files of a capture. Reading them takes only the standard library.

tunefarm-capture            Marks the folder.
python                      The path of the program's interpreter.
runs/TIME/*                 For each `exec`, the tallies of its calls, by "KERNEL/CALL".
KERNEL/kernel.json          A KernelFile. KERNEL is a digest of the kernel's version and its configs, after its name.
KERNEL/kernel.snapshot      The kernel, with its helpers, heuristics and hooks.
KERNEL/CALL.zip             A sample: a CallFile, a snapshot of the arguments, and the contents of integer tensors.
"""

from __future__ import annotations

import dataclasses
import io
import json
import os
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from .._executor.errors import InputError
from .configs import Plain, Row

FORMAT = 1
# Of a sample in a solver's bundle. The farm keeps such files out of system DBs.
SAMPLE_SUFFIX = ".tunefarm-sample"
# A solver's description, by which a program finds its kernel's records.
DESCRIPTION = "Triton kernel {name}, version {version}, {space} configs"


@dataclass(frozen=True)
class KernelFile:
    name: str
    file: str
    qualified_name: str
    version: str
    text: str  # A digest of its files. With the same text, another version is a variant, and not an edit.
    parameters: list[str]
    packages: list[str]
    roots: list[str]
    format: int = FORMAT


@dataclass(frozen=True)
class Spread:
    """How a buffer's values are drawn, where its contents are not kept."""

    kind: Literal["constant", "normal", "uniform", "integers", "sorted", "distinct"]
    first: float  # The constant, the mean or the least value.
    second: float = 0  # The standard deviation or the greatest value.


@dataclass(frozen=True)
class Buffer:
    """The memory of one tensor, or of several that overlap."""

    name: str
    dtype: str
    elements: int
    is_written: bool
    spread: Spread


@dataclass(frozen=True)
class Grids:
    """The grid for each mix of values of the parameters that it was seen to read."""

    names: list[str]
    rows: list[tuple[list[Plain], list[int]]]


@dataclass(frozen=True)
class CallFile:
    fields: dict[str, str]
    arguments: list[str]
    buffers: list[Buffer]
    rounding: float
    listed: list[Row]
    wide_values: list[list[Plain]] | None  # By parameter. None if there would be too many mixes.
    wide_rows: list[Row] | None  # None if all mixes are allowed.
    grids: list[Grids]


@dataclass(frozen=True)
class Sample:
    call: CallFile
    snapshot: bytes
    contents: Mapping[str, bytes]  # By buffer.

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        members = {"call.json": to_json(self.call), "arguments.snapshot": self.snapshot}
        with zipfile.ZipFile(stream, "w") as archive:
            for name, data in (members | {f"{name}.bin": data for name, data in self.contents.items()}).items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
        return stream.getvalue()

    @staticmethod
    def read(file: Path) -> Sample:
        try:
            with zipfile.ZipFile(file) as archive:
                members = {name: archive.read(name) for name in archive.namelist()}
            found = json.loads(members.pop("call.json"))
            found["buffers"] = [Buffer(**each | {"spread": Spread(**each["spread"])}) for each in found["buffers"]]
            found["grids"] = [Grids(**each) for each in found["grids"]]
            for name in ("listed", "wide_rows"):
                found[name] = found[name] and list(map(tuple, found[name]))
            snapshot = members.pop("arguments.snapshot")
            return Sample(
                CallFile(**found), snapshot, {name.removesuffix(".bin"): each for name, each in members.items()}
            )
        except Exception as error:
            raise InputError(f"{file} is damaged ({error}); delete it, or capture again") from None


def read_kernel_file(file: Path) -> KernelFile:
    try:
        found = KernelFile(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{file} cannot be read ({error}); capture again") from None
    if found.format != FORMAT:
        raise InputError(f"{file} is from another version of tunefarm; capture again")
    return found


def to_json(value: Any) -> bytes:
    return json.dumps(
        value, default=lambda each: {f.name: getattr(each, f.name) for f in dataclasses.fields(each)}
    ).encode()


def write_whole(file: Path, data: bytes) -> None:
    """Other processes of the program may be writing the same file. Only its owner can read it."""
    descriptor, draft = tempfile.mkstemp(dir=file.parent, prefix=".")
    with open(descriptor, "wb") as stream:
        stream.write(data)
    os.replace(draft, file)
