"""oneDNN, with whatever it can fuse, in the caller's layouts or its own."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np
from native import Route, Timer
from onednn import ADD, GELU, MULTIPLY, RELU, SCALE_BY, SWISH, Program
from workloads import HEAD, Array, Row


def swiglu(p: Program, x: Array, gate: Array, up: Array, down: Array, *then: object) -> Array:
    return p.matmul(p.matmul(x, gate, (SWISH, 1), (MULTIPLY, p.matmul(x, up))), down, *then)


def attention(p: Program, q: Array, k: Array, v: Array, y: Array, causal: bool = False) -> Array:
    """A head at a time, so that its scores stay in cache."""
    length, width = q.shape[1:]
    scores = p.new(length, length)
    then: list[object] = [(SCALE_BY, 1 / math.sqrt(width))]
    if causal:
        then.append((ADD, np.triu(np.full(scores.shape, -np.inf, np.float32), 1)))
    for head in range(len(q)):
        p.matmul(q[head], k[head].T, *then, to=scores)
        p.matmul(p.softmax(scores, 1, to=scores), v[head], to=y[head])
    return y


def block(p: Program, x: Array, *weights: Array) -> Array:
    def heads(y: Array) -> Array:
        return y.reshape(len(y), -1, HEAD).swapaxes(0, 1)

    gain1, w_q, w_k, w_v, w_out, gain2, w_gate, w_up, w_down = weights
    a, mixed = p.norm(x, gain1), p.new(*x.shape)
    q, k, v = (heads(p.matmul(a, w)) for w in (w_q, w_k, w_v))
    attention(p, q, k, v, heads(mixed), causal=True)
    y = p.matmul(mixed, w_out, (ADD, x))
    return swiglu(p, p.norm(y, gain2), w_gate, w_up, w_down, (ADD, y))


PRODUCTS: dict[str, Callable[..., Array]] = {
    "linear": lambda p, x, w, bias: p.matmul(x, w, (RELU, 0), bias=bias),
    "matmul": lambda p, a, b: p.matmul(a, b),
    "matmul_tn": lambda p, a, b: p.matmul(a.T, b),
    "matmul_nt": lambda p, a, b: p.matmul(a, b.T),
    "batched": lambda p, a, b: p.matmul(a, b),
    "matvec": lambda p, a, x: p.matmul(x[None], a.T),
    "swiglu": swiglu,
    "mlp": lambda p, x, up, a, down, b: p.matmul(p.matmul(x, up, (GELU, 0), bias=a), down, bias=b),
    "attention": lambda p, q, k, v: attention(p, q, k, v, p.new(*q.shape)),
    "causal": lambda p, q, k, v: attention(p, q, k, v, p.new(*q.shape), causal=True),
    "convolution": lambda p, image, weights: p.convolution(image, weights),
    "block": block,
}
FORMULAS = PRODUCTS | {
    "elementwise": lambda p, a, b, c: p.binary(MULTIPLY, a, b, (ADD, c), (SWISH, 1), (MULTIPLY, a)),
    "softmax_rows": lambda p, x: p.softmax(x, 1),
    "softmax_columns": lambda p, x: p.softmax(x, 0),
    "add_rmsnorm": lambda p, x, y, gain: p.norm(p.binary(ADD, x, y), gain),
    "layer_norm": lambda p, x, gain, bias: p.norm(x, gain, bias),
    "transposed": lambda p, x: p.copy(x.T),
    "channels_last": lambda p, x: p.copy(x.transpose(0, 2, 3, 1)),
}


def route(row: Row, inputs: list[Array], types: list[str], repack: bool) -> Route:
    """Each input is first converted to its type in `types`."""
    p = Program("f32" if "f32" in types else row.dtype, repack)
    y = FORMULAS[row.kind](
        p, *(p.convert(x, row.dtype, t) for x, t in zip(inputs, types, strict=True))
    )
    y = p.convert(y, p.dtype, row.dtype)
    name = f"{' and '.join(dict.fromkeys(types))} in {'its own' if repack else 'plain'} layouts"
    return Route(name, Timer(p.calls), lambda: y)


def routes(row: Row, variant: str, threads: int) -> Iterator[Route]:
    inputs, repacks = row.inputs(), (False, True) if row.kind in PRODUCTS else (False,)
    choices = [["f32"] * len(inputs)]
    if row.dtype != "f32":
        choices.append([row.dtype] * len(inputs))
        if row.kind.startswith("mat"):  # it can widen the weights as it reads them
            choices.append([row.dtype, "f32"] if row.kind == "matvec" else ["f32", row.dtype])
    for types, repack in itertools.product(choices, repacks):
        with contextlib.suppress(NotImplementedError):
            yield route(row, inputs, types, repack)
