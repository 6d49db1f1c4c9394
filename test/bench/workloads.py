"""What is timed: the kinds of kernel, their formulas in NumPy, and the standard rows."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
KERNELS = Path(__file__).resolve().parent / "kernels"
STORAGE = {"f32": "float32", "f16": "float16", "bf16": "uint16"}
TOLERANCE = {"f32": 1e-4, "f16": 2e-3, "bf16": 1.6e-2}
HEAD = 64
EPSILON = 1e-5

MATMUL_ROWS = """linear:1024x1024x1024 matmul:128x128x128 matmul:512x512x512:bf16
    matmul:1001x767x1279 matmul_tn:1024x1024x1024 matmul_nt:1024x1024x1024 matmul:1x4096x4096
    matmul_nt:1x4096x4096 matmul:4x2048x2048 matmul_nt:4x2048x2048 matmul:16x2048x2048
    matmul_nt:16x2048x2048 batched:64x64x64x64 batched:1024x16x16x16 matvec:4096x4096:f16""".split()
MEMORY_ROWS = """elementwise:2048x2048 softmax_rows:4096x1024 softmax_columns:4096x1024
    add_rmsnorm:2048x2048 layer_norm:4096x2048:bf16 transposed:2048x2048 transposed:3001x1777
    channels_last:16x64x56x56""".split()
CHAIN_ROWS = """swiglu:256x576x1536 mlp:512x512x2048 attention:8x1024x64 causal:8x1024x64
    convolution:4x64x56x56x64 block:256x576x1536""".split()
ROWS = MATMUL_ROWS + MEMORY_ROWS + CHAIN_ROWS


def silu(x: Array) -> Any:
    return x / (1 + np.exp(-x))


def gelu(x: Array) -> Any:
    return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


def softmax(x: Array, axis: int = -1) -> Any:
    e = np.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


def rmsnorm(x: Array, gain: Array) -> Any:
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + EPSILON) * gain


def swiglu(x: Array, gate: Array, up: Array, down: Array) -> Any:
    return (silu(x @ gate) * (x @ up)) @ down


def attention(q: Array, k: Array, v: Array, causal: bool = False) -> Array:
    """A few queries at a time, so that long sequences fit in memory."""
    result, positions = np.empty_like(q), np.arange(q.shape[1])
    for rows in np.array_split(positions, -(-len(positions) // 256)):
        score = q[:, rows] @ k.swapaxes(1, 2) / math.sqrt(q.shape[2])
        if causal:
            score = np.where(positions <= rows[:, None], score, -np.inf)
        result[:, rows] = softmax(score) @ v
    return result


def convolution(image: Array, weights: Array) -> Any:
    padded = np.pad(image, [(0, 0), (0, 0), (1, 1), (1, 1)])
    axes: Any = 2, 3
    windows = np.lib.stride_tricks.sliding_window_view(padded, image.shape[2:], axes)
    return np.einsum("fcrs,bcrsyx->bfyx", weights, windows, optimize=True)


def block(x: Array, *weights: Array) -> Any:
    gain1, w_q, w_k, w_v, w_out, gain2, w_gate, w_up, w_down = weights
    a = rmsnorm(x, gain1)
    q, k, v = ((a @ w).reshape(len(x), -1, HEAD).swapaxes(0, 1) for w in (w_q, w_k, w_v))
    y = x + attention(q, k, v, True).swapaxes(0, 1).reshape(x.shape) @ w_out
    return y + swiglu(rmsnorm(y, gain2), w_gate, w_up, w_down)


@dataclass(frozen=True)
class Kind:
    """A kernel in kernels/NAME.tl. Only the operations of its products count."""

    sizes: str  # in the order in which a row's name gives them
    formula: Callable[..., Any]
    operations: Callable[..., int] = lambda *sizes: 0


def product(*sizes: int) -> int:
    return 2 * math.prod(sizes)


KINDS = {
    "linear": Kind("MKN", lambda x, w, bias: np.maximum(x @ w + bias, 0), product),
    "matmul": Kind("MKN", lambda a, b: a @ b, product),
    "matmul_tn": Kind("MKN", lambda a, b: a.T @ b, product),
    "matmul_nt": Kind("MKN", lambda a, b: a @ b.T, product),
    "batched": Kind("BMKN", lambda a, b: a @ b, product),
    "matvec": Kind("MK", lambda a, x: a @ x, product),
    "elementwise": Kind("MN", lambda a, b, c: silu(a * b + c) * a),
    "softmax_rows": Kind("MN", softmax),
    "softmax_columns": Kind("MN", lambda x: softmax(x, 0)),
    "add_rmsnorm": Kind("MN", lambda x, y, gain: rmsnorm(x + y, gain)),
    "layer_norm": Kind("MN", lambda x, gain, bias: rmsnorm(x - x.mean(1)[:, None], gain) + bias),
    "transposed": Kind("MN", lambda x: x.T),
    "channels_last": Kind("BCHW", lambda x: x.transpose(0, 2, 3, 1)),
    "swiglu": Kind("SDF", swiglu, lambda s, d, f: 6 * s * d * f),
    "mlp": Kind(
        "SDF", lambda x, up, a, down, b: gelu(x @ up + a) @ down + b, lambda s, d, f: 4 * s * d * f
    ),
    "attention": Kind("HSD", attention, lambda h, s, d: 4 * h * s * s * d),
    "causal": Kind(
        "HSD", lambda q, k, v: attention(q, k, v, True), lambda h, s, d: 2 * h * s * (s + 1) * d
    ),
    "convolution": Kind("BCHWF", convolution, lambda *sizes: 9 * product(*sizes)),
    "block": Kind("SDF", block, lambda s, d, f: 2 * s * d * (4 * d + 3 * f + s + 1)),
}


def aligned(shape: tuple[int, ...], dtype: str) -> Array:
    """Zeros that start on a cache line, with every page touched."""
    size = math.prod(shape) * np.dtype(STORAGE[dtype]).itemsize
    raw = np.full(size + 64, 0, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(STORAGE[dtype]).reshape(shape)


def widened(x: Array) -> Array:
    """As f32. NumPy has no bf16, so those are held as their bits."""
    if x.dtype == np.uint16:
        return (x.astype(np.uint32) << 16).view(np.float32)
    return x.astype(np.float32, copy=False)


class Row:
    """A kind with sizes and a type, named as in matmul:512x512x512:bf16."""

    def __init__(self, name: str) -> None:
        match = re.fullmatch(r"(\w+):([1-9]\d*(?:x[1-9]\d*)*)(?::(f32|f16|bf16))?", name)
        if not match or match[1] not in KINDS:
            raise ValueError(f"'{name}' is not KIND:SIZES or KIND:SIZES:TYPE; see --help")
        self.name, self.kind, self.dtype = name, match[1], match[3] or "f32"
        letters, numbers = KINDS[self.kind].sizes, [int(n) for n in match[2].split("x")]
        if len(letters) != len(numbers):
            raise ValueError(f"'{name}' needs the sizes {'x'.join(letters)}")
        self.sizes = dict(zip(letters, numbers, strict=True))
        self.operations = KINDS[self.kind].operations(*numbers)
        self.source = KERNELS / f"{self.kind}.tl"
        signature = self.source.read_text().split(f"fn {self.kind}(")[1].split("{")[0]
        self.shapes = {
            parameter: tuple(self.sizes.get(size) or int(size) for size in sizes.split(", "))
            for parameter, sizes in re.findall(r"(\w*)(?::|->) Tensor<T, \[(.*?)\]>", signature)
        }
        self.result_shape = self.shapes.pop("")
        width = np.dtype(STORAGE[self.dtype]).itemsize
        self.bytes_read = width * sum(map(math.prod, self.shapes.values()))
        self.bytes_written = width * math.prod(self.result_shape)

    def inputs(self) -> list[Array]:
        """The same in every process. Weights are scaled to keep a chain's values near 1."""
        arrays = []
        for seed, (parameter, shape) in enumerate(self.shapes.items()):
            values = np.random.default_rng(seed).random(shape, np.float32)
            values -= 0.5
            values *= 2 * math.sqrt(3 / shape[0]) if parameter.startswith("w") else 2
            arrays.append(aligned(shape, self.dtype))
            arrays[-1][...] = values.view(np.uint32) >> 16 if self.dtype == "bf16" else values
        return arrays

    def reference(self) -> Array:
        """Computed in f64, and rounded once to f32."""
        exact = KINDS[self.kind].formula(*(widened(x).astype(np.float64) for x in self.inputs()))
        return np.ascontiguousarray(exact, np.float32)

    def accepts(self, result: Array, reference: Array) -> bool:
        bound = np.abs(reference)
        bound += bound.mean()
        bound *= TOLERANCE[self.dtype]
        return bool((np.abs(widened(result).reshape(reference.shape) - reference) <= bound).all())
