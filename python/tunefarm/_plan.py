"""Makes a campaign of an input that the program cannot read by itself. client/python_input.cpp runs this."""

from __future__ import annotations

import base64
import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _toml
from ._executor.errors import InputError

_MANIFEST = "solver.toml"


@dataclass
class Plan:
    name: str
    settings: dict[str, object] = field(default_factory=dict)  # Keys of the campaign.
    solvers: list[dict[str, object]] = field(default_factory=list)
    problems: dict[str, int] = field(default_factory=dict)  # The weight of each key.
    summary: str = ""
    warnings: list[str] = field(default_factory=list)
    roots: set[str] = field(default_factory=set)

    def add_solver(self, manifest: Mapping[str, object], files: Mapping[str, bytes], home: str) -> None:
        """`home` tells a new version of a solver from another project's solver of the same name."""
        everything = {_MANIFEST: _toml.document({"format": 1, "algorithm": "triton", **manifest}).encode(), **files}
        encoded = {name: base64.b64encode(data).decode() for name, data in everything.items()}
        self.solvers.append({"bundle": {"manifest_name": _MANIFEST, "files": encoded}, "home": home})

    def add_problem(self, primitive: str, fields: Mapping[str, object], weight: int = 1) -> None:
        self.problems[" ".join([primitive, *(f"{name}={value}" for name, value in fields.items())])] = weight


def _answer(request: Mapping[str, Any]) -> dict[str, object]:
    path = Path(request["path"])
    if "capture" in request:
        from ._triton.plan import plan_capture

        plan = plan_capture(path, **request["capture"])
    else:
        from ._llm.layers import Options
        from ._llm.plan import plan_server

        plan = plan_server(path, request["lines"], Options(**request["model"]))
    return {
        "solvers": plan.solvers,
        "campaign": _toml.document(
            {"name": plan.name.strip()[:200] or "triton", **plan.settings, "problems": list(plan.problems)}
        ),
        "weights": list(plan.problems.values()),
        "summary": plan.summary,
        "warnings": plan.warnings,
        "roots": sorted(plan.roots),
    }


def main() -> None:
    """The one argument is a file with the request, and the reply replaces that."""
    exchange = Path(sys.argv[1])
    try:
        reply = _answer(json.loads(exchange.read_bytes()))
    except (InputError, OSError) as error:
        reply = {"refusal": str(error)}
    except ModuleNotFoundError as error:
        reply = {"refusal": f"{sys.executable} has no {error.name}; name the right Python in TUNEFARM_PYTHON"}
    exchange.write_text(json.dumps(reply))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)
