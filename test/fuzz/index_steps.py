"""Steps with random index arithmetic, which tries the algebra and every test of dependence."""

from builder import Builder
from formulas import COMPARISONS, at, indices_of


def arithmetic(b: Builder, indices: list[str], sizes: tuple[str, ...], depth: int = 2) -> str:
    value = b.pick(indices)
    for _ in range(b.random.randint(1, depth)):
        n, size = b.pick((1, 2, 2, 3, 4, 8, 16)), f"({b.pick(sizes)})"
        other = arithmetic(b, indices, sizes, depth - 1) if depth > 1 else b.pick(indices)
        forms = (
            *(f"{value} {operator} {n}" for operator in "+-*/%+-"),
            *(f"{value} {operator} {other}" for operator in "+-+"),
            *(f"{value} {operator} {size}" for operator in "-/%"),
            *(f"{name}({value}, {b.pick((n, size, other))})" for name in ("min", "max")),
            *(f"{size} - {value}", f"{n} - {value}", f"{value} {b.pick('/%')} -{n}"),
            b.pick((f"{value} >> 1", f"{value} & {n}", f"{value} ^ 1", f"abs({value} - {n})")),
        )
        value = f"({b.pick(forms)})"
    return value


def test(b: Builder, indices: list[str], sizes: tuple[str, ...]) -> str:
    right = b.pick((str(b.random.randrange(9)), b.pick(indices), f"({b.pick(sizes)}) / 2"))
    if not b.draft.settings.tensix and b.chance(0.15):  # perhaps at either end of an i64
        right = b.parameter((), "i64", "special").name
    text = f"{arithmetic(b, indices, sizes)} {b.pick(COMPARISONS)} {right}"
    return f"({text} {b.pick(('&&', '||'))} {test(b, indices, sizes)})" if b.chance(0.3) else text


def inside(b: Builder, index: str, size: str) -> str:
    return b.pick((f"{index} % ({size})", f"clamp({index}, 0, {size} - 1)"))


def remap(b: Builder) -> None:
    x, shape = b.latest(), b.shape(b.pick((1, 2)))
    names, is_reduced = list("ij"[: len(shape)]), b.chance(0.3)
    indices, sizes = names + ["k"] * is_reduced, shape + x.shape
    guards, subscripts = [], []
    for size in x.shape:
        index = arithmetic(b, indices, sizes)
        if b.chance(0.5):
            guards.append(
                b.pick(
                    (f"{index} >= 0 && {index} < {size}", f"!({index} < 0 || {size} <= {index})")
                )
            )
        else:
            index = inside(b, index, size)
        subscripts.append(index)
    guards += [test(b, indices, sizes)] * b.chance(0.4)
    value = at(x, subscripts)
    if guards:
        other = f"{arithmetic(b, indices, sizes)} * 0.5"
        value = f"if {' && '.join(guards)} {{ {value} }} else {{ {other} }}"
    if is_reduced:
        first, end = (
            b.pick(("0", "-2", "i")),
            b.pick(("3", b.pick(sizes), arithmetic(b, names, sizes, 1))),
        )
        value = f"{b.pick(('sum', 'sum', 'max'))}(k in {first}..{end}) {value}"
    b.indexed(shape, ", ".join(names), value)


def masked(b: Builder) -> None:
    x = b.latest()
    sizes = indices_of(x)
    *kept, last = indices = list(sizes)
    name, fill = b.pick((("sum", "0"), ("sum", "1"), ("max", "-inf"), ("", "0")))
    value = f"where({test(b, indices, x.shape)}, {at(x, sizes)}, {fill})"
    if name and kept:
        b.indexed(x.shape[:-1], ", ".join(kept), f"{name}({last}) {value}")
    else:
        b.indexed(x.shape, ", ".join(indices), value)


def element_loop(b: Builder) -> None:
    """A loop, or the index statement that looks like it, whose turns may depend on each other."""
    y = b.variable(shape := b.shape(b.pick((1, 1, 2))), b.operand(shape).name, "f32")
    other, indices = b.variable(shape, b.operand(shape).name, "f32"), list(indices_of(y))
    margin = b.pick((0, 1, 2))

    def place() -> list[str]:
        return [
            b.pick(
                (
                    *(
                        i,
                        i,
                        i,
                        f"{i} + {margin}",
                        f"{i} - {margin}",
                        f"{size} - 1 - {i}",
                        f"{i} / 2",
                    ),
                    *(f"({size}) / 2", inside(b, arithmetic(b, indices, shape), size)),
                )
            )
            for i, size in zip(indices, shape, strict=True)
        ]

    def statement() -> str:
        reads = [at(b.pick((y, other)), place()) for _ in range(2)]
        text = f"{at(b.pick((y, y, other)), place())} {b.pick(('=', '=', '+='))} {reads[0]} * 0.5"
        text += f" - {reads[1]} * 0.25" * b.chance(0.5)
        return f"if {test(b, indices, shape)} {{ {text} }}" if b.chance(0.2) else text

    ranges = [f"{i} in {margin}..{size} - {margin}" for i, size in zip(indices, shape, strict=True)]
    if b.chance(0.25):
        b.emit(f"{at(y, ranges)} {b.pick(('=', '+='))} {at(y, place())} - {at(other, place())}")
    else:
        body = "; ".join(statement() for _ in range(b.pick((1, 1, 2))))
        b.emit(f"for {', '.join(b.shuffled(ranges))} {{ {body} }}")
