"""Reads a case: its directives, its entry point, and the inputs and results that they describe."""

import contextlib
import math
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tensors import Array, Tensor, rounded

TARGETS = ("ref", "cpu", "c", "tensix")
DIRECTIVE = re.compile(
    r"^# (sizes|input|expect|targets|tolerance|explains|flags(?: \w+)?|stats \w+|after [\w-]+)"
    r": (.*)$",
    re.M,
)
IR_CLAIM = re.compile(r"(has|lacks|(\d+) times) (.+)")

Sizes = dict[str, int]


class CaseError(Exception):
    """The case is malformed, or tlc does not do what it says."""


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def softmax(x: Array) -> Array:
    weights = np.exp(x - np.max(x, axis=-1, keepdims=True))
    return np.asarray(weights / np.sum(weights, axis=-1, keepdims=True))


def erf(x: Array) -> Array:
    return np.reshape([math.erf(value) for value in np.ravel(x)], np.shape(x))


def rmsnorm(x: Array, weight: Array, eps: float = 1e-5) -> Array:
    return np.asarray(weight * x / np.sqrt(np.mean(np.square(x), axis=-1, keepdims=True) + eps))


# What `input` and `expect` lines may use, beside the sizes, the parameters and `rng`.
LIBRARY: dict[str, Any] = {
    "np": np,
    "math": math,
    "erf": erf,
    "gelu": lambda x: 0.5 * x * (1 + erf(x * math.sqrt(0.5))),
    "relu": lambda x: np.maximum(0, x),
    "rmsnorm": rmsnorm,
    "rounded": rounded,
    "sigmoid": sigmoid,
    "silu": lambda x: x * sigmoid(x),
    "softmax": softmax,
    "transpose": lambda x: np.moveaxis(x, -1, -2),
}


@dataclass(frozen=True)
class Parameter:
    name: str
    is_ref: bool
    dtype: str
    shape: str | None  # as a Python list; None for a scalar


@dataclass(frozen=True)
class Call:
    """One call of the entry point. `scope` holds the arguments as tlc will see them."""

    tensors: dict[str, Tensor]
    scalars: list[str]
    scope: dict[str, Any]


@dataclass(frozen=True)
class IrClaim:
    after: str
    text: str
    least: int
    most: float


class Case:
    def __init__(self, path: Path) -> None:
        self.path = path
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        self.directives: list[tuple[str, str]] = DIRECTIVE.findall(text)
        self.dumps = re.search(r"^# dumps\s*$", text, re.M) is not None
        self.errors = [
            (number, line.partition("# error: ")[2].strip())
            for number, line in enumerate(text.split("\n"), start=1)
            if "# error: " in line
        ]
        self.targets = self.words("targets") or list(TARGETS)
        self.tolerance = math.prod(float(word) for word in self.words("tolerance"))
        self.size_sets: list[Sizes] = [
            {name: int(size) for name, _, size in (word.partition("=") for word in group.split())}
            for group in "|".join(self.lines("sizes")).split("|")
        ]
        self.code = re.sub(r"#.*", "", text)
        functions = re.findall(
            r"^(?:fn|kernel) +(\w+) *\((.*?)\)\s*(?:->|with\b|\{)", self.code, re.M | re.S
        )
        self.entry: str | None = functions[-1][0] if functions else None
        self.signature: str = functions[-1][1] if functions else ""

    def lines(self, name: str) -> list[str]:
        return [value for key, value in self.directives if key == name]

    def words(self, name: str) -> list[str]:
        return shlex.split(" ".join(self.lines(name)))

    def validate(self) -> None:
        """Refuses a case in which a claim would never be checked."""
        named = {key.split()[1] for key, _ in self.directives if re.match("stats |flags ", key)}
        if unknown := (set(self.targets) - set(TARGETS)) | (named - set(self.targets)):
            raise CaseError(f"the case does not run on the target {sorted(unknown)[0]!r}")
        if not (self.ir_claims() or self.errors or self.lines("expect") or self.lines("explains")):
            raise CaseError("the case has no `expect`, `error`, `after` or `explains` line")

    def flags(self, target: str) -> tuple[list[str], list[str]]:
        """The case's -D options, each as one word, and its other options."""
        defines, others = [], []
        words = iter(self.words("flags") + self.words(f"flags {target}"))
        for word in words:
            if word.startswith("-D"):
                defines.append(word + next(words) if word == "-D" else word)
            else:
                others.append(word)
        return defines, others

    def ir_claims(self) -> list[IrClaim]:
        claims = []
        for key, value in self.directives:
            if not key.startswith("after "):
                continue
            claim = IR_CLAIM.fullmatch(value)
            if not claim:
                raise CaseError(f"`{key}` needs `has TEXT`, `lacks TEXT` or `N times TEXT`")
            least = 1 if claim[1] == "has" else int(claim[2] or 0)
            most = math.inf if claim[1] == "has" else least
            claims.append(IrClaim(key.split()[1], " ".join(claim[3].split()), least, most))
        return claims

    def definitions(self, target: str) -> dict[str, str]:
        """The top-level types and constants, after -D."""
        declared = re.findall(r"^(?:type|const) +(\w+)[^=\n]*= *(.*\S)", self.code, re.M)
        defined = (word[2:].partition("=") for word in self.flags(target)[0])
        return dict(declared) | {name: value for name, _, value in defined}

    def parameters(self, target: str) -> list[Parameter]:
        # The host passes a block float as f32.
        types = {"bfp8": "f32", "bfp4": "f32"} | self.definitions(target)
        pattern = r"(\w+) *: *(ref +)?(?:\w+< *(\w+) *, *(\[.*?\]) *>|(\w+))"
        return [
            Parameter(
                name,
                bool(ref),
                types.get(element or scalar, element or scalar),
                shape.replace("/", "//") or None,
            )
            for name, ref, element, shape, scalar in re.findall(pattern, self.signature, re.S)
        ]

    def call(self, target: str, sizes: Sizes) -> Call:
        scope = LIBRARY | {"rng": np.random.default_rng(1)}
        for name, value in self.definitions(target).items():
            with contextlib.suppress(ValueError):
                scope[name] = int(value)
        scope |= sizes
        parameters = self.parameters(target)
        for parameter in parameters:
            if parameter.name not in sizes:
                scope.pop(parameter.name, None)
        exec("\n".join(self.lines("input")), scope)
        call = Call({}, [], scope)
        for parameter in parameters:
            name = parameter.name
            if parameter.shape is None:
                call.scalars.extend([f"{name}={scope[name]}"] if name in scope else [])
                continue
            try:
                if name not in scope:
                    scope[name] = scope["rng"].normal(size=eval(parameter.shape, scope))
                call.tensors[name] = Tensor.of(scope[name], parameter.dtype)
            except (NameError, SyntaxError, TypeError, ValueError):
                if self.errors:  # a faulty program need not have a usable signature
                    continue
                raise
            scope[name] = call.tensors[name].values()
        return call

    def expected(self, target: str, call: Call) -> dict[str, Array]:
        """Every result that the `expect` lines assign, and each ref parameter."""
        scope = dict(call.scope)
        exec("\n".join(self.lines("expect")), scope)
        names = [name for name in scope if re.fullmatch(r"result\d*", name)]
        names += [parameter.name for parameter in self.parameters(target) if parameter.is_ref]
        if not names:
            raise CaseError("the `expect` lines assign no result")
        return {name: np.asarray(scope[name]) for name in names}
