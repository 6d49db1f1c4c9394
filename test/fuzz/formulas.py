"""Random formulas of one element. Their leaves may be tensors, subscripted tensors or scalars."""

from collections.abc import Callable

from builder import Builder, Shape, Variable
from elements import FLOATS, INTEGERS

Leaf = Callable[[], str]

ACTIVATIONS = ("relu({0})", "tanh({0})", "sigmoid({0})", "silu({0})", "gelu({0})")
# None of these amplifies an error much.
GENTLE_UNARY = (
    *ACTIVATIONS,
    *("(-{0})", "abs({0})", "exp(-abs({0}))", "sqrt({0} * {0} + 1)", "log(abs({0}) + 2)"),
    *("clamp({0}, -1, 0.5)", "({0} * 0.75 + 0.25)"),
)
GENTLE_BINARY = (
    *("({0} + {1})", "({0} * 2 - {1})", "({0} * {1})", "({0} / (1 + abs({1})))", "max({0}, {1})"),
    "where({0} > {1}, {1}, {0})",
)
# Those that take any number.
TOTAL_FUNCTIONS = (
    *("abs", "sign", "floor", "ceil", "round", "trunc", "exp", "exp2", "expm1", "sin", "cos"),
    *("tan", "atan", "tanh", "asinh", "erf", "relu", "leaky_relu", "elu", "sigmoid", "softplus"),
    *("silu", "gelu", "gelu_tanh", "erfc"),
)
PARTIAL_FUNCTIONS = ("sqrt", "rsqrt", "log", "log2", "log1p", "asin", "acos", "acosh", "atanh")
UNARY = (
    *GENTLE_UNARY,
    *(f"{name}({{0}})" for name in TOTAL_FUNCTIONS),
    *(f"{name}(abs({{0}}) + 1.25)" for name in ("rsqrt", "log2", "log1p", "acosh")),
    *(f"{name}(clamp({{0}}, -0.75, 0.875))" for name in ("asin", "acos", "atanh")),
    *("({0} ** 2)", "({0} ** 3)", "(2 ** {0})", "({0} / 3)", "({0} % 0.7)", "(pi - {0})"),
    *("leaky_relu({0}, 0.2)", "elu({0}, alpha=0.5)", "({0} * 0)", "({0} + 0)", "(1 * {0})"),
    *(f"({{0}} as {kind})" for kind in FLOATS),
)
BINARY = (
    *GENTLE_BINARY,
    *("({0} + {1})", "({0} - {1})", "({0} * {1})") * 2,
    *("min({0}, {1})", "({0} / {1})", "({0} % (abs({1}) + 1))", "atan2({0}, {1})"),
    *("pow(abs({0}) + 0.5, {1})", "(({0} < {1}) * {1})"),
)
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
INTEGER_FORMS = (
    *(f"({{0}} {operator} {{1}})" for operator in "+-*/%&|^"),
    *(f"({{0}} {operator} {n})" for operator in "/%" for n in (0, 1, 3, 8)),
    *(f"({{0}} {operator} {n})" for operator in ("<<", ">>") for n in (1, 5, 31, 32, 70)),
    *("(-{0})", "(~{0})", "abs({0})", "sign({0})", "floor({0})", "({0} * 100 + 7)", "({0} & 0xf)"),
    *(
        "min({0}, {1})",
        "max({0}, {1})",
        "clamp({0}, 2, 9)",
        "({0} + ({1} > 2))",
        "({0} ** 3)",
        "({0} ** ({1} & 7))",
    ),
)


def condition(b: Builder, leaf: Leaf) -> str:
    test = f"({leaf()} {b.pick(COMPARISONS)} {b.pick((leaf(), '0', '1'))})"
    if b.chance(0.25):
        return f"({test} {b.pick(('&&', '||', '&', '|', '^'))} {condition(b, leaf)})"
    return f"(!{test})" if b.chance(0.15) else test


def formula(b: Builder, first: str, leaf: Leaf, depth: int = 2) -> str:
    """A float that depends on `first`, and so has at least its shape."""
    for _ in range(b.random.randint(1, depth)):
        other = formula(b, leaf(), leaf, depth - 1) if depth > 1 and b.chance(0.2) else ""
        if b.chance(0.5):
            first = b.pick(UNARY).format(first)
        elif b.chance(0.85):
            pair = b.shuffled([first, other or leaf()])
            first = b.pick(BINARY).format(*pair)
        else:
            first = f"where({condition(b, leaf)}, {first}, {other or b.pick((leaf(), '0.5'))})"
    return first


def integer_formula(b: Builder, first: str, leaf: Leaf) -> str:
    for _ in range(b.random.randint(1, 3)):
        # What a primitive gives for a narrow operand has no stated type, so a cast fixes one.
        kind = b.pick(INTEGERS)
        if b.chance(0.1):
            first = f"(({first} as {kind}) {b.pick(('<<', '>>'))} ({leaf()} as {kind}))"
        elif b.chance(0.1):
            first = f"(where({condition(b, leaf)}, {first}, {leaf()}) as {kind})"
        else:
            first = f"({b.pick(INTEGER_FORMS).format(first, leaf())} as {kind})"
    return first


def broadcasting(b: Builder, shape: Shape, kinds: tuple[str, ...] = FLOATS) -> Leaf:
    """Operands that broadcast to this shape."""

    def leaf() -> str:
        if not shape or b.chance(0.5):
            return b.operand(shape, kinds).name
        if len(shape) > 1 and b.chance(0.3):
            return f"{b.operand(shape[-2:-1], kinds)}[:, new]"
        if b.chance(0.7):
            return b.operand(shape[b.random.randint(0, len(shape)) :], kinds).name
        if kinds is FLOATS and b.chance(0.4):
            return b.pick((f"(iota({shape[-1]}) * 0.125)", f"({shape[0]} as f32)"))
        return b.operand(tuple(size if b.chance(0.6) else "1" for size in shape), kinds).name

    return leaf


def subscripting(b: Builder, sizes: dict[str, str], kinds: tuple[str, ...] = FLOATS) -> Leaf:
    """Elements of operands, at some of these indices."""

    def leaf() -> str:
        names = b.shuffled(list(sizes))[: b.pick((1, 2, 2, 3))]
        names = sorted(names, key=list(sizes).index) if b.chance(0.7) else names
        x = b.operand(tuple(sizes[name] for name in names), kinds)
        if b.chance(0.1):
            names[-1] = f"{sizes[names[-1]]} - 1 - {names[-1]}"
        return f"{x}[{', '.join(names)}]"

    return leaf


def indices_of(x: Variable) -> dict[str, str]:
    return dict(zip("ijklmnop", x.shape, strict=False))


def at(x: Variable, names: list[str] | dict[str, str]) -> str:
    return f"{x}[{', '.join(names)}]" if names else x.name
