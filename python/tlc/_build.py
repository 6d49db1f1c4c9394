"""From a source file to its interface, and to native code in this process."""

import contextlib
import ctypes
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _cache, _native, _tools
from ._errors import CompileError

NATIVE_TARGETS = "cpu", "c"
TARGETS = *NATIVE_TARGETS, "tensix", "ref"
INTERFACE_VERSION = 1
ATTEMPTS = 3


@dataclass(frozen=True)
class Request:
    file: str
    folder: Path  # in which tlc runs, so that diagnostics name the file as the caller did
    target: str
    source_options: tuple[str, ...]  # -D and -I
    options: tuple[str, ...]
    links: tuple[Path, ...]
    keeper: object = None  # whatever removes the folder once it is no longer needed

    def command(self, *words: str | Path) -> list[str | Path]:
        options = *self.source_options, *self.options
        return [_tools.compiler(), *words, self.file, "-t", self.target, *options]


@dataclass(frozen=True)
class Description:
    interface: dict[str, Any]
    messages: str
    key: str


def describe(request: Request) -> Description:
    """Imports are found anew each time, so that a file which now hides another is noticed."""
    command = request.command("--emit", "json")
    if request.target not in NATIVE_TARGETS:  # for tensix, tlc would keep one entry point
        command = [*command[:4], "-t", "ref", *request.source_options]
    outcome = _tools.run(command, request.folder)
    interface = json.loads(outcome.stdout)
    if interface["version"] != INTERFACE_VERSION:
        raise CompileError(f"{_tools.compiler()}: error: this tlc is of another release")
    named = [request.folder / word for word in request.options]
    files = [request.folder / name for name in interface["sources"]]
    files += [*request.links, *filter(os.path.isfile, named)]
    words = *map(str, command), *_tools.c_compiler(), outcome.stdout
    try:
        return Description(interface, outcome.stderr, _cache.key(words, files))
    except OSError as error:
        raise CompileError(f"{error.filename}: error: cannot read: {error.strerror}") from None


def make_library(request: Request, work: Path) -> tuple[Path, str]:
    """It takes libtl from the extension, so that all libraries share one pool of threads."""
    code = work / ("kernels.o" if request.target == "cpu" else "kernels.c")
    library = work / "kernels.so"
    messages = _tools.run(request.command("--packed", "-o", code), request.folder).stderr
    flags = "-O2", "-fPIC", "-shared", f"-I{_tools.prefix() / 'include'}"
    tuning = ["-march=native"] if request.target == "c" else []
    inputs = [code, *request.links, Path(_native.__file__)]
    command = [*_tools.c_compiler(), *flags, *tuning, "-o", str(library), *map(str, inputs), "-lm"]
    _tools.run(command, work)
    return library, messages


def open_library(request: Request, path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        cause = str(error).removeprefix(f"{path}: ")
        hint = "; give its code with link=" if "undefined symbol" in cause else ""
        raise CompileError(f"{request.file}: error: {cause}{hint}") from None


def open_entry(entry: Path) -> ctypes.CDLL | None:
    with contextlib.suppress(OSError):  # it is missing, or on a file system that runs nothing
        if _cache.use(entry):
            return ctypes.CDLL(str(entry))
    return None


def load_native(request: Request, described: Description) -> tuple[Description, ctypes.CDLL]:
    if library := open_entry(_cache.entry(described.key)):
        return described, library
    for _ in range(ATTEMPTS):
        with tempfile.TemporaryDirectory(prefix="tlc-") as work:
            made, messages = make_library(request, Path(work))
            earlier, described = described, describe(request)
            if described.key != earlier.key:
                continue
            _tools.warn(messages.removeprefix(described.messages))
            entry = _cache.entry(described.key)
            _cache.publish(made, entry)
            if library := open_entry(entry):
                return described, library
            _cache.drop(entry)
            return described, open_library(request, made)
    raise CompileError(f"{request.file}: error: it keeps changing while it is compiled")
