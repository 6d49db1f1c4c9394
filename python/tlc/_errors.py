"""What goes wrong. Each message is the compiler's or the runtime's own diagnostic."""

import re

PLACE = re.compile(r"^(.+?):(\d+):(\d+): error: ", re.M)


class Error(Exception):
    """`file`, `line` and `column` are the place of the first error, or None if it has none."""

    __module__ = "tlc"

    def __init__(self, message: str) -> None:
        super().__init__(message)
        place = PLACE.search(message)
        self.file = place[1] if place else None
        self.line = int(place[2]) if place else None
        self.column = int(place[3]) if place else None


class CompileError(Error):
    """The source or the options are wrong, or a tool is missing."""

    __module__ = "tlc"


class ArgumentError(Error, TypeError, ValueError):
    """A call's arguments do not suit the function."""

    __module__ = "tlc"


class KernelError(Error, RuntimeError):
    """A call failed on its way, as when a subscript is out of range."""

    __module__ = "tlc"


class CompileWarning(UserWarning):
    """What the compiler said about a program that it accepted."""

    __module__ = "tlc"
