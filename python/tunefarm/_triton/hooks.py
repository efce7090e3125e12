"""Taking the place of Triton's autotuner in a running program."""

from __future__ import annotations

import os
import weakref
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._executor.errors import InputError
from .support import load_triton, say

if TYPE_CHECKING:
    from .capture import Capture
    from .kernel import Call, Kernel
    from .serve import Choice, Server

# A program whose shapes never repeat must not grow without end.
_MOST_REMEMBERED = 1 << 16


@dataclass(frozen=True)
class _Decision:
    choice: Choice
    captured_as: str | None


@dataclass
class _State:
    kernel: Kernel
    decisions: dict[Hashable, _Decision] = field(default_factory=dict)
    keys: set[Hashable] = field(default_factory=set)


class _StandIn:
    capture: Capture | None = None
    server: Server | None = None

    def __init__(self, triton: Any) -> None:
        self._triton = triton
        self._autotune = triton.runtime.Autotuner.run
        self.states: weakref.WeakKeyDictionary[Any, _State | None] = weakref.WeakKeyDictionary()
        triton.runtime.Autotuner.run = lambda autotuner, /, *args, **keywords: self._run(autotuner, args, keywords)
        if os.environ.get("TRITON_INTERPRET") == "1":
            _do_without_driver(triton.runtime.Autotuner)

    def _run(self, autotuner: Any, args: Sequence[object], keywords: dict[str, Any]) -> Any:
        state = self.states.get(autotuner) or self._meet(autotuner)
        if state is None or keywords.get("warmup"):
            return self._autotune(autotuner, *args, **keywords)
        arguments = dict(zip(autotuner.arg_names, args, strict=False), **keywords)
        arguments.pop("grid", None)
        device = None if state.kernel.is_interpreted else self._triton.runtime.driver.active.get_current_device()
        signature = (device, state.kernel.signature(arguments))
        decision = state.decisions.get(signature)
        if decision is None:
            return self._run_first(autotuner, state, signature, args, keywords)
        self._count(decision)
        return self._launch(autotuner, decision.choice.config, args, keywords, is_new_key=False)

    def _meet(self, autotuner: Any) -> _State | None:
        from .kernel import Kernel

        if autotuner not in self.states:
            self.states[autotuner] = None
            try:
                self.states[autotuner] = _State(Kernel(autotuner))
            except AttributeError as error:
                say(f"a kernel is left to Triton {self._triton.__version__}, whose autotuner is unknown here: {error}")
        return self.states[autotuner]

    def _run_first(
        self, autotuner: Any, state: _State, signature: Hashable, args: Sequence[object], keywords: dict[str, Any]
    ) -> Any:
        """Takes the first config that Triton can compile and load."""
        from .kernel import Call

        call = Call(state.kernel, autotuner, dict(zip(autotuner.arg_names, args, strict=False)), keywords)
        can_capture = self.capture is not None and self.capture.can_look_now()
        captured_as = self.capture.note(call) if self.capture and can_capture else None
        key = tuple(call.key.values())
        failure: Exception | None = None
        for choice in self._choices(call):
            try:
                result = self._launch(autotuner, choice.config, args, keywords, is_new_key=key not in state.keys)
            except self._triton.TritonError as error:
                failure = failure or error
                continue
            if len(state.decisions) >= _MOST_REMEMBERED:
                state.decisions.clear()
            decision = _Decision(choice, captured_as)
            if can_capture or self.capture is None:
                state.decisions[signature] = decision
            state.keys.add(key)
            self._count(decision)
            return result
        self._count(_Decision(choice, captured_as))
        assert failure is not None
        raise failure

    def _choices(self, call: Call) -> Iterator[Choice]:
        from .serve import Choice, Outcome

        outcome: Outcome | None = None
        if self.server:
            yield from self.server.choices(call)
            outcome = "missed" if len(call.listed) > 1 else None
        # The interpreter has no clock for Triton to tune by.
        if self.capture or call.kernel.is_interpreted:
            yield from (Choice(outcome, config) for config in call.listed)
        if not (self.capture or call.kernel.is_interpreted) or not call.listed:
            yield Choice(outcome, None)

    def _count(self, decision: _Decision) -> None:
        if self.capture and decision.captured_as:
            self.capture.count(decision.captured_as)
        if self.server and decision.choice.outcome:
            self.server.count(decision.choice.outcome)

    def _launch(
        self, autotuner: Any, config: Any, args: Sequence[object], keywords: Mapping[str, object], is_new_key: bool
    ) -> Any:
        if config is None:
            return self._autotune(autotuner, *args, **keywords)
        chosen = config.all_kwargs()
        # Triton resets once for each key, after it has tuned, and programs rely on that.
        resets = is_new_key and len(autotuner.configs) > 1
        if resets or config.pre_hook:
            everything = {**dict(zip(autotuner.arg_names, args, strict=False)), **keywords, **chosen}
            if resets:
                autotuner.pre_hook(everything, reset_only=True)
            if config.pre_hook:
                config.pre_hook(everything)
        autotuner.best_config = config
        return autotuner.fn.run(*args, **keywords, **chosen)


def _do_without_driver(autotuner: Any) -> None:
    """In Triton 3.3, making an autotuner asks the GPU's driver for a benchmarker, which the interpreter never needs."""
    make = autotuner.__init__

    def with_benchmarker(*args: object, do_bench: object = None, **keywords: object) -> None:
        make(*args, do_bench=do_bench or _no_benchmark, **keywords)

    autotuner.__init__ = with_benchmarker


def _no_benchmark(*_: object, **__: object) -> None:
    raise InputError("Triton's interpreter cannot time a kernel")


_stand_in: _StandIn | None = None


def install(capture: Capture | None = None, server: Server | None = None) -> None:
    """Raises InputError for a Triton that cannot be driven."""
    global _stand_in
    _stand_in = _stand_in or _StandIn(load_triton())
    _stand_in.capture = capture or _stand_in.capture
    _stand_in.server = server or _stand_in.server
    for state in filter(None, _stand_in.states.values()):
        state.decisions.clear()


def install_for_exec() -> None:
    run, db = os.environ.get("TUNEFARM_EXEC_RUN"), os.environ.get("TUNEFARM_EXEC_DB")
    if not run and not db:
        return
    try:
        load_triton()
        from .capture import Capture
        from .serve import Server
        from .tally import Tally

        server = Server(db, Tally(os.environ["TUNEFARM_EXEC_COUNTS"]).add) if db else None
        install(Capture(run) if run else None, server)
    except (InputError, ModuleNotFoundError) as error:
        say(f"{error}; the program runs with Triton's own autotuner")
