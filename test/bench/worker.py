"""One contestant's process. It answers each line of JSON on standard input with another."""

import ctypes
import importlib
import itertools
import json
import math
import os
import signal
import sys
import time
from typing import Any

import numpy as np
from native import Route
from workloads import Row

PR_SET_PDEATHSIG = 1
BATCH_SECONDS = 1e-4  # shorter calls are timed together
TRIAL_SECONDS = 0.02
CORES = sorted(os.sched_getaffinity(0))


def fastest_call(route: Route, seconds: float) -> float:
    """The first call refills the caches and wakes the threads, so another always follows it."""
    start = time.perf_counter()
    best = route.seconds(1)
    repeats = math.ceil(BATCH_SECONDS / (time.perf_counter() - start))
    while True:
        best = min(best, route.seconds(repeats) / repeats)
        if time.perf_counter() > start + seconds:
            return best


def bind_threads(count: int) -> None:
    """As OMP_PROC_BIND does. Threads that resume together are otherwise often given one core."""
    if "OMP_PROC_BIND" not in os.environ:
        cores, helpers = CORES[:count], sorted(map(int, os.listdir("/proc/self/task")))
        helpers.remove(os.getpid())
        os.sched_setaffinity(0, cores[:1])
        for thread, core in zip(helpers, itertools.cycle(cores[1:])):
            os.sched_setaffinity(thread, [core])


class Worker:
    def __init__(self, module: str, variant: str, threads: int) -> None:
        self.module, self.variant, self.threads = importlib.import_module(module), variant, threads
        self.routes: list[Route] = []

    def build(self, name: str) -> None:
        for _ in self.module.routes(Row(name), self.variant, self.threads):
            pass

    def prepare(self, name: str, reference: str) -> dict[str, list[str]]:
        """Checks each route's result, and keeps those that are right and not far from the best."""
        row, trials, wrong = Row(name), [], []
        for route in self.module.routes(row, self.variant, self.threads):
            seconds = fastest_call(route, TRIAL_SECONDS)
            if route.result is None or row.accepts(route.result(), np.load(reference, "r")):
                trials.append((seconds, route))
            else:
                wrong.append(route.name)
        self.routes = [r for seconds, r in trials if seconds <= 1.5 * min(t for t, _ in trials)]
        if self.routes:
            bind_threads(self.threads)
        return {"routes": [route.name for route in self.routes], "wrong": wrong}

    def turn(self, route: int, seconds: float) -> float:
        return fastest_call(self.routes[route], seconds)

    def finish(self, route: int) -> dict[str, Any]:
        if "OMP_PROC_BIND" not in os.environ:
            os.sched_setaffinity(0, CORES)  # the next row's threads inherit this
        facts, self.routes = self.routes[route].facts(), []
        return facts


def main() -> None:
    # A stopped process would never notice that the benchmark has gone.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints is not an answer
    worker = Worker(sys.argv[1], sys.argv[2], int(sys.argv[3]))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(worker, method)(*arguments)), file=answers, flush=True)


if __name__ == "__main__":
    main()
