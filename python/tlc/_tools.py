"""The programs that do the work: tlc, and the C compiler that links what it writes."""

import functools
import os
import shlex
import subprocess
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from ._errors import CompileError, CompileWarning, Error

PACKAGE = Path(__file__).resolve().parent


@functools.cache
def prefix() -> Path:
    """A wheel holds its own. Otherwise this package is PREFIX/lib/python3/dist-packages/tlc."""
    for folder in PACKAGE / "prefix", *PACKAGE.parents[3:4]:
        if (folder / "bin/tlc").is_file():
            return folder
    raise CompileError(f"{PACKAGE}: error: this package has no bin/tlc; install it again")


def compiler() -> Path:
    return prefix() / "bin/tlc"


def c_compiler() -> list[str]:
    value = os.environ.get("CC", "").strip() or "cc"
    return [value] if os.path.isfile(value) else shlex.split(value)


def run(
    command: Sequence[str | Path], folder: Path, failure: type[Error] = CompileError
) -> subprocess.CompletedProcess[str]:
    try:
        outcome = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise CompileError(f"tlc: error: cannot run '{command[0]}': {error}") from None
    if outcome.returncode:
        ending = f"tlc: error: '{command[0]}' ended with status {outcome.returncode}"
        raise failure(outcome.stderr.rstrip() or ending)
    return outcome


def warn(messages: str) -> None:
    """Blames the first caller outside this package."""
    if not messages.strip():
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "tlc":
        frame, level = frame.f_back, level + 1
    warnings.warn(messages.rstrip(), CompileWarning, stacklevel=level)
