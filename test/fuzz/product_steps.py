"""Contractions of any form, which the back ends must turn into packed products."""

from builder import Builder, Variable
from elements import FLOATS, INTEGERS
from formulas import ACTIVATIONS, at, formula, subscripting


def contraction(b: Builder) -> None:
    """Two factors, with batch, row, column and reduced indices in any order."""
    roles = {"i": b.pick(("awkward", "medium")), "j": b.pick(("awkward", "medium")), "k": "awkward"}
    roles |= {name: "few" for name in "hlmn" if b.chance(0.2)}
    sizes = {name: b.axis(role) for name, role in roles.items()}
    kinds = FLOATS if b.chance(0.85) else INTEGERS

    def present(names: str) -> list[str]:
        found = [name for name in names if name in sizes]
        return b.shuffled(found) if b.chance(0.4) else found

    def factor(names: list[str]) -> str:
        text = at(b.operand(tuple(sizes[name] for name in names), kinds), names)
        if kinds is FLOATS and b.chance(0.25):
            return formula(b, text, subscripting(b, {name: sizes[name] for name in names}), 1)
        return text

    kept, reduced = present("hmnij"), present("lk")
    factors = [factor(present("hmilk")), factor(present("hnlkj"))]
    factors += [subscripting(b, sizes, kinds)()] * b.chance(0.15)
    value = f"(sum({', '.join(reduced)}) {' * '.join(b.shuffled(factors))})"
    shape = tuple(sizes[name] for name in kept)
    if kinds is FLOATS and b.chance(0.4):
        value = formula(b, value, subscripting(b, {name: sizes[name] for name in kept}), 1)
    y = b.operand(shape, kinds)
    if y.is_mutable or b.chance(0.2):
        y = y if y.is_mutable else b.variable(shape, y.name, y.kind)
        b.emit(f"{at(y, kept)} {b.pick(('=', '+=', '-='))} {value}")
    else:
        b.indexed(shape, ", ".join(kept), value, "" if kinds is FLOATS else b.pick(INTEGERS))


def convolution(b: Builder) -> None:
    channels, outputs, length = b.axis("short"), b.axis(), b.axis()
    taps, stride, margin = b.pick(("1", "3", b.axis("few"))), b.pick((1, 1, 2)), b.pick((0, 1))
    source = f"t * {stride} + w - {margin}"
    is_padded, is_last = margin or b.chance(0.3), b.chance(0.5)
    extent = length if is_padded else f"({length}) * {stride} + {taps}"
    x = b.operand((extent, channels) if is_last else (channels, extent))
    read = at(x, [source, "c"] if is_last else ["c", source])
    if is_padded:
        read = f"(if {source} >= 0 && {source} < {extent} {{ {read} }} else {{ 0 }})"
    value = f"(sum(c, w) {b.operand((outputs, channels, taps))}[o, c, w] * {read})"
    shape, indices = b.pick((((outputs, length), "o, t"), ((length, outputs), "t, o")))
    b.indexed(shape, indices, b.pick((*ACTIVATIONS, "{0}")).format(value))


def experts(b: Builder) -> None:
    """Each row, or each tile of rows, meets a weight that data chooses."""
    rows, depth, columns, count = b.axis(), b.axis("short"), b.axis(), b.axis("few")
    x, w = b.operand((rows, depth)), b.operand((count, depth, columns))
    chosen, y = b.parameter((rows,), "i32", count), b.variable((rows, columns), "", "f32")
    forms = (
        f"{y}[i, j] = sum(k) {x}[i, k] * {w}[{chosen}[i], k, j]",
        f"parallel for m in 0..{rows} by 8 {{ {y}[m] = {x}[m] @ {w}[{chosen}[m.start]] }}",
        f"for e in 0..{count} {{ {y} += where({chosen}[:, new] == e, {x} @ {w}[e], 0) }}",
    )
    b.emit(b.pick(forms))


def narrow_matmul(b: Builder) -> None:
    """Both operands are of the types that dot product instructions take."""
    kinds = b.pick((("bf16",), ("i8", "u8"), ("i8",), ("i8", "u8", "i16", "u16")))
    rows, depth, columns = b.axis(b.pick(("awkward", "medium"))), b.axis(), b.axis()
    sample = "normal" if kinds == ("bf16",) else "special"
    x, is_turned = b.parameter((rows, depth), b.pick(kinds), sample), b.chance(0.4)
    w = b.parameter((columns, depth) if is_turned else (depth, columns), b.pick(kinds), sample)
    product = f"{x} @ {f'transpose({w})' if is_turned else w}"
    b.define((rows, columns), product, "f32" if sample == "normal" else "i32")


def quantised_product(b: Builder) -> None:
    """Bytes or halves of bytes with a scale for each block, in rows or in interleaved panels."""
    rows, blocks, length = b.axis("short"), b.axis("few"), b.pick((32, 32, 16, 64))
    is_packed = b.chance(0.5)

    def scales(*shape: str) -> Variable:
        """Small whole numbers. Others would round with each part of an inner sum."""
        return b.parameter(shape, b.pick(("f32", "f16", "bf16")), "4")

    stored, kind = (length // 2, "u8") if is_packed else (length, b.pick(("i8", "i8", "u8")))
    place = f"j % {stored}" if is_packed else "j"
    if b.chance(0.5):
        columns = b.axis()
        w = b.parameter((columns, blocks, str(stored)), kind, "special")
        weight, scale = f"{w}[n, k, {place}]", f"{scales(columns, blocks)}[n, k]"
    else:
        panels, width = b.axis("few"), b.pick(("32", "32", "16"))
        columns = f"{panels} * {width}"
        w = b.parameter((panels, blocks, str(stored // 4), width, "4"), kind, "special")
        weight = f"{w}[n / {width}, k, {place} / 4, n % {width}, j % 4]"
        scale = f"{scales(panels, blocks, width)}[n / {width}, k, n % {width}]"
    if is_packed:
        weight = f"(({weight} >> j / {stored} * 4 & 15) - {b.pick((8, 8, 0))})"
    activation = b.pick(("i8", "i8", "i8", "u8", "f32"))
    sample = "normal" if activation == "f32" else "special"
    x = b.parameter((rows, blocks, str(length)), activation, sample)
    scale += f" * {scales(rows, blocks)}[t, k]" * b.chance(0.6)
    total = f"sum(k) {scale} * (sum(j) {weight} * {x}[t, k, j])"
    b.indexed((rows, columns), "t, n", total, "f32")
