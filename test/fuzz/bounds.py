"""Arithmetic on bounds: each element is a range that holds every result which tl(7) allows.

The ends are computed in f64, and move apart by the rounding error that an operation may have in the
program's own type. So a bound follows the conditioning of its own element, and a step, such as a
comparison or a narrow rounding, widens only the elements that lie on it. Integers are exact.
"""

import math
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
from elements import (
    LITERALS,
    Array,
    bits,
    computed,
    decode,
    encode,
    holder,
    is_float,
    mixed,
    rounded,
    saturated,
)
from numpy.typing import ArrayLike

# In roundings. Twice what one operation needs leaves room for reordering and reciprocals.
OPERATION_ERROR = 2
DIVISION_ERROR = 4
FUNCTION_ERROR = 10  # 4 ULP from libm, which is itself within 1
UNDERFLOW = {"f32": 2.0**-126, "f64": 2.0**-1022}
# Metalium's release, if the precision in tl-tensix(7) is to be allowed for as well.
ON_TENSIX = ContextVar("on_tensix", default="")
# Each release makes these from several calls.
COMPOSED_ERROR = {
    "0.59": dict.fromkeys(("expm1", "tanh", "log1p", "asinh", "atanh"), 48) | {"exp2": 80},
    "0.81": {"erfc": 80},
}


@dataclass(frozen=True)
class Value:
    kind: str
    low: Array
    high: Array  # the same as `low` unless floats; both are NaN for a certain NaN
    unknown: Array  # where anything is allowed

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.low.shape)

    def moved(self, move: Callable[[Array], ArrayLike]) -> "Value":
        """The same elements, arranged otherwise."""
        return Value(self.kind, *(np.asarray(move(part)) for part in self.parts()))

    def parts(self) -> tuple[Array, Array, Array]:
        return self.low, self.high, self.unknown

    def spread(self, shape: tuple[int, ...]) -> "Value":
        return self if shape == self.shape else self.moved(lambda x: np.broadcast_to(x, shape))

    def size(self) -> Array:
        return np.asarray(np.maximum(abs(self.low), abs(self.high)))

    def is_point(self) -> Array:
        return np.asarray(~(self.low < self.high))

    def is_whole(self) -> Array:
        return np.asarray((self.low == self.high) & (np.rint(self.low) == self.low))

    def allows(self, actual: Array) -> Array:
        inside = (self.low <= actual) & (actual <= self.high)
        return np.asarray(inside | self.unknown | ((actual != actual) & (self.low != self.low)))


def exact(kind: str, values: ArrayLike, unknown: ArrayLike = False) -> Value:
    array = np.asarray(values).astype(holder(kind))
    return Value(kind, array, array, np.asarray(np.zeros(array.shape, bool) | np.asarray(unknown)))


def roundoff(kind: str) -> float:
    """One rounding's relative error. In f64 the oracle's own counts too."""
    return 2.0**-52 if kind == "f64" else 2.0**-24


def between(kind: str, low: Any, high: Any, unknown: Any, error: Any = None) -> Value:
    if error is not None:
        error = np.where((error > 0) & (error < np.inf), error + UNDERFLOW[kind], 0)
        low, high = low - error, high + error
    low, high = rounded(np.asarray(low), kind), rounded(np.asarray(high), kind)
    is_sound = np.isfinite(high - low) | (low == high) | (np.isnan(low) & np.isnan(high))
    return Value(kind, low, high, np.asarray(unknown | ~is_sound))


def cast(x: Value, kind: str) -> Value:
    if x.kind == kind:
        return x
    if kind == "bool":
        return compare("!=", x, exact("whole", 0))
    if not is_float(x.kind):
        return exact(kind, rounded(x.low, kind) if is_float(kind) else x.low, x.unknown)
    if is_float(kind):
        ties_either_way = bool(ON_TENSIX.get()) and kind == "bf16"
        nudge = np.nan_to_num(x.size() * 2.0**-30, posinf=0) if ties_either_way else 0.0
        return between(kind, x.low - nudge, x.high + nudge, x.unknown)
    low = saturated(x.low, kind)
    return exact(kind, low, x.unknown | (low != saturated(x.high, kind)))


