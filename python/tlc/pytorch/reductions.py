"""Operators that run along axes: sums, extremes and sorting."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import sympy
import torch

from .elementwise import convert, narrowed, raised
from .shapes import along, swapped
from .syntax import Expr, Operand, Untranslatable, call, cast, infix, span
from .writer import Writer, lowers

Axes = int | Sequence[int] | None


def axes_in(x: Expr, dim: Axes) -> list[int]:
    listed = [dim] if isinstance(dim, int) else dim or range(x.rank)
    return sorted(axis % x.rank for axis in listed) if x.rank else []


def reduced(name: str, value: Expr, x: Expr, dim: Axes, keepdim: bool) -> Expr:
    """`value` has the shape of `x`."""
    axes = axes_in(x, dim)
    if not axes:
        return call(name, call("reshape", value, [1]))
    named: dict[str, Operand] = {"keepdims": True} if keepdim else {}
    if len(axes) < x.rank:
        named = {"axis": axes if axes[1:] else -1 if axes == [x.rank - 1] else axes[0]} | named
    return call(name, value, **named)


def plain(name: str) -> Callable[..., Expr]:
    def lower(
        w: Writer, x: Expr, dim: Axes = None, keepdim: bool = False, dtype: Any = None
    ) -> Expr:
        if name in ("any", "all") and dim is not None and not isinstance(dim, int) and not dim:
            return cast(
                cast(x, torch.bool), w.dtype
            )  # where the others take no axes to mean all of them
        value = x if name.startswith("arg") else convert(x, w.dtype)
        result = reduced(name, value, x, dim, keepdim)
        return result if name in ("any", "all") else narrowed(w, result)

    return lower


def with_position(name: str) -> Callable[..., tuple[Expr, Expr]]:
    def lower(w: Writer, x: Expr, dim: int, keepdim: bool = False) -> tuple[Expr, Expr]:
        x = w.operand(x)
        value = narrowed(w, reduced(name, x, x, dim, keepdim))
        return value, reduced(f"arg{name}", x, x, dim, keepdim)

    return lower


for name, operators in {
    "sum": "sum sum.dim_IntList",
    "mean": "mean mean.dim",
    "prod": "prod prod.dim_int",
    "max": "max amax",
    "min": "min amin",
    "argmax": "argmax",
    "argmin": "argmin",
    "any": "any any.dim any.dims",
    "all": "all all.dim all.dims",
}.items():
    lowers(operators)(plain(name))
for name in "max", "min":
    lowers(f"{name}.dim")(with_position(name))


def centred(w: Writer, x: Expr, dim: Axes) -> Expr:
    x = w.operand(x)
    return w.name(replace(x - reduced("mean", x, x, dim, True), shape=x.shape), "centred")


@lowers("var.correction")
def variance(
    w: Writer, x: Expr, dim: Axes = None, correction: Operand = None, keepdim: bool = False
) -> Expr:
    count = math.prod(x.shape[axis] for axis in axes_in(x, dim))
    freedom = count - (1 if correction is None else correction)
    total = reduced("sum", infix(centred(w, x, dim), "**", 2), x, dim, keepdim)
    return total / convert(
        max(freedom, 0) if isinstance(count, int) else sympy.Max(freedom, 0), w.dtype
    )


@lowers("var_mean.correction")
def variance_and_mean(
    w: Writer, x: Expr, dim: Axes = None, correction: Operand = None, keepdim: bool = False
) -> tuple[Expr, Expr]:
    x = w.operand(x)
    return variance(w, x, dim, correction, keepdim), reduced("mean", x, x, dim, keepdim)


@lowers("linalg_vector_norm")
def norm(
    w: Writer, x: Expr, ord: float = 2, dim: Axes = None, keepdim: bool = False, dtype: Any = None
) -> Expr:
    value = convert(x, w.dtype)
    if math.isinf(ord):
        return reduced("max" if ord > 0 else "min", call("abs", value), x, dim, keepdim)
    if ord == 0:
        return cast(reduced("sum", infix(x, "!=", 0), x, dim, keepdim), w.dtype)
    terms = raised(value if ord == 2 else call("abs", value), ord)
    return raised(reduced("sum", terms, x, dim, keepdim), 1 / ord)


@lowers("cumsum")
def cumulative_sum(w: Writer, x: Expr, dim: int, dtype: Any = None) -> Expr:
    value = convert(x, w.dtype)
    return narrowed(w, call("cumsum", value, axis=dim % x.rank)) if x.rank else value


def on_last_axis(x: Expr, dim: int, work: Callable[[Expr], Expr]) -> Expr:
    return swapped(replace(work(swapped(x, dim, -1)), shape=x.shape), dim, -1)


@lowers("topk")
def top_k(
    w: Writer, x: Expr, k: Operand, dim: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Expr, ...]:
    if not x.rank or x.dtype == torch.bool:
        raise Untranslatable("a tensor of bool, or one without axes")
    if not largest:
        x = w.operand(x)
        cut = along(x.rank - 1, span(0, k, x.shape[dim]))
        values = on_last_axis(x, dim, lambda rows: call("sort", rows)[cut])
        return values, on_last_axis(x, dim, lambda rows: call("argsort", rows)[cut])
    names = w.fresh(w.hint), w.fresh(f"{w.hint}_at")
    w.say(f"const ({', '.join(names)}) = {call('top_k', swapped(x, dim, -1), k)}")
    return tuple(swapped(Expr(name, shape=w.shape), dim, -1) for name in names)


@lowers("sort sort.stable")
def sort(
    w: Writer, x: Expr, dim: int = -1, descending: bool = False, stable: bool | None = None
) -> tuple[Expr, ...]:
    return top_k(w, x, x.shape[dim] if x.rank else 1, dim, descending)
