"""Hand-written dataflow. Each kernel comes with a function that the oracle runs in its place."""

from builder import Builder, RejectedError, Variable
from formulas import formula

KINDS = ("f32", "bf16")
SIDES = (32, 32, 64, 96, 8, 17, 40)
GRIDS = ((1, 1), (2, 1), (1, 3), (2, 2), (3, 2))
MATRIX = "[R, C]"


def matrix(b: Builder) -> Variable:
    known = [v for v in b.known(KINDS) if len(v.shape) == 2]
    return b.pick(known) if known and b.chance(0.7) else b.operand((b.axis(), b.axis()), KINDS)


def buffer(b: Builder, name: str, kind: str, *sides: int | str) -> str:
    shape = ", ".join(map(str, sides))
    return f"buffer {name}: Tensor<{kind}, [{shape}]> with depth={b.pick((1, 2, 2, 3))}"


def threads(loop: str, **bodies: list[str]) -> list[str]:
    return [f"{name} {{ {loop} {{ {'; '.join(body)} }} }}" for name, body in bodies.items()]


def call(
    b: Builder,
    arguments: dict[str, tuple[Variable, str]],
    cores: tuple[int, int],
    meaning: str,
    lines: list[str],
) -> None:
    """`arguments` has each parameter's tensor and shape, with the result last."""
    name = b.name("launch")
    *inputs, output = ((p, f"Tensor<{v.kind}, {shape}>") for p, (v, shape) in arguments.items())
    signature = ", ".join([*(f"{p}: {kind}" for p, kind in inputs), "{}: ref {}".format(*output)])
    head = f"kernel {name}({signature}) with cores={list(cores)} {{"
    body = "\n  ".join([head, *lines])
    b.draft.helpers.append(f"# means: fn {name}({signature}) {{ {meaning} }}\n{body}\n}}")
    b.emit(f"{name}({', '.join(v.name for v, _ in arguments.values())})")


def kernel_map(b: Builder) -> None:
    """Blocks of any shape. Either mover fetches the second operand, perhaps across its rows."""
    cores, x = b.pick(GRIDS), matrix(b)
    is_turned = b.chance(0.3)
    other = b.operand(x.shape[::-1] if is_turned else x.shape, KINDS)
    y, block = b.variable(x.shape, "", b.pick(KINDS)), (b.pick(SIDES), b.pick(SIDES))
    value = formula(b, "p", lambda: b.pick(("p", "q")))
    if "as f8" in value or "as f64" in value:  # DST has no such format
        raise RejectedError
    fetch = f"with q = reserve(qs) {{ q = {'transpose(z[n, m])' if is_turned else 'z[m, n]'} }}"
    reader, writer = ["with p = reserve(ps) { p = x[m, n] }"], ["with r = wait(rs) { y[m, n] = r }"]
    b.pick((reader, writer)).insert(0, fetch)
    lines = [
        buffer(b, f"{name}s", v.kind, *block) for name, v in zip("pqr", (x, other, y), strict=True)
    ]
    lines += threads(
        f"parallel for m in 0..R by {block[0]}, n in 0..C by {block[1]}",
        reader=reader,
        compute=[f"with p = wait(ps), q = wait(qs), r = reserve(rs) {{ r = {value} }}"],
        writer=writer,
    )
    meaning = f"const p = x; const q = {'transpose(z)' if is_turned else 'z'}; y = {value}"
    arguments = {"x": (x, MATRIX), "z": (other, "[C, R]" if is_turned else MATRIX)}
    call(b, arguments | {"y": (y, MATRIX)}, cores, meaning, lines)


def kernel_reduce(b: Builder) -> None:
    """A local tile is carried along each row of blocks. A short block's zeros change nothing."""
    cores, x = b.pick(GRIDS), matrix(b)
    y, rows, columns = b.variable((x.shape[0], "1"), "", "f32"), b.pick(SIDES), b.pick(SIDES)
    update = b.pick(
        (
            "total + sum({0}, axis=1, keepdims=true)",
            "total + sum({0} * {0}, axis=1, keepdims=true)",
            "max(total, max(abs({0}), axis=1, keepdims=true))",
        )
    )
    along = f"for n in 0..C by {columns}"
    lines = [buffer(b, "ps", x.kind, rows, columns), buffer(b, "rs", "f32", rows, 1)]
    lines += threads(
        f"parallel for m in 0..R by {rows}",
        reader=[f"{along} {{ with p = reserve(ps) {{ p = x[m, n] }} }}"],
        compute=[
            f"var total: Tensor<f32, [{rows}, 1]>",
            f"{along} {{ with p = wait(ps) {{ total = {update.format('p')} }} }}",
            "with r = reserve(rs) { r = total }",
        ],
        writer=["with r = wait(rs) { y[m, 0:1] = r }"],
    )
    meaning = f"var total: Tensor<f32, [R, 1]>; y = {update.format('x')}"
    call(b, {"x": (x, MATRIX), "y": (y, "[R, 1]")}, cores, meaning, lines)


