"""Running `inputs` and the reference once for each problem, so that their faults are found before any tuning."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from ._executor.calls import Function, bind, name_of, takes
from ._executor.errors import InputError
from ._executor.problem import Functions, Problem, refuse_shared_outputs
from ._kernel import Signature, signature_of


@dataclasses.dataclass(frozen=True)
class Findings:
    on_gpu: bool = False
    signature: Signature | None = None  # For a kernel.


def rehearse(
    function: Function | None,
    functions: Functions,
    problems: Sequence[Mapping[str, object]],
    params: Sequence[str],
    outputs: Sequence[str],
) -> Findings:
    """`function` is None for a kernel."""
    findings = Findings()
    for fields in problems:
        problem = Problem(functions, fields)
        stage = "inputs"
        try:
            given = problem.generate(np.random.default_rng(0))
            problem.adopt(given)
            stage = "the reference"
            for name in {*outputs, *problem.expect(problem.contents)}:
                if name not in problem.tensors:
                    raise InputError(f"there is no array '{name}' to be an output")
                problem.tensors[name].role = "output"
            refuse_shared_outputs(given, problem)
            if clash := given.keys() & params:
                raise InputError(f"{min(clash)} is both an argument and a parameter; rename one")
            if functions.check:
                bind(functions.check, given, {**fields, "got": None, "expected": None})
            if function:
                _check_takes(function, given, params, fields)
        except InputError as error:
            raise InputError(f"for {dict(fields)}, {error}") from None
        except Exception as error:
            raise InputError(f"for {dict(fields)}, {stage} raised {type(error).__name__}: {error}") from error
        signature = None if function else signature_of(problem, list(given))
        if findings.signature not in (None, signature):
            raise InputError(
                f"for {dict(fields)}, inputs gives other names or scalar types than for the problems before"
            )
        on_gpu = {tensor.layout.library for tensor in problem.tensors.values() if tensor.layout.library.on_gpu}
        findings = Findings(findings.on_gpu or bool(on_gpu), signature)
        # The worker needs that memory.
        del given
        for library in on_gpu:
            library.release()
    return findings


def _check_takes(
    function: Function, given: Mapping[str, object], params: Sequence[str], fields: Mapping[str, object]
) -> None:
    bind(function, {**given, **dict.fromkeys(params)}, fields)
    for name in params:
        if not takes(function, name):
            raise InputError(f"{name_of(function)} does not take the parameter '{name}'")
