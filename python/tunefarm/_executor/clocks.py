"""Timing one call, in milliseconds."""

import functools
import gc
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from importlib import import_module
from typing import Any

from .arrays import CUPY, Library

# The device waits this long before a timed call, so that Python has queued the call's launches when the time starts.
_HOLD_CYCLES = 2_000_000
_HOLD_KERNEL = """extern "C" __global__ void hold(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {}
}"""
# For a runtime that does not tell the size of the last cache: above that of today's GPUs.
_LARGEST_CACHE = 256 << 20


class Clock:
    """The monotonic clock, for arrays on the CPU."""

    def time(self, call: Callable[[], object], cold: bool) -> float:
        # A collection would be charged to whichever config was running.
        gc.disable()
        try:
            return self._time(call, cold)
        finally:
            gc.enable()

    def wait(self) -> None:
        """Until the device has done all that it was given. Raises if it is lost."""

    def _time(self, call: Callable[[], object], cold: bool) -> float:
        start = time.perf_counter_ns()
        call()
        return (time.perf_counter_ns() - start) / 1e6


class _EventClock(Clock, ABC):
    """Events on the library's current stream."""

    @abstractmethod
    def _event(self) -> Any: ...

    @abstractmethod
    def _prepare(self, cold: bool) -> None: ...

    @abstractmethod
    def _elapsed(self, start: Any, stop: Any) -> float: ...

    def _time(self, call: Callable[[], object], cold: bool) -> float:
        start, stop = self._event(), self._event()
        self._prepare(cold)
        start.record()
        call()
        stop.record()
        self.wait()
        return self._elapsed(start, stop)


class _TorchClock(_EventClock):
    def __init__(self) -> None:
        torch = import_module("torch")
        self._cuda = torch.cuda
        cache = getattr(torch.cuda.get_device_properties(0), "L2_cache_size", 0) or _LARGEST_CACHE
        self._flush = torch.empty(2 * cache, dtype=torch.uint8, device="cuda")

    def wait(self) -> None:
        self._cuda.synchronize()

    def _event(self) -> Any:
        return self._cuda.Event(enable_timing=True)

    def _prepare(self, cold: bool) -> None:
        self._cuda._sleep(_HOLD_CYCLES)
        if cold:
            self._flush.zero_()

    def _elapsed(self, start: Any, stop: Any) -> float:
        return float(start.elapsed_time(stop))


class _CuPyClock(_EventClock):
    def __init__(self) -> None:
        self._cupy = import_module("cupy")
        self._hold = self._cupy.RawKernel(_HOLD_KERNEL, "hold")
        cache = self._cupy.cuda.Device().attributes.get("L2CacheSize", 0) or _LARGEST_CACHE
        self._flush = self._cupy.empty(2 * cache, "uint8")

    def wait(self) -> None:
        self._cupy.cuda.Device().synchronize()

    def _event(self) -> Any:
        return self._cupy.cuda.Event()

    def _prepare(self, cold: bool) -> None:
        self._hold((1,), (1,), (self._cupy.int64(_HOLD_CYCLES),))
        if cold:
            self._flush.fill(0)

    def _elapsed(self, start: Any, stop: Any) -> float:
        return float(self._cupy.cuda.get_elapsed_time(start, stop))


@functools.cache
def _one(kind: type[Clock]) -> Clock:
    return kind()


def clock_for(libraries: Collection[Library]) -> Clock:
    on_gpu = [library for library in libraries if library.on_gpu]
    return _one(Clock if not on_gpu else _CuPyClock if on_gpu[0] is CUPY else _TorchClock)