def bitcast(x: Value, kind: str) -> Value:
    values = decode(encode(x.low, x.kind), kind, x.shape)
    # Neither a zero's sign nor a NaN's bits are followed.
    open_bits = is_float(x.kind) & ((x.low != x.high) | (x.low == 0))
    result = exact(kind, values, x.unknown | open_bits)
    if ON_TENSIX.get() and kind in ("f32", "bf16"):  # where a denormal may be flushed
        flushed = np.where(abs(result.low) < UNDERFLOW["f32"], 0, result.low)
        ends = np.minimum(result.low, flushed), np.maximum(result.low, flushed)
        return Value(kind, *ends, result.unknown)
    return result


def as_float(x: Value) -> Value:
    return cast(x, computed(x.kind) if is_float(x.kind) else "f32")


def agree(a: Value, b: Value) -> tuple[Value, Value]:
    kind = mixed(a.kind, b.kind)
    return cast(a, kind), cast(b, kind)


def compare(operator: str, a: Value, b: Value) -> Value:
    a, b = agree(a, b)
    if operator in (">", ">="):
        a, b = b, a
    if operator in ("==", "!="):
        surely = (a.low == b.high) & (a.high == b.low)
        possibly = (a.low <= b.high) & (b.low <= a.high)
    elif operator in ("<", ">"):
        surely, possibly = a.high < b.low, a.low < b.high
    else:
        surely, possibly = a.high <= b.low, a.low <= b.high
    return exact("bool", surely ^ (operator == "!="), a.unknown | b.unknown | (surely != possibly))


def select(condition: Value, a: Value, b: Value) -> Value:
    if a.kind != b.kind or a.kind in LITERALS:
        a, b = agree(a, b)
    low, high, unknown = (
        np.where(condition.low, x, y) for x, y in zip(a.parts(), b.parts(), strict=True)
    )
    either = condition.unknown
    if not is_float(a.kind) or not either.any():
        return Value(a.kind, low, high, np.asarray(unknown | either))
    low = np.where(either, np.minimum(a.low, b.low), low)
    high = np.where(either, np.maximum(a.high, b.high), high)
    return between(a.kind, low, high, unknown | (either & (a.unknown | b.unknown | np.isnan(low))))


def negate(x: Value) -> Value:
    x = x if x.kind in LITERALS else cast(x, computed(x.kind))
    return Value(x.kind, np.asarray(-x.high), np.asarray(-x.low), x.unknown)


def magnitude(x: Value) -> Value:
    x = cast(x, computed(x.kind))
    if not is_float(x.kind):
        return exact(x.kind, abs(x.low), x.unknown)
    return between(x.kind, np.maximum(np.maximum(x.low, -x.high), 0), x.size(), x.unknown)


def shift(operator: str, a: Array, count: Array, kind: str) -> Array:
    is_out = (count < 0) | (count >= bits(kind))
    count = np.where(is_out, 0, count).astype(a.dtype)
    shifted = np.array(a << count if operator == "<<" else a >> count, a.dtype)
    return np.where(is_out, np.array(-1 * ((a < 0) & (operator == ">>"))).astype(a.dtype), shifted)


