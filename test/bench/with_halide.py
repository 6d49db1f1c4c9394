"""Halide, compiled ahead of time for the row's sizes under each of its two CPU autoschedulers."""

import ctypes
import math
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import halide as hl  # type: ignore[import-not-found]
from native import CACHE, Route, Timer, cached, word
from workloads import EPSILON, HEAD, Array, Row, aligned

AUTOSCHEDULERS = ("Adams2019", "Mullapudi2016")
TYPES = {"f32": (hl.Float(32), 2), "f16": (hl.Float(16), 2), "bf16": (hl.BFloat(16), 4)}
Span = ctypes.c_int32 * 4  # start, extent, stride and flags
ALIGNMENT = 64
# Adams2019 searches with a beam of 32. On these kinds that would take it minutes for each row.
NARROW_BEAMS = dict.fromkeys(["swiglu", "mlp", "attention", "causal", "convolution"], 4)
NARROW_BEAMS["block"] = 1


@dataclass
class Stage:
    """A Halide function with a shape, and with its axes in NumPy's order."""

    shape: tuple[int, ...]
    function: Any

    def __call__(self, *index: Any) -> Any:
        return hl.f32(self.function[index[::-1]])


def axes(shape: tuple[int, ...]) -> tuple[Any, ...]:
    return tuple(hl.Var(f"axis{axis}") for axis in range(len(shape)))


def stage(shape: tuple[int, ...], element: Callable[..., Any]) -> Stage:
    function, index = hl.Func(), axes(shape)
    function[index[::-1]] = element(*index)
    return Stage(shape, function)


def total(shape: tuple[int, ...], extents: list[int], term: Callable[..., Any]) -> Stage:
    """The term takes the result's indices, then those that are summed."""
    result, domain = stage(shape, lambda *index: hl.f32(0)), hl.RDom([(0, n) for n in extents])
    summed = [domain[axis] for axis in range(len(extents))]
    result.function[axes(shape)[::-1]] += term(*axes(shape), *summed)
    return result


def matmul(a: Stage, b: Stage) -> Stage:
    shape = *a.shape[:-1], b.shape[-1]
    return total(shape, [a.shape[-1]], lambda *i: a(*i[:-2], i[-1]) * b(*i[:-3], i[-1], i[-2]))


def transpose(x: Stage) -> Stage:
    return stage((*x.shape[:-2], x.shape[-1], x.shape[-2]), lambda *i: x(*i[:-2], i[-1], i[-2]))


def each(operation: Callable[..., Any], *operands: Stage) -> Stage:
    """Operands with fewer axes are broadcast."""
    return stage(
        operands[0].shape, lambda *i: operation(*(x(*i[-len(x.shape) :]) for x in operands))
    )


def silu(x: Any) -> Any:
    return x / (1 + hl.exp(-x))


def softmax(x: Stage, axis: int) -> Stage:
    def put(index: Any, along: Any) -> Any:
        return *index[:axis], along, *index[axis:]

    def drop(index: Any) -> Any:
        return index[:axis] + index[axis + 1 :]

    rest, along = drop(x.shape), hl.RDom([(0, x.shape[axis])])
    peak, index = stage(rest, lambda *i: hl.f32(-math.inf)), axes(rest)
    peak.function[index[::-1]] = hl.max(peak(*index), x(*put(index, along.x)))
    e = stage(x.shape, lambda *i: hl.exp(x(*i) - peak(*drop(i))))
    sums = total(rest, [x.shape[axis]], lambda *i: e(*put(i[:-1], i[-1])))
    scale = each(lambda s: 1 / s, sums)
    return stage(x.shape, lambda *i: e(*i) * scale(*drop(i)))


def rmsnorm(x: Stage, gain: Stage) -> Stage:
    squares = total(x.shape[:1], [x.shape[1]], lambda m, n: x(m, n) * x(m, n))
    scale = each(lambda s: 1 / hl.sqrt(s / x.shape[1] + hl.f32(EPSILON)), squares)
    return stage(x.shape, lambda m, n: x(m, n) * scale(m) * gain(n))


