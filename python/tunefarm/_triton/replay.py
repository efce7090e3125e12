"""The functions of a captured kernel's solver, which run on a worker."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from .._executor import spelling
from .._executor.calls import bind, name_of
from .._executor.errors import InputError
from .._executor.problem import Annotated, Note
from .._executor.rebuild import load_snapshot
from . import buffers, configs, site
from .configs import Row
from .folder import SAMPLE_SUFFIX, Sample


class _Call:
    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._bound: tuple[list[int], dict[str, Any]] = ([], {})
        self._grids = [
            (each.names, {tuple(values): tuple(grid) for values, grid in each.rows}) for each in sample.call.grids
        ]

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """With the tensors as views of the buffers among `given`."""
        return load_snapshot(
            self.sample.snapshot, lambda place: buffers.view(buffers.Place(*place), given, site.device())
        )

    def arguments_for_launch(self, given: Mapping[str, Any]) -> dict[str, Any]:
        addresses = [given[each.name].data_ptr() for each in self.sample.call.buffers]
        if not self._bound[1] or self._bound[0] != addresses:
            self._bound = (addresses, self.arguments(given))
        return self._bound[1]

    def grid(self, config: Mapping[str, configs.Plain]) -> tuple[int, ...]:
        for names, grids in self._grids:
            if (values := tuple(config[name] for name in names)) in grids:
                return grids[values]
        raise InputError("the program's grid function or a heuristic raised for this config")


class Replay:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kernel = load_snapshot((folder / "kernel.snapshot").read_bytes())
        # The executor has read each word of a config as a value, or as a name where it stands for an object.
        self._words = {
            spelling.read(str(word), {}): word
            for word in (*self._kernel["objects"], configs.UNSET)
            if isinstance(spelling.read(str(word), {}), str)
        }

    def inputs(self, _rng: np.random.Generator, /, **fields: object) -> Annotated:
        file = self._folder / f"{fields['call']}{SAMPLE_SUFFIX}"
        if not file.exists():
            raise InputError("a system DB has none of a call's data; tune from the folder that it was captured into")
        sample = Sample.read(file)
        arguments: dict[str, object] = {"captured_call": _Call(sample)}
        notes = {}
        for each in sample.call.buffers:
            arguments[each.name], domain = buffers.fill(each, sample.contents.get(each.name), _rng, site.device())
            notes[each.name] = Note("inout" if each.is_written else "input", domain, sample.call.rounding)
        return Annotated(arguments, notes)

    def launch(self, captured_call: _Call, **given: Any) -> None:
        names = self._kernel["names"]
        row: Row = tuple(self._words.get(given[name]) or configs.plain(given[name]) for name in names)
        keywords = configs.keywords_of(row, names, self._kernel["objects"])
        grid = captured_call.grid(dict(zip(names, row, strict=True)))
        everything = captured_call.arguments_for_launch(given) | keywords
        if self._kernel["pre_hook"]:
            self._kernel["pre_hook"](dict(everything), reset_only=True)
        if hook := configs.hook_for(row, self._kernel["hooks"]):
            hook(dict(everything))
        self._kernel["inner"].run(**everything, grid=grid, warmup=False)

    @functools.cached_property
    def _users_reference(self) -> Any:
        return load_snapshot((self._folder / "reference.snapshot").read_bytes())["reference"]

    def reference(self, captured_call: _Call, **given: Any) -> dict[str, object]:
        """The user's reference takes the kernel's arguments, and gives the outputs by name or writes into them."""
        torch = import_module("torch")
        source = name_of(self._users_reference)
        arguments = captured_call.arguments(given)
        results = bind(self._users_reference, arguments, {})()
        if not isinstance(results, Mapping | None):
            raise InputError(f"{source} must return a dict of the outputs by name, not a {type(results).__name__}")
        for name, result in (results or {}).items():
            output: Any = arguments.get(name)
            if not torch.is_tensor(output):
                raise InputError(f"{source} gives '{name}', which is no tensor among {', '.join(arguments)}")
            result = torch.as_tensor(result)
            if result.shape != output.shape and (result.numel(), output.numel()) != (1, 1):
                raise InputError(f"{source} gives '{name}' the shape {tuple(result.shape)}, not {tuple(output.shape)}")
            output.copy_(result.clone().reshape(output.shape))
        return {each.name: given[each.name] for each in captured_call.sample.call.buffers if each.is_written}
