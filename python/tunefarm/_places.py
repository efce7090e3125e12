"""Where the package's own programs and library are."""

import os

_NATIVE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_native")
LIBRARY = os.path.join(_NATIVE, "lib", "libtunefarm.so.1")


def program(name: str) -> str:
    return os.path.join(_NATIVE, "bin", name)