def layer_norm(x: Stage, gain: Stage, bias: Stage) -> Stage:
    sums = total(x.shape[:1], [x.shape[1]], x)
    return add(rmsnorm(stage(x.shape, lambda m, n: x(m, n) - sums(m) / x.shape[1]), gain), bias)


def add(a: Stage, b: Stage) -> Stage:
    return each(lambda x, y: x + y, a, b)


def swiglu(x: Stage, gate: Stage, up: Stage, down: Stage) -> Stage:
    return matmul(each(lambda g, u: silu(g) * u, matmul(x, gate), matmul(x, up)), down)


def mlp(x: Stage, up: Stage, bias_up: Stage, down: Stage, bias_down: Stage) -> Stage:
    hidden = add(matmul(x, up), bias_up)
    hidden = each(lambda h: h * (1 + hl.erf(h * hl.f32(math.sqrt(0.5)))) / 2, hidden)
    return add(matmul(hidden, down), bias_down)


def attention(q: Stage, k: Stage, v: Stage, causal: bool = False) -> Stage:
    scores = each(lambda s: s * hl.f32(1 / math.sqrt(q.shape[2])), matmul(q, transpose(k)))
    masked = stage(scores.shape, lambda h, t, s: hl.select(s <= t, scores(h, t, s), hl.f32(-1e4)))
    return matmul(softmax(masked if causal else scores, 2), v)


def convolution(image: Stage, weights: Stage) -> Stage:
    (batch, channels, height, width), filters = image.shape, weights.shape[0]
    padded = Stage(image.shape, hl.BoundaryConditions.constant_exterior(image.function, 0))
    return total(
        (batch, filters, height, width),
        [3, 3, channels],
        lambda b, f, y, x, s, r, c: weights(f, c, r, s) * padded(b, c, y + r - 1, x + s - 1),
    )


