"""Operators whose positions come from tensors, as index statements."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from .elementwise import exactly
from .syntax import Expr, Operand, Size, Untranslatable, call, infix, ranged
from .writer import Writer, axes_of, lowers


def broadcast_at(x: Expr, axes: Sequence[Expr]) -> Expr:
    own = axes[len(axes) - x.rank :]
    return x[[0 if size == 1 else index for index, size in zip(own, x.shape, strict=True)]]


def replaced(axes: Sequence[Expr], axis: int, subscript: Expr) -> list[Expr]:
    return [subscript if i == axis % len(axes) else index for i, index in enumerate(axes)]


def from_either_end(w: Writer, index: Expr, size: Size) -> Expr:
    if index.dtype in (torch.bool, torch.uint8):
        raise Untranslatable("a mask as a subscript")
    index = w.name(index, f"{w.hint}_at")
    wrapped = call("where", infix(index, "<", 0), index + size, index)
    return w.name(replace(wrapped, shape=index.shape), f"{w.hint}_at")


def advanced(
    w: Writer, shape: Sequence[Size], given: Sequence[Expr | None]
) -> tuple[list[Expr], list[Size], list[Expr]]:
    """NumPy's advanced indexing: the indices and sizes of the selection, and the subscripts."""
    chosen = {i: from_either_end(w, at, shape[i]) for i, at in enumerate(given) if at is not None}
    rank = max(index.rank for index in chosen.values())
    aligned = [(1,) * (rank - index.rank) + index.shape for index in chosen.values()]
    common = [next((n for n in sizes if n != 1), 1) for sizes in zip(*aligned, strict=True)]
    first = min(chosen) if max(chosen) - min(chosen) + 1 == len(chosen) else 0
    others = [size for axis, size in enumerate(shape) if axis not in chosen]
    axes = axes_of(len(others) + rank)
    inner, outer = axes[first : first + rank], iter(axes[:first] + axes[first + rank :])
    subscripts = [
        broadcast_at(chosen[axis], inner) if axis in chosen else next(outer)
        for axis in range(len(shape))
    ]
    return axes, others[:first] + common + others[first:], subscripts


@lowers("index.Tensor _unsafe_index.Tensor")
def index(w: Writer, x: Expr, given: Sequence[Expr | None]) -> Expr:
    x = w.operand(x)
    axes, _, subscripts = advanced(w, x.shape, given)
    return w.define(axes, x[subscripts])


@lowers("index_put")
def index_put(
    w: Writer, x: Expr, given: Sequence[Expr | None], values: Expr, accumulate: bool = False
) -> Expr:
    mask = given[0]
    if len(given) == 1 and mask and mask.dtype == torch.bool and not values.rank and not accumulate:
        widened = call("reshape", mask, mask.shape + (1,) * (x.rank - mask.rank))
        return call("where", widened if mask.rank < x.rank else mask, exactly(values, w.dtype), x)
    values = w.operand(values)
    axes, sizes, subscripts = advanced(w, x.shape, given)
    return scattered(w, x, axes, sizes, subscripts, accumulate, broadcast_at(values, axes))


def scattered(
    w: Writer,
    x: Expr,
    axes: Sequence[Expr],
    sizes: Sequence[Size],
    subscripts: Sequence[Expr],
    accumulate: bool,
    value: Expr,
) -> Expr:
    if accumulate and w.dtype == torch.bool:
        raise Untranslatable("adding to a tensor of bool")
    result = w.declare(x)
    statement = f"{result[subscripts]} {'+=' if accumulate else '='} {value}"
    loops = ", ".join(ranged(index, size) for index, size in zip(axes, sizes, strict=True))
    w.say(f"for {loops} {{ {statement} }}" if loops else statement)
    return result


def scatter_along(w: Writer, x: Expr, dim: int, at: Expr, values: Operand, adds: bool) -> Expr:
    if not at.rank or not x.rank:
        raise Untranslatable("a tensor without axes")
    at, axes = w.name(at, f"{w.hint}_at"), axes_of(at.rank)
    value = w.operand(values)[axes] if isinstance(values, Expr) else exactly(values, w.dtype)
    return scattered(w, x, axes, at.shape, replaced(axes, dim, at[axes]), adds, value)


@lowers("scatter.src scatter.value")
def scatter(w: Writer, x: Expr, dim: int, at: Expr, values: Operand) -> Expr:
    return scatter_along(w, x, dim, at, values, adds=False)


@lowers("scatter_add")
def scatter_add(w: Writer, x: Expr, dim: int, at: Expr, values: Expr) -> Expr:
    return scatter_along(w, x, dim, at, values, adds=True)


@lowers("embedding")
def embedding(w: Writer, table: Expr, at: Expr, *for_training: Any) -> Expr:
    table, at, axes = w.operand(table), w.name(at, f"{w.hint}_at"), axes_of(len(w.shape))
    return w.define(axes, table[at[axes[:-1]], axes[-1]])


@lowers("index_select")
def index_select(w: Writer, x: Expr, dim: int, at: Expr) -> Expr:
    x, at, axes = w.operand(x), w.name(at, f"{w.hint}_at"), axes_of(x.rank)
    if not axes:
        return x
    return w.define(axes, x[replaced(axes, dim, at[[axes[dim]][: at.rank]])])


@lowers("gather")
def gather(w: Writer, x: Expr, dim: int, at: Expr, sparse_grad: bool = False) -> Expr:
    if x.rank != at.rank or not x.rank:
        raise Untranslatable("a tensor without axes")
    x, at, axes = w.operand(x), w.name(at, f"{w.hint}_at"), axes_of(x.rank)
    # The positions may cover only a part of x, so the ranges are written out.
    loops = [Expr(ranged(index, size)) for index, size in zip(axes, w.shape, strict=True)]
    return w.define(loops, x[replaced(axes, dim, at[axes])])
