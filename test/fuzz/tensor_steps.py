"""Steps that add operations on whole tensors, and index statements."""

from builder import Builder, Shape
from elements import ELEMENTS, FLOATS, INTEGERS, bits, is_float
from formulas import (
    COMPARISONS,
    PARTIAL_FUNCTIONS,
    TOTAL_FUNCTIONS,
    at,
    broadcasting,
    condition,
    formula,
    indices_of,
    integer_formula,
    subscripting,
)
from syntax import REDUCTIONS

NUMBERS = (*INTEGERS, *FLOATS)


def with_size(shape: Shape, axis: int, *sizes: str) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def elementwise(b: Builder) -> None:
    x = b.latest()
    b.define(x.shape, formula(b, x.name, broadcasting(b, x.shape), 3))


def indexed_map(b: Builder) -> None:
    x = b.latest()
    sizes = indices_of(x)
    order = b.shuffled(list(sizes)) if b.chance(0.4) else list(sizes)
    value = formula(b, at(x, sizes), subscripting(b, sizes))
    b.indexed(tuple(sizes[name] for name in order), ", ".join(order), value)


def integers(b: Builder) -> None:
    x = b.latest(1, INTEGERS)
    x = b.parameter(x.shape, b.pick(INTEGERS), "special") if b.chance(0.5) else x
    leaf = broadcasting(b, x.shape, INTEGERS)
    if b.chance(0.3):
        leaf = b.parameter(x.shape, b.pick(INTEGERS), "special").__str__
    y = b.define(x.shape, integer_formula(b, x.name, leaf), b.pick(INTEGERS))
    if b.chance(0.3):
        b.define(x.shape, f"({y} % 16) * {b.operand(x.shape)}")


def special_values(b: Builder) -> None:
    shape = b.shape(b.pick((1, 2)))
    x, other = (b.parameter(shape, "", "special") for _ in range(2))
    forms = [f"{name}({x})" for name in (*TOTAL_FUNCTIONS, *PARTIAL_FUNCTIONS)]
    forms += [f"{name}({x}, {other})" for name in ("max", "min", "pow", "atan2")] * 2
    forms += [f"{x} {operator} {other}" for operator in ("+", "-", "*", "%", *COMPARISONS)]
    forms += [f"isnan({x})", f"isinf({x})", f"clamp({x}, -1, 2)", f"!({x} < {other})"] * 3
    forms += [f"{x} - {x}", f"{x} == {x}", f"{x} - max({x}, axis=-1, keepdims=true)"]
    forms += [f"{name}({x}, axis=-1, keepdims=true)" for name in ("argmax", "argmin", "min", "sum")]
    b.define(shape, b.pick(forms), "f64" if b.chance(0.2) else "f32")


def convert(b: Builder) -> None:
    x = b.latest(1, ELEMENTS)
    x = b.parameter(x.shape, b.pick(NUMBERS), "special") if b.chance(0.5) else x
    kind = b.pick(ELEMENTS)
    if b.chance(0.25):
        first = b.pick(NUMBERS)
        kind = b.pick([other for other in NUMBERS if bits(other) == bits(first)])
        b.define(x.shape, f"bitcast({x} as {first}, {kind})", kind)
    else:
        b.define(x.shape, f"{b.pick((x.name, f'({x} * 50)'))} as {kind}", kind)


def logic(b: Builder) -> None:
    x = b.latest(1, b.pick((FLOATS, INTEGERS)))
    test = condition(b, broadcasting(b, x.shape, FLOATS if is_float(x.kind) else INTEGERS))
    mask = b.define(x.shape, f"{test} {b.pick('&|^')} {b.operand(x.shape, ('bool',))}", "bool")
    name = b.pick(("any", "all", "sum"))
    b.define(x.shape[:-1], f"{name}({mask}, axis=-1)", "i32" if name == "sum" else "bool")
    b.define(x.shape, f"where({mask}, {x}, 3)", x.kind)