# NumPy's integers wrap, round down and divide by zero as the language's do.
ON_INTEGERS: dict[str, Callable[[Array, Array], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.floor_divide,
    "%": np.mod,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "^": np.bitwise_xor,
    "**": np.power,
    "min": np.minimum,
    "max": np.maximum,
}


def corners(function: Callable[[Array, Array], Any], a: Value, b: Value) -> tuple[Array, Array]:
    p, q, r, s = (function(x, y) for x in (a.low, a.high) for y in (b.low, b.high))
    low = np.minimum(np.minimum(p, q), np.minimum(r, s))
    return low, np.maximum(np.maximum(p, q), np.maximum(r, s))


def holds_zero(x: Value) -> Array:
    return np.asarray((x.low <= 0) & (x.high >= 0))


def add(a: Value, b: Value) -> Value:
    left, right = a.size(), b.size()
    counts = a.is_whole() & b.is_whole() & (left + right < 2**20)
    error = np.where(counts | (left == 0) | (right == 0), 0, left + right)
    error *= OPERATION_ERROR * roundoff(a.kind)
    return between(a.kind, a.low + b.low, a.high + b.high, a.unknown | b.unknown, error)


def on_floats(operator: str, a: Value, b: Value) -> Value:
    unknown = a.unknown | b.unknown
    if operator in ("+", "-"):
        return add(a, b if operator == "+" else negate(b))
    if operator in ("min", "max"):
        extreme = ON_INTEGERS[operator]
        return between(a.kind, extreme(a.low, b.low), extreme(a.high, b.high), unknown)
    roundings: Any = FUNCTION_ERROR
    if operator == "*":
        low, high = corners(np.multiply, a, b)
        # A term with a zero weight may be skipped, whatever it would have made of an infinity.
        unknown = unknown | (np.isnan(low) & (holds_zero(a) | holds_zero(b)))
        is_exact = (low == high) & (low == rounded(np.asarray(low), "f32"))
        roundings = OPERATION_ERROR * ~is_exact
    elif operator == "/":
        low, high = corners(np.divide, a, b)
        is_zero_by_zero = (a.size() == 0) & (b.size() == 0)
        unknown = unknown | (holds_zero(b) & ~is_zero_by_zero) | (b.size() > 2.0**126)
        unknown, roundings = unknown | (b.size() > 0) & (b.size() < 2.0**-126), DIVISION_ERROR
    elif operator == "%":
        low, high = corners(np.mod, a, b)
        turns = corners(np.floor_divide, a, b)
        unknown, roundings = unknown | (turns[0] != turns[1]), OPERATION_ERROR
        if ON_TENSIX.get() == "0.59":  # which rounds each step of a - floor(a / b) * b
            quotient = on_floats("/", a, b)
            unknown = (
                unknown | quotient.unknown | (np.floor(quotient.low) != np.floor(quotient.high))
            )
            error = (a.size() + b.size()) * DIVISION_ERROR * roundoff(a.kind)
            return between(a.kind, low, high, unknown, error)
    elif operator == "**":
        low, high = corners(np.power, a, b)
        crosses = (a.low < 0) & (a.high > 0)
        low = np.where(crosses, np.minimum(low, 0), low)
        unknown = unknown | (holds_zero(a) & (b.low <= 0)) | ((a.low < 0) & ~b.is_point())
        unknown = unknown | (crosses & np.isnan(low))
    else:
        low, high = corners(np.arctan2, a, b)
        unknown = unknown | (holds_zero(a) & (b.low <= 0))
    error = np.maximum(abs(low), abs(high)) * roundings * roundoff(a.kind)
    return between(a.kind, low, high, unknown, error)


def binary(operator: str, a: Value, b: Value) -> Value:
    if operator in ("<", "<=", ">", ">=", "==", "!="):
        return compare(operator, a, b)
    if a.kind == b.kind == "bool" and operator in ("&&", "||", "&", "|", "^"):
        return exact("bool", ON_INTEGERS[operator[0]](a.low, b.low), a.unknown | b.unknown)
    if a.kind == b.kind == "whole" and operator in ("+", "-", "*"):
        return exact("whole", ON_INTEGERS[operator](a.low, b.low))
    a, b = agree(a, b)
    if is_float(a.kind) or operator == "atan2":
        return on_floats(operator, as_float(a), as_float(b))
    if operator in ("<<", ">>"):
        return exact(a.kind, shift(operator, a.low, b.low, a.kind), a.unknown | b.unknown)
    return exact(a.kind, ON_INTEGERS[operator](a.low, b.low), a.unknown | b.unknown)


STEPS: dict[str, Callable[[Array], Any]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round": np.rint,
    "trunc": np.trunc,
}
CURVES: dict[str, Callable[[Array], Any]] = {
    **{name: getattr(np, name) for name in ("sqrt", "exp", "exp2", "expm1", "log", "log2")},
    **{name: getattr(np, name) for name in ("log1p", "sin", "cos", "tan", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sinh", "cosh", "tanh")},
    **{name: np.vectorize(getattr(math, name), otypes=["f8"]) for name in ("erf", "erfc")},
}


def step(name: str, x: Value) -> Value:
    if not is_float(x.kind):
        return x
    return between(computed(x.kind), STEPS[name](x.low), STEPS[name](x.high), x.unknown)


def curve(name: str, x: Value) -> Value:
    x = as_float(x)
    first, last = CURVES[name](x.low), CURVES[name](x.high)
    low, high = np.minimum(first, last), np.maximum(first, last)
    unknown = x.unknown | (np.isnan(first) != np.isnan(last))
    stated = COMPOSED_ERROR.get(ON_TENSIX.get(), {})
    error = np.maximum(abs(low), abs(high)) * stated.get(name, FUNCTION_ERROR) * roundoff(x.kind)
    if name in ("sin", "cos"):
        error = error + (x.high - x.low) ** 2  # for a crest between the ends
    if name == "tan":
        unknown = unknown | (first > last) | (x.high - x.low > 1)
    return between(x.kind, low, high, unknown, error)
