"""Steps that add what the fusion rules look for, from random parts and in several spellings."""

from builder import Builder, Shape, Variable
from elements import INTEGERS
from formulas import ACTIVATIONS, at, broadcasting, formula, indices_of

MASK_SAMPLES = ("normal", "mask")


def outer_indices(shape: Shape) -> str:
    """A name for each of these leading axes, each followed by a comma."""
    return "".join(f"{name}, " for name in "abcefgo"[: len(shape)])


def product(b: Builder, x: Variable, columns: str, around: str = "{0}") -> Variable:
    """`around` applied to x times a weight."""
    depth, outer = x.shape[-1], outer_indices(x.shape[:-1])
    is_transposed = b.chance(0.4)
    w = b.operand((columns, depth) if is_transposed else (depth, columns))
    shape = (*x.shape[:-1], columns)
    if b.chance(0.6):
        return b.define(
            shape, around.format(f"({x} @ {f'transpose({w})' if is_transposed else w})")
        )
    factors = b.shuffled([f"{x}[{outer}k]", f"{w}[{'j, k' if is_transposed else 'k, j'}]"])
    return b.indexed(shape, f"{outer}j", around.format(f"(sum(k) {' * '.join(factors)})"))


def matmul(b: Builder) -> None:
    x, columns = b.latest(), b.axis()
    if len(x.shape) > 1 and b.chance(0.4):
        other, left = b.pick(
            ((x.shape[-1:], ()), ((*x.shape[:-2], x.shape[-1], columns), (columns,)))
        )
        y = b.define(x.shape[:-1] + left, f"({x} @ {b.operand(other)}) * 0.25")
    else:
        y = product(b, x, columns, "{0} * 0.25")
    if b.chance(0.5):
        b.define(y.shape, formula(b, y.name, broadcasting(b, y.shape)))


def large_matmul(b: Builder) -> None:
    """One side is past a block, and the others past a register tile."""
    rows, depth, columns = (b.new_axis(role) for role in b.shuffled(("long", "awkward", "short")))
    product(b, b.parameter((rows, depth)), columns, b.pick(("{0}", "relu({0})")))


def integer_matmul(b: Builder) -> None:
    x = b.latest(2, INTEGERS)
    w = b.operand((x.shape[-1], b.axis()), INTEGERS)
    b.define((*x.shape[:-1], w.shape[1]), f"{x} @ {w}", b.pick(("i32", "i64")))


def dequantise(b: Builder) -> None:
    rows, half, columns = b.axis("short"), b.axis("short"), b.axis()
    x, scale = b.operand((rows, f"2 * {half}")), b.operand((columns,))
    packed = b.parameter((columns, half), "u8", "special")
    weight = f"((({packed}[j, k / 2] >> (k % 2 * 4)) & 15) - 8) * {scale}[j]"
    b.indexed((rows, columns), "i, j", f"sum(k) {x}[i, k] * {weight} * 0.125")


def siblings(b: Builder) -> None:
    x, columns = b.latest(), b.axis()
    gate, up = product(b, x, columns), product(b, x, columns)
    if b.chance(0.3):
        product(b, x, b.axis())
    if b.chance(0.7):
        hidden = b.define(gate.shape, f"{b.pick(ACTIVATIONS).format(gate)} * {up} * 0.125")
        if b.chance(0.6):
            product(b, hidden, b.axis("short"))


def two_layers(b: Builder) -> None:
    is_long = b.chance(0.3)
    x = b.operand((b.axis("short"), b.axis("short"))) if is_long else b.latest()
    activation = b.pick(ACTIVATIONS).format("{0} * 0.25")
    hidden = product(b, x, b.new_axis("long" if is_long else "awkward"), activation)
    if b.chance(0.3):
        hidden = b.define(hidden.shape, formula(b, hidden.name, broadcasting(b, hidden.shape)))
    product(b, hidden, b.axis("short"))


def many_rows(b: Builder) -> None:
    """Enough of them that a chain of products is run on a group of rows at a time."""
    x = b.parameter((b.new_axis("long"), b.axis("few")))
    hidden = product(b, x, b.new_axis(), b.pick(ACTIVATIONS))
    if b.chance(0.3):
        hidden = b.define(hidden.shape, f"{hidden} * {product(b, x, hidden.shape[1])}")
    product(b, hidden, b.axis("few"))


def long_reduction(b: Builder) -> None:
    """Enough terms that it is split into parts."""
    kind = b.pick(("f32", "f64", "bf16", "i32", "u8"))
    x = b.parameter((*[b.new_axis()][: b.pick((0, 1))], b.new_axis("long")), kind)
    term = b.pick((x.name, f"{x} * {x}", f"abs({x} - 1)"))
    b.define((), f"{b.pick(('sum', 'sum', 'max', 'min', 'mean', 'argmax'))}({term})", "f64")


def rows(b: Builder) -> Variable:
    return b.parameter((b.axis("few"), b.new_axis("long"))) if b.chance(0.15) else b.latest()


def softmax(b: Builder, x: Variable) -> Variable:
    spelling, outer = b.pick(("library", "operators", "indices")), outer_indices(x.shape[:-1])
    if spelling == "operators":
        named = b.define(x.shape, f"exp({x} - max({x}, axis=-1, keepdims=true))")
        return b.define(x.shape, f"{named} / sum({named}, axis=-1, keepdims=true)")
    if spelling == "library" or not outer:
        return b.define(x.shape, f"softmax({x})")
    top = b.indexed(x.shape[:-1], outer[:-2], f"max(t) {x}[{outer}t]", "f32")
    weight = f"exp({x}[{outer}t] - {top}[{outer[:-2]}])"
    total = b.indexed(x.shape[:-1], outer[:-2], f"sum(t) {weight}", "f32")
    return b.indexed(x.shape, f"{outer}t", f"{weight} / {total}[{outer[:-2]}]")


