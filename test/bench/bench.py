#!/usr/bin/python3
"""Races tlc against its peers and against itself, and prints Markdown. See tlc-bench(7)."""

import argparse
import fnmatch
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import with_tlc
from language_model import fetch_model, race_models
from native import BUILD, CACHE, PEERS, PROBES, TLC
from race import PEER_MODULES, Contestant, Failure, processor, race, reference_file
from report import SECTIONS, Cells, Goal, Results, Section, comparison, table
from workloads import KINDS, ROWS, Row

VERSION = 1  # of the stored times and of --json
COMPILES = 3
MODEL_ROUNDS = 3  # each of those turns takes seconds


def parse_arguments() -> argparse.Namespace:
    kinds = ", ".join(f"{name}:{'x'.join(kind.sizes)}" for name, kind in KINDS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The kinds are {kinds}.")
    sections = [*SECTIONS, "compile", "llm"]

    def some_of(choices: list[str]) -> Any:
        def names(text: str) -> list[str]:
            chosen = choices if text == "all" else [] if text == "none" else text.split(",")
            if unknown := set(chosen) - set(choices):
                raise argparse.ArgumentTypeError(f"'{min(unknown)}' is not in {', '.join(choices)}")
            return chosen

        return names

    def positive(text: str) -> int:
        if int(text) < 1:
            raise ValueError
        return int(text)

    add, peers = parser.add_argument, list(PEER_MODULES)
    add("rows", nargs="*", help="KIND:SIZES[:TYPE], or the start of standard rows' names")
    add("-s", "--sections", type=some_of(sections), default="speed", help=", ".join(sections))
    add("-p", "--peers", type=some_of(peers), default="all", help=", ".join(peers))
    add("-q", "--quick", action="store_true", help="start no peer, and show their stored times")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)))
    add("--rounds", type=positive, default=9, help="the turns that each contestant takes")
    add("--source", type=Path, help="also race this spelling of the rows' kernel")
    add("--model", type=Path, help="a Llama folder for the section llm, in place of SmolLM2")
    add("--flags", default="", help="more options for tlc, as in --flags='--skip pack'")
    add("--build-only", action="store_true", help="fill the caches, and time nothing")
    add("--json", type=Path, help="write every measurement here")
    return parser.parse_args()


def choose_rows(patterns: list[str], standard: list[str]) -> list[str]:
    names = []
    for pattern in patterns or ["*"]:
        kind, _, sizes = pattern.partition(":")
        is_whole = kind in KINDS and sizes and sizes.count("x") >= len(KINDS[kind].sizes) - 1
        if is_whole and "*" not in pattern:
            names.append(pattern)
        elif matches := fnmatch.filter(standard, pattern + "*"):
            names += matches
        elif sizes and not fnmatch.filter(ROWS, pattern + "*"):
            Row(pattern)  # says what is wrong with it
    return list(dict.fromkeys(names))


def exchange_stored_times(results: Results, threads: int, recall: list[str]) -> None:
    """Stores the peers' times that were measured, and fills in those of the peers in `recall`."""
    path = CACHE / f"peers-on-{threads}-threads.json"
    store = json.loads(path.read_text()) if path.exists() else {"version": VERSION, "rows": {}}
    if store["version"] != VERSION:
        raise Failure(f"{path} has version {store['version']}, not {VERSION}")
    for row, figures in results.items():
        times = store["rows"].setdefault(row.name, {})
        times |= {peer: figures[peer]["seconds"] for peer in figures.keys() & PEER_MODULES}
        figures |= {p: {"seconds": times[p], "stored": True} for p in recall if p in times}
    if not recall:
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_text(json.dumps(store))
        partial.replace(path)


def run_races(plan: dict[Row, dict[str, None]], arguments: argparse.Namespace) -> Results:
    results = {}
    with ExitStack() as stack:
        contestants = {}
        for name in {name for names in plan.values() for name in names}:
            contestants[name] = Contestant(name, arguments.threads)
            stack.callback(contestants[name].close)
        for index, (row, names) in enumerate(plan.items(), 1):
            if sys.stderr.isatty():
                print(f"\033[K{index}/{len(plan)} {row.name}", end="\r", file=sys.stderr)
            if arguments.build_only:
                reference_file(row)
                for name in names:
                    contestants[name].ask("build", row.name)
            else:
                results[row] = race(row, [contestants[name] for name in names], arguments.rounds)
    if sys.stderr.isatty():
        print("\033[K", end="", file=sys.stderr)
    return results


