"""The oracle's library functions that are not written in reference.tl."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import bounds
import numpy as np
from bounds import Value, between, cast, exact, roundoff
from elements import LITERALS, Array, computed, holder, is_float, mixed

OUT_OF_RANGE = "out of range"
EXTRA_TERMS = 4  # a sum may start from zero, be scaled, and be joined from parts
MATRIX_UNIT_ERROR = 2.0**-9 + 2.0**-10  # of a product, whose operands keep 10 and 11 bits


class UndecidedError(Exception):
    """What the program does next depends on a rounding error."""


class RunError(Exception):
    """The call must fail."""


def whole(x: Value | int) -> int:
    if isinstance(x, int):
        return x
    if x.unknown:
        raise UndecidedError
    return int(x.low)


def wholes(x: Value) -> tuple[int, ...]:
    return tuple(int(n) for n in x.low)


def typed(x: Value) -> Value:
    return cast(x, LITERALS.get(x.kind, x.kind))


def identity(operator: str, kind: str) -> Value:
    if operator in ("sum", "prod"):
        return exact(kind, operator == "prod")
    is_lowest = operator.endswith("max")
    if is_float(kind):
        return exact(kind, -np.inf if is_lowest else np.inf)
    if kind == "bool":
        return exact(kind, not is_lowest)
    limits = np.iinfo(holder(kind))
    return exact(kind, limits.min if is_lowest else limits.max)


def sum_error(kind: str, terms: int, size: Array, is_whole: Any) -> Array:
    error, exact_below = (terms + EXTRA_TERMS) * roundoff(kind), 2**20
    if bounds.ON_TENSIX.get() and kind == "f32":
        error, exact_below = error + MATRIX_UNIT_ERROR, 2**10
    return np.where(is_whole & (size < exact_below), 0, error * size)


def position(operator: str, x: Value) -> Value:
    if not x.shape[0]:
        raise UndecidedError
    best = np.asarray((np.argmax if operator == "argmax" else np.argmin)(x.low, axis=0))
    chosen = x.moved(lambda part: np.take_along_axis(part, best[np.newaxis], 0))
    meets = (x.low <= chosen.high) & (chosen.low <= x.high)
    rivals = (meets & ~(x.is_point() & chosen.is_point())).any(0) & (meets.sum(0) > 1)
    return exact("i64", best, x.unknown.any(0) | rivals)


def fold(operator: str, x: Value) -> Value:
    """Reduces the first axis."""
    unknown = x.unknown.any(0)
    if operator.startswith("arg"):
        return position(operator, x)
    if operator in ("max", "min"):
        x = bounds.as_float(x) if is_float(x.kind) else typed(x)
        start = identity(operator, x.kind).low
        low, high = (getattr(end, operator)(0, initial=start) for end in (x.low, x.high))
        return (
            between(x.kind, low, high, unknown) if is_float(x.kind) else exact(x.kind, low, unknown)
        )
    x = cast(x, computed(x.kind))
    if not is_float(x.kind):
        return exact(x.kind, getattr(x.low, operator)(0, dtype=x.low.dtype), unknown)
    if operator == "sum":
        error = sum_error(x.kind, x.shape[0], x.size().sum(0), x.is_whole().all(0))
        low, high = x.low.sum(0), x.high.sum(0)
        if bounds.ON_TENSIX.get():  # whose matrix unit makes no NaN of opposite infinities
            unknown = unknown | (np.isnan(low) & np.isinf(x.low).any(0))
        return between(x.kind, low, high, unknown, error)
    middle, size = ((x.low + x.high) / 2).prod(0), x.size().prod(0)
    # In some order of the factors, a partial product could leave the range of normal numbers.
    extremes = abs(np.log2(np.where(x.size() > 0, x.size(), 1))).sum(0)
    error = size - abs(middle) + sum_error(x.kind, x.shape[0], size, x.is_whole().all(0))
    return between(x.kind, middle, middle, unknown | ~(extremes < 120), error)


def reduce(operator: str, x: Value, axis: Value | None = None, keepdims: Value | int = 0) -> Value:
    if axis is None:
        total = fold(operator, x.moved(np.ravel))
        return total.moved(lambda part: part.reshape((1,) * len(x.shape) * whole(keepdims)))
    axes = wholes(axis.moved(np.ravel))
    x = x.moved(lambda part: np.moveaxis(part, axes, range(len(axes))))
    merged = (math.prod(x.shape[: len(axes)]), *x.shape[len(axes) :])
    total = fold(operator, x.moved(lambda part: part.reshape(merged)))
    return total.moved(lambda part: np.expand_dims(part, axes)) if whole(keepdims) else total


def extreme(operator: str, x: Value, other: Value | None = None, **options: Value) -> Value:
    return reduce(operator, x, **options) if other is None else bounds.binary(operator, x, other)


def mean(x: Value, **options: Value) -> Value:
    count = x.shape[whole(options["axis"])] if "axis" in options else math.prod(x.shape)
    return bounds.binary("/", reduce("sum", bounds.as_float(x), **options), exact("i64", count))


def quantify(operator: str, x: Value, **options: Value) -> Value:
    return reduce(operator, cast(x, "bool"), **options)


def matmul(a: Value, b: Value) -> Value:
    a, b = bounds.agree(a, b)
    if not is_float(a.kind):
        return exact(a.kind, a.low @ b.low, touches(a.unknown, b.unknown))
    doubtful = [x.unknown | ~np.isfinite(x.low) for x in (a, b)]
    left, right = (a.low + a.high) / 2, (b.low + b.high) / 2
    size = a.size() @ b.size()
    error = (a.size() - abs(left)) @ b.size() + abs(left) @ (b.size() - abs(right))
    error = error + sum_error(a.kind, a.shape[-1], size, a.is_whole().all() & b.is_whole().all())
    middle = left @ right
    return between(a.kind, middle, middle, touches(*doubtful), error)


def touches(a: Array, b: Array) -> Array:
    """Which elements of a product depend on one that is marked."""
    if not (a.any() or b.any()):
        return np.asarray(False)
    return np.asarray(a @ np.ones(b.shape) + np.ones(a.shape) @ b > 0)


def cumsum(x: Value, axis: Value | None = None) -> Value:
    x, along = cast(x if axis else x.moved(np.ravel), computed(x.kind)), whole(axis or 0)
    unknown = x.unknown.cumsum(along) > 0
    if not is_float(x.kind):
        return exact(x.kind, x.low.cumsum(along, dtype=x.low.dtype), unknown)
    error = sum_error(x.kind, x.shape[along], x.size().cumsum(along), x.is_whole().all())
    return between(x.kind, x.low.cumsum(along), x.high.cumsum(along), unknown, error)


def sort(x: Value) -> Value:
    rows = np.broadcast_to(x.unknown.any(-1, keepdims=True), x.shape)
    return Value(x.kind, np.sort(x.low), np.sort(x.high), rows)


def argsort(x: Value) -> Value:
    order = np.argsort(x.low, kind="stable")
    ordered = x.moved(lambda part: np.take_along_axis(part, order, -1))
    points = ordered.is_point()
    close = (ordered.high[..., :-1] >= ordered.low[..., 1:]) & ~(points[..., :-1] & points[..., 1:])
    return exact("i64", order, close.any(-1, keepdims=True) | x.unknown.any(-1, keepdims=True))


def top_k(x: Value, k: Value) -> tuple[Value, Value]:
    if not 0 <= whole(k) <= x.shape[-1]:
        raise RunError("top_k")
    # Sorting the reversed row, and reversing that, keeps equals in their order.
    backwards = argsort(x.moved(lambda part: part[..., ::-1]))
    indices = exact("i64", x.shape[-1] - 1 - backwards.low, backwards.unknown)
    values, indices = (y.moved(lambda p: p[..., ::-1][..., : whole(k)]) for y in (sort(x), indices))
    return values, indices


def join(how: Callable[[list[Array]], Array], values: list[Value]) -> Value:
    kind = values[0].kind
    for value in values:
        kind = kind if value.kind == kind else mixed(kind, value.kind)
    parts = zip(*(cast(value, kind).parts() for value in values), strict=True)
    return Value(kind, *(how(list(part)) for part in parts))


def concat(a: Value, b: Value, axis: Value | int = 0) -> Value:
    return join(lambda parts: np.concatenate(parts, whole(axis)), [a, b])


def pad(x: Value, before: Value, after: Value, axis: Value, value: Value | None = None) -> Value:
    def margin(width: Value) -> Value:
        shape = list(x.shape)
        shape[whole(axis)] = whole(width)
        return cast(value or exact("whole", 0), computed(x.kind)).spread(tuple(shape))

    return concat(concat(margin(before), x, axis), margin(after), axis)


def is_nan(x: Value) -> Value:
    return exact("bool", np.isnan(x.low), x.unknown)


def iota(n: Value | range) -> Value:
    return exact("i64", np.array(n) if isinstance(n, range) else np.arange(whole(n)))


PRIMITIVES: dict[str, Callable[..., Value | tuple[Value, Value]]] = {
    **{name: partial(bounds.step, name) for name in bounds.STEPS},
    **{name: partial(bounds.curve, name) for name in bounds.CURVES},
    **{name: partial(reduce, name) for name in ("sum", "prod", "argmax", "argmin")},
    **{name: partial(extreme, name) for name in ("max", "min")},
    **{f.__name__: f for f in (mean, cumsum, sort, argsort, top_k, concat, pad, iota)},
    "any": partial(quantify, "max"),
    "all": partial(quantify, "min"),
    "abs": bounds.magnitude,
    "pow": partial(bounds.binary, "**"),
    "atan2": partial(bounds.binary, "atan2"),
    "isnan": is_nan,
    "where": bounds.select,
    "bitcast": bounds.bitcast,
    "full": lambda shape, value: typed(value).spread(wholes(shape)),
    "dim": lambda x, axis: exact("i64", x.shape[whole(axis)]),
    "transpose": lambda x: x.moved(lambda part: part.swapaxes(-1, -2)),
    "permute": lambda x, axes: x.moved(lambda part: part.transpose(wholes(axes))),
    "reshape": lambda x, shape: x.moved(lambda part: part.reshape(wholes(shape))),
}
