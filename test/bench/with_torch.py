"""PyTorch, eager and under torch.compile, in each spelling that might be its fastest."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from native import Route
from workloads import EPSILON, HEAD, Row

F = torch.nn.functional
Formula = Callable[..., Any]
TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


def rmsnorm(x: Any, gain: Any) -> Any:
    return F.rms_norm(x, gain.shape, gain, EPSILON)


def swiglu(x: Any, gate: Any, up: Any, down: Any) -> Any:
    return F.silu(x @ gate, inplace=True).mul_(x @ up) @ down


def attention(q: Any, k: Any, v: Any, causal: bool = False) -> Any:
    """Only four axes reach the flash kernel."""
    return F.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=causal)[0]


def convolution_channels_last(image: Any, weights: Any) -> Any:
    image = image.contiguous(memory_format=torch.channels_last)
    return F.conv2d(image, weights, padding=1).contiguous()


def block(x: Any, *weights: Any) -> Any:
    gain1, w_q, w_k, w_v, w_out, gain2, w_gate, w_up, w_down = weights
    a = rmsnorm(x, gain1)
    q, k, v = [(a @ w).view(len(x), -1, HEAD).transpose(0, 1) for w in (w_q, w_k, w_v)]
    y = torch.addmm(x, attention(q, k, v, True).transpose(0, 1).reshape(x.shape), w_out)
    return swiglu(rmsnorm(y, gain2), w_gate, w_up, w_down).add_(y)


# torch.compile takes the first spelling of each, and finds its own way.
FORMULAS: dict[str, list[Formula]] = {
    "linear": [
        lambda x, w, bias: torch.addmm(bias, x, w).relu_(),
        lambda x, w, bias: (x @ w).add_(bias).relu_(),
    ],
    "matmul": [lambda a, b: a @ b],
    "matmul_tn": [lambda a, b: a.T @ b],
    "matmul_nt": [lambda a, b: a @ b.T, lambda a, b: (b @ a.T).T.contiguous()],
    "batched": [lambda a, b: torch.bmm(a, b)],
    "matvec": [lambda a, x: a @ x, lambda a, x: F.linear(x[None], a)],
    "elementwise": [lambda a, b, c: F.silu(torch.addcmul(c, a, b), inplace=True).mul_(a)],
    "softmax_rows": [lambda x: x.softmax(1)],
    "softmax_columns": [
        lambda x: x.softmax(0),
        lambda x: (e := (x - x.amax(0)).exp_()).div_(e.sum(0)),
    ],
    "add_rmsnorm": [lambda x, y, gain: rmsnorm(x + y, gain)],
    "layer_norm": [lambda x, gain, bias: F.layer_norm(x, gain.shape, gain, bias, EPSILON)],
    "transposed": [
        lambda x: x.T.contiguous(),
        lambda x: x[None, :, :, None].contiguous(memory_format=torch.channels_last)[0, :, :, 0].T,
    ],
    "channels_last": [lambda x: x.permute(0, 2, 3, 1).contiguous()],
    "swiglu": [swiglu],
    "mlp": [lambda x, up, a, down, b: torch.addmm(b, F.gelu(torch.addmm(a, x, up)), down)],
    "attention": [attention],
    "causal": [lambda q, k, v: attention(q, k, v, True)],
    "convolution": [lambda x, w: F.conv2d(x, w, padding=1), convolution_channels_last],
    "block": [block],
}


def through_f32(formula: Formula) -> Formula:
    return lambda *inputs: formula(*[x.float() for x in inputs]).to(inputs[0].dtype)


def compiled(formula: Formula, inputs: list[Any]) -> Callable[[], Any]:
    """What torch.compile would call once its guards have passed."""
    from torch._inductor.compile_fx import compile_fx

    calls = []

    def backend(graph: Any, examples: list[Any]) -> Formula:
        function = compile_fx(graph, examples)

        def note(*arguments: Any) -> Any:
            calls.append(lambda: function(*arguments)[0])
            return function(*arguments)

        return note

    torch.compiler.reset()
    torch.compile(formula, backend=backend, fullgraph=True, dynamic=False)(*inputs)
    return calls[0]


def seconds_for(call: Callable[[], Any], repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return time.perf_counter() - start


def overhead(row: Row, formula: Formula) -> float:
    """What Python and the dispatcher cost: the same calls on the smallest tensors."""
    sizes = [HEAD if row.kind == "block" and size == "D" else 1 for size in row.sizes]
    shapes = Row(f"{row.kind}:{'x'.join(map(str, sizes))}").shapes.values()
    inputs = [torch.ones(shape, dtype=TYPES[row.dtype]) for shape in shapes]
    return min(seconds_for(lambda: formula(*inputs), 1) for _ in range(50))


def route(name: str, row: Row, formula: Formula, inputs: list[Any], variant: str) -> Route:
    call = compiled(formula, inputs) if variant == "compile" else lambda: formula(*inputs)
    excused = overhead(row, formula)

    def seconds(repeats: int) -> float:
        total = seconds_for(call, repeats)
        return max(total - repeats * excused, total / 2)

    def result() -> Any:
        tensor = call()
        assert tensor.is_contiguous()
        return tensor.float().numpy()

    return Route(name, seconds, result, lambda: {"overhead_seconds": excused})


def routes(row: Row, variant: str, threads: int) -> Iterator[Route]:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    inputs = [torch.from_numpy(x).view(TYPES[row.dtype]) for x in row.inputs()]
    for index, formula in enumerate(FORMULAS[row.kind][: 1 if variant == "compile" else None], 1):
        if row.dtype != "f32":
            yield route(f"spelling {index} in f32", row, through_f32(formula), inputs, variant)
        yield route(f"spelling {index}", row, formula, inputs, variant)
