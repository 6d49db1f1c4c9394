"""The benchmark's sections: who races on which rows, and the tables and goals that follow."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from race import PEER_MODULES, Figures
from workloads import KERNELS, MEMORY_ROWS, ROWS, Row

Results = dict[Row, Figures]
Cells = dict[str, str]
MEMORY_KINDS = {Row(name).kind for name in MEMORY_ROWS}
LARGE_SECONDS = 1e-3  # on one thread
LARGE_MATMUL = 512  # along every axis


@dataclass
class Goal:
    """A bound on the worst of some rows' values."""

    text: str
    values: dict[str, float]
    bound: float
    at_most: bool = False

    def misses(self) -> list[str]:
        sign = 1 if self.at_most else -1
        return [name for name, value in self.values.items() if sign * value > sign * self.bound]

    def cells(self) -> Cells:
        worst = (max if self.at_most else min)(self.values, key=lambda name: self.values[name])
        missed, count = len(self.misses()), len(self.values)
        verdict = "missed" if count == 1 else f"missed on {missed} of {count}"
        return {
            "goal": self.text,
            "bound": f"{'at most' if self.at_most else 'at least'} {self.bound:g}",
            "worst": figure(self.values[worst]),
            "on": worst,
            "verdict": verdict if missed else "met",
        }


@dataclass
class Section:
    title: str
    rows: list[str]
    contestants: tuple[str, ...]  # besides tlc
    cells: Callable[[Row, Figures], Cells]
    goals: Callable[[Results], list[Goal]]


def figure(value: float) -> str:
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def table(lines: Sequence[Cells]) -> str:
    """Markdown, padded so that it also reads well in a terminal."""
    columns = list(dict.fromkeys(column for line in lines for column in line))
    grid = [columns, ["---"] * len(columns), *([x.get(c, "") for c in columns] for x in lines)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in grid)


def microseconds(figures: Figures, name: str) -> str:
    return figure(figures[name]["seconds"] * 1e6) if name in figures else ""


def slowdown(figures: Figures, name: str) -> float:
    """A contestant's time over tlc's."""
    return float(figures[name]["seconds"] / figures["tlc"]["seconds"])


def best_peer(figures: Figures) -> str | None:
    peers = figures.keys() & PEER_MODULES
    return min(peers, key=lambda peer: slowdown(figures, peer)) if peers else None


def speedups(results: Results) -> dict[str, float]:
    return {row.name: slowdown(f, peer) for row, f in results.items() if (peer := best_peer(f))}


def roofline(figures: Figures) -> tuple[float, str]:
    return max((slowdown(figures, name), name) for name in ("arithmetic", "traffic"))


def speed_cells(row: Row, figures: Figures) -> Cells:
    cells = {name: microseconds(figures, name) for name in ("tlc", *PEER_MODULES)}
    peer, (share, limit) = best_peer(figures), roofline(figures)
    cells["ratio"] = f"{slowdown(figures, peer):.2f}" if peer else ""
    work, unit = row.bytes_read + row.bytes_written, "GB/s"
    if limit == "arithmetic":
        work, unit = row.operations, "GFLOP/s"
    cells["rate"] = f"{work / figures['tlc']['seconds'] / 1e9:.0f} {unit}"
    return cells | {"roofline": f"{share:.0%}"}


def speed_goals(results: Results) -> list[Goal]:
    ratios = speedups(results)
    mean = {f"{len(ratios)} rows": statistics.geometric_mean(ratios.values())} if ratios else {}
    large, streaming = {}, {}
    for row, figures in results.items():
        is_matmul = row.kind.startswith(("linear", "matmul")) and row.dtype == "f32"
        if is_matmul and min(row.sizes.values()) >= LARGE_MATMUL:
            large[row.name] = slowdown(figures, "arithmetic")
        if row.kind in MEMORY_KINDS:
            streaming[row.name] = slowdown(figures, "traffic")
    return [
        Goal("speed over the best peer's", ratios, 0.95),
        Goal("its geometric mean", mean, 1.3),
        Goal("large f32 matmul, share of peak", large, 0.85),
        Goal("memory-bound, share of bandwidth", streaming, 0.9),
    ]


def each(results: Results, value: Callable[[Figures], float]) -> dict[str, float]:
    return {row.name: value(figures) for row, figures in results.items()}


def comparison(title: str, rows: Iterable[str], bound: float, **variants: str) -> Section:
    """A section in which other builds of a row must stay near tlc's usual one."""

    def cells(row: Row, figures: Figures) -> Cells:
        return {name: f"{slowdown(figures, name):.2f}" for name in variants}

    def goals(results: Results) -> list[Goal]:
        return [
            Goal(text, {row.name: slowdown(f, name) for row, f in results.items()}, bound, True)
            for name, text in variants.items()
        ]

    return Section(title, list(rows), tuple(variants), cells, goals)


