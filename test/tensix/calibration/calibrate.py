#!/usr/bin/env python3
"""Compares the cycle model with what the vendor measured on a Wormhole n150, at 1 GHz."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
DESCRIBE = HERE.parents[2] / "examples/tensix/metalium_matmul/describe.py"
TILE_BYTES = 2048
BANKS = 12

# The matmuls were timed on the host, which took this long to issue each, however small. Issuing
# overlaps the launch before, so the slower of the two sets the pace.
HOST_CYCLES = 49_000

FITTED_TOLERANCE = 0.12
PREDICTED_TOLERANCE = 0.25

# For each bank, a core that NoC 0 reaches from it by links that no other of these pairs needs.
BESIDE_BANKS = [
    (0, 7), (1, 0), (1, 4), (1, 5), (5, 0), (4, 0), (5, 1), (5, 7), (5, 6), (5, 2), (5, 4), (5, 5),
]  # fmt: skip
FORTY_EIGHT = [(x, y) for y in range(8) for x in range(8) if (x + y) % 4]  # scattered


@dataclass
class Stream:
    name: str
    measured: int  # GB/s
    cores: list[tuple[int, int]]
    noc: int
    writes: bool = False
    own_bank: bool = False


STREAMS = [
    Stream("one bank", 22, BESIDE_BANKS[:1], 0, own_bank=True),
    Stream("a reader beside each bank", 267, BESIDE_BANKS, 0, own_bank=True),
    Stream("48 cores read on NoC 0", 200, FORTY_EIGHT, 0),
    Stream("48 cores read on NoC 1", 78, FORTY_EIGHT, 1),
    Stream("48 cores write on NoC 1", 134, FORTY_EIGHT, 1, writes=True),
    Stream("48 cores write on NoC 0", 52, FORTY_EIGHT, 0, writes=True),
]

# Size, format, fidelity and TFLOPS.
FITTED_CUBES = [
    (1024, "bf16", "HiFi2", 30),
    (1024, "bfp8", "LoFi", 46),
    (1024, "bfp4", "LoFi", 42),
    (2048, "bf16", "HiFi2", 57),
    (2048, "bfp8", "LoFi", 109),
    (2048, "bfp4", "LoFi", 136),
]
PREDICTED_CUBES = [
    (4096, "bf16", "HiFi4", 51),
    (4096, "bf16", "HiFi2", 68),
    (4096, "bfp8", "HiFi2", 94),
    (4096, "bfp8", "LoFi", 146),
    (4096, "bfp4", "LoFi", 183),
]


def cycles_of(tlc: Path, program: Path) -> int:
    stats = program.with_name("stats.json")
    subprocess.run([tlc, "profile", program, "--stats", stats], check=True, capture_output=True)
    return int(json.loads(stats.read_text())["cycles"])


def stream_cycles(tlc: Path, program: Path, stream: Stream, pages: int) -> int:
    stride = BANKS if stream.own_bank else 1
    firsts = [i if stream.own_bank else i * pages for i in range(len(stream.cores))]
    defines = {"PAGES": pages, "STRIDE": stride, "WRITES": int(stream.writes)}
    defines["BATCH"] = 384 if stream.own_bank else 8
    kernel = {
        "kind": "reader",
        "file": "stream.cpp",
        "noc": stream.noc,
        "defines": {name: str(value) for name, value in defines.items()},
        "compile_args": [{"accessor": "data"}],
        "runtime_args": [{"address": "data"}, firsts],
    }
    shape = [32 * (firsts[-1] + pages * stride), 32]
    buffer = {"index": 0, "name": "pages", "format": "Float16_b", "pages": defines["BATCH"]}
    cores = [[x, y, x, y] for x, y in stream.cores]
    launch = {"name": "stream", "cores": cores, "buffers": [buffer], "kernels": [kernel]}
    described = {
        "version": 1,
        "entry": "stream",
        "chip": "wormhole",
        "metalium": "0.81",
        "parameters": [],
        "scratch": [{"name": "data", "shape": shape, "format": "Float16_b"}],
        "launches": [launch],
    }
    program.with_name("stream.cpp").write_text((HERE / "stream.cpp").read_text())
    program.write_text(json.dumps(described))
    return cycles_of(tlc, program)


def cube_rate(tlc: Path, program: Path, size: int, stored: str, fidelity: str) -> float:
    options = ["--format", stored, "--fidelity", fidelity, "-o", str(program)]
    subprocess.run([sys.executable, DESCRIBE, *[str(size)] * 3, *options], check=True)
    return 2 * size * size * size / max(cycles_of(tlc, program), HOST_CYCLES) / 1000


def rows(tlc: Path, program: Path, parts: list[str]) -> Iterator[tuple[str, int, float, float]]:
    """Each case's name, measured rate, estimated rate and tolerance."""
    if "dram" in parts:
        start = stream_cycles(tlc, program, STREAMS[0], 1)  # which a sustained rate leaves out
        for stream in STREAMS:
            pages = 768 if stream.own_bank else 192
            cycles = stream_cycles(tlc, program, stream, pages) - start
            rate = len(stream.cores) * pages * TILE_BYTES / cycles
            yield f"{stream.name}, GB/s", stream.measured, rate, FITTED_TOLERANCE
    for cubes, tolerance in (
        (FITTED_CUBES, FITTED_TOLERANCE),
        (PREDICTED_CUBES, PREDICTED_TOLERANCE),
    ):
        for size, stored, fidelity, measured in cubes:
            if str(size) in parts:
                rate = cube_rate(tlc, program, size, stored, fidelity)
                yield f"{size} cube, {stored} {fidelity}, TFLOPS", measured, rate, tolerance


def main() -> int:
    everything = ["dram", "1024", "2048", "4096"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tlc", type=Path, default=Path("build/tlc"))
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    options = parser.parse_args()
    print("| case | measured | model | error |\n| --- | --- | --- | --- |")
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program.json"
        for name, measured, rate, tolerance in rows(options.tlc, program, options.only):
            error = rate / measured - 1
            verdict = f", past {tolerance:.0%}" if abs(error) > tolerance else ""
            failed |= bool(verdict)
            print(f"| {name} | {measured} | {rate:.0f} | {error:+.0%}{verdict} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
