"""The `tunefarm` command."""

import os
import signal
import sys

from ._places import program


def main() -> None:
    # Workers then run functions with the packages of the environment that they were started from.
    os.environ.setdefault("TUNEFARM_PYTHON", sys.executable)
    # Python ignores these, and the program's children would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program("tunefarm"), ["tunefarm", *sys.argv[1:]])


if __name__ == "__main__":
    main()
