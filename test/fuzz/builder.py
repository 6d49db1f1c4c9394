"""A program in the making. The oracle runs each statement as it is written, so one that would fail,
cost too much or leave nothing to check is taken back."""

import math
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from bounds import ON_TENSIX, Value, exact
from case import BLOCK_FLOATS, ENTRY, Settings, Sizes, argument
from elements import FLOATS, is_float
from functions import RunError, UndecidedError
from oracle import Oracle
from syntax import Parser, parse_block, parse_definitions

Shape = tuple[str, ...]
T = TypeVar("T")


@dataclass(frozen=True)
class Scale:
    sizes: dict[str, tuple[int, ...]]  # for each role that an axis can have
    elements: int  # the most in a tensor of free shape
    work: int  # multiplies what the oracle may spend


SMALL = Scale(
    {
        "few": (1, 2, 2, 3, 3),
        "short": (1, 2, 3, 4, 5, 7, 8, 9),
        "awkward": (1, 1, 2, 3, 5, 7, 8, 9, 13, 15, 16, 17, 23, 25, 31, 32, 33, 49, 65, 67),
        "medium": (33, 49, 50, 65, 97),
        "long": (97, 129, 131, 193, 257, 259, 385, 513),
    },
    elements=800,
    work=1,
)
# Several blocks, whole or not, and enough work for threads.
LARGE = Scale(
    {
        "few": (2, 3, 4, 6),
        "short": (4, 12, 16, 19, 24, 32),
        "awkward": (48, 63, 64, 64, 70, 96, 100, 127, 128, 128, 130, 192, 200, 256, 260),
        "medium": (128, 144, 191, 256, 300),
        "long": (512, 768, 1000, 1024, 1031, 2048, 4100),
    },
    elements=40_000,
    work=20,
)
MOST_STATEMENTS = 600  # that one of the program's may run
USUAL_FLOATS = ("f32",) * 12 + ("bf16", "f16") * 2 + FLOATS


class RejectedError(Exception):
    """The step does not fit the program."""


@dataclass(frozen=True)
class Variable:
    name: str
    kind: str
    shape: Shape
    is_mutable: bool = False
    sample: str = "normal"  # of a parameter

    def __str__(self) -> str:
        return self.name

    @property
    def type(self) -> str:
        return f"Tensor<{self.kind}, [{', '.join(self.shape)}]>" if self.shape else self.kind

    @property
    def declaration(self) -> str:
        return f"{self.name}: {'ref ' * self.is_mutable}{self.type}"


def mentions(text: str, name: str) -> bool:
    return re.search(rf"\b{name}\b", text) is not None


@dataclass
class Draft:
    seed: int
    settings: Settings
    sizes: list[Sizes]
    hints: str = ""
    helpers: list[str] = field(default_factory=list)
    parameters: list[Variable] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)  # parameters too
    results: list[Variable] = field(default_factory=list)

    def copy(self) -> "Draft":
        lists: dict[str, Any] = {k: list(v) for k, v in vars(self).items() if isinstance(v, list)}
        return replace(self, **lists | {"sizes": [dict(sizes) for sizes in self.sizes]})

    def text(self) -> str:
        statements = [*self.statements, f"return {grouped([r.name for r in self.results])}"]
        body = "\n".join(statements).replace("\n", "\n  ")
        parameters = [p for p in self.parameters if mentions(body, p.name)]
        results = grouped([r.type for r in self.results])
        code = " ".join([body, results, *(f"{p.type} {p.sample}" for p in parameters)])
        axes = [axis for axis in self.sizes[0] if mentions(code, axis)]
        unbound = [axis for axis in axes if not any(axis in p.shape for p in parameters)]
        parameters += [Variable(f"sized_{axis}", "f32", (axis,)) for axis in unbound]
        inputs = [f"{p}={p.sample.replace(' ', '')}" for p in parameters if p.sample != "normal"]
        sizes = [" ".join(f"{axis}={sizes[axis]}" for axis in axes) for sizes in self.sizes]
        settings = [f"{name}={value}" for name, value in asdict(self.settings).items() if value]
        lines = [
            f"# seed: {self.seed}",
            f"# sizes: {' | '.join(sizes)}",
            f"# inputs: {' '.join(inputs)}",
            f"# settings: {' '.join(settings)}",
            *(text for text in self.helpers if mentions(body, re.findall(r"(\w+) ?[({]", text)[0])),
            f"fn {ENTRY}({', '.join(p.declaration for p in parameters)})"
            f" -> {results} {self.hints}{{",
        ]
        return "\n".join([*lines, f"  {body}", "}", ""])