def block(x: Stage, *weights: Stage) -> Stage:
    def heads(y: Stage) -> Stage:
        return stage((y.shape[1] // HEAD, y.shape[0], HEAD), lambda h, s, d: y(s, h * HEAD + d))

    gain1, w_q, w_k, w_v, w_out, gain2, w_gate, w_up, w_down = weights
    a = rmsnorm(x, gain1)
    q, k, v = (heads(matmul(a, w)) for w in (w_q, w_k, w_v))
    mixed = attention(q, k, v, causal=True)
    y = add(x, matmul(stage(x.shape, lambda s, d: mixed(d // HEAD, s, d % HEAD)), w_out))
    return add(y, swiglu(rmsnorm(y, gain2), w_gate, w_up, w_down))


FORMULAS: dict[str, Callable[..., Stage]] = {
    "linear": lambda x, w, bias: each(lambda y, b: hl.max(y + b, 0), matmul(x, w), bias),
    "matmul": matmul,
    "matmul_tn": lambda a, b: matmul(transpose(a), b),
    "matmul_nt": lambda a, b: matmul(a, transpose(b)),
    "batched": matmul,
    "matvec": lambda a, x: total(a.shape[:1], [a.shape[1]], lambda m, k: a(m, k) * x(k)),
    "elementwise": partial(each, lambda a, b, c: silu(a * b + c) * a),
    "softmax_rows": lambda x: softmax(x, 1),
    "softmax_columns": lambda x: softmax(x, 0),
    "add_rmsnorm": lambda x, y, gain: rmsnorm(add(x, y), gain),
    "layer_norm": layer_norm,
    "transposed": transpose,
    "channels_last": lambda x: stage(
        (x.shape[0], *x.shape[2:], x.shape[1]), lambda b, h, w, c: x(b, c, h, w)
    ),
    "swiglu": swiglu,
    "mlp": mlp,
    "attention": attention,
    "causal": partial(attention, causal=True),
    "convolution": convolution,
    "block": block,
}


def fix_layout(buffer: Any, shape: tuple[int, ...]) -> None:
    buffer.set_host_alignment(ALIGNMENT)
    for axis, extent in enumerate(reversed(shape)):
        stride = math.prod(shape[len(shape) - axis :])
        buffer.dim(axis).set_bounds(0, extent).set_stride(stride).set_estimate(0, extent)


def link(library: Path, compile_to: Callable[[str], None]) -> None:
    code = library.with_suffix(".o")
    compile_to(str(code))
    subprocess.run(["cc", "-shared", code, "-o", library], check=True)
    code.unlink()


def build_runtime(library: Path) -> None:
    link(library, lambda code: hl.compile_standalone_runtime(code, hl.get_host_target()))


def build(row: Row, autoscheduler: str, threads: int, library: Path) -> None:
    """Leaves an empty file where the autoscheduler finds no valid schedule."""
    element, target = (
        TYPES[row.dtype][0],
        hl.get_host_target().with_feature(hl.TargetFeature.NoRuntime),
    )
    inputs = [Stage(x, hl.ImageParam(element, len(x), name)) for name, x in row.shapes.items()]
    formula = FORMULAS[row.kind](*inputs)
    result = stage(row.result_shape, lambda *index: hl.cast(element, formula(*index)))
    result.function.set_estimates([(0, extent) for extent in reversed(result.shape)])
    fix_layout(result.function.output_buffer(), result.shape)
    for x in inputs:
        fix_layout(x.function, x.shape)
    pipeline, arguments = hl.Pipeline(result.function), [x.function for x in inputs]
    settings = {"parallelism": str(threads)}
    if autoscheduler == "Adams2019" and row.kind in NARROW_BEAMS:
        settings["beam_size"] = str(NARROW_BEAMS[row.kind])
    plugin = f"lib*/libautoschedule_{autoscheduler.lower()}.so"
    hl.load_plugin(str(next(Path(hl.install_dir()).glob(plugin))))
    try:
        pipeline.apply_autoscheduler(target, hl.AutoschedulerParams(autoscheduler, settings))
        link(library, lambda code: pipeline.compile_to_object(code, arguments, "kernel", target))
    except hl.HalideError as error:
        print(f"bench: {row.name}: {autoscheduler} fails: {str(error).splitlines()[0]}")
        library.touch()


class Buffer(ctypes.Structure):
    """halide_buffer_t"""

    _fields_ = [
        ("device", ctypes.c_uint64 * 2),
        ("host", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("code_and_bits", ctypes.c_uint8 * 2),
        ("lanes", ctypes.c_uint16),
        ("dimensions", ctypes.c_int32),
        ("dim", ctypes.POINTER(Span)),
        ("padding", ctypes.c_void_p),
    ]

    def __init__(self, x: Array, dtype: str) -> None:
        spans = [(0, n, step // x.itemsize, 0) for n, step in zip(x.shape, x.strides, strict=True)]
        dim = (Span * x.ndim)(*(Span(*span) for span in reversed(spans)))
        super().__init__((0, 0), word(x), 0, (TYPES[dtype][1], 8 * x.itemsize), 1, x.ndim, dim)
        self.array = x


def routes(row: Row, variant: str, threads: int) -> Iterator[Route]:
    key = Path(__file__).read_bytes(), str(hl.get_host_target()), hl.install_dir()
    ctypes.CDLL(str(cached(CACHE / "halide", "runtime.so", key, build_runtime)), ctypes.RTLD_GLOBAL)
    result = aligned(row.result_shape, row.dtype)
    buffers = [Buffer(x, row.dtype) for x in (*row.inputs(), result)]
    for name in AUTOSCHEDULERS:
        make = partial(build, row, name, threads)
        library = cached(CACHE / "halide", f"{row.name}-{name}-{threads}.so", key, make)
        if library.stat().st_size:
            result[...] = 0
            yield Route(name, Timer([(ctypes.CDLL(str(library)).kernel, *buffers)]), lambda: result)
