"""Contestants take turns. Each is a process that is stopped outside its turn, so that no thread
pool spins in another's time."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from native import CACHE, HERE, PEERS, cached
from workloads import Row

Figures = dict[str, dict[str, Any]]  # of one row, by contestant
TURN_SECONDS = 0.03

# The module and the variant of each contestant. A name that is not here is a variant of tlc.
PEER_MODULES = {
    "eager": ("with_torch", "eager"),
    "compile": ("with_torch", "compile"),
    "onednn": ("with_onednn", ""),
    "openblas": ("with_openblas", ""),
    "halide": ("with_halide", ""),
}
MODULES = PEER_MODULES | {
    "tlc": ("with_tlc", ""),
    "arithmetic": ("with_probes", "arithmetic"),
    "traffic": ("with_probes", "traffic"),
}


class Failure(Exception):
    """A wrong result, or a contestant that broke."""


def processor(field: str) -> str:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    return next((value.strip() for key, _, value in lines if key.strip() == field), "")


def openblas_core() -> dict[str, str]:
    """OpenBLAS falls back to SSE3 on a processor that is newer than itself."""
    flags = processor("flags").split()
    if "avx512vl" in flags:
        return {"OPENBLAS_CORETYPE": "SkylakeX"}
    if "avx2" in flags:
        return {"OPENBLAS_CORETYPE": "Zen" if "AMD" in processor("vendor_id") else "Haswell"}
    return {}


def environment(name: str, threads: int) -> dict[str, str]:
    settings = {
        "OPENBLAS_NUM_THREADS": str(threads if name == "openblas" else 1),
        "OMP_NUM_THREADS": str(threads),
        "HL_NUM_THREADS": str(threads),
    }
    if name in PEER_MODULES:
        # Freed memory stays mapped, in huge pages, so a new result costs no page faults.
        tunables = "mmap_max=0", f"trim_threshold={1 << 36}", "hugetlb=1"
        settings["GLIBC_TUNABLES"] = ":".join(f"glibc.malloc.{tunable}" for tunable in tunables)
    if name in ("eager", "compile", "onednn", "arithmetic", "traffic"):
        settings["OMP_PROC_BIND"] = "true"
    if name == "compile":
        # Without this library its test of the vector unit fails, and it writes scalar code.
        settings["LD_PRELOAD"] = " ".join(map(str, PEERS.glob("lib/libsleef.so")))
        settings["TORCHINDUCTOR_CACHE_DIR"] = str(CACHE / "inductor")
        settings["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    return os.environ | settings | openblas_core()


class Contestant:
    def __init__(self, name: str, threads: int) -> None:
        self.name = name
        python = PEERS / "bin/python" if name in PEER_MODULES else sys.executable
        module, variant = MODULES.get(name, ("with_tlc", name))
        self.process = subprocess.Popen(
            [python, HERE / "worker.py", module, variant, str(threads)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment(name, threads),
            text=True,
        )

    def ask(self, *request: object) -> Any:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        try:
            print(json.dumps(request), file=self.process.stdin, flush=True)
            answer = json.loads(self.process.stdout.readline())
        except (BrokenPipeError, json.JSONDecodeError):
            raise Failure(f"{self.name} ended with status {self.process.wait()}") from None
        self.process.send_signal(signal.SIGSTOP)
        # Every thread must run in order to stop, which would else fall in the next turn.
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        return answer

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def reference_file(row: Row) -> Path:
    key = (HERE / "workloads.py").read_bytes()
    return cached(
        CACHE / "references", f"{row.name}.npy", key, lambda p: np.save(p, row.reference())
    )


def race(row: Row, contestants: list[Contestant], rounds: int) -> Figures:
    """A contestant's time is the fastest call of its best route. Neighbours only ever slow one."""
    reference = str(reference_file(row))
    routes: dict[Contestant, list[str]] = {}
    for contestant in contestants:
        checked = contestant.ask("prepare", row.name, reference)
        if checked["wrong"] and contestant.name not in PEER_MODULES:
            raise Failure(f"{contestant.name} gives a wrong result for {row.name}")
        for route in checked["wrong"]:
            print(f"bench: {row.name}: {contestant.name} is wrong by {route}", file=sys.stderr)
        if checked["routes"]:
            routes[contestant] = checked["routes"]
    turns: dict[Contestant, list[list[float]]] = {c: [[] for _ in routes[c]] for c in routes}
    for _ in range(rounds):
        for contestant in routes:
            for index, times in enumerate(turns[contestant]):
                times.append(contestant.ask("turn", index, TURN_SECONDS))
    figures = {}
    for contestant, names in routes.items():
        seconds, best = min((min(t), i) for i, t in enumerate(turns[contestant]))
        timing = {"seconds": seconds, "turns": turns[contestant][best], "route": names[best]}
        figures[contestant.name] = timing | contestant.ask("finish", best)
    return figures