def thread_cells(row: Row, figures: Figures) -> Cells:
    alone = figures["1-thread"]
    return {
        "1 thread, µs": microseconds(figures, "1-thread"),
        "gain": f"{slowdown(figures, '1-thread'):.2f}",
        "gain that the split allows on 64": f"{alone['gain_allowed_on_64']:.0f}",
        "same bits": "yes" if alone["repeatable"] else "NO",
    }


def thread_goals(results: Results) -> list[Goal]:
    large = {row: f for row, f in results.items() if f["1-thread"]["seconds"] >= LARGE_SECONDS}
    allowed = each(large, lambda f: f["1-thread"]["gain_allowed_on_64"])
    differing = sum(not figures["1-thread"]["repeatable"] for figures in results.values())
    return [
        Goal(
            "large rows, gain over one thread", each(large, lambda f: slowdown(f, "1-thread")), 1.8
        ),
        Goal("large rows, gain that the split allows on 64", allowed, 32),
        Goal("rows whose bits vary with the run or the threads", {"all": differing}, 0, True),
    ]


def tiny_cells(row: Row, figures: Figures) -> Cells:
    return {
        "fixed sizes, ns": f"{figures['tlc']['seconds'] * 1e9:.0f}",
        "run-time sizes, ns": f"{figures['runtime']['seconds'] * 1e9:.0f}",
        "threads started": str(sum(figures[n]["threads_started"] for n in ("tlc", "runtime"))),
    }


def tiny_goals(results: Results) -> list[Goal]:
    both = "tlc", "runtime"
    slowest = each(results, lambda f: max(f[name]["seconds"] for name in both) * 1e6)
    started = each(results, lambda f: sum(f[name]["threads_started"] for name in both))
    return [Goal("a tiny call, µs", slowest, 1, True), Goal("threads it starts", started, 0, True)]


def long_cells(row: Row, figures: Figures) -> Cells:
    return {
        "ms": figure(figures["tlc"]["seconds"] * 1e3),
        "GFLOP/s": f"{row.operations / figures['tlc']['seconds'] / 1e9:.0f}",
        "scratch, KiB": str(figures["tlc"]["scratch_bytes"] // 1024),
    }


def fusion_cells(row: Row, figures: Figures) -> Cells:
    return {
        "gain": f"{slowdown(figures, 'unfused'):.2f}",
        "scratch, KiB": str(figures["tlc"]["scratch_bytes"] // 1024),
        "without, KiB": str(figures["unfused"]["scratch_bytes"] // 1024),
    }


SECTIONS = {
    "speed": Section(
        "Microseconds for a call, and tlc's speed over the best peer's",
        ROWS,
        ("arithmetic", "traffic"),
        speed_cells,
        speed_goals,
    ),
    "sizes": comparison(
        "Time with sizes given at run time, over that with fixed sizes",
        ROWS,
        1.1,
        runtime="run-time sizes, time over fixed",
    ),
    "tiled": comparison(
        "Time of a hand-tiled program, over the formula's",
        (name for name in ROWS if (KERNELS / "tiled" / Row(name).source.name).exists()),
        1.15,
        tiled="hand-tiled, time over the formula's",
    ),
    "c": comparison(
        "Time of `-t c`, over that of `-t cpu`",
        ROWS,
        1.25,
        gcc="`-t c` under gcc, time over `cpu`",
        clang="`-t c` under clang, time over `cpu`",
    ),
    "threads": Section("All threads against one", ROWS, ("1-thread",), thread_cells, thread_goals),
    "tiny": Section(
        "A call on tiny tensors",
        ["elementwise:4x4", "linear:4x4x4", "softmax_rows:4x8", "layer_norm:2x16"],
        ("runtime",),
        tiny_cells,
        tiny_goals,
    ),
    "fusion": Section(
        "Formulas against themselves with `--skip group --skip stream`",
        """softmax_rows:4096x1024 layer_norm:4096x2048 mlp:8192x64x512 mlp:4096x256x1024
        attention:1x2048x64""".split(),
        ("unfused",),
        fusion_cells,
        lambda results: [],
    ),
    "long": Section(
        "Attention over long sequences",
        [f"{kind}:1x{s}x64" for s in (1024, 4096, 16384) for kind in ("attention", "causal")],
        (),
        long_cells,
        lambda results: [],
    ),
}