def make(b: Builder) -> None:
    x = b.latest()
    sizes = f"[{', '.join(x.shape)}]"
    forms = [f"{name}({sizes})" for name in ("zeros", "ones", "zeros_f16", "ones_f16")]
    forms += [f"full({sizes}, 1.5)", f"iota({x.shape[-1]})", f"len({x})", f"dim({x}, 0)"]
    b.define(x.shape, f"{x} {b.pick('+-')} {b.pick(forms)}")
    if b.chance(0.3):
        b.define((*x.shape, "3"), f"{x}[{':, ' * len(x.shape)}new] * [1.5, -2.0, 0.25]")


def reduce(b: Builder) -> None:
    x = b.latest(1, FLOATS if b.chance(0.8) else INTEGERS)
    name, axis = b.pick((*REDUCTIONS, "sum", "max", "mean")), b.random.randrange(len(x.shape))
    kind = "i64" if name.startswith("arg") else "" if is_float(x.kind) else "f64"
    spelled = axis - len(x.shape) * b.chance(0.5)
    if b.chance(0.2):
        b.define((), f"{name}({x})", kind)
    elif b.chance(0.5):
        b.define(with_size(x.shape, axis), f"{name}({x}, axis={spelled})", kind)
    else:
        kept = f"{name}({x}, axis={spelled}, keepdims=true)"
        b.define(x.shape, f"{x} {b.pick('-*+')} {kept}", kind and "f64")


def indexed_reduce(b: Builder) -> None:
    x = b.latest()
    sizes, name = indices_of(x), b.pick((*REDUCTIONS, "sum", "sum"))
    is_position = name.startswith("arg")
    reduced = b.shuffled(list(sizes))[: 1 if is_position else b.pick((1, 1, 2))]
    kept = [index for index in sizes if index not in reduced]
    head, term = ", ".join(reduced), at(x, sizes)
    if b.chance(0.6):
        term = formula(b, term, subscripting(b, sizes))
    if len(reduced) == 1 and b.chance(0.3):
        end = sizes[head]
        ranges = [f"1..{end}", f"0..({end}) / 2"] + [f"0..min({i} + 1, {end})" for i in kept]
        head += f" in {b.pick(ranges)}"
    value, kind = f"{name}({head}) {term}", "i64" * is_position
    if kept:
        b.indexed(tuple(sizes[index] for index in kept), ", ".join(kept), value, kind)
    else:
        b.define((), value, kind)


def across_axes(b: Builder) -> None:
    x = b.latest(2)
    axes, every = b.shuffled(range(len(x.shape)))[:2], " * ".join(f"({n})" for n in x.shape)
    name, other = b.pick(("sum", "max", "min")), b.operand(x.shape)
    left = tuple(size for axis, size in enumerate(x.shape) if axis not in axes)
    forms = (
        (left, f"{name}({x}, axis={axes})"),
        (x.shape, f"{x} - {name}({x}, axis={axes}, keepdims=true)"),
        ((every,), f"cumsum({x})"),
        ((every,), f"reshape(transpose({x}), [-1])"),
        (("3", *x.shape), f"[{x}, {other} * 2, -{x}]"),
    )
    b.define(*b.pick(forms))


def transpose(b: Builder) -> None:
    x = b.latest(2)
    b.define((*x.shape[:-2], x.shape[-1], x.shape[-2]), f"transpose({x})")


def rearrange(b: Builder) -> None:
    x = b.latest(1, FLOATS if b.chance(0.8) else ELEMENTS)
    axis = b.random.randrange(len(x.shape))
    size, other = x.shape[axis], b.axis("short")
    order = b.shuffled(range(len(x.shape)))
    merged = (*x.shape[:-2], " * ".join(f"({size})" for size in x.shape[-2:]))
    form = b.pick(("permute", "reshape", "concat", "pad"))
    if form == "permute":
        shape, value = tuple(x.shape[i] for i in order), f"permute({x}, {order})"
    elif form == "reshape":
        shape = b.pick((merged, tuple(x.shape[i] for i in order), ("1", *x.shape)))
        value = f"reshape({x}, [{', '.join(shape)}])"
    elif form == "concat":
        pair = b.shuffled([x, b.operand(with_size(x.shape, axis, other), (x.kind,))])
        shape = with_size(x.shape, axis, f"{size} + {other}")
        value = f"concat({pair[0]}, {pair[1]}, axis={axis})"
    else:
        before, fill = b.pick(("0", "1", "3")), b.pick(("", ", value=1")) * (x.kind != "bool")
        shape = with_size(x.shape, axis, f"{size} + {other} + {before}")
        value = f"pad({x}, {before}, {other}, axis={axis}{fill})"
    b.define(shape, value, "" if is_float(x.kind) else x.kind)


