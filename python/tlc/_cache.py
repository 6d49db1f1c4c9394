"""Compiled libraries, kept under a digest of all that went into them.

An entry is one file, which appears whole by a rename, so processes need no lock.
"""

import contextlib
import functools
import hashlib
import itertools
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from . import _native, _tools

LAYOUT = "python-1"
MOST_BYTES = 1 << 30
CPU_FACTS = "vendor_id", "cpu family", "model", "flags", "Features", "CPU implementer", "CPU part"


def folder() -> Path | None:
    """None if there is nowhere to keep entries."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    path = Path(os.environ.get("TLC_CACHE_DIR") or Path(home, "tlc")).absolute() / LAYOUT
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        _tools.warn(f"{path}: warning: cannot keep compiled kernels here: {error.strerror}")
        return None
    return path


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


def publish(made: Path, entry: Path) -> None:
    with made.open("rb") as file:
        os.fsync(file.fileno())
    made.replace(entry)
    trim(entry.parent)


def note_use(entry: Path) -> None:
    with contextlib.suppress(OSError):
        os.utime(entry)


def trim(cache: Path) -> None:
    """Drops the entries that were used longest ago. A process that has one loaded keeps it."""
    with contextlib.suppress(FileNotFoundError):  # another process is trimming too
        entries = [(path.stat(), path) for path in cache.glob("*.so")]
        total = 0
        for facts, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            total += facts.st_size
            if total > MOST_BYTES:
                path.unlink()
