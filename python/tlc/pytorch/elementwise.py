"""Operators that work on each element, with PyTorch's promotion of types spelled out."""

import math
from collections.abc import Callable
from typing import Any

import sympy
import torch

from .syntax import (
    Expr,
    Operand,
    Untranslatable,
    call,
    cast,
    infix,
    is_narrow_float,
    prefix,
    spell,
)
from .writer import Writer, lowers

SAME_NAME = """abs floor ceil round trunc sqrt rsqrt exp exp2 expm1 log log2 log1p erf erfc sin
cos tan asin acos atan atan2 tanh asinh acosh atanh relu sigmoid silu""".split()
FUNCTIONS = {name: name for name in SAME_NAME} | {"maximum": "max", "minimum": "min"}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
LOGIC = {"and": ("&&", "&"), "or": ("||", "|"), "xor": ("!=", "^")}


def arithmetic_type(dtype: Any) -> Any:
    return torch.float32 if is_narrow_float(dtype) else dtype


def literal(value: bool | int | float, dtype: Any) -> Expr:
    if dtype == torch.bool:
        return spell(bool(value))
    if not dtype.is_floating_point:  # PyTorch wraps a number that the type cannot hold
        limits = torch.iinfo(dtype)
        return spell((int(value) - limits.min) % 2**limits.bits + limits.min)
    if dtype != torch.float64 and math.isinf(torch.tensor(value, dtype=torch.float32)):
        return spell(math.copysign(math.inf, value))
    return spell(float(value))


def convert(value: Operand, dtype: Any) -> Expr:
    """An operand of arithmetic in `dtype`. A literal takes the type of what stands beside it."""
    if isinstance(value, bool | int | float):
        return literal(value, dtype)
    if isinstance(value, Expr) and arithmetic_type(value.dtype) == arithmetic_type(dtype):
        return value
    return cast(value, arithmetic_type(dtype))


def exactly(value: Operand, dtype: Any) -> Expr:
    """A value that has this type by itself."""
    if isinstance(value, Expr) and value.dtype == dtype and not value.is_wide:
        return value
    if not isinstance(value, bool | int | float):
        return cast(value, dtype)
    has_it_already = dtype in (torch.float32, torch.int64, torch.bool)
    return literal(value, dtype) if has_it_already else cast(literal(value, dtype), dtype)


def narrowed(w: Writer, value: Expr) -> Expr:
    """.tl computes narrow integers in i32, where PyTorch wraps after each operator."""
    is_narrow = not w.dtype.is_floating_point and w.dtype.itemsize < 4
    return cast(value, w.dtype) if is_narrow else value


def promoted(*operands: Operand) -> Any:
    def stand_in(value: Operand) -> Any:
        if isinstance(value, Expr):
            return torch.empty([1][: value.rank], dtype=value.dtype)
        return (1 if value.is_integer else 1.0) if isinstance(value, sympy.Basic) else value

    return torch.result_type(*map(stand_in, operands))


def function(name: str) -> Callable[..., Expr]:
    return lambda w, *operands: narrowed(w, call(name, *(convert(x, w.dtype) for x in operands)))


def comparison(operator: str) -> Callable[..., Expr]:
    def compare(w: Writer, a: Expr, b: Operand) -> Expr:
        dtype = promoted(a, b)
        side = exactly if is_narrow_float(dtype) else convert
        return infix(side(a, dtype), operator, side(b, dtype))

    return compare


def logic(on_truths: str, on_bits: str) -> Callable[..., Expr]:
    def combine(w: Writer, a: Expr, b: Operand) -> Expr:
        a, b = convert(a, w.dtype), convert(b, w.dtype)
        if w.dtype == torch.bool:
            return infix(a, on_truths, b)
        return narrowed(w, infix(a, on_bits, b))

    return combine


for aten, name in FUNCTIONS.items():
    lowers(aten)(function(name))
for aten, operator in COMPARISONS.items():
    lowers(f"{aten}.Tensor {aten}.Scalar")(comparison(operator))
for aten, operators in LOGIC.items():
    lowers(f"logical_{aten} bitwise_{aten}.Tensor bitwise_{aten}.Scalar")(logic(*operators))


def term(w: Writer, value: Operand, alpha: Operand) -> Expr:
    converted = convert(value, w.dtype)
    return converted if alpha == 1 else converted * convert(alpha, w.dtype)


@lowers("add.Tensor add.Scalar")
def add(w: Writer, a: Operand, b: Operand, alpha: Operand = 1) -> Expr:
    if b == 0 and not w.dtype.is_floating_point:
        return exactly(a, w.dtype)
    return narrowed(w, convert(a, w.dtype) + term(w, b, alpha))


@lowers("sub.Tensor sub.Scalar")
def subtract(w: Writer, a: Operand, b: Operand, alpha: Operand = 1) -> Expr:
    return narrowed(w, convert(a, w.dtype) - term(w, b, alpha))


@lowers("mul.Tensor mul.Scalar")
def multiply(w: Writer, a: Operand, b: Operand) -> Expr:
    if b == 1:
        return convert(a, w.dtype)
    return narrowed(w, convert(a, w.dtype) * convert(b, w.dtype))


@lowers("div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode")
def divide(w: Writer, a: Operand, b: Operand, rounding_mode: str | None = None) -> Expr:
    is_float = w.dtype.is_floating_point
    if rounding_mode == ("floor" if is_float else "trunc"):
        return narrowed(w, quotient_by_remainder(w, reused(w, a), reused(w, b)))
    quotient = convert(a, w.dtype) / convert(b, w.dtype)
    return call("trunc", quotient) if rounding_mode == "trunc" else narrowed(w, quotient)


