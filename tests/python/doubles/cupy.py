"""A test double of CuPy. Its arrays are out of NumPy's reach, as a GPU's are, and its clock moves only by `elapse`."""

from types import SimpleNamespace

import numpy as np

int64 = np.int64
random = SimpleNamespace(seed=lambda seed: None)
_clock = [0.0]


def elapse(ms):
    _clock[0] += ms


class _Pointer:
    def __init__(self, memory, offset):
        self.memory, self.offset, self.ptr = memory, offset, memory.ctypes.data + offset

    def __add__(self, count):
        return _Pointer(self.memory, self.offset + count)

    def __sub__(self, count):
        return self + -count


class ndarray:
    def __init__(self, shape, dtype, memptr, strides=None):
        self._array = np.ndarray(shape, dtype, memptr.memory, memptr.offset, strides)
        self.data = memptr
        for name in ("shape", "ndim", "dtype", "strides", "itemsize"):
            setattr(self, name, getattr(self._array, name))

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __getitem__(self, key):
        part = self._array[key]
        return ndarray(part.shape, part.dtype, self.data + (part.ctypes.data - self.data.ptr), part.strides)

    def __setitem__(self, key, value):
        self._array[key] = value if isinstance(value, int) else value._array

    def fill(self, value):
        self[...] = value

    def get(self):
        return self._array.copy()


def asarray(array):
    return ndarray(array.shape, array.dtype, _Pointer(np.frombuffer(array.tobytes(), np.uint8).copy(), 0))


def empty(size, dtype):
    return asarray(np.empty(size, dtype))


def get_default_memory_pool():
    return SimpleNamespace(free_all_blocks=lambda: None)


def RawKernel(source, name):
    return lambda grid, block, arguments: elapse(1000)


class _Event:
    def record(self):
        self.at = _clock[0]


cuda = SimpleNamespace(
    Device=lambda: SimpleNamespace(attributes={"L2CacheSize": 1024}, synchronize=lambda: None),
    Event=_Event,
    get_elapsed_time=lambda start, stop: stop.at - start.at,
)
