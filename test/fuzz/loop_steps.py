"""Steps that add control flow, calls, structs and tile loops."""

from collections.abc import Callable

from builder import Builder, Variable
from elements import INTEGERS
from formulas import ACTIVATIONS, at, broadcasting, condition, formula, indices_of, subscripting

# With wider terms, what an f32 accumulator loses would depend on the span that tlc chooses.
SINGLES = ("f32", "f32", "bf16", "f16")
HINTS = ("with stages=2 ", "with tile=[8, 16] ")


def span(b: Builder) -> str:
    return b.pick(("_", "_", "4", "5", "8", "16", "32", "64"))


def decision(b: Builder, x: Variable) -> str:
    """A scalar condition, on data or on sizes."""
    forms: tuple[Callable[[], str], ...] = (
        lambda: f"{b.pick(('sum', 'max', 'min'))}({x}) > {b.pick(('0.1', '1.5', '-1.5'))}",
        lambda: f"({x.shape[0]}) % 2 == {b.pick('01')}",
        lambda: condition(b, broadcasting(b, ())),
        lambda: b.operand((), ("bool",)).name,
        lambda: f"{x.shape[0]} > 2 && sum({x}[2]{' + [0.0]' * (len(x.shape) == 1)}) > 0",
    )
    return b.pick(forms)()


def change(b: Builder, y: Variable) -> str:
    if b.chance(0.3):
        return f"{y}[0:({y.shape[0]}) / 2] {b.pick(('=', '+=', '*='))} 0.5"
    return f"{y} = {formula(b, y.name, broadcasting(b, y.shape), 1)}"


def branch(b: Builder) -> None:
    y = b.mutable()
    if b.chance(0.3):
        sides = [formula(b, y.name, broadcasting(b, y.shape), 1) for _ in range(2)]
        b.define(y.shape, f"if {decision(b, y)} {{ {sides[0]} }} else {{ {sides[1]} }}")
        return
    text = f"if {decision(b, y)} {{ {change(b, y)} }}"
    if b.chance(0.3):
        text += f" else if {decision(b, y)} {{ {change(b, y)} }}"
    b.emit(text + (f" else {{ {change(b, b.pick((y, b.mutable())))} }}" if b.chance(0.6) else ""))


def repeat(b: Builder) -> None:
    y, turns = b.mutable(), b.variable((), "0", b.pick(("i32", "i64", "u8")))
    body = [change(b, y)]
    for _ in range(b.pick((0, 1, 1, 2))):
        test = b.pick((decision(b, y), f"{turns} % 2 == 0", f"{turns} == 3"))
        first = f"{change(b, y)}; " if b.chance(0.3) else ""
        body.append(f"if {test} {{ {first}{b.pick(('break', 'continue'))} }}")
    if b.chance(0.2):
        body.append(f"for u in 0..3 {{ if u > {turns} {{ break }}; {y} *= 0.75 }}")
    head = b.pick(
        (
            f"for r in 0..{b.axis('short')}",
            "for r in 1..3, s in 0..2",
            f"while {turns} < 4",
            f"while {turns} < 5 && sum(abs({y})) > 1",
        )
    )
    b.emit(f"{head} {{\n  {turns} += 1\n  " + "\n  ".join(b.shuffled(body)) + "\n}")


def scalar_loop(b: Builder) -> None:
    x = b.operand(b.shape(1))
    y, size = b.variable(x.shape, b.pick(("", x.name)), "f32"), x.shape[0]
    total, count = b.variable((), "0", "f32"), b.variable((), "0", "i64")
    bodies = (
        f"{total} += {x}[i]; {y}[i] = {total}",
        f"if {x}[i] > 0 {{ {y}[{count}] = {x}[i]; {count} += 1 }}",
        f"if {x}[i] > 1 {{ {count} = i; break }}; {y}[i] = {formula(b, f'{x}[i]', total.__str__)}",
        f"if {x}[i] < {total} {{ continue }}; {total} = {x}[i]; {y}[i] -= 1",
        f"{y}[i] = sum(j in 0..i) {x}[j] * 0.5 + {y}[{size} - 1 - i]",
        f"var v = abs({x}[i]); while v < 3 {{ v = v * 2 + 0.3; {count} += 1 }}; {y}[i] = v",
    )
    b.emit(f"for i in 0..{size} {{ {b.pick(bodies)} }}")


