#!/usr/bin/env python3
"""Prints the tables of tl-tensix(7): tlc's programs beside others, under one model of the chip."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

HERE = Path(__file__).resolve().parent
DESCRIBE = HERE.parents[2] / "examples/tensix/metalium_matmul/describe.py"
SIDES = ["1024", "2048", "4096"]

# The entry points of block.tl that a library would launch, in order.
ATTENTION = "norm project project project split split split flip score scale weigh mix join project"
OPERATIONS = f"{ATTENTION} add norm up activate down add".split()

Figures = Counter[str]


def figures_of(tlc: Path, folder: Path, *words: str | Path) -> Figures:
    stats = folder / "stats.json"
    subprocess.run([tlc, "profile", *words, "--stats", stats], check=True, capture_output=True)
    return Counter(json.loads(stats.read_text()))


def race_matmuls(tlc: Path, folder: Path, sides: list[str]) -> bool:
    """Gives whether tlc's is never the slower."""
    print("| side | fidelity | tlc | by hand |\n| --- | --- | --- | --- |")
    never_slower = True
    for side in sides:
        for fidelity in ("HiFi4", "HiFi2"):
            program = folder / "program.json"
            describe = [sys.executable, str(DESCRIBE), side, side, side, "--fidelity", fidelity]
            subprocess.run([*describe, "-o", program], check=True)
            by_hand = figures_of(tlc, folder, program)["cycles"]
            options = ("-t", "tensix", "-e", fidelity.lower(), f"-DSIDE={side}")
            own = figures_of(tlc, folder, HERE / "matmul.tl", *options)["cycles"]
            never_slower &= own <= by_hand
            print(f"| {side} | `{fidelity.lower()}` | {own:,} | {by_hand:,} |", flush=True)
    return never_slower


def print_row(name: str, figures: Figures) -> None:
    traffic = (figures["dram_read_bytes"] + figures["dram_write_bytes"]) / 2**20
    print(f"| {name} | {figures['launches']} | {traffic:.0f} | {figures['cycles']:,} |", flush=True)


def race_block(tlc: Path, folder: Path) -> None:
    def run(entry: str, *options: str) -> Figures:
        return figures_of(tlc, folder, HERE / "block.tl", "-t", "tensix", "-e", entry, *options)

    print("\n| program | launches | MiB of DRAM traffic | cycles |\n| --- | --- | --- | --- |")
    each = {operation: run(operation) for operation in set(OPERATIONS)}
    print_row("a launch for each operation", sum((each[name] for name in OPERATIONS), Figures()))
    print_row("the block, with `f32` between its products", run("block"))
    print_row("the block, with `bf16` between them", run("block", "-DStored=bf16"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tlc", type=Path, default=Path("build/tlc"))
    parser.add_argument("--only", nargs="+", choices=[*SIDES, "block"], default=[*SIDES, "block"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sides = [side for side in SIDES if side in options.only]
        never_slower = race_matmuls(options.tlc, Path(folder), sides)
        if "block" in options.only:
            race_block(options.tlc, Path(folder))
    return int(not never_slower)


if __name__ == "__main__":
    sys.exit(main())
