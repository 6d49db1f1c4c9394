"""Compiled libraries, kept under a digest of all that went into them.

An entry is one file, which appears whole by a rename, so processes need no lock. It ends with
its own digest, since loading a library that was cut short would end the process.
"""

import contextlib
import functools
import hashlib
import itertools
import os
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from . import _native, _tools

LAYOUT = "python-1"
MOST_BYTES = 1 << 30
ABANDONED_SECONDS = 3600
DIGEST_BYTES = hashlib.sha256().digest_size
CPU_FACTS = "vendor_id", "cpu family", "model", "flags", "Features", "CPU implementer", "CPU part"


def entry(key: str) -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get("TLC_CACHE_DIR") or Path(home, "tlc"))
    return folder.absolute() / LAYOUT / f"{key}.so"


@functools.cache
def this_cpu() -> str:
    """Machines of several kinds may share one home folder."""
    with open("/proc/cpuinfo", encoding="utf-8", errors="replace") as lines:
        first = itertools.takewhile(str.strip, lines)
        return "".join(line for line in first if line.partition(":")[0].strip() in CPU_FACTS)


def key(words: Iterable[str], files: Iterable[Path]) -> str:
    """The tools count by size and date, since reading them would outlast a compile."""
    tools = [os.stat(path) for path in (_tools.compiler(), _native.__file__)]
    contents = [hashlib.sha256(path.read_bytes()).digest() for path in files]
    facts = [(tool.st_size, tool.st_mtime_ns) for tool in tools], this_cpu(), [*words], contents
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:40]


def use(entry: Path) -> bool:
    """Whether the entry is whole."""
    data = entry.read_bytes()
    with contextlib.suppress(OSError):
        os.utime(entry)
    return hashlib.sha256(data[:-DIGEST_BYTES]).digest() == data[-DIGEST_BYTES:]


def publish(made: Path, entry: Path) -> None:
    """A cache that is full or cannot be written draws only a warning."""
    data, folder = made.read_bytes(), entry.parent
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, part = tempfile.mkstemp(".part", dir=folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(data + hashlib.sha256(data).digest())
            os.replace(part, entry)
        finally:
            drop(Path(part))
    except OSError as error:
        _tools.warn(f"{folder}: warning: cannot keep compiled kernels here: {error.strerror}")
    trim(folder)


def drop(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


def trim(folder: Path) -> None:
    """Drops what killed processes left, and the entries that were used longest ago.

    A process that has one loaded keeps it.
    """
    with contextlib.suppress(OSError):  # another process may be trimming too
        for part in folder.glob("*.part"):
            if part.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                drop(part)
        entries = [(path.stat(), path) for path in folder.glob("*.so")]
        total = 0
        for facts, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            total += facts.st_size
            if total > MOST_BYTES:
                drop(path)