def scan(b: Builder) -> None:
    y = b.mutable()
    other, end = b.operand(y.shape), y.shape[0]
    if b.chance(0.5):
        b.emit(f"for t in 1..{end} {{ {y}[t] = {y}[t - 1] * 0.5 + {other}[t] }}")
        return
    state = b.variable(y.shape[1:], "", "f32")
    step = f"{state} = {state} * sigmoid({other}[t]) + {y}[t]; {y}[t] = {state}"
    b.emit(f"for t in 0..{end} {{ {step} }}")


def rotate(b: Builder) -> None:
    """Carried tensors that change places."""
    x = b.latest()
    p, q = (b.variable(x.shape, b.operand(x.shape).name, "f32") for _ in range(2))
    last = b.pick(("old", f"old * 0.5 + {p}"))
    b.emit(f"for t in 0..{b.axis('few')} {{ const old = {p}; {p} = {q}; {q} = {last} }}")


def call(b: Builder) -> None:
    x, name = b.latest(), b.name("helper")
    body = formula(b, "u", lambda: b.pick(("u", "v")))
    typed = Variable("u", b.float_kind(), tuple(f"S{i}" for i in range(len(x.shape))))
    form = b.pick(("untyped", "pair", "early"))
    if form == "untyped":
        b.draft.helpers.append(f"fn {name}(u, v, gain = 0.5) {{ return {body} * gain }}")
        b.define(x.shape, f"{name}({x}, v={b.operand(x.shape)}{b.pick(('', ', gain=2'))})")
    elif form == "pair":
        signature = f"({typed.declaration}, v: f32) -> ({typed.type}, f32)"
        b.draft.helpers.append(f"fn {name}{signature} {{ return ({body}, sum(u)) }}")
        first, second = b.name("t"), b.name("t")
        b.emit(f"const ({first}, {second}) = {name}({x}, {b.operand(())})")
        b.remember(second, ())
        b.remember(first, x.shape)
    else:
        search = "for i in 0..S0 { if sum(u[i:i + 1]) > v { return u * i } }"
        signature = f"({typed.declaration}, v: f32) -> {typed.type}"
        b.draft.helpers.append(f"fn {name}{signature} {{\n  {search}\n  return {body}\n}}")
        b.define(x.shape, f"{name}({x}, {b.operand(())})")


def call_with_ref(b: Builder) -> None:
    y, name = b.mutable(), b.name("helper")
    place, shape = y.name, y.shape
    if len(shape) > 1 and b.chance(0.6):
        place, shape = f"{y}[{b.parameter((), 'i64', shape[0])}]", shape[1:]
    elif b.chance(0.4):
        place, shape = f"{y}[1:]", (f"{shape[0]} - 1", *shape[1:])
    inner = Variable("u", y.kind, tuple(f"S{i}" for i in range(len(shape))), True)
    body = b.pick(("u = u * 0.5 + v", "u += v; u[0:S0 / 2] = 1", "u = v; u -= v * 0.25"))
    b.draft.helpers.append(f"fn {name}({inner.declaration}, v) {{ {body} }}")
    b.emit(f"{name}({place}, {b.operand(shape)})")


def call_c(b: Builder) -> None:
    x, whole, real = b.operand(b.shape(1)), b.name("outside"), b.name("outside")
    b.draft.helpers += [
        f"extern fn {whole}(x: i64) -> i64 = llabs",
        f"extern fn {real}(x: f32, y: f32) -> f32 = fdimf",
    ]
    y = b.variable(x.shape, f"{x} * {whole}({x.shape[0]} - 5)")
    b.emit(f"for i in 0..{x.shape[0]} {{ {y}[i] = {real}({y}[i], {b.operand(())}) }}")