def cut(b: Builder, shape: Shape) -> tuple[str, Shape]:
    """A subscript of slices, and the shape that it leaves."""
    parts, left = [], list[str]()
    for size in shape[: b.random.randint(1, len(shape))]:
        half = f"({size}) / 2"
        part, *length = b.pick(
            (
                *[(":", size)] * 2,
                (f"1:{size}", f"{size} - 1"),
                (f":{half}", half),
                (f"{half}:", f"{size} - {half}"),
                (f"0:{size}:2", f"({size} + 1) / 2"),
                (b.pick(("0", half, f"{size} - 1")),),
            )
        )
        parts.append(part)
        left += length
    return ", ".join(parts), (*left, *shape[len(parts) :])


def sliced(b: Builder) -> None:
    x = b.latest()
    subscript, shape = cut(b, x.shape)
    b.define(shape, f"{x}[{subscript}]")


def assign_slice(b: Builder) -> None:
    y = b.mutable()
    subscript, shape = cut(b, y.shape)
    value = formula(b, f"{y}[{subscript}]", broadcasting(b, shape)) if b.chance(0.5) else ""
    operator = b.pick(("=", "=", "+=", "-=", "*=", "/="))
    b.emit(f"{y}[{subscript}] {operator} {value or broadcasting(b, shape)()}")
    if b.chance(0.3):
        b.emit(f"{y}[{subscript}] {b.pick('+*')}= {broadcasting(b, shape)()}")


def fill_in_parts(b: Builder) -> None:
    """Neighbouring statements that each write some of the last axis, as a rotary embedding does."""
    x = b.latest()
    *outer, last = sizes = indices_of(x)
    half, y = x.shape[-1], b.variable((*x.shape[:-1], f"2 * ({x.shape[-1]})"))
    parts = b.pick(((last, f"{last} + {half}"), (f"2 * {last}", f"2 * {last} + 1")))
    for part in b.shuffled(parts)[: b.pick((1, 2, 2, 2))]:
        place = f"{last} in 0..{half}" if part == last else part
        b.emit(f"{at(y, [*outer, place])} = {formula(b, at(x, sizes), subscripting(b, sizes), 1)}")


def overwrite(b: Builder) -> None:
    y = b.mutable()
    b.emit(f"{y} = {formula(b, y.name, broadcasting(b, y.shape))}")


def overlap(b: Builder) -> None:
    """The right side reads what the left side writes, in another order."""
    y = b.mutable()
    sizes = indices_of(y)
    old = b.define(y.shape, y.name) if b.chance(0.3) else y
    first, rest = y.shape[0], "".join(f", {index}" for index in list(sizes)[1:])
    to, source = b.shuffled([f"1:{first}", f"0:{first} - 1"])
    forms = [
        f"{y}[{to}] = {y}[{source}] * 0.5",
        f"{at(y, sizes)} = {y}[{first} - 1 - i{rest}] + {at(y, sizes)} * 2",
        f"{y}[i in 1..{first}{rest}] -= {y}[i - 1{rest}]",
        f"{y} -= {y}[0]",
        f"{y} /= 1 + sum(abs({y}), axis=-1, keepdims=true)",
    ]
    if y.shape == (first, first):
        forms += [f"{y}[i, j] = {y}[j, i]", f"{y} = {y} @ {y}", f"{y} += transpose({y})"] * 2
    b.emit(b.pick(forms))
    if old is not y:
        b.define(y.shape, f"{old} - {y}")