def shared(b: Builder, name: str, box: str, axis: str, cores: int) -> str:
    """Fills a block that is the same along one axis of the grid, perhaps by multicast."""
    fill = f"{name} = {box}"
    if b.chance(0.75):
        sender = b.pick((0, cores - 1))
        others = b.pick((f"0..{cores}", f"0..{sender}" if sender else f"1..{cores}"))
        place = "[{}, core.y]" if axis == "x" else "[core.x, {}]"
        send, receive = f"to={place.format(others)}", f"from={place.format(sender)}"
        fill = (
            f"if core.{axis} == {sender} {{ {fill}; send({name}, {send}) }}"
            f" else {{ receive({name}, {receive}) }}"
        )
    return f"with {name} = reserve({name}s) {{ {fill} }}"


def kernel_matmul(b: Builder) -> None:
    """Each core owns a block of the result, which for some may be empty."""
    (across, down), x = b.pick(GRIDS), matrix(b)
    w = b.operand((x.shape[1], b.axis()), KINDS)
    y, slab = b.variable((x.shape[0], w.shape[1]), "", b.pick(KINDS)), b.pick(SIDES)
    along = f"for k in 0..K by {slab}"
    movers: dict[str, list[str]] = {"reader": [], "writer": []}
    movers[b.pick(list(movers))].append(shared(b, "p", "x[top:bottom, k]", "x", across))
    movers[b.pick(list(movers))].append(shared(b, "q", "w[k, first:last]", "y", down))
    reader, writer = (f"{along} {{ {'; '.join(body)} }}" for body in movers.values())
    lines = [
        f"const HIGH = R / {down} + 1; const WIDE = C / {across} + 1",
        "const top = min(core.y * HIGH, R); const bottom = min(top + HIGH, R)",
        "const first = min(core.x * WIDE, C); const last = min(first + WIDE, C)",
        buffer(b, "ps", x.kind, "HIGH", slab),
        buffer(b, "qs", w.kind, slab, "WIDE"),
        buffer(b, "rs", y.kind, "HIGH", "WIDE"),
        f"reader {{ {reader} }}",
        f"compute {{ with r = reserve(rs) {{ {along} {{",
        "  with p = wait(ps), q = wait(qs) { r += p @ q } } } }",
        f"writer {{ {writer}; with r = wait(rs) {{ y[top:bottom, first:last] = r }} }}",
    ]
    arguments = {"x": (x, "[R, K]"), "w": (w, "[K, C]"), "y": (y, MATRIX)}
    call(b, arguments, (across, down), "y = x @ w", lines)


def kernel_ring(b: Builder) -> None:
    """Each core fetches rows for another, and sends them or leaves them in DRAM and signals."""
    (across, down), x = b.pick(GRIDS), matrix(b)
    y, width = b.variable(x.shape, "", x.kind), b.pick(SIDES)
    count, hop = across * down, b.pick((0, 1, 2))

    def core(offset: int) -> str:
        number = f"(core.id + {offset % count}) % {count}"
        return f"[{number} % {across}, {number} / {across}]"

    def rows(offset: int) -> str:
        number = f"(core.id + {offset}) % {count}"
        return f"min({number} * HIGH, R):min({number} * HIGH + HIGH, R)"

    reader = [f"with p = reserve(ps) {{ p = x[{rows(hop)}, n] }}"]
    lines = [f"const HIGH = R / {count} + 1"]
    lines += [buffer(b, name, x.kind, "HIGH", width) for name in ("ps", "qs", "rs")]
    if b.chance(0.6):
        reader.append(f"with q = reserve(qs) {{ receive(q, from={core(-hop)}) }}")
        passing = f"send(p, to={core(hop)})"
    else:
        lines.append("semaphore stored")
        reader += ["wait(stored)", f"with q = reserve(qs) {{ q = y[{rows(0)}, n] }}"]
        passing = f"y[{rows(hop)}, n] = p; signal(stored, to={core(hop)})"
    lines += threads(
        f"for n in 0..C by {width}",
        reader=reader,
        compute=["with q = wait(qs), r = reserve(rs) { r = -q }"],
        writer=[
            f"with p = wait(ps) {{ {passing} }}",
            f"with r = wait(rs) {{ y[{rows(0)}, n] = r }}",
        ],
    )
    call(b, {"x": (x, MATRIX), "y": (y, MATRIX)}, (across, down), "y = -x", lines)


KERNELS = (kernel_map, kernel_reduce, kernel_matmul, kernel_ring)