def call_with_scalar_refs(b: Builder) -> None:
    x, name = b.operand(b.shape(1)), b.name("helper")
    y, count = b.variable(x.shape, x.name, "f32"), b.variable((), "0", "i32")
    body = "if v > u { u = v; return true }; n += 1; return false"
    b.draft.helpers.append(f"fn {name}(u: ref f32, n: ref i32, v: f32) -> bool {{ {body} }}")
    call = f"{name}({y}[i / 2], {count}, {x}[i])"
    after = b.pick(("break", "continue", f"{y}[i] *= 2"))
    b.emit(f"for i in 0..{x.shape[0]} {{ if i != 1 && {call} {{ {after} }}; {count} += 2 }}")


def call_per_element(b: Builder) -> None:
    x, name = b.latest(), b.name("helper")
    step = formula(b, "w", lambda: b.pick(("u", "v")), 1)
    bodies = (
        f"var w = u * 1.0; for r in 0..2 {{ w = {step} }}; return w",
        f"const w = u - v; const z = {step}; return z * z",
    )
    b.draft.helpers.append(f"fn {name}(u, v) {{ {b.pick(bodies)} }}")
    sizes = indices_of(x)
    b.indexed(x.shape, ", ".join(sizes), f"{name}({at(x, sizes)}, {subscripting(b, sizes)()})")


def compact(b: Builder) -> None:
    """A tensor whose size depends on data."""
    x, part = b.latest(), b.name("t")
    count = f"sum({b.operand(x.shape[:1])} > 0)"
    forms = (
        f"{x}[0:{count}]",
        f"{x}[{count}:]",
        f"if {decision(b, x)} {{ {x}[0:{count}] * 2 }} else {{ {x} * 1 }}",
        f"concat({x}[{count}:], {x})",
    )
    form = b.pick(forms)
    # The oracle would not broadcast a side of one row to the other's.
    b.emit(f"const {part} = {forms[0] if form == forms[2] and x.shape[0] == '1' else form}")
    total = b.pick((f"sum({part}, axis=0)", f"sum(softmax({part}) * {part}, axis=0)"))
    b.define(x.shape[1:], f"{total} + {b.pick((f'len({part})', f'dim({part}, 0)'))}")


def structure(b: Builder) -> None:
    x, kind, name, helper = b.latest(), b.name("Pair"), b.name("s"), b.name("helper")
    values = Variable("values", b.float_kind(), tuple(f"S{i}" for i in range(len(x.shape))))
    b.draft.helpers += [
        f"struct {kind} {{\n  {values.declaration}\n  count: {b.pick(INTEGERS)}\n}}",
        f"fn {helper}(p: ref {kind}) {{ p.count += 1; p.values *= 0.5 }}",
    ]
    changes = (
        f"{helper}({name})",
        f"{name}.values[0:({x.shape[0]}) / 2] = 2",
        f"for r in 0..2 {{ {helper}({name}) }}",
        f"if {decision(b, x)} {{ {name}.count = 7; {name}.values += {x} }}",
    )
    b.emit(f"var {name} = {kind}(values={x}, count=2)")
    b.emit(f"const {name}_before = {name}")
    for text in b.shuffled(changes)[:2]:
        b.emit(text)
    b.define(x.shape, f"{name}.values * {name}.count - {name}_before.values")


def tiled_matmul(b: Builder) -> None:
    rows, depth, columns = b.axis(), b.axis(), b.axis()
    left, right = b.operand((rows, depth), SINGLES), b.operand((depth, columns), SINGLES)
    bias = b.operand((columns,))
    y = b.variable((rows, columns), "1")
    step = f"acc += {left}[m, k] @ {right}[k, n]"
    indexed = f"acc[i, j] += sum(l) {left}[m, k][i, l] * {right}[k, n][l, j]"
    step = b.pick((step, step, indexed, f"{step} + k.len"))
    hint = b.pick(HINTS) * b.chance(0.3)
    b.emit(
        f"parallel for m in 0..{rows} by {span(b)}, n in 0..{columns} by {span(b)} {{\n"
        f"  var acc: Tensor<f32, [m, n]>\n"
        f"  for k in 0..{depth} by {b.pick((5, 16, 32)) if 'len' in step else span(b)} "
        f"{hint}{{ {step} }}\n"
        f"  {y}[m, n] = {b.pick(ACTIVATIONS).format(f'acc * 0.125 + {bias}[n]')}\n}}"
    )


