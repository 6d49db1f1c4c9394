"""Operators that make tensors, or move elements without looking at them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from .elementwise import convert, exactly
from .syntax import ALL, NEW, Expr, Operand, Size, call, cast, infix, span, spell
from .writer import Writer, axes_of, lowers


def view(of: Expr, value: Expr) -> Expr:
    """Moving elements keeps their type, rounded or not."""
    return replace(value, dtype=of.dtype, is_wide=of.is_wide)


def along(axis: int, subscript: Operand) -> list[Operand]:
    return [ALL] * axis + [subscript]


def reshaped(x: Expr, shape: Sequence[Size]) -> Expr:
    """By subscripts, where only axes of size 1 come and go."""
    if [n for n in x.shape if n != 1] != [n for n in shape if n != 1] or (shape and not x.rank):
        return view(x, call("reshape", x, shape))
    old, new, subscripts = list(x.shape), list(shape), list[Operand]()
    while old or new:
        if old and new and old[0] == new[0]:
            subscripts.append(ALL)
            del old[0], new[0]
        elif old and old[0] == 1:
            subscripts.append(0)
            del old[0]
        else:
            subscripts.append(NEW)
            del new[0]
    return view(x, x[subscripts])


def permuted(x: Expr, order: Sequence[int]) -> Expr:
    plain = [*range(x.rank)]
    if [*order] == plain:
        return x
    is_transpose = [*order] == [*plain[:-2], *plain[:-3:-1]]
    value = call("transpose", x) if is_transpose else call("permute", x, order)
    return replace(view(x, value), shape=tuple(x.shape[axis] for axis in order))


def swapped(x: Expr, first: int, second: int) -> Expr:
    order = [*range(x.rank)]
    if order:
        order[first], order[second] = order[second], order[first]
    return permuted(x, order)


@lowers("view _unsafe_view unsqueeze squeeze squeeze.dim squeeze.dims as_strided")
def reshape(w: Writer, x: Expr, *sizes: Any) -> Expr:
    first = x.reshapes or x
    return replace(reshaped(first, w.shape), reshapes=first)


@lowers("permute")
def permute(w: Writer, x: Expr, dims: Sequence[int]) -> Expr:
    return permuted(x, [axis % x.rank for axis in dims])


@lowers("t transpose.int")
def transpose(w: Writer, x: Expr, dim0: int = 0, dim1: int = -1) -> Expr:
    return swapped(x, dim0, dim1)


@lowers("expand")
def expand(w: Writer, x: Expr, size: Any = None, implicit: bool = False) -> Expr:
    if math.prod(x.shape) == math.prod(w.shape) and 0 not in w.shape:
        return reshaped(x, w.shape)
    return w.declare(x, "const")


@lowers("copy")
def copy(w: Writer, destination: Expr, source: Expr, non_blocking: bool = False) -> Expr:
    value = replace(exactly(source, w.dtype), shape=source.shape)
    return expand(w, value)


def position(index: Size, size: Size) -> Size:
    is_negative = index < 0 if isinstance(index, int) else index.is_negative
    return index + size if is_negative else index


def stretch(size: Size, start: Size, length: Size, step: int = 1) -> Expr:
    """PyTorch clamps a slice, but the length that it arrived at is known."""
    if length == 0:
        return Expr("0:0")
    first = 0 if length == size else position(start or 0, size)
    first = max(first, 0) if isinstance(first, int) else first
    return span(first, first + (length - 1) * step + 1, size, step)


@lowers("slice.Tensor")
def slice_of(
    w: Writer, x: Expr, dim: int = 0, start: Size = None, end: Size = None, step: int = 1
) -> Expr:
    return view(x, x[along(dim % x.rank, stretch(x.shape[dim], start, w.shape[dim], step))])


@lowers("select.int")
def select(w: Writer, x: Expr, dim: int, index: Size) -> Expr:
    return view(x, x[along(dim % x.rank, position(index, x.shape[dim]))])


@lowers("split_with_sizes")
def split(w: Writer, x: Expr, sizes: Sequence[Size], dim: int = 0) -> tuple[Expr, ...]:
    x, starts = w.operand(x), [sum(sizes[:i]) for i in range(len(sizes) + 1)]
    spans = [span(*bounds, x.shape[dim]) for bounds in zip(starts, starts[1:], strict=False)]
    return tuple(view(x, x[along(dim % x.rank, part)]) for part in spans)


@lowers("slice_scatter")
def slice_scatter(
    w: Writer,
    x: Expr,
    part: Expr,
    dim: int = 0,
    start: Size = None,
    end: Size = None,
    step: int = 1,
) -> Expr:
    where = stretch(x.shape[dim], start, part.shape[dim], step)
    result = w.declare(x)
    w.say(f"{result[along(dim % x.rank, where)]} = {exactly(part, w.dtype)}")
    return result


@lowers("select_scatter")
def select_scatter(w: Writer, x: Expr, part: Expr, dim: int, index: Size) -> Expr:
    result = w.declare(x)
    where = along(dim % x.rank, position(index, x.shape[dim]))
    w.say(f"{result[where]} = {exactly(part, w.dtype)}")
    return result


@lowers("cat")
def concatenate(w: Writer, parts: Sequence[Expr], dim: int = 0) -> Expr:
    kept = [part for part in parts if part.rank == len(w.shape) and 0 not in part.shape]
    if not kept:
        return w.declare()
    first, *rest = (convert(part, w.dtype) for part in kept)
    for part in rest:
        first = call("concat", first, part, axis=dim % len(w.shape))
    return first


@lowers("flip")
def flip(w: Writer, x: Expr, dims: Sequence[int]) -> Expr:
    flipped = [axis in dims or axis - x.rank in dims for axis in range(x.rank)]
    return view(x, x[[Expr("::-1") if backwards else ALL for backwards in flipped]])


@lowers("repeat")
def repeat(w: Writer, x: Expr, repeats: Sequence[Size]) -> Expr:
    x, axes = w.operand(x), axes_of(len(w.shape))
    skipped = len(axes) - x.rank
    subscripts = [
        index if times == 1 else 0 if size == 1 else infix(index, "%", size)
        for index, size, times in zip(axes[skipped:], x.shape, repeats[skipped:], strict=True)
    ]
    return w.define(axes, x[subscripts])


def padded(x: Expr, widths: Sequence[tuple[Size, Size]], value: Operand = 0) -> Expr:
    """`widths` go with the last axes. Those that are alike share one call."""
    result = x
    filling = {} if value == 0 else {"value": convert(value, x.dtype)}
    for pair in dict.fromkeys(widths):
        axes = [x.rank - len(widths) + i for i, width in enumerate(widths) if width == pair]
        if pair != (0, 0):
            result = call("pad", result, *pair, axis=axes if axes[1:] else axes[0], **filling)
    return result


@lowers("constant_pad_nd")
def pad(w: Writer, x: Expr, pad: Sequence[Size], value: Operand = 0) -> Expr:
    def cut(width: Size) -> Size:
        return -width if isinstance(width, int) and width < 0 else 0

    widths = [(0, 0)] * (x.rank - len(pad) // 2) + [*zip(pad[::2], pad[1::2], strict=True)][::-1]
    kept = [span(cut(a), n - cut(b), n) for n, (a, b) in zip(x.shape, widths, strict=True)]
    x = replace(view(x, x[kept]), shape=x.shape)
    return padded(x, [(a + cut(a), b + cut(b)) for a, b in widths], value)


def filled(w: Writer, value: Operand) -> Expr:
    element = exactly(value, w.dtype)
    if w.shape:
        return replace(call("full", w.shape, element), dtype=w.dtype)
    # Left in an expression, a literal might turn into a float, or into a wider one.
    if (
        w.dtype == torch.float32
        and isinstance(value, float)
        and torch.tensor(value).item() != value
    ):
        return cast(element, w.dtype)
    return element if w.dtype.is_floating_point else w.name(element)


@lowers("full full_like")
def full(w: Writer, size: Any, fill_value: Operand, **layout: Any) -> Expr:
    return filled(w, fill_value)


@lowers("scalar_tensor")
def scalar(w: Writer, value: Operand, **layout: Any) -> Expr:
    return filled(w, value)


@lowers("empty.memory_format empty_strided empty_permuted empty_like")
def empty(w: Writer, *sizes: Any, **layout: Any) -> Expr:
    return filled(w, 0)


@lowers("arange.start_step")
def arange(w: Writer, start: Operand, end: Operand, step: Operand = 1, **layout: Any) -> Expr:
    value = call("iota", w.shape[0])
    if not w.dtype.is_floating_point:
        start, step = (int(n) if isinstance(n, float) else n for n in (start, step))
    if w.dtype == torch.float64:
        value = cast(value, w.dtype)
    value = value if step == 1 else value * step
    value = value if start == 0 else value + spell(start)
    return value if w.dtype == torch.int64 else cast(value, w.dtype)
