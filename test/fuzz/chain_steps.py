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
    form = b.pick(("edge", "edge", "edge", "edge", "band", "random", "data", "length", "pair"))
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


class Chain:
    """At most one part is twisted: with more, no rule would come near it."""

    def __init__(self, b: Builder, parts: tuple[str, ...]) -> None:
        self.b = b
        self.twist = b.pick(parts) if b.chance(0.6) else ""
        roles = b.pick((("short", "long"), ("awkward", "long"), ("medium", "medium")))
        self.shape = tuple(map(b.new_axis, roles))

    def vary(self, part: str, usual: str, *twisted: str) -> str:
        return self.b.pick(twisted) if part == self.twist else usual

    def named(self, value: str) -> str:
        """In a tensor of its own, or written out wherever it is used."""
        if self.b.chance(0.6):
            return f"({value})"
        return (
            f"{self.b.indexed(self.shape, 's, t', value, self.vary('type', 'f32', 'bf16'))}[s, t]"
        )

    def scores(self, fill: str) -> str:
        b, depth = self.b, self.b.axis("few")
        q, k = (b.operand((size, depth)) for size in self.shape)
        value = b.pick(SCALES).format(f"(sum(d) {q}[s, d] * {k}[t, d])")
        for _ in range(b.pick((0, 1, 1, 1, 1, 2))):
            value = masked(b, value, self.shape, self.vary("fill", fill, "-9", "0", "1"))
        if self.twist == "sign":
            value = f"{masked(b, value, self.shape, b.pick(('inf', '-inf')))} * -0.5"
        usual = b.pick(("{0}", "{0}", "{0} * 0.5", "{0} + t * 0.01"))
        after = self.vary("after", usual, "tanh({0})", "max({0}, -3)", "({0}) as f16")
        return f"{b.indexed(self.shape, 's, t', after.format(value), 'f32')}[s, t]"

    def total(self, name: str, term: str) -> str:
        value = f"{name}(t in 0..{self.shape[1]}) ({term})"
        return f"{self.b.indexed(self.shape[:1], 's', value, 'f32')}[s]"

    def finish(self, weight: str, others: list[str]) -> None:
        b, keys = self.b, self.shape[1]
        other = b.pick(others)
        term = self.vary(
            "term", weight, *(f"{weight} {sign} {other}" for sign in "**+"), f"{weight} * {weight}"
        )
        if self.twist == "formula":
            term = formula(b, weight, partial(b.pick, others), 1)
        if b.chance(0.15):
            term = masked(b, f"({term})", self.shape, "0")
        if self.twist == "extra":
            self.total(b.pick(("sum", "max", "min")), b.pick((weight, other)))
        v = b.operand((keys, b.axis("few")))
        value = f"sum(t in {self.vary('range', '0', '1', 's')}..{keys}) ({term}) * {v}[t, d]"
        b.indexed((self.shape[0], v.shape[1]), "s, d", value)


COMMON_TWISTS = ("type", "fill", "after", "term", "formula", "extra", "extra", "range")


def near_attention(b: Builder) -> None:
    chain = Chain(b, (*COMMON_TWISTS, "sign", "peak", "sink", "gap", "gap", "minimum"))
    score = chain.scores(chain.vary("minimum", "-inf", "inf"))
    peak = chain.vary("peak", score, f"{score} * 0.5", masked(b, score, chain.shape, "-inf"))
    top = chain.total(chain.vary("minimum", "max", "min"), peak)
    top = chain.vary("sink", top, f"max({top}, {b.operand(chain.shape[:1])}[s])")
    gap = chain.vary("minimum", f"({score} - {top})", f"({top} - {score})")
    factors = ("0.5", "-0.25", "0", b.operand(()).name)
    gap = chain.vary(
        "gap", gap, *(f"{gap} * {x}" for x in factors), f"{gap} + 1", f"max({gap}, -4)"
    )
    weight = chain.named(f"{b.pick(('exp', 'exp', 'exp', 'exp2'))}({gap})")
    total = chain.total("sum", weight)
    share = chain.named(b.pick((f"{weight} / {total}", f"{weight} * (1 / ({total} + 1))", weight)))
    if b.chance(0.2):
        b.indexed(chain.shape[:1], "s", f"{top} + log({total})")
    chain.finish(share, [f"max({score}, -5)", f"max({top}, -5)", total])


def near_layers(b: Builder) -> None:
    chain = Chain(b, COMMON_TWISTS)
    score = chain.scores("0")
    weight = chain.named(b.pick((*ACTIVATIONS, "{0}", "{0}", "exp({0})")).format(score))
    others = [score, f"{b.operand(chain.shape[1:])}[t]"]
    if b.chance(0.4):
        others.append(chain.total(b.pick(("sum", "max")), f"{weight} * 0.0625"))
    chain.finish(weight, others)
