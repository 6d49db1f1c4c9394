"""Products, norms and attention, each as the formula that one would write by hand."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from .elementwise import convert, term
from .reductions import centred, on_last_axis, reduced
from .shapes import reshaped, swapped
from .syntax import ALL, NEW, Expr, Operand, Size, Untranslatable, call, cast, infix, rounded
from .writer import Writer, lowers


def product(a: Expr, b: Expr) -> Expr:
    return rounded(a) @ rounded(b)


@lowers("matmul mm bmm mv dot")
def matmul(w: Writer, a: Expr, b: Expr) -> Expr:
    return product(a, b) if w.dtype.is_floating_point else cast(a @ b, w.dtype)


@lowers("addmm baddbmm")
def addmm(w: Writer, bias: Expr, a: Expr, b: Expr, beta: Operand = 1, alpha: Operand = 1) -> Expr:
    value = matmul(w, a, b)
    value = value if alpha == 1 else value * convert(alpha, w.dtype)
    return value if beta == 0 else value + term(w, bias, beta)


@lowers("linear")
def linear(w: Writer, x: Expr, weight: Expr, bias: Expr | None = None) -> Expr:
    value = matmul(w, x, swapped(weight, 0, -1))
    return value + bias if bias else value


def affine(value: Expr, weight: Expr | None, bias: Expr | None) -> Expr:
    value = value * weight if weight else value
    return value + bias if bias else value


def standardised(w: Writer, x: Expr, axes: Sequence[int], eps: float) -> Expr:
    return x * call("rsqrt", reduced("mean", infix(x, "**", 2), x, axes, True) + eps)


@lowers("layer_norm")
def layer_norm(
    w: Writer,
    x: Expr,
    shape: Sequence[Size],
    weight: Expr | None = None,
    bias: Expr | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Expr:
    if len(shape) == 1 and weight and bias:
        return call("layernorm", x, weight, bias, eps=eps)
    axes = range(x.rank - len(shape), x.rank)
    return affine(standardised(w, centred(w, x, axes), axes, eps), weight, bias)


@lowers("native_layer_norm")
def native_layer_norm(w: Writer, *arguments: Any) -> tuple[Expr, None, None]:
    return layer_norm(w, *arguments), None, None


@lowers("rms_norm")
def rms_norm(
    w: Writer, x: Expr, shape: Sequence[Size], weight: Expr | None = None, eps: float | None = None
) -> Expr:
    if eps is None:
        eps = torch.finfo(torch.promote_types(w.dtype, torch.float32)).eps
    if len(shape) == 1 and weight:
        return call("rmsnorm", x, weight, eps=eps)
    axes = range(x.rank - len(shape), x.rank)
    return affine(standardised(w, w.operand(x), axes, eps), weight, None)


def by_channel(vector: Expr | None, rank: int) -> Expr | None:
    return vector and vector[[ALL] + [NEW] * (rank - 2)]


@lowers("_native_batch_norm_legit_no_training")
def batch_norm(
    w: Writer,
    x: Expr,
    weight: Expr | None,
    bias: Expr | None,
    mean: Expr,
    variance: Expr,
    momentum: float,
    eps: float,
) -> tuple[Expr, None, None]:
    gain = call("rsqrt", variance + eps)
    gain = w.name(weight * gain if weight else gain, f"{w.hint}_gain")
    value = x - by_channel(mean, x.rank)
    return affine(value, by_channel(gain, x.rank), by_channel(bias, x.rank)), None, None


@lowers("native_group_norm")
def group_norm(
    w: Writer,
    x: Expr,
    weight: Expr | None,
    bias: Expr | None,
    batch: Size,
    channels: Size,
    positions: Size,
    groups: int,
    eps: float,
) -> tuple[Expr, None, None]:
    shape = batch, groups, channels // groups * positions
    rows = centred(w, replace(reshaped(x, shape), shape=shape), -1)
    value = call("reshape", standardised(w, rows, [-1], eps), x.shape)
    return affine(value, by_channel(weight, x.rank), by_channel(bias, x.rank)), None, None


def softmax_like(name: str, w: Writer, x: Expr, dim: int) -> Expr:
    x = replace(convert(x, w.dtype), shape=x.shape)
    if not x.rank:
        return call(name, call("reshape", x, [1]))[[0]]
    return on_last_axis(x, dim, lambda rows: call(name, rows))


@lowers("_softmax softmax.int")
def softmax(w: Writer, x: Expr, dim: int, dtype: Any = None) -> Expr:
    return softmax_like("softmax", w, x, dim)


@lowers("_log_softmax log_softmax.int")
def log_softmax(w: Writer, x: Expr, dim: int, dtype: Any = None) -> Expr:
    return softmax_like("log_softmax", w, x, dim)


def for_each_head(w: Writer, x: Expr, heads: Size, hint: str) -> Expr:
    """Keys or values, of which a group of query heads shares one."""
    if x.rank < 3 or x.shape[-3] in (1, heads):
        return x
    *batch, groups, length, width = x.shape
    grouped = (*batch, groups, heads // groups, length, width)
    shared = w.declare(x[[ALL] * (x.rank - 2) + [NEW]], "const", hint, grouped)
    shape = (*batch, heads, length, width)
    return replace(reshaped(shared, shape), shape=shape)


@lowers("scaled_dot_product_attention")
def attention(
    w: Writer,
    query: Expr,
    key: Expr,
    value: Expr,
    attn_mask: Expr | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Expr:
    if dropout_p:
        raise Untranslatable("dropout; call eval() on the module")
    if enable_gqa:
        key = for_each_head(w, key, query.shape[-3], "keys")
        value = for_each_head(w, value, query.shape[-3], "values")
    factor = call("rsqrt", convert(query.shape[-1], w.dtype)) if scale is None else float(scale)
    score = w.name(product(query, swapped(key, -2, -1)) * factor, "score")
    if is_causal:
        rows, columns = call("iota", query.shape[-2])[ALL, NEW], call("iota", key.shape[-2])
        score = call("where", infix(columns, "<=", rows), score, -math.inf)
    if not attn_mask:
        return call("softmax", score) @ rounded(value)

    mask = w.name(attn_mask, "mask")
    is_bool = mask.dtype == torch.bool
    score = call("where", mask, score, -math.inf) if is_bool else score + mask
    mixed = w.name(call("softmax", score) @ rounded(value), "mixed")
    # A row that sees nothing is zeros in PyTorch, and not softmax's NaN.
    sees = call("any", mask if is_bool else infix(mask, "!=", -math.inf), axis=-1, keepdims=True)
    return call("where", sees, mixed, 0.0)


@lowers("_scaled_dot_product_flash_attention_for_cpu")
def flash_attention(
    w: Writer,
    query: Expr,
    key: Expr,
    value: Expr,
    dropout_p: float = 0,
    is_causal: bool = False,
    attn_mask: Expr | None = None,
    scale: float | None = None,
) -> tuple[Expr, None]:
    return attention(w, query, key, value, attn_mask, dropout_p, is_causal, scale, True), None
