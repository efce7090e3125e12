"""The exceptions of the package."""


class Error(Exception):
    """Anything that went wrong in tunefarm."""

    __module__ = "tunefarm"


class InputError(Error, ValueError):
    """An argument, a file or one of the caller's functions is at fault."""

    __module__ = "tunefarm"