def reused(w: Writer, value: Operand) -> Expr:
    return convert(w.operand(value) if isinstance(value, Expr) else value, w.dtype)


def straddles_zero(rest: Expr, a: Expr, b: Expr) -> Expr:
    """Whether rounding a quotient down differs from rounding it towards zero."""
    return infix(infix(rest, "!=", 0), "&&", infix(infix(a, "<", 0), "!=", infix(b, "<", 0)))


def truncated_remainder(w: Writer, a: Expr, b: Expr) -> Expr:
    if w.dtype.is_floating_point:
        return call("sign", a) * infix(call("abs", a), "%", call("abs", b))
    rest = w.name(infix(a, "%", b), f"{w.hint}_rest")  # the lowest integer has no abs
    return call("where", straddles_zero(rest, a, b), rest - b, rest)


def quotient_by_remainder(w: Writer, a: Expr, b: Expr) -> Expr:
    """Of integers towards zero, and of floats down: 1 // 0.1 is 9, though 1 / 0.1 rounds to 10."""
    rest = w.name(truncated_remainder(w, a, b), f"{w.hint}_rest")
    if not w.dtype.is_floating_point:
        return (a - rest) / b
    floored = call("round", (a - rest) / b) - straddles_zero(rest, a, b)
    return call("where", infix(b, "==", 0), a / b, floored)


@lowers("fmod.Tensor fmod.Scalar")
def fmod(w: Writer, a: Expr, b: Operand) -> Expr:
    return narrowed(w, truncated_remainder(w, reused(w, a), reused(w, b)))


@lowers("remainder.Tensor remainder.Scalar")
def remainder(w: Writer, a: Expr, b: Operand) -> Expr:
    return narrowed(w, infix(convert(a, w.dtype), "%", convert(b, w.dtype)))


def raised(base: Expr, exponent: float) -> Expr:
    if abs(exponent) == 0.5:
        return call("sqrt" if exponent > 0 else "rsqrt", base)
    is_whole = float(exponent).is_integer() and abs(exponent) < 1 << 24
    return base if exponent == 1 else infix(base, "**", int(exponent) if is_whole else exponent)


@lowers("pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar")
def power(w: Writer, base: Operand, exponent: Operand) -> Expr:
    base = convert(base, w.dtype)
    if isinstance(exponent, int | float):
        return narrowed(w, raised(base, exponent))
    return narrowed(w, infix(base, "**", convert(exponent, w.dtype)))


@lowers("neg")
def negate(w: Writer, x: Expr) -> Expr:
    return narrowed(w, prefix("-", x))


@lowers("sign")
def sign(w: Writer, x: Expr) -> Expr:
    """PyTorch's is 0 for NaN."""
    x = w.operand(x)
    return cast(infix(x, ">", 0) - infix(x, "<", 0), w.dtype)


@lowers("reciprocal")
def reciprocal(w: Writer, x: Expr) -> Expr:
    return infix(1.0, "/", convert(x, w.dtype))


@lowers("log10")
def log10(w: Writer, x: Expr) -> Expr:
    return call("log2", convert(x, w.dtype)) * math.log10(2)


@lowers("logical_not bitwise_not")
def invert(w: Writer, x: Expr) -> Expr:
    if w.dtype == torch.bool:
        return prefix("!", convert(x, torch.bool))
    return narrowed(w, prefix("~", x))


@lowers("isnan")
def is_nan(w: Writer, x: Expr) -> Expr:
    return call("isnan", x)


@lowers("isinf")
def is_infinite(w: Writer, x: Expr) -> Expr:
    return call("isinf", x)


@lowers("where.self")
def where(w: Writer, condition: Expr, a: Expr, b: Expr) -> Expr:
    return call("where", condition, convert(a, w.dtype), convert(b, w.dtype))


@lowers("masked_fill.Scalar masked_fill.Tensor")
def masked_fill(w: Writer, x: Expr, mask: Expr, value: Operand) -> Expr:
    return narrowed(w, call("where", mask, convert(value, w.dtype), x))


@lowers("clamp clamp.Tensor hardtanh")
def clamp(w: Writer, x: Expr, min: Operand = None, max: Operand = None) -> Expr:
    name = "min" if min is None else "max" if max is None else "clamp"
    operands = [convert(value, w.dtype) for value in (x, min, max) if value is not None]
    return narrowed(w, call(name, *operands))


@lowers("gelu")
def gelu(w: Writer, x: Expr, approximate: str = "none") -> Expr:
    return call("gelu_tanh" if approximate == "tanh" else "gelu", x)


@lowers("leaky_relu")
def leaky_relu(w: Writer, x: Expr, negative_slope: float = 0.01) -> Expr:
    return call("leaky_relu", x, float(negative_slope))


@lowers("elu")
def elu(w: Writer, x: Expr, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Expr:
    if input_scale != 1:
        inside = call("expm1", x * float(input_scale)) * float(alpha)
        return call("where", infix(x, ">", 0), x, inside) * float(scale)
    value = call("elu", x, float(alpha))
    return value if scale == 1 else value * float(scale)


@lowers("clone alias detach lift_fresh_copy _local_scalar_dense")
def same(w: Writer, x: Expr, memory_format: Any = None) -> Expr:
    return x


@lowers("_to_copy convert_element_type")
def to_type(w: Writer, x: Expr, dtype: Any = None, device: Any = None, **layout: Any) -> Expr:
    if device and torch.device(device).type != "cpu":
        raise Untranslatable(f"a move to the device '{device}'")
    return x if x.dtype == w.dtype else cast(exactly(x, x.dtype) if x.is_wide else x, w.dtype)
