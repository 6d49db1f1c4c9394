"""The `tlc` command of a wheel. `--print-prefix` gives the installation that the wheel holds."""

import os
import signal
import sys

from . import _tools


def main() -> None:
    if sys.argv[1:] == ["--print-prefix"]:
        print(_tools.prefix())
        return
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(_tools.compiler(), ["tlc", *sys.argv[1:]])


if __name__ == "__main__":
    main()
