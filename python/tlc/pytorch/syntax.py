"""Expressions of .tl as text, with no more brackets than precedence needs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sympy
import torch

ATOM, POWER, UNARY, CAST, PRODUCT, REDUCTION, SUM, SHIFT, AND, XOR, OR, ORDER, BOTH, EITHER = range(
    14
)
PRECEDENCE = {
    "**": POWER,
    **dict.fromkeys(["*", "/", "%", "@"], PRODUCT),
    **dict.fromkeys(["+", "-"], SUM),
    **dict.fromkeys(["<<", ">>"], SHIFT),
    "&": AND,
    "^": XOR,
    "|": OR,
    **dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], ORDER),
    "&&": BOTH,
    "||": EITHER,
}
TYPE_NAMES = {
    torch.bool: "bool",
    **{getattr(torch, f"int{bits}"): f"i{bits}" for bits in (8, 16, 32, 64)},
    **{getattr(torch, f"uint{bits}"): f"u{bits}" for bits in (8, 16, 32, 64)},
    **{getattr(torch, f"float{bits}"): f"f{bits}" for bits in (16, 32, 64)},
    torch.bfloat16: "bf16",
    torch.float8_e4m3fn: "f8e4m3",
    torch.float8_e5m2: "f8e5m2",
}
SIZE_OPERATORS = {"Add": "+", "Mul": "*", "FloorDiv": "/", "CleanDiv": "/", "Mod": "%"}
SIZE_OPERATORS |= {"PythonMod": "%", "And": "&&", "Or": "||"}
SIZE_FUNCTIONS = {"Max": "max", "Min": "min"}

Size = Any  # an int, or a SymPy expression of sizes that each call chooses
Operand = Any  # an Expr, a Python number, or a Size


class Untranslatable(Exception):
    """Its text says what about the operator at hand has no translation."""


@dataclass(frozen=True, eq=False)
class Expr:
    """The value of a graph's node also has PyTorch's `dtype` and `shape`.

    .tl computes narrow floats in f32. `is_wide` says that such a value has not been rounded yet.
    """

    text: str
    precedence: int = ATOM
    dtype: Any = None
    shape: tuple[Size, ...] = ()
    is_wide: bool = False
    reshapes: Expr | None = None  # so that a chain of reshapes is written as one

    @property
    def rank(self) -> int:
        return len(self.shape)

    def __str__(self) -> str:
        return self.text

    def __getitem__(self, subscripts: Iterable[Operand]) -> Expr:
        parts = [spell(part).text for part in subscripts]
        while parts and parts[-1] == ":":
            parts.pop()
        if not parts:
            return Expr(self.text, self.precedence)
        return Expr(f"{within(self, ATOM)}[{', '.join(parts)}]")

    def __add__(self, other: Operand) -> Expr:
        return infix(self, "+", other)

    def __sub__(self, other: Operand) -> Expr:
        return infix(self, "-", other)

    def __mul__(self, other: Operand) -> Expr:
        return infix(self, "*", other)

    def __truediv__(self, other: Operand) -> Expr:
        return infix(self, "/", other)

    def __matmul__(self, other: Operand) -> Expr:
        return infix(self, "@", other)


ALL, NEW = Expr(":"), Expr("new")


def type_name(dtype: Any) -> str:
    if dtype not in TYPE_NAMES:
        raise Untranslatable(f".tl has no type for {dtype}")
    return TYPE_NAMES[dtype]


def tensor_type(dtype: Any, shape: tuple[Size, ...]) -> str:
    return f"Tensor<{type_name(dtype)}, {spell(shape)}>" if shape else type_name(dtype)


def is_narrow_float(dtype: Any) -> bool:
    return bool(dtype.is_floating_point and dtype.itemsize < 4)


def spell(value: Operand) -> Expr:
    if isinstance(value, Expr):
        return value
    if isinstance(value, bool):
        return Expr(str(value).lower())
    if isinstance(value, int | float):
        return Expr(repr(value), UNARY if math.copysign(1, value) < 0 else ATOM)
    if isinstance(value, list | tuple):
        return Expr(f"[{', '.join(spell(item).text for item in value)}]")
    if isinstance(value, sympy.Basic):
        return spell_size(value)
    raise Untranslatable(f"the value {value!r}")


def spell_size(size: Any) -> Expr:
    kind = type(size).__name__
    if size.is_Integer:
        return spell(int(size))
    if size in (sympy.true, sympy.false):
        return spell(bool(size))
    if size.is_Symbol:
        if not size.name.isupper():
            raise Untranslatable("a size that depends on data")
        return Expr(size.name)
    if size.is_Relational:
        return infix(size.lhs, size.rel_op, size.rhs)
    if size.is_Pow and size.exp.is_Integer and size.exp > 0:
        return fold("*", [size.base] * int(size.exp))
    if size.is_Add:
        first, *rest = sorted(size.args, key=lambda t: (t.could_extract_minus_sign(), t.is_number))
        total = spell(first)
        for term in rest:
            is_negative = term.could_extract_minus_sign()
            total = infix(total, "-", -term) if is_negative else infix(total, "+", term)
        return total
    if kind in SIZE_OPERATORS:
        return fold(SIZE_OPERATORS[kind], size.args)
    if kind in SIZE_FUNCTIONS:
        first, *rest = size.args
        return call(SIZE_FUNCTIONS[kind], first, size.func(*rest))
    if kind == "ToFloat":
        return cast(size.args[0], torch.float64)
    if kind in ("IntTrueDiv", "FloatTrueDiv"):
        return infix(cast(size.args[0], torch.float64), "/", size.args[1])
    if size.is_Float:
        return spell(float(size))
    raise Untranslatable(f"the size {size}")


def within(value: Operand, precedence: int) -> str:
    spelled = spell(value)
    return spelled.text if spelled.precedence <= precedence else f"({spelled.text})"


def infix(left: Operand, operator: str, right: Operand) -> Expr:
    precedence = PRECEDENCE[operator]
    loosest_left = precedence - (precedence in (POWER, ORDER) or operator == "@")
    text = f"{within(left, loosest_left)} {operator} {within(right, precedence - 1)}"
    return Expr(text, precedence)


def fold(operator: str, operands: Iterable[Operand]) -> Expr:
    first, *rest = operands
    total = spell(first)
    for operand in rest:
        total = infix(total, operator, operand)
    return total


def prefix(operator: str, operand: Operand) -> Expr:
    return Expr(operator + within(operand, POWER), UNARY)


def cast(operand: Operand, dtype: Any) -> Expr:
    return Expr(f"{within(operand, CAST)} as {type_name(dtype)}", CAST, dtype)


def call(function: str, *operands: Operand, **named: Operand) -> Expr:
    parts = [spell(operand).text for operand in operands]
    parts += [f"{name}={spell(operand)}" for name, operand in named.items()]
    return Expr(f"{function}({', '.join(parts)})")


def reduction(head: str, indices: Iterable[object], body: Expr) -> Expr:
    return Expr(f"{head}({', '.join(map(str, indices))}) {within(body, PRODUCT)}", REDUCTION)


def ranged(index: Expr, end: Operand, start: Operand = 0) -> str:
    return f"{index} in {spell(start)}..{spell(end)}"


def span(start: Size, end: Size, size: Size, step: int = 1) -> Expr:
    bounds = "" if start == 0 else spell(start), "" if end == size else spell(end)
    return Expr(":".join(map(str, bounds)) + (f":{step}" if step != 1 else ""))


def scaled(index: Expr, factor: Size) -> Expr:
    return index if factor == 1 else index * factor


def rounded(value: Expr) -> Expr:
    """As PyTorch would have stored it, for the operands of a product."""
    return cast(value, value.dtype) if value.is_wide else value