def compile_milliseconds(row: Row, variant: str) -> float:
    times = []
    for _ in range(COMPILES):
        start = time.perf_counter()
        subprocess.run([*with_tlc.command(row, variant), "-o", BUILD / "bench/timed.o"], check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def time_compiler(names: list[str]) -> tuple[list[Cells], list[Goal]]:
    lines, kernels, blocks = [], dict[str, float](), dict[str, float]()
    for row in map(Row, names):
        fixed, runtime = compile_milliseconds(row, ""), compile_milliseconds(row, "runtime")
        lines.append({"row": row.name, "fixed sizes": f"{fixed:.0f}", "run-time": f"{runtime:.0f}"})
        (blocks if row.kind == "block" else kernels)[row.name] = max(fixed, runtime)
    return lines, [
        Goal("compiling a fused kernel, ms", kernels, 100, True),
        Goal("compiling the transformer block, ms", blocks, 1000, True),
    ]


def describe_machine(results: Results, threads: int) -> str:
    text = f"{processor('model name') or os.uname().machine}, {threads} threads."
    probed = {row: figures for row, figures in results.items() if "traffic" in figures}
    if peaks := [
        r.operations / f["arithmetic"]["seconds"] for r, f in probed.items() if r.operations
    ]:
        text += f" Peak: {statistics.median(peaks) / 1e9:.0f} GFLOP/s."
    if probed:
        size, row = max(((r.bytes_read + r.bytes_written, r) for r in probed), key=lambda x: x[0])
        rate = size / probed[row]["traffic"]["seconds"]
        text += f" Bandwidth over {size / 2**20:.3g} MiB: {rate / 1e9:.0f} GB/s."
    if "amx_tile" in processor("flags"):
        text += (
            " It has AMX, which oneDNN and PyTorch can use on 16-bit products, and tlc does not."
        )
    return text


def titled_table(title: str, lines: list[Cells]) -> str:
    used = {column for line in lines for column, cell in line.items() if cell}
    body = table([{column: x[column] for column in x if column in used} for x in lines])
    return f"\n\n{title}:\n\n{body}" if lines else ""


def benchmark(arguments: argparse.Namespace) -> None:
    os.environ["BENCH_FLAGS"] = arguments.flags
    sections: list[Section] = [SECTIONS[name] for name in arguments.sections if name in SECTIONS]
    if arguments.source:
        os.environ["BENCH_SOURCE"] = str(arguments.source)
        title = f"Time of {arguments.source}, over the formula's"
        sections.append(comparison(title, ROWS, 1.15, other="that spelling's time"))
    chosen = [choose_rows(arguments.rows, section.rows) for section in sections]
    compiled = choose_rows(arguments.rows, ROWS) if "compile" in arguments.sections else []
    rows = {name: Row(name) for names in (*chosen, compiled) for name in names}
    has_model = "llm" in arguments.sections and not arguments.rows and not arguments.quick
    if not rows and not has_model:
        raise ValueError(f"no row starts with {' or '.join(arguments.rows)}; see --help")
    plan: dict[Row, dict[str, None]] = {}
    for section, names in zip(sections, chosen, strict=True):
        peers = arguments.peers if section is SECTIONS["speed"] and not arguments.quick else []
        if peers and not (PEERS / "bin/python").exists():
            raise Failure(f"{PEERS} has no peers: run `make bench-tools`, or use --quick")
        for name in names:
            entrants = dict.fromkeys(["tlc", *section.contestants, *peers])
            plan.setdefault(rows[name], {}).update(entrants)
    results = run_races(plan, arguments)
    if arguments.build_only:
        return
    if results:
        exchange_stored_times(results, arguments.threads, arguments.peers * arguments.quick)
    machine, goals = describe_machine(results, arguments.threads), []
    report = machine + " The peers' times are from an earlier run." * arguments.quick
    for section, names in zip(sections, chosen, strict=True):
        part = {rows[name]: results[rows[name]] for name in names}
        lines = [{"row": row.name} | section.cells(row, part[row]) for row in part]
        report += titled_table(section.title, lines)
        goals += section.goals(part) if part else []
    compile_times, compile_goals = time_compiler(compiled)
    report += titled_table("Milliseconds to compile to an object, start-up included", compile_times)
    if has_model:
        model = arguments.model or fetch_model()
        rounds = min(arguments.rounds, MODEL_ROUNDS)
        title, lines, model_goals = race_models(model, arguments.threads, rounds)
        report += titled_table(title, lines)
        goals += model_goals
    goals = [goal for goal in goals + compile_goals if goal.values]
    report += titled_table("Goals", [goal.cells() for goal in goals])
    print(report)
    if arguments.json:
        record = {
            "version": VERSION,
            "machine": machine,
            "report": report,
            "rows": {row.name: figures for row, figures in results.items()},
            "goals": [vars(goal) | {"missed_on": goal.misses()} for goal in goals],
        }
        arguments.json.write_text(json.dumps(record, indent=1) + "\n")


def main() -> int:
    arguments = parse_arguments()
    try:
        if not (TLC.exists() and PROBES.exists()):
            raise Failure(f"{BUILD} lacks tlc or the probes: run `make bench-probes`")
        benchmark(arguments)
    except (Failure, ValueError, OSError, subprocess.CalledProcessError) as error:
        print(f"bench: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
