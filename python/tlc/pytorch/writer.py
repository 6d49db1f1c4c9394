"""The body of a function, a statement at a time, and the table of operators that write it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from .syntax import Expr, Size, tensor_type

# A variable may not take the name of a keyword, or hide anything that a translation uses.
RESERVED = """
as break const continue else extern false fn for if import in kernel ref return struct true type var
while with new inf nan pi out bool string i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 f8e4m3
f8e5m2 full iota transpose permute reshape concat pad sum prod max min mean any all argmax argmin
cumsum sort argsort top_k clamp where abs sign floor ceil round trunc sqrt rsqrt exp exp2 expm1 log
log2 log1p erf erfc pow sin cos tan asin acos atan atan2 tanh asinh acosh atanh isnan isinf relu
leaky_relu elu sigmoid silu softplus gelu gelu_tanh softmax log_softmax rmsnorm layernorm assert
""".split()
LONGEST_LINE = 100

Lowering = TypeVar("Lowering", bound=Callable[..., Any])
LOWERINGS: dict[str, Callable[..., Any]] = {}


def lowers(operators: str) -> Callable[[Lowering], Lowering]:
    """Marks the translation of these ATen operators. It takes a Writer, then their arguments.

    It gives an Expr, or a tuple of them in which None stands for a result that it cannot give.
    """

    def register(lowering: Lowering) -> Lowering:
        for name in operators.split():
            LOWERINGS[name if "." in name else f"{name}.default"] = lowering
        return lowering

    return register


def indices(letters: str, count: int | None = None) -> list[Expr]:
    """Single letters are kept for the indices of statements."""
    return [Expr(letter) for letter in letters[:count]]


def axes_of(rank: int) -> list[Expr]:
    return indices("ijklmnpq", rank)


class Writer:
    """`dtype`, `shape` and `hint` describe the result of the operator at hand, or its first."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.variables: set[str] = set()
        self.heading = self.written_heading = ""
        self.hint = "value"
        self.dtype: Any = None
        self.shape: tuple[Size, ...] = ()

    def fresh(self, hint: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", hint).strip("_").lower() or "value"
        if not stem[0].isalpha():
            stem = f"layer_{stem}"
        name, number = stem, 1
        while name in self.variables or name in RESERVED or (len(name) == 1 and name not in "xyz"):
            number += 1
            name = f"{stem}_{number}"
        self.variables.add(name)
        return name

    def say(self, statement: str) -> None:
        if self.heading != self.written_heading:
            self.written_heading = self.heading
            self.lines += [""] * bool(self.lines) + [f"  # {self.heading}"] * bool(self.heading)
        self.lines += wrap(f"  {statement}")

    def name(self, value: Expr, hint: str | None = None) -> Expr:
        """For a value that is used more than once, or within an index statement."""
        return value if value.text in self.variables else self.constant(value, hint or self.hint)

    def constant(self, value: Expr, hint: str) -> Expr:
        name = self.fresh(hint)
        self.say(f"const {name} = {value}")
        return replace(value, text=name, precedence=0, reshapes=None)

    def operand(self, value: Expr) -> Expr:
        return self.name(value, f"{self.hint}_in")

    def declare(
        self,
        first: Expr | None = None,
        keyword: str = "var",
        hint: str | None = None,
        shape: tuple[Size, ...] | None = None,
    ) -> Expr:
        """A variable like the result, which starts as zeros or as `first`, broadcast."""
        name, shape = self.fresh(hint or self.hint), shape or self.shape
        start = f" = {first}" if first else ""
        self.say(f"{keyword} {name}: {tensor_type(self.dtype, shape)}{start}")
        return Expr(name, dtype=self.dtype, shape=shape)

    def define(self, subscripts: Sequence[Expr], element: Expr) -> Expr:
        """The result, by an index statement."""
        result = self.declare()
        self.say(f"{result[subscripts]} = {element}")
        return result


def depth(text: str) -> int:
    return sum(map(text.count, "[(")) - sum(map(text.count, "])"))


def wrap(line: str) -> list[str]:
    """Breaks a long statement after an operator or a comma, as far outside brackets as it can."""
    if len(line) <= LONGEST_LINE:
        return [line]
    breaks = [
        (-depth(line[: cut.end()]), cut.end())
        for cut in re.finditer(r"(,| [-+*/@=]) ", line[:LONGEST_LINE])
        if cut.end() > LONGEST_LINE // 4 and not re.search(r"Tensor<[^>]*$", line[: cut.end()])
    ]
    if not breaks:
        return [line]
    _, end = max(breaks)
    return [line[:end].rstrip(), *wrap(" " * 6 + line[end:])]
