"""Chains along one long axis that are nearly attention or nearly two layers, so that a rule
which overlooks a condition of its own gives a wrong answer."""

from functools import partial

from builder import Builder, Shape
from formulas import ACTIVATIONS, formula
from index_steps import test

SCALES = ("{0}", "{0}", "{0} * 0.5", "{0} / 2", "{0} * -0.5", "-{0}", "{0} * 0", "2 * {0}")


def hidden_by(b: Builder, shape: Shape) -> str:
    """A condition on the query s and the key t."""
    queries, keys = shape
    offset = b.pick(("0", "1", "-3", "64", "127", "128", f"{keys} - {queries}", f"{keys} / 2"))
    query, key = b.pick(("s", "s", "s * 16", "-s")), b.pick(("t", "t", "t", "t * 2", "t * 3", "-t"))
    form = b.pick(("edge", "edge", "edge", "band", "random", "data", "length", "pair"))
    if form == "edge":
        left, right = b.shuffled([key, f"{query} + {offset}"])
        return f"{left} {b.pick(('<', '<=', '>', '>=', '!='))} {right}"
    if form == "band":
        return f"abs({key} - {query} - ({offset})) {b.pick(('<', '<=', '>'))} {b.pick((1, 9, 70))}"
    if form == "random":
        return test(b, ["s", "t", "t"], shape)
    if form == "data":
        return f"{b.parameter(shape, 'bool', 'mask')}[s, t]"
    if form == "length":
        ends = b.parameter((queries,), b.pick(("i32", "i64", "u16")), keys)
        return f"t {b.pick(('<=', '>='))} {ends}[s]"
    pair = f"({hidden_by(b, shape)} {b.pick(('&&', '||'))} {hidden_by(b, shape)})"
    return b.pick((pair, f"!{pair}"))


def masked(b: Builder, value: str, shape: Shape, fill: str) -> str:
    keep = hidden_by(b, shape)
    forms = (
        f"where({keep}, {value}, {fill})",
        f"where({keep}, {fill}, {value})",
        f"(if {keep} {{ {value} }} else {{ {fill} }})",
        f"({value} * ({keep}))" if fill == "0" else f"({value} + where({keep}, 0, {fill}))",
    )
    return b.pick(forms)


def scores(b: Builder, fill: str) -> tuple[str, Shape]:
    shape = (b.new_axis(b.pick(("short", "short", "awkward"))), b.new_axis("long"))
    depth = b.axis("few")
    q, k = b.operand((shape[0], depth)), b.operand((shape[1], depth))
    value = b.pick(SCALES).format(f"(sum(d) {q}[s, d] * {k}[t, d])")
    for _ in range(b.pick((0, 1, 1, 1, 2))):
        value = masked(b, value, shape, b.pick((fill, fill, fill, "0", "-9")))
        value = b.pick(("{0}",) * 4 + ("{0} * 0.5", "tanh({0})", "({0} + t * 0.01)")).format(value)
    return f"{b.indexed(shape, 's, t', value)}[s, t]", shape


def row_total(b: Builder, shape: Shape, name: str, term: str) -> str:
    return f"{b.indexed(shape[:1], 's', f'{name}(t in 0..{shape[1]}) ({term})', 'f32')}[s]"


def finish(b: Builder, shape: Shape, weight: str, others: list[str]) -> None:
    """Totals of the weights, and now and then of something else."""
    for _ in range(b.pick((1, 1, 2))):
        term = b.pick((weight,) * 6 + (f"{weight} * {weight}", f"({weight} + 0.5)", *others))
        if b.chance(0.3):
            term = f"{term} {b.pick('**+')} {b.pick(others)}"
        if b.chance(0.2):
            term = masked(b, f"({term})", shape, "0")
        if b.chance(0.1):
            term = formula(b, f"({term})", partial(b.pick, others), 1)
        if b.chance(0.3):
            others = [*others, row_total(b, shape, b.pick(("sum", "sum", "max", "min")), term)]
            continue
        v = b.operand((shape[1], b.axis("few")))
        first = b.pick(("0",) * 8 + ("1", "s"))
        value = f"sum(t in {first}..{shape[1]}) ({term}) * {v}[t, d]"
        b.indexed((shape[0], v.shape[1]), "s, d", value)


def near_attention(b: Builder) -> None:
    is_minimum = b.chance(0.1)
    score, shape = scores(b, "inf" if is_minimum else "-inf")
    term = b.pick((score,) * 9 + (f"{score} * 0.5", masked(b, score, shape, "-inf")))
    top = row_total(b, shape, "min" if is_minimum else "max", term)
    if b.chance(0.15):
        top = f"max({top}, {b.operand(shape[:1])}[s])"
    gap = f"({top} - {score})" if is_minimum else f"({score} - {top})"
    gap = b.pick((gap,) * 6 + (f"{gap} * 0.5", f"{gap} / 3", f"{gap} + 1", f"max({gap}, -4)"))
    if b.chance(0.1):
        gap = f"({gap}) * {b.pick(('0.25', '-0.25', b.operand(()).name))}"
    weight = f"{b.pick(('exp', 'exp', 'exp', 'exp2'))}({gap})"
    if b.chance(0.4):
        weight = f"{b.indexed(shape, 's, t', weight)}[s, t]"
    total = row_total(b, shape, "sum", weight)
    share = b.pick((f"{weight} / {total}", f"{weight} * (1 / ({total} + 1))", weight))
    if b.chance(0.4):
        share = f"{b.indexed(shape, 's, t', share)}[s, t]"
    if b.chance(0.2):
        b.indexed(shape[:1], "s", f"{top} + log({total})")
    finish(b, shape, f"({share})", [f"max({score}, -5)", f"max({top}, -5)", total])


def near_layers(b: Builder) -> None:
    score, shape = scores(b, "0")
    weight = b.pick((*ACTIVATIONS, "{0}", "exp({0})")).format(score)
    others = [score, f"{b.operand(shape[1:])}[t]"]
    if b.chance(0.4):
        others.append(row_total(b, shape, b.pick(("sum", "max")), f"{weight} * 0.0625"))
    finish(b, shape, weight, others)
