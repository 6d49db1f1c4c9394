"""What the contestants share: folders, cached files, and timing native calls from a loop in C."""

import ctypes
import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from workloads import Array

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("BUILD") or HERE.parents[1] / "build").resolve()
PEERS = Path(os.environ.get("PEERS") or BUILD / "bench/peers").resolve()
CACHE = Path(os.environ.get("BENCH_CACHE") or BUILD / "bench/cache").resolve()
PROBES = BUILD / "bench/probes.so"
TLC = BUILD / "bin/tlc"
WORDS = 14  # as in probes.c

Call = tuple[Any, ...]  # a C function, then its arguments: integers, arrays or ctypes objects


@dataclass
class Route:
    """One way in which a contestant can compute a row."""

    name: str
    seconds: Callable[[int], float]  # for so many calls
    result: Callable[[], Array] | None  # of the latest call; a probe has none
    facts: Callable[[], dict[str, Any]] = dict


def cached(folder: Path, name: str, key: object, make: Callable[[Path], object]) -> Path:
    """A file that `make` writes anew when the key changes, replacing its earlier version."""
    name = name.replace(":", "-")
    path = folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}-{name}"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        for stale in folder.glob(f"{'?' * 12}-{name}"):
            stale.unlink()
        partial = folder / f"partial-{name}"
        make(partial)
        partial.replace(path)
    return path


def word(argument: Any) -> int:
    if isinstance(argument, np.ndarray):
        return argument.ctypes.data
    return argument if isinstance(argument, int) else ctypes.addressof(argument)


class Timer:
    """Times a series of calls with no Python between them, and keeps their arguments alive."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self.calls = calls
        self.table = np.zeros((len(calls), 1 + WORDS), np.int64)
        for entry, (function, *arguments) in zip(self.table, calls, strict=True):
            entry[0] = ctypes.cast(function, ctypes.c_void_p).value
            entry[1 : 1 + len(arguments)] = [word(argument) for argument in arguments]
        self.time_calls = ctypes.CDLL(str(PROBES)).time_calls
        self.time_calls.restype = ctypes.c_double
        self.address = ctypes.c_void_p(word(self.table))

    def __call__(self, repeats: int) -> float:
        return float(self.time_calls(self.address, len(self.calls), repeats))
