#!/usr/bin/python3
"""Runs random programs after each pass and on each back end, and holds every result to its bound.

A program that fails is shrunk and saved. Given such files, this runs them again instead.
"""

import argparse
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import reach
from batch import Tools, run_batch
from builder import Draft, tight_elements
from case import Case
from generate import BATCH, STEPS, Recipe, generate
from judge import Fault
from kernel_steps import KERNELS
from seeded import catches_faulty_passes, catches_seeded_faults
from shrink import shrink
from tensix import LIMIT, run_on_tensix

PROGRESS_SECONDS = 15


@dataclass
class Tally:
    programs: int = 0
    refused: int = 0
    elements: int = 0
    tight: int = 0
    reached: set[str] = field(default_factory=set)
    failures: list[tuple[Draft, Fault]] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.programs += other.programs
        self.refused += other.refused
        self.elements += other.elements
        self.tight += other.tight
        self.reached |= other.reached
        self.failures += other.failures


def run_cases(tools: Tools, cases: list[Case]) -> list[tuple[Fault | None, set[str]]]:
    if cases[0].settings.tensix:
        return [(run_on_tensix(tools, case), set()) for case in cases]
    return run_batch(tools, cases)


def run_case(tools: Tools, case: Case) -> Fault | None:
    return run_cases(tools, [case])[0][0]


def run_seeds(tools: Tools, recipe: Recipe, seeds: range) -> Tally:
    np.seterr(all="ignore")
    drafts = [generate(seed, recipe) for seed in seeds]
    cases = [Case(draft.text()) for draft in drafts]
    tally = Tally(len(cases))
    for draft, case, (fault, reached) in zip(drafts, cases, run_cases(tools, cases), strict=True):
        if fault and fault.kind == LIMIT:
            tally.refused += 1
            continue
        if fault:
            tally.failures.append((draft, fault))
            continue
        values = [value for call in case.expected if not isinstance(call, str) for value in call]
        tally.elements += sum(value.low.size for value in values)
        tally.tight += sum(map(tight_elements, values))
        tally.reached |= reached | reach.functions_of(case)
    return tally


def save(tools: Tools, draft: Draft, fault: Fault, is_shrunk: bool) -> None:
    if draft.settings.ends_only:
        draft.settings = replace(draft.settings, ends_only="")
        fault = run_case(tools, Case(draft.text())) or fault
    if is_shrunk:
        draft, fault = shrink(draft, fault, partial(run_case, tools))
    path = tools.build / "fuzz" / f"seed_{draft.seed}.tl"
    command = f"{sys.argv[0]} --build {tools.build} {path}"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"# Fails at {fault.stage}. To see it: {command}\n{draft.text()}")
    print(f"FAIL {path} at {fault.stage}: {fault.detail}", flush=True)


def explore(tools: Tools, recipe: Recipe, options: argparse.Namespace) -> bool:
    size, end = 1 if options.tensix else BATCH, options.first + options.count
    starts = range(options.first // size * size, end, size)
    batches = [range(max(start, options.first), min(start + size, end)) for start in starts]
    total, started = Tally(), time.monotonic()
    reported = started
    with ProcessPoolExecutor(options.jobs) as pool:
        for tally in pool.map(partial(run_seeds, tools, recipe), batches):
            for count, failure in enumerate(tally.failures, len(total.failures)):
                save(tools, *failure, is_shrunk=count < options.shrink)
            total.add(tally)
            if time.monotonic() - reported > PROGRESS_SECONDS:
                reported = time.monotonic()
                progress = f"{total.programs} of {options.count} in {reported - started:.0f} s"
                print(f"{progress}, {len(total.failures)} failed", flush=True)
    native = [] if options.interpret_only else tools.listed("target")
    targets = "tensix" if options.tensix else ", ".join(["ref", *native])
    passed = total.programs - total.refused - len(total.failures)
    print(f"{passed} of {total.programs} random programs agree on {targets}")
    if options.tensix:
        print(f"{total.refused} were refused for a limit that tl-tensix(7) states")
        return not total.failures
    print(f"{total.tight} of their {total.elements} elements had a bound within 1%")
    is_complete = reach.report(tools, total.reached)
    return not total.failures and (is_complete or not options.reach_all)


def replay(tools: Tools, path: Path) -> bool:
    fault = run_case(tools, Case(path.read_text()))
    print(f"FAIL {path} at {fault.stage}: {fault.detail}" if fault else f"ok   {path}")
    return not fault


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="saved programs")
    parser.add_argument("--build", type=Path, default=Path("build"), help="where tlc was built")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--shrink", type=int, default=5, metavar="N", help="the first N failures")
    parser.add_argument("--steps", type=int, default=0, help="in each program; by default 1 to 3")
    steps = [step.__name__ for step in (*STEPS, *KERNELS)]
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        choices=steps,
        metavar="STEP",
        help="take this kind of step alone; may be repeated",
    )
    parser.add_argument("--interpret-only", action="store_true", help="the passes alone: quicker")
    parser.add_argument("--large", action="store_true", help="tensors of many blocks: slower")
    parser.add_argument("--cc", default="", help="one C compiler for all, such as gcc,-O3")
    parser.add_argument("--reach-all", action="store_true", help="fail if anything is not reached")
    parser.add_argument("--tensix", action="store_true", help="run on the Tensix simulator")
    parser.add_argument("--show", action="store_true", help="print the programs, and run none")
    parser.add_argument("--self-test", action="store_true", help="check that faults are caught")
    options = parser.parse_args()
    np.seterr(all="ignore")
    tools = Tools(options.build)
    recipe = Recipe(
        tools.listed("tensix-optional" if options.tensix else "optional"),
        tools.listed("cpu"),
        options.only,
        options.steps,
        options.tensix,
        options.interpret_only,
        options.large,
        options.cc,
    )
    if options.show:
        for seed in range(options.first, options.first + options.count):
            print(generate(seed, recipe).text())
    elif options.self_test:
        sys.exit(not (catches_seeded_faults(tools) and catches_faulty_passes(tools)))
    elif options.files:
        sys.exit(sum(not replay(tools, path) for path in options.files) > 0)
    else:
        sys.exit(not explore(tools, recipe, options))


if __name__ == "__main__":
    main()
