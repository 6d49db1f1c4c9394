#!/usr/bin/env python3
"""Writes the program.json that launches the hand-written matmul at one size."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Core = tuple[int, int]

TILE = 32
GRID = 8
FORMATS = {"bf16": "Float16_b", "bfp8": "Bfp8_b", "bfp4": "Bfp4_b"}
SUBBLOCKS = [(4, 2), (2, 4), (8, 1), (1, 8), (3, 2), (2, 3), (2, 2), (4, 1), (1, 4), (2, 1), (1, 2)]


def largest_divisor(number: int, limit: int) -> int:
    return max(d for d in range(1, max(limit, 1) + 1) if number % d == 0)


def cut(options: argparse.Namespace) -> dict[str, int]:
    """The kernels' macros, in tiles. By default they are those of the vendor's benchmark."""
    m, k, n = (size // TILE for size in options.sizes)
    height, width = largest_divisor(m, options.grid), largest_divisor(n, options.grid)
    block_m = largest_divisor(m // height, options.block)
    block_n = largest_divisor(n // width, options.block)
    rows, columns = next(
        ((r, c) for r, c in SUBBLOCKS if block_m % r == 0 and block_n % c == 0), (1, 1)
    )
    return {
        "K_TILES": k,
        "N_TILES": n,
        "GRID_HEIGHT": height,
        "GRID_WIDTH": width,
        "CORE_M": m // height,
        "CORE_N": n // width,
        "BLOCK_M": block_m,
        "BLOCK_N": block_n,
        "BLOCK_K": largest_divisor(k, options.block_k or min(k // GRID, 16)),
        "SUBBLOCK_M": rows,
        "SUBBLOCK_N": columns,
    }


def sharing(cores: list[Core], senders: list[Core], first: list[Core], last: list[Core]) -> Any:
    """The runtime arguments of a SharedBlocks."""
    arguments: list[Any] = [
        [int(core == sender) for core, sender in zip(cores, senders, strict=True)]
    ]
    for places in (senders, first, last):
        arguments += [{"noc_x": [x for x, _ in places]}, {"noc_y": [y for _, y in places]}]
    return arguments


def movers(sizes: dict[str, int], cores: list[Core], reader_noc: int) -> list[Json]:
    right, bottom = sizes["GRID_WIDTH"] - 1, sizes["GRID_HEIGHT"] - 1
    tops = [y * sizes["CORE_M"] for _, y in cores]
    lefts = [x * sizes["CORE_N"] for x, _ in cores]
    rows = [[(x, y) for _, y in cores] for x in (0, min(1, right), right)]
    columns = [[(x, y) for x, _ in cores] for y in (0, min(1, bottom), bottom)]
    reader = {
        "kind": "reader",
        "noc": reader_noc,
        "compile_args": [{"accessor": "a"}],
        "runtime_args": [{"address": "a"}, tops, *sharing(cores, *rows)],
    }
    writer = {
        "kind": "writer",
        "noc": 1 - reader_noc,
        "compile_args": [{"accessor": "b"}, {"accessor": "c"}],
        "runtime_args": [{"address": "b"}, {"address": "c"}, tops, lefts]
        + sharing(cores, *columns),
    }
    return [{**mover, "cores": [[x, y, x, y] for x, y in cores]} for mover in (reader, writer)]


def kernels(sizes: dict[str, int], options: argparse.Namespace) -> list[Json]:
    """A NoC ends its routes along one axis, so readers in one column (A's) need NoC 1 if they are
    not to share links, and those in one row (B's) NoC 0. The right half of the receivers swap, so
    that C leaves on both."""
    width = sizes["GRID_WIDTH"]
    cores = [(x, y) for y in range(sizes["GRID_HEIGHT"]) for x in range(width)]
    swapped = [(x, y) for x, y in cores if x > width // 2 and y > 0]
    listed = movers(sizes, [core for core in cores if core not in swapped], 1)
    listed += movers(sizes, swapped, 0) if swapped else []
    listed.append({"kind": "compute", "config": {"fidelity": options.fidelity}})
    sources = os.path.relpath(Path(__file__).resolve().parent, options.output.resolve().parent)
    defines = {name: str(value) for name, value in sizes.items()}
    return [
        {**kernel, "file": f"{sources}/{kernel['kind']}.cpp", "defines": defines}
        for kernel in listed
    ]


def program(options: argparse.Namespace) -> Json:
    sizes = cut(options)
    m, k, n = options.sizes
    stored = FORMATS[options.format]
    block = sizes["BLOCK_M"] * sizes["BLOCK_N"]
    tensors = [("a", "input", [m, k]), ("b", "input", [k, n]), ("c", "result", [m, n])]
    buffers = [
        (0, "a_blocks", stored, 2 * sizes["BLOCK_M"] * sizes["BLOCK_K"]),
        (1, "b_blocks", stored, 2 * sizes["BLOCK_K"] * sizes["BLOCK_N"]),
        (16, "results", stored, min(block, 8 * sizes["SUBBLOCK_M"] * sizes["SUBBLOCK_N"])),
        (24, "partials", "Float16_b", block),
    ]
    launch = {
        "name": "matmul",
        "cores": [[0, 0, sizes["GRID_WIDTH"] - 1, sizes["GRID_HEIGHT"] - 1]],
        "buffers": [
            dict(zip(("index", "name", "format", "pages"), row, strict=True)) for row in buffers
        ],
        "semaphores": [{"name": name} for name in ("a_ready", "a_arrived", "b_ready", "b_arrived")],
        "kernels": kernels(sizes, options),
    }
    return {
        "version": 1,
        "entry": "matmul",
        "chip": options.chip,
        "metalium": "0.81",
        "parameters": [
            {"name": name, "role": role, "dtype": "bf16", "shape": shape, "format": stored}
            for name, role, shape in tensors
        ],
        "launches": [launch],
    }


def positive(text: str) -> int:
    if int(text) <= 0:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs=3, type=positive, metavar="SIZE", help="M, K and N")
    parser.add_argument("-o", dest="output", type=Path, required=True, metavar="FILE")
    parser.add_argument("--format", choices=FORMATS, default="bf16")
    parser.add_argument("--fidelity", choices=["LoFi", "HiFi2", "HiFi3", "HiFi4"], default="HiFi4")
    parser.add_argument("--chip", choices=["wormhole", "blackhole"], default="wormhole")
    parser.add_argument("--grid", type=positive, default=GRID, help="the most cores on a side")
    parser.add_argument(
        "--block", type=positive, default=8, help="the most tiles on a block's side"
    )
    parser.add_argument("--block-k", type=positive, help="the most tiles in a step of K")
    options = parser.parse_args()
    if any(size % TILE for size in options.sizes):
        parser.error(f"each size must be a multiple of {TILE}")
    text = json.dumps(program(options)) + "\n"
    try:
        options.output.parent.mkdir(parents=True, exist_ok=True)
        options.output.write_text(text)
    except OSError as error:
        sys.exit(f"{options.output}: error: {error.strerror}")


if __name__ == "__main__":
    main()