def normalise(b: Builder) -> None:
    x = rows(b)
    if b.chance(0.3):
        x = b.define(x.shape, f"{x} + {b.operand(x.shape)}")
    if b.chance(0.3):
        softmax(b, x)
        return
    weight, bias, last = b.operand(x.shape[-1:]), b.operand(x.shape[-1:]), "axis=-1, keepdims=true"
    centred = f"({x} - mean({x}, {last}))"
    forms = (
        f"log_softmax({x})",
        f"rmsnorm({x}, {weight})",
        f"rmsnorm({x}, {weight}, eps=0.01)",
        f"layernorm({x}, {weight}, {bias})",
        f"{x} * rsqrt(sum({x} * {x}, {last}) / ({x.shape[-1]}) + 0.001) * {weight}",
        f"{centred} / sqrt(mean({centred} ** 2, {last}) + 0.001)",
    )
    y = b.define(x.shape, b.pick(forms))
    if b.chance(0.3):
        product(b, y, b.axis("short"))


def statistics(b: Builder) -> None:
    """Several reductions of one tensor."""
    x = rows(b)
    sizes = indices_of(x)
    *kept, last = sizes
    for _ in range(b.pick((2, 2, 3))):
        name, term = b.pick(("sum", "sum", "max", "min")), b.pick(("{0}", "{0} * {0}", "abs({0})"))
        if kept and b.chance(0.5):
            b.indexed(x.shape[:-1], ", ".join(kept), f"{name}({last}) {term.format(at(x, sizes))}")
        else:
            b.define(x.shape[:-1], f"{name}({term.format(x)}, axis=-1)")


def mask(b: Builder, score: str, queries: str, keys: str, is_indexed: bool) -> str:
    query, key = ("s", "t") if is_indexed else (f"iota({queries})[:, new]", f"iota({keys})")
    both, row = ("[s, t]", "[t]") if is_indexed else ("", "")
    form = b.pick(("none", "causal", "causal", "window", "length", "data", "additive", "blocks"))
    if form == "none":
        return score
    if form == "additive" and b.chance(0.5):
        return f"{score} + {b.parameter((queries, keys), 'f32', b.pick(MASK_SAMPLES))}{both}"
    offset = b.pick(("", "", f" + {keys} - {queries}", " + 40", " - 1"))
    keep = b.pick((f"{key} <= {query}{offset}", f"{query}{offset} >= {key}"))
    if form == "window":
        keep += f" && {query}{offset} - {key} < {b.pick((1, 5, 40))}"
    elif form == "length":
        keep = f"{key} {b.pick(('<=', '>='))} {b.parameter((), 'i32', keys)}"
    elif form == "data":
        shape, subscript = b.pick((((queries, keys), both), ((keys,), row)))
        keep = f"{b.parameter(shape, 'bool', b.pick(MASK_SAMPLES))}{subscript}"
    elif form == "blocks":
        keep = f"{key} / 4 <= ({query}{offset}) / 4"
    fill = b.pick(("-inf",) * 5 + ("-1e30", "-1e4"))
    if form == "additive":
        return f"{score} + where({keep}, 0, {fill})"
    if is_indexed and b.chance(0.5):
        return f"if {keep} {{ {score} }} else {{ {fill} }}"
    return b.pick((f"where({keep}, {score}, {fill})", f"where(!({keep}), {fill}, {score})"))


def attention(b: Builder) -> None:
    is_long = b.chance(0.4)
    keys = b.new_axis("long" if is_long else "awkward")
    queries = (
        keys if b.chance(0.1 if is_long else 0.4) else b.new_axis(b.pick(("short", "awkward")))
    )
    depth, width = (b.axis("few" if is_long else "short") for _ in range(2))
    heads: Shape = (b.axis("few"),) if b.chance(0.5) else ()
    group = b.pick(("2", "3")) if heads and b.chance(0.3) else ""
    query_heads = (f"{heads[0]} * {group}",) if group else heads
    q = b.operand((*query_heads, queries, depth))
    k, v = b.operand((*heads, keys, depth)), b.operand((*heads, keys, width))
    head = "h, " * len(heads)
    shared = f"h / {group}, " if group else head

    is_indexed = bool(group) or b.chance(0.4)
    score = (
        f"(sum(d) {q}[{head}s, d] * {k}[{shared}t, d])" if is_indexed else f"{q} @ transpose({k})"
    )
    score += b.pick(("", " * 0.5", " * 4", f" * rsqrt({depth})", f" / sqrt({depth})"))
    if b.chance(0.25):
        score = f"3 * tanh({score} / 3)"
    score = mask(b, score, queries, keys, is_indexed)
    shape = (*query_heads, queries, keys)
    scores = b.indexed(shape, f"{head}s, t", score) if is_indexed else b.define(shape, score)

    out = (*query_heads, queries, width)
    if not group and b.chance(0.2):
        weight = b.define(shape, f"exp({scores} - max({scores}, axis=-1, keepdims=true))")
        b.define(out, f"{weight} @ {v} / sum({weight}, axis=-1, keepdims=true)")
    elif group or b.chance(0.3):
        weight = softmax(b, scores)
        b.indexed(out, f"{head}s, d", f"sum(t) {weight}[{head}s, t] * {v}[{shared}t, d]")
    else:
        b.define(out, f"{softmax(b, scores)} @ {v}")
