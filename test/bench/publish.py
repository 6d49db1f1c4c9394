"""Draws the chart of a run, and can put the chart and the run's tables into the manual."""

import argparse
import json
import re
import shutil
import statistics
from pathlib import Path
from typing import Any

import matplotlib  # type: ignore[import-not-found]
from bench import VERSION
from matplotlib.figure import Figure  # type: ignore[import-not-found]
from report import speedups
from workloads import Row

PEERS = {
    "eager": ("PyTorch", "o", "#d55e00"),
    "compile": ("torch.compile", "s", "#e69f00"),
    "onednn": ("oneDNN", "D", "#0072b2"),
    "openblas": ("OpenBLAS", "^", "#009e73"),
    "halide": ("Halide", "v", "#cc79a7"),
}
TICKS = (0.5, 1, 2, 4, 8, 16)


def draw(record: dict[str, Any], path: Path) -> None:
    """A bar for each row reaches the best peer, and a mark shows every peer."""
    ratios = speedups({Row(name): figures for name, figures in record["rows"].items()})
    if not ratios:
        return
    figure = Figure(figsize=(8.5, 1.5 + 0.23 * len(ratios)), layout="constrained")
    plot, places = figure.subplots(), range(len(ratios))
    colours = ["#c5dcc5" if ratio >= 1 else "#eec4bd" for ratio in ratios.values()]
    plot.barh(places, [ratio - 1 for ratio in ratios.values()], left=1, color=colours)
    for peer, (label, marker, colour) in PEERS.items():
        marks = [
            (min(figures[peer]["seconds"] / figures["tlc"]["seconds"], TICKS[-1]), place)
            for place, figures in enumerate(record["rows"][name] for name in ratios)
            if peer in figures
        ]
        if marks:
            plot.scatter(
                *zip(*marks, strict=True), 20, colour, marker=marker, label=label, zorder=3
            )
    plot.axvline(1, color="black", linewidth=0.8)
    plot.set_xscale("log")
    plot.set_xlim(min(TICKS[0], *ratios.values()) * 0.93, TICKS[-1] * 1.07)
    plot.set_xticks(TICKS, [f"{tick:g}×" for tick in TICKS[:-1]] + [f"≥{TICKS[-1]}×"])
    plot.minorticks_off()
    plot.grid(axis="x", color="#e4e4e4")
    plot.set_axisbelow(True)
    plot.set_ylim(len(ratios) - 0.4, -0.6)
    plot.set_yticks(places, [name.replace(":", " ") for name in ratios])
    plot.secondary_yaxis("right").set_yticks(places, [f"{x:.2f}" for x in ratios.values()])
    plot.set_xlabel(record["machine"].replace(" It has", "\nIt has"))
    mean = statistics.geometric_mean(ratios.values())
    figure.suptitle(
        f"tlc's speed over each peer's. Over the best: {mean:.2f}×, as a geometric mean"
    )
    figure.legend(loc="outside lower center", ncols=len(PEERS), frameon=False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def replace_results(page: Path, tables: str) -> None:
    section = re.compile(r"(?<=^# RESULTS\n).*?(?=^# )", re.M | re.S)
    page.write_text(section.sub(lambda _: f"\n{tables}\n\n", page.read_text(), count=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what `bench.py --json` wrote")
    parser.add_argument("chart", type=Path, help="an .svg or .png to write")
    parser.add_argument("--manual", type=Path, help="the folder of tlc-bench.7.md")
    arguments = parser.parse_args()
    record = json.loads(arguments.results.read_text())
    if record["version"] != VERSION:
        parser.error(f"{arguments.results} has version {record['version']}, not {VERSION}")
    matplotlib.rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "tlc"})
    draw(record, arguments.chart)
    if arguments.manual:
        shutil.copy(arguments.chart, arguments.manual)
        replace_results(arguments.manual / "tlc-bench.7.md", record["report"])


if __name__ == "__main__":
    main()