def guarded(b: Builder) -> None:
    x = b.latest()
    sizes = indices_of(x)
    index = b.pick(list(sizes))
    size, taps = sizes[index], b.axis("short")

    def shifted(to: str) -> str:
        return at(x, [to if name == index else name for name in sizes])

    near = f"{index} + w - 1"
    forms = (
        f"sum(w) if {index} >= w {{ {b.operand((taps,))}[w] * {shifted(f'{index} - w')} }} "
        "else { 0 }",
        f"{b.pick(('sum', 'max'))}(w in 0..3) if {near} >= 0 && {near} < {size} "
        f"{{ {shifted(near)} }} else {{ -1 }}",
        f"if {index} == 0 {{ 1 }} else if {index} % 2 == 1 {{ {shifted(f'{index} - 1')} }} "
        f"else {{ {at(x, sizes)} }}",
        f"where({index} + 2 < {size} && {shifted(f'{index} + 2')} > 0, {at(x, sizes)}, 2)",
        shifted(b.pick((f"({index} + 3) % ({size})", f"max({index} - 1, 0)", f"{index} / 2"))),
    )
    b.indexed(x.shape, ", ".join(sizes), b.pick(forms))


def gather(b: Builder) -> None:
    table = b.latest()
    count, rest = b.axis(), "".join(f", {index}" for index in list(indices_of(table))[1:])
    where = b.parameter((count,), b.pick(("i32", "i64", "u8", "u32", "i16")), table.shape[0])
    if rest and b.chance(0.3):
        x = b.operand((b.axis("short"), count))
        value = f"sum(t) {x}[i, t] * {table}[{where}[t]{rest}]"
        b.indexed((x.shape[0], *table.shape[1:]), f"i{rest}", value)
    else:
        b.indexed((count, *table.shape[1:]), f"i{rest}", f"{table}[{where}[i]{rest}]")


def scatter(b: Builder) -> None:
    x = b.latest()
    bins, rest = b.axis(), "".join(f", {index}" for index in list(indices_of(x))[1:])
    where = b.parameter(x.shape[:1], b.pick(("i32", "i64", "u16")), bins)
    if b.chance(0.3):
        b.emit(f"{b.variable((bins,), '', b.pick(INTEGERS))}[{where}[i]] += 1")
    else:
        y = b.variable((bins, *x.shape[1:]), b.pick(("", "1.5")), "f32")
        b.emit(f"{y}[{where}[i]{rest}] {b.pick(('=', '+=', '-='))} {x}[i{rest}]")


def split_axis(b: Builder) -> None:
    """Heads side by side in one axis."""
    x = b.latest(2)
    rows, columns, rest = *x.shape[:2], "".join(f", {i}" for i in list(indices_of(x))[2:])
    flat = b.indexed(
        (f"({rows}) * ({columns})", *x.shape[2:]), f"i * ({columns}) + j{rest}", f"{x}[i, j{rest}]"
    )
    value = f"{flat}[j * ({rows}) + i{rest}]"
    b.indexed(x.shape, f"i, j{rest}", f"{value} - {x}[i, j{rest}]" if b.chance(0.5) else value)


def ordered(b: Builder) -> None:
    x = b.latest(1, FLOATS if b.chance(0.6) else INTEGERS)
    form = b.pick(("cumsum", "cumsum", "sort", "argsort", "top_k"))
    if form == "cumsum":
        axis = b.random.randrange(len(x.shape))
        b.define(x.shape, f"cumsum({x}, axis={axis})", "" if is_float(x.kind) else "i64")
    elif form == "top_k":
        count, names = b.pick(("1", "2", f"({x.shape[-1]}) / 2")), (b.name("t"), b.name("t"))
        b.emit(f"const ({', '.join(names)}) = top_k({x}, {count})")
        for name in names:
            b.remember(name, (*x.shape[:-1], count))
    else:
        b.define(x.shape, f"{form}({x})", x.kind if form == "sort" else "i64")
