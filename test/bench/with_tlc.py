"""tlc's shared libraries, built in several ways and called through the C interface."""

import ctypes
import hashlib
import os
import shlex
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from native import BUILD, TLC, Route, Timer, cached, word
from workloads import KERNELS, Array, Row, aligned

TYPES = {"f32": (2, 32), "f16": (2, 16), "bf16": (4, 16)}
CALLED = ("last_error", "last_scratch_bytes", "set_threads", "set_thread_pool")
THREAD_COUNTS = (1, 2, 2, 3, 7, 64)
Work = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int)
Run = ctypes.CFUNCTYPE(None, ctypes.c_void_p, Work, ctypes.c_void_p, ctypes.c_int)


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code_and_bits", ctypes.c_uint8 * 2),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
    ]

    def __init__(self, array: Array, dtype: str) -> None:
        shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        super().__init__(word(array), (1, 0), array.ndim, TYPES[dtype], 1, shape)
        self.array = array


class ThreadPool(ctypes.Structure):
    _fields_ = [("run", Run), ("context", ctypes.c_void_p), ("threads", ctypes.c_int)]


def command(row: Row, variant: str) -> list[str]:
    """tlc's command line, but for the output."""
    source = KERNELS / "tiled" / row.source.name if variant == "tiled" else row.source
    if variant == "other":
        source = Path(os.environ["BENCH_SOURCE"])
    words = [str(TLC), str(source), "-e", row.kind, f"-DT={row.dtype}"]
    if variant != "runtime":
        words += [f"-D{name}={size}" for name, size in row.sizes.items()]
    if variant == "unfused":
        words += ["--skip", "group", "--skip", "stream"]
    return words + shlex.split(os.environ.get("BENCH_FLAGS", ""))


def build(row: Row, variant: str) -> Path:
    words, runtime = command(row, variant), BUILD / "lib/libtl.a"

    def make(library: Path) -> None:
        if variant not in ("gcc", "clang"):
            subprocess.run([*words, "-o", library], check=True)
            return
        source = library.with_suffix(".c")
        subprocess.run([*words, "-t", "c", "-o", source], check=True)
        options = ["-O2", "-march=native", "-shared", "-fPIC", f"-I{BUILD}/include"]
        libtl = [*(f"-Wl,-u,tl_{name}" for name in CALLED), str(runtime), "-lm", "-pthread"]
        subprocess.run([variant, *options, source, *libtl, "-o", library], check=True)

    key = words, Path(words[1]).read_bytes(), TLC.stat().st_mtime_ns, runtime.stat().st_mtime_ns
    return cached(BUILD / "bench/kernels", f"{row.name}-{variant or 'fixed'}.so", key, make)


def is_repeatable(library: ctypes.CDLL, timer: Timer, result: Array) -> bool:
    digests = set()
    for threads in THREAD_COUNTS:
        library.tl_set_threads(threads)
        result[...] = 0
        timer(1)
        digests.add(hashlib.sha1(result.data).digest())
    return len(digests) == 1


def gain_allowed(library: ctypes.CDLL, timer: Timer, threads: int) -> float:
    """Amdahl's bound. A pool that claims so many threads runs each job alone, and notes its time
    and how many threads it asked for."""
    saved = 0.0

    def run(context: int, work: Any, job: int, count: int) -> None:
        nonlocal saved
        start = time.perf_counter()
        for index in range(count):
            work(job, index)
        saved += (time.perf_counter() - start) * (1 - 1 / count)

    pool, gains = ThreadPool(Run(run), None, threads), []
    library.tl_set_threads(threads)
    library.tl_set_thread_pool(ctypes.byref(pool))
    for _ in range(3):
        saved = 0.0
        seconds = timer(1)
        gains.append(seconds / (seconds - saved))
    library.tl_set_thread_pool(None)
    return max(gains)


def routes(row: Row, variant: str, threads: int) -> Iterator[Route]:
    library = ctypes.CDLL(str(build(row, "" if variant == "1-thread" else variant)))
    library.tl_last_error.restype = ctypes.c_char_p
    library.tl_last_scratch_bytes.restype = ctypes.c_int64
    library.tl_set_threads(1 if variant == "1-thread" else threads)
    result = aligned(row.result_shape, row.dtype)
    tensors = [Tensor(array, row.dtype) for array in (*row.inputs(), result)]
    threads_before = len(os.listdir("/proc/self/task"))
    if library[row.kind](*map(ctypes.byref, tensors)) != 0:
        raise RuntimeError(library.tl_last_error().decode())
    timer = Timer([(library[row.kind], *tensors)])

    def facts() -> dict[str, Any]:
        found = {
            "scratch_bytes": library.tl_last_scratch_bytes(),
            "threads_started": len(os.listdir("/proc/self/task")) - threads_before,
        }
        if variant == "1-thread":
            found["gain_allowed_on_64"] = gain_allowed(library, timer, 64)
            found["repeatable"] = is_repeatable(library, timer, result)
        # This ends the library's threads, which every later turn would have to wake and stop.
        ctypes.CDLL(None).dlclose(ctypes.c_void_p(library._handle))
        return found

    yield Route("", timer, lambda: result, facts)