def grouped(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"({', '.join(items)})"


def tight_elements(value: Value) -> int:
    """How many elements have a bound that a wrong value would be unlikely to meet."""
    finite = abs(value.low[np.isfinite(value.low)]) if is_float(value.kind) else value.low[None][:0]
    if not finite.size:
        return int((~value.unknown).sum())
    share = 0.1 if ON_TENSIX.get() else 0.01
    is_wide = value.high - value.low > share * (abs(value.low) + finite.mean())
    return int((~(is_wide | value.unknown)).sum())


class Builder:
    def __init__(self, seed: int, chance: random.Random, settings: Settings, scale: Scale) -> None:
        self.random = chance
        self.scale = scale
        ON_TENSIX.set(settings.release)
        self.fixed_share = self.pick((0, 0, 0, 0.4, 1))
        calls = 1 if self.fixed_share == 1 or settings.tensix else 2
        self.draft = Draft(seed, settings, [{} for _ in range(calls)])
        self.scopes: list[dict[str, Any]] = [{} for _ in range(calls)]
        self.work_left = 0
        self.names = 0

    def pick(self, options: Sequence[T]) -> T:
        if not options:
            raise RejectedError
        return self.random.choice(options)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return self.random.sample(items, len(items))

    def attempt(self, step: Callable[["Builder"], object]) -> bool:
        before = self.draft.copy(), [dict(scope) for scope in self.scopes], self.work_left
        try:
            step(self)
        except (RejectedError, RunError, UndecidedError):
            self.draft, self.scopes, self.work_left = before
            return False
        return True

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def new_axis(self, role: str = "awkward") -> str:
        """A size, as a name or as a number. Only the first call gets a long one."""
        second = "few" if role == "few" else "short"
        sizes = [self.pick(self.scale.sizes[role]), self.pick(self.scale.sizes[second])]
        if self.chance(0.15):
            sizes[self.chance(0.85)] = 0
        if self.chance(self.fixed_share):
            return str(sizes[0])
        name = self.name("N")
        for known, scope, size in zip(self.draft.sizes, self.scopes, sizes, strict=False):
            known[name], scope[name] = size, exact("i64", size)
        return name

    def axis(self, role: str = "awkward") -> str:
        known = [
            name for name, size in self.draft.sizes[0].items() if size in self.scale.sizes[role]
        ]
        return self.pick(known) if known and self.chance(0.4) else self.new_axis(role)

    def count(self, shape: Shape) -> int:
        """The elements of such a tensor in the largest call."""
        sizes = parse_block("\n".join(shape)).parts
        shapes = [[int(oracle.value(size).low) for size in sizes] for oracle in self.oracles()]
        if any(size < 0 for shape in shapes for size in shape):
            raise RejectedError
        return max(map(math.prod, shapes))

    def shape(self, rank: int | None = None) -> Shape:
        shape: Shape = ()
        for _ in range(rank or self.pick((1, 2, 2, 3) * 6 + (4, 4, 5))):
            room = self.scale.elements // max(self.count(shape), 1)
            fitting = (role for role in ("awkward", "short") if room > self.typical_large(role))
            shape = (self.axis(next(fitting, "few")), *shape)
        return shape if self.chance(0.7) else shape[::-1]

    def typical_large(self, role: str) -> int:
        return max(self.scale.sizes[role]) * 2 // 3

    def float_kind(self) -> str:
        return self.pick(USUAL_FLOATS)

    def oracles(self) -> list[Oracle]:
        definitions = parse_definitions("\n".join(self.draft.helpers))
        oracles = [Oracle(definitions) for _ in self.scopes]
        for oracle, scope in zip(oracles, self.scopes, strict=True):
            oracle.scope = oracle.scope.new_child(scope)
        return oracles

    def parameter(self, shape: Shape, kind: str = "", sample: str = "normal") -> Variable:
        if self.count(shape) > self.work_left:
            raise RejectedError
        is_ref = bool(shape) and sample == "normal" and self.chance(0.15)
        variable = Variable(self.name("x"), kind or self.float_kind(), shape, is_ref, sample)
        may_be_blocks = shape and not (kind or is_ref) and sample == "normal"
        if ON_TENSIX.get() and may_be_blocks and variable.kind == "f32" and self.chance(0.1):
            variable = replace(variable, sample=self.pick(list(BLOCK_FLOATS)))
        self.reset_parameters([variable])
        self.draft.parameters.append(variable)
        self.draft.variables.append(variable)
        return variable

    def reset_parameters(self, parameters: list[Variable]) -> None:
        for p in parameters:
            declared = Parser(p.declaration).declaration()
            for call, (sizes, scope) in enumerate(zip(self.draft.sizes, self.scopes, strict=True)):
                scope[p.name] = argument((self.draft.seed, call), sizes, declared, p.sample)

    def known(self, kinds: Sequence[str]) -> list[Variable]:
        samples = ("normal", *BLOCK_FLOATS)
        return [v for v in self.draft.variables if v.kind in kinds and v.sample in samples]

    def operand(self, shape: Shape, kinds: Sequence[str] = FLOATS) -> Variable:
        known = [v for v in self.known(kinds) if v.shape == shape]
        if known and self.chance(0.65):
            return self.pick(known[-3:])
        return self.parameter(shape, "" if kinds is FLOATS else self.pick(kinds))

    def latest(self, least_rank: int = 1, kinds: Sequence[str] = FLOATS) -> Variable:
        """Mostly a recent value, so that steps form chains."""
        known = [v for v in self.known(kinds) if len(v.shape) >= least_rank]
        if known and self.chance(0.9):
            return self.pick(known[-1:] * 2 + known[-3:])
        return self.operand(self.shape(self.pick((least_rank, 2, least_rank + 1)) or 1), kinds)

    def mutable(self, least_rank: int = 1) -> Variable:
        x = self.latest(least_rank)
        return x if x.is_mutable else self.variable(x.shape, x.name)

    def emit(self, statement: str) -> None:
        trees = parse_block(statement).parts
        for oracle, scope in zip(self.oracles(), self.scopes, strict=True):
            before, oracle.statements_left = dict(scope), MOST_STATEMENTS
            for tree in trees:
                oracle.run(tree)
            self.work_left -= oracle.work
            changed = [v for name, v in scope.items() if v is not before.get(name)]
            values = [value for value in changed if isinstance(value, Value)]
            if self.work_left < 0 or any(tight_elements(v) < 0.7 * v.low.size for v in values):
                raise RejectedError
        self.draft.statements.append(statement)

    def remember(self, name: str, shape: Shape, is_mutable: bool = False) -> Variable:
        self.draft.variables.append(Variable(name, self.scopes[0][name].kind, shape, is_mutable))
        return self.draft.variables[-1]

    def variable(self, shape: Shape, initial: str = "", kind: str = "") -> Variable:
        kind = kind or (self.float_kind() if self.chance(0.25) else "f32")
        declared = Variable(self.name("t"), kind, shape)
        self.emit(f"var {declared.declaration}" + (initial and f" = {initial}"))
        return self.remember(declared.name, shape, True)

    def define(self, shape: Shape, value: str, kind: str = "") -> Variable:
        """Names a value: a float, unless `kind` says otherwise."""
        if kind or self.chance(0.3):
            return self.variable(shape, value, kind)
        name = self.name("t")
        self.emit(f"const {name} = {value}")
        return self.remember(name, shape)

    def indexed(self, shape: Shape, indices: str, value: str, kind: str = "") -> Variable:
        y = self.variable(shape, kind=kind)
        self.emit(f"{y}[{indices}] = {value}")
        return y