def split_k(b: Builder) -> None:
    x = b.operand((b.axis("short"), b.new_axis(b.pick(("awkward", "awkward", "long")))))
    rows, depth, columns = *x.shape, b.axis("short")
    over = f"k in 0..{depth} by {b.pick(('_', '8', '32'))}"
    if b.chance(0.6):
        w, y = b.operand((depth, columns)), b.variable((rows, columns), b.pick(("", "1")), "f32")
        heads = ", ".join(b.shuffled([over, f"n in 0..{columns} by {span(b)}"]))
        b.emit(f"parallel for {heads} {{ {y}[:, n] += {x}[:, k] @ {w}[k, n] }}")
    elif b.chance(0.5):
        b.emit(
            f"parallel for {over} {{ {b.variable((rows,), '', 'f32')} += sum({x}[:, k], axis=1) }}"
        )
    else:
        b.emit(f"parallel for {over} {{ {b.variable((), '', 'i64')} += sum({x}[:, k] > 0) }}")


def tiled_map(b: Builder) -> None:
    x = b.latest()
    other, size = b.operand(x.shape), x.shape[0]
    y = x if x.is_mutable and b.chance(0.5) else b.variable(x.shape, b.pick(("", "2")))
    step, column = b.pick(("3", "8", "16")), ", new" * (len(x.shape) - 1)
    leaves = (f"{other}[m]", f"{y}[m]", f"(iota(m)[:{column}] * 0.125)", "(m.end - m.start * 0.5)")
    value = formula(b, f"{x}[m]", lambda: b.pick(leaves))
    body = b.pick(
        (
            f"{y}[m] = {value}",
            f"const part = {value}; {y}[m] = part - max(part, axis=0, keepdims=true)",
            f"if m.start % 2 == 0 {{ {y}[m] = {value} }} else {{ {y}[m] += 1 }}",
        )
    )
    b.emit(f"{b.pick(('parallel ', ''))}for m in {b.pick('001')}..{size} by {step} {{ {body} }}")


def parallel_rows(b: Builder) -> None:
    x = b.latest(2)
    y = b.variable(x.shape)
    bodies = (
        f"{y}[r] = softmax({x}[r])",
        f"var row = {x}[r] * 1.0; for u in 0..r % 3 {{ row = row * 0.5 + 1 }}; {y}[r] = row",
        f"if r % 3 == 1 {{ continue }}; {y}[r] = {x}[{x.shape[0]} - 1 - r] * 2",
    )
    if b.count(x.shape[:1]) < 20:
        b.emit(f"parallel for r in 0..{x.shape[0]} {{ {b.pick(bodies)} }}")


def tiled_attention(b: Builder) -> None:
    length, depth = b.axis(), b.axis("short")
    q, k, v = (b.operand((length, depth), SINGLES) for _ in range(3))
    y, is_causal = b.variable((length, depth)), b.chance(0.6)
    score = f"{q}[s] @ transpose({k}[t]) * 0.5"
    if is_causal:
        score = f"where(iota(t) <= iota(s)[:, new], {score}, -inf)"
    lines = (
        f"parallel for s in 0..{length} by {b.pick(('_', '8', '32'))} {{",
        "  var top: Tensor<f32, [s, 1]> = -inf",
        "  var total: Tensor<f32, [s, 1]>",
        f"  var acc: Tensor<f32, [s, {depth}]>",
        f"  for t in 0..{'s.end' if is_causal else length} by {b.pick(('_', '7', '16'))} {{",
        f"    const score = {score}",
        "    const next = max(top, max(score, axis=1, keepdims=true))",
        "    const weight = exp(score - next)",
        "    total = total * exp(top - next) + sum(weight, axis=1, keepdims=true)",
        f"    acc = acc * exp(top - next) + weight @ {v}[t]",
        "    top = next",
        "  }",
        f"  {y}[s] = acc / total",
        "}",
    )
    b.emit("\n".join(lines))
