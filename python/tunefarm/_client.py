"""Talking to python/native/main.cpp, which runs a campaign."""

import base64
import json
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ._executor.errors import Error, InputError
from ._places import program
from ._progress import Progress

MANIFEST = "tune"
# For workers to deliver what they have measured, and for the store to stop.
_STOPPING_SECONDS = 15


@dataclass(frozen=True)
class Options:
    db: str | None
    state: str | None
    out: str | None
    backend: str | None
    workers: int | None
    verbose: bool
    allow_unverified: bool


def run_campaign(
    files: Mapping[str, bytes], home: Path, campaign: str, options: Options, roots: Sequence[str], progress: Progress
) -> dict[str, Any]:
    """`files` has the manifest. Workers on this machine find packages in `roots` too."""
    encoded = {name: base64.b64encode(content).decode() for name, content in files.items()}
    request = {"solver": {"manifest_name": MANIFEST, "files": encoded}, "home": str(home), "campaign": campaign}
    # In a session of its own, so that Ctrl-C reaches it only through the end of its input.
    with subprocess.Popen(
        [program("tunefarm-python")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=_environment(roots),
        start_new_session=True,
    ) as process:
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            process.stdin.write(json.dumps(request | asdict(options)).encode() + b"\n")
            process.stdin.flush()
            for line in process.stdout:
                if result := _handle(json.loads(line), options.verbose, progress):
                    return result
        finally:
            progress.clear()
            _stop(process)
    raise Error(f"tunefarm-python ended with status {process.returncode}, and no result")


def _handle(event: dict[str, Any], verbose: bool, progress: Progress) -> dict[str, Any] | None:
    match event.pop("event"):
        case "result":
            return event
        case "progress":
            progress.show(**event)
        case "note" if verbose:
            progress.say(event["text"])
        case "warning":
            progress.say(event["text"])
        case "bad_input":
            # The user never sees the manifest or the campaign, so their lines would mean nothing.
            raise InputError(re.sub(rf"\b{MANIFEST}(:\d+)?: ", "", event["text"]))
        case "error":
            raise Error(event["text"])
    return None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    try:
        process.communicate(timeout=_STOPPING_SECONDS)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()


def _environment(roots: Sequence[str]) -> dict[str, str]:
    environment = {**os.environ, "TUNEFARM_PYTHON": sys.executable}
    for variable, more in (("PYTHONPATH", roots), ("LD_LIBRARY_PATH", _nvrtc_folders())):
        if more:
            environment[variable] = os.pathsep.join(filter(None, [environment.get(variable), *more]))
    return environment


def _nvrtc_folders() -> list[str]:
    """PyTorch and CuPy bring NVRTC as a package, so their users may have no CUDA toolkit."""
    spec = find_spec("nvidia")
    roots = [Path(each) for each in (spec and spec.submodule_search_locations) or ()]
    return sorted({str(file.parent) for root in roots for file in root.glob("*/lib/libnvrtc.so.*")})[-1:]
